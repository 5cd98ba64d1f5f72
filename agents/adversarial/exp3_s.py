"""EXP3.S."""

from math import e, expm1, log, sqrt
from typing import Unpack

from gym_bandits.agents.base.forgetting import expected_changes
from gym_bandits.agents.parts.sum_tree import LARGEST_EXPONENT, SumTree
from gym_bandits.core import checks
from gym_bandits.core.agent import Agent, Setting
from gym_bandits.jit.compiling import compiled


@compiled
class EXP3S(Agent):
    """Exponential weights that keep every arm within reach, for a best arm that changes.

    Rule: pull arm i with probability p = (1 − γ) w_i / Σw + γ/K. Multiply its weight by
    exp(γ (reward / p) / K), then add e α / K times the old Σw to every weight. By default α = 1/T
    and γ = min(1, √(K (S ln(KT) + e) / ((e − 1) T))), for S = `changes` + 1 stretches. Given both,
    it needs no horizon.

    Paper: Auer, Cesa-Bianchi, Freund & Schapire (2002), The nonstochastic multiarmed bandit
    problem, section 8 and corollary 8.3.

    Assumes: bounded rewards, and nothing else.

    Guarantee: with the defaults, regret against any sequence of arms that switches at most
    `changes` times is at most 2 √((e − 1) K T (S ln(KT) + e)).

    >>> agent = EXP3S(n_arms=2, gamma=0.2, alpha=0.1, seed=0)
    >>> agent.observe(0, 1.0)  # the weights become exp(0.2) + 0.1 e and 1 + 0.1 e
    >>> agent.probabilities.round(4).tolist()
    [0.532, 0.468]
    """

    families = ("bernoulli",)
    needs_horizon = True

    def __init__(
        self,
        n_arms: int,
        gamma: float | None = None,
        alpha: float | None = None,
        changes: int = 1,
        **setting: Unpack[Setting],
    ) -> None:
        self.needs_horizon = gamma is None or alpha is None
        super().__init__(n_arms, **setting)
        self.changes = expected_changes(changes)
        if gamma is None:
            complexity = (self.changes + 1) * log(self.n_arms * self.horizon) + e
            gamma = min(1.0, sqrt(self.n_arms * complexity / ((e - 1) * self.horizon)))
        self.gamma = checks.number("gamma", gamma, 1e-100, 1)
        self.alpha = checks.number("alpha", 1 / self.horizon if alpha is None else alpha, 1e-100, 1)
        # A weight is what all arms have in common plus the arm's own part, so sharing is one sum.
        self.common = 1.0
        self.own = SumTree(self.n_arms, 0.0)

    def total(self) -> float:
        return self.own.total + self.n_arms * self.common

    def probability(self, arm: int) -> float:
        share = float(self.own.weights[arm] + self.common) / self.total()
        return (1 - self.gamma) * share + self.gamma / self.n_arms

    def choose(self) -> int:
        if self.rng.random() * self.total() < (1 - self.gamma) * self.own.total:
            return self.own.draw(self.rng)
        return self.random_arm()

    def learn(self, arm: int, reward: float) -> None:
        exponent = self.gamma * reward / (self.propensity(arm) * self.n_arms)
        own, shared = self.own.weights[arm], e * self.alpha / self.n_arms * self.total()
        if exponent > 0:
            self.own.set(arm, own + (own + self.common) * expm1(min(exponent, LARGEST_EXPONENT)))
        self.common += shared
        if self.total() > 1e100:
            self.normalise()

    def normalise(self) -> None:
        total = self.total()
        self.common /= total
        for arm in range(self.n_arms):
            self.own.weights[arm] /= total
        self.own.add_up()
