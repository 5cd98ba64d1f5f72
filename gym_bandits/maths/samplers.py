"""Samplers that are more exact, or quicker, than Numba's."""

from math import exp, floor, log, log1p, sqrt

import numpy as np

from gym_bandits.jit.primitives import inlined, not_inlined, square, unlikely
from gym_bandits.maths.divergences import bernoulli_kl
from gym_bandits.maths.special import log_peak_mass, logistic


def beta(rng: np.random.Generator, a: float, b: float) -> float:
    """NumPy's method, from the same random numbers. Numba's differs from it at tiny shapes."""
    if unlikely(not (a >= 1 and b >= 1 and a + b > 2)):
        return _beta_of_small_shapes(rng, a, b)
    wins = _gamma(rng, a)
    return wins / (wins + _gamma(rng, b))


@not_inlined
def _beta_of_small_shapes(rng: np.random.Generator, a: float, b: float) -> float:
    if not (a > 0 and b > 0):
        raise ValueError("A Beta distribution needs a > 0 and b > 0.")
    while a <= 1 and b <= 1:  # Jöhnk's method
        u, v = rng.random(), rng.random()
        x, y = u ** (1 / a), v ** (1 / b)
        if x + y <= 1 and u * v > 0:
            return float(x / (x + y)) if min(x, y) > 0 else logistic(log(u) / a - log(v) / b)
    wins = _gamma_of_any_shape(rng, a)
    return wins / (wins + _gamma_of_any_shape(rng, b))


@not_inlined
def _gamma_of_any_shape(rng: np.random.Generator, shape: float) -> float:
    """Under 1, this rejects from a power law joined to an exponential tail."""
    while shape < 1:
        u, room = rng.random(), rng.standard_exponential()
        tail = 0.0 if u <= 1 - shape else -log((1 - u) / shape)
        x: float = (u if u <= 1 - shape else 1 - shape + shape * tail) ** (1 / shape)
        if x <= room + tail:
            return x
    return _gamma(rng, shape)


@inlined
def _gamma(rng: np.random.Generator, shape: float) -> float:
    """Marsaglia & Tsang's method, for a shape of at least 1, with a far tighter squeeze.

    It accepts if ln u < 3d (ln(1 + y) − y + y²/2 − y³/3), with y = cx. The right side is at least
    −x²y² / (12 min(1, 1 + y)), and ln u ≤ u − 1. So about 1 draw in 36d needs a logarithm, not 8%.
    """
    if shape == 1:
        return rng.standard_exponential()
    d = shape - 1 / 3
    c = 1 / sqrt(9 * d)
    while True:
        x = rng.standard_normal()
        root = 1 + c * x
        if root > 0:
            v, u = root * root * root, rng.random()
            if not unlikely(12 * min(1.0, root) * (1 - u) <= square(x * c * x)):
                return d * v
            if u == 0 or log(u) < 0.5 * x * x + d * (1 - v + log(v)):
                return d * v


def binomial(rng: np.random.Generator, n: int, p: float) -> int:
    """It stays exact at 10¹² trials.

    Numba's own loses the digits of ln(1 − p) for a tiny p, which a chi-square test shows at 10¹³
    trials. This is Hörmann's transformed rejection (1993, The generation of binomial random
    variates, algorithm BTRS), on a form of the mass that does not cancel.
    """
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
