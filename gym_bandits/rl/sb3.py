"""Stable-Baselines3's algorithms as agents. SB3 itself is imported only when one is built."""

import copy
import functools
import importlib.util
import sys
from collections.abc import Callable
from typing import Any

import gymnasium as gym

from gym_bandits.core import checks
from gym_bandits.core.specs import check_keywords, keywords
from gym_bandits.errors import InputError
from gym_bandits.rl.budget import BudgetEnv
from gym_bandits.rl.learner import Learner


def require_sb3(user: str) -> None:
    if importlib.util.find_spec("stable_baselines3") is None:
        raise InputError(
            f"{user} needs Stable-Baselines3. Install it with: pip install 'gymnasium-bandits[sb3]'"
        )


class SB3Learner(Learner):
    """An SB3 or sb3-contrib algorithm class, with its own defaults. `model` is the SB3 model."""

    def prepare(
        self, train: Any, env: BudgetEnv, seed: int, arguments: dict[str, Any]
    ) -> Callable[[], object]:
        self.model = self.build_model(train, env, seed, arguments)
        return functools.partial(self.model.learn, env.horizon)

    def build_model(
        self, algorithm: Any, env: gym.Env[Any, Any], seed: int, arguments: dict[str, Any]
    ) -> Any:
        from stable_baselines3.common.logger import HumanOutputFormat, Logger

        if "env" in arguments:
            raise InputError(f"{self.name} cannot set env=; it is given to the agent.")
        policy = next(iter(algorithm.policy_aliases), "MlpPolicy")
        # A copy, because SB3 writes into policy_kwargs.
        arguments = {"policy": policy, "device": "cpu", **copy.deepcopy(arguments)}
        check_keywords(self.name, algorithm, [*arguments, "env", "seed"])
        _check_numbers(algorithm, arguments)
        try:
            model = algorithm(env=env, seed=seed, **arguments)
        except (AssertionError, TypeError, ValueError) as error:
            raise InputError(
                f"{self.name} cannot be built for a bandit: {error}. Check its arguments, and "
                "that it supports discrete actions."
            ) from error
        if not model.tensorboard_log:  # SB3's own logger leaves an empty folder for each run
            model.set_logger(Logger(None, [HumanOutputFormat(sys.stdout)] if model.verbose else []))
        return model


def _check_numbers(algorithm: Any, arguments: dict[str, Any]) -> None:
    """SB3 takes a NaN or a negative rate, and trains on as if nothing were wrong."""
    for name, parameter in keywords(algorithm)[0].items():
        value = arguments.get(name)
        plain = parameter.annotation in (int, float) and name not in ("gradient_steps", "seed")
        if name in arguments and (plain or isinstance(value, float)):
            if parameter.annotation is int:
                arguments[name] = checks.integer(name, value)
            else:
                checks.number(name, value, 0, 1 if name in ("gamma", "gae_lambda") else 1e100)
