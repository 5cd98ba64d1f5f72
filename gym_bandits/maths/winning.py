"""The chance that each of K independent draws is the largest, by numerical integration.

For draw i that is ∫ fᵢ Π Fⱼ over the other draws j. The integral runs from the top down, in panels
with Chebyshev nodes. The same nodes integrate each density f to its distribution function F, so
only densities are evaluated. A panel whose last Chebyshev coefficients are large is done again,
shorter. Each density has one peak, which no long panel may cross, so none is missed.

Beta draws are integrated as log odds, whose density is smooth for all shapes. A Gamma draw is
the odds of a Beta with one huge shape, and a normal is a t with endless degrees of freedom.
"""

from math import exp, expm1, inf, log, log1p, pi, sqrt

import numpy as np

from gym_bandits.core.checks import Floats
from gym_bandits.maths.special import logistic, stirling_remainder

HUGE = 1e30  # as a shape or as degrees of freedom
DEGREE = 16
TOLERANCE = 5e-7  # of a panel's error estimate, which is far above its error
NEGLIGIBLE = 1e-11  # the mass that may be left out at either end
# The columns of a table with a row for each draw. A t keeps its degrees of freedom in A.
MODE, WIDTH, LOG_PEAK, A, B = range(5)


def _chebyshev_rule() -> list[Floats]:
    """Nodes on [0, 1], and a row for each node of what its value adds to some sums.

    Those are the integrals from 0 to each node, and then the last two Chebyshev coefficients.
    """
    orders = np.arange(DEGREE + 1)
    angles, halved = pi * orders / DEGREE, np.where(orders % DEGREE, 1, 0.5)
    coefficients = np.cos(np.outer(angles, orders)) * np.outer(halved, halved) * 2 / DEGREE
    integrals = sum(
        (1 - np.cos(np.outer(n, angles))) / np.where(n, 4 * n, 1)[:, None]
        for n in (1 + orders, 1 - orders)
    )
    rule = (1 - np.cos(angles)) / 2, np.c_[coefficients @ integrals, coefficients[:, -2:]]
    rounded = [table.round(13) + 0.0 for table in rule]  # so that every machine has the same bits
    for table in rounded:
        table.flags.writeable = False
    return rounded


NODES, RULE = _chebyshev_rule()


def beta_wins(a: Floats, b: Floats) -> Floats:
    """For draws from Beta(a, b).

    >>> beta_wins(np.array([2.0, 1.0]), np.array([1.0, 1.0])).round(6).tolist()  # ∫ 2x · x
    [0.666667, 0.333333]
    """
    draws = np.empty((len(a), 5))
    for i in range(len(a)):
        curvature = 1 / (1 / a[i] + 1 / b[i])
        remainders = stirling_remainder(a[i]) + stirling_remainder(b[i])
        draws[i, LOG_PEAK] = log(curvature) + stirling_remainder(a[i] + b[i]) - remainders
        draws[i, MODE], draws[i, WIDTH] = log(a[i] / b[i]), min(1 / sqrt(curvature), 2.0)
        draws[i, A], draws[i, B] = a[i], b[i]
    return _integrate(draws, True, -inf)


def gamma_wins(shapes: Floats, rates: Floats, inverted: bool) -> Floats:
    """For draws from Gamma(shape, rate), or for their reciprocals."""
    huge, least = np.empty(len(rates)), min(rates)
    for i in range(len(rates)):
        huge[i] = HUGE * (rates[i] / least)
    return beta_wins(huge, shapes) if inverted else beta_wins(shapes, huge)


def normal_wins(means: Floats, deviations: Floats) -> Floats:
    """For normal draws. A deviation may be 0, and equal draws then win equally often."""
    return student_wins(means, deviations * sqrt(HUGE), np.full(len(means), HUGE))


def student_wins(centres: Floats, spreads: Floats, freedoms: Floats) -> Floats:
    """For centre + spread · t / √ν. With ν ≤ 0 degrees of freedom, a draw is infinite."""
    draws, origin, floor = np.empty((len(centres), 5)), max(centres), -inf
    is_improper = min(freedoms) <= 0
    for i in range(len(centres)):
        half = freedoms[i] / 2
        mode = -float(half > 0) if is_improper else centres[i] - origin
        scale = 0.0 if is_improper else spreads[i] / sqrt(freedoms[i])
        draws[i, MODE], draws[i, A] = mode, freedoms[i]
        if scale <= -1e-13 * mode + 1e-140:  # too narrow for any node to fall inside it
            draws[i, WIDTH], floor = 0.0, max(floor, mode)
        else:
            ratio = stirling_remainder(half + 0.5) - stirling_remainder(half)
            ratio += (half - 0.5) * log1p(0.5 / half) - 0.5
            draws[i, WIDTH], draws[i, LOG_PEAK] = scale, ratio - log(sqrt(2 * pi) * scale)
    return _integrate(draws, False, floor)


def share_ties(chances: Floats, weight: float, wins: Floats) -> None:
    """Each draw reaches a value with its chance q, and a random one of those that do so wins.

    Adds `weight` times its chance of that to `wins`. It is qᵢ ∫ Π (1 − s qⱼ) ds from 0 to 1.
    """
    total, largest, start = 0.0, 0, 0.0
    for i in range(len(chances)):
        total, largest = total + chances[i], i if chances[i] > chances[largest] else largest
    if total == chances[largest]:
        wins[largest] += weight * total
        return
    while start < 1 and start * total < 32:  # the product is under exp(1 − s · total)
        step = min(4 / total, 1 - start)
        for node in range(DEGREE + 1):
            s, product = min(start + step * NODES[node], 1 - 1e-15), weight * step
            for chance in chances:
                product *= 1 - s * chance
            for i in range(len(chances)):
                wins[i] += RULE[node, DEGREE] * product * chances[i] / (1 - s * chances[i])
        start += step


def _integrate(draws: Floats, is_beta: bool, floor: float) -> Floats:
    """Draws of width 0 are constants, of which the largest is `floor`."""
    size = len(draws)
    wins, below = np.zeros(size), np.ones(size)  # `below` is each F at the panel's top
    densities, sums = np.zeros((size + 1, DEGREE + 1)), np.empty((size + 1, DEGREE + 3))
    all_below, rest = np.empty(DEGREE + 1), 1.0
    top, step = _start(draws, is_beta, floor), inf
    while top > floor and rest > NEGLIGIBLE:
        least = 1e-15 * abs(top)
        bottom = max(top - max(min(step, _longest_step(draws, top)), least), floor)
        step = top - bottom
        _fill_densities(draws, is_beta, top, step, densities)
        error = _integrate_panel(densities, below, sums, all_below)
        if error <= TOLERANCE or step <= 2 * least:
            top, rest = bottom, all_below[DEGREE]
            for i in range(size):
                below[i], mode = sums[i, DEGREE], draws[i, MODE]
                for node in range(DEGREE + 1):
                    wins[i] += RULE[node, DEGREE] * densities[i, node] * all_below[node]
                # F may never get near 0, for its own error, so see if its tail has ended.
                is_past = mode - top > 4 * draws[i, WIDTH] > 0
                if is_past and densities[i, DEGREE] * below[i] * (mode - top) < NEGLIGIBLE * step:
                    rest = 0.0
        step *= min(max(0.8 * (TOLERANCE / max(error, 1e-30)) ** (1 / 12), 0.25), 2.5)
    tied = 0
    for i in range(size):
        tied += int(draws[i, WIDTH] == 0 and draws[i, MODE] == floor)
    total = 0.0
    for i in range(size):
        if draws[i, WIDTH] == 0 and draws[i, MODE] == floor and top <= floor:
            wins[i] = rest / tied
        total += wins[i]
    for i in range(size):
        wins[i] /= total
    return wins


def _start(draws: Floats, is_beta: bool, floor: float) -> float:
    """A point that no draw is likely to exceed."""
    top = floor
    for i in range(len(draws)):
        if not abs(draws[i, MODE]) + draws[i, WIDTH] < 1e200:
            raise ValueError("An arm's posterior has overflowed, or holds a NaN.")
        top = max(top, draws[i, MODE] + 4 * draws[i, WIDTH])
    for i in range(len(draws)):
        while draws[i, WIDTH] > 0:
            gap = top - draws[i, MODE]
            if _log_density(draws, i, is_beta, top) + log(gap) < log(NEGLIGIBLE):
                break
            top += max(gap / 4, 1e-15 * abs(top))
    return top


def _longest_step(draws: Floats, top: float) -> float:
    """Panels shrink as they near a peak, until they are as short as a few of its widths."""
    step = inf
    for i in range(len(draws)):
        gap, width = top - draws[i, MODE], draws[i, WIDTH]
        if width > 0:
            step = min(step, max(0.7 * gap, 4 * width) if gap > 0 else 1e3 * (width - gap))
    return step


def _integrate_panel(densities: Floats, below: Floats, sums: Floats, all_below: Floats) -> float:
    """Put each F in `sums` and their product in `all_below`, and divide each density by its F.

    Returns an estimate of the error. The arrays' last row is for the density of the largest draw.
    """
    size, error = len(below), 0.0
    for node in range(DEGREE + 1):
        all_below[node], densities[size, node] = 1.0, 0.0
    for i in range(size):
        error += _apply_rule(densities, i, sums) / below[i]
        for node in range(DEGREE + 1):
            sums[i, node] = max(below[i] - sums[i, node], 1e-30)
            all_below[node] *= sums[i, node]
            densities[i, node] /= sums[i, node]
            densities[size, node] += densities[i, node]
    for node in range(DEGREE + 1):
        densities[size, node] *= all_below[node]
    return float(error * all_below[0] + _apply_rule(densities, size, sums))


def _apply_rule(values: Floats, row: int, sums: Floats) -> float:
    """Returns the size of the row's last coefficients."""
    for column in range(DEGREE + 3):
        sums[row, column] = 0.0
    for node in range(DEGREE + 1):
        value = values[row, node]
        for column in range(DEGREE + 3):  # innermost, so that it vectorises
            sums[row, column] += value * RULE[node, column]
    return float(abs(sums[row, DEGREE + 1]) + abs(sums[row, DEGREE + 2]))


def _fill_densities(draws: Floats, is_beta: bool, top: float, step: float, out: Floats) -> None:
    """Each density at the panel's nodes, times the panel's length."""
    log_step = log(step)
    for i in range(len(draws)):
        out[i, 0] = _log_density(draws, i, is_beta, top) + log_step
    # Betas share these logarithms. Taking them from the top keeps the digits of huge shapes.
    for node in range(DEGREE, -1, -1):
        shift = -step * NODES[node]
        of_x, of_rest = _log_changes(top, shift) if is_beta else (0.0, 0.0)
        for i in range(len(draws)):
            if is_beta:
                height = out[i, 0] + draws[i, A] * of_x + draws[i, B] * of_rest
            else:
                height = _log_student(draws, i, top - draws[i, MODE] + shift) + log_step
            out[i, node] = exp(min(height, 50.0)) if height > -50 else 0.0


def _log_density(draws: Floats, i: int, is_beta: bool, point: float) -> float:
    gap = point - draws[i, MODE]
    if not is_beta:
        return _log_student(draws, i, gap)
    of_x, of_rest = _log_changes(draws[i, MODE], gap)
    return float(draws[i, LOG_PEAK] + draws[i, A] * of_x + draws[i, B] * of_rest)


def _log_student(draws: Floats, i: int, gap: float) -> float:
    if abs(gap) >= 1e100 * draws[i, WIDTH]:
        return -inf
    freedom, z = draws[i, A], gap / draws[i, WIDTH]
    return float(draws[i, LOG_PEAK] - (freedom + 1) / 2 * log1p(z * z / freedom))


def _log_changes(odds: float, shift: float) -> tuple[float, float]:
    """What ln x and ln(1 − x) gain when the log odds of x are shifted."""
    start, move = (odds, shift) if odds < 0 else (-odds, -shift)
    if abs(move) < 1:
        fall = log1p(logistic(start) * expm1(move))
    else:
        fall = max(start + move, 0.0) + log1p(exp(-abs(start + move))) - log1p(exp(start))
    return (move - fall, -fall) if odds < 0 else (-fall, move - fall)
