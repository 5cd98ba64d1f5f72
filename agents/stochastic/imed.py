"""IMED."""

from math import inf, log
from typing import Unpack

import numpy as np

from gym_bandits.agents.parts.opening import Opening
from gym_bandits.agents.parts.tournament import Tournament
from gym_bandits.core.agent import Agent, Setting
from gym_bandits.core.checks import Floats
from gym_bandits.jit.compiling import compiled
from gym_bandits.maths import families


@compiled
class IMED(Agent):
    """Pull the arm with the least evidence against it.

    Rule: pull each arm once, then the smallest n KL(mean, best mean) + ln n.

    Paper: Honda & Takemura (2015), Non-asymptotic analysis of a new bandit algorithm for
    semi-bounded rewards. This is its parametric form: bounded rewards use the Bernoulli divergence.

    Assumes: fixed arms with bounded, Gaussian, Poisson or exponential rewards.

    Guarantee: on Bernoulli arms, regret / ln T tends to Σ Δ / KL(μ, μ*), the Lai-Robbins constant.

    >>> agent = IMED(n_arms=2, seed=0)
    >>> for arm, reward in [(0, 0.5)] * 10 + [(1, 0.0)] * 2:
    ...     agent.observe(arm, reward)
    >>> agent.indices.round(3).tolist(), agent.act()  # ln 10, and 2 ln 2 + ln 2
    ([2.303, 2.079], 1)
    """

    families = ("bernoulli", "gaussian", "poisson", "exponential")
    leaps = True

    def __init__(self, n_arms: int, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, **setting)
        self.kl = families.named(self.family, self.noise_scale)
        self.opening = Opening(self.n_arms)
        self.tournament = Tournament(self.n_arms)

    def index(self, arm: int, best_mean: float) -> float:
        """It never falls as `best_mean` rises, and is ln n up to the arm's own mean."""
        count, mean = float(self.counts[arm]), float(self.means[arm])
        evidence = count * self.kl.divergence(mean, best_mean) if mean < best_mean else 0.0
        return evidence + log(count)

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
        arm = self.opening.due(self.counts, self.rng)
        return arm if arm >= 0 else self.tournament.contest(self)

    def learn(self, arm: int, reward: float) -> None:
        self.tournament.changed(self, arm)

    def hold(self, arm: int, limit: int) -> int:
        return self.tournament.hold(float(self.sums[arm]), float(self.counts[arm]), limit)
