"""Agents that plan with a Beta posterior over each arm's chance of success."""

from math import inf
from typing import Unpack

import numpy as np

from gym_bandits.agents.parts.ties import argmax_chances
from gym_bandits.core.agent import Agent, Setting
from gym_bandits.core.checks import Floats
from gym_bandits.maths.priors import beta_prior
from gym_bandits.maths.selection import Opening, keep_best

Prior = tuple[float, float] | None


class BetaPriorAgent(Agent):
    """Counts `successes` from a Beta(`a`, `b`) prior. A reward r is a success with chance r."""

    families = ("bernoulli",)

    def __init__(self, n_arms: int, prior: Prior, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, **setting)
        self.prior = prior
        self.a, self.b = beta_prior(prior)
        self.successes = np.zeros(self.n_arms, np.int64)

    def learn(self, arm: int, reward: float) -> None:
        self.successes[arm] += reward == 1 or (reward > 0 and self.rng.random() < reward)

    def posterior_mean(self, arm: int) -> float:
        return float((self.a + self.successes[arm]) / (self.a + self.b + self.counts[arm]))


class BetaIndexAgent(BetaPriorAgent):
    """Pulls the arm with the largest `index`, at random among ties."""

    def __init__(self, n_arms: int, prior: Prior, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, prior, **setting)
        # Arms that were never pulled share one index, so a round's cost does not grow with them.
        self.opening = Opening(self.n_arms)
        self.tried = np.zeros(self.n_arms, np.int64)
        self.n_tried = 0

    def index(self, count: int, successes: int) -> float:
        raise NotImplementedError

    @property
    def indices(self) -> Floats:
        return np.array(list(map(self.index, self.counts.tolist(), self.successes.tolist())))

    def choose(self) -> int:
        untried = self.n_arms - self.n_tried
        best = -1, self.index(0, 0) if untried else -inf, untried
        for place in range(self.n_tried):
            arm = self.tried[place]
            index = self.index(self.counts[arm], self.successes[arm])
            best = keep_best(self.rng, best, arm, index, 1)
        return int(best[0]) if best[0] >= 0 else self.opening.next_arm(self.counts, self.rng)

    def _rule_probabilities(self) -> Floats:
        return argmax_chances(self._index_of, self.n_arms, 0.0)

    def _index_of(self, arm: int, unused: float) -> float:
        return self.index(self.counts[arm], self.successes[arm])

    def learn(self, arm: int, reward: float) -> None:
        super().learn(arm, reward)
        if self.counts[arm] == 1:
            self.tried[self.n_tried] = arm
            self.n_tried += 1
