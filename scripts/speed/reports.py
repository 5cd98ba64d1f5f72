"""The report of a study with many environments."""

import tempfile

from timing import Rows, figure, python

import gym_bandits

AGENTS = ["ucb1", "thompson", "epsilon-greedy", "exp3", "kl-ucb"]
# In a new process, so that importing Matplotlib is counted.
REPORT = """
import sys, time, gym_bandits
results = gym_bandits.load(sys.argv[1])
start = time.perf_counter()
results.report(sys.argv[1])
print(time.perf_counter() - start)
"""


def report() -> Rows:
    yield ["Study", "Seconds on all cores"]
    envs = [f"Bandit-Bernoulli-v0(n_arms={n_arms})" for n_arms in range(2, 52)]
    with tempfile.TemporaryDirectory() as folder:
        gym_bandits.benchmark(envs, AGENTS, horizon=1000, runs=100, progress=False, out=folder)
        took = float(python("-c", REPORT, folder))
    yield ["50 environments, 5 agents, 100 runs", figure(took)]
