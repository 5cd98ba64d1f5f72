"""`gym-bandits reproduce`."""

import textwrap
from typing import Annotated

import polars as pl
from cyclopts import Parameter

from gym_bandits.cli.options import Count, Format
from gym_bandits.core import checks
from gym_bandits.errors import InputError
from gym_bandits.report.terminal import render_frame
from gym_bandits.reproduce import catalogue
from gym_bandits.reproduce.check import DISAGREES
from gym_bandits.reproduce.runner import Effort, Runner
from gym_bandits.study.study import worker_count

Switch = Annotated[bool, Parameter(negative=())]


def run(
    name: str | None = None,
    /,
    *,
    quick: Switch = False,
    full: Switch = False,
    seed: Count = 0,
    workers: Count = None,
    format: Format = "table",
) -> int:
    """Simulate theorems and published results afresh. Exits with 1 if one disagrees.

    Args:
        name: One experiment, such as ucb1, baudry or sutton-barto. By default, all.
        quick: A tenth of the runs and, without a name, only the core experiments.
        full: The papers' own numbers of runs.
        seed: Fixes every result.
        workers: Cores to use. By default, all.
        format: How to print the checks.
    """
    if quick and full:
        raise InputError("--quick and --full exclude each other. Give one.")
    effort: Effort = "quick" if quick else "full" if full else "default"
    runner = Runner(effort, checks.integer("seed", seed), worker_count(workers), progress=True)
    parts = []
    for experiment in catalogue.selection(name, runner):
        parts.append(catalogue.reproduce(experiment, runner))
        if format == "table":
            _show(experiment, parts[-1])
    rows = pl.concat(parts)
    if format == "table":
        print(catalogue.tally(rows))
    else:
        render_frame(rows, format)
    return int(DISAGREES in rows["verdict"])


def _show(experiment: str, rows: pl.DataFrame) -> None:
    render_frame(catalogue.for_reading(rows), title=f"{experiment}: {catalogue.title(experiment)}")
    for finding in catalogue.findings(rows):
        print(textwrap.fill(f"Not reproduced: {finding}", 80))
    print(flush=True)
