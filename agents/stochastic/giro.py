"""Giro: garbage in, reward out."""

from math import floor
from typing import Unpack

import numpy as np

from gym_bandits.agents.base import HistoryAgent, RunningTotals, Setting, checks, compiled
from gym_bandits.core.seeding import randint
from gym_bandits.maths.samplers import binomial
from gym_bandits.maths.selection import Opening, keep_best


@compiled
class Giro(HistoryAgent):
    """Be greedy on a bootstrap sample of a history padded with 0s and 1s.

    Rule: pull each arm once. Then in every round add a·n zeros and a·n ones to each arm's n
    rewards, draw that many values from them with replacement, and pull the largest mean. A
    fractional a·n is rounded at random. The default a = 1 is that of the authors' code.

    Every arm is drawn in every round. That takes constant time for rewards of 0 or 1. Others are
    resampled one by one, as the rule demands, so with them a round takes time in proportion to t.

    Paper: Kveton, Szepesvári, Vaswani, Wen, Ghavamzadeh & Lattimore (2019), Garbage in, reward out:
    bootstrapping exploration in multi-armed bandits.

    Assumes: fixed arms with bounded rewards, and a horizon of at most 5,000,000.

    Guarantee: on Bernoulli arms with smallest gap Δ, regret is O(K ln T / Δ) for a large enough a.
    The default has not been checked against the theorem's condition.

    >>> agent = Giro(n_arms=2, horizon=1000, seed=0)
    >>> for arm, reward in [(0, 0.0), (1, 1.0)] * 100:
    ...     agent.observe(arm, reward)
    >>> agent.act()  # about 1/3 against about 2/3
    1
    """

    families = ("bernoulli",)

    def __init__(self, n_arms: int, a: float = 1.0, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, **setting)
        self.a = checks.number("a", a, 0, 100)
        self.opening = Opening(self.n_arms)
        self.n_ones = np.zeros(self.n_arms, np.int64)
        # The rewards strictly between 0 and 1.
        self.n_fractions = np.zeros(self.n_arms, np.int64)
        self.fractions = RunningTotals(self.n_arms, self.horizon)

    def choose(self) -> int:
        arm = self.opening.next_arm(self.counts, self.rng)
        if arm >= 0:
            return arm
        best = 0, self.bootstrap_mean(0), 1
        for arm in range(1, self.n_arms):
            best = keep_best(self.rng, best, arm, self.bootstrap_mean(arm), 1)
        return best[0]

    def bootstrap_mean(self, arm: int) -> float:
        padding = self.a * self.counts[arm]
        pairs = floor(padding)
        if pairs < padding:
            pairs += int(self.rng.random() < padding - pairs)
        size, n_fractions = self.counts[arm] + 2 * pairs, self.n_fractions[arm]
        drawn = binomial(self.rng, size, n_fractions / size) if n_fractions else 0
        share_of_ones = (self.n_ones[arm] + pairs) / max(size - n_fractions, 1)
        total = float(binomial(self.rng, size - drawn, share_of_ones))
        for _ in range(drawn):
            place = randint(self.rng, n_fractions)
            total += self.fractions.after(arm, place + 1) - self.fractions.after(arm, place)
        return float(total / size)

    def learn(self, arm: int, reward: float) -> None:
        self.n_ones[arm] += int(reward == 1)
        if 0 < reward < 1:
            total = self.fractions.after(arm, self.n_fractions[arm]) + reward
            self.n_fractions[arm] += 1
            self.fractions.append(arm, self.n_fractions[arm], total)
