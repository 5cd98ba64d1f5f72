"""KL Maillard sampling."""

from math import exp
from typing import Unpack

import numpy as np

from gym_bandits.agents.parts.opening import Opening
from gym_bandits.agents.parts.sum_tree import SumTree
from gym_bandits.core.agent import Agent, Setting
from gym_bandits.core.checks import Floats
from gym_bandits.jit.compiling import compiled
from gym_bandits.maths.divergences import bernoulli_kl


@compiled
class KLMaillard(Agent):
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

    def __init__(self, n_arms: int, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, **setting)
        self.opening = Opening(self.n_arms)
        self.best = 0
        self.runner_up = 0.0  # at least every other arm's mean
        # The best mean moves every weight in every round. So arms are proposed by their larger
        # weights at a fixed `floor` under it, and accepted with the ratio of the two.
        self.proposals = SumTree(self.n_arms, 1.0)
        self.floor = 0.0
        self.margin = 0.1
        self.rejections = 0

    def exponent(self, arm: int, best_mean: float) -> float:
        if self.means[arm] >= best_mean:
            return 0.0
        return float(self.counts[arm] * bernoulli_kl(self.means[arm], best_mean))

    def choose(self) -> int:
        arm = self.opening.due(self.counts, self.rng)
        if arm >= 0:
            return arm
        best_mean = self.means[self.best]
        if best_mean < self.floor:
            self.set_floor(2 * self.margin)
        while True:
            arm = self.proposals.draw(self.rng)
            if self.means[arm] == best_mean:
                return arm
            if self.rng.random() * self.proposals.weights[arm] < exp(
                -self.exponent(arm, best_mean)
            ):
                return arm
            self.rejections += 1
            if self.rejections > self.n_arms:
                self.set_floor(self.margin / 2)

    def set_floor(self, margin: float) -> None:
        self.margin, self.rejections = min(max(margin, 1e-9), 1.0), 0
        self.floor = self.means[self.best] - self.margin
        for arm in range(self.n_arms):
            self.proposals.weights[arm] = exp(-self.exponent(arm, self.floor))
        self.proposals.add_up()

    def learn(self, arm: int, reward: float) -> None:
        if self.means[arm] < self.floor or self.proposals.weights[arm] < 1:
            self.proposals.set(arm, exp(-self.exponent(arm, self.floor)))
        if arm != self.best:
            self.compare(arm)
        elif self.means[arm] < self.runner_up:
            self.runner_up = 0.0
            for other in range(self.n_arms):
                if other != self.best:
                    self.compare(other)

    def compare(self, arm: int) -> None:
        self.runner_up = max(self.runner_up, min(self.means[arm], self.means[self.best]))
        if self.means[arm] > self.means[self.best]:
            self.best = arm

    @property
    def probabilities(self) -> Floats:
        weights = (self.counts == 0).astype(np.float64)
        if not weights.any():
            best_mean = self.means.max()
            weights = np.exp([-self.exponent(arm, best_mean) for arm in range(self.n_arms)])
        probabilities: Floats = weights / weights.sum()
        return probabilities
