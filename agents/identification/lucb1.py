"""LUCB1."""

from math import log, sqrt

from gym_bandits.agents.base import compiled, square
from gym_bandits.agents.identification.kl_lucb import KLLUCB


@compiled
class LUCB1(KLLUCB):
    """Pull the best arm and its strongest rival, until their Hoeffding intervals separate.

    Rule: in round t, after 2 (t − 1) pulls, an arm with n pulls has an interval of radius
    √(ln(5 K t⁴ / 4δ) / 2n). Pull the best mean, then the other arm whose interval reaches highest.
    Stop when no other interval reaches ε into the best's.

    Paper: Kalyanakrishnan, Tewari, Auer & Stone (2012), PAC subset selection in stochastic
    multi-armed bandits, for a subset of one arm.

    Assumes: fixed arms with bounded or Gaussian rewards.

    Guarantee: with the defaults, it stops on a wrong arm with probability at most δ. The paper's
    Theorem 1 asks that exp(−2n radius²), summed over t and n ≤ t, be at most δ / K. Here that sum
    is 0.8 ζ(3) δ / K, and ζ(3) < 1.21.

    >>> agent = LUCB1(n_arms=2, delta=0.05, seed=0)
    >>> while not agent.done:
    ...     arm = agent.act()
    ...     agent.observe(arm, float(arm))
    >>> agent.recommend(), agent.t  # the first 2n with 2 ln(50 (n + 1)⁴) < n
    (1, 74)
    """

    _threshold_names = ("proved",)

    def _level_now(self) -> float:
        t = 1 + self.t / 2
        return log(5 * self.n_arms * square(t * t) / (4 * self.delta))

    def radius(self, arm: int, level: float) -> float:
        return self.scale * sqrt(level / (2 * self.counts[arm]))

    def upper(self, arm: int, level: float) -> float:
        return float(self.means[arm] + self.radius(arm, level))

    def nearly_beats(self, arm: int, rival: int, level: float, epsilon: float) -> bool:
        return bool(self.upper(rival, level) < self.means[arm] - self.radius(arm, level) + epsilon)
