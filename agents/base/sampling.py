"""Agents that pull the arm with the largest random draw."""

from typing import Any, Unpack

import numpy as np

from gym_bandits.agents.parts import challengers
from gym_bandits.agents.parts.perturbation import PerturbedMeans
from gym_bandits.agents.parts.student_thinning import StudentSampler
from gym_bandits.agents.parts.thinning import ThinnedSampler
from gym_bandits.agents.parts.ties import is_opening, opening_chances
from gym_bandits.core import checks
from gym_bandits.core.agent import Agent, Setting
from gym_bandits.core.checks import Floats
from gym_bandits.errors import UnsuitableError
from gym_bandits.maths.posteriors import (
    BetaPosterior,
    GammaPosterior,
    GaussianPosterior,
    Posterior,
    RatePosterior,
    StudentPosterior,
)
from gym_bandits.maths.selection import Opening


class SamplingAgent(Agent):
    """Draws from a `posterior`. If its prior is improper, each arm is first pulled once."""

    def __init__(self, n_arms: int, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, **setting)
        self.opening = Opening(self.n_arms)

    def use_posterior(self, posterior: Posterior) -> None:
        """A subclass's `__init__` must call this."""
        sampler = StudentSampler if isinstance(posterior, StudentPosterior) else ThinnedSampler
        self.posterior, self.sampler = posterior, sampler(self.n_arms)

    def choose(self) -> int:
        arm = self.opening.next_arm(self.counts, self.rng) if self.posterior.improper else -1
        return arm if arm >= 0 else self.sampler.best(self.posterior, self.rng)

    def _rule_probabilities(self) -> Floats:
        if self.posterior.improper and is_opening(self.opening, self.counts):
            return opening_chances(self.opening, self.counts)
        return self.posterior.win_chances()

    def learn(self, arm: int, reward: float) -> None:
        self.posterior.update(arm, reward, self.rng)
        self.sampler.invalidate(self.posterior, arm)

    def invalidate(self, arm: int, expired: int) -> None:
        """Report that `arm` gained a reward in `posterior`, and `expired` (or −1) lost one."""
        if expired >= 0 and expired != arm:
            if expired == self.sampler.leader:  # its bound holds only while it loses no weight
                self.sampler.find_leader(self.posterior)
            self.sampler.invalidate(self.posterior, expired)
        self.sampler.invalidate(self.posterior, arm)

    def _is_branch_free(self) -> bool:
        return False

    def hold(self, arm: int, limit: int) -> int:
        return self.sampler.hold(self.posterior, arm, limit)

    def receive_many(self, arm: int, pulls: int, successes: float) -> None:
        self._count_pulls(arm, pulls, successes)
        self.posterior.add(arm, pulls, successes)
        self.sampler.invalidate(self.posterior, arm)


class PerturbedAgent(Agent):
    """Pulls each arm once, then the best mean of its rewards and of fresh fair coin flips."""

    def __init__(self, n_arms: int, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, **setting)
        self.opening = Opening(self.n_arms)
        self.perturbed = PerturbedMeans(self.n_arms)

    def flips(self, count: int) -> int:
        """How many coins are added to so many rewards."""
        raise NotImplementedError

    def choose(self) -> int:
        arm = self.opening.next_arm(self.counts, self.rng)
        return arm if arm >= 0 else self.perturbed.best(self.rng)

    def _rule_probabilities(self) -> Floats:
        if is_opening(self.opening, self.counts):
            return opening_chances(self.opening, self.counts)
        return self.perturbed.win_chances()

    def learn(self, arm: int, reward: float) -> None:
        coins = self.flips(self.counts[arm])
        self.perturbed.set(arm, self.sums[arm], coins, float(self.counts[arm] + coins))


def setting_for(setting: Setting, prior: Any, learn_variance: bool) -> Setting:
    """The setting, with any rewards taken as Gaussian if their variance is to be learnt."""
    if not checks.flag("learn_variance", learn_variance):
        return setting
    ends = setting.get("reward_range")
    bounded = ends is not None and np.isfinite(checks.interval("reward_range", ends)).all()
    if prior is None and (bounded or setting.get("family") in ("bernoulli", "poisson")):
        raise UnsuitableError(
            "Bounded and Poisson rewards can repeat, and learn_variance=True would then take an "
            "arm's variance for 0. Leave it out, or give prior=(mean, weight, shape, scale)."
        )
    return {**setting, "family": "gaussian"}


def posterior_for(agent: Agent, prior: Any, learn_variance: bool) -> Posterior:
    """The posterior for the agent's rewards."""
    if learn_variance:
        return StudentPosterior(agent.n_arms, prior)
    if agent.family == "gaussian":
        return GaussianPosterior(agent.n_arms, agent.noise_scale, prior)
    kinds = {"bernoulli": BetaPosterior, "poisson": GammaPosterior, "exponential": RatePosterior}
    return kinds[agent.family](agent.n_arms, prior)


def top_two_posterior(agent: Agent) -> challengers.ChallengerSampler:
    """A posterior, from a uniform or a flat prior, that draws a `winner` and its `challenger`."""
    if agent.family == "bernoulli":
        return challengers.BetaChallengerSampler(agent.n_arms)
    return challengers.GaussianChallengerSampler(agent.n_arms, agent.noise_scale)
