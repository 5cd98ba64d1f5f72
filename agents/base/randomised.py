"""Agents that draw each arm from probabilities which they know."""

from math import exp, inf
from typing import Unpack

import numpy as np

from gym_bandits.core.agent import Agent, Setting
from gym_bandits.core.checks import Floats
from gym_bandits.jit.primitives import WIDTH


class DistributionAgent(Agent):
    """For rules that move every probability in every round. `learn` rewrites `chances`."""

    def __init__(self, n_arms: int, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, **setting)
        self.chances = np.full(self.n_arms, 1 / self.n_arms)

    def probability(self, arm: int) -> float:
        return float(self.chances[arm])

    def choose(self) -> int:
        while True:
            point, arm = self.rng.random(), 0
            while arm + WIDTH < self.n_arms:  # the processor overlaps these stretches' sums
                mass = 0.0
                for place in range(WIDTH):
                    mass += self.chances[arm + place]
                if point < mass:
                    break
                point, arm = point - mass, arm + WIDTH
            for other in range(arm, min(arm + WIDTH, self.n_arms)):
                point -= self.chances[other]
                arm += int(point >= 0)  # counting, unlike leaving early, needs no branch
            if point < 0:  # rounding can leave the sum just short
                return arm

    def set_softmax(self, scores: Floats, rate: float, mass: float) -> None:
        """Share `mass` among the arms, in proportion to exp(rate · score)."""
        top, total = -inf, 0.0
        for arm in range(self.n_arms):
            top = max(top, scores[arm])
        for arm in range(self.n_arms):
            self.chances[arm] = exp(rate * (scores[arm] - top))
            total += self.chances[arm]
        share = mass / total
        for arm in range(self.n_arms):
            self.chances[arm] *= share
