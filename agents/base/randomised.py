"""Agents that draw each arm from probabilities which they know, and weights to draw from."""

from math import exp, expm1, inf
from typing import Unpack

import numpy as np

from gym_bandits.agents.parts.sum_tree import SumTree
from gym_bandits.core.agent import Agent, Setting
from gym_bandits.core.checks import Floats
from gym_bandits.core.seeding import randint
from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.primitives import WIDTH, not_inlined, unlikely
from gym_bandits.maths.special import quick_exp

LARGEST_EXPONENT = 200.0


class DistributionAgent(Agent):
    """An agent that moves every probability in every round. `learn` rewrites `chances`."""

    def __init__(self, n_arms: int, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, **setting)
        self.chances = np.full(self.n_arms, 1 / self.n_arms)

    def probability(self, arm: int) -> float:
        return float(self.chances[arm])

    def choose(self) -> int:
        while True:
            point, arm = self.rng.random(), 0
            while arm + WIDTH < self.n_arms:  # the processor overlaps these blocks' sums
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


@compiled
class ExponentialWeights:
    """Weights exp(rate · score), which neither overflow nor forget an arm that fell far behind."""

    def __init__(self, n_arms: int, rate: float, initial: float = 0.0) -> None:
        self.rate = rate
        self.scores = np.full(n_arms, initial)
        self.base = initial  # the score whose weight is 1
        self.tree = SumTree(n_arms, 1.0)

    def share(self, arm: int) -> float:
        """The arm's weight, as a part of the total."""
        return float(self.tree.weights[arm] / self.tree.total)

    def draw(self, rng: np.random.Generator) -> int:
        return self.tree.draw(rng)

    def add(self, arm: int, score: float) -> None:
        self.set(arm, score + self.scores[arm])

    def set(self, arm: int, score: float) -> None:
        self.scores[arm] = score
        exponent = self.rate * (score - self.base)
        self.tree.set(arm, quick_exp(min(exponent, LARGEST_EXPONENT)))
        if unlikely(exponent > LARGEST_EXPONENT or self.tree.total < 1e-80):
            self.set_rate(self.rate)

    @not_inlined
    def set_rate(self, rate: float) -> None:
        """Recompute every weight."""
        self.rate, self.base = rate, max(self.scores)
        for arm in range(len(self.scores)):
            self.tree.weights[arm] = exp(rate * (self.scores[arm] - self.base))
        self.tree.add_up()


@compiled
class SharedWeights:
    """Weights that each gain a part of the total in every round, in O(log K).

    A weight is what all arms have in common plus the arm's own part, so sharing is one sum.
    """

    def __init__(self, n_arms: int) -> None:
        self.n_arms = n_arms
        self.common = 1.0
        self.own = SumTree(n_arms, 0.0)

    def total(self) -> float:
        return self.own.total + self.n_arms * self.common

    def share(self, arm: int) -> float:
        return float(self.own.weights[arm] + self.common) / self.total()

    def draw(self, rng: np.random.Generator, uniform: float) -> int:
        """An arm drawn uniformly with probability `uniform`, and otherwise by its weight."""
        if rng.random() * self.total() < (1 - uniform) * self.own.total:
            return self.own.draw(rng)
        return randint(rng, self.n_arms)

    def update(self, arm: int, exponent: float, part: float) -> None:
        """Multiply the arm's weight by exp(exponent ≥ 0); add `part` of the old total to all."""
        own, shared = self.own.weights[arm], part * self.total()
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
