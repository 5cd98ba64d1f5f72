"""A binary heap of rewards, ordered by deadline."""

from math import inf

import numpy as np

from gym_bandits.jit.compiling import compiled


@compiled
class MinHeap:
    def __init__(self, capacity: int) -> None:
        self.size = 0
        self.times = np.full(capacity, inf)  # the first is the earliest, or infinite if empty
        self.arms = np.zeros(capacity, np.int32)
        self.rewards = np.zeros(capacity)

    def is_full(self) -> bool:
        return self.size == len(self.times)

    def push(self, time: float, arm: int, reward: float) -> None:
        place = self.size
        self.size += 1
        while place > 0 and self.times[(place - 1) // 2] > time:
            self.copy((place - 1) // 2, place)
            place = (place - 1) // 2
        self.times[place], self.arms[place], self.rewards[place] = time, arm, reward

    def pop(self) -> tuple[int, float]:
        """The arm and the reward with the earliest deadline."""
        earliest = int(self.arms[0]), float(self.rewards[0])
        self.size -= 1
        place, last = 0, self.size
        while 2 * place + 1 < last:
            child = 2 * place + 1
            child += int(self.times[child + 1] < self.times[child])
            if self.times[child] >= self.times[last]:
                break
            self.copy(child, place)
            place = child
        self.copy(last, place)
        self.times[last] = inf
        return earliest

    def copy(self, source: int, target: int) -> None:
        self.times[target], self.arms[target] = self.times[source], self.arms[source]
        self.rewards[target] = self.rewards[source]
