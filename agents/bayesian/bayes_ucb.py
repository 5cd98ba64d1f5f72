"""Bayes-UCB."""

from math import exp, log
from typing import Unpack

from gym_bandits.agents.base.index import Arm, IndexAgent
from gym_bandits.agents.parts.opening import Opening
from gym_bandits.core import checks
from gym_bandits.core.agent import Setting
from gym_bandits.jit.compiling import compiled
from gym_bandits.maths import families, posteriors
from gym_bandits.maths.special import normal_quantile


@compiled
class BayesUCB(IndexAgent):
    """Optimism, measured by the posterior.

    Rule: in round t, pull the arm whose posterior has the largest 1 − 1/(t lnᶜ t) quantile. The
    default is c = 0, as the paper recommends. The posteriors, `prior` and `learn_variance` are
    those of `ThompsonSampling`, save that a reward r in (0, 1) counts as r successes.

    Paper: Kaufmann, Cappé & Garivier (2012), On Bayesian upper confidence bounds for bandit
    problems; and Kaufmann (2018), On Bayesian index policies for sequential resource allocation.

    Assumes: fixed arms with bounded, Gaussian, Poisson or exponential rewards.

    Guarantee: on Bernoulli arms with c ≥ 7, regret / ln T tends to the Lai-Robbins constant.

    >>> agent = BayesUCB(n_arms=2, seed=0)
    >>> for _ in range(3):
    ...     agent.observe(0, 0.0)
    >>> agent.indices.round(3).tolist(), agent.act()  # (1 − q)⁴ = ¼, and 1 − q = ¼
    ([0.293, 0.75], 1)
    """

    families = posteriors.FAMILIES
    grows_with = ("t",)  # but not with 1/count: an unbroken run of successes raises the quantile
    _has_opening = False
    _index_is_costly = True

    def __init__(
        self,
        n_arms: int,
        c: float = 0.0,
        prior: tuple[float, ...] | None = None,
        learn_variance: bool = False,
        **setting: Unpack[Setting],
    ) -> None:
        super().__init__(n_arms, **posteriors.setting_for(setting, prior, learn_variance))
        self.c = checks.number("c", c, 0, 20)
        self.prior, self.learn_variance = prior, learn_variance
        self.posterior = posteriors.posterior_for(self, prior, learn_variance)
        self.first_pulls = Opening(self.n_arms, self.posterior.opening_pulls())
        self.kl = families.named(self.family)
        self.budget = 0.0  # z²/2 for the normal quantile z of a recent round

    def index(self, arm: Arm, log_t: float) -> float:
        return self.posterior.quantile(arm.number, self.tail(log_t))

    def tail(self, log_t: float) -> float:
        t = exp(log_t) + 1
        return 1 / (t * log(t) ** self.c if self.c > 0 and t > exp(1) else t)

    def _index_of(self, arm: int, log_t: float) -> float:
        """Even an arm that was never pulled has a posterior."""
        return self._index_if(arm, self.means[arm], max(float(self.counts[arm]), 1.0), log_t)

    def _count_pulls(self, arm: int, pulls: int, total: float) -> None:
        self.posterior.add(arm, pulls, total)
        super()._count_pulls(arm, pulls, total)

    def choose(self) -> int:
        if self.t <= self._lazy_ranking.epoch_end and self.clears(
            self._lazy_ranking.leader, self._lazy_ranking.bar
        ):
            return self._lazy_ranking.leader
        arm = self.first_pulls.due(self.counts, self.rng)
        if arm >= 0:
            return arm
        self.budget = normal_quantile(self.tail(log(max(self.t, 1)))) ** 2 / 2
        return self._top_index_arm()

    def clears(self, arm: int, bar: float) -> bool:
        """Whether the arm's index is surely above the bar, without computing a quantile."""
        centre, weight = self.posterior.minorant(arm)
        if centre < self.kl.lowest or bar >= min(self.kl.highest, 1e150):
            return False
        if centre >= bar:
            return centre > bar
        # KL ≤ (bar − centre)² / 2v, with v the least variance between the two.
        variance = min(self.kl.variance(centre), self.kl.variance(bar))
        if (bar - centre) ** 2 < 2 * variance * self.budget / weight:
            return True
        return self.kl.divergence(centre, bar) < self.budget / weight
