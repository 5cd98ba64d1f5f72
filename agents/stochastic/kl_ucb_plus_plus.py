"""KL-UCB++."""

from math import log
from typing import Unpack

from gym_bandits.agents.base import Arm, IndexAgent, Setting, compiled, square
from gym_bandits.maths.exponential_families import FAMILIES, family_named


@compiled
class KLUCBPlusPlus(IndexAgent, search="costly"):
    """KL-UCB with a budget that shrinks as an arm nears its share of the horizon.

    Rule: pull each arm once, then the one with the largest q such that
    n KL(mean, q) ≤ ln₊(u (ln₊² u + 1)), where u = T / (K n).

    Paper: Ménard & Garivier (2017), A minimax and asymptotically optimal algorithm for stochastic
    bandits.

    Assumes: fixed arms with bounded, Gaussian, Poisson or exponential rewards, and a known
    horizon T.

    Guarantee: regret / ln T tends to at most the family's Lai-Robbins constant, and regret is
    O(√(V K T) + K). V bounds the variance, so Poisson and exponential means must be bounded.

    >>> agent = KLUCBPlusPlus(n_arms=2, horizon=4, seed=0)
    >>> for arm, reward in [(0, 0.0), (1, 1.0), (1, 0.0)]:
    ...     agent.observe(arm, reward)
    >>> agent.indices.round(3).tolist(), agent.act()  # 1 / (1 − q) = 2 (ln² 2 + 1); no budget
    ([0.662, 0.5], 0)
    """

    families = FAMILIES
    needs_horizon = True
    grows_with = ("t", "mean", "1/count")
    leaps = True

    def __init__(self, n_arms: int, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, **setting)
        self.kl = family_named(self.family, self.noise_scale)

    def index(self, arm: Arm, log_t: float) -> float:
        u = self.horizon / (self.n_arms * arm.count)
        if u <= 1:
            return arm.mean
        return self.kl.upper(arm.mean, log(u * (square(log(u)) + 1)) / arm.count)
