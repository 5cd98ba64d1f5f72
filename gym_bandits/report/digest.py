"""The short form of the results that a terminal and a notebook show."""

import itertools
from collections.abc import Iterator

import numpy as np
import polars as pl

from gym_bandits.report.formats import plain
from gym_bandits.results.tables import METRICS, Tables


def metrics_of(results: Tables, env: str) -> tuple[str, ...]:
    """Both regrets where the best arm changes, and one where they are the same."""
    records = results.on(env).values()
    finals = ([record.curve(metric)[:, -1] for metric in METRICS] for record in records)
    same = all(np.abs(a - b).max() <= 1e-6 * np.abs(b).max() for a, b in finals)
    return METRICS[:1] if same else METRICS


def digests(results: Tables) -> Iterator[tuple[str, pl.DataFrame]]:
    """For each environment, a title and the columns of its summary that matter most.

    Its pretrained models follow in a table of their own.
    """
    summary = results.summary()
    for env, pretrained in itertools.product(results.envs, (False, True)):
        rows = summary.filter(env=env, pretrained=pretrained)
        if rows.is_empty():
            continue
        names = {name: name for name in ("agent", "runs", "regret", "stderr")}
        if "dynamic_regret" in metrics_of(results, env):
            names |= {"dynamic_regret": "dynamic", "dynamic_stderr": "dyn. se"}
        else:
            names |= {"median": "median", "worst": "worst"}
        names["optimal_share"] = "optimal"
        if rows["bound"].is_not_null().any():
            names["bound"] = "bound"
        horizons = " or ".join(f"{t:,}" for t in rows["horizon"].unique().sort())
        title = f"{plain(env)}, T = {horizons}{': pretrained, not ranked' if pretrained else ''}"
        yield title, rows.select(list(names)).rename(names)


def gaps(results: Tables) -> list[str]:
    """A line for each pair that was skipped, failed, is unfinished or is not ranked."""
    return [
        plain(f"{gap.status}: {gap.agent} on {gap.env}: {gap.reason}") for gap in results.missing
    ] + [
        plain(
            f"Not ranked: {record.agent} on {record.env}: the best arm is the same in every run, "
            "so a frozen model may know it from training. Use resample=True or shuffle=True."
        )
        for record in results.records
        if record.pretrained
    ]


def with_rank_range(frame: pl.DataFrame) -> pl.DataFrame:
    best, worst = pl.col("best_rank").cast(pl.String), pl.col("worst_rank").cast(pl.String)
    span = pl.when(best == worst).then(best).otherwise(best + " to " + worst + ", not resolved")
    return frame.with_columns(span.alias("possible ranks")).drop(
        "best_rank", "worst_rank", "unresolved"
    )


def short_leaderboard(results: Tables) -> pl.DataFrame:
    """An agent that missed an environment has no rank; `envs` counts those that it played."""
    return with_rank_range(results.leaderboard()).drop("low", "high", "missing")
