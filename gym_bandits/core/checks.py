"""Checks of what users give us. Each returns the clean value or says what to change."""

import difflib
import math
import numbers
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_bandits.errors import InputError, UnsuitableError

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

MAX_ARMS = 1_000_000
MAX_HORIZON = 10**13
MAX_TABLE_CELLS = 500_000_000
MAX_MAGNITUDE = 1e100  # of a reward or mean: sums of their squares then stay finite


def brief(value: object) -> str:
    """The value as a message should show it: on one line, and short."""
    try:
        text = " ".join(repr(value.item() if isinstance(value, np.generic) else value).split())
    except ValueError:  # Python refuses to write an integer of thousands of digits
        return "a value too long to show"
    return text if len(text) <= 60 else text[:57] + "..."


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    by_lower = {option.lower(): option for option in known}
    typed = name if isinstance(name, str) else brief(name)
    nearest = difflib.get_close_matches(typed.lower(), by_lower, n=1)
    hint = f" Did you mean {by_lower[nearest[0]]!r}?" if nearest else ""
    options = [repr(option) for option in by_lower.values()]
    listed = ", ".join(options[:50]) + (", ..." if len(options) > 50 else "")
    return InputError(f"Unknown {kind} {brief(name)}.{hint} Choose from: {listed or 'nothing'}.")


def one_of(name: str, value: object, options: Iterable[str]) -> str:
    options = list(options)
    if not isinstance(value, str) or value not in options:
        raise unknown(name, value, options)
    return value


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {brief(value)}.")
    return bool(value)


def expanded_path(name: str | os.PathLike[str]) -> Path:
    """The path with its ~ expanded. `Path.expanduser` would raise on a ~ of no user's."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def integer(name: str, value: Any, low: int = 0, high: float = math.inf) -> int:
    """A whole number in [low, high]. A whole float such as 1e6 counts."""
    whole = isinstance(value, numbers.Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not whole or not low <= value <= high:
        span = f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
        raise InputError(f"{name} must be a whole number {span}, not {brief(value)}.")
    return int(value)


def rounds(name: str, value: Any) -> int:
    return integer(name, value, 1, MAX_HORIZON)


def within_limit(agent: object, things: str, size: int, limit: int, instead: str) -> None:
    """Refuse a problem that is too large for the agent."""
    if size > limit:
        raise UnsuitableError(
            f"{type(agent).__name__} handles at most {limit:,} {things}, not {size:,}. "
            f"Use fewer {things}, or another agent, such as {instead}."
        )


def number(
    name: str,
    value: Any,
    low: float = -MAX_MAGNITUDE,
    high: float = MAX_MAGNITUDE,
    *,
    ends: str = "[]",
) -> float:
    """A number between `low` and `high`; `ends` says which of them are allowed, as in "(]"."""
    real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    excluded = [end for end, bracket in zip((low, high), ends, strict=True) if bracket in "()"]
    if not real or not low <= value <= high or value in excluded:
        span = f"{ends[0]}{low:g}, {high:g}{ends[1]}"
        raise InputError(f"{name} must be a number in {span}, not {brief(value)}.")
    return float(value)


def positive(name: str, value: Any) -> float:
    return number(name, value, 1 / MAX_MAGNITUDE)


def array(
    name: str,
    values: Any,
    low: float = -MAX_MAGNITUDE,
    high: float = MAX_MAGNITUDE,
    *,
    ndim: int = 1,
) -> Floats:
    """A fresh, non-empty array of numbers in [low, high]."""
    form = "a list of numbers" if ndim == 1 else "rows of numbers, all of one length"
    try:
        clean = np.asarray(values).astype(np.float64, order="C", casting="same_kind")
    except (TypeError, ValueError):
        clean = None
    if clean is None or clean.ndim != ndim or clean.size == 0:
        raise InputError(f"{name} must be {form}, and not empty; got {brief(values)}.")
    if not low <= clean.min() <= clean.max() <= high:
        at = np.argwhere(~((low <= clean) & (clean <= high)))[0]
        raise InputError(
            f"{name}{at.tolist()} is {clean[tuple(at)]:g}, "
            f"but must be a number in [{low:g}, {high:g}]."
        )
    return clean


def interval(name: str, value: Any) -> tuple[float, float]:
    """A pair (low, high) with low < high. Either may be infinite."""
    ends = array(name, value, -math.inf, math.inf)
    if len(ends) != 2 or not ends[0] < ends[1]:
        raise InputError(f"{name} must be (low, high) with low < high, not {brief(value)}.")
    low, high = (end if math.isinf(end) else number(name, end) for end in ends.tolist())
    return low, high


def finite_range(low: float, high: float) -> tuple[float, float]:
    """The rewards that a range allows: an infinite end is not one of them."""
    return max(float(low), -1e150), min(float(high), 1e150)


def arm(value: Any, n_arms: int) -> int:
    """An arm's number, from a Python or NumPy integer or a 0-d array."""
    try:
        index: int = value.__index__()
    except (AttributeError, TypeError):
        index = -1
    if not 0 <= index < n_arms:
        raise InputError(f"An arm must be an integer from 0 to {n_arms - 1}, not {brief(value)}.")
    return index
