"""Making ids known to `gym.make` and `gym.make_vec`."""

import contextlib
import sys
from importlib.metadata import entry_points
from typing import Any

import gymnasium as gym

from gym_bandits.envs import CATALOGUE

ENTRY_POINT = "gym_bandits.envs.adapter:BanditEnv"


def register(
    env_id: str, model: object = None, *, max_episode_steps: int | None = None, **defaults: Any
) -> None:
    """Give a Gymnasium id to a `Bandit` subclass, its `module:Class`, or a list of distributions.

    `defaults` are arguments that `gym.make` may override. Without a model, the id is looked up
    among the entry points of the group "gym_bandits.envs".
    """
    gym.register(
        env_id,
        entry_point=ENTRY_POINT,
        vector_entry_point="gym_bandits.envs.vector:BanditVectorEnv",
        kwargs={"model": env_id if model is None else _by_name(model), **defaults},
        max_episode_steps=max_episode_steps,
        # The environment makes these checks itself, at a fraction of the wrappers' cost.
        order_enforce=False,
        disable_env_checker=True,
    )


def _by_name(model: object) -> object:
    """A model that can be imported is registered as text, so that `spec.to_json()` works."""
    home, name = getattr(model, "__module__", "__main__"), getattr(model, "__name__", "")
    module = sys.modules.get(home)
    importable = home != "__main__" and getattr(module, "__spec__", None) is not None
    return f"{home}:{name}" if importable and getattr(module, name, None) is model else model


def register_all() -> None:
    """Ours, and those that installed packages publish. None is imported until it is made."""
    for env_id in CATALOGUE:
        register(env_id)
    for point in entry_points(group="gym_bandits.envs"):
        # A name that Gymnasium refuses must not stop everyone's import.
        with contextlib.suppress(gym.error.Error):
            if point.name not in gym.registry:
                register(point.name)
