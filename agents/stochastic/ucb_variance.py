"""Upper confidence bounds that use each arm's sample variance."""

from math import sqrt
from typing import Unpack

from gym_bandits.agents.base import Arm, IndexAgent, Setting, checks, compiled, square


@compiled
class UCBTuned(IndexAgent):
    """UCB1 with an upper bound on the variance in place of the worst case.

    Rule: pull each arm once, then the largest
    mean + √(ln t / n · min(¼, variance + √(2 ln t / n))).

    Paper: Auer, Cesa-Bianchi & Fischer (2002), Finite-time analysis of the multiarmed bandit
    problem, section 4.

    Assumes: fixed arms with bounded rewards. Gaussian rewards are measured in units of 2σ.

    Guarantee: the paper proves none.

    >>> agent = UCBTuned(n_arms=2, seed=0)
    >>> for arm, reward in [(0, 0.6)] * 990 + [(1, 0.4)] * 10:
    ...     agent.observe(arm, reward)
    >>> agent.indices.round(3).tolist(), agent.act()  # only the second variance is capped at ¼
    ([0.629, 0.816], 1)
    """

    grows_with = ("t",)

    def index(self, arm: Arm, log_t: float) -> float:
        rate, unit = log_t / arm.count, square(self.scale)
        return arm.mean + sqrt(rate * min(unit / 4, arm.variance + unit * sqrt(2 * rate)))


@compiled
class UCBV(IndexAgent):
    """Optimism with the empirical Bernstein inequality.

    Rule: pull each arm once, then the largest mean + √(2 ζ variance ln t / n) + 3 c ζ ln t / n,
    with `zeta` = `c` = 1 by default.

    Paper: Audibert, Munos & Szepesvári (2009), Exploration-exploitation tradeoff using variance
    estimates in multi-armed bandits.

    Assumes: fixed arms with bounded rewards. Gaussian rewards are measured in units of 2σ.

    Guarantee: for rewards in [0, 1], c = 1 and ζ > 1, regret is O(Σ (σ² / Δ + 1) ln T), σ² being
    each arm's variance. The default ζ = 1, which is SMPyBandits', just misses that condition;
    `zeta=1.2` meets it.

    >>> agent = UCBV(n_arms=2, seed=0)
    >>> for arm, reward in [(0, 0.5), (0, 0.5), (1, 0.0), (1, 1.0)] * 25:
    ...     agent.observe(arm, reward)
    >>> agent.indices.round(3).tolist(), agent.act()
    ([0.776, 0.991], 1)
    """

    grows_with = ("t",)

    def __init__(
        self, n_arms: int, zeta: float = 1.0, c: float = 1.0, **setting: Unpack[Setting]
    ) -> None:
        super().__init__(n_arms, **setting)
        self.zeta = checks.number("zeta", zeta, 0, 1e6)
        self.c = checks.number("c", c, 0, 1e6)

    def index(self, arm: Arm, log_t: float) -> float:
        rate = self.zeta * log_t / arm.count
        return arm.mean + sqrt(2 * arm.variance * rate) + 3 * self.c * self.scale * rate
