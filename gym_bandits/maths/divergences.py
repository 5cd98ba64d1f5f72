"""Kullback-Leibler divergences KL(p, q) between two members of a family, given by their means.

Written with log1p, so that n·KL stays accurate at n = 10¹², where p and q nearly coincide.
"""

from math import inf, log, log1p

from gym_bandits.jit.primitives import square


def _weighted_log_ratio(p: float, q: float, difference: float) -> float:
    """p ln(p / q), with 0 ln 0 = 0. `difference` is p − q, free of the caller's rounding."""
    if p <= 0:
        return 0.0
    if q <= 0:
        return inf
    return p * (log1p(difference / q) if abs(difference) < 0.01 * q else log(p / q))


def bernoulli_kl(p: float, q: float) -> float:
    """KL(p, q) for Bernoulli means.

    >>> round(bernoulli_kl(0.8, 0.9), 6)
    0.044403
    """
    return max(0.0, _weighted_log_ratio(p, q, p - q) + _weighted_log_ratio(1 - p, 1 - q, q - p))


def gaussian_kl(p: float, q: float, std: float) -> float:
    return square((p - q) / std) / 2


def poisson_kl(p: float, q: float) -> float:
    return max(0.0, _weighted_log_ratio(p, q, p - q) + (q - p))


def exponential_kl(p: float, q: float) -> float:
    if p == q:
        return 0.0
    return poisson_kl(q, p) / q if q > 0 else inf
