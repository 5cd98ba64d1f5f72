"""What a study of best-arm identification keeps, and its tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gym_bandits.core import checks
from gym_bandits.core.checks import Floats, Ints
from gym_bandits.results.comparison import Row, compare_all
from gym_bandits.results.estimate import CONFIDENCE, Estimate
from gym_bandits.results.record import Missing
from gym_bandits.results.tables import Tables

METRICS = ("pulls", "simple_regret")

# Columns hold floats unless they are named here.
_TYPES: dict[str, Any] = {
    **dict.fromkeys(["env", "agent", "other", "better", "name"], pl.String),
    **dict.fromkeys(["runs", "run", "unstopped", "limit", "recommended", "arm"], pl.Int64),
    **dict.fromkeys(["resolved", "stopped", "correct", "pretrained"], pl.Boolean),
}


@dataclass(frozen=True)
class Complexity:
    """What theory says of an instance with one best arm."""

    characteristic_time: float
    weights: Sequence[float]
    lower_bound: float | None  # on mean pulls, at the record's δ


@dataclass(frozen=True)
class Identified:
    """Runs 0, 1, … of one agent on one environment. Arms are in the environment's own order."""

    env: str
    agent: str
    pulls: Ints  # runs × arms
    recommended: Ints  # when the run ended, stopped or not
    simple_regret: Floats  # the best mean, less the recommended arm's
    stopped: NDArray[np.bool_]  # false where a fixed-confidence run met the cap
    seconds: float
    limit: int  # the budget, or the cap
    delta: float | None = None  # None for a fixed budget
    arm_names: tuple[str, ...] | None = None
    complexity: Complexity | None = None
    pretrained: bool = False  # a frozen model that may know the best arm, so it is not compared

    @property
    def runs(self) -> int:
        return len(self.pulls)

    @property
    def correct(self) -> NDArray[np.bool_]:
        return np.where(self.simple_regret == 0, self.stopped, False)

    def values(self, metric: str) -> Floats:
        """One of METRICS, for each run."""
        return self.pulls.sum(axis=1, dtype=float) if metric == "pulls" else self.simple_regret


def exact_interval(events: int, runs: int) -> tuple[float, float]:
    """Clopper and Pearson's interval for a probability, which holds at 0 events too."""
    from scipy.special import betaincinv

    tail = (1 - CONFIDENCE) / 2
    low = betaincinv(events, runs - events + 1, tail) if events else 0.0
    high = betaincinv(events + 1, runs - events, 1 - tail) if events < runs else 1.0
    return float(low), float(high)


def _frame(rows: Iterable[Row], columns: str) -> pl.DataFrame:
    schema = {name: _TYPES.get(name, pl.Float64) for name in columns.split()}
    return pl.DataFrame(list(rows), schema).fill_nan(None)


def _summary_row(record: Identified) -> Row:
    pulls, regret = (Estimate.of(record.values(metric)) for metric in METRICS)
    right, stopped = int(record.correct.sum()), int(record.stopped.sum())
    quantiles = np.quantile(record.values("pulls"), [0.1, 0.5, 0.9, 0.99, 1]).tolist()
    row: Row = {"env": record.env, "agent": record.agent, "runs": record.runs}
    row |= {"pulls": pulls.mean, "stderr": pulls.stderr, "unstopped": record.runs - stopped}
    row |= dict(zip(("q10", "median", "q90", "q99", "worst"), quantiles, strict=True))
    row["error_rate"], row["success_rate"] = (stopped - right) / record.runs, right / record.runs
    row["error_low"], row["error_high"] = exact_interval(stopped - right, record.runs)
    row |= {"simple_regret": regret.mean, "simple_regret_stderr": regret.stderr}
    if record.complexity:
        row["characteristic_time"] = record.complexity.characteristic_time
        row["lower_bound"] = record.complexity.lower_bound
    return row | {"delta": record.delta, "limit": record.limit, "pretrained": record.pretrained}


def _arm_rows(record: Identified) -> Iterator[Row]:
    pulls, n_arms = Estimate.of(record.pulls.astype(np.float64)), record.pulls.shape[1]
    total = max(pulls.mean.sum(), 1 / record.runs)
    chosen = np.bincount(record.recommended[record.stopped], minlength=n_arms) / record.runs
    for arm, name in enumerate(record.arm_names or map(str, range(n_arms))):
        yield {
            **{"env": record.env, "agent": record.agent, "arm": arm, "name": name},
            **{"pulls": pulls.mean[arm], "stderr": pulls.stderr[arm]},
            **{"share": pulls.mean[arm] / total, "recommended_share": chosen[arm]},
            "optimal_weight": record.complexity and record.complexity.weights[arm],
        }


class IdentificationTables:
    """The records of a study, and the statistics drawn from them."""

    def __init__(
        self,
        records: Sequence[Identified],
        missing: Sequence[Missing] = (),
        study: Mapping[str, Any] = {},
    ) -> None:
        # Finding a record by its labels is the same for both objectives.
        self._common = common = Tables(cast(Any, records), missing, study)
        self.records, self.missing, self.study = tuple(records), common.missing, common.study
        self.envs, self.agents = common.envs, common.agents

    def on(self, env: str) -> dict[str, Identified]:
        """One environment's records, by agent."""
        return cast(dict[str, Identified], self._common.on(env))

    def record(self, env: str, agent: str) -> Identified:
        return cast(Identified, self._common.record(env, agent))

    def summary(self) -> pl.DataFrame:
        """One row per record.

        A run stops on a best arm (`success_rate`), stops on another (`error_rate`, with its 95%
        interval), or is `unstopped` at the cap. The last kind enters `pulls` at the cap.
        """
        return _frame(
            map(_summary_row, self.records),
            "env agent runs pulls stderr error_rate error_low error_high unstopped success_rate "
            "simple_regret simple_regret_stderr q10 median q90 q99 worst lower_bound "
            "characteristic_time delta limit pretrained",
        )

    def outcomes(self) -> pl.DataFrame:
        """One row per run."""
        empty = _frame([], "env agent run pulls stopped recommended correct simple_regret")
        parts = (
            pl.select(
                env=pl.lit(record.env),
                agent=pl.lit(record.agent),
                run=np.arange(record.runs),
                pulls=record.pulls.sum(axis=1),
                **{name: getattr(record, name) for name in empty.columns[4:]},
            )
            for record in self.records
        )
        return pl.concat([empty.cast({"pulls": pl.Int64}), *parts])

    def pulls(self) -> pl.DataFrame:
        """Each arm's mean pulls and share of them, beside its optimal weight where known."""
        return _frame(
            (row for record in self.records for row in _arm_rows(record)),
            "env agent arm name pulls stderr share optimal_weight recommended_share",
        )

    def compare(self, metric: str = "pulls") -> pl.DataFrame:
        """`agent` minus `other`, run by run. An environment's 95% intervals all hold at once."""
        checks.one_of("metric", metric, METRICS)
        return _frame(
            ({"env": env} | row for env in self.envs for row in self._differences(env, metric)),
            "env agent other difference stderr low high resolved better",
        )

    def _differences(self, env: str, metric: str) -> list[Row]:
        values = {agent: r.values(metric) for agent, r in self.on(env).items() if not r.pretrained}

        def subtract(agent: str, other: str) -> Estimate:
            common = min(len(values[agent]), len(values[other]))
            return Estimate.of(values[agent][:common] - values[other][:common])

        return compare_all({agent: v.mean() for agent, v in values.items()}, subtract, CONFIDENCE)
