"""Agents that compare each arm with the best sample mean, after one pull of each."""

from math import exp, inf
from typing import Unpack

import numpy as np

from gym_bandits.agents.parts.sum_tree import SumTree
from gym_bandits.agents.parts.ties import argmax_chances, is_opening, opening_chances
from gym_bandits.agents.parts.tournament import Tournament
from gym_bandits.core.agent import Agent, Setting
from gym_bandits.core.checks import Floats
from gym_bandits.maths.exponential_families import family_named
from gym_bandits.maths.selection import Opening


class SmallestIndexAgent(Agent):
    """Pulls the arm with the smallest `index`."""

    def __init__(self, n_arms: int, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, **setting)
        self.kl = family_named(self.family, self.noise_scale)
        self.opening = Opening(self.n_arms)
        self.tournament = Tournament(self.n_arms)

    def index(self, arm: int, best_mean: float) -> float:
        """It must never fall as `best_mean` rises, and be ln n up to the arm's own mean."""
        raise NotImplementedError

    @property
    def indices(self) -> Floats:
        best_mean = float(self.means.max(where=self.counts > 0, initial=-inf))
        return np.array(
            [self.index(arm, best_mean) if n else -inf for arm, n in enumerate(self.counts)]
        )

    def choose(self) -> int:
        arm = self.tournament.leader
        if self.tournament.leader_stays(self.means[arm], self.counts[arm]):
            return arm
        arm = self.opening.next_arm(self.counts, self.rng)
        return arm if arm >= 0 else self.tournament.select(self)

    def _rule_probabilities(self) -> Floats:
        if is_opening(self.opening, self.counts):
            return opening_chances(self.opening, self.counts)
        return argmax_chances(self._negated_index, self.n_arms, float(max(self.means)))

    def _negated_index(self, arm: int, best_mean: float) -> float:
        return -self.index(arm, best_mean)

    def learn(self, arm: int, reward: float) -> None:
        self.tournament.invalidate(self, arm)

    def hold(self, arm: int, limit: int) -> int:
        return self.tournament.hold(float(self.sums[arm]), float(self.counts[arm]), limit)


class ExponentAgent(Agent):
    """Pulls an arm with probability proportional to exp(−`exponent`). Rewards must be bounded."""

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
        """It must never fall as `best_mean` rises, and be 0 up to the arm's own mean."""
        raise NotImplementedError

    def choose(self) -> int:
        arm = self.opening.next_arm(self.counts, self.rng)
        if arm >= 0:
            return arm
        best_mean = self.means[self.best]
        if best_mean < self.floor:
            self.set_floor(2 * self.margin)
        while True:
            arm = self.proposals.draw(self.rng)
            if self.means[arm] == best_mean:
                return arm
            weight = exp(-self.exponent(arm, best_mean))
            if self.rng.random() * self.proposals.weights[arm] < weight:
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

    def _rule_probabilities(self) -> Floats:
        if is_opening(self.opening, self.counts):
            return opening_chances(self.opening, self.counts)
        weights, total, best_mean = np.empty(self.n_arms), 0.0, max(self.means)
        for arm in range(self.n_arms):
            weights[arm] = exp(-self.exponent(arm, best_mean))
            total += weights[arm]
        return weights / total
