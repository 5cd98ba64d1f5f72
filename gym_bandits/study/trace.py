"""`trace`: every pull of chosen runs of a benchmark."""

import functools
import itertools
import math
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from gym_bandits.core import checks
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.recipe import Recipe
from gym_bandits.errors import InputError
from gym_bandits.report.formats import picture_path
from gym_bandits.results.store import writing
from gym_bandits.sim.choice import job_for
from gym_bandits.sim.compiled_job import mark_if_small
from gym_bandits.sim.jobs import Job, Rules, RunError
from gym_bandits.sim.tracing import (
    LatestPull,
    LatestPullAndPropensity,
    Pulls,
    PullsInContext,
    WatchedPull,
    WatchError,
)
from gym_bandits.study.entries import bandits, recipes
from gym_bandits.study.limits import check_results, free_memory, memory_explained
from gym_bandits.study.study import MAX_RUNS, feedback_rules

MEANS = "env.means"
CHUNK_BYTES = 16e6
DRAWN_RUNS = 4
_USUAL = ("arm", "reward", "propensity", "regret", "dynamic_regret")


@memory_explained()
def trace(
    env: Any,
    agent: Any,
    *,
    horizon: int | None = None,
    runs: int | Iterable[int] = 1,
    seed: int = 0,
    delay: int = 0,
    batch: int = 1,
    watch: str | Iterable[str] = (),
    propensities: bool = True,
    out: str | PathLike[str] | None = None,
    plot: str | PathLike[str] | None = None,
) -> Any:
    """A Polars frame with a row for each pull of these runs of `benchmark(env, agent, ...)`.

    Its columns are `run`, `t` (from 1), `arm` (the action), `reward`, `propensity` (null if the
    agent has no formula for it), `regret` and `dynamic_regret` (totals so far), any `context`, and
    what is watched.

    Args:
        env: One environment, as in `benchmark`.
        agent: One agent, as in `benchmark`.
        runs: The first so many runs. By default, one. In Python, it may list their numbers, from 0.
        watch: The agent's attributes, such as "indices" or "model.learning_rate", each read just
            after it has chosen. A method is called. "env.means" is each action's true mean.
        propensities: Whether to fill in `propensity`. It can cost far more than the pull itself.
        out: A Parquet file to write the pulls to, a few runs at a time. In Python, the result is
            then a lazy scan of it.
        plot: A .png, .pdf or .svg file for a picture of the first four runs.

    Raises:
        InputError: As in `benchmark`, or if the pulls do not fit in memory.
    """
    paths, picture = _paths(watch), None if plot is None else picture_path(plot)
    players, built = recipes([agent]), bandits([env], horizon, 1)
    if len(players) > 1 or len(built) > 1:
        raise InputError("A trace is of one agent on one environment. Give one of each.")
    settings = feedback_rules({"seed": seed, "delay": delay, "batch": batch})
    [recipe], [bandit] = players.values(), built.values()
    chosen, rules = _runs(runs), Rules(checkpoints=(), **settings)
    asks = checks.flag("propensities", propensities)
    tracer = _Tracer(recipe, bandit._facing(recipe, settings), rules, paths, asks)
    kept = sum(map(len, chosen)) if out is None else 4  # as much as is on its way to the file
    check_results(kept * tracer.run_bytes, free_memory(), "Ask for fewer pulls, or give out=.")
    frames = tracer.frames(chosen)
    pulls = pl.concat(frames) if out is None else _write(frames, _file(out))
    if picture:
        _draw(pulls.lazy().head(DRAWN_RUNS * bandit.horizon).collect(), bandit.rank_by, picture)
    return pulls


def _draw(pulls: pl.DataFrame, metric: str, path: Path) -> None:
    from gym_bandits.report import style, trace_plot

    watched = pulls.drop("run", "t", *_USUAL, "context", strict=False).columns
    with writing(path):
        style.save_as(trace_plot.plot_trace(pulls, metric, watched), path, path.suffix[1:].lower())


def _paths(watch: Any) -> list[str]:
    paths = list(watch) if np.iterable(watch) and not isinstance(watch, str) else [watch]
    for path in paths:
        if not isinstance(path, str) or not all(map(str.isidentifier, path.split("."))):
            raise InputError(f'watch takes names such as "indices", not {checks.brief(path)}.')
    return paths


def _runs(runs: Any) -> list[range]:
    """The runs in the order given, with neighbours joined."""
    if isinstance(runs, range) and runs.step == 1 and runs:
        return [
            range(*(checks.integer("A run", end, 0, MAX_RUNS) for end in (runs.start, runs.stop)))
        ]
    if not np.iterable(runs):
        return [range(checks.integer("runs", runs, 1, MAX_RUNS))]
    numbers = [checks.integer("A run", run, 0, MAX_RUNS - 1) for run in runs]
    if not numbers or len(set(numbers)) < len(numbers):
        raise InputError(f"runs must list at least one run, each once, not {checks.brief(runs)}.")
    groups = itertools.groupby(enumerate(numbers), lambda item: item[1] - item[0])
    return [range((run := [n for _, n in group])[0], run[-1] + 1) for _, group in groups]


class _Tracer:
    def __init__(
        self, recipe: Recipe, bandit: Bandit, rules: Rules, paths: list[str], asks: bool
    ) -> None:
        self.horizon, self.shape = bandit.horizon, bandit._context_shape
        self.seen: dict[str, list[Any]] = {path: [] for path in paths if path != MEANS}
        self.keeps_means, size = MEANS in paths, math.prod(self.shape or [0])
        numbers = 2 * (7 + size + bandit.n_arms * len(paths))  # in the recorder, and in the frame
        self.run_bytes = 8 * numbers * self.horizon
        check_results(self.run_bytes, free_memory(), "Ask for a shorter horizon.")
        agent = recipe.build(bandit, 0)
        asks = asks and getattr(agent, "_knows_probability", hasattr(agent, "probability"))
        kind = PullsInContext if self.shape else Pulls
        traced: dict[str, Any] = {
            "checkpoints": np.arange(self.horizon + 1),
            "recorder": functools.partial(kind, context_size=size, keeps_means=self.keeps_means),
            "stand_in": LatestPullAndPropensity if asks else LatestPull,
        }
        if self.seen:
            traced["stand_in"] = functools.partial(
                WatchedPull, asks_probability=asks, seen=self.seen
            )
        job = job_for(recipe, bandit, replace(rules, **traced))
        is_direct = self.seen or job.needs_process  # only `act` and `observe` show each pull
        self.job = Job(recipe, bandit, job.rules) if is_direct else job

    def frames(self, chosen: list[range]) -> Iterator[pl.DataFrame]:
        step = max(int(CHUNK_BYTES // self.run_bytes), 1)
        mark_if_small([(self.job, sum(map(len, chosen)))])
        try:
            self.job.prepare()
        except InputError:  # a compiled agent's probabilities need not compile
            self.job = Job(self.job.recipe, self.job.bandit, self.job.rules)
        for runs in (
            whole[at : at + step] for whole in chosen for at in range(0, len(whole), step)
        ):
            recorder = self.job.recorder_for(runs)
            try:
                self.job.fill(runs, recorder, np.zeros(2, np.int64))
            except RunError as error:
                if isinstance(error.__cause__, WatchError):
                    raise error.__cause__ from None
                raise
            yield self.frame(runs, recorder)

    def frame(self, runs: range, pulls: Any) -> pl.DataFrame:
        rounds = len(runs) * self.horizon
        columns = {
            "run": np.arange(runs.start, runs.stop).repeat(self.horizon),
            "t": np.tile(np.arange(1, self.horizon + 1), len(runs)),
        }
        columns |= {name: getattr(pulls, name)[:, 1:].ravel() for name in _USUAL}
        if self.shape:
            columns["context"] = pulls.context[:, :-1].reshape(rounds, *self.shape)
        if self.keeps_means:
            columns[MEANS] = pulls.means[:, :-1].reshape(rounds, -1)
        series = [pl.Series(name, values, nan_to_null=True) for name, values in columns.items()]
        for path, values in self.seen.items():
            series.append(_series(f"agent.{path}" if path in columns else path, values))
            values.clear()
        return pl.DataFrame(series)


def _series(name: str, values: list[Any]) -> pl.Series:
    """Numbers become floats, since an attribute may start as 0 and go on as 0.5."""
    if len({getattr(value, "shape", None) or None for value in values}) > 1:
        series = pl.Series(
            name, [None if v is None else np.ravel(v).tolist() for v in values], strict=False
        )
    else:
        series = pl.Series(name, np.stack(values) if np.ndim(values[0]) else values, strict=False)
    return (
        series.cast(pl.Float64) if series.dtype.is_numeric() or series.dtype == pl.Null else series
    )


def _file(out: Any) -> Path:
    if not isinstance(out, str | PathLike) or Path(out).suffix.lower() not in (".parquet", ".pq"):
        raise InputError(f"out must name a .parquet file, not {checks.brief(out)}.")
    path = Path(out).expanduser()
    if path.exists():
        raise InputError(f"{str(path)!r} exists already. Remove it, or choose another name.")
    return path


def _write(frames: Iterator[pl.DataFrame], path: Path) -> pl.LazyFrame:
    """The file appears whole, or not at all."""
    faults: list[BaseException] = []

    def source(*_: object) -> Iterator[pl.DataFrame]:
        try:
            yield first
            yield from (frame.cast(first.schema) for frame in frames)
        except BaseException as error:  # Polars would turn it into one of its own
            faults.append(error)

    with writing(path), tempfile.TemporaryDirectory(dir=path.parent) as folder:
        first, partial = next(frames), Path(folder, path.name)
        rows = register_io_source(source, schema=first.schema)
        rows.sink_parquet(partial, compression="zstd", compression_level=1)
        for fault in faults:
            raise fault
        partial.replace(path)
    return pl.scan_parquet(path.absolute(), glob=False)
