"""lil'UCB."""

from math import inf, log, sqrt
from typing import Unpack

import numpy as np

from gym_bandits.agents.base import Confidence, StoppingAgent, compiled, square
from gym_bandits.errors import UnsuitableError
from gym_bandits.maths.selection import argmax


@compiled
class LilUCB(StoppingAgent):
    """UCB with the iterated logarithm's bonus, until one arm has most of the pulls.

    Rule: pull the largest mean + (1 + β) (1 + √e) √(2σ² (1 + e) ln(ln((1 + e) n) / ω) / n), where
    σ is ½ for bounded rewards. Stop on an arm once it has 1 + λ times the pulls of all the others.

    - `threshold="recommended"`, the default: e = 0.01, β = 1, λ = 9, and ω solves
      4 √(c ω) + 4 c ω = δ, with c = (2 + e) / (e ln(1 + e)^(1 + e)).
    - `threshold="heuristic"`: e = 0, β = ½, λ = 1 + 10 / K and ω = δ / 5.

    Paper: Jamieson, Malloy, Nowak & Bubeck (2014), lil'UCB: an optimal exploration algorithm for
    multi-armed bandits. Both settings are as other implementations of it give them.

    Assumes: fixed arms with bounded or Gaussian rewards, and one best arm. It refuses `epsilon`.

    Guarantee: none is claimed for either setting. They have not been checked against the
    conditions of the paper's theorem.

    >>> agent = LilUCB(n_arms=2, seed=0)
    >>> while not agent.done:
    ...     arm = agent.act()
    ...     agent.observe(arm, float(arm))
    >>> agent.recommend(), bool(agent.counts[1] == 1 + 9 * agent.counts[0])
    (1, True)
    """

    _threshold_names = ("recommended", "heuristic")

    def __init__(self, n_arms: int, **confidence: Unpack[Confidence]) -> None:
        super().__init__(n_arms, **confidence)
        if self._goal_epsilon:
            raise UnsuitableError(
                "lil'UCB stops only once one arm has most of the pulls, so it cannot use epsilon. "
                "Leave epsilon out, or choose lucb1 or track-and-stop."
            )
        if self.threshold == "heuristic":
            e, self.beta, self.ratio, self.omega = 0.0, 0.5, 1 + 10 / self.n_arms, self.delta / 5
        else:
            e, self.beta, self.ratio = 0.01, 1.0, 9.0
            c = (2 + e) / (e * log(1 + e) ** (1 + e))
            self.omega = (self.delta / (1 + sqrt(1 + self.delta))) ** 2 / (4 * c)
        self.e = e
        self.indices = np.full(self.n_arms, inf)

    def bonus(self, n: int) -> float:
        e, inner = self.e, log((1 + self.e) * n) / self.omega
        if inner <= 1:  # the heuristic's first pull
            return inf
        width = sqrt(2 * square(self.noise_scale) * (1 + e) * log(inner) / n)
        return (1 + self.beta) * (1 + sqrt(e)) * width

    def explore(self) -> int:
        return argmax(self.index, self.n_arms, 0.0, self.rng)

    def index(self, arm: int, _: float) -> float:
        return float(self.indices[arm])

    def learn(self, arm: int, reward: float) -> None:
        n = self.counts[arm]
        self.indices[arm] = self.means[arm] + self.bonus(n)
        self.untried -= int(n == 1)
        if self.stop and not (self.done or self.untried) and n >= 1 + self.ratio * (self.t - n):
            self.done, self.leader = True, arm
