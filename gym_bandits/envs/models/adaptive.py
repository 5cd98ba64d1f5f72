"""Adversaries who watch the player."""

import copy
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.recipe import Recipe
from gym_bandits.core.restarting import RebuiltAgent, restarts_compiled
from gym_bandits.core.seeding import randint
from gym_bandits.envs.models.stochastic import DEFAULT_ARMS
from gym_bandits.errors import InputError, UnsuitableError
from gym_bandits.jit.compiling import compiled

PLAYER = "player"


@compiled
class Shadow(Bandit):
    """An adversary who predicts the player with its own copy of an agent.

    The copy, built from `against` (a spec, a class or a factory), is fed the player's pulls and
    rewards. Each round the arm that it picks pays 0, and every other arm pays 1. So a deterministic
    agent earns nothing against its own shadow, and a randomised one escapes: the copy has a random
    stream of its own. In a study, `against="player"` copies whichever agent is playing.

    The copy picks before the player does, so `means` is always 0 on its pick and 1 on the others.

    Regret: against the best arm of the table that this play brought about. Had the player kept to
    that arm, the table would have been another.

    >>> import gymnasium as gym
    >>> env = gym.make("Bandit-Shadow-v0", against="ucb1", n_arms=3)
    >>> _ = env.reset()
    >>> sorted(env.means.tolist())
    [0.0, 1.0, 1.0]
    """

    _draws_alike = True

    def __init__(
        self,
        against: Any = "ucb1",
        n_arms: int = DEFAULT_ARMS,
        *,
        horizon: int | None = None,
        shuffle: bool = False,
    ) -> None:
        n_arms = checks.integer("n_arms", n_arms, 2, checks.MAX_ARMS)
        super().__init__(np.ones(n_arms), horizon=horizon, shuffle=shuffle)
        self.awaits_player = isinstance(against, str) and against == PLAYER
        self.shadow = _copy_of(Recipe.of("uniform" if self.awaits_player else against), self)
        self.pick = 0
        self.caught = 0  # the rounds in which the player pulled the pick
        self.zeros = np.zeros(n_arms, np.int64)  # the rounds in which each arm paid nothing

    def _facing(self, recipe: Recipe, settings: Any) -> Bandit:
        if not self.awaits_player:
            return self
        faced = copy.deepcopy(self)
        faced.awaits_player, faced.shadow = False, _copy_of(recipe, self)
        return faced

    def start(self) -> None:
        if self.awaits_player:
            raise InputError(
                'Only a study knows who the "player" is. In your own loop, name the agent, as in '
                'against="ucb1".'
            )
        self.shadow._begin_run(randint(self.rng, 2**32))
        self.predict()

    def predict(self) -> None:
        self.means[self.pick] = 1.0
        self.pick = self.shadow._checked_choice()
        self.means[self.pick] = 0.0

    def reward(self, arm: int) -> float:
        return float(self.means[arm])

    def advance(self, arm: int, reward: float) -> None:
        self.zeros[self.pick] += 1
        self.caught += arm == self.pick
        if self.t < self.horizon:  # an agent that plans to the horizon has no move past it
            self.shadow._take_reward(arm, reward, self.shadow._propensity_now(arm))
            self.predict()

    def _regrets(self) -> tuple[float, float, int]:
        if not self._settles_itself:  # a subclass moves the means in its own way
            return super()._regrets()
        return float(self.caught - min(self.zeros)), float(self.caught), self.t - self.caught


def _copy_of(recipe: Recipe, bandit: Bandit) -> Any:
    agent = recipe.build(bandit, 0)
    if not restarts_compiled(recipe, bandit, agent):
        agent = RebuiltAgent(recipe, bandit)
        _check_follows(recipe.label, copy.copy(agent))
    return agent


def _check_follows(label: str, trial: RebuiltAgent) -> None:
    """A shadow must learn from pulls that it did not choose, which an RL learner cannot."""
    trial._begin_run(0)
    other = (trial._checked_choice() + 1) % trial.n_arms
    try:
        trial._take_reward(other, 1.0, 0.0)
    except Exception as error:
        raise UnsuitableError(
            f"{label} cannot be a shadow, since it fails to observe an arm that it did not choose "
            f'({error}). Choose another agent, such as against="ucb1".'
        ) from error
