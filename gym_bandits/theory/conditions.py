"""A theorem's hypotheses, checked on whole arrays."""

import numpy as np
from numpy.typing import ArrayLike

from gym_bandits.core import checks
from gym_bandits.core.checks import MAX_MAGNITUDE, Floats
from gym_bandits.errors import InputError


def numbers(
    name: str, values: ArrayLike, low: float = -MAX_MAGNITUDE, high: float = MAX_MAGNITUDE
) -> Floats:
    """A number, or an array of any shape, within [low, high]."""
    try:
        ndim = np.ndim(values)
    except ValueError:
        ndim = 2  # ragged, which checks.array explains
    if ndim == 0:
        return np.asarray(checks.number(name, np.asarray(values).item(), low, high))
    return checks.array(name, values, low, high, ndim=ndim)


def counts(name: str, values: ArrayLike, low: int = 1) -> Floats:
    clean = numbers(name, values, low)
    require(clean == np.floor(clean), f"a whole number for {name}", **{name: clean})
    return clean


def arm_means(means: ArrayLike, low: float = 0.0, high: float = 1.0) -> Floats:
    """Instances, with their arms along the last axis."""
    clean = numbers("means", means, low, high)
    if clean.ndim == 0:
        raise InputError(f"means must list each arm's mean, not {checks.brief(means)}.")
    return clean


def gaps_of(means: Floats) -> Floats:
    gaps: Floats = means.max(axis=-1, keepdims=True) - means
    return gaps


def broadcast(**arrays: Floats) -> tuple[Floats, ...]:
    """The arrays, broadcast to one shape."""
    try:
        return np.broadcast_arrays(*arrays.values())
    except ValueError:
        shapes = ", ".join(f"{name} {values.shape}" for name, values in arrays.items())
        raise InputError(f"These shapes must broadcast together: {shapes}.") from None


def require(holds: ArrayLike, condition: str, **shown: ArrayLike) -> None:
    """Refuse unless `holds` everywhere, showing the first values at which it fails."""
    if not np.all(holds):
        first = np.argmin(holds)
        values = ", ".join(
            f"{name} = {np.broadcast_to(value, np.shape(holds)).flat[first]:g}"
            for name, value in shown.items()
        )
        raise InputError(f"This result needs {condition}, but {values}.")
