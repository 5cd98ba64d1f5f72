"""Stopwatches."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gym_bandits

Rows = Iterator[list[str]]  # the first is the header


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median wall time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def run(env: Any, agent: Any, horizon: int, runs: int, **options: Any) -> gym_bandits.Results:
    options = {"workers": 1, "progress": False, **options}
    return gym_bandits.benchmark([env], [agent], horizon=horizon, runs=runs, **options)


def peak_mb() -> float:
    """This process's own. `getrusage` would report its parent's, if that is higher."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def time_and_peak(code: str, *arguments: str) -> list[float]:
    """Of a program in a new process, which sets `start` where its clock is to start."""
    end = "\nfrom timing import peak_mb; print(time.perf_counter() - start, peak_mb())"
    return [*map(float, python("-c", code + end, *arguments, cwd=Path(__file__).parent).split())]


def pull_ns(env: Any, agent: Any, horizon: int, budget: float = 0.5, **options: Any) -> float:
    """Wall time per pull of a whole `benchmark` call, with enough runs to fill the budget."""
    one_run = run(env, agent, horizon, 1, **options).records[0].seconds
    if one_run < budget:  # a garbage collection in that run would leave too few to fill it
        one_run = min(one_run, run(env, agent, horizon, 1, **options).records[0].seconds)
    runs = max(1, round(budget / one_run))
    repeats = 3 if one_run < budget else 1
    took = seconds(lambda: run(env, agent, horizon, runs, **options), repeats)
    return took / (runs * horizon) * 1e9


def bernoulli(means: Any) -> tuple[str, dict[str, Any]]:
    return "Bandit-Bernoulli-v0", {"means": list(means)}


def python(*arguments: str, **options: Any) -> str:
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 1 else f"{value:.2g}"
