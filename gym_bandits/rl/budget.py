"""The environment that a learner trains on: a fixed number of pulls of a hidden bandit."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from gym_bandits.core import checks
from gym_bandits.core.contexts.kinds import Shape, check_values, clean_context, clean_shape
from gym_bandits.core.plain import OBSERVATION
from gym_bandits.envs.adapter import Observation, check_options, observation_space
from gym_bandits.errors import InputError

_NOT_PLAYING = "This learner is trained by act() and observe(), not by learn()."


class StopTraining(BaseException):
    """Ends training from inside `step`. Not an Exception, so `except Exception` lets it pass."""


@dataclass
class Budget:
    """The pulls made so far, and where the next reward comes from.

    `context` is the coming round's. Whoever owns the bandit replaces it before `pull` returns.
    """

    pull: Callable[[int], float] | None = None
    context: Observation | None = None
    used: int = 0
    is_shared: bool = True  # by the copies of an environment
    lock: threading.Lock = field(default_factory=threading.Lock)  # a learner may use threads

    def __deepcopy__(self, memo: object) -> "Budget":
        return self if self.is_shared else replace(self)

    def __reduce__(self) -> NoReturn:
        raise InputError(
            "A learner and its environment cannot be pickled, since pulls made in another process "
            "would not count. Use copy.deepcopy(env) for more environments, and save the model."
        )


class BudgetEnv(gym.Env[Observation, np.int64]):
    """Looks like a `BanditEnv`, but no reset or seed reaches the bandit, and no means show."""

    def __init__(
        self,
        n_arms: int,
        horizon: int,
        reward_range: tuple[float, float] | None = None,
        pull_episodes: bool = False,
        context_shape: int | Shape | None = None,
    ) -> None:
        self.terminates = checks.flag("pull_episodes", pull_episodes)
        self.n_arms = checks.integer("n_arms", n_arms, 1, checks.MAX_ARMS)
        self.horizon = checks.rounds("horizon", horizon)
        self.reward_range = checks.interval("reward_range", reward_range or (-np.inf, np.inf))
        self.action_space = gym.spaces.Discrete(self.n_arms)
        self.context_shape = None if context_shape is None else clean_shape(context_shape, n_arms)
        self.observation_space = observation_space(self.context_shape)
        self.budget = Budget(context=None if self.context_shape else OBSERVATION)
        self._shown: tuple[int, Observation] | None = None  # this copy's last round and context

    def take_context(self, obs: object) -> None:
        """Make a caller's observation the coming round's context."""
        if self.context_shape:
            values = clean_context("obs", obs, self.context_shape)
            check_values(values, 0)
            self.budget.context = values.reshape(self.context_shape).copy()

    def observation(self) -> Observation:
        if (context := self.budget.context) is None:
            raise InputError(_NOT_PLAYING)
        self._shown = self.budget.used, context
        return context.copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        check_options(options)
        super().reset(seed=seed)
        return self.observation(), {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        budget = self.budget
        with budget.lock:
            if budget.used == self.horizon:
                raise StopTraining
            if budget.pull is None:
                raise InputError(_NOT_PLAYING)
            if self.context_shape and self._context_is_stale():
                raise InputError(
                    "Another copy of this environment has used the context that this one showed. "
                    "With contexts, train on one environment."
                )
            reward = budget.pull(checks.arm(action, self.n_arms))
            budget.used += 1
            return self.observation(), reward, self.terminates, budget.used == self.horizon, {}

    def _context_is_stale(self) -> bool:
        if self._shown is None or self._shown[0] == self.budget.used:
            return False
        return bool((self._shown[1] != self.budget.context).any())

    def action_masks(self) -> NDArray[np.bool_]:
        """MaskablePPO requires this method. Every arm is allowed."""
        return np.ones(self.n_arms, np.bool_)
