"""Index agents whose index is a quantile of a posterior."""

from math import log
from typing import Any, Unpack

from gym_bandits.agents.base.index import IndexAgent
from gym_bandits.agents.base.sampling import posterior_for, setting_for
from gym_bandits.agents.parts.ties import is_opening, opening_chances
from gym_bandits.core.agent import Setting
from gym_bandits.core.checks import Floats
from gym_bandits.jit.primitives import square
from gym_bandits.maths.exponential_families import FAMILIES, family_named
from gym_bandits.maths.selection import Opening
from gym_bandits.maths.special import normal_quantile


class QuantileAgent(IndexAgent, search="costly"):
    """Keeps a conjugate `posterior`. The index must be its quantile at `tail(log_t)`."""

    families = FAMILIES
    _has_opening = False

    def __init__(
        self, n_arms: int, prior: Any, learn_variance: bool, /, **setting: Unpack[Setting]
    ) -> None:
        super().__init__(n_arms, **setting_for(setting, prior, learn_variance))
        self.prior, self.learn_variance = prior, learn_variance
        self.posterior = posterior_for(self, prior, learn_variance)
        self.first_pulls = Opening(self.n_arms, self.posterior.opening_pulls())
        self.kl = family_named(self.family)
        self.budget = 0.0  # z²/2 for the normal quantile z of a recent round

    def tail(self, log_t: float) -> float:
        """The posterior probability that an arm's mean exceeds its index. It never rises."""
        raise NotImplementedError

    def _index_of(self, arm: int, log_t: float) -> float:
        """The index, even of an arm that was never pulled: that has a posterior too."""
        return self._index_if(arm, self.means[arm], max(float(self.counts[arm]), 1.0), log_t)

    def _count_pulls(self, arm: int, pulls: int, total: float) -> None:
        self.posterior.add(arm, pulls, total)
        super()._count_pulls(arm, pulls, total)

    def choose(self) -> int:
        ranking = self._lazy_ranking
        if self.t <= ranking.epoch_end and self.index_exceeds(ranking.leader, ranking.rival_bound):
            return ranking.leader
        arm = self.first_pulls.next_arm(self.counts, self.rng)
        if arm >= 0:
            return arm
        self.budget = square(normal_quantile(self.tail(log(max(self.t, 1))))) / 2
        return self._top_index_arm()

    def _rule_probabilities(self) -> Floats:
        if is_opening(self.first_pulls, self.counts):
            return opening_chances(self.first_pulls, self.counts)
        return super()._rule_probabilities()

    def _rule_probability(self, arm: int) -> float:
        if is_opening(self.first_pulls, self.counts):
            return float(opening_chances(self.first_pulls, self.counts)[arm])
        return super()._rule_probability(arm)

    def index_exceeds(self, arm: int, bound: float) -> bool:
        """Whether the arm's index is surely above the bound, without computing a quantile."""
        centre, weight = self.posterior.minorant(arm)
        if centre < self.kl.lowest or bound >= min(self.kl.highest, 1e150):
            return False
        if centre >= bound:
            return centre > bound
        # KL ≤ (bound − centre)² / 2v, with v the least variance between the two.
        variance = min(self.kl.variance(centre), self.kl.variance(bound))
        if square(bound - centre) < 2 * variance * self.budget / weight:
            return True
        return self.kl.divergence(centre, bound) < self.budget / weight
