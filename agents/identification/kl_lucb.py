"""KL-LUCB."""

from typing import Unpack

from gym_bandits.agents.base import Confidence, compiled
from gym_bandits.agents.base.stopping import IntervalAgent
from gym_bandits.maths.selection import argmax


@compiled
class KLLUCB(IntervalAgent, lazy=True):
    """Pull the best arm and its strongest rival, until their confidence intervals separate.

    Rule: an arm's interval holds every q with n KL(mean, q) ≤ β(t, δ). Pull the best mean, then the
    other arm whose interval reaches highest. Stop when the best's interval lies above all others,
    less ε.

    Paper: Kaufmann & Kalyanakrishnan (2013), Information complexity in bandit subset selection.
    The default β is not that paper's, but the "proved" threshold of Chernoff's rule.

    Assumes: fixed arms with bounded or Gaussian rewards.

    Guarantee: with the defaults, it stops on a wrong arm with probability at most δ. No mean lies
    in both of two disjoint intervals, so Chernoff's statistic then exceeds β too.

    >>> agent = KLLUCB(n_arms=2, delta=0.05, seed=0)
    >>> while not agent.done:
    ...     arm = agent.act()
    ...     agent.observe(arm, float(arm))
    >>> agent.recommend(), agent.t  # the first t with exp(−β / n) + exp(−β / n′) > 1
    (1, 20)
    """

    def __init__(self, n_arms: int, **confidence: Unpack[Confidence]) -> None:
        super().__init__(n_arms, **confidence)
        self.queued = -1

    def explore(self) -> int:
        if self.queued >= 0:
            arm, self.queued = self.queued, -1
            return arm
        self.best = argmax(self.mean, self.n_arms, 0.0, self.rng)
        self.queued = self.highest_rival()
        return self.best

    def mean(self, arm: int, _: float) -> float:
        return float(self.means[arm])

    def upper(self, arm: int, level: float) -> float:
        return self.kl.upper(self.means[arm], level / self.counts[arm])

    def nearly_beats(self, arm: int, rival: int, level: float, epsilon: float) -> bool:
        mean, bar = self.means[arm], self.upper(rival, level) - epsilon
        if bar < self.kl.lowest:
            return True
        return bool(bar < mean and self.counts[arm] * self.kl.divergence(mean, bar) > level)
