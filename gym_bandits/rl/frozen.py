"""A trained SB3 model as an agent that no longer learns."""

import contextlib
import copy
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cloudpickle
import gymnasium as gym
import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.contexts.kinds import Shape
from gym_bandits.core.plain import OBSERVATION
from gym_bandits.core.seeding import clean_seed
from gym_bandits.envs.wrappers import ArmStatistics, LastPull
from gym_bandits.errors import InputError, UnsuitableError
from gym_bandits.rl.budget import BudgetEnv
from gym_bandits.rl.randomness import PrivateRandomness

Env = gym.Env[Any, Any]


@dataclass(frozen=True)
class Trained:
    """What is kept of a model."""

    policy: Any
    exploration_rate: float  # DQN and QR-DQN sample in the model, not in the policy
    # SB3 saves no VecNormalize with a model, but it does save the observations that it saw last.
    had_normaliser: bool | None  # None if unknown
    last_obs: Any


def freeze(model: Any) -> Callable[..., "Frozen"]:
    """A factory of agents that play the model's policy as it is now."""
    normaliser = model.get_vec_normalize_env()
    if normaliser is not None and normaliser.norm_obs:
        raise InputError(
            "This model was trained on observations from VecNormalize, which a benchmark does not "
            "reproduce. Train it with norm_obs=False."
        )
    # Off-policy models always keep an original observation, and others only behind VecNormalize.
    # ARS is neither kind: its last observation tells nothing.
    off_policy, on_policy = hasattr(model, "replay_buffer"), hasattr(model, "rollout_buffer")
    has_original = normaliser is None and model._last_original_obs is not None
    trained = Trained(
        model.policy,
        getattr(model, "exploration_rate", 0.0),
        had_normaliser=None if has_original and off_policy else has_original,
        last_obs=model._last_obs if has_original and (off_policy or on_policy) else None,
    )
    # Torch cannot deepcopy a policy that has just been trained, but it can pickle one.
    return functools.partial(Frozen, cloudpickle.loads(cloudpickle.dumps(trained)))


def is_frozen(factory: object) -> bool:
    return getattr(factory, "func", None) is Frozen


def _is_raw(obs: Any, env: Env, space: gym.Space[Any], n_arms: int) -> bool | None:
    """Whether `env` could have shown this batch of observations; None if that is unknown."""
    if not isinstance(obs, np.ndarray):
        return None
    if getattr(env.unwrapped, "context_shape", None):
        # A context may hold any numbers, but VecNormalize turns them into float32.
        return obs.dtype == np.float64 if space.dtype == np.float64 else None
    if isinstance(env, BudgetEnv):
        return bool((obs == OBSERVATION).all())
    if type(env) in (LastPull, ArmStatistics):
        pulls, time = obs[:, :n_arms], obs[:, -1]
        adds_up = (pulls >= 0).all() and np.allclose(pulls.sum(axis=1), time)
        return bool(adds_up or np.isin(pulls, (0, 1)).all())
    return None if all(row in env.observation_space for row in obs) else False


class Frozen:
    """Shows a policy the observations that it was trained on, rebuilt from the observed pulls.

    `wrapper` is what turned a bandit environment into the policy's. `LastPull`, `ArmStatistics`
    and none at all are recognised by their observation spaces.
    """

    def __init__(
        self,
        trained: Trained,
        /,
        *,
        n_arms: int,
        horizon: int,
        seed: int | None = None,
        reward_range: tuple[float, float] | None = None,
        wrapper: Callable[[Env], Env] | None = None,
        deterministic: bool = True,
        pull_episodes: bool = False,
        context_shape: int | Shape | None = None,
        context_kind: str | None = None,
    ) -> None:
        self.policy = policy = trained.policy
        self.deterministic = checks.flag("deterministic", deterministic)
        self.exploration_rate = 0.0 if deterministic else trained.exploration_rate
        self.inner = inner = BudgetEnv(n_arms, horizon, reward_range, pull_episodes, context_shape)
        self.context_shape, inner.budget.is_shared = inner.context_shape, False
        if self.context_shape == policy.observation_space.shape and not (context_kind or wrapper):
            # Without a kind, these are the observations of the caller's own wrappers.
            inner.observation_space = policy.observation_space
        candidates: list[Env] = (
            [wrapper(inner)] if wrapper else [inner, LastPull(inner), ArmStatistics(inner)]
        )
        spaces = policy.action_space, policy.observation_space
        fitting = [env for env in candidates if (env.action_space, env.observation_space) == spaces]
        if not fitting:
            shown = f" with contexts of shape {self.context_shape}" if self.context_shape else ""
            raise UnsuitableError(
                f"The model acts in {spaces[0]} and observes {spaces[1]}, which does not fit a "
                f"bandit of {n_arms} arms{shown}. Use as many arms as in training, and contexts of "
                "the same shape. Name any wrapper of your own: (model, {'wrapper': MyWrapper})."
            )
        self.env = fitting[0]
        raw = _is_raw(trained.last_obs, self.env, spaces[1], n_arms)
        if raw is False or (raw is None and trained.had_normaliser):
            raise InputError(
                "This model seems to have been trained on observations from VecNormalize, which a "
                "benchmark does not reproduce. Train it with norm_obs=False. If you did, load it "
                "with env= set to that VecNormalize."
            )
        seed = clean_seed(seed) % 2**32
        self.randomness = contextlib.nullcontext() if deterministic else PrivateRandomness(seed)
        self.actions = copy.deepcopy(self.env.action_space)
        self.actions.seed(seed)
        self.obs: Any = None if self.context_shape else self.env.reset()[0]
        self.memory = None
        self.pending: list[tuple[int, float]] = []  # pulls that the wrappers have not seen

    def act(self, obs: object = None) -> int:
        if self.context_shape:
            self.inner.take_context(obs)
            if self.obs is None:
                self.obs = self.env.reset()[0]
            elif not self.pending:
                self.obs = _current_observation(self.env)
            self._step_wrappers()
        with self.randomness:
            if self.exploration_rate and np.random.rand() < self.exploration_rate:  # noqa: NPY002
                return int(self.actions.sample())
            arm, self.memory = self.policy.predict(
                self.obs, self.memory, deterministic=self.deterministic
            )
        return int(arm)

    def observe(self, arm: int, reward: float, context: object = None) -> None:
        """Add a pull to the history, which holds no contexts."""
        pull = checks.arm(arm, self.inner.n_arms), checks.number("A reward", reward)
        self.pending.append(pull)
        if not self.context_shape:  # else the step needs the next context, which `act` brings
            self._step_wrappers()

    def _step_wrappers(self) -> None:
        budget, pulls, self.pending = self.inner.budget, self.pending, []
        for arm, reward in pulls:
            budget.pull = functools.partial(_pay, reward)
            self.obs = self.env.step(arm)[0]
            budget.used %= self.inner.horizon
            if self.inner.terminates or not budget.used:  # a new episode, as in training
                self.obs, self.memory = self.env.reset()[0], None


def _current_observation(env: Env) -> Any:
    """What `env` shows of a new context, before the last pull's reward has arrived."""
    if isinstance(env, BudgetEnv):
        return env.observation()
    if isinstance(env, LastPull | ArmStatistics):
        return env._history.observations(_current_observation(env.env))[0]
    if isinstance(env, gym.ObservationWrapper):
        return env.observation(_current_observation(env.env))
    raise InputError(
        f"{type(env).__name__} shows a new context only in a step, so this model needs each "
        "reward before it acts again. Leave out delay= and batch=, or use an ObservationWrapper."
    )


def _pay(reward: float, arm: int) -> float:
    return reward
