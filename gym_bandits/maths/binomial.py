"""A binomial sampler that stays exact at 10¹² trials.

Numba's own loses the digits of ln(1 − p) for a tiny p, which a chi-square test shows at 10¹³
trials. This is Hörmann's transformed rejection (1993, The generation of binomial random variates,
algorithm BTRS), on a form of the mass that does not cancel.
"""

from math import exp, floor, log, log1p, pi, sqrt

import numpy as np

from gym_bandits.maths.divergences import bernoulli_kl

SERIES_FROM = 8  # seven terms of Stirling's series then leave an error under 1e-15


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
    """ln Γ(x), for x > 0. Python's `lgamma` rounds otherwise than compiled code's."""
    return stirling_remainder(x) + (x - 1) * log(x) - x


def log_peak_mass(n: float, share: float) -> float:
    """The log probability of n·share successes in n trials that each succeed with that share."""
    parts = stirling_remainder(n * share) + stirling_remainder(n * (1 - share))
    return stirling_remainder(n) - parts


def binomial(rng: np.random.Generator, n: int, p: float) -> int:
    rare = min(p, 1 - p)
    count = _by_inversion(rng, n, rare) if n * rare < 10 else _by_rejection(rng, n, rare)
    return count if p <= 0.5 else n - count


def _by_inversion(rng: np.random.Generator, n: int, p: float) -> int:
    count, mass, rest, odds = 0, exp(n * log1p(-p)), rng.random(), p / (1 - p)
    while rest >= mass > 0 and count < n:
        rest -= mass
        count += 1
        mass *= odds * (n + 1 - count) / count
    return count


def _by_rejection(rng: np.random.Generator, n: int, p: float) -> int:
    spread = sqrt(n * p * (1 - p))
    b = 1.15 + 2.53 * spread
    a = -0.0873 + 0.0248 * b + 0.01 * p
    while True:
        u, v = rng.random() - 0.5, 1 - rng.random()
        edge = max(0.5 - abs(u), 1e-100)
        point = (2 * a / edge + b) * u + n * p + 0.5
        if 0 <= point < n + 1:
            count = floor(point)
            if edge >= 0.07 and v <= 0.92 - 4.2 / b:
                return count
            height = log(v * (2.83 + 5.1 / b) * spread / (a / (edge * edge) + b))
            if height <= _log_mass(n, p, count) - _log_mass(n, p, floor((n + 1) * p)):
                return count


def _log_mass(n: int, p: float, count: int) -> float:
    return log_peak_mass(float(n), count / n) - n * bernoulli_kl(count / n, p)
