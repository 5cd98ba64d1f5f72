"""Thinned sampling from Student's t, whose tails are too heavy for an exponential envelope.

With ν degrees of freedom, t = R cos φ for a uniform angle φ and a radius with
P(R > r) = (1 + r²/ν)^(−ν/2): Bailey (1994), Polar generation of random variates with the
t-distribution. A draw can exceed r only if R does and cos φ > 0, and that event is the proposal.
"""

from math import cos, exp, expm1, inf, log1p, pi, sqrt
from typing import Any

import numpy as np

from gym_bandits.agents.parts.thinning import HOT_MASS, ThinnedSampler
from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.primitives import square
from gym_bandits.maths.posteriors import Posterior


@compiled
class StudentSampler(ThinnedSampler):
    def bound_tail(self, posterior: Any, arm: int) -> float:
        freedom, gap = posterior.freedoms[arm], self.threshold - posterior.mode(arm)
        if freedom <= 0 or gap <= 0:
            return inf
        spread = sqrt(freedom * posterior.squared_scale(arm))
        if spread <= 1e-100 * gap:
            return 0.0
        self.depth[arm] = log1p(square(gap / spread))
        mass = exp(-self.depth[arm] * freedom / 2) / 2
        return -log1p(-mass) if mass < HOT_MASS else inf

    def draw_above(self, posterior: Any, arm: int, top: float, rng: np.random.Generator) -> float:
        freedom = posterior.freedoms[arm]
        radius = sqrt(expm1(self.depth[arm] + 2 * rng.standard_exponential() / freedom))
        spread = sqrt(freedom * posterior.squared_scale(arm))
        draw: float = posterior.mode(arm) + spread * radius * cos(pi / 2 * rng.random())
        return draw if draw > self.threshold else -inf

    def find_leader(self, posterior: Posterior) -> None:
        """There is none: a t's lower tail is not thinned, so every hot arm is drawn."""
