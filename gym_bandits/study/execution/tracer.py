"""Playing the runs of a trace, a few at a time, as frames."""

import contextlib
import functools
import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from gym_bandits.core.bandit import Bandit
from gym_bandits.core.checks import Ints
from gym_bandits.core.recipe import Recipe
from gym_bandits.errors import LOG, InputError
from gym_bandits.jit.inspection import is_ours
from gym_bandits.sim.choice import job_for
from gym_bandits.sim.compiled_job import CompiledJob, mark_if_small
from gym_bandits.sim.jobs import Job, Rules, RunError, building_agent
from gym_bandits.sim.loop import PULLS, STOP
from gym_bandits.sim.tracing import (
    LatestPull,
    LatestPullAndPropensity,
    Pulls,
    PullsInContext,
    WatchedPull,
    WatchError,
)
from gym_bandits.study.execution.progress import Display
from gym_bandits.study.limits import check_results, free_memory

MEANS = "env.means"
COLUMNS = ("arm", "reward", "propensity", "regret", "dynamic_regret")
CHUNK_BYTES = 16e6
CHECKED_PULLS = 500


class Tracer:
    """`paths` are watched, and `asks` says whether to ask the agent for each pull's probability."""

    def __init__(
        self, recipe: Recipe, bandit: Bandit, rules: Rules, paths: list[str], asks: bool
    ) -> None:
        self.horizon, self.shape = bandit.horizon, bandit._context_shape
        self.seen: dict[str, list[Any]] = {path: [] for path in paths if path != MEANS}
        self.keeps_means, size = MEANS in paths, math.prod(self.shape or [0])
        numbers = 2 * (7 + size + bandit.n_arms * len(paths))  # in the recorder, and in the frame
        self.run_bytes = 8 * numbers * self.horizon
        check_results(self.run_bytes, free_memory(), "Ask for a shorter horizon.")
        with building_agent():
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
        own = {name for cls in type(agent).__mro__[:-1] if not is_ours(cls) for name in vars(cls)}
        self.may_disturb = own and (self.seen or (asks and own & {"probability", "probabilities"}))
        self.control = np.zeros(2, np.int64)

    @contextlib.contextmanager
    def stopping(self) -> Iterator[None]:
        """A context in which Ctrl-C, or any error, also stops the runs on other threads."""
        try:
            yield
        except BaseException:
            self.control[STOP] = 1
            raise

    def frames(self, chosen: list[range], shown: Display) -> Iterator[pl.DataFrame]:
        step, count = max(int(CHUNK_BYTES // self.run_bytes), 1), sum(map(len, chosen))
        mark_if_small([(self.job, count)])
        try:
            self.job.prepare()
        except InputError:  # a compiled agent's probabilities need not compile
            self.job = Job(self.job.recipe, self.job.bandit, self.job.rules)
        shown.follow(functools.partial(self._seconds_left, count, time.perf_counter()))
        for runs in (
            whole[at : at + step] for whole in chosen for at in range(0, len(whole), step)
        ):
            pulls = self._play(self.job, runs, shown)
            if self.control[STOP]:
                return
            if self.may_disturb and runs[0] == chosen[0][0]:
                self._check_undisturbed(runs[:1], pulls.arm[0], shown)
            yield self._frame(runs, pulls)

    def _seconds_left(self, runs: int, start: float) -> float:
        done = int(self.control[PULLS])
        each = (time.perf_counter() - start) / done if done else self.job.usual_pull_seconds
        return max(runs * self.horizon - done, 0) * each

    def _play(self, job: Job, runs: range, shown: Display) -> Any:
        """The filled recorder. Machine code gets a thread, since it would not notice Ctrl-C."""
        recorder = job.recorder_for(runs)
        try:
            if isinstance(job, CompiledJob):
                with ThreadPoolExecutor(1) as thread, self.stopping():
                    filling = thread.submit(job.fill, runs, recorder, self.control)
                    while wait([filling], 0.2).not_done:
                        shown.tick()
                    filling.result()
            else:
                job.fill(runs, recorder, self.control)
        except RunError as error:
            if isinstance(error.__cause__, WatchError):
                raise error.__cause__ from None
            raise
        shown.tick()
        return recorder

    def _check_undisturbed(self, run: range, arms: Ints, shown: Display) -> None:
        """Play the start of a run again without looking at the agent, as a benchmark does."""
        start = self.job.rules.checkpoints[: CHECKED_PULLS + 1]
        rules = replace(self.job.rules, checkpoints=start, stand_in=LatestPull)
        job = type(self.job)(self.job.recipe, self.job.bandit, rules)
        if np.array_equal(bare := self._play(job, run, shown).arm[0], arms[: len(start)]):
            return
        if np.array_equal(bare, self._play(job, run, shown).arm[0]):
            raise InputError(
                f"{job.recipe.label} pulls other arms when it is watched or asked for a "
                "probability, so this would not be the benchmark's run. Let those methods change "
                "nothing and draw from another generator, or give propensities=False and no watch."
            )
        LOG.warning(f"The seed does not fix {job.recipe.label}, so no benchmark has these runs.")

    def _frame(self, runs: range, pulls: Any) -> pl.DataFrame:
        rounds = len(runs) * self.horizon
        columns = {
            "run": np.arange(runs.start, runs.stop).repeat(self.horizon),
            "t": np.tile(np.arange(1, self.horizon + 1), len(runs)),
        }
        columns |= {name: getattr(pulls, name)[:, 1:].ravel() for name in COLUMNS}
        if self.shape:
            columns["context"] = pulls.context[:, :-1].reshape(rounds, *self.shape)
        if self.keeps_means:
            columns[MEANS] = pulls.means[:, :-1].reshape(rounds, -1)
        return pl.DataFrame(columns, nan_to_null=True)

    def with_watched(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The frame of the pulls since the last call, with what was watched in them."""
        for path, values in self.seen.items():
            name = f"agent.{path}" if path in frame.columns else path
            frame = frame.with_columns(_series(values).alias(name))
            values.clear()
        return frame


def _series(values: list[Any]) -> pl.Series:
    """Numbers become floats, since an attribute may start as 0 and go on as 0.5."""
    if any(isinstance(value, str) for value in values):
        return pl.Series([value if value is None else str(value) for value in values])
    if len({getattr(value, "shape", None) or None for value in values}) > 1:
        series = pl.Series([v if v is None else np.ravel(v).tolist() for v in values], strict=False)
        return series.cast(pl.List(pl.Float64)) if series.dtype == pl.List(pl.Null) else series
    series = pl.Series(np.stack(values) if np.ndim(values[0]) else values, strict=False)
    is_number = series.dtype.is_numeric() or series.dtype == pl.Null
    return series.cast(pl.Float64) if is_number else series
