"""Fixed budget: play in phases, and drop the worst arms after each."""

from math import inf
from typing import ClassVar, Unpack

import numpy as np

from gym_bandits.agents.base.identifying import IdentifyingAgent
from gym_bandits.core.agent import Setting
from gym_bandits.core.seeding import randint
from gym_bandits.maths.selection import swap

_UNTRIED = -1e300  # under any mean, and above an arm that was dropped


class EliminatingAgent(IdentifyingAgent):
    """A subclass writes `schedule`. The budget is `horizon`; the last arm left is pulled for ever.

    A phase ends when each arm in the race has met its quota of rewards, which come in any order.
    """

    needs_horizon = True
    forgets: ClassVar[bool] = False  # whether each phase counts only its own rewards

    def __init__(self, n_arms: int, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, **setting)
        phases = self.schedule()
        self.quotas = np.array([quota for quota, _ in phases] + [0], np.int64)
        self.survivors = np.array([survivors for _, survivors in phases] + [1], np.int64)
        self.phase = 0
        # `race` lists the arms that are short of the quota, then the others in, then those out.
        self.race, self.places = np.arange(self.n_arms), np.arange(self.n_arms)
        self.n_short = self.n_racing = self.n_arms
        self.seen, self.earned = np.zeros(self.n_arms, np.int64), np.zeros(self.n_arms)

    def schedule(self) -> list[tuple[int, int]]:
        """For each phase, the rewards that an arm must have, and how many arms then stay."""
        raise NotImplementedError

    def choose(self) -> int:
        return int(self.race[randint(self.rng, self.n_short) if self.n_racing > 1 else 0])

    def merit(self, arm: int) -> float:
        return max(super().merit(arm), _UNTRIED) if self.places[arm] < self.n_racing else -inf

    def learn(self, arm: int, reward: float) -> None:
        self.seen[arm] += 1
        self.earned[arm] += reward
        if self.places[arm] < self.n_short and self.seen[arm] >= self.quotas[self.phase]:
            self.excuse(self.places[arm])
        while self.n_short == 0 and self.n_racing > 1:
            self.drop_worst(self.survivors[self.phase])
            self.begin_next_phase()

    def excuse(self, place: int) -> None:
        self.n_short -= 1
        self.swap(place, self.n_short)

    def begin_next_phase(self) -> None:
        self.phase += 1
        self.n_short = self.n_racing
        for place in range(self.n_racing - 1, -1, -1):
            arm = self.race[place]
            if self.forgets:
                self.seen[arm], self.earned[arm] = 0, 0.0
            if self.seen[arm] >= self.quotas[self.phase]:
                self.excuse(place)

    def drop_worst(self, survivors: int) -> None:
        """Shuffle, so that ties fall at random; then pop from a heap with the worst arm on top."""
        for place in range(1, self.n_racing):
            self.swap(place, randint(self.rng, place + 1))
        for place in range(self.n_racing // 2 - 1, -1, -1):
            self.sink(place)
        while self.n_racing > survivors:
            self.n_racing -= 1
            self.swap(0, self.n_racing)
            self.sink(0)

    def sink(self, place: int) -> None:
        while 2 * place + 1 < self.n_racing:
            child = 2 * place + 1
            if child + 1 < self.n_racing and self.score(child + 1) < self.score(child):
                child += 1
            if self.score(place) <= self.score(child):
                return
            self.swap(place, child)
            place = child

    def score(self, place: int) -> float:
        return float(self.earned[self.race[place]] / self.seen[self.race[place]])

    def swap(self, one: int, other: int) -> None:
        swap(self.race, one, other)
        self.places[self.race[one]], self.places[self.race[other]] = one, other
