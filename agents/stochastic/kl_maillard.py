"""KL Maillard sampling."""

from gym_bandits.agents.base import ExponentAgent, compiled
from gym_bandits.maths.divergences import bernoulli_kl


@compiled
class KLMaillard(ExponentAgent):
    """Randomised like Thompson sampling, but with probabilities in closed form.

    Rule: pull each arm once, then with probability proportional to exp(−n kl(mean, best mean)).

    Paper: Qin, Jun & Zhang (2023), Kullback-Leibler Maillard sampling for multi-armed bandits with
    bounded rewards.

    Assumes: fixed arms with bounded rewards.

    Guarantee: on Bernoulli arms, regret / ln T tends to the Lai-Robbins constant. On any bounded
    arms, regret is O(√(μ* (1 − μ*) K T ln K) + K ln T).

    >>> agent = KLMaillard(n_arms=2, seed=0)
    >>> for arm, reward in [(0, 0.0), (0, 0.0), (1, 0.5)]:
    ...     agent.observe(arm, reward)
    >>> agent.probabilities.round(3).tolist()  # exp(−2 ln 2) : 1
    [0.2, 0.8]
    """

    families = ("bernoulli",)

    def exponent(self, arm: int, best_mean: float) -> float:
        if self.means[arm] >= best_mean:
            return 0.0
        return float(self.counts[arm] * bernoulli_kl(self.means[arm], best_mean))
