"""Whole programs in new processes, from an empty cache and a full one, beside version 0.1.0."""

import os
import tempfile
from pathlib import Path

import numpy as np
from baseline import CHECKOUT, old_checkout
from timing import Rows, figure, python, seconds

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


def cold_and_warm(code: str, checkout: Path) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as cache:
        env = {**os.environ, "GYM_BANDITS_CACHE": cache, "PYTHONPATH": str(checkout)}
        env.pop("GYM_BANDITS_COMPILE", None)
        cold, warm = (seconds(lambda: python("-c", code, env=env, cwd=cache), n) for n in (1, 3))
    return cold, warm


def programs() -> Rows:
    """Ours runs before the old version and after it, since a shared machine's speed drifts."""
    yield ["Seconds", "Empty cache", "0.1.0", "Speed-up", "Again", "0.1.0"]
    python("-m", "compileall", "-q", *(str(CHECKOUT / name) for name in ("gym_bandits", "agents")))
    with old_checkout() as old:
        for title, code in PROGRAMS.items():
            before, (old_cold, old_warm), after = (
                cold_and_warm(code, at) for at in (CHECKOUT, old, CHECKOUT)
            )
            cold, warm = np.mean([before, after], axis=0)
            ratio = f"{old_cold / cold:.1f}×"
            yield [title, figure(cold), figure(old_cold), ratio, figure(warm), figure(old_warm)]


def importing() -> Rows:
    yield ["Measure", "Seconds"]
    code = "import gymnasium, time; t = time.perf_counter(); import gym_bandits; "
    times = [float(python("-c", code + "print(time.perf_counter() - t)")) for _ in range(5)]
    yield ["`import gym_bandits`, after Gymnasium", figure(np.median(times))]
