"""The evidence β(t, δ) that one arm must have over every other before an agent may stop.

"mixture" and "proved" keep the chance of ever stopping on a wrong arm at most δ, however arms are
sampled. Both bound the deviations of two arms from their true means, so both allow any ε.

"mixture" is ln((K − 1) / δ), for the statistic of `Mixture`, where its proof is.

"proved" is for Chernoff's statistic:

- Bounded rewards: ln(2t (K − 1) / δ), from Garivier & Kaufmann (2016), Theorem 10. It is stated
  for Bernoulli arms. Its likelihood ratios are convex in a reward, so they stay supermartingales
  for any reward in [0, 1], and its bound on their mixture is worst at sums of 0 and n.
- Gaussian rewards: 2 C(½ ln((K − 1) / δ)) + 4 ln(4 + ln(t / 2)). This is the Gaussian deviation
  inequality of Kaufmann & Koolen (2021), for each pair of the best arm and a rival. Shang's thesis
  states it with t for t / 2; two arms share at most t pulls, and ln(4 + ln n) is concave.

"heuristic" is the ln((ln t + 1) / δ) of Garivier and Kaufmann's code. It has no guarantee.
"""

import functools
from math import exp, expm1, inf, log, log1p, sqrt
from typing import NamedTuple

import numpy as np

from gym_bandits.core import checks
from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.primitives import square
from gym_bandits.maths.exponential_families import ExponentialFamily

# For rewards of scale 1. The least tilt suits gaps that would take some 10¹⁵ pulls to show.
_LEAST_TILT, _USUAL_TILT, _GREATEST_TILT = 1e-7, 0.25, 16.0
_TILT_SPREAD = 2.0


def clean_delta(delta: float) -> float:
    return checks.number("delta", delta, 1e-100, 0.5, ends="[)")


@compiled
class Threshold:
    """base + log_weight · ln t + log_log_weight · ln(shift + ln t)."""

    def __init__(self, name: str, family: str, n_arms: int, delta: float) -> None:
        rivals = max(n_arms - 1, 1)
        if name == "heuristic":
            terms = -log(delta), 0.0, 1.0, 1.0
        elif name == "mixture":
            terms = log(rivals / delta), 0.0, 0.0, 1.0
        elif family == "bernoulli":
            terms = log(2 * rivals / delta), 1.0, 0.0, 1.0
        else:
            terms = 2 * gaussian_calibration(log(rivals / delta) / 2), 0.0, 4.0, 4 - log(2)
        self.base, self.log_weight, self.log_log_weight, self.shift = terms

    def at(self, t: int) -> float:
        return self.at_log(log(max(t, 1)))

    def at_log(self, log_t: float) -> float:
        level = self.base + self.log_weight * log_t
        if self.log_log_weight > 0:
            level += self.log_log_weight * log(self.shift + log_t)
        return level


@functools.cache
def gaussian_calibration(x: float) -> float:
    """C(x), the least (g(λ) + x) / λ over ½ < λ < 1. Every λ is valid, so a grid is safe."""
    from scipy.special import zeta

    rate = 1 - np.geomspace(1e-5, 0.499, 2000)
    g = 2 * rate * (1 - np.log(4 * rate)) + np.log(zeta(2 * rate)) - np.log1p(-rate) / 2
    return float(np.min((g + x) / rate))


class Sample(NamedTuple):
    mean: float
    size: int


def log_likelihood_ratio(
    family: ExponentialFamily, arm: Sample, rival: Sample, epsilon: float
) -> float:
    """Chernoff's statistic: the least n KL(mean, m) + n′ KL(mean′, m + ε) over m.

    It is 0 if the rival's sample mean is itself ε or more above the arm's.
    """
    low, high = rival.mean - epsilon, arm.mean
    m = _pooled(arm, rival, epsilon)
    if not low < m < high:
        return 0.0
    if epsilon > 0:
        low, high = max(low, family.lowest), min(high, family.highest - epsilon)
        for _ in range(40):  # bisection on the sign of the derivative
            m = (low + high) / 2
            upwards = arm.size * (arm.mean - m) * family.variance(m + epsilon)
            downwards = rival.size * (m + epsilon - rival.mean) * family.variance(m)
            low, high = (m, high) if upwards > downwards else (low, m)
    ratio = arm.size * family.divergence(arm.mean, m)
    return ratio + rival.size * family.divergence(rival.mean, min(m + epsilon, family.highest))


def _pooled(arm: Sample, rival: Sample, epsilon: float) -> float:
    return (arm.size * arm.mean + rival.size * (rival.mean - epsilon)) / (arm.size + rival.size)


class Mixture:
    """A test that errs with probability at most δ, at a `level` of ln((K − 1) / δ).

    Let ψ(λ, m) be ln(1 − m + m e^λ) for rewards in [0, 1], and λ m + λ² σ² / 2 for Gaussian ones.
    Fix tilts λ > 0, with weights w that sum to 1. For an arm whose n rewards sum to S, define

        U(m) = Σ w exp(λ S − n ψ(λ, m)),    D(m) = Σ w exp(−λ S − n ψ(−λ, m)).

    Rule: arm a beats arm b, to within ε, if U_a(m) D_b(m + ε) > (K − 1) / δ for every m.

    Proof. A reward X of mean m has E e^(λX) ≤ e^ψ(λ, m): for bounded X, because e^(λx) is convex.
    Let * be a best arm, and a another. A round changes one arm only, chosen before its reward. So
    U_a(μ_a) D_*(μ_*) is a supermartingale that starts at 1. By Ville's inequality and a union over
    the K − 1 arms a, with probability 1 − δ none of these products ever exceeds (K − 1) / δ.
    Now let μ_a + ε ≤ μ_*. D rises with m, so U_a(μ_a) D_*(μ_a + ε) never exceeds it either. Hence
    a never beats *. The same event serves every ε at once.

    The weights decide only how soon it stops. A tilt does best at about half the gap in log-odds,
    so they cover every scale, by a Cauchy density in ln λ. `scale` is 1, or 2σ on Gaussian arms.
    """

    lowest = -inf
    highest = inf

    def __init__(self, level: float, scale: float) -> None:
        # More evidence tells tilts apart more finely, so a higher level needs more of them.
        logs = np.arange(log(_GREATEST_TILT), log(_LEAST_TILT), -2 / sqrt(level + 4))
        weights = 1 / (1 + ((logs - log(_USUAL_TILT)) / _TILT_SPREAD) ** 2)
        self.scale, self.tilts = scale, np.exp(logs) / scale
        self.log_weights = np.log(weights / weights.sum())

    def growth(self, tilt: float, mean: float, m: float) -> tuple[float, float]:
        """λ mean − ψ(λ, m), and its slope in m. It is convex in m."""
        raise NotImplementedError

    def log_value(self, sample: Sample, m: float, sign: float) -> tuple[float, float]:
        """ln U(m) for a sign of 1, or ln D(m) for −1; and its slope in m."""
        top, total, slope = -inf, 0.0, 0.0
        for i in range(len(self.tilts)):
            growth, growth_slope = self.growth(sign * self.tilts[i], sample.mean, m)
            term = self.log_weights[i] + sample.size * growth
            if term > top:
                shrink, top = exp(top - term), term
                total, slope = total * shrink + 1, slope * shrink + growth_slope
            elif term > top - 40:
                share = exp(term - top)
                total, slope = total + share, slope + share * growth_slope
        return top + log(total), sample.size * slope / total

    def exceeds(self, arm: Sample, rival: Sample, epsilon: float, level: float) -> bool:
        """Whether ln U(m) + ln D(m + ε) > level for every m.

        The sum is convex in m. So its slope says on which side the minimum lies, and its tangent
        bounds it there from below. True is returned only on such a bound.
        """
        low, high = self.lowest, self.highest - epsilon
        m = min(max(_pooled(arm, rival, epsilon), low), high)
        step = self.scale / sqrt(arm.size + rival.size) / 4
        for _ in range(200):
            up, up_slope = self.log_value(arm, m, 1.0)
            down, down_slope = self.log_value(rival, m + epsilon, -1.0)
            surplus, slope = up + down - level, up_slope + down_slope
            if not surplus > 0:
                return False
            low, high = (low, m) if slope > 0 else (m, high)
            if slope == 0 or abs(slope) * (high - low) < surplus:
                return True
            m = min(max((low + high) / 2, m - step), m + step)
            step *= 2
        return False


@compiled
class BoundedMixture(Mixture):
    lowest = 0.0
    highest = 1.0

    def growth(self, tilt: float, mean: float, m: float) -> tuple[float, float]:
        gain = expm1(tilt)
        return tilt * mean - log1p(m * gain), -gain / (1 + m * gain)


@compiled
class GaussianMixture(Mixture):
    def growth(self, tilt: float, mean: float, m: float) -> tuple[float, float]:
        return tilt * (mean - m) - square(tilt * self.scale) / 8, -tilt


def mixture_for(family: str, level: float, scale: float) -> Mixture:
    return (BoundedMixture if family == "bernoulli" else GaussianMixture)(level, scale)
