"""Robust UCB."""

from math import exp, log, sqrt
from typing import Unpack

import numpy as np

from gym_bandits.agents.base.index import Arm, IndexAgent
from gym_bandits.agents.base.limits import within_limit
from gym_bandits.agents.parts.min_heap import MinHeap
from gym_bandits.core import checks
from gym_bandits.core.agent import RANGES, Setting
from gym_bandits.errors import UnsuitableError
from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.primitives import rarely

MAX_ARMS = 20_000
LAST_BUDGET = 2 * log(checks.MAX_HORIZON)  # ln t² in the last round of the longest run


@compiled
class RobustUCB(IndexAgent):
    """Optimism for heavy tails, around a mean that leaves out the outliers.

    Rule: pull each arm once, then the largest truncated mean + 4 u^(1/(1+ε)) (ln t² / n)^(ε/(1+ε)).
    An arm's s-th reward x counts as 0 once |x|^(1+ε) > u s / ln t².

    Paper: Bubeck, Cesa-Bianchi & Lugosi (2013), Bandits with heavy tail, with the truncated mean.

    Assumes: at most 20,000 fixed arms with E|x|^(1+ε) ≤ u, where ε = `epsilon` is in (0, 1] and
    u = `moment`. Bounded rewards are rescaled to [0, 1], and u is then 1 by default; for any others
    it must be given. If u is far too small, some rewards are left out before their time.

    Guarantee: regret is O(Σ (u / Δ)^(1/ε) ln T), which no agent improves on in general.

    >>> agent = RobustUCB(n_arms=2, moment=16, family="unbounded", seed=0)
    >>> for arm, reward in [(0, 1.0), (1, 1.0), (0, 1.0), (1, 1000.0)]:
    ...     agent.observe(arm, reward)
    >>> agent.truncated_means.tolist(), agent.act()
    ([1.0, 0.5], 0)
    """

    families = tuple(RANGES)
    grows_with = ("t",)  # a truncation is reported to the ranking as a change to the arm

    def __init__(
        self,
        n_arms: int,
        moment: float | None = None,
        epsilon: float = 1.0,
        **setting: Unpack[Setting],
    ) -> None:
        super().__init__(n_arms, **setting)
        within_limit(self, "arms", self.n_arms, MAX_ARMS, "epsilon-greedy")
        if moment is None and self.family != "bernoulli":
            raise UnsuitableError(
                "RobustUCB needs a bound on the size of unbounded rewards. Pass moment=, at least "
                "the largest E|reward|^(1 + epsilon): with epsilon=1, mean² + variance."
            )
        self.moment = checks.positive("moment", 1.0 if moment is None else moment)
        self.epsilon = checks.number("epsilon", epsilon, 0, 1, ends="(]")
        self.exponent = self.epsilon / (1 + self.epsilon)
        self.first_width = 4 * self.moment ** (1 - self.exponent)
        self.widths = np.zeros(self.n_arms)
        self.kept = np.zeros(self.n_arms)
        self.truncated_means = np.zeros(self.n_arms)
        # By Markov's inequality, fewer than LAST_BUDGET rewards an arm are expected ever to go.
        self.doomed = MinHeap(1024 + int(1.2 * LAST_BUDGET) * self.n_arms)

    def index(self, arm: Arm, log_t: float) -> float:
        bonus = self.widths[arm.number] * self.root(2 * log_t)
        return float(self.truncated_means[arm.number] + bonus)

    def root(self, x: float) -> float:
        return sqrt(x) if self.epsilon == 1 else float(x**self.exponent)

    def _count_pulls(self, arm: int, pulls: int, total: float) -> None:
        count = float(self.counts[arm] + 1)
        size = total * total if self.epsilon == 1 else abs(total) ** (1 + self.epsilon)
        if not rarely(size * LAST_BUDGET > self.moment * count):
            self.kept[arm] += total
        else:
            self.keep_until(exp(self.moment * count / (2 * size)), arm, total)
        self.truncated_means[arm] = self.kept[arm] / count
        self.widths[arm] = self.first_width / self.root(count)
        super()._count_pulls(arm, pulls, total)
        while rarely(self.doomed.times[0] < self.t or self.doomed.is_full()):
            self.truncate()

    def keep_until(self, deadline: float, arm: int, reward: float) -> None:
        if deadline >= self.t + 1:
            self.kept[arm] += reward
            self.doomed.push(deadline, arm, reward)

    def truncate(self) -> None:
        arm, reward = self.doomed.pop()
        self.kept[arm] -= reward
        self.truncated_means[arm] = self.kept[arm] / self.counts[arm]
        self._lazy_ranking.changed(self, arm)

    def _arms_are_alike(self, arm: int, other: int) -> bool:
        return bool(self.counts[arm] == self.counts[other] and self.kept[arm] == self.kept[other])
