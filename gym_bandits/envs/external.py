"""Any Gymnasium environment with discrete actions, as a bandit that a study can play."""

from typing import Any

import gymnasium as gym
import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.agent import RANGES
from gym_bandits.core.bandit import DEFAULT_HORIZON, Bandit
from gym_bandits.core.checks import Floats
from gym_bandits.core.contexts.kinds import check_values, clean_context, clean_shape
from gym_bandits.core.prepare_bandit import generators_in, reseed_all
from gym_bandits.envs.adapter import BanditEnv, observation_space
from gym_bandits.envs.outer import layers, pulls_offered, reward_changer
from gym_bandits.errors import InputError

REWARD_KEYS = ("reward_range", "family", "noise_scale")


class External(Bandit):
    """Steps `env` through all its wrappers. An episode that ends before the horizon is reset.

    It knows the regret only of one of our bandits whose rewards reach the player unchanged. The
    keywords say what the rewards are, in place of what the environment declares.
    """

    _draws_alike = True

    def __init__(
        self,
        env: gym.Env[Any, Any],
        *,
        horizon: int | None = None,
        reward_range: tuple[float, float] | None = None,
        family: str | None = None,
        noise_scale: float | None = None,
    ) -> None:
        self.env, inner, changer = env, env.unwrapped, reward_changer(env)
        own = inner.prototype if isinstance(inner, BanditEnv) else None
        is_stated = any(value is not None for value in (reward_range, family, noise_scale))
        if own is not None and changer is None and not is_stated:
            reward_range, family, noise_scale = own.reward_range, own.family, own.noise_scale
        elif own is None and changer is inner and not is_stated:
            reward_range = getattr(inner, "reward_range", None)
        self._trusts_agents_range = reward_range is None and family is None
        self._knows_regret = own is not None and changer is None
        usual = RANGES["unbounded" if family is None else checks.one_of("family", family, RANGES)]
        span = checks.interval("reward_range", usual if reward_range is None else reward_range)
        means = np.full(_n_actions(env), np.clip(0.0, *span))
        super().__init__(means, reward_range=span, horizon=_horizon(env, horizon))
        self.family = family
        self.noise_scale = noise_scale and checks.positive("noise_scale", noise_scale)
        self.rank_by = own.rank_by if own is not None and self._knows_regret else "reward"
        self._episode_kind = inner.episode if isinstance(inner, BanditEnv) else "horizon"
        self._describe_contexts(own)
        self._shown_context = np.zeros(self._context_shape or 0)
        self._shown = self._shown_context.reshape(-1)

    def _describe_contexts(self, own: Bandit | None) -> None:
        """A vector, or a matrix with a row for each arm, keeps its shape. Others are flattened."""
        space = self.env.observation_space
        if (
            own is not None
            and space == observation_space(own._context_shape)
            and (self.n_arms == own.n_arms or own._context_kind in (None, "vector"))
        ):
            self._context_shape, self._context_kind = own._context_shape, own._context_kind
            return
        if not space.is_np_flattenable:
            raise InputError(
                f"An agent sees arrays of numbers, but this environment's observations are "
                f"{space}. Wrap it in gymnasium.wrappers.TransformObservation."
            )
        shape = space.shape if isinstance(space, gym.spaces.Box) else None
        fits = shape and shape[:-1] in ((), (self.n_arms,))
        self._context_shape = clean_shape(shape if fits else gym.spaces.flatdim(space), self.n_arms)

    def _begin_episode(self, seed: int, episode: int) -> None:
        """An external environment may pass the seed to a generator that takes only 32 bits."""
        reseed_all(generators_in(self.env), seed, episode)
        is_ours = isinstance(self.env.unwrapped, BanditEnv)
        self._keep(self.env.reset(seed=seed if is_ours else seed % 2**32)[0])

    def reward(self, arm: int) -> float:
        obs, reward, terminated, truncated, _ = self.env.step(arm)
        if self.t + 1 < self.horizon:
            self._keep(self.env.reset()[0] if terminated or truncated else obs)
        return float(reward)

    def _keep(self, obs: Any) -> None:
        if self._context_shape:
            if not isinstance(space := self.env.observation_space, gym.spaces.Box):
                obs = gym.spaces.flatten(space, obs)
            values = clean_context("The observation", np.ravel(obs), self._shown.shape)
            check_values(values, 0)
            self._shown[:] = values

    def _means_may_change(self) -> bool:
        return True

    def _regrets(self) -> tuple[float, float, int]:
        if not self._knows_regret:
            return np.nan, np.nan, 0
        return self.env.unwrapped.bandit._bound_regrets()  # type: ignore[attr-defined, no-any-return]

    def _coming_means(self) -> Floats:
        moves_actions = any(isinstance(layer, gym.ActionWrapper) for layer in layers(self.env))
        if moves_actions or not self._knows_regret:
            return np.full(self.n_arms, np.nan)
        return self.env.unwrapped.means  # type: ignore[attr-defined, no-any-return]


def _horizon(env: gym.Env[Any, Any], given: int | None) -> int:
    if given is not None:
        return given
    limit = pulls_offered(env)
    # A limit of one step makes each pull an episode.
    is_ours = isinstance(env.unwrapped, BanditEnv)
    return DEFAULT_HORIZON if limit is None or (limit == 1 and not is_ours) else limit


def _n_actions(env: gym.Env[Any, Any]) -> int:
    space = env.action_space
    if not isinstance(space, gym.spaces.Discrete) or space.start:
        raise InputError(
            f"An agent pulls arms 0, 1, 2 and so on, but this environment's actions are {space}. "
            "Give it a Discrete space from 0, as with gymnasium.wrappers.TransformAction."
        )
    return int(space.n)
