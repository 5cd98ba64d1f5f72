"""`gym-bandits run`."""

import contextlib
import io
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gym_bandits.cli.options import (
    Flag,
    Format,
    Specs,
    cluster_at,
    given,
    labelled,
    note,
    with_options,
)
from gym_bandits.errors import InputError
from gym_bandits.report.formats import picture_path
from gym_bandits.report.terminal import render_leaderboard
from gym_bandits.report.view import Results
from gym_bandits.results.store import PLOT, Store, writing
from gym_bandits.study.benchmark import benchmark, study_of
from gym_bandits.study.limits import memory_explained
from gym_bandits.study.settings import settings_of
from gym_bandits.study.study import BenchmarkError


@with_options(settings_of(benchmark))
def run(
    study: Path | None = None,
    /,
    *,
    env: Specs = None,
    agent: Specs = None,
    out: Path | None = None,
    plot: Path | None = None,
    math: Flag = False,
    scheduler: str | None = None,
    format: Format = "table",
    **options: Any,
) -> int:
    """Play every agent on every environment, and print their regret.

    Args:
        out: A folder for the runs and a regret plot. The same command then resumes.
    """
    options |= {"envs": labelled(env), "agents": labelled(agent), "out": out and out.absolute()}
    plot = plot and picture_path(plot)
    with gathered(study, options) as settings, memory_explained(), contextlib.ExitStack() as stack:
        plan = study_of(**settings)
        store, executor = plan.store, stack.enter_context(cluster_at(scheduler))
        if store:  # held until the plot is in, so that it is never another study's
            stack.enter_context(store.locked(note))
        try:
            results = plan.run(executor)
        except BenchmarkError as error:
            results = error.results
        except KeyboardInterrupt:
            note("Stopped. The same command resumes." if store else "Stopped.")
            raise
        results.show(format)
        if "suite" in settings and format == "table":
            render_leaderboard(results)
        sys.stdout.flush()
        results.math = math
        save_plots(results, store, plot)
    return int(any(missing.failed for missing in results.missing))


@contextlib.contextmanager
def gathered(study: Path | None, options: dict[str, Any], **how: bool) -> Iterator[dict[str, Any]]:
    """The settings. With a study file, the working folder is the file's while they are in use."""
    options = given(options)
    if study is None:
        yield options
        return
    if options.keys() & {"envs", "agents"}:
        raise InputError(
            f"{str(study)!r} is taken as a study file, which lists the environments and agents. "
            "Leave out either it, or --env and --agent."
        )
    from gym_bandits.study.study_file import read_study_file

    settings = read_study_file(study, **how) | options
    with contextlib.chdir(study.parent):
        yield settings


def save_plots(results: Results, store: Store | None, plot: Path | None) -> None:
    if not results.records or not (store or plot):
        return
    from gym_bandits.report import plots, style

    panels = [(*panel, plots.Options()) for panel in results._measures(None).items()]
    figure = plots.plot_curves(results, panels, style.Place())  # without pyplot, or a window
    if store:
        style.save_as(figure, image := io.BytesIO(), "png")
        store.write(store.folder / PLOT, image.getvalue())
        note(f"Plot: {store.folder / PLOT}")
        note(f"For a full report: gym-bandits report {shlex.quote(str(store.folder))}")
    if plot:
        with writing(plot):
            style.save_as(figure, plot, plot.suffix[1:].lower())
        note(f"Plot: {plot}")
