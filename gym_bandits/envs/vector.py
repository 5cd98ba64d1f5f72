"""Many copies of a bandit as one Gymnasium vector environment."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from gym_bandits.core import checks
from gym_bandits.core.checks import Floats, Ints
from gym_bandits.core.plain import OBSERVATION
from gym_bandits.core.seeding import SEED_LIMIT, clean_seed
from gym_bandits.envs import batch
from gym_bandits.envs.adapter import (
    BanditEnv,
    BanditProperties,
    Model,
    Observation,
    ReadOnly,
    check_options,
    read_only,
    reset_needed,
)
from gym_bandits.envs.batch import Flags, batch_of
from gym_bandits.envs.rendering import Frame, render
from gym_bandits.envs.scene import Scene
from gym_bandits.errors import InputError

MAX_ENVS = 1_000_000
_UNSEEDED = -1


class BanditVectorEnv(BanditProperties, gym.vector.VectorEnv[Observation, Any, NDArray[Any]]):
    """What `SyncVectorEnv` gives on `num_envs` `BanditEnv`s, but stepped in one compiled call.

    `means`, `regret` and `dynamic_regret` have a row for each environment. `final_regret` and
    `final_dynamic_regret` keep those of its last finished episode, and are NaN until it has one.

    `autoreset_mode` is "NextStep" by default, but "SameStep" with `episode="pull"`, where every
    second step would otherwise be a reset that pays 0.

    >>> envs = BanditVectorEnv("Bandit-Bernoulli-v0", 2, "SameStep", means=[1, 0], horizon=1)
    >>> _ = envs.reset(seed=0)
    >>> envs.step([0, 1])[1].tolist(), envs.regret.tolist(), envs.final_regret.tolist()
    ([1.0, 0.0], [0.0, 0.0], [0.0, 1.0])
    """

    metadata = {**BanditEnv.metadata, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012
    num_envs = ReadOnly[int](lambda envs: envs._num_envs)

    def __init__(
        self,
        model: Model,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str | None = None,
        *,
        max_episode_steps: int | None = None,
        **arguments: Any,
    ) -> None:
        self._num_envs = size = checks.integer("num_envs", num_envs, 1, MAX_ENVS)
        single = BanditEnv(model, **arguments)
        self._given, self._terminates = single._given, single._terminates
        if autoreset_mode is None:
            autoreset_mode = "SameStep" if self._terminates else "NextStep"
        named = getattr(autoreset_mode, "value", autoreset_mode)
        modes = [mode.value for mode in AutoresetMode]
        self.autoreset_mode = AutoresetMode(checks.one_of("autoreset_mode", named, modes))
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}

        self.bandit, self._n_arms, self._horizon = single.bandit, single.n_arms, single.horizon
        if max_episode_steps not in (None, -1):  # Gymnasium's two ways to say "no limit"
            limit = checks.integer("max_episode_steps", max_episode_steps, 1)
            if not self._terminates:
                self._horizon = min(self._horizon, limit)
        self._reward_range, self.render_mode = single.reward_range, single.render_mode
        self._context_shape = single.context_shape
        self._batch = batch_of(self.bandit, size)
        self.single_action_space = single.action_space
        self.single_observation_space = single.observation_space
        self.action_space = batch_space(single.action_space, size)
        self.observation_space = batch_space(single.observation_space, size)

        self._constants = np.tile(OBSERVATION, (size, 1))
        self._seeds = np.full(size, _UNSEEDED)
        self._episodes = np.zeros(size, np.int64)
        self._pulls_left = np.zeros(size, np.int64)
        self._started = False
        self._ended = np.zeros(size, np.bool_)
        self._finals = np.full((2, size), np.nan)
        # Each action's pulls and total reward, which only rendering needs.
        self._tallies = np.zeros((2, size, self.n_arms if self.render_mode else 0))

    def reset(
        self, *, seed: int | list[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """One seed gives environment i `seed + i`. `options["reset_mask"]` resets only some."""
        check_options(options, "reset_mask")
        chosen, seeds = self._clean_mask(options), self._clean_seeds(seed)
        if not isinstance(seed, list | tuple | np.ndarray | None):
            super().reset(seed=int(seed))
        unseeded = chosen & (seeds == _UNSEEDED) & (self._seeds == _UNSEEDED)
        if unseeded.any():
            seeds[unseeded] = self.np_random.integers(SEED_LIMIT, size=int(unseeded.sum()))
        seeded = chosen & (seeds != _UNSEEDED)
        np.copyto(self._seeds, seeds, where=seeded)
        self._episodes[seeded], self._pulls_left[seeded] = -1, 0
        self._started = bool((self._seeds != _UNSEEDED).all())
        self._begin(chosen)
        return self._observations(), {}

    def _begin(self, chosen: Flags) -> None:
        """What an unseeded `reset` does to each chosen environment."""
        self._ended &= ~chosen
        if self._terminates:
            chosen = chosen & (self._pulls_left == 0)
        if chosen.any():
            self._episodes += chosen
            self._pulls_left[chosen] = self._horizon
            if self.render_mode:
                self._tallies[:, chosen] = 0
            self._play(batch.restart, chosen, self._seeds, self._episodes)

    def _play(self, kernel: Any, *arrays: NDArray[Any]) -> None:
        try:
            self._batch.call(kernel, *arrays)
        except Exception:  # only some copies have moved, so all must be reset
            self._started, self._seeds[:] = False, _UNSEEDED
            raise

    def step(self, actions: Any) -> tuple[Observation, Floats, Flags, Flags, dict[str, Any]]:
        actions = self._clean_actions(actions)
        if not self._started:
            raise reset_needed(None)
        playing, rewards = ~self._ended, np.zeros(self._num_envs)
        if not playing.all():
            if self.autoreset_mode is AutoresetMode.DISABLED:
                raise reset_needed(self.horizon) if not self._pulls_left.all() else _pull_ended()
            self._begin(~playing)
        self._play(batch.pull, playing, actions, rewards)
        self._pulls_left -= playing
        if self.render_mode:
            self._tallies[:, np.arange(self._num_envs), actions] += playing, rewards

        terminated, truncated = playing & self._terminates, self._pulls_left == 0
        if truncated.any():
            self._batch.call(batch.note_regrets, truncated, self._finals)
        self._ended, infos = terminated | truncated, {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._ended.any():
            infos = self._final_infos(self._ended)
            self._begin(self._ended.copy())
        return self._observations(), rewards, terminated, truncated, infos

    def _observations(self) -> Observation:
        if not (shape := self._context_shape):
            return self._constants.copy()
        contexts = np.empty((self._num_envs, *shape))
        self._batch.call(batch.note_contexts, contexts.reshape(self._num_envs, -1))
        return contexts

    def _final_infos(self, ended: Flags) -> dict[str, Any]:
        last = np.empty(self._num_envs, object)
        if self._context_shape:
            last[:] = np.fromiter(self._observations(), object, self._num_envs)
        else:
            last.fill(OBSERVATION.copy())  # an array for each would cost more than the step
        last[~ended] = None
        masks = {"_final_obs": ended.copy(), "_final_info": ended.copy()}
        return {"final_obs": last, "final_info": {}, **masks}

    def _clean_actions(self, actions: Any) -> Ints:
        given = np.asarray(actions, None if isinstance(actions, np.ndarray) else object)
        if given.shape != (self._num_envs,):
            raise InputError(
                f"Give one arm for each of the {self._num_envs:,} environments, not "
                f"{checks.brief(actions)}, of shape {given.shape}."
            )
        if given.dtype.kind in "iu":
            clean = given.astype(np.int64)
            if clean.view(np.uint64).max() < self._n_arms:  # a negative one looks huge
                return clean
        return np.array([checks.arm(action, self.n_arms) for action in given.tolist()])

    def _clean_mask(self, options: dict[str, Any] | None) -> Flags:
        mask = np.array((options or {}).get("reset_mask", np.ones(self._num_envs, np.bool_)))
        if mask.dtype != np.bool_ or mask.shape != (self._num_envs,):
            raise InputError(
                f"reset_mask must hold {self._num_envs:,} booleans, not {checks.brief(mask)}."
            )
        return mask

    def _clean_seeds(self, seed: Any) -> Ints:
        if seed is None:
            return np.full(self._num_envs, _UNSEEDED)
        if not isinstance(seed, list | tuple | np.ndarray):
            first = checks.integer("seed", seed)
            if first + self._num_envs < SEED_LIMIT:
                return first + np.arange(self._num_envs)
            seed = range(first, first + self._num_envs)
        if len(seed) != self._num_envs:
            raise InputError(f"Give one seed or {self._num_envs:,} of them, not {len(seed):,}.")
        return np.array([_UNSEEDED if each is None else clean_seed(each) for each in seed])

    def _arms(self) -> tuple[Floats, Ints]:
        """Each action's mean, and the arm behind it."""
        shape = self._num_envs, self.n_arms
        means, orders = np.empty(shape), np.empty(shape, np.int64)
        self._batch.call(batch.note_arms, means, orders)
        return np.take_along_axis(means, orders, axis=1), orders

    def _regrets(self) -> Floats:
        regrets = np.empty((2, self._num_envs))
        self._batch.call(batch.note_regrets, np.ones(self._num_envs, np.bool_), regrets)
        return regrets

    @ReadOnly
    def means(self) -> Floats:
        return read_only(self._arms()[0])

    @property
    def regret(self) -> Floats:
        return np.array(self._regrets()[0])

    @property
    def dynamic_regret(self) -> Floats:
        return np.array(self._regrets()[1])

    @property
    def final_regret(self) -> Floats:
        return np.array(self._finals[0])

    @property
    def final_dynamic_regret(self) -> Floats:
        return np.array(self._finals[1])

    def render(self) -> tuple[Frame, ...] | None:
        if self.render_mode is None:
            return None
        rows = zip(*self._arms(), *self._tallies, self._regrets().T, strict=True)
        return tuple(render(Scene(self.bandit, *row), self.render_mode) for row in rows)


def _pull_ended() -> gym.error.ResetNeeded:
    return gym.error.ResetNeeded('With episode="pull" each step ends an episode. Call reset().')
