"""Track-and-Stop."""

from math import sqrt

from gym_bandits.agents.base import compiled
from gym_bandits.agents.base.stopping import TrackingAgent
from gym_bandits.maths.selection import argmax


@compiled
class TrackAndStop(TrackingAgent):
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

    def explore(self) -> int:
        quota = sqrt(self.t) - self.n_arms / 2
        is_forced = quota > 1 and min(self.counts) < quota
        if not is_forced:
            self.update_weights()
        return argmax(self.shortfall, self.n_arms, 0.0 if is_forced else float(self.t), self.rng)

    def shortfall(self, arm: int, pulls: float) -> float:
        return float(pulls * self.weights[arm] - self.counts[arm])
