"""The rows that `summary` and `pulls` give a record, for each objective."""

import numpy as np
import polars as pl

from gym_bandits.results.comparison import Row
from gym_bandits.results.estimate import Estimate, exact_interval
from gym_bandits.results.record import CURVES, ERROR_RATE, Record

BUILT_IN_METRICS = (*CURVES, "pulls", "simple_regret", ERROR_RATE)
# By objective, the columns that follow env, agent and runs.
COLUMNS = {
    "regret": "regret stderr dynamic_regret reward horizon low high median q90 q99 worst "
    "optimal_share ns_per_pull bound bound_name dynamic_stderr reward_stderr "
    "lai_robbins_asymptotic worst_run leap pretrained",
    "identification": "pulls stderr error_rate error_low error_high unstopped success_rate "
    "simple_regret simple_regret_stderr q10 median q90 q99 worst lower_bound "
    "characteristic_time delta limit pretrained",
    "other": "leap pretrained",
}
OBJECTIVES = tuple(COLUMNS)
_QUANTILES = {"q10": 0.1, "median": 0.5, "q90": 0.9, "q99": 0.99, "worst": 1}


def labels(record: Record) -> Row:
    return {"env": record.env, "agent": record.agent, "runs": record.runs}


def summary_row(record: Record, objective: str) -> Row:
    """Each metric's mean and standard error, and the objective's own statistics."""
    row = labels(record) | {"leap": record.leap, "pretrained": record.pretrained}
    for metric in record.metrics:
        estimate = Estimate.of(record.values(metric))
        row |= {metric: estimate.mean, f"{metric}_stderr": estimate.stderr}
    if objective == "regret":
        row |= _regret(record, row)
    elif objective == "identification":
        row |= _distribution(record, "pulls") | _identification(record)
    return row


def _distribution(record: Record, metric: str) -> Row:
    values = record.values(metric)
    quantiles = np.quantile(values, list(_QUANTILES.values())).tolist()
    return Estimate.of(values).cells(metric) | dict(zip(_QUANTILES, quantiles, strict=True))


def _regret(record: Record, means: Row) -> Row:
    horizon, bound = int(record.t[-1]), record.useful_bound
    timed = (seconds := record.columns["seconds"])[~np.isnan(seconds)]
    row = {
        "horizon": horizon,
        "ns_per_pull": 1e9 * timed.mean() / horizon if len(timed) else None,
        "lai_robbins_asymptotic": record.lai_robbins,
        "worst_run": record.worst_run,
    }
    if "regret" in record.metrics:
        row |= _distribution(record, "regret") | {"dynamic_stderr": means["dynamic_regret_stderr"]}
        row["optimal_share"] = means["optimal_pulls"] / horizon
    if bound and np.isfinite(bound.values[-1]):
        row |= {"bound": bound.values[-1], "bound_name": bound.name}
    return row


def _identification(record: Record) -> Row:
    right, stopped = int(record.correct.sum()), int(record.stopped.sum())
    row: Row = {"delta": record.delta, "limit": record.limit, "unstopped": record.runs - stopped}
    row["success_rate"] = right / record.runs
    row["error_low"], row["error_high"] = exact_interval(stopped - right, record.runs)
    return row | dict(record.complexity or {})


def arm_rows(record: Record) -> Row:
    """The columns that `pulls` gives a record, with a value for each arm."""
    pulls, arms = Estimate.of(record.pulls.astype(np.float64)), np.arange(record.pulls.shape[1])
    names = pl.Series(record.arm_names or arms).cast(pl.String)
    rows = {"arm": arms, "name": names, "pulls": pulls.mean, "stderr": pulls.stderr}
    rows["share"] = pulls.mean / (max(record.pulls.sum(dtype=float), 1) / record.runs)
    if "recommended" in record.columns:
        chosen = np.bincount(record.recommended[record.stopped], minlength=len(arms))
        weights = record.complexity["weights"] if record.complexity else np.nan
        rows["optimal_weight"] = np.full(len(arms), weights)
        rows["recommended_share"] = chosen / record.runs
    return rows
