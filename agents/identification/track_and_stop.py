"""Track-and-Stop."""

from math import sqrt
from typing import Unpack

import numpy as np

from gym_bandits.agents.base import Confidence, StoppingAgent, compiled
from gym_bandits.agents.base.stopping import weight_solver
from gym_bandits.core.checks import Floats
from gym_bandits.maths.selection import argmax


@compiled
class TrackAndStop(StoppingAgent):
    """Give each arm the share of pulls that would be optimal if the sample means were true.

    Rule (D-tracking): if an arm has fewer than √t − K/2 pulls, pull the least pulled. Otherwise
    solve for the optimal weights w, and pull the largest t w − n. Stop once the best mean beats
    every rival. With ε, solve for means in which the best is ε further ahead: those weights are
    optimal for Gaussian arms, and an approximation for bounded ones.

    Paper: Garivier & Kaufmann (2016), Optimal best arm identification with fixed confidence.

    Assumes: fixed arms with bounded or Gaussian rewards.

    Guarantee: with the defaults, it stops on a wrong arm with probability at most δ. The paper's
    Theorem 14 needs `threshold="proved"`, Bernoulli arms and ε = 0: as δ → 0, the mean pulls over
    ln(1/δ) tend to the characteristic time T*, which no such agent can beat (Theorem 1).

    >>> agent = TrackAndStop(n_arms=4, stop=False, seed=0)
    >>> for _ in range(1000):
    ...     arm = agent.act()
    ...     agent.observe(arm, [0.5, 0.45, 0.43, 0.4][arm])
    >>> agent.weights.round(3).tolist()
    [0.417, 0.39, 0.136, 0.057]
    """

    def __init__(self, n_arms: int, **confidence: Unpack[Confidence]) -> None:
        super().__init__(n_arms, **confidence)
        self.weights = np.zeros(self.n_arms)
        self.shifted = np.zeros(self.n_arms)
        self.solver = weight_solver(self.n_arms)

    def explore(self) -> int:
        quota = sqrt(self.t) - self.n_arms / 2
        is_forced = quota > 1 and min(self.counts) < quota
        if not is_forced:
            self.solver.solve(self.kl, self.shifted_means(), self.weights)
        return argmax(self.shortfall, self.n_arms, 0.0 if is_forced else float(self.t), self.rng)

    def shifted_means(self) -> Floats:
        if self._scaled_epsilon == 0:
            return self.means
        best, half = self.means.argmax(), self._scaled_epsilon / 2
        for arm in range(self.n_arms):
            mean = self.means[arm] + (half if arm == best else -half)
            self.shifted[arm] = min(max(mean, self.kl.lowest), self.kl.highest)
        return self.shifted

    def shortfall(self, arm: int, pulls: float) -> float:
        return float(pulls * self.weights[arm] - self.counts[arm])
