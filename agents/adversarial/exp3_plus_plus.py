"""EXP3++."""

from math import inf, log, sqrt
from typing import Unpack

import numpy as np

from gym_bandits.agents.base import DistributionAgent, Setting, checks, compiled, square


@compiled
class EXP3PlusPlus(DistributionAgent):
    """Exponential weights that explore an arm less once it is clearly worse.

    Rule: in round t, pull arm i with probability p_i = (1 − Σε) softmax(−η L)_i + ε_i, and add
    (1 − reward) / p_i to L_i. Here η = ½ √(ln K / (tK)), and ε_i is the least of 1/(2K), η and
    β ln t / (t Δ_i²). The gap Δ_i is how far the arm's upper bound lies under the best lower bound,
    each being mean ± √(ln(K t^α) / (2n)), cut to [0, 1]. An arm not yet pulled has bounds 0 and 1.

    Paper: Seldin & Lugosi (2017), An improved parametrization and analysis of the EXP3++ algorithm
    for stochastic and adversarial bandits, theorems 1 and 3. Theirs first pulls each arm once.

    Assumes: bounded rewards, and nothing else.

    Guarantee: with any α and β, pseudo-regret is at most 4 √(T K ln K) against an adversary. On
    fixed arms the paper's O(Σ ln² T / Δ) needs the default α and β. With those, the gaps play no
    part in the first 10⁸ rounds, so do not expect that rate.

    >>> agent = EXP3PlusPlus(n_arms=2, seed=0)
    >>> agent.observe(0, 0.0)  # L = (2, 0), and ε = η = 0.2081
    >>> agent.probabilities.round(4).tolist()
    [0.4401, 0.5599]
    """

    families = ("bernoulli",)

    def __init__(
        self, n_arms: int, alpha: float = 3.0, beta: float = 256.0, **setting: Unpack[Setting]
    ) -> None:
        super().__init__(n_arms, **setting)
        self.alpha, self.beta = checks.positive("alpha", alpha), checks.positive("beta", beta)
        self.log_arms = log(self.n_arms)
        self.scores = np.zeros(self.n_arms)  # −L
        self.gaps = np.zeros(self.n_arms)
        self.epsilons = np.zeros(self.n_arms)

    def learn(self, arm: int, reward: float) -> None:
        self.scores[arm] -= (1 - reward) / self.propensity(arm)
        t = self.t + 1
        eta, log_t = 0.5 * sqrt(self.log_arms / (t * self.n_arms)), log(t)
        most, least = min(0.5 / self.n_arms, eta), self.beta * log_t / t
        if least < most:  # until then, not even a gap of 1 matters
            self.estimate_gaps((self.log_arms + self.alpha * log_t) / 2)
        explored = 0.0
        for other in range(self.n_arms):
            squared = square(self.gaps[other])
            self.epsilons[other] = least / squared if least < most * squared else most
            explored += self.epsilons[other]
        self.set_softmax(self.scores, eta, 1 - explored)
        for other in range(self.n_arms):
            self.chances[other] += self.epsilons[other]

    def estimate_gaps(self, budget: float) -> None:
        best_lower = 0.0
        for arm in range(self.n_arms):
            width = sqrt(budget / self.counts[arm]) if self.counts[arm] else inf
            best_lower = max(best_lower, self.means[arm] - width)
            self.gaps[arm] = self.means[arm] + width
        for arm in range(self.n_arms):
            self.gaps[arm] = max(best_lower - self.gaps[arm], 0.0)
