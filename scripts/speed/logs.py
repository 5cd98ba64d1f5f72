"""`estimate` and `replay`, on made-up logs."""

import functools
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from timing import Rows, figure, seconds, time_and_peak

import gym_bandits

FROM_FILE = """
import sys, time, gym_bandits
start = time.perf_counter()
gym_bandits.estimate(sys.argv[1], "uniform")
"""


def made_up(rows: int, n_arms: int, dim: int = 0) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    chances = rng.dirichlet(np.full(n_arms, 20))
    arms = rng.choice(n_arms, rows, p=chances)
    columns = {"arm": arms, "reward": rng.binomial(1, 0.005, rows), "propensity": chances[arms]}
    return pl.DataFrame(columns | ({"context": rng.normal(size=(rows, dim))} if dim else {}))


def estimate() -> Rows:
    yield ["Log", "Policy and model", "Seconds", "Peak MB"]
    for n_arms in 10, 80:
        rng, log = np.random.default_rng(1), made_up(10**6, n_arms)
        policy, model = rng.dirichlet(np.ones(n_arms), len(log)), rng.random((len(log), n_arms))
        call = functools.partial(gym_bandits.estimate, log, policy, predictions=model)
        yield [f"10⁶ rows, {n_arms} arms", "Both given for each row", figure(seconds(call)), ""]
    call = functools.partial(gym_bandits.estimate, made_up(10**6, 10, 10), "uniform")
    yield ["10⁶ rows, 10 arms, 10 features", "Uniform; fitted", figure(seconds(call)), ""]
    log, agent = made_up(10**5, 10, 10), gym_bandits.agents.LinUCB(10, context_shape=10, seed=0)
    for name, policy in {"A function": lambda x: x.argmax(), "`linucb`": agent}.items():
        call = functools.partial(gym_bandits.estimate, log, policy)
        yield ["10⁵ rows, 10 arms, 10 features", f"{name}; fitted", figure(seconds(call)), ""]
    with tempfile.TemporaryDirectory() as folder:
        log = made_up(10**7, 80)
        for kind, write in {"CSV": log.write_csv, "Parquet": log.write_parquet}.items():
            write(path := Path(folder, f"log.{kind.lower()}"))
            measured = time_and_peak(FROM_FILE, str(path))
            yield [f"10⁷ rows of {kind}, 80 arms", "Uniform; fitted", *map(figure, measured)]


def replay() -> Rows:
    yield ["Agent", "Log", "Seconds"]
    for agent, dim in {"thompson": 0, "linucb": 10}.items():
        for rows in 10**4, 10**6:
            log, options = made_up(rows, 10, dim), {"workers": 1, "progress": False}
            call = functools.partial(gym_bandits.replay, log, agent, **options)
            yield [f"`{agent}`", f"{rows:,} rows, 10 arms, {dim} features", figure(seconds(call))]
