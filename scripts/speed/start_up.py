"""Whole programs in new processes, from an empty cache and a full one."""

import os
import tempfile
from pathlib import Path

import numpy as np
from timing import Rows, figure, python, seconds

import gym_bandits

OWN_LOOP = """
import gymnasium as gym, gym_bandits
env = gym.make("Bandit-Bernoulli-v0", horizon={0})
agent = gym_bandits.make_agent("ucb1", env, seed=0)
obs, info = env.reset(seed=0)
for _ in range({0}):
    arm = agent.act(obs)
    obs, reward, *_ = env.step(arm)
    agent.observe(arm, reward)
"""
STUDY = "import gym_bandits; print(gym_bandits.benchmark({}))"
THREE_ON_TWO = '["Bandit-Bernoulli-v0", "Bandit-Adversarial-v0"], ["ucb1", "thompson", "exp3"]'
PROGRAMS = {
    "Your own loop, 1,000 pulls": OWN_LOOP.format(1000),
    "Your own loop, 10⁶ pulls": OWN_LOOP.format(10**6),
    "Three agents on two bandits, 5 runs of 1,000 pulls": STUDY.format(THREE_ON_TWO + ", runs=5"),
    "The same, 100 runs": STUDY.format(THREE_ON_TWO + ", runs=100"),
    "The suite `stochastic`, 100 runs": STUDY.format('suite="stochastic", runs=100'),
}


def programs() -> Rows:
    yield ["Seconds", "Empty cache", "Again"]
    checkout = Path(gym_bandits.__file__).parents[1]
    python("-m", "compileall", "-q", "gym_bandits", "agents", cwd=checkout)  # as pip does
    for title, code in PROGRAMS.items():
        yield [title, *map(figure, cold_and_warm(code))]


def cold_and_warm(code: str) -> list[float]:
    with tempfile.TemporaryDirectory() as cache:
        env = {**os.environ, "GYM_BANDITS_CACHE": cache}
        env.pop("GYM_BANDITS_COMPILE", None)
        return [seconds(lambda: python("-c", code, env=env, cwd=cache), n) for n in (1, 3)]


def importing() -> Rows:
    yield ["Measure", "Seconds"]
    code = "import gymnasium, time; t = time.perf_counter(); import gym_bandits; "
    times = [float(python("-c", code + "print(time.perf_counter() - t)")) for _ in range(5)]
    yield ["`import gym_bandits`, after Gymnasium", figure(np.median(times))]
