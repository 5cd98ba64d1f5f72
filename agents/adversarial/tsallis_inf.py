"""Tsallis-INF."""

from math import inf, sqrt
from typing import Unpack

import numpy as np

from gym_bandits.agents.base import DistributionAgent, Setting, checks, compiled, square


@compiled
class TsallisINF(DistributionAgent):
    """The best of both worlds: near-optimal on fixed arms and against an adversary, untuned.

    Rule: in round t, pull arm i with probability w_i = 4 / (η (L_i − x))², where x < min L makes
    them sum to 1. Then add b_i to every L_i, and (1 − reward − b_i) / w_i to the pulled arm's. By
    default η = 4/√t, and b_i = ½ if w_i ≥ η², else 0. With `reduced_variance=False`, η = 2/√t and
    b_i = 0.

    Paper: Zimmert & Seldin (2021), Tsallis-INF: an optimal algorithm for stochastic and
    adversarial bandits.

    Assumes: bounded rewards, and nothing else.

    Guarantee: with the defaults, pseudo-regret is at most 2 √(KT) + 10 K ln T + 16 against an
    adversary, and O(Σ ln T / Δ) on fixed arms with a single best one. Without reduced variance, the
    first is 4 √(KT) + 1.

    >>> agent = TsallisINF(n_arms=2, seed=0)
    >>> agent.observe(0, 0.0)  # L = (2, 0), and η = 4/√2
    >>> agent.probabilities.round(4).tolist()
    [0.067, 0.933]
    """

    families = ("bernoulli",)

    def __init__(
        self, n_arms: int, reduced_variance: bool = True, **setting: Unpack[Setting]
    ) -> None:
        super().__init__(n_arms, **setting)
        self.reduced_variance = checks.flag("reduced_variance", reduced_variance)
        self.eta = self.first_eta = 4.0 if self.reduced_variance else 2.0
        self.losses = np.zeros(self.n_arms)
        self.shift = sqrt(self.n_arms)  # η (min L − x) / 2, which lies between 1 and √K

    def baseline(self, arm: int) -> float:
        return 0.5 if self.reduced_variance and self.chances[arm] >= square(self.eta) else 0.0

    def learn(self, arm: int, reward: float) -> None:
        self.losses[arm] += (1 - reward - self.baseline(arm)) / self.propensity(arm)
        least = inf
        for other in range(self.n_arms):
            self.losses[other] += self.baseline(other)
            least = min(least, self.losses[other])
        self.eta = self.first_eta / sqrt(self.t + 1)
        self.normalise(least)

    def normalise(self, least: float) -> None:
        """Find x by Newton's method on (Σw)^−½, which is concave and nearly straight."""
        roots, rate = self.chances, self.eta / 2
        while True:
            shift, squares, cubes = self.shift, 0.0, 0.0
            for arm in range(self.n_arms):  # alone in its loop, the division vectorises
                roots[arm] = 1 / (rate * (self.losses[arm] - least) + shift)
            for arm in range(self.n_arms):
                squares += roots[arm] * roots[arm]
                cubes += roots[arm] * roots[arm] * roots[arm]
            if abs(squares - 1) < 1e-9:
                break
            self.shift = max(shift + squares * (sqrt(squares) - 1) / cubes, 1.0)
        share = 1 / squares
        for arm in range(self.n_arms):
            self.chances[arm] = roots[arm] * roots[arm] * share
