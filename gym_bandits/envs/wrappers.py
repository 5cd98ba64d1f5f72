"""Wrappers for RL code: observations that carry the history, and regret in the final info.

On a bandit with contexts, the history follows the flattened context.
"""

import math
from typing import Any, ClassVar, SupportsFloat

import gymnasium as gym
import numpy as np
from gymnasium.spaces import flatten_space
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from gym_bandits.core.checks import MAX_MAGNITUDE, Floats, Ints
from gym_bandits.envs.adapter import BanditEnv, Observation, bandit_env
from gym_bandits.envs.outer import layers, pulls_offered
from gym_bandits.errors import InputError

Info = dict[str, Any]
Mask = NDArray[np.bool_]
REGRETS = ("regret", "dynamic_regret")
_REWARD_WRAPPERS = (
    gym.RewardWrapper,
    gym.wrappers.NormalizeReward,
    gym.vector.VectorRewardWrapper,
    gym.wrappers.vector.NormalizeReward,
)


class _History:
    """What each of several environments has shown its player. A row of `seen` is an observation.

    Every entry lies in [-1, 1], and a row of zeros means that nothing has been pulled.
    """

    per_arm: ClassVar[int]  # an observation's entries for each arm
    others: ClassVar[int]  # and its other entries

    def __init__(self, env: Any, rows: int) -> None:
        actions = getattr(env, "single_action_space", env.action_space)  # a wrapper may change it
        self.n_arms = int(getattr(actions, "n", None) or _declared(env, "n_arms"))
        self.horizon = _declared(env, "horizon")
        self.low, self.high = _declared(env, "reward_range")
        member = getattr(env.unwrapped, "envs", [env])[0]  # of a SyncVectorEnv
        if isinstance(member.unwrapped, BanditEnv):
            self.horizon = pulls_offered(member)
        if any(isinstance(layer, _REWARD_WRAPPERS) for layer in (*layers(env), *layers(member))):
            self.low, self.high = -math.inf, math.inf  # the declared range would clip them
        self.seen = np.zeros((rows, self.per_arm * self.n_arms + self.others), np.float32)
        self.space = gym.spaces.Box(-1, 1, self.seen.shape[1:], np.float32)
        self.keeps_context = _declared(env, "context_shape", needed=False) is not None
        if self.keeps_context:
            inner = getattr(env, "single_observation_space", env.observation_space)
            self.space = flatten_space(gym.spaces.Tuple([inner, self.space]))  # type: ignore[assignment]
        self.counts, self.sums = np.zeros((2, rows, self.n_arms))
        self.t = np.zeros(rows)
        self.rows = np.arange(rows)

    def update(self, arms: Ints, rewards: Floats) -> None:
        """Bring all of `seen` up to date but its last column, the time."""
        raise NotImplementedError

    def observations(self, inner: Any) -> Observation:
        """A row for each environment: its context, if it has one, and then its history."""
        if self.keeps_context:
            return np.hstack([np.reshape(inner, (len(self.seen), -1)), self.seen])
        return self.seen.copy()

    def record(self, arms: Any, rewards: Any) -> None:
        self.t += 1
        self.seen[:, -1] = np.minimum(self.t / self.horizon, 1)
        finite = np.fmin(np.fmax(rewards, -MAX_MAGNITUDE, dtype=float), MAX_MAGNITUDE)  # even NaN
        self.update(np.asarray(arms), finite)

    def clear(self, rows: Mask | slice = slice(None)) -> None:
        self.seen[rows] = self.counts[rows] = self.sums[rows] = self.t[rows] = 0

    def squash(self, rewards: Floats) -> Floats:
        if math.isinf(self.high - self.low):
            return np.arctan(rewards) * (2 / np.pi)
        unit: Floats = (rewards.clip(self.low, self.high) - self.low) / (self.high - self.low)
        return 2 * unit - 1


class _LastPullHistory(_History):
    per_arm, others = 1, 2

    def update(self, arms: Ints, rewards: Floats) -> None:
        self.seen[:, :-2] = 0
        self.seen[self.rows, arms] = 1
        self.seen[:, -2] = self.squash(rewards)


class _StatisticsHistory(_History):
    per_arm, others = 2, 1

    def update(self, arms: Ints, rewards: Floats) -> None:
        pulled = self.rows, arms
        self.counts[pulled] += 1
        self.sums[pulled] += rewards
        counts = self.counts[pulled]
        self.seen[pulled] = np.minimum(counts / self.horizon, 1)
        self.seen[self.rows, self.n_arms + arms] = self.squash(self.sums[pulled] / counts)


def _declared(env: Any, name: str, needed: bool = True) -> Any:
    inner = env.unwrapped
    try:
        # Gymnasium's own vector environments keep their attributes in their members.
        return getattr(inner, name) if hasattr(inner, name) else inner.get_attr(name)[0]
    except AttributeError:
        if not needed:
            return None
        raise InputError(f"This wrapper is for bandits, and {inner} has no {name}.") from None


class _HistoryWrapper(gym.Wrapper[Observation, Any, Any, Any], gym.utils.RecordConstructorArgs):
    history_class: ClassVar[type[_History]]

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        self._history = self.history_class(env, 1)
        self.observation_space = self._history.space
        self._keeps_history = False  # with episode="pull", a reset starts no new bandit

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        obs, info = self.env.reset(seed=seed, options=options)
        if seed is not None or not self._keeps_history:
            self._history.clear()
        return self._history.observations(obs)[0], info

    def step(self, action: Any) -> tuple[Observation, SupportsFloat, bool, bool, Info]:
        obs, reward, terminated, truncated, info = self.env.step(action)
        self._history.record([int(action)], [float(reward)])
        self._keeps_history = terminated and not truncated
        return self._history.observations(obs)[0], reward, terminated, truncated, info


class _VectorHistoryWrapper(VectorWrapper):
    history_class: ClassVar[type[_History]]

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        super().__init__(env)
        self._history = self.history_class(env, env.num_envs)
        self.single_observation_space = self._history.space
        self.observation_space = batch_space(self._history.space, env.num_envs)
        self._mode = AutoresetMode(env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        self._resetting, self._keeps_history = np.zeros((2, env.num_envs), np.bool_)

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Observation, Info]:
        rows = (options or {}).get("reset_mask", np.ones(self.num_envs, np.bool_))
        obs, info = self.env.reset(seed=seed, options=options)
        seeded = np.not_equal(np.array(seed, object), np.array(None))
        self._history.clear(rows & (seeded | ~self._keeps_history))
        self._resetting = self._resetting & ~rows
        return self._history.observations(obs), info

    def step(self, actions: Any) -> tuple[Observation, Any, Any, Any, Info]:
        obs, rewards, terminated, truncated, info = self.env.step(actions)
        history, idle, ended = self._history, self._resetting, terminated | truncated
        if idle.any():  # these steps only reset, so their actions and rewards mean nothing
            tables: list[Any] = [history.seen, history.counts, history.sums, history.t]
            before = [table[idle] for table in tables]
            history.record(np.where(idle, 0, actions), rewards)
            for table, rows in zip(tables, before, strict=True):
                table[idle] = rows
            history.clear(idle & ~self._keeps_history)
        else:
            history.record(actions, rewards)
        self._keeps_history = np.where(idle, self._keeps_history, terminated & ~truncated)
        if self._mode is AutoresetMode.NEXT_STEP:
            self._resetting = ended
        elif self._mode is AutoresetMode.SAME_STEP and ended.any():
            last = np.array(obs) if history.keeps_context else obs
            if history.keeps_context:
                last[ended] = np.stack(info["final_obs"][ended])
            info["final_obs"] = np.fromiter(history.observations(last), object, self.num_envs)
            info["final_obs"][~ended] = None
            history.clear(truncated)
        return history.observations(obs), rewards, terminated, truncated, info


class LastPull(_HistoryWrapper):
    """For recurrent policies: the last arm (one-hot), its reward, and t / horizon.

    Rewards are mapped onto [-1, 1]: linearly if their range is bounded, else by 2/π·arctan.
    """

    history_class = _LastPullHistory


class ArmStatistics(_HistoryWrapper):
    """For feed-forward policies: each arm's pulls / horizon, each arm's mean, and t / horizon.

    Means are mapped as `LastPull` maps rewards, and are 0 until the arm is pulled.
    """

    history_class = _StatisticsHistory


class VectorLastPull(_VectorHistoryWrapper):
    """`LastPull` for a vector environment, in any autoreset mode."""

    history_class = _LastPullHistory


class VectorArmStatistics(_VectorHistoryWrapper):
    """`ArmStatistics` for a vector environment, in any autoreset mode."""

    history_class = _StatisticsHistory


class RecordRegret(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Adds "regret" and "dynamic_regret" to the info of each episode's last step."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        self._bandit_env = bandit_env(env)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        obs, reward, terminated, truncated, info = self.env.step(action)
        if terminated or truncated:
            info = info | {name: getattr(self._bandit_env, name) for name in REGRETS}
        return obs, reward, terminated, truncated, info
