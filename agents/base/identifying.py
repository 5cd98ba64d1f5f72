"""Agents whose aim is to name the best arm, whatever they earn meanwhile."""

from math import inf
from typing import Unpack

import numpy as np

from gym_bandits.core.agent import Agent, Setting
from gym_bandits.maths.selection import argmax_by_fraction


class IdentifyingAgent(Agent):
    """Adds `recommend`, which names the arm with the largest `recommendation_score`."""

    def __init__(self, n_arms: int, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, **setting)
        self.tie_break = self.rng.random()  # drawn now, so that `recommend` changes nothing

    def recommend(self) -> int:
        """The arm that now seems best. Asking changes nothing, and ties are broken at random."""
        scores = np.empty(self.n_arms)
        for arm in range(self.n_arms):
            scores[arm] = self.recommendation_score(arm)
        return argmax_by_fraction(scores, self.tie_break)

    def recommendation_score(self, arm: int) -> float:
        return float(self.means[arm]) if self.counts[arm] > 0 else -inf

    def _begin_run(self, seed: int) -> None:
        super()._begin_run(seed)
        self.tie_break = self.rng.random()
