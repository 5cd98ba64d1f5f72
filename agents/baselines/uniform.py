"""Uniform play."""

from gym_bandits.agents.base import Agent, compiled


@compiled
class Uniform(Agent):
    """The baseline that learns nothing.

    Rule: pull an arm uniformly at random.

    Assumes: nothing.

    Guarantee: regret is T times the average gap.

    >>> Uniform(n_arms=4).probabilities.tolist()
    [0.25, 0.25, 0.25, 0.25]
    """

    def choose(self) -> int:
        return self.random_arm()

    def probability(self, arm: int) -> float:
        return 1 / self.n_arms
