"""Index agents whose means leave out rewards that are too large."""

from math import exp, log
from typing import Unpack

import numpy as np

from gym_bandits.agents.base.index import IndexAgent
from gym_bandits.agents.parts.min_heap import MinHeap
from gym_bandits.core import checks
from gym_bandits.core.agent import Setting
from gym_bandits.jit.primitives import unlikely

MAX_ARMS = 20_000
LAST_BUDGET = 2 * log(checks.MAX_HORIZON)  # ln t² in the last round of the longest run


class TruncatingAgent(IndexAgent):
    """Keeps each arm's `truncated_means` and `widths`, for `index` to read.

    An arm's s-th reward counts as 0 once its `magnitude` exceeds `moment` · s / ln t².
    """

    moment: float

    def __init__(self, n_arms: int, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, **setting)
        checks.within_limit(self, "arms", self.n_arms, MAX_ARMS, "epsilon-greedy")
        self.widths = np.zeros(self.n_arms)
        self.kept = np.zeros(self.n_arms)
        self.truncated_means = np.zeros(self.n_arms)
        # By Markov's inequality, fewer than LAST_BUDGET rewards an arm are expected ever to go.
        self.expiring = MinHeap(1024 + int(1.2 * LAST_BUDGET) * self.n_arms)

    def magnitude(self, reward: float) -> float:
        raise NotImplementedError

    def width(self, count: float) -> float:
        raise NotImplementedError

    def _count_pulls(self, arm: int, pulls: int, total: float) -> None:
        count = float(self.counts[arm] + 1)
        size = self.magnitude(total)
        if not unlikely(size * LAST_BUDGET > self.moment * count):
            self.kept[arm] += total
        else:
            self.keep_until(exp(self.moment * count / (2 * size)), arm, total)
        self.truncated_means[arm] = self.kept[arm] / count
        self.widths[arm] = self.width(count)
        super()._count_pulls(arm, pulls, total)
        while unlikely(self.expiring.times[0] < self.t or self.expiring.is_full()):
            self.truncate()

    def keep_until(self, deadline: float, arm: int, reward: float) -> None:
        if deadline >= self.t + 1:
            self.kept[arm] += reward
            self.expiring.push(deadline, arm, reward)

    def truncate(self) -> None:
        arm, reward = self.expiring.pop()
        self.kept[arm] -= reward
        self.truncated_means[arm] = self.kept[arm] / self.counts[arm]
        self._lazy_ranking.invalidate(self, arm)

    def _arms_are_alike(self, arm: int, other: int) -> bool:
        return bool(self.counts[arm] == self.counts[other] and self.kept[arm] == self.kept[other])
