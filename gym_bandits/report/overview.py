"""The short tables and notes that a terminal, a notebook and the page show."""

import itertools
from typing import NamedTuple

import numpy as np
import polars as pl

from gym_bandits.report.formats import plain, show
from gym_bandits.results.measures import Measure
from gym_bandits.results.record import HIGHER_IS_BETTER, HONEST, REGRETS, Record
from gym_bandits.results.tables import Tables

MOST_WEIGHTS = 10
Headings = dict[str, str]  # by column of the summary
_PROMPT_FEEDBACK = {"delay": 0, "batch": 1}
_SHORT = {"dynamic_regret": "dynamic", HONEST: "honest"}
_MEANINGS = {
    "regret": "mean loss against the best arm (or policy, on contexts or rotting arms)",
    "dynamic": "mean loss against the best arm of each round",
    "honest": "mean regret on the arms' honest means, without the lies",
    "reward": "mean total reward",
    "pulls": "mean pulls before stopping",
    "simple regret": "mean gap between the best arm and the one named",
    "stderr": "standard error of the column before it",
    "median": "regret of the middle run",
    "worst": "regret of the worst run",
    "q90": "pulls within which 90% of runs stopped",
    "optimal": "share of pulls that went to a best arm",
    "error": "share of runs that named a wrong arm",
    "low": "lower end of that share's 95% interval",
    "high": "its upper end",
    "at most": "upper end of that share's 95% interval",
    "unstopped": "runs cut off at max_pulls",
    "bound": "a theorem's upper bound on mean regret",
    "least": "a theorem's lower bound on mean pulls",
    "leap": "whether the runs skipped rounds, which unpairs them from others'",
}


class Overview(NamedTuple):
    """The main columns of one environment's summary, and sentences on what theory says of it."""

    title: str
    table: pl.DataFrame
    theory: list[str]


def metrics_of(results: Tables, env: str) -> list[str]:
    """The metrics to show: the environment's own, then each kind of regret that differs."""
    regrets, records = [], results.on(env).values()
    if results.objective == "regret" and all("regret" in record.metrics for record in records):
        finals = (map(record.values, REGRETS) for record in records)
        same = all(np.abs(a - b).max() <= 1e-6 * np.abs(b).max() for a, b in finals)
        lies = all(HONEST in record.metrics for record in records)
        regrets = ["regret", *[HONEST] * lies, *["dynamic_regret"] * (not same)]
    return list(dict.fromkeys([results.rank_by(env), *regrets]))


def overviews(results: Tables) -> list[Overview]:
    """One for each environment, followed by another for its pretrained models if it has any."""
    summary = results.summary()
    return [
        overview(results, env, rows)
        for env, pretrained in itertools.product(results.envs, (False, True))
        if (rows := summary.filter(env=env, pretrained=pretrained)).height
    ]


def overview(results: Tables, env: str, rows: pl.DataFrame) -> Overview:
    """The overview of these rows of one environment's summary."""
    record = results.record(env, rows["agent"][0])
    if results.objective == "identification":
        (setting, headings), theory = _identification(rows), _theory(record, rows)
        if "epsilon" in record.facts:
            setting += f", ε = {record.epsilon:g}"
    else:
        (setting, headings), theory = _totals(rows, record, metrics_of(results, env)), []
    # Studies that were merged keep their settings with each environment.
    about = results.study.get("environments", {}).get(env, {})
    arguments = results.study | about.get("arguments", {})
    for name, default in _PROMPT_FEEDBACK.items():
        if arguments.get(name, default) != default:
            setting += f", {name} = {show(arguments[name])}"
    title = f"{plain(env)}, {setting}{': pretrained, not ranked' * rows['pretrained'].all()}"
    return Overview(title, rows.select("agent", "runs", *headings).rename(headings), theory)


def _totals(rows: pl.DataFrame, record: Record, metrics: list[str]) -> tuple[str, Headings]:
    """The setting and the headings for runs that last until the horizon."""
    first, setting = metrics[0], f"T = {record.t[-1]:,}"
    if first != "regret":
        setting += (
            f", by {Measure(first).words}{' (higher is better)' * (first in HIGHER_IS_BETTER)}"
        )
    errors = {"regret": "stderr", "dynamic_regret": "dynamic_stderr"}
    headings = {}
    for metric in metrics:
        headings[metric] = _SHORT.get(metric, metric)
        if metric in metrics[:2]:
            short = "stderr" if metric == first else f"{metric[:3]}. se"
            headings[errors.get(metric, f"{metric}_stderr")] = short
    if metrics == ["regret"]:
        headings |= {"median": "median", "worst": "worst"}
    headings |= {"optimal_share": "optimal", "bound": "bound"}
    if rows["leap"].any():
        headings["leap"] = "leap"
    filled = informative(rows).columns
    return setting, {k: v for k, v in headings.items() if k in filled or k.endswith("stderr")}


def _identification(rows: pl.DataFrame) -> tuple[str, Headings]:
    if (delta := rows["delta"][0]) is None:
        headings = {"error_rate": "error", "error_low": "low", "error_high": "high"}
        headings |= {"simple_regret": "simple regret", "simple_regret_stderr": "stderr"}
        return f"budget = {rows['limit'][0]:,}", headings
    headings = {"pulls": "pulls", "stderr": "stderr", "q90": "q90", "error_rate": "error"}
    headings |= {"error_high": "at most", "unstopped": "unstopped"}
    if rows["delta"].n_unique() > 1:
        return "each agent's own δ", headings | {"delta": "δ", "lower_bound": "least"}
    return f"δ = {delta:g}", headings


def _theory(record: Record, rows: pl.DataFrame) -> list[str]:
    if not (known := record.complexity):
        return []
    lines = [f"Characteristic time T* = {show(known['characteristic_time'])}."]
    if known["lower_bound"] is not None and rows["delta"].n_unique() == 1:
        lines[0] += f" Lower bound on mean pulls: {show(known['lower_bound'])}."
    if len(known["weights"]) <= MOST_WEIGHTS:
        lines.append(f"Optimal weights: {', '.join(f'{w:.3f}' for w in known['weights'])}.")
    return lines


def meaning(metric: str) -> str | None:
    return _MEANINGS.get(_SHORT.get(metric, metric).replace("_", " "))


def key(shown: list[Overview]) -> list[str]:
    """A line on each column of these tables."""
    names = dict.fromkeys(name for _, table, _ in shown for name in table.columns)
    texts = {n: _MEANINGS.get("stderr" if n.endswith(". se") else n) for n in names}
    return [f"{name}: {text}." for name, text in texts.items() if text]


def caveats(results: Tables) -> list[str]:
    """A line for each pair that is missing, has unstopped runs, or is not ranked; and on a log."""
    lines = [f"{gap.status}: {gap.agent} on {gap.env}: {gap.reason}" for gap in results.missing]
    for record in results.records:
        pair = f"{record.agent} on {record.env}"
        if results.objective == "identification" and (cut := (~record.stopped).sum()):
            lines.append(
                f"Unstopped: {pair}: {cut:,} of {record.runs:,} runs met max_pulls = "
                f"{record.limit:,}. They enter at that figure, so its pulls are understated."
            )
        if record.pretrained:
            lines.append(
                f"Not ranked: {pair}: the best arm is the same in every run, so a frozen model "
                "may know it from training. Use resample=True or shuffle=True."
            )
    studies = results.study.get("parts", [results.study])
    for rows in (study["replay"] for study in studies if "replay" in study):
        lines.append(
            f"Replay: {rows['counted']:,} of {rows['rows']:,} rows counted for each agent. "
            f"{rows['kept']:,} were left once the log had been made uniform."
        )
    return list(map(plain, dict.fromkeys(lines)))


def informative(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame without its columns of nulls."""
    return frame.select(column.name for column in frame if column.is_not_null().any())


def with_rank_range(frame: pl.DataFrame) -> pl.DataFrame:
    best, worst = pl.col("best_rank").cast(pl.String), pl.col("worst_rank").cast(pl.String)
    span = pl.when(best == worst).then(best).otherwise(best + " to " + worst + ", not resolved")
    rest = pl.exclude("best_rank", "worst_rank", "unresolved")
    return frame.select(rest, span.alias("possible ranks"))
