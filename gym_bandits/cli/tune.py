"""`gym-bandits tune`."""

import contextlib
from pathlib import Path
from typing import Any

import polars as pl

from gym_bandits.cli.options import Flag, Format, Specs, cluster_at, labelled, with_options
from gym_bandits.cli.run import gathered, save_plots
from gym_bandits.core import checks
from gym_bandits.core.specs import parse_spec
from gym_bandits.errors import InputError
from gym_bandits.report.formats import picture_path
from gym_bandits.report.terminal import render_frame
from gym_bandits.results.store import Store
from gym_bandits.study.benchmark import benchmark
from gym_bandits.study.entries import recipes
from gym_bandits.study.settings import settings_of
from gym_bandits.study.tune import run_tuning, tune


@with_options(settings_of(tune, benchmark))
def run(
    study: Path | None = None,
    /,
    *,
    env: Specs = None,
    agent: Specs = None,
    grid: Specs = None,
    held_out: Specs = None,
    out: Path | None = None,
    plot: Path | None = None,
    math: Flag = False,
    scheduler: str | None = None,
    format: Format = "table",
    **options: Any,
) -> int:
    """Choose each agent's parameters in trials, and print the winners' results on other runs.

    Args:
        study: A TOML file whose agents have grids. Options override its settings.
        env: Environments, such as "Bandit-Bernoulli-v0(n_arms=5)".
        agent: Agents, such as epsilon-greedy, ppo or Ours=my_file.py:MyAgent.
        grid: A grid such as "epsilon=[0.01, 0.1], initial=[0, 1]": one for all agents, or one for
            each in order. An agent whose grid is "" plays as it is.
        held_out: Environments to report on. The trials then play the others exactly as given.
        out: A folder for the runs and the winners' plot. The same command then resumes.
        plot: A .png, .pdf or .svg file for the winners' plot.
        format: The trials and the results as tables, or only the results as JSON or CSV.
    """
    if study and grid:
        raise InputError("A study file has its own grids. Leave out either it or --grid.")
    options |= {"envs": labelled(env), "agents": labelled(agent), "held_out": labelled(held_out)}
    options["out"] = out and out.absolute()
    plot = plot and picture_path(plot)
    with gathered(study, options, tuning=True) as settings, cluster_at(scheduler) as executor:
        if study is None:
            settings["grid"] = _grids(grid or [], options["agents"] or [])
        tuned = run_tuning(**settings, executor=executor)
        if format == "table":
            _show_trials(tuned.trials)
            print("The winners, on runs that chose nothing:\n")
        tuned.held_out.show(format)
        tuned.held_out.math = math
        save_plots(tuned.held_out, Store(settings["out"]) if "out" in settings else None, plot)
    return 0


def _show_trials(trials: pl.DataFrame) -> None:
    parameters = trials.columns[1 : trials.columns.index("env")]
    # As text, since a table would round them.
    trials = trials.with_columns(trials[name].cast(str) for name in parameters)
    for key, own in trials.group_by("agent", "env", "metric", maintain_order=True):
        used = (column for column in own if column.null_count() < len(own))
        table = pl.DataFrame(list(used)).drop("agent", "env", "metric")
        render_frame(table, title="Trials of {} for {}, by {}".format(*key))
        print()


def _grid(text: str) -> dict[str, Any]:
    with contextlib.suppress(InputError):
        name, grid = parse_spec(f"grid({text})")
        if name == "grid":
            return grid
    raise InputError(
        f"Cannot read --grid {checks.brief(text)}. Give a list of plain values for each parameter, "
        'as in "epsilon=[0.01, 0.1], initial=[0, 1]".'
    )


def _grids(texts: list[str], agents: list[Any]) -> dict[str, Any]:
    grids = list(map(_grid, texts))
    if len(grids) < 2 or not agents:
        return grids[0] if grids else {}
    if len(grids) != len(agents):
        raise InputError(
            f"There are {len(grids)} grids for {len(agents)} agents. Give one for all, or one for "
            'each in order, with "" for an agent that plays as it is.'
        )
    return dict(zip(recipes(agents), grids, strict=True))
