"""BARBAR."""

from math import ceil, inf, log, log2
from typing import Unpack

import numpy as np

from gym_bandits.agents.base import Agent, ExponentialWeights, Setting, checks, compiled, square
from gym_bandits.core.checks import MAX_HORIZON


@compiled
class BARBAR(Agent):
    """Elimination that never drops an arm, and trusts each epoch's rewards for one epoch only.

    Rule: start with the gaps Δ = 1. In epoch m = 1, 2, …, let n = λ / Δ² for each arm, and draw
    ⌈Σn⌉ pulls with chances in proportion to n. Let r be an arm's reward in the epoch over its
    expected pulls, and r* the largest r − Δ / 16. The next gaps are max(2⁻ᵐ, r* − r). Here
    λ = c ln(8 K log₂ T / δ), and δ = 1 / T by default. A late reward is weighted by the chance that
    its pull had, so r stays unbiased.

    Other implementations take c = 1024. The first epoch, which is uniform, then lasts over 10,000
    pulls for each arm at any T ≥ 1,000. So the default is c = 1, which is this library's choice.

    Paper: Gupta, Koren & Talwar (2019), Better algorithms for stochastic bandits with adversarial
    corruptions. The rule has not been checked against the paper's own text.

    Assumes: fixed arms with bounded rewards, which an adversary changes by an unknown total of C,
    before it sees each pull.

    Guarantee: with a large enough c, corruption adds O(K C) to the regret. Nothing is proved for
    the default c.

    >>> agent = BARBAR(n_arms=2, delta=1, horizon=2, seed=0)
    >>> for arm in [0, 1] * 3:  # ⌈2 ln 16⌉ pulls
    ...     agent.observe(arm, 1.0 - arm)
    >>> agent.gaps.tolist()
    [0.5, 0.9375]
    """

    families = ("bernoulli",)
    needs_horizon = True

    def __init__(
        self, n_arms: int, c: float = 1.0, delta: float | None = None, **setting: Unpack[Setting]
    ) -> None:
        super().__init__(n_arms, **setting)
        self.c = checks.positive("c", c)
        self.delta = checks.number("delta", 1 / self.horizon if delta is None else delta, 1e-100, 1)
        self.base_pulls = self.c * log(8 * self.n_arms * max(log2(self.horizon), 1) / self.delta)
        self.gaps = np.ones(self.n_arms)
        self.estimates = np.zeros(self.n_arms)
        self.weights = ExponentialWeights(self.n_arms, rate=2.0)  # of the scores −ln Δ
        self.epoch = 0
        self.begin_epoch(self.n_arms * self.base_pulls)

    def begin_epoch(self, pulls: float) -> None:
        self.epoch += 1
        self.epoch_length = ceil(min(pulls, MAX_HORIZON))
        self.epoch_end = self.t + self.epoch_length

    def probability(self, arm: int) -> float:
        return self.weights.share(arm)

    def choose(self) -> int:
        return self.weights.draw(self.rng)

    def learn(self, arm: int, reward: float) -> None:
        self.estimates[arm] += reward / (self.propensity(arm) * self.epoch_length)
        if self.t == self.epoch_end:
            self.end_epoch()

    def end_epoch(self) -> None:
        best, pulls = -inf, 0.0
        for arm in range(self.n_arms):
            best = max(best, self.estimates[arm] - self.gaps[arm] / 16)
        for arm in range(self.n_arms):
            gap = max(0.5**self.epoch, best - self.estimates[arm])
            self.gaps[arm], self.estimates[arm], self.weights.scores[arm] = gap, 0.0, -log(gap)
            pulls += self.base_pulls / square(gap)
        self.weights.set_rate(2.0)
        self.begin_epoch(pulls)
