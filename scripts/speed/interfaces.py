"""The ways in other than `benchmark`'s compiled loop."""

import importlib.util
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import yardstick
from timing import Rows, figure, python, seconds, time_and_peak

import gym_bandits

PULLS = 10_000
Pair = tuple[Callable[[], Any], Callable[[Any, float], Any]]  # act, observe


def installed(package: str) -> bool:
    return importlib.util.find_spec(package) is not None


def ours(name: str) -> Pair:
    agent = gym_bandits.make_agent(name, gym.make("Bandit-Bernoulli-v0", horizon=PULLS), seed=0)
    return agent.act, agent.observe


def river(name: str) -> Pair | None:
    from river import bandit, proba

    policy = {
        "ucb1": bandit.UCB(delta=1, seed=0),
        "epsilon-greedy": bandit.EpsilonGreedy(0.1, seed=0),
        "thompson": bandit.ThompsonSampling(proba.Beta(), seed=0),
        "exp3": bandit.Exp3(0.04, seed=0),
    }.get(name)
    arms = list(range(10))
    return None if policy is None else (lambda: policy.pull(arms), policy.update)


def pymab(name: str) -> Pair:
    from pymab import policies

    policy = {
        "ucb1": policies.UCBPolicy,
        "epsilon-greedy": policies.EpsilonGreedyPolicy,
        "thompson": policies.BernoulliThompsonSamplingPolicy,
        "exp3": policies.EXP3Policy,
        "kl-ucb": policies.KLUCBPolicy,
    }[name](n_arms=10)
    rng = np.random.default_rng(0)
    return (
        lambda: policy.select_action(rng=rng),
        lambda arm, reward: policy.update(action=arm, reward=reward),
    )


def pair_us(make: Callable[[str], Pair | None], name: str) -> float | None:
    table = (np.random.default_rng(0).random((PULLS, 1)) < yardstick.AUER_12) * 1.0
    rows, pairs = table.tolist(), [make(name) for _ in range(5)]
    if pairs[0] is None:
        return None

    def play() -> None:
        act, observe = pairs.pop()
        for row in rows:
            arm = act()
            observe(arm, row[arm])

    return seconds(play, len(pairs)) / PULLS * 1e6


def own_loop() -> Rows:
    peers = [peer for peer in (river, pymab) if installed(peer.__name__)]
    yield ["µs per act and observe", "Ours", *(peer.__name__ for peer in peers), "Speed-up"]
    for name in yardstick.LOOPS:
        own, theirs = pair_us(ours, name), [pair_us(peer, name) for peer in peers]
        best = min(filter(None, theirs), default=None)
        cells = [figure(cost) if cost else "" for cost in (own, *theirs)]
        yield [name, *cells, f"{best / own:.1f}×" if best else ""]


def step_us(env: Any, action: Any, steps: int) -> float:
    def play() -> None:
        for _ in range(steps):
            env.step(action)

    env.reset()
    env.step(action)
    return seconds(play) / steps * 1e6


def gymnasium() -> Rows:
    yield ["µs per step", "Ours", "Theirs", "Speed-up"]

    def row(title: str, own: float, theirs: float) -> list[str]:
        return [title, figure(own), figure(theirs), f"{figure(theirs / own)}×"]

    name, long = "Bandit-Gaussian-v0", {"horizon": 10**9}
    if installed("river"):
        peer = gym.make("river.bandit.envs:river_bandits/KArmedTestbed-v0", max_episode_steps=10**9)
        costs = (step_us(env, 1, 10**5) for env in (gym.make(name, **long), peer))
        yield row("`gym.make`, against river's KArmedTestbed", *costs)
    for count in (10, 1000, 10_000):
        actions, steps = np.ones(count, np.int64), 100_000 // count
        envs = (gym.make_vec(name, count, mode) for mode in ("vector_entry_point", "sync"))
        costs = (step_us(env, actions, steps) for env in envs)
        yield row(f"`gym.make_vec` of {count:,}, against `SyncVectorEnv`", *costs)
    if installed("stable_baselines3"):
        from stable_baselines3.common.vec_env import DummyVecEnv

        from gym_bandits.rl import BanditVecEnv

        envs = BanditVecEnv(gym.make_vec(name, 256)), DummyVecEnv([lambda: gym.make(name)] * 256)
        costs = (step_us(env, np.ones(256, np.int64), 1000) for env in envs)
        yield row("SB3 `VecEnv` of 256, against `DummyVecEnv`", *costs)


def studies() -> Rows:
    """30 agents on 10 environments at T = 10⁴, on all cores."""
    yield ["Runs", "Seconds", "Not simulating", "Peak MB", "Load, seconds", "Report, seconds"]
    for runs in (100, 1000):
        with tempfile.TemporaryDirectory() as folder:
            printed = python(str(Path(__file__).with_name("big_study.py")), str(runs), folder)
        took, simulating, peak, load, report = map(float, printed.split())
        idle = f"{1 - simulating / took:.0%}"
        yield [f"{runs:,}", figure(took), idle, figure(peak), figure(load), figure(report)]


TRACE = """
import sys, time, gym_bandits
env, runs, horizon, folder = "Bandit-Bernoulli-v0(resample=True)", *sys.argv[1:]
gym_bandits.trace(env, "ucb1", horizon=int(horizon), out=f"{folder}/warm.parquet")
start = time.perf_counter()
gym_bandits.trace(env, "ucb1", horizon=int(horizon), runs=int(runs), out=f"{folder}/all.parquet")
"""


def traces() -> Rows:
    """UCB1 on ten arms, to Parquet, on all cores."""
    yield ["Runs × pulls", "Million pulls a second", "Peak MB", "Bytes a pull on disk"]
    for runs, horizon in ((100_000, 100), (1000, 10_000), (10_000, 10_000)):
        with tempfile.TemporaryDirectory() as folder:
            took, peak = time_and_peak(TRACE, str(runs), str(horizon), folder)
            size = Path(folder, "all.parquet").stat().st_size
        pulls = runs * horizon
        yield [f"{runs:,} × {horizon:,}", *map(figure, (pulls / took / 1e6, peak, size / pulls))]
