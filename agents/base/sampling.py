"""Agents that pull the arm with the largest draw from a posterior."""

from typing import Unpack

from gym_bandits.agents.parts.opening import Opening
from gym_bandits.agents.parts.thinning import ThinnedSampler
from gym_bandits.core.agent import Agent, Setting
from gym_bandits.maths.posteriors import Posterior


class SamplingAgent(Agent):
    """A subclass only sets `posterior`. If its prior is improper, each arm is first pulled once."""

    posterior: Posterior

    def __init__(self, n_arms: int, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, **setting)
        self.opening = Opening(self.n_arms)
        self.sampler = ThinnedSampler(self.n_arms)

    def choose(self) -> int:
        arm = self.opening.due(self.counts, self.rng) if self.posterior.improper else -1
        return arm if arm >= 0 else self.sampler.best(self.posterior, self.rng)

    def learn(self, arm: int, reward: float) -> None:
        self.posterior.update(arm, reward, self.rng)
        self.sampler.changed(self.posterior, arm)

    def _is_branch_free(self) -> bool:
        return False

    def hold(self, arm: int, limit: int) -> int:
        return self.sampler.hold(self.posterior, arm, limit)

    def receive_many(self, arm: int, pulls: int, successes: float) -> None:
        self._count_pulls(arm, pulls, successes)
        self.posterior.add(arm, pulls, successes)
        self.sampler.changed(self.posterior, arm)
