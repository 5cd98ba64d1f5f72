"""How many pulls it takes to find the best arm (Garivier & Kaufmann 2016).

`means` has its arms along the last axis. `family` and `std` are as for `divergence`.
"""

import numpy as np
from numpy.typing import ArrayLike

from gym_bandits.core import checks
from gym_bandits.core.checks import Floats
from gym_bandits.maths.allocation import solve_weights
from gym_bandits.maths.exponential_families import family_named
from gym_bandits.theory.conditions import arm_means, broadcast, numbers, require
from gym_bandits.theory.information import mean_range


def _solve(means: ArrayLike, family: str, std: float) -> tuple[Floats, Floats]:
    means = arm_means(means, *mean_range(family))
    model = family_named(family, checks.positive("std", std))
    times, weights = np.empty(means.shape[:-1]), np.zeros(means.shape)
    for instance in np.ndindex(times.shape):
        times[instance] = solve_weights(model, means[instance], weights[instance])
    return times[()], weights


def characteristic_time(means: ArrayLike, family: str = "bernoulli", std: float = 1.0) -> Floats:
    """T*, the least possible limit of E[pulls] / ln(1/δ). Infinite if the best arm is tied.

    >>> print(characteristic_time([1.0, 0.0], "gaussian"))
    8.0
    """
    return _solve(means, family, std)[0]


def optimal_weights(means: ArrayLike, family: str = "bernoulli", std: float = 1.0) -> Floats:
    """The shares of pulls that attain T*. Arms tied for best share all the weight equally.

    >>> optimal_weights([0.5, 0.45, 0.43, 0.4]).round(3).tolist()
    [0.417, 0.39, 0.136, 0.057]
    """
    return _solve(means, family, std)[1]


def identification_lower_bound(
    means: ArrayLike, delta: ArrayLike, family: str = "bernoulli", std: float = 1.0
) -> Floats:
    """T* kl(δ, 1 − δ), on the expected pulls of any agent whose error rate is always at most δ.

    The theorem (their first) is for instances with one best arm.
    """
    time, delta = broadcast(
        instances=characteristic_time(means, family, std), delta=numbers("delta", delta)
    )
    require((delta > 0) & (delta < 0.5), "0 < delta < 0.5", delta=delta)
    require(np.isfinite(time), "a single best arm", **{"T*": time})
    # This is kl(δ, 1 − δ), in a form that survives 1 − δ rounding to 1.
    bound: Floats = time * (1 - 2 * delta) * (np.log1p(-delta) - np.log(delta))
    return bound
