"""The best arm of a posterior draw, given that it is not the leader: exactly, without waiting.

Redrawing until the leader loses takes about e^evidence tries. Instead, bound each rival's chance
of overtaking the leader, pick a rival in proportion to its bound, and draw the pair from an
envelope of that mass. Keep the rival if the envelope accepts and no third arm's draw is larger.
Each rival then comes out in proportion to its chance of being the best.

This module has the envelopes. `identification/top_two.py` has the search among the arms.
"""

from math import inf, log, pi, sqrt

import numpy as np

from gym_bandits.agents.parts.identification.top_two import Enveloped, PlainSearch, ThinnedSearch
from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.primitives import WIDTH
from gym_bandits.maths.posteriors import BetaPosterior, GaussianPosterior
from gym_bandits.maths.special import log_gamma, logistic

_LEAST_SHAPE = 0.125  # a tilted Beta with a smaller shape is too wide to be accepted often


class ChallengerSampler(Enveloped):
    """A posterior that can draw a challenger. It compiles only the search that suits its size."""

    def prepare(self, n_arms: int) -> None:
        self.stand_in = n_arms
        self.search = (ThinnedSearch if n_arms > WIDTH else PlainSearch)(n_arms)

    def add(self, arm: int, pulls: int, total: float) -> None:
        super().add(arm, pulls, total)
        self.search.invalidate(self, arm)

    def winner(self, rng: np.random.Generator) -> int:
        return self.search.winner(self, rng)

    def challenger(self, leader: int, rng: np.random.Generator) -> int:
        return self.search.challenger(self, leader, rng)


@compiled
class BetaChallengerSampler(ChallengerSampler, BetaPosterior):
    """For log-odds x and y. As 1{x > y} ≤ exp(λ (x − y)), the envelope is two tilted Betas."""

    def __init__(self, n_arms: int) -> None:
        BetaPosterior.__init__(self, n_arms + 1)
        self.prepare(n_arms)

    def as_mean(self, draw: float) -> float:
        return logistic(draw)

    def worsen_stand_in(self, deviations: float) -> None:
        a, b = self.shapes(self.stand_in)
        self.weights[self.stand_in] += deviations * sqrt(b * (a + b) / a)  # more failures

    def outdoes_stand_in(self, arm: int) -> bool:
        """With a₀ and b₀ for the stand-in's shapes, it is enough that a ≥ a₀ and that b ≤ b₀.

        The log moment at −λ integrates ψ(b + s) − ψ(a − s) from 0 to λ. As 1/x ≤ ψ′(x) ≤ 1/(x − ½),
        successes make up for more failures, at every s, while (b − ½) / a ≤ (b₀ − ½) / a₀.
        """
        (a, b), (least_a, most_b) = self.shapes(arm), self.shapes(self.stand_in)
        return a >= least_a and (b - 0.5) * least_a <= (most_b - 0.5) * a

    def draw(self, arm: int, rng: np.random.Generator) -> float:
        return self.tilted_draw(arm, 0.0, rng)

    def tilted_draw(self, arm: int, tilt: float, rng: np.random.Generator) -> float:
        a, b = self.shapes(arm)
        wins, losses = rng.standard_gamma(a + tilt), rng.standard_gamma(b - tilt)
        return log(max(wins, 1e-150) / max(losses, 1e-150))

    def tilt(self, rival: int) -> float:
        """The λ at which the tilted Betas of the stand-in and the rival about share a centre."""
        (a, b), (c, d) = self.shapes(self.stand_in), self.shapes(rival)
        a, b, c, d = a - _LEAST_SHAPE, b - _LEAST_SHAPE, c - _LEAST_SHAPE, d - _LEAST_SHAPE
        return max(0.0, (a * d - b * c) / (a + b + c + d))

    def log_moment(self, arm: int, tilt: float) -> float:
        a, b = self.shapes(arm)
        return (log_gamma(a + tilt) - log_gamma(a)) + (log_gamma(b - tilt) - log_gamma(b))

    def log_bound(self, leader: int, rival: int) -> float:
        tilt = self.tilt(rival)
        return self.log_moment(rival, tilt) + self.log_moment(leader, -tilt)

    def sample_challenger(self, leader: int, rival: int, rng: np.random.Generator) -> float:
        tilt = self.tilt(rival)
        draw = self.tilted_draw(rival, tilt, rng)
        margin = draw - self.tilted_draw(leader, -tilt, rng)
        return draw if margin > 0 and rng.standard_exponential() > tilt * margin else -inf


@compiled
class GaussianChallengerSampler(ChallengerSampler, GaussianPosterior):
    """For Gaussian draws, the tail of whose difference lies under an exponential envelope."""

    def __init__(self, n_arms: int, std: float) -> None:
        GaussianPosterior.__init__(self, n_arms + 1, std)
        self.prepare(n_arms)

    def worsen_stand_in(self, deviations: float) -> None:
        self.totals[self.stand_in] -= deviations * self.std * sqrt(self.weights[self.stand_in])

    def outdoes_stand_in(self, arm: int) -> bool:
        """A bound never rises with the lead, and a positive lead only gains from more weight."""
        return self.mean(arm) >= self.mean(self.stand_in)

    def lead(self, leader: int, rival: int) -> float:
        """The gap in means, in standard deviations. The cap keeps its square finite."""
        spread = sqrt(self.variance(leader) + self.variance(rival))
        return min((self.mean(leader) - self.mean(rival)) / spread, 1e150)

    def log_bound(self, leader: int, rival: int) -> float:
        lead = self.lead(leader, rival)
        return -lead * lead / 2 - log(lead * sqrt(2 * pi)) if lead > 0.5 else 0.0

    def sample_challenger(self, leader: int, rival: int, rng: np.random.Generator) -> float:
        lead = self.lead(leader, rival)
        if lead > 0.5:
            excess = rng.standard_exponential() / lead
            accepted = rng.standard_exponential() > excess * excess / 2
        else:
            excess = rng.standard_normal() - lead
            accepted = excess > 0
        if not accepted:
            return -inf
        share = self.variance(rival) / (self.variance(leader) + self.variance(rival))
        shift = sqrt(share) * (lead + excess) + sqrt(1 - share) * rng.standard_normal()
        return self.mean(rival) + sqrt(self.variance(rival)) * shift
