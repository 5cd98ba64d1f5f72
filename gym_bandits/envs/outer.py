"""What an environment offers through its wrappers."""

from collections.abc import Iterator
from typing import Any

import gymnasium as gym
from gymnasium.vector import VectorWrapper
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from gym_bandits.envs.adapter import BanditEnv

_HONOURED = OrderEnforcing, PassiveEnvChecker, TimeLimit, BanditEnv
# The classes whose `step` passes on each reward as it is. Named, since SB3 may not be installed.
_KEEP_REWARDS = {
    "gymnasium": "Wrapper ObservationWrapper ActionWrapper TimeLimit OrderEnforcing "
    "PassiveEnvChecker RecordEpisodeStatistics FrameStackObservation TimeAwareObservation "
    "RenderCollection RecordVideo HumanRendering Autoreset",
    "stable_baselines3": "Monitor",
    "sb3_contrib": "TimeFeatureWrapper",
    "gym_bandits": "BanditEnv _HistoryWrapper RecordRegret",
}


def layers(env: Any) -> Iterator[Any]:
    """The wrappers from the outside in, and then the environment."""
    yield env
    if isinstance(env, gym.Wrapper | VectorWrapper):
        yield from layers(env.env)


def pulls_offered(env: Any) -> Any:
    """The horizon, or a time limit that comes sooner. None for an external one without either."""
    limits = [w._max_episode_steps for w in layers(env) if isinstance(w, TimeLimit)]
    if not isinstance(inner := env.unwrapped, BanditEnv):
        return min(limits, default=None)
    # With episode="pull", a time limit starts afresh after each pull.
    return inner.horizon if inner.episode == "pull" else min([inner.horizon, *limits])


def reward_changer(env: Any) -> Any:
    """The outermost layer that may change rewards, or None. An external environment counts."""
    for layer in layers(env):
        package = (getattr(layer.step, "__module__", None) or "").partition(".")[0]
        owner = getattr(layer.step, "__qualname__", "").removesuffix(".step")
        # Autoreset pays 0 for the step that resets, which is then every second one.
        adds_zeros = owner == "Autoreset" and getattr(env.unwrapped, "episode", None) != "horizon"
        if adds_zeros or owner not in _KEEP_REWARDS.get(package, "").split():
            return layer
    return None


def is_honoured(layer: Any) -> bool:
    """Whether a study can skip this layer, and play the bandit directly with the same effect."""
    step = getattr(layer.step, "__func__", None)
    return any(isinstance(layer, kind) and step is kind.step for kind in _HONOURED)
