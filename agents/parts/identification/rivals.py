"""Searches among an arm's rivals. `cheapest_rival` computes few transportation costs.

KL(p, q) is the integral of (x − p) / V(x) from p to q, where V is the family's variance. That is
(q − p)² / 2 times the mean of 1 / V under a triangular law whose own mean is (p + 2q) / 3. As 1 / V
is convex, Jensen's inequality gives KL(p, q) ≥ (q − p)² / 2V((p + 2q) / 3), with no logarithm.
A rival is passed over if that shows it to cost more than the least so far. The search starts from
the last answer's cost, which is nearly the least.
"""

from math import inf
from typing import Protocol

import numpy as np

from gym_bandits.core.checks import Floats, Ints
from gym_bandits.jit.compiling import compiled
from gym_bandits.maths.exponential_families import ExponentialFamily
from gym_bandits.maths.selection import argmax, keep_best

_ROUNDING = 1e-6  # a relative allowance, so that rounding passes over no tie


class Bounded(Protocol):
    """What a scan reads of its agent."""

    n_arms: int
    rng: np.random.Generator

    def rival_upper(self, arm: int, level: float) -> float: ...
    def _level_now(self) -> float: ...


@compiled
class RivalScan:
    """Takes the place of a `Ranking`, which is then not compiled, and computes every bound."""

    def best(self, agent: Bounded) -> int:
        return argmax(agent.rival_upper, agent.n_arms, agent._level_now(), agent.rng)

    def invalidate(self, agent: Bounded, arm: int) -> None:
        """Nothing is kept."""


class Costed(Protocol):
    """What the search reads of its agent."""

    n_arms: int
    counts: Ints
    means: Floats
    kl: ExponentialFamily
    rng: np.random.Generator
    _scaled_epsilon: float

    def transportation_cost(self, arm: int, rival: int) -> float: ...


def cheapest_rival(agent: Costed, arm: int, guess: int) -> int:
    """A random one of the rivals with the least cost. `guess` is any rival."""
    known, cost = guess, agent.transportation_cost(arm, guess)
    limit, best = cost, (guess, -inf, 0)
    for rival in range(agent.n_arms):
        if rival == arm or _costs_more(agent, arm, rival, limit * (1 + _ROUNDING)):
            continue
        if agent.counts[rival] != agent.counts[known] or agent.means[rival] != agent.means[known]:
            known, cost = rival, agent.transportation_cost(arm, rival)
        limit, best = min(limit, cost), keep_best(agent.rng, best, rival, -cost, 1)
    return best[0]


def _costs_more(agent: Costed, arm: int, rival: int, limit: float) -> bool:
    """Whether a lower bound of the cost exceeds `limit`.

    The two means move by d and d′, which sum to the gap. If V and V′ bound the variances in
    Jensen's inequality, the cost is at least n d² / 2V + n′ d′² / 2V′ ≥ gap² / 2(V / n + V′ / n′).
    """
    family, mean, other = agent.kl, agent.means[arm], agent.means[rival]
    count, other_count = float(agent.counts[arm]), float(agent.counts[rival])
    gap = mean - other + agent._scaled_epsilon
    if gap <= 1e-8 * abs(mean):  # rounding blurs the cost of a near tie
        return False
    if agent._scaled_epsilon > 0:  # d is not known, so take the largest variance within reach
        own = family.variance(min(max(0.5, mean - gap), mean))
        others = family.variance(min(max(0.5, other), other + gap))
    else:
        move = 2 / 3 * gap / (count + other_count)
        own = family.variance(mean - move * other_count)
        others = family.variance(other + move * count)
    return bool(gap * gap * count * other_count > 2 * limit * (own * other_count + others * count))
