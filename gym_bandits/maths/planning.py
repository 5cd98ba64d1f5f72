"""Exact dynamic programmes for Bernoulli arms with a Beta(a, b) prior.

A table has a cell for each round t < horizon, count n ≤ t and number of successes s ≤ n. It is
built one round at a time, so that Ctrl-C works, and once in each process.
"""

import functools
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_bandits.core.checks import Floats
from gym_bandits.jit.cache import EntryPoint
from gym_bandits.jit.layout import Array
from gym_bandits.jit.memory import constant
from gym_bandits.jit.native import native

FLOATS = Array(np.dtype(np.float64), 1)
SHORTS = Array(np.dtype(np.int16), 2)
TIE = 1e-13  # values this close, relatively, differ only by rounding


def cell(t: int, n: int, s: int) -> int:
    return t * (t + 1) * (t + 2) // 6 + n * (n + 1) // 2 + s


@functools.lru_cache(maxsize=4)
def gittins_table(horizon: int, a: float, b: float) -> NDArray[Any]:
    """Each state's index: the most reward per pull that a rule for stopping in time can expect."""
    table, gains, pulls = np.empty(cell(horizon, 0, 0)), np.empty(horizon), np.empty(horizon)
    fill = native(
        EntryPoint(_gittins_round, (FLOATS, int, int, float, float, FLOATS, FLOATS), True)
    )
    for t in reversed(range(horizon)):
        fill(table, t, horizon - t, a, b, gains, pulls)
    return constant(table)


def _gittins_round(
    table: Floats, t: int, left: int, a: float, b: float, gains: Floats, pulls: Floats
) -> None:
    for n in range(t + 1):
        for s in range(n + 1):
            price = (a + s) / (a + b + n) if left == 1 else table[cell(t + 1, n, s)]
            if left > 2:
                price = 2 * price - table[cell(t + 2, n, s)]
            # Newton's method on a convex, piecewise linear function: it ends at the exact root.
            step = 1.0
            while abs(step) > 1e-11:
                step = _gain_per_pull(a + s, a + b + n, left, price, gains, pulls)
                price += step
            table[cell(t, n, s)] = price


def _gain_per_pull(
    a: float, weight: float, left: int, price: float, gains: Floats, pulls: Floats
) -> float:
    """The gain per pull of an arm that costs `price`, pulled once and then while that pays.

    Going back from the last pull, `gains` and `pulls` hold what is expected after j more successes.
    With fewer than `low` the arm is given up, and with `high` or more it never will be.
    """
    last = left - 1
    low = high = min(max(ceil(price * (weight + last) - a), 0), last)
    gains[high], pulls[high] = (a + high) / (weight + last) - price, 1.0
    for depth in range(last - 1, -1, -1):
        while low < min(high, depth + 1) and gains[low] <= 0:
            low += 1
        if gains[low] <= 0:
            gains[low] = pulls[low] = 0.0
        if low > 0:
            low -= 1
            gains[low] = pulls[low] = 0.0
        unit = 1 / (weight + depth)
        for j in range(max(low, 0), min(high, depth + 1)):
            p = (a + j) * unit
            gains[j] += p - price + p * (gains[j + 1] - gains[j])
            pulls[j] += 1 + p * (pulls[j + 1] - pulls[j])
        gains[high], pulls[high] = (left - depth) * ((a + high) * unit - price), left - depth
    return float(gains[0] / pulls[0])


@functools.lru_cache(maxsize=4)
def optimal_policy(horizon: int, a: float, b: float) -> tuple[NDArray[Any], float]:
    """The best way to play two arms, and the successes that it expects.

    Arm 0's advantage grows with its successes (Berry 1972). So the cell of arm 1's state holds just
    two numbers: the successes from which arm 0 is no worse, and those from which it is better.
    """
    table = np.empty((cell(horizon, 0, 0), 2), np.int16)
    later, values = np.zeros(cell(horizon + 1, 0, 0)), np.empty(cell(horizon + 1, 0, 0))
    fill = native(EntryPoint(_optimal_round, (SHORTS, int, float, float, FLOATS, FLOATS), True))
    for t in reversed(range(horizon)):
        fill(table, t, a, b, later, values)
        later, values = values, later
    return constant(table), float(later[0])


def _optimal_round(
    table: NDArray[np.int16], t: int, a: float, b: float, later: Floats, values: Floats
) -> None:
    """Fill a round's values, in order of arm 1's count, its successes and arm 0's successes."""
    row = block = 0
    for n1 in range(t + 1):
        n0 = t - n1
        unit, next_block = 1 / (a + b + n0), block + (n1 + 1) * (n0 + 2)
        for s1 in range(n1 + 1):
            # Where each pull leads. The max() shows the compiler that no index is negative.
            after0, lose1 = max(block + s1 * (n0 + 2), 0), max(next_block + s1 * (n0 + 1), 0)
            win1, row = max(lose1 + n0 + 1, 0), max(row, 0)
            p1, worse, better = (a + s1) / (a + b + n1), 0, 0
            for s0 in range(n0 + 1):
                p0, lose0 = (a + s0) * unit, later[after0 + s0]
                value0 = lose0 + p0 * (1 + later[after0 + s0 + 1] - lose0)
                value1 = later[lose1 + s0] + p1 * (1 + later[win1 + s0] - later[lose1 + s0])
                values[row + s0] = max(value0, value1)
                worse += value1 - value0 > TIE * (value0 + value1)
                better += value0 - value1 > TIE * (value0 + value1)
            table[cell(t, n1, s1), 0], table[cell(t, n1, s1), 1] = worse, n0 + 1 - better
            row += n0 + 1
        block = next_block
