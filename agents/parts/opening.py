"""The opening, for agents that must try every arm before their rule applies."""

import numpy as np

from gym_bandits.core.checks import Ints
from gym_bandits.core.seeding import randint
from gym_bandits.jit.compiling import compiled
from gym_bandits.maths.selection import swap


@compiled
class Opening:
    def __init__(self, n_arms: int, pulls: int = 1) -> None:
        self.pulls = pulls
        self.level = 0  # every arm has had this many pulls
        self.arms = np.arange(n_arms)
        self.waiting = n_arms  # the first so many of `arms` may have had no more

    def due(self, counts: Ints, rng: np.random.Generator) -> int:
        """A random one of the least pulled arms, or −1 once each has had `pulls`."""
        return self.search(counts, rng) if self.level < self.pulls else -1

    def search(self, counts: Ints, rng: np.random.Generator) -> int:
        while self.level < self.pulls:
            place = randint(rng, self.waiting)
            arm = self.arms[place]
            if counts[arm] == self.level:
                return int(arm)
            self.waiting -= 1
            swap(self.arms, place, self.waiting)
            if self.waiting == 0:
                self.level, self.waiting = self.level + 1, len(counts)
        return -1
