"""The evidence β(t, δ) that one arm must have over every other before an agent may stop.

"proved" keeps the chance of ever stopping on a wrong arm at most δ, however arms are sampled:

- Bounded rewards: ln(2t (K − 1) / δ), from Garivier & Kaufmann (2016), Theorem 10. It is stated
  for Bernoulli arms. Its likelihood ratios are convex in a reward, so they stay supermartingales
  for any reward in [0, 1], and its bound on their mixture is worst at sums of 0 and n.
- Gaussian rewards: 2 C(½ ln((K − 1) / δ)) + 4 ln(4 + ln(t / 2)). This is the Gaussian deviation
  inequality of Kaufmann & Koolen (2021), for each pair of the best arm and a rival.

"heuristic" is the ln((ln t + 1) / δ) of the papers' experiments. It has no guarantee.
"""

import functools
from math import log

import numpy as np

from gym_bandits.core import checks
from gym_bandits.jit.compiling import compiled

THRESHOLDS = ("proved", "heuristic")


def clean_delta(delta: float) -> float:
    return checks.number("delta", delta, 1e-100, 0.5, ends="[)")


@compiled
class Threshold:
    """base + log_weight · ln t + log_log_weight · ln(shift + ln t)."""

    def __init__(self, name: str, family: str, n_arms: int, delta: float) -> None:
        rivals = max(n_arms - 1, 1)
        if checks.one_of("threshold", name, THRESHOLDS) == "heuristic":
            terms = -log(delta), 0.0, 1.0, 1.0
        elif family == "bernoulli":
            terms = log(2 * rivals / delta), 1.0, 0.0, 1.0
        else:
            terms = 2 * gaussian_calibration(log(rivals / delta) / 2), 0.0, 4.0, 4 - log(2)
        self.base, self.log_weight, self.log_log_weight, self.shift = terms

    def at(self, t: int) -> float:
        log_t = log(max(t, 1))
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
