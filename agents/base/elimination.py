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
    """Plays the phases of a subclass's `schedule`, then pulls the last arm left for ever.

    The budget is `horizon`. A phase ends when each active arm has met its quota of rewards,
    which come in any order.
    """

    needs_horizon = True
    forgets: ClassVar[bool] = False  # whether each phase counts only its own rewards

    def __init__(self, n_arms: int, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, **setting)
        phases = self.schedule()
        self.quotas = np.array([quota for quota, _ in phases] + [0], np.int64)
        self.survivors = np.array([survivors for _, survivors in phases] + [1], np.int64)
        self.phase = 0
        # `order` lists the arms that are short of the quota, then other active, then dropped ones.
        self.order, self.places = np.arange(self.n_arms), np.arange(self.n_arms)
        self.n_pending = self.n_active = self.n_arms
        self.pulls, self.totals = np.zeros(self.n_arms, np.int64), np.zeros(self.n_arms)

    def schedule(self) -> list[tuple[int, int]]:
        """For each phase, the rewards that an arm must have, and how many arms then stay."""
        raise NotImplementedError

    def choose(self) -> int:
        return int(self.order[randint(self.rng, self.n_pending) if self.n_active > 1 else 0])

    def recommendation_score(self, arm: int) -> float:
        is_active = self.places[arm] < self.n_active
        return max(super().recommendation_score(arm), _UNTRIED) if is_active else -inf

    def learn(self, arm: int, reward: float) -> None:
        self.pulls[arm] += 1
        self.totals[arm] += reward
        if self.places[arm] < self.n_pending and self.pulls[arm] >= self.quotas[self.phase]:
            self.mark_complete(self.places[arm])
        while self.n_pending == 0 and self.n_active > 1:
            self.drop_worst(self.survivors[self.phase])
            self.begin_next_phase()

    def mark_complete(self, place: int) -> None:
        self.n_pending -= 1
        self.exchange(place, self.n_pending)

    def begin_next_phase(self) -> None:
        self.phase += 1
        self.n_pending = self.n_active
        for place in range(self.n_active - 1, -1, -1):
            arm = self.order[place]
            if self.forgets:
                self.pulls[arm], self.totals[arm] = 0, 0.0
            if self.pulls[arm] >= self.quotas[self.phase]:
                self.mark_complete(place)

    def drop_worst(self, survivors: int) -> None:
        """Shuffle, so that ties fall at random; then pop from a heap with the worst arm on top."""
        for place in range(1, self.n_active):
            self.exchange(place, randint(self.rng, place + 1))
        for place in range(self.n_active // 2 - 1, -1, -1):
            self.sift_down(place)
        while self.n_active > survivors:
            self.n_active -= 1
            self.exchange(0, self.n_active)
            self.sift_down(0)

    def sift_down(self, place: int) -> None:
        while 2 * place + 1 < self.n_active:
            child = 2 * place + 1
            if child + 1 < self.n_active and self.score(child + 1) < self.score(child):
                child += 1
            if self.score(place) <= self.score(child):
                return
            self.exchange(place, child)
            place = child

    def score(self, place: int) -> float:
        return float(self.totals[self.order[place]] / self.pulls[self.order[place]])

    def exchange(self, one: int, other: int) -> None:
        swap(self.order, one, other)
        self.places[self.order[one]], self.places[self.order[other]] = one, other
