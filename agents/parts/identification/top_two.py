"""Top-two sampling's search for a winner and its challenger, by the method of `challengers`.

Each try by itself gives the challenger's law if it succeeds, and so does a plain redraw. So tries
of any kind may follow each other. On many arms, three things keep a try from visiting every arm:

- Plain draws are thinned (see `thinning`), and so is the search for a larger third draw.
- The bounds are computed against a *stand-in* for the leader, a posterior that is a little worse.
  They hold for as long as the leader is no worse than that, so a pull changes one bound at most.
- A pair is kept with the chance (the leader's bound) / (the stand-in's), which undoes the excess.
"""

from math import exp, inf, log, sqrt

import numpy as np

from gym_bandits.agents.parts.sum_tree import SumTree
from gym_bandits.agents.parts.thinning import ThinnedSampler
from gym_bandits.jit.compiling import compiled
from gym_bandits.maths.posteriors import Posterior
from gym_bandits.maths.selection import keep_best

_PLAIN_TRIES = 8  # before any bound is computed
_TRIES_PER_ARM = 8  # after so many, the bounds may have grown loose, and cost little to renew
_LOOSE = 4.0  # a log bound that exceeds the leader's by this much is renewed at once


class Enveloped(Posterior):
    """A posterior with an envelope for each pair. A `draw` is on any scale that keeps the order."""

    stand_in: int  # one more arm, after the last

    def draw(self, arm: int, rng: np.random.Generator) -> float:
        return self.sample(arm, rng)

    def as_mean(self, draw: float) -> float:
        return draw

    def worsen_stand_in(self, deviations: float) -> None:
        """Lower its mean by about so many standard deviations."""
        raise NotImplementedError

    def outdoes_stand_in(self, arm: int) -> bool:
        """Whether no `log_bound` of the arm can exceed the stand-in's."""
        raise NotImplementedError

    def log_bound(self, leader: int, rival: int) -> float:
        """The log of the envelope's mass, which is at least P(the rival's draw is the larger)."""
        raise NotImplementedError

    def sample_challenger(self, leader: int, rival: int, rng: np.random.Generator) -> float:
        """The rival's draw, given that it is the larger; or −∞ if the envelope rejects."""
        raise NotImplementedError


@compiled
class PlainSearch:
    """Visits every arm. Its stand-in is a copy of the leader."""

    def __init__(self, n_arms: int) -> None:
        self.n_arms = n_arms
        self.proposals = SumTree(n_arms, 0.0)  # each rival's bound, over exp(`log_unit`)
        self.log_unit = 0.0

    def invalidate(self, posterior: Enveloped, arm: int) -> None:
        """Report that the arm's posterior has changed."""

    def winner(self, posterior: Enveloped, rng: np.random.Generator) -> int:
        best = 0, -inf, 0
        for arm in range(self.n_arms):
            best = keep_best(rng, best, arm, posterior.draw(arm, rng), 1)
        return best[0]

    def challenger(self, posterior: Enveloped, leader: int, rng: np.random.Generator) -> int:
        if self.n_arms == 2:
            return 1 - leader
        rival = self.winner(posterior, rng)  # while the leader is in doubt, this is the quickest
        if rival != leader:
            return rival
        self.bound_rivals(posterior, leader, 0.0)
        while True:
            rival = self.proposals.draw(rng)
            draw = posterior.sample_challenger(leader, rival, rng)
            if draw > -inf and self.beats_others(posterior, draw, leader, rival, rng):
                return rival

    def bound_rivals(self, posterior: Enveloped, leader: int, deviations: float) -> None:
        stand_in, top = posterior.stand_in, -inf
        posterior.weights[stand_in] = posterior.weights[leader]
        posterior.totals[stand_in] = posterior.totals[leader]
        if deviations > 0:
            posterior.worsen_stand_in(deviations)
        for arm in range(self.n_arms):
            log_bound = -inf if arm == leader else posterior.log_bound(stand_in, arm)
            self.proposals.weights[arm], top = log_bound, max(top, log_bound)
        for arm in range(self.n_arms):
            self.proposals.weights[arm] = exp(self.proposals.weights[arm] - top)
        self.proposals.add_up()
        self.log_unit = top

    def beats_others(
        self, posterior: Enveloped, draw: float, leader: int, rival: int, rng: np.random.Generator
    ) -> bool:
        """Whether fresh draws of all arms but these two are under `draw`."""
        for arm in range(self.n_arms):
            if arm != leader and arm != rival and posterior.draw(arm, rng) > draw:
                return False
        return True


@compiled
class ThinnedSearch(PlainSearch):
    def __init__(self, n_arms: int) -> None:
        super().__init__(n_arms)
        self.thinned = ThinnedSampler(n_arms)
        self.bounded_leader = -1  # the arm for which the bounds hold, if any
        self.tries_left = 0

    def invalidate(self, posterior: Enveloped, arm: int) -> None:
        self.thinned.invalidate(posterior, arm)
        if arm == self.bounded_leader:
            self.bounded_leader = arm if posterior.outdoes_stand_in(arm) else -1
        elif self.bounded_leader >= 0:
            log_bound = posterior.log_bound(posterior.stand_in, arm) - self.log_unit
            self.proposals.set(arm, exp(min(log_bound, 100.0)))
            if not 1e-20 < self.proposals.total < 1e20:  # the unit no longer suits them
                self.bounded_leader = -1

    def winner(self, posterior: Enveloped, rng: np.random.Generator) -> int:
        return self.thinned.best(posterior, rng)

    def challenger(self, posterior: Enveloped, leader: int, rng: np.random.Generator) -> int:
        plain_tries = _PLAIN_TRIES
        while True:
            if plain_tries > 0:
                plain_tries -= 1
                rival = self.winner(posterior, rng)
                if rival != leader:
                    return rival
                continue
            if self.bounded_leader != leader or self.tries_left <= 0:
                # At an evidence of z² / 2, this multiplies the bounds by about e^(1/2) at most.
                self.bound_rivals(posterior, leader, 0.5 / sqrt(2 + 2 * abs(self.log_unit)))
                self.bounded_leader, self.tries_left = leader, _TRIES_PER_ARM * self.n_arms
            self.tries_left -= 1
            if log(self.proposals.total) + self.log_unit > 0:
                plain_tries = 1  # the envelopes' mass exceeds 1, so a plain draw fails less often
                continue
            rival = self.proposals.draw(rng)
            draw = posterior.sample_challenger(leader, rival, rng)
            if draw > -inf and self.is_kept(posterior, draw, leader, rival, rng):
                return rival

    def is_kept(
        self, posterior: Enveloped, draw: float, leader: int, rival: int, rng: np.random.Generator
    ) -> bool:
        excess = posterior.log_bound(posterior.stand_in, rival) - posterior.log_bound(leader, rival)
        self.tries_left = 0 if excess > _LOOSE else self.tries_left
        if rng.standard_exponential() < excess:
            return False
        thinned, mean = self.thinned, posterior.as_mean(draw)
        if mean < thinned.threshold:
            return self.beats_others(posterior, draw, leader, rival, rng)
        for place in range(thinned.n_hot):
            arm = int(thinned.hot[place])
            if arm != leader and arm != rival and posterior.sample(arm, rng) > mean:
                return False
        # A cold arm must make a proposal to exceed the threshold.
        thinned.round += 1
        clock = rng.standard_exponential()
        while clock < thinned.proposals.total:
            clock += rng.standard_exponential()
            arm = thinned.proposals.draw(rng)
            if arm != leader and arm != rival and thinned.proposed_in[arm] != thinned.round:
                thinned.proposed_in[arm] = thinned.round
                if thinned.draw_above(posterior, arm, mean, rng) > mean:
                    return False
        return True
