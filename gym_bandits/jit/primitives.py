"""The few operations that have a hand-written compiled version, in `numba.intrinsics`.

Those check bounds only inside a user's class. They are for the shared machinery.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from gym_bandits.jit.block import attributes_of, unpack
from gym_bandits.jit.layout import Layout, Objects, field_type_of

SFC64_WARM_UP = 18
WIDTH = 16  # numbers that the vector operations take at once
BLOCK = 8  # rows, and columns, that the matrix operations take at once
NAN_INDEX = "An arm's index is NaN. Look for 0/0, or the log or square root of a negative number."
Packed = TypeVar("Packed")
Function = TypeVar("Function")


def reseed(rng: np.random.Generator, seed: int, role: int, part: int) -> None:
    """Restart an SFC64 generator on the stream that three non-negative integers name.

    This is SFC64's usual seeding: the three words, a counter of 1, and discarded outputs. It takes
    nanoseconds when compiled, where building a Generator takes microseconds.
    """
    bits: Any = getattr(rng, "bit_generator", None)
    if isinstance(bits, np.random.SFC64):
        words: Any = {"state": np.array([seed, role, part, 1], np.uint64)}
        bits.state = {"bit_generator": "SFC64", "state": words, "has_uint32": 0, "uinteger": 0}
        bits.random_raw(SFC64_WARM_UP, output=False)
    elif bits:  # a user's own generator, which only Python can draw from
        bits.state = type(bits)([seed, role, part]).state
    else:
        rng.seed(int(np.random.SeedSequence([seed, role, part]).generate_state(1)[0]))  # type: ignore[attr-defined]


def move(source: NDArray[Any], start: int, target: NDArray[Any], to: int, count: int) -> None:
    """Copy `count` items, overlapping or not."""
    target[to : to + count] = source[start : start + count]


def square(x: float) -> float:
    """x². Python's `x**2` rounds otherwise than compiled code does, and raises on overflow."""
    return x * x


def unlikely(condition: Any) -> bool:
    """The condition. Compiled, it keeps what it guards off the hot path."""
    return bool(condition)


def non_negative(index: int) -> int:
    """An index under 2³¹. Compiled, it needs no test for counting from the end."""
    return index & 0x7FFFFFFF


def inlined(function: Function) -> Function:
    """Compile it into each caller, although it has a loop."""
    vars(function)["inlined"] = True
    return function


def not_inlined(function: Function) -> Function:
    """Compile it apart from its callers, whose hot loops then keep their registers."""
    vars(function)["inlined"] = False
    return function


def at_offset(obj: Packed, words: int) -> Packed:
    """The copy of a packed object that lies so many words further on.

    In Python there is either a list of the copies, or only the one.
    """
    return obj[words] if isinstance(obj, list) else obj


def copy_state(target: Any, source: Any) -> None:
    """Give a compiled object the numbers and arrays of a copy of it. Generators carry on."""
    unpack(target)
    state = vars(target)
    for name, value in attributes_of(source).items():
        if isinstance(value, np.ndarray) and value is not state[name]:
            if state[name].flags.writeable or state[name].flags.owndata:
                was_open, state[name].flags.writeable = state[name].flags.writeable, True
                state[name][...] = value
                state[name].flags.writeable = was_open
        elif isinstance(value, int | float | np.number | np.bool_):
            state[name] = value
        elif isinstance(kind := field_type_of(value), Layout):
            copy_state(state[name], value)
        elif isinstance(kind, Objects):
            for pair in zip(state[name], value, strict=True):
                copy_state(*pair)


def count_at_most(values: NDArray[np.float64], start: int, limit: float) -> int:
    """How many of the WIDTH values from `start` on do not exceed the limit."""
    return int(np.count_nonzero(values[start : start + WIDTH] <= limit))


def add_after(values: NDArray[np.float64], start: int, place: int, amount: float) -> None:
    """Of the WIDTH values from `start` on, add to those that come after the given place."""
    values[start + place + 1 : start + WIDTH] += amount


def top_of(
    score: Callable[[int, float], float], start: int, count: int, argument: float
) -> tuple[float, int, int]:
    """The largest `score(i, argument)` of up to WIDTH consecutive i.

    Also how many reach it, and a bit mask of which.
    """
    scores = [score(i, argument) for i in range(start, start + min(count, WIDTH))]
    if any(value != value for value in scores):
        raise ValueError(NAN_INDEX)
    top = max(scores)
    return top, scores.count(top), sum(1 << i for i, value in enumerate(scores) if value == top)


def nth_bit(mask: int, n: int) -> int:
    """The place of the mask's n-th set bit, counting from 0."""
    return [place for place in range(WIDTH) if mask >> place & 1][n]


def are_identical(one: NDArray[Any], other: NDArray[Any]) -> bool:
    """Whether two arrays of one type hold the same bytes."""
    return one.tobytes() == other.tobytes()


def row_products(
    matrix: NDArray[np.float64],
    rows: tuple[int, int, int, int],
    vector: NDArray[np.float64],
    start: int,
    out: NDArray[np.float64],
    to: int,
) -> float:
    """Multiply BLOCK rows of a flat matrix by the vector from `start` on. Returns |result|².

    `rows` holds the first row's place, the distance between rows, that between blocks of columns,
    and the rows' length in whole blocks. The order of the sums is fixed, so Python and every
    processor give the same bits.
    """
    first, stride, step, length = rows
    blocks, within = np.arange(length // BLOCK)[:, None, None], np.arange(BLOCK)
    cells = matrix[first + step * blocks + within[:, None] + stride * within]
    terms = cells * vector[start : start + length].reshape(-1, BLOCK, 1)
    out[to : to + BLOCK] = products = _sum_by_halves(terms.cumsum(axis=0)[-1])
    return float(_sum_by_halves(products * products))


def _sum_by_halves(terms: Any) -> Any:
    while (half := len(terms) // 2) > 0:
        terms = terms[:half] + terms[half:]
    return terms[0]


def sweep_rows(
    tiles: NDArray[np.float64],
    start: int,
    first: int,
    whitened: NDArray[np.float64],
    weight: float,
    total: float,
    sums: NDArray[np.float64],
) -> float:
    """Carlson's update of the BLOCK rows of a triangle from row `first` on. Returns the new total.

    For row j and f = whitened[j], the total a becomes b = a + weight · f². The row becomes
    (a · row − weight · f · sums) / √(ab), while `sums` gains f · row.
    """
    end = first + BLOCK
    rows, f = (
        tiles[start : start + BLOCK * end].reshape(-1, BLOCK, BLOCK),
        whitened[first:end, None],
    )
    totals = np.vstack([[total], weight * f * f]).cumsum(axis=0)
    roots = np.sqrt(totals[:-1] * totals[1:])
    sums[first:end] = 0.0
    running = np.hstack([sums[:end].reshape(-1, 1, BLOCK), f * rows]).cumsum(axis=1)
    rows[:] = totals[:-1] / roots * rows - weight * f / roots * running[:, :-1]
    sums[:end] = running[:, -1].ravel()
    return float(totals[-1, 0])
