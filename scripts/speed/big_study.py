"""One large stored study, in a process of its own so that its peak memory can be read."""

import os
import sys
from pathlib import Path

from timing import peak_mb, seconds

import gym_bandits

runs, folder = int(sys.argv[1]), Path(sys.argv[2])
envs = [f"Bandit-Bernoulli-v0(instance_seed={seed})" for seed in range(10)]
agents = [
    spec
    for i in range(1, 7)
    for spec in (
        f"ucb1(c={i / 3:.2f})",
        f"epsilon-greedy(epsilon={i / 50})",
        f"exp3(gamma={i / 50})",
        f"thompson(prior=({i}, {i}))",
        f"kl-ucb(c={i / 2})",
    )
]
gym_bandits.benchmark(envs[:1], agents[:5], runs=1, progress=False)  # loads the compiled code
options = {"horizon": 10_000, "runs": runs, "out": folder, "progress": False}
took = seconds(lambda: gym_bandits.benchmark(envs, agents, **options), 1)
load = seconds(lambda: gym_bandits.load(folder), 1)
results = gym_bandits.load(folder)
report = seconds(lambda: results.report(folder), 1)
simulating = sum(record.seconds for record in results.records) / len(os.sched_getaffinity(0))
print(took, simulating, peak_mb(), load, report)
