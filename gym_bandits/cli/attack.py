"""`gym-bandits attack`."""

from pathlib import Path
from typing import Any

import polars as pl

from gym_bandits.cli.options import Format, cluster_at, given, labelled, note, with_options
from gym_bandits.report.formats import picture_path
from gym_bandits.report.terminal import render_frame
from gym_bandits.results.store import writing
from gym_bandits.study.attack import attack
from gym_bandits.study.benchmark import benchmark
from gym_bandits.study.settings import settings_of


@with_options(settings_of(attack, benchmark))
def run(
    agent: str,
    /,
    *,
    plot: Path | None = None,
    scheduler: str | None = None,
    format: Format = "table",
    **options: Any,
) -> int:
    """Search for the bandit on which an agent does worst, and print it.

    Args:
        agent: An agent, such as thompson, my_file.py:MyAgent or LABEL=SPEC.
        plot: A .png, .pdf or .svg file for a picture of the trap.
    """
    plot = plot and picture_path(plot)
    with cluster_at(scheduler) as executor:
        found = attack(labelled([agent]), executor=executor, **given(options))
    if format == "table":
        print(found)
    else:
        [record] = found.results.records
        row = {"agent": record.agent, "env": found.env, "runs": record.runs}
        render_frame(pl.DataFrame([row | {"regret": found.regret, "stderr": found.stderr}]), format)
    if plot:
        from gym_bandits.report import style, trap_plot

        with writing(plot):
            figure = trap_plot.plot_trap(found.env, found.results, style.Place())
            style.save_as(figure, plot, plot.suffix[1:].lower())
        note(f"Plot: {plot}")
    return 0
