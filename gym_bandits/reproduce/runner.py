"""`Runner`, which plays an experiment's simulations with one seed and level of effort."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from gym_bandits.core.checks import Floats
from gym_bandits.core.seeding import BENCHMARK, clean_seed, stream
from gym_bandits.report.view import Results
from gym_bandits.results.record import Record
from gym_bandits.study.benchmark import benchmark

Effort = Literal["quick", "default", "full"]
FEWEST_RUNS = 20


@dataclass(frozen=True)
class Runner:
    effort: Effort = "default"
    seed: int = 0
    workers: int | None = None
    progress: bool = False

    @property
    def quick(self) -> bool:
        return self.effort == "quick"

    def runs(self, default: int, full: int) -> int:
        """The number of runs. `full` is the paper's own, and quick is a tenth of `default`."""
        if self.quick:
            return max(default // 10, FEWEST_RUNS)
        return full if self.effort == "full" else default

    def rng(self) -> np.random.Generator:
        """A generator, for an experiment that needs no agent."""
        return stream(clean_seed(self.seed), BENCHMARK)

    def play(
        self, env: Any, agent: Any, horizon: int, runs: int, checkpoints: int | Iterable[int] = ()
    ) -> Record:
        """The record of one agent on one environment, from the same `benchmark` that users call."""
        return self.record(env, agent, horizon=horizon, runs=runs, checkpoints=checkpoints)

    def record(self, env: Any, agent: Any, study: Any = benchmark, **settings: Any) -> Record:
        """The one record that `benchmark` or `identify` gives."""
        settings |= {"seed": self.seed, "workers": self.workers, "progress": self.progress}
        results: Results = study([env], [agent], **settings)
        return results.records[0]

    def final(
        self, env: Any, agent: Any, horizon: int, runs: int, metric: str = "regret"
    ) -> Floats:
        """Each run's total at the horizon."""
        return self.play(env, agent, horizon, runs).values(metric)


def bernoulli(means: Sequence[float]) -> str:
    return f"Bandit-Bernoulli-v0(means={list(means)})"


def random_bernoulli(n_arms: int) -> str:
    """The spec of arms with new means from U(0, 1) in every run."""
    return f"Bandit-Bernoulli-v0(n_arms={n_arms}, resample=True)"


def named(means: Sequence[float]) -> str:
    """The means as short text.

    >>> named([0.9, 0.6, 0.6, 0.6])
    '(0.9, 0.6×3)'
    """
    counts = {mean: list(means).count(mean) for mean in means}
    return f"({', '.join(f'{m:g}×{n}' if n > 1 else f'{m:g}' for m, n in counts.items())})"
