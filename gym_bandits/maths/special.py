"""Special functions for compiled code: ln Γ, the logistic, and four families' quantiles.

Each quantile is the point that is exceeded with probability `tail`, for 0 < tail ≤ ½. Beta, Gamma
and Student quantiles are one problem, the ratio of two Gamma variables: Beta(a, b) has odds
Gₐ / G_b, and as b grows G_b / b turns into 1. The ratio's logarithm has a log-concave density for
all shapes.
"""

from math import erfc, exp, expm1, log, log1p, pi, sinh, sqrt

import numpy as np

from gym_bandits.jit.primitives import non_negative, unlikely

_STEPS, _OCTAVES = 512, 1012
_STEP_POWERS = np.array([2 ** (step / _STEPS) for step in range(_STEPS)])
_OCTAVE_POWERS = np.ldexp(1.0, np.arange(-_OCTAVES, _OCTAVES))
_STEP_POWERS.flags.writeable = _OCTAVE_POWERS.flags.writeable = False
_LOG_2_HEAD, _LOG_2_TAIL = 0.6931471803691238, 1.9082149292705877e-10  # the head has 32 bits
SERIES_FROM = 8  # seven terms of Stirling's series then leave an error under 1e-15
INFINITE_SHAPE = 1e40  # a Gamma variable of this shape equals its mean, to twenty digits
MAX_LOG_RATIO = 500.0  # a log ratio is cut off here, so that nothing overflows


def stirling_remainder(n: float) -> float:
    """ln n! − (n ln n − n), without subtracting huge numbers."""
    if n >= SERIES_FROM:
        return 0.5 * log(2 * pi * n) + _stirling_series(n)
    if n <= 0:
        return 0.0
    m, product = n, 1.0  # m! = n! · product
    while m < SERIES_FROM:
        m += 1
        product *= m
    return log(sqrt(2 * pi * m) / product) + _stirling_series(m) + m * log(m) - n * log(n) - (m - n)


def _stirling_series(n: float) -> float:
    x = 1 / n / n
    tail = 1 / 1680 - x * (1 / 1188 - x * (691 / 360360 - x / 156))
    return (1 / 12 - x * (1 / 360 - x * (1 / 1260 - x * tail))) / n


def log_gamma(x: float) -> float:
    """ln Γ(x), for x > 0. Unlike `lgamma`, it rounds the same in Python and compiled."""
    return stirling_remainder(x) + (x - 1) * log(x) - x


def log_peak_mass(n: float, share: float) -> float:
    """The log probability of n·share successes in n trials that each succeed with that share."""
    parts = stirling_remainder(n * share) + stirling_remainder(n * (1 - share))
    return stirling_remainder(n) - parts


def quick_exp(x: float) -> float:
    """eˣ for x ≤ 700, to about the last digit. It is a few instructions, where `exp` is a call."""
    if unlikely(not x > -700):
        return exp(x)
    step = non_negative(int(x * (_STEPS / log(2)) + (_STEPS * _OCTAVES + 0.5)))
    whole = float(step - _STEPS * _OCTAVES)
    rest = x - whole * (_LOG_2_HEAD / _STEPS) - whole * (_LOG_2_TAIL / _STEPS)
    power, squared = _OCTAVE_POWERS[step // _STEPS] * _STEP_POWERS[step % _STEPS], rest * rest
    series = rest + squared * (1 / 2 + rest * (1 / 6) + squared * (1 / 24))
    return float(power + power * series)


def logistic(x: float) -> float:
    """1 / (1 + exp(−x)), for any x."""
    small = exp(-abs(x))
    return (1.0 if x >= 0 else small) / (1 + small)


def normal_quantile(tail: float) -> float:
    """The standard normal's quantile.

    >>> round(normal_quantile(0.025), 9)
    1.959963985
    """
    z = _rough_normal_quantile(tail)
    reached = erfc(z / sqrt(2)) / 2
    hazard = exp(-z * z / 2) / (sqrt(2 * pi) * reached)
    return z + _halley_step(log(reached / tail), hazard, -z)


def beta_quantile(a: float, b: float, tail: float) -> float:
    """The quantile of Beta(a, b).

    >>> round(beta_quantile(1, 2, 0.01), 9)  # (1 − x)² = 0.01
    0.9
    """
    return a / (a + b * exp(-_log_ratio_quantile(a, b, tail)))


def gamma_quantile(shape: float, tail: float) -> float:
    """The quantile at rate 1."""
    return shape * exp(_log_ratio_quantile(shape, INFINITE_SHAPE, tail))


def inverse_gamma_quantile(shape: float, tail: float) -> float:
    """The quantile at scale 1."""
    return exp(_log_ratio_quantile(INFINITE_SHAPE, shape, tail)) / shape


def student_quantile(freedom: float, tail: float) -> float:
    return sqrt(freedom) * sinh(_log_ratio_quantile(freedom / 2, freedom / 2, tail) / 2)


def _rough_normal_quantile(tail: float) -> float:
    """The quantile to within 0.00045: Abramowitz & Stegun, 26.2.23."""
    s = sqrt(-2 * log(tail))
    above = 2.515517 + s * (0.802853 + s * 0.010328)
    return s - above / (1 + s * (1.432788 + s * (0.189269 + s * 0.001308)))


def _halley_step(excess: float, hazard: float, slope: float) -> float:
    """A step to the root of `excess` = ln(tail here / wanted). `slope` is the log density's."""
    return excess / max(hazard + excess * (hazard + slope) / 2, hazard / 2, 1e-300)


def _log_ratio_quantile(a: float, b: float, tail: float) -> float:
    """The quantile of ln((Gₐ / a) / (G_b / b)), whose mode is 0."""
    remainders = stirling_remainder(a + b) - stirling_remainder(a) - stirling_remainder(b)
    log_peak, log_tail = log(a * b / (a + b)) + remainders, log(tail)
    low, high, u = -MAX_LOG_RATIO, MAX_LOG_RATIO, _first_guess(a, b, tail)
    for _ in range(500):
        log_reached, hazard, slope = _log_ratio_tail(a, b, u, log_peak)
        low, high = (u, high) if log_reached > log_tail else (low, u)
        step = _halley_step(log_reached - log_tail, hazard, slope)
        if abs(step) < 1e-4 and abs(log_reached - log_tail) < 1e-4:
            return u + step  # the error is now about the cube of these
        if high - low < 1e-15 * abs(u):
            break
        u = u + step if low < u + step < high else (low + high) / 2
    return u


def _first_guess(a: float, b: float, tail: float) -> float:
    """The approximation of Abramowitz & Stegun, 26.5.22."""
    if min(a, b) < 1:
        return 0.0
    z, left, right = _rough_normal_quantile(tail), 1 / (2 * a - 1), 1 / (2 * b - 1)
    bend, size = (z * z - 3) / 6, 2 / (left + right)
    return 2 * (z * sqrt(size + bend) / size - (left - right) * (bend + 5 / 6 - 2 / (3 * size)))


def _log_ratio_tail(a: float, b: float, u: float, log_peak: float) -> tuple[float, float, float]:
    """At u: the log of the upper tail, density / tail, and the slope of the log density."""
    growth = exp(u)
    whole = a * growth + b
    x, y, slope = a * growth / whole, b / whole, -a * b * expm1(u) / whole
    log_density = log_peak + a * _log_near_one(growth * (a + b) / whole, -slope / a)
    log_density += b * _log_near_one((a + b) / whole, slope / b)
    if -slope > (y - x) / 2:
        hazard = _beta_fraction(b, a, y, -slope)
        return log_density - log(hazard), hazard, slope
    density = exp(log_density)
    reached = 1 - density / _beta_fraction(a, b, x, slope)
    return log(reached), density / reached, slope


def _log_near_one(value: float, less_one: float) -> float:
    return log1p(less_one) if less_one > -0.5 else log(value)


def _beta_fraction(a: float, b: float, x: float, gap: float) -> float:
    """xᵃ (1 − x)ᵇ / B(a, b) over the incomplete beta function I_x(a, b); gap = a − (a + b) x.

    The continued fraction of DiDonato & Morris (1992), summed as a series by Steed's method.
    """
    before = 1 / (a + 1)
    value = a * (gap + 1) * before
    term, ratio = 0.0, 0.0
    for m in range(1, 10_000_000):
        after, shared = 1 / (a + 2 * m + 1), m * (b - m) * x * before
        above = (m - 1 + a) * (m - 1 + a + b) * x * before * shared
        under = m + shared + (a + m) * (gap + 1 + m * (2 - x)) * after
        last, ratio = ratio, 1 / (under + above * ratio)
        term = above * ratio if m == 1 else -above * last * ratio * term
        value += term
        if abs(term) < 1e-14 * value:
            break
        before = after
    return value
