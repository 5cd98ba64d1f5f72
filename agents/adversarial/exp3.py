"""EXP3."""

from math import e, log, sqrt
from typing import Unpack

from gym_bandits.agents.base import Agent, ExponentialWeights, Setting, checks, compiled


@compiled
class EXP3(Agent):
    """Exponential weights, for rewards that an adversary chose.

    Rule: pull arm i with probability p = (1 − γ) w_i / Σw + γ/K, then multiply its weight by
    exp(γ (reward / p) / K). By default γ = min(1, √(K ln K / ((e − 1) g))), with g the horizon.
    Without a horizon, g doubles whenever t reaches it, and the new γ is applied to all past
    estimates.

    Paper: Auer, Cesa-Bianchi, Freund & Schapire (2002), The nonstochastic multiarmed bandit
    problem, figure 1.

    Assumes: bounded rewards, and nothing else.

    Guarantee: on any table fixed in advance, expected regret is at most (e − 1) γ G + K ln K / γ
    for a fixed γ, with G the best arm's total. With the default γ and a horizon T, that is at most
    2.63 √(T K ln K). The default without a horizon is not covered.

    >>> agent = EXP3(n_arms=2, gamma=0.2, seed=0)
    >>> agent.observe(0, 1.0)  # its weight becomes exp(0.2 · 2 / 2)
    >>> agent.probabilities.round(4).tolist()
    [0.5399, 0.4601]
    """

    families = ("bernoulli",)

    def __init__(self, n_arms: int, gamma: float | None = None, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, **setting)
        self.retune_at = 1 if gamma is None and not self.horizon else -1
        if gamma is None:
            self.gamma = self.tuned_gamma(self.horizon or 1)
        else:
            self.gamma = checks.number("gamma", gamma, 1e-100, 1)
        self.weights = ExponentialWeights(self.n_arms, rate=self.gamma / self.n_arms)

    def tuned_gamma(self, g: int) -> float:
        return min(1.0, sqrt(self.n_arms * log(self.n_arms) / ((e - 1) * g)))

    def probability(self, arm: int) -> float:
        return (1 - self.gamma) * self.weights.share(arm) + self.gamma / self.n_arms

    def choose(self) -> int:
        if self.rng.random() < self.gamma:
            return self.random_arm()
        return self.weights.draw(self.rng)

    def learn(self, arm: int, reward: float) -> None:
        if reward > 0:
            self.weights.add(arm, reward / self.propensity(arm))
        if self.t == self.retune_at:
            self.retune_at *= 2
            self.gamma = self.tuned_gamma(self.retune_at)
            self.weights.set_rate(self.gamma / self.n_arms)
