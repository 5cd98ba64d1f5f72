"""`gym-bandits identify`."""

import contextlib
from pathlib import Path
from typing import Any

from gym_bandits.cli.options import Count, Format, Specs, cluster_at
from gym_bandits.study.identify import identify
from gym_bandits.study.study import BenchmarkError


def run(
    *,
    env: Specs,
    agent: Specs,
    delta: float | None = None,
    budget: Count = None,
    max_pulls: Count = None,
    runs: Count = None,
    learner_runs: Count = None,
    seed: Count = None,
    workers: Count = None,
    out: Path | None = None,
    scheduler: str | None = None,
    format: Format = "table",
) -> int:
    """Have every agent name the best arm, and print its pulls and errors.

    Args:
        env: Environments with fixed arms, such as "Bandit-Bernoulli-v0(means=[0.5, 0.4])".
        agent: Agents, such as track-and-stop, ab-test or sequential-halving.
        delta: Stop at this chance of a wrong answer. Give either this or --budget.
        budget: Stop after this many pulls.
        max_pulls: With --delta, report a run as unstopped after this many. By default, a million.
        runs: How often to play each agent on each environment. By default, 100 times.
        learner_runs: The same for RL learners. By default, at most 10.
        seed: The same seed gives the same results. By default, 0.
        workers: How many cores to use. By default, all.
        out: A folder to keep the runs in, and to resume from.
        scheduler: A Dask scheduler's address, to play the runs on its workers.
        format: A table for people, or every column as JSON or CSV.
    """
    options: dict[str, Any] = {"delta": delta, "budget": budget, "max_pulls": max_pulls, "out": out}
    options |= {"runs": runs, "learner_runs": learner_runs, "seed": seed, "workers": workers}
    given = {name: value for name, value in options.items() if value is not None}
    with contextlib.nullcontext() if scheduler is None else cluster_at(scheduler) as executor:
        try:
            results = identify(env, agent, executor=executor, **given)
        except BenchmarkError as failure:
            failure.results.show(format)
            return 1
    results.show(format)
    return 0
