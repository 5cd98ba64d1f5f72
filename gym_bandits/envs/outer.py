"""What an environment offers through its wrappers."""

from collections.abc import Iterator
from typing import Any

import gymnasium as gym

from gym_bandits.envs.adapter import bandit_env

# The classes whose `step` passes on each reward as it is. Named, since SB3 may not be installed.
_KEEP_REWARDS = {
    "gymnasium": "Wrapper ObservationWrapper ActionWrapper TimeLimit OrderEnforcing "
    "PassiveEnvChecker RecordEpisodeStatistics FrameStackObservation TimeAwareObservation "
    "RenderCollection RecordVideo HumanRendering Autoreset",
    "stable_baselines3": "Monitor",
    "sb3_contrib": "TimeFeatureWrapper",
    "gym_bandits": "BanditEnv _Single RecordRegret",
}


def layers(env: Any) -> Iterator[Any]:
    """The wrappers from the outside in, and then the environment."""
    yield env
    if isinstance(env, gym.Wrapper):
        yield from layers(env.env)


def pulls_offered(env: Any) -> int:
    """The horizon, or a time limit that comes sooner."""
    inner = bandit_env(env)
    if inner.episode == "pull":  # a time limit starts afresh after each pull
        return inner.horizon
    limits = (w._max_episode_steps for w in layers(env) if isinstance(w, gym.wrappers.TimeLimit))
    return min([inner.horizon, *limits])


def reward_changer(env: Any) -> str | None:
    """The name of the outermost layer that may change rewards."""
    for layer in layers(env):
        package = (getattr(layer.step, "__module__", None) or "").partition(".")[0]
        author = getattr(layer.step, "__qualname__", "").removesuffix(".step")
        # Autoreset pays 0 for the step that resets, which is then every second one.
        invents = author == "Autoreset" and bandit_env(env).episode == "pull"
        if invents or author not in _KEEP_REWARDS.get(package, "").split():
            return type(layer).__name__
    return None
