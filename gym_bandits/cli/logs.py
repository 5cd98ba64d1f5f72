"""`gym-bandits estimate` and `gym-bandits replay`."""

import contextlib
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from gym_bandits.cli.options import Format, Specs, cluster_at, given, labelled, with_options
from gym_bandits.cli.run import save_plots
from gym_bandits.core.checks import brief
from gym_bandits.core.registry import locate
from gym_bandits.errors import InputError
from gym_bandits.offline.estimate import estimate as estimate_policy
from gym_bandits.offline.replay import replay as replay_log
from gym_bandits.report.formats import picture_path, plain
from gym_bandits.report.terminal import render_frame
from gym_bandits.results.store import Store
from gym_bandits.study.benchmark import benchmark
from gym_bandits.study.settings import settings_of
from gym_bandits.study.study import BenchmarkError

Range = Annotated[tuple[float, float] | None, Parameter(allow_leading_hyphen=True)]


@with_options(settings_of(estimate_policy))
def estimate(
    log: Path,
    /,
    *,
    policy: Specs = None,
    context: Specs = None,
    where: Specs = None,
    arms: Specs = None,
    reward_range: Range = None,
    predictions: Specs = None,
    format: Format = "table",
    **options: Any,
) -> None:
    """Estimate what a fixed policy would have earned for each pull, from another policy's log.

    Args:
        log: A file with a row for each pull.
        policy: uniform, the default; ARM=PROBABILITY or ARM=COLUMN for each arm that it pulls; or
            a function of the context, as in my_file.py:choose.
        context: The columns that were known before each pull.
        where: COLUMN=VALUE, to use only the rows that have it.
        arms: All the arms, in the order of their numbers. By default, those in the log.
        reward_range: The least and the greatest possible reward, unless those are 0 and 1.
        predictions: ARM=COLUMN for each arm, with your own model's expected rewards.
    """
    chosen: Any = "uniform"
    if policy and len(policy) == 1 and "=" not in policy[0]:
        chosen = locate(policy[0]) if ":" in policy[0] else policy[0]
    elif policy:
        chosen = _by_arm("--policy", policy)
    options |= _columns(context, where, arms, reward_range)
    options["predictions"] = predictions and _by_arm("--predictions", predictions)
    found = estimate_policy(log, chosen, **given(options))
    if format != "table":
        return render_frame(found, format)
    render_frame(found.drop("note"), title="Mean reward for each pull")
    if (note := found["note"][-1]) and note != found["note"][0]:  # any other was a warning
        print(plain(f"anytime: {note}"))


@with_options(settings_of(replay_log, benchmark, estimate_policy))
def replay(
    log: Path,
    /,
    *,
    agent: Specs,
    context: Specs = None,
    where: Specs = None,
    arms: Specs = None,
    reward_range: Range = None,
    plot: Path | None = None,
    scheduler: str | None = None,
    format: Format = "table",
    **options: Any,
) -> int:
    """Let agents learn on a log as they would have online, and print their rewards.

    Args:
        log: A file with a row for each pull, in order of time.
        agent: Agents, such as thompson or Ours=my_file.py:MyAgent.
        context: The columns that were known before each pull.
        where: COLUMN=VALUE, to use only the rows that have it.
        arms: All the arms, in the order of their numbers. By default, those in the log.
        reward_range: The least and the greatest possible reward. By default, the log's.
        plot: A .png, .pdf or .svg file for the plot of rewards.
    """
    plot = plot and picture_path(plot)
    options = given(options | _columns(context, where, arms, reward_range))
    try:
        with cluster_at(scheduler) as executor:
            results = replay_log(log, labelled(agent), executor=executor, **options)
    except BenchmarkError as error:
        results = error.results
    results.show(format)
    save_plots(results, Store(options["out"]) if "out" in options else None, plot)
    return int(any(missing.failed for missing in results.missing))


def _columns(context: Specs, where: Specs, arms: Specs, reward_range: Range) -> dict[str, Any]:
    conditions = where and _pairs("--where", where, str.partition)
    return {"context": context, "where": conditions, "arms": arms, "reward_range": reward_range}


def _by_arm(option: str, texts: list[str]) -> dict[str, Any]:
    found: dict[str, Any] = _pairs(option, texts, str.rpartition)
    for arm, value in found.items():
        with contextlib.suppress(ValueError):
            found[arm] = float(value)
    return found


def _pairs(option: str, texts: list[str], split: Any) -> dict[str, str]:
    pairs = {}
    for text in texts:
        name, sign, value = split(text, "=")
        if not sign:
            raise InputError(f"{option} takes pairs such as NAME=VALUE, not {brief(text)}.")
        if name in pairs:
            raise InputError(f"{option} has {brief(name)} twice. Give it one value.")
        pairs[name] = value
    return pairs
