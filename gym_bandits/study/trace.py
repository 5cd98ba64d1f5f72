"""`trace`: every pull of chosen runs of a benchmark."""

import itertools
import tempfile
from collections.abc import Iterable, Iterator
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
from gym_bandits.sim.jobs import Rules
from gym_bandits.study.entries import bandits, recipes
from gym_bandits.study.execution.progress import display
from gym_bandits.study.execution.tracer import COLUMNS, Tracer
from gym_bandits.study.limits import check_results, free_memory, memory_explained
from gym_bandits.study.study import MAX_RUNS, feedback_rules
from gym_bandits.study.suites import suite_named

DRAWN_RUNS = 4


@memory_explained()
def trace(
    env: Any,
    agent: Any,
    *,
    suite: str | None = None,
    horizon: int | None = None,
    runs: int | Iterable[int] = 1,
    seed: int = 0,
    delay: int = 0,
    batch: int = 1,
    watch: str | Iterable[str] = (),
    propensities: bool = True,
    out: str | PathLike[str] | None = None,
    plot: str | PathLike[str] | None = None,
    progress: bool = True,
) -> Any:
    """A Polars frame with a row for each pull of these runs of `benchmark(env, agent, ...)`.

    Its columns are `run`, `t` (from 1), `arm` (the action), `reward`, `propensity` (null if the
    agent has no formula for it), `regret` and `dynamic_regret` (totals so far), any `context`, and
    what is watched. The keywords that are not described here are those of `benchmark`.

    Args:
        env: One environment, as in `benchmark`.
        agent: One agent, as in `benchmark`.
        suite: A suite. Its environments and baselines can then be named by their labels.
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
    paths, chosen, asks = _paths(watch), _runs(runs), checks.flag("propensities", propensities)
    file, picture = (
        None if out is None else _file(out),
        None if plot is None else picture_path(plot),
    )
    settings = feedback_rules({"seed": seed, "delay": delay, "batch": batch})
    with display(checks.flag("progress", progress)) as shown:
        recipe, bandit = _pair(env, agent, suite, horizon)
        faced = bandit._facing(recipe, settings)
        tracer = Tracer(recipe, faced, Rules(checkpoints=(), **settings), paths, asks)
        kept = 4 if file else sum(map(len, chosen))  # as much as is on its way to the file
        check_results(kept * tracer.run_bytes, free_memory(), "Ask for fewer pulls, or give out=.")
        frames = tracer.frames(chosen, shown)
        with tracer.stopping():
            pulls: Any = (
                _write(map(tracer.with_watched, frames), file)
                if file
                else tracer.with_watched(pl.concat(frames))
            )
    if picture:
        _draw(pulls.lazy().head(DRAWN_RUNS * bandit.horizon).collect(), bandit.rank_by, picture)
    return pulls


def _pair(env: Any, agent: Any, suite: str | None, horizon: int | None) -> tuple[Recipe, Bandit]:
    if suite is not None:
        found = suite_named(suite)
        env = found.envs[checks.one_of(f"environment of {found.name}:", env, found.envs)]
        agent = found.agents.get(agent, agent) if isinstance(agent, str) else agent
    players, built = recipes([agent]), bandits([env], horizon, 1)
    if len(players) > 1 or len(built) > 1:
        raise InputError("A trace is of one agent on one environment. Give one of each.")
    [recipe], [bandit] = players.values(), built.values()
    return recipe.suited_to(bandit), bandit


def _draw(pulls: pl.DataFrame, metric: str, path: Path) -> None:
    from gym_bandits.report import style, trace_plot

    watched = pulls.drop("run", "t", *COLUMNS, "context", strict=False).columns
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


def _file(out: Any) -> Path:
    if not isinstance(out, str | PathLike) or Path(out).suffix.lower() not in (".parquet", ".pq"):
        raise InputError(f"out must name a .parquet file, not {checks.brief(out)}.")
    path = checks.expanded_path(out)
    if path.exists():
        raise InputError(f"{str(path)!r} exists already. Remove it, or choose another name.")
    return path


def _write(frames: Iterator[pl.DataFrame], path: Path) -> pl.LazyFrame:
    """The file appears whole, or not at all."""
    faults: list[BaseException] = []

    def source(*_: object) -> Iterator[pl.DataFrame]:
        try:
            yield first
            yield from (_with_schema(frame, first.schema) for frame in frames)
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


def _with_schema(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    for column in frame:
        kind, usual = column.dtype, schema[column.name]
        if column.null_count() == len(column):
            frame = frame.with_columns(pl.lit(None, usual).alias(column.name))
        elif isinstance(kind, pl.Array) and pl.List(kind.inner) == usual:
            frame = frame.with_columns(column.arr.to_list())
        elif kind != usual:
            raise InputError(
                f"{column.name} is {usual} in the first runs and {kind} in later ones, but a "
                "file's column has one type. Leave out out=, or watch a method that returns one."
            )
    return frame
