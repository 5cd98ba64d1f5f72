"""The RL presets in `benchmark`."""

from interfaces import installed
from timing import Rows, figure, run, seconds

from gym_bandits.envs import CATALOGUE

HORIZON = 10_000
WARM_UP = 200  # starts the worker, and reaches each preset's first update
ENVS = {
    "No contexts": "Bandit-Bernoulli-v0",
    "A vector": "Bandit-Contextual-v0",
    "A row for each arm": "Bandit-Linear-v0",
}


def pull_us(env: str, preset: str) -> float:
    run(env, preset, WARM_UP, 1)
    return seconds(lambda: run(env, preset, HORIZON, 1)) / HORIZON * 1e6


def learners() -> Rows:
    yield ["µs per pull", *ENVS]
    for preset in ("ppo", "a2c", "dqn") if installed("stable_baselines3") else ():
        cells = [figure(pull_us(env, preset)) if env in CATALOGUE else "" for env in ENVS.values()]
        yield [preset, *cells]
