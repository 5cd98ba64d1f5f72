"""Thinned posterior sampling: the arm with the largest draw, exactly, from very few draws.

Fix a threshold that the largest draw nearly always exceeds. *Hot* arms are drawn in every round.
A *cold* arm matters only if its draw exceeds the threshold, and its log-concave density lies
under its tangent there, an exponential envelope. So the arm makes a proposal with probability
equal to the envelope's small mass. That is a draw from the envelope, accepted with probability
density / envelope, which gives the arm's true law above the threshold. In the rare round where
nothing exceeds the threshold, the cold arms are drawn on that condition.

When a single arm is hot, its lower tail is thinned in the same way, and a round without a proposal
draws nothing at all. Proposals come from one Poisson clock. The threshold affects only the speed.
"""

from math import exp, expm1, inf, log, log1p, sqrt

import numpy as np

from gym_bandits.agents.parts.sum_tree import SumTree
from gym_bandits.core.agent import SHORTEST_LEAP
from gym_bandits.jit.compiling import compiled
from gym_bandits.maths.posteriors import Posterior
from gym_bandits.maths.selection import keep_best, wins_tie

HOT_MASS = 0.25  # past this, a plain draw is cheaper than the proposals
PROPOSAL_COST = 3  # in draws
MOVE_EVERY = 50  # draws per arm


class ThresholdSampler:
    """The state that thinning needs: the threshold, the hot arms, and the cold arms' clock."""

    def __init__(self, n_arms: int, clock: float) -> None:
        self.threshold = -inf
        self.n_hot = n_arms
        self.hot = np.arange(n_arms, dtype=np.uint32)
        self.is_hot = np.ones(n_arms, np.bool_)
        self.proposals = SumTree(n_arms, 0.0)  # each cold arm's rate
        self.proposed_in = np.zeros(n_arms, np.int64)
        self.round = 0
        self.clock = clock  # the rate that must still pass before the next proposal
        # What the next threshold is chosen from.
        self.work = 0
        self.lowest_winner = inf


@compiled
class ThinnedSampler(ThresholdSampler):
    def __init__(self, n_arms: int) -> None:
        super().__init__(n_arms, clock=-1.0)  # negative until it is first drawn
        self.misses = 0
        self.review_at = np.zeros(n_arms)  # the weight at which a hot arm may have turned cold
        # Each cold arm's envelope.
        self.decay = np.zeros(n_arms)
        self.area = np.zeros(n_arms)
        self.depth = np.zeros(n_arms)  # how far the log density at the threshold is below its peak
        # The only hot arm, or −1. Its lower tail is under `lower_mass` while its mode keeps above
        # `floor`: the envelope's mass only shrinks as the mode or the weight grows.
        self.leader = -1
        self.floor = 0.0
        self.lower_mass = 0.0
        self.lower_rate = 0.0

    def best(self, posterior: Posterior, rng: np.random.Generator) -> int:
        rate = self.proposals.total + self.lower_rate
        if self.leader >= 0 and self.clock > rate:
            self.clock -= rate
            return self.leader
        return self.select(posterior, rng)

    def hold(self, posterior: Posterior, arm: int, limit: int) -> int:
        """The rounds, now used up, before a proposal or before failures could reach the floor."""
        if arm != self.leader or self.floor <= 0:
            return 1
        rate = self.proposals.total + self.lower_rate
        failures = posterior.totals[arm] / self.floor - posterior.weights[arm]
        more = int(min(failures, self.clock / max(rate, 1e-300) - 1, limit - 1))
        if more < SHORTEST_LEAP:
            return 1
        self.clock -= more * rate
        return 1 + more

    def invalidate(self, posterior: Posterior, arm: int) -> None:
        if arm == self.leader:
            if posterior.totals[arm] < self.floor * posterior.weights[arm]:
                self.move_threshold(posterior)
        elif not self.is_hot[arm] or posterior.weights[arm] >= self.review_at[arm]:
            self.review(posterior, arm)

    def select(self, posterior: Posterior, rng: np.random.Generator) -> int:
        if self.clock < 0:
            self.clock = rng.standard_exponential()
        if self.work > MOVE_EVERY * len(self.hot) or self.misses > 3:
            self.move_threshold(posterior)
        self.round += 1
        best, top = self.draw_hot(posterior, rng) if self.leader < 0 else (-1, -inf)
        rate, may_fall = self.proposals.total + self.lower_rate, False
        self.clock -= rate
        while self.clock < 0:
            self.clock += rng.standard_exponential()
            self.work += PROPOSAL_COST
            if self.leader >= 0 and rng.random() * rate < self.lower_rate:
                may_fall = True
                continue
            arm = self.proposals.draw(rng)
            if self.proposed_in[arm] != self.round:
                self.proposed_in[arm] = self.round
                draw = self.draw_above(posterior, arm, top, rng)
                if draw > top:
                    best, top = arm, draw
        if self.leader >= 0:
            if best >= 0:
                return self.leader if posterior.sample(self.leader, rng) > top else best
            best, top = self.leader, self.draw_below(posterior, rng) if may_fall else inf
        if top <= self.threshold:
            best, top = self.draw_cold(posterior, best, top, rng)
        self.lowest_winner = min(self.lowest_winner, top)
        return best

    def draw_hot(self, posterior: Posterior, rng: np.random.Generator) -> tuple[int, float]:
        best, top, tied = -1, -inf, 1
        for place in range(self.n_hot):
            arm = int(self.hot[place])
            draw = posterior.sample(arm, rng)
            if draw == top:  # only rounding makes ties, as under a prior that hugs 0 and 1
                tied += 1
                best = arm if wins_tie(rng, 1, tied) else best
            best, tied = (arm, 1) if draw > top else (best, tied)
            top = max(top, draw)
        self.work += self.n_hot
        return best, top

    def draw_above(
        self, posterior: Posterior, arm: int, top: float, rng: np.random.Generator
    ) -> float:
        """The draw of a cold arm that made a proposal, or −∞ if it cannot beat `top`."""
        decay, uniform = self.decay[arm], rng.random() * self.area[arm]
        excess = uniform if decay == 0 else -log1p(-uniform * decay) / decay
        draw: float = self.threshold + excess
        if draw <= top or draw >= posterior.family.highest:
            return -inf
        depth = posterior.weights[arm] * posterior.family.divergence(posterior.mode(arm), draw)
        accepted = rng.standard_exponential() > depth - self.depth[arm] - decay * excess
        return draw if accepted else -inf

    def draw_below(self, posterior: Posterior, rng: np.random.Generator) -> float:
        """The draw of a leader that made a proposal, or +∞ if it is above the threshold."""
        weight, mode = posterior.weights[self.leader], posterior.mode(self.leader)
        slope, lengths = self.slope(posterior, weight, mode), rng.standard_exponential()
        draw = self.threshold - lengths / slope
        if draw <= posterior.family.lowest:
            return inf
        height = posterior.log_peak(weight, mode) - weight * posterior.family.divergence(mode, draw)
        return draw if rng.random() * self.lower_mass * slope < exp(height + lengths) else inf

    def draw_cold(
        self, posterior: Posterior, best: int, top: float, rng: np.random.Generator
    ) -> tuple[int, float]:
        """Finish a round in which every draw is known to be under the threshold."""
        tied = 1  # arms with no variance can tie
        for arm in range(len(self.hot)):
            if not self.is_hot[arm]:
                draw = inf
                while draw > self.threshold:
                    draw = posterior.sample(arm, rng)
                best, top, tied = keep_best(rng, (best, top, tied), arm, draw, 1)
        self.misses += self.leader < 0
        self.work += len(self.hot)
        return best, top

    def slope(self, posterior: Posterior, weight: float, mode: float) -> float:
        """The slope of the log density at the threshold."""
        return weight * (mode - self.threshold) / posterior.family.variance(self.threshold)

    def bound_tail(self, posterior: Posterior, arm: int) -> float:
        """Fit the arm's envelope. Returns its rate of proposals, or ∞ if it should be hot."""
        family = posterior.family
        if not (family.lowest < self.threshold < family.highest and posterior.is_log_concave(arm)):
            return inf
        weight, mode = posterior.weights[arm], posterior.mode(arm)
        decay, span = -self.slope(posterior, weight, mode), family.highest - self.threshold
        if decay < 0 and -decay * span > 5:
            return inf
        area = span if decay == 0 else -expm1(-decay * span) / decay
        depth = weight * family.divergence(mode, self.threshold)
        self.decay[arm], self.area[arm], self.depth[arm] = decay, area, depth
        mass = exp(posterior.log_peak(weight, mode) - depth) * area
        return -log1p(-mass) if mass < HOT_MASS else inf

    def review(self, posterior: Posterior, arm: int) -> None:
        rate = self.bound_tail(posterior, arm)
        hot = rate == inf
        self.proposals.set(arm, 0.0 if hot else rate)
        self.review_at[arm] = 1.1 * posterior.weights[arm] + 1
        if hot == self.is_hot[arm]:
            return
        self.is_hot[arm] = hot
        if hot:
            self.hot[self.n_hot] = arm
            self.n_hot += 1
        else:
            place = 0
            while self.hot[place] != arm:
                place += 1
            self.n_hot -= 1
            self.hot[place] = self.hot[self.n_hot]
        self.find_leader(posterior)

    def find_leader(self, posterior: Posterior) -> None:
        self.leader, self.lower_rate = -1, 0.0
        arm, family = int(self.hot[0]), posterior.family
        if self.n_hot != 1 or self.threshold <= family.lowest or not posterior.is_log_concave(arm):
            return
        weight, lead = posterior.weights[arm], posterior.mode(arm) - self.threshold
        if weight < 4 or lead < 2 * sqrt(posterior.variance(arm)):
            return
        self.floor = self.threshold + 0.75 * lead
        depth = weight * family.divergence(self.floor, self.threshold)
        height = exp(posterior.log_peak(weight, self.floor) - depth)
        self.lower_mass = height / self.slope(posterior, weight, self.floor)
        if self.lower_mass < HOT_MASS:
            self.leader, self.lower_rate = arm, -log1p(-self.lower_mass)

    def move_threshold(self, posterior: Posterior) -> None:
        """Put it under the best lower bound or, among many rivals, at the lowest recent winner."""
        rivals = self.proposals.total + max(self.n_hot - 1, 0)
        margin = 1.33 * sqrt(2 * log(0.5 / min(max(rivals, 1e-15), 0.12)))
        self.threshold = self.lowest_winner if rivals > 0.5 and self.lowest_winner < inf else -inf
        for arm in range(len(self.hot)):
            if posterior.is_log_concave(arm):
                lower = posterior.mode(arm) - margin * sqrt(posterior.variance(arm))
                self.threshold = max(self.threshold, lower)
        self.n_hot = 0
        for arm in range(len(self.hot)):
            rate = self.bound_tail(posterior, arm)
            self.is_hot[arm] = rate == inf
            self.proposals.weights[arm] = 0.0 if rate == inf else rate
            self.review_at[arm] = 1.1 * posterior.weights[arm] + 1
            self.hot[self.n_hot] = arm
            self.n_hot += rate == inf
        self.proposals.add_up()
        self.find_leader(posterior)
        if self.misses <= 3:
            self.lowest_winner = inf
        self.work = self.misses = 0
