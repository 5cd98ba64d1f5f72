"""Helpers for the constructors of bandits: random arms, reward ranges and arms from files."""

import logging
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.seeding import INSTANCE, clean_seed, stream
from gym_bandits.errors import InputError

ARMS_READ = logging.getLogger("gym_bandits.arms")  # the command shows it
_ARMS_SHOWN = 12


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


def report_arms(
    source: Any, names: Sequence[str] | None, means: Any, sizes: Any, remark: str = ""
) -> None:
    """Log the arms that a file gave, so that a misreading shows. Of many, only the extremes."""
    if not (isinstance(source, str | os.PathLike) and ARMS_READ.isEnabledFor(logging.DEBUG)):
        return
    arms, sizes = list(range(len(means))), np.broadcast_to(sizes, len(means))
    if hidden := max(0, len(arms) - _ARMS_SHOWN):
        ranked = np.argsort(-means, kind="stable").tolist()
        arms = ranked[: _ARMS_SHOWN - 2] + ranked[-2:]
    labels = [checks.brief(names[j]) if names else f"arm {j}" for j in arms]
    width = max(map(len, labels))
    lines = [
        f"  {label:<{width}}  mean {means[j]:<10.6g} n = {sizes[j]:,.0f}"
        for label, j in zip(labels, arms, strict=True)
    ]
    if hidden:
        lines.insert(-2, f"  ... and {hidden:,} with means in between")
    title = f"Read {len(means):,} arm{'s' * (len(means) > 1)} from {os.fspath(source)!r}{remark}:"
    ARMS_READ.debug("\n".join([title, *lines]))
