"""Every agent and every environment."""

import functools
from collections.abc import Callable

import gymnasium as gym
import numpy as np
import polars as pl
import yardstick
from interfaces import ours, pair_us, step_us
from timing import Rows, bernoulli, figure, pull_ns

from gym_bandits import InputError
from gym_bandits.agents import CATALOGUE as AGENTS
from gym_bandits.envs import CATALOGUE as ENVIRONMENTS

SIZES = {
    "K = 10, T = 10⁴": (yardstick.AUER_12, 10**4),
    "K = 10, T = 10⁵": (yardstick.AUER_12, 10**5),
    "K = 1,000, T = 10⁴": (yardstick.THOUSAND_ARMS, 10**4),
    "K = 1,000, T = 10⁵": (yardstick.THOUSAND_ARMS, 10**5),
}


def unless_refused(measure: Callable[[], float]) -> str:
    try:
        return figure(measure())
    except InputError:
        return "refused"


def agents() -> Rows:
    yield ["ns per pull", *SIZES, "Own loop, K = 10"]
    for name, target in AGENTS.items():
        if not target.startswith("gym_bandits.agents.") or ".contextual." in target:
            continue
        measures = [
            functools.partial(pull_ns, bernoulli(means), name, horizon, 0.1)
            for means, horizon in SIZES.values()
        ]
        yield [name, *map(unless_refused, [*measures, lambda: 1e3 * pair_us(ours, name)])]  # noqa: B023


def contextual_agents() -> Rows:
    sizes = {"K = 10, d = 10": (10, 10), "K = 100, d = 100": (100, 100)}
    yield ["ns per pull, with the environment's", *sizes]
    for name in (name for name, target in AGENTS.items() if ".contextual." in target):
        cells = []
        for n_arms, dim in sizes.values():
            env = {
                "exp4": f"Bandit-Experts-v0(n_arms={n_arms}, n_experts={dim})",
                "gp-ucb": f"Bandit-Linear-v0(n_arms={n_arms}, dim={dim})",
            }.get(name, f"Bandit-Contextual-v0(n_arms={n_arms}, dim={dim}, link='logistic')")
            cells.append(figure(pull_ns(env, name, 10**4, 0.1)))
        yield [name, *cells]


def planners() -> Rows:
    yield ["Agent", "ns per pull at T = 100"]
    for name, n_arms in (("gittins", 10), ("bayes-optimal", 2)):
        yield [name, figure(pull_ns(("Bandit-Bernoulli-v0", {"n_arms": n_arms}), name, 100, 0.1))]


def arguments_for(name: str, n_arms: int) -> dict[str, object]:
    rng = np.random.default_rng(0)
    if name == "Bandit-Counts-v0":
        frame = pl.DataFrame({"wins": rng.integers(100, size=n_arms), "tries": [100] * n_arms})
        return {"path": frame, "successes": "wins", "trials": "tries"}
    if name == "Bandit-Logged-v0":
        frame = pl.DataFrame({"arm": np.arange(10**5) % n_arms, "reward": rng.random(10**5)})
        return {"path": frame, "arm": "arm", "reward": "reward"}
    if name == "Bandit-Classification-v0":
        return {"features": rng.random((10**5, 10)), "labels": np.arange(10**5) % n_arms}
    if name == "Bandit-Wheel-v0":
        return {}
    if name == "Bandit-Piecewise-v0":
        return {"means": rng.random((3, n_arms)), "changes": [300, 600]}
    return {"n_arms": n_arms}


def environments() -> Rows:
    yield ["ns per pull of `uniform`", "K = 10", "K = 1,000", "`step`", "Vector of 1,000"]
    for name in ENVIRONMENTS:
        costs = [pull_ns((name, arguments_for(name, k)), "uniform", 10**5, 0.1) for k in (10, 1000)]
        arguments = {**arguments_for(name, 10), "horizon": 10**5}
        costs.append(1e3 * step_us(gym.make(name, **arguments), 1, 10**4))
        costs.append(step_us(gym.make_vec(name, 1000, **arguments), np.ones(1000, np.int64), 100))
        yield [name, *map(figure, costs)]
