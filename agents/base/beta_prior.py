"""Agents that plan with a Beta posterior over each arm's chance of success."""

from typing import Unpack

import numpy as np

from gym_bandits.core.agent import Agent, Setting
from gym_bandits.maths.posteriors import beta_prior


class CoinAgent(Agent):
    """Counts `successes` from a Beta(`a`, `b`) prior. A reward r is one with probability r."""

    families = ("bernoulli",)

    def __init__(
        self, n_arms: int, prior: tuple[float, float] | None, **setting: Unpack[Setting]
    ) -> None:
        super().__init__(n_arms, **setting)
        self.prior = prior
        self.a, self.b = beta_prior(prior)
        self.successes = np.zeros(self.n_arms, np.int64)

    def learn(self, arm: int, reward: float) -> None:
        self.successes[arm] += reward == 1 or (reward > 0 and self.rng.random() < reward)

    def posterior_mean(self, arm: int) -> float:
        return float((self.a + self.successes[arm]) / (self.a + self.b + self.counts[arm]))
