"""Agents whose aim is to name the best arm, whatever they earn meanwhile."""

from math import inf
from typing import Unpack

from gym_bandits.core.agent import Agent, Setting


class IdentifyingAgent(Agent):
    """Adds `recommend`, which names the arm with the largest `recommendation_score`."""

    def __init__(self, n_arms: int, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, **setting)
        self.tie_break = self.rng.random()  # drawn now, so that `recommend` changes nothing

    def recommend(self) -> int:
        """The arm that now seems best. Asking changes nothing, and ties are broken at random."""
        top, tied = -inf, 0
        for arm in range(self.n_arms):
            score = self.recommendation_score(arm)
            if score >= top:
                top, tied = score, tied + 1 if score == top else 1
        arm, to_pass = -1, int(self.tie_break * tied)
        while to_pass >= 0:
            arm += 1
            to_pass -= int(self.recommendation_score(arm) == top)
        return arm

    def recommendation_score(self, arm: int) -> float:
        return float(self.means[arm]) if self.counts[arm] > 0 else -inf

    def _begin_run(self, seed: int) -> None:
        super()._begin_run(seed)
        self.tie_break = self.rng.random()
