"""Divergences, and the regret that they force on any consistent agent (Lai & Robbins 1985).

`family` is "bernoulli", "gaussian", "poisson" or "exponential". `std` is a Gaussian's noise.
"""

import numpy as np
from numpy.typing import ArrayLike

from gym_bandits.core import checks
from gym_bandits.core.checks import MAX_MAGNITUDE, Floats
from gym_bandits.maths.exponential_families import family_named
from gym_bandits.theory.conditions import arm_means, broadcast, gaps_of, numbers

_MEAN_RANGES = {
    "bernoulli": (0.0, 1.0),
    "gaussian": (-MAX_MAGNITUDE, MAX_MAGNITUDE),
    "poisson": (0.0, MAX_MAGNITUDE),
    "exponential": (1 / MAX_MAGNITUDE, MAX_MAGNITUDE),
}


def mean_range(family: str) -> tuple[float, float]:
    return _MEAN_RANGES[checks.one_of("family", family, _MEAN_RANGES)]


def divergence(p: ArrayLike, q: ArrayLike, family: str = "bernoulli", std: float = 1.0) -> Floats:
    """KL(p, q) between the family's members with means p and q, by the agents' own code."""
    low, high = mean_range(family)
    p, q = broadcast(p=numbers("p", p, low, high), q=numbers("q", q, low, high))
    scalar = family_named(family, checks.positive("std", std)).divergence
    return np.vectorize(scalar, otypes=[np.float64])(p, q)[()]  # type: ignore[no-any-return]


def lai_robbins_constant(means: ArrayLike, family: str = "bernoulli", std: float = 1.0) -> Floats:
    """Σ Δ / KL(μ, μ*) over suboptimal arms: the least possible liminf of regret / ln T.

    It is asymptotic, not a floor: at a finite T, good agents often lie below it × ln T.

    >>> print(lai_robbins_constant([0.9, 0.8]).round(4))
    2.2521
    """
    means = arm_means(means, *mean_range(family))
    gaps = gaps_of(means)
    information = divergence(means, means.max(axis=-1, keepdims=True), family, std)
    with np.errstate(divide="ignore"):
        constant: Floats = (gaps / np.where(gaps > 0, information, 1)).sum(axis=-1)
    return constant
