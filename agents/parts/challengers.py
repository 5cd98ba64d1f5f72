"""The best arm of a posterior draw, given that it is not the leader: exactly, without waiting.

Redrawing until the leader loses takes about e^evidence tries. Instead, bound each rival's chance
of overtaking the leader, pick a rival in proportion to its bound, and draw the pair from an
envelope of that mass. Keep the rival if the envelope accepts and no third arm's draw is larger.
Each rival then comes out in proportion to its chance of being the best.
"""

from math import exp, inf, lgamma, log, pi, sqrt

import numpy as np

from gym_bandits.agents.parts.sum_tree import SumTree
from gym_bandits.jit.compiling import compiled
from gym_bandits.maths.posteriors import BetaPosterior, GaussianPosterior, Posterior
from gym_bandits.maths.selection import keep_best

_LEAST_SHAPE = 0.125  # a tilted Beta with a smaller shape is too wide to be accepted often


class ChallengerSampler(Posterior):
    """A posterior that can draw a challenger. Draws may be on any scale that keeps their order."""

    proposals: SumTree

    def draw(self, arm: int, rng: np.random.Generator) -> float:
        return self.sample(arm, rng)

    def log_bound(self, leader: int, rival: int) -> float:
        """The log of the envelope's mass, which is at least P(the rival's draw is the larger)."""
        raise NotImplementedError

    def sample_challenger(self, leader: int, rival: int, rng: np.random.Generator) -> float:
        """The rival's draw, given that it is the larger; or −∞ if the envelope rejects."""
        raise NotImplementedError

    def winner(self, rng: np.random.Generator) -> int:
        best = 0, -inf, 0
        for arm in range(len(self.weights)):
            best = keep_best(rng, best, arm, self.draw(arm, rng), 1)
        return best[0]

    def challenger(self, leader: int, rng: np.random.Generator) -> int:
        n_arms = len(self.weights)
        if n_arms == 2:
            return 1 - leader
        rival = self.winner(rng)  # while the leader is in doubt, one plain draw is the quickest way
        if rival != leader:
            return rival
        top = -inf
        for arm in range(n_arms):
            self.proposals.weights[arm] = -inf if arm == leader else self.log_bound(leader, arm)
            top = max(top, self.proposals.weights[arm])
        for arm in range(n_arms):
            self.proposals.weights[arm] = exp(self.proposals.weights[arm] - top)
        self.proposals.add_up()
        while True:
            rival = self.proposals.draw(rng)
            draw = self.sample_challenger(leader, rival, rng)
            if draw > -inf and self.beats_others(draw, leader, rival, rng):
                return rival

    def beats_others(self, draw: float, leader: int, rival: int, rng: np.random.Generator) -> bool:
        for arm in range(len(self.weights)):
            if arm != leader and arm != rival and self.draw(arm, rng) > draw:
                return False
        return True


@compiled
class BetaChallengerSampler(ChallengerSampler, BetaPosterior):
    """For log-odds x and y. As 1{x > y} ≤ exp(λ (x − y)), the envelope is two tilted Betas."""

    def __init__(self, n_arms: int) -> None:
        BetaPosterior.__init__(self, n_arms)
        self.proposals = SumTree(n_arms, 0.0)

    def draw(self, arm: int, rng: np.random.Generator) -> float:
        return self.tilted_draw(arm, 0.0, rng)

    def tilted_draw(self, arm: int, tilt: float, rng: np.random.Generator) -> float:
        a, b = self.shapes(arm)
        wins, losses = rng.standard_gamma(a + tilt), rng.standard_gamma(b - tilt)
        return log(max(wins, 1e-150) / max(losses, 1e-150))

    def tilt(self, leader: int, rival: int) -> float:
        """The λ at which the two tilted Betas about share a centre."""
        (a, b), (c, d) = self.shapes(leader), self.shapes(rival)
        a, b, c, d = a - _LEAST_SHAPE, b - _LEAST_SHAPE, c - _LEAST_SHAPE, d - _LEAST_SHAPE
        return max(0.0, (a * d - b * c) / (a + b + c + d))

    def log_moment(self, arm: int, tilt: float) -> float:
        a, b = self.shapes(arm)
        return (lgamma(a + tilt) - lgamma(a)) + (lgamma(b - tilt) - lgamma(b))

    def log_bound(self, leader: int, rival: int) -> float:
        tilt = self.tilt(leader, rival)
        return self.log_moment(rival, tilt) + self.log_moment(leader, -tilt)

    def sample_challenger(self, leader: int, rival: int, rng: np.random.Generator) -> float:
        tilt = self.tilt(leader, rival)
        draw = self.tilted_draw(rival, tilt, rng)
        margin = draw - self.tilted_draw(leader, -tilt, rng)
        return draw if margin > 0 and rng.standard_exponential() > tilt * margin else -inf


@compiled
class GaussianChallengerSampler(ChallengerSampler, GaussianPosterior):
    """For Gaussian draws, the tail of whose difference lies under an exponential envelope."""

    def __init__(self, n_arms: int, std: float) -> None:
        GaussianPosterior.__init__(self, n_arms, std)
        self.proposals = SumTree(n_arms, 0.0)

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
