"""What the constructors of bandits share in fixing their problem."""

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.seeding import INSTANCE, clean_seed, stream
from gym_bandits.errors import InputError


def instance_stream(instance_seed: int | None) -> np.random.Generator:
    seed = 0 if instance_seed is None else instance_seed
    return stream(clean_seed(seed, "instance_seed"), INSTANCE)


def range_of(
    low: float, high: float, given: tuple[float, float] | None = None
) -> tuple[float, float]:
    """The reward range for data with these extremes. Constant data needs a wider one."""
    if given is None:
        return (low, high) if low < high else (min(low, 0.0), max(high, 1.0))
    least, most = checks.interval("reward_range", given)
    if low < least or high > most:
        raise InputError(
            f"The rewards span [{low:g}, {high:g}], which reward_range={given} does not "
            "cover. Widen it, or leave it out."
        )
    return least, most
