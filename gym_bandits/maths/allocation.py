"""The shares of pulls that identify the best arm soonest (Garivier & Kaufmann 2016, Theorem 5).

Give arm a x pulls for each pull of the best arm, and let m be the two arms' pooled mean. The
evidence against a, per pull of the best, is g(x) = KL(μ*, m) + x KL(μ_a, m). At the optimum every
rival has the same evidence y, and F(y) = Σ_a KL(μ*, m_a) / KL(μ_a, m_a) equals 1.

Both equations are solved by Newton's method inside a shrinking bracket, in variables that make
them linear for two Gaussian arms: g in the pooling share x / (1 + x), and 1/√F in 1/y.
Track-and-Stop calls this in every round, compiled: hence scalar loops and no allocation.
"""

from math import inf, sqrt

from gym_bandits.core.checks import Floats
from gym_bandits.jit.primitives import square
from gym_bandits.maths.exponential_families import ExponentialFamily

_TOLERANCE = 1e-8
_TIE = 1e-12  # means closer than this, relative to their size, have no pooled mean to speak of
_MAX_STEPS = 100


def solve_weights(family: ExponentialFamily, means: Floats, weights: Floats) -> float:
    """Write the optimal shares into `weights`, and return the characteristic time T*.

    `weights` is also the first guess: pass the last solution, or zeros. Arms tied for best cannot
    be told apart: they share all the weight equally, and T* is infinite.
    """
    n_arms = len(means)
    if n_arms == 1:
        weights[0] = 1.0
        return 0.0
    best, second = (0, 1) if means[0] >= means[1] else (1, 0)
    for arm in range(2, n_arms):
        if means[arm] > means[best]:
            best, second = arm, best
        elif means[arm] > means[second]:
            second = arm
    top = means[best]
    gap = top - means[second]
    low, high = 0.0, family.divergence(top, means[second])
    if gap <= _TIE * abs(top) or high < 1e-200:
        for arm in range(n_arms):
            weights[arm] = 1.0 if top - means[arm] <= max(gap, _TIE * abs(top)) else 0.0
        _normalise(weights)
        return inf

    # Until the end, `weights` holds each rival's pooling share.
    for arm in range(n_arms):
        if arm != best:
            both = weights[arm] + weights[best]
            share = weights[arm] / both if both > 0 else 0.0
            gaussian = 0.5 * square(gap / (top - means[arm]))
            weights[arm] = share if 1e-3 * gaussian < share < 0.99 else gaussian
    tolerance = max(_TOLERANCE, 2e-15 * abs(top) / gap)  # rounding blurs a near tie
    share = weights[second]
    pooled = top - share * gap
    evidence = family.divergence(top, pooled)
    evidence += share / (1 - share) * family.divergence(means[second], pooled)
    if not low < evidence < high:
        evidence = min(high / 2, 1.0)

    for _ in range(_MAX_STEPS):
        balance, slope = 0.0, 0.0
        for arm in range(n_arms):
            if arm != best:
                weights[arm], term, term_slope = _match_evidence(
                    family, top, means[arm], evidence, weights[arm], tolerance
                )
                balance += term
                slope += term_slope
        if abs(balance - 1) <= 10 * tolerance or high - low <= tolerance * evidence:
            break
        if balance < 1:
            low = evidence
        else:
            high = evidence
        shrink = 1 + 2 * balance * (sqrt(balance) - 1) / slope if 0 < slope < inf else 0.0
        if shrink > 0 and low < evidence / shrink < high:
            evidence /= shrink
        else:
            evidence = min((low + high) / 2, 4 * evidence)

    for arm in range(n_arms):
        weights[arm] = 1.0 if arm == best else weights[arm] / (1 - weights[arm])
    return _normalise(weights) / evidence


def _match_evidence(
    family: ExponentialFamily,
    top: float,
    mean: float,
    evidence: float,
    share: float,
    tolerance: float,
) -> tuple[float, float, float]:
    """One rival's pooling share at which g = y, its term of F, and that term's slope in ln y."""
    gap = top - mean
    low, high = 0.0, 1.0 - 1e-9
    for _ in range(_MAX_STEPS):
        rest = 1 - share
        pooled = top - share * gap
        from_top, from_rival = family.divergence(top, pooled), family.divergence(mean, pooled)
        if from_rival <= 0:
            return share, inf, inf
        excess = from_top + share / rest * from_rival - evidence
        if abs(excess) <= tolerance * evidence or high - low <= 1e-15 * share:
            break
        if excess < 0:
            low = share
        else:
            high = share
        newton = share - excess * rest * rest / from_rival if from_rival < inf else low
        share = newton if low < newton < high else (low + high) / 2
    variance = family.variance(pooled)
    if from_rival == inf or variance <= 0:
        return share, 0.0, 0.0
    slope = (gap / from_rival) * (gap / variance) * square(evidence / from_rival)
    slope *= rest * rest * rest
    return share, from_top / from_rival, slope


def _normalise(weights: Floats) -> float:
    total = 0.0
    for arm in range(len(weights)):
        total += weights[arm]
    for arm in range(len(weights)):
        weights[arm] /= total
    return total
