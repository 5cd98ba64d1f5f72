"""`gym-bandits reproduce`."""

import textwrap

import polars as pl

from gym_bandits.cli.options import Count, Flag, Format
from gym_bandits.core import checks
from gym_bandits.errors import InputError
from gym_bandits.report.terminal import render_frame
from gym_bandits.reproduce import catalogue
from gym_bandits.reproduce.check import DISAGREES, Kind
from gym_bandits.reproduce.runner import Effort, Runner
from gym_bandits.study.study import worker_count


def run(
    name: str | None = None,
    /,
    *,
    quick: Flag = False,
    full: Flag = False,
    seed: Count = 0,
    workers: Count = None,
    format: Format = "table",
) -> int:
    """Check the agents against published and naive values, and bounds. Exits with 1 on a miss.

    Args:
        name: One experiment, such as ucb1, baudry or naive. By default all, and naive-neural only
            if Torch is installed.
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
            _show(parts[-1], "match")
    rows = pl.concat(parts).sort("kind", maintain_order=True)
    if format == "table":
        for kind in list(catalogue.KINDS)[1:]:
            _show(rows, kind)
        print(*catalogue.tally(rows), sep="\n")
    else:
        render_frame(rows, format)
    return int(DISAGREES in rows["verdict"])


def _show(rows: pl.DataFrame, kind: Kind) -> None:
    for name, table in catalogue.tables(rows, kind):
        title = f"{catalogue.KINDS[kind]}, {name}: {catalogue.title(name)}"
        render_frame(catalogue.for_reading(table), title=title)
        for note in catalogue.notes(name, table):
            print(textwrap.fill(note, 80))
        print(flush=True)
