"""Thompson sampling."""

from typing import Unpack

from gym_bandits.agents.base import SamplingAgent, Setting, compiled, posterior_for, setting_for
from gym_bandits.maths.exponential_families import FAMILIES


@compiled
class ThompsonSampling(SamplingAgent):
    """Pull each arm with the probability that it is the best.

    Rule: draw a mean for every arm from its posterior, and pull the largest.

    - Bounded rewards: Beta(successes + 1, failures + 1), or `prior=(a, b)` for the two 1s. A
      reward r strictly between 0 and 1 counts as a success with probability r.
    - Gaussian rewards: one pull each, then N(mean, σ²/n); or start from `prior=(mean, std)`.
    - Poisson rewards: one pull each, then Gamma(sum + ½, n); or start from `prior=(shape, rate)`.
    - Exponential rewards: one pull each, then 1 / Gamma(n, sum); or start from
      `prior=(shape, rate)` for 1 / mean.
    - `learn_variance=True` takes the rewards as Gaussian, each arm with its own unknown variance:
      three pulls each, then Student's t with n − 2 degrees of freedom; or start from the
      normal-inverse-gamma `prior=(mean, weight, shape, scale)`, which discrete rewards need.

    Paper: Agrawal & Goyal (2012), Analysis of Thompson sampling for the multi-armed bandit
    problem; and (2013), Further optimal regret bounds for Thompson sampling. The default Gamma
    priors are Jeffreys', after Korda, Kaufmann & Munos (2013). That for an unknown variance is flat
    in σ, since Honda & Takemura (2014) show that Jeffreys' explores too little.

    Assumes: fixed arms. Bounded rewards that fill a small part of their range, as when an outlier
    has stretched it, are learnt slowly. `learn_variance` does not depend on the range.

    Guarantee: with the defaults, on two arms with rewards in [0, 1] and gap Δ, regret is at most
    40 ln T / Δ + 48/Δ³ + 18 Δ. On Bernoulli, Gaussian, Poisson or exponential arms, regret / ln T
    tends to the Lai-Robbins constant. Neither is claimed with `prior` or `learn_variance`.

    >>> agent = ThompsonSampling(n_arms=2, noise_scale=2, prior=(0, 1), seed=0)
    >>> for _ in range(4):
    ...     agent.observe(0, 3.0)
    >>> agent.posterior.mean(0), agent.posterior.variance(0)
    (1.5, 0.5)
    >>> agent.probabilities.round(3).tolist()  # Φ(1.5 / √1.5), and the rest
    [0.89, 0.11]
    """

    families = FAMILIES
    leaps = True

    def __init__(
        self,
        n_arms: int,
        prior: tuple[float, ...] | None = None,
        learn_variance: bool = False,
        **setting: Unpack[Setting],
    ) -> None:
        super().__init__(n_arms, **setting_for(setting, prior, learn_variance))
        self.prior, self.learn_variance = prior, learn_variance
        self.use_posterior(posterior_for(self, prior, learn_variance))
