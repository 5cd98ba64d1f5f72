"""A study's records as Polars tables."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from gym_bandits.core import checks
from gym_bandits.errors import InputError
from gym_bandits.results.comparison import Row, compare_all, difference, is_paired
from gym_bandits.results.estimate import CONFIDENCE, Estimate
from gym_bandits.results.growth import fit_growth
from gym_bandits.results.record import CURVES, HIGHER_IS_BETTER, REGRETS, Missing, Record
from gym_bandits.results.scores import BASELINE, Score
from gym_bandits.results.summary import BUILT_IN_METRICS, COLUMNS, labels, summary_row

# Columns hold floats unless they are named here.
_TYPES: dict[str, Any] = {
    **dict.fromkeys(["env", "agent", "other", "better", "name", "bound_name", "metric"], pl.String),
    **dict.fromkeys(["runs", "run", "horizon", "t", "from_t", "arm", "envs"], pl.Int64),
    **dict.fromkeys(["rank", "best_rank", "worst_rank"], pl.Int64),
    **dict.fromkeys(["recommended", "unstopped", "limit"], pl.Int64),
    **dict.fromkeys(["leap", "paired", "resolved", "pretrained", "stopped", "correct"], pl.Boolean),
    **dict.fromkeys(["unresolved", "missing"], pl.List(pl.String)),
}


def _frame(rows: Iterable[Row], columns: str) -> pl.DataFrame:
    """The named columns, typed even when empty, with null for whatever is unknown."""
    rows = list(rows)
    schema = {name: _TYPES.get(name, pl.Float64) for name in columns.split()}
    data = {name: [row.get(name) for row in rows] for name in schema}
    return pl.DataFrame(data, schema).fill_nan(None)


def _stacked(
    records: Iterable[Record], rows_of: Callable[[Record], Row], empty: pl.DataFrame
) -> pl.DataFrame:
    """The arrays of every record under its labels, with the columns and types of `empty`."""
    parts = (pl.select(env=pl.lit(r.env), agent=pl.lit(r.agent), **rows_of(r)) for r in records)
    return pl.concat([empty, *(part.select(empty.columns) for part in parts)]).fill_nan(None)


def _arm_rows(record: Record) -> Row:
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


def _compare(
    records: Mapping[str, Record], metric: str, confidence: float
) -> tuple[list[Row], list[Row]]:
    """One environment's pairwise comparisons and its ranking, without pretrained models."""
    checks.number("confidence", confidence, 0, 1, ends="()")
    return compare_all(
        {agent: float(r.values(metric).mean()) for agent, r in records.items() if not r.pretrained},
        lambda agent, other: difference(records[agent], records[other], metric),
        confidence,
        metric in HIGHER_IS_BETTER,
    )


class Tables:
    """The records of a study, and the statistics drawn from them."""

    def __init__(
        self,
        records: Sequence[Record],
        missing: Sequence[Missing] = (),
        study: Mapping[str, Any] = {},
        objective: str = "regret",
    ) -> None:
        self.objective = checks.one_of("objective", objective, COLUMNS)
        self.records = tuple(records)
        self.missing = tuple(missing)
        self.study = dict(study)
        self._by_env: dict[str, dict[str, Record]] = {}
        for record in self.records:
            on_env = self._by_env.setdefault(record.env, {})
            if record.agent in on_env:
                raise InputError(
                    f"Two records are labelled {record.agent!r} on {record.env!r}. Relabel one."
                )
            on_env[record.agent] = record

    @property
    def envs(self) -> list[str]:
        """The environments that have a record, in the order given."""
        return list(self._by_env)

    @property
    def agents(self) -> list[str]:
        """The agents that have a record, in the order given."""
        return list(dict.fromkeys(record.agent for record in self.records))

    def on(self, env: str) -> dict[str, Record]:
        """One environment's records, by agent."""
        return dict(self._by_env[checks.one_of("environment", env, self._by_env)])

    def record(self, env: str, agent: str) -> Record:
        """One pair's `columns`, as NumPy arrays with a row for each run, and its `facts`."""
        for gap in self.missing:
            if (gap.env, gap.agent) == (env, agent) and agent not in self._by_env.get(env, {}):
                raise InputError(f"{agent!r} has no results on {env!r}: {gap.reason}")
        records = self.on(env)
        return records[checks.one_of("agent", agent, records)]

    def rank_by(self, env: str) -> str:
        """The metric that tables and plots use for this environment, unless they are given one."""
        return next(iter(self.on(env).values())).rank_by

    def summary(self) -> pl.DataFrame:
        """One row per record, at the end of its runs.

        For `benchmark`, `low` to `high` is the 95% interval of `regret`. For `identify`, a run
        stops on a best arm (`success_rate`), stops on another (`error_rate`, with its 95%
        interval), or is `unstopped` at the cap. The last kind enters `pulls` at the cap.
        """
        more = [f"{m} {m}_stderr" for m in self._metrics() if m not in BUILT_IN_METRICS]
        rows = (summary_row(record, self.objective) for record in self.records)
        return _frame(rows, " ".join(["env agent runs", COLUMNS[self.objective], *more]))

    def outcomes(self) -> pl.DataFrame:
        """One row per run of `identify`."""
        self._only_for("identification", "outcomes")
        names = ["stopped", "recommended", "correct", "simple_regret"]

        def rows_of(record: Record) -> Row:
            own = {name: getattr(record, name) for name in names}
            return own | {"run": np.arange(record.runs), "pulls": record.pulls.sum(axis=1)}

        empty = _frame([], "env agent run pulls " + " ".join(names))
        return _stacked(self.records, rows_of, empty.cast({"pulls": pl.Int64}))

    def curves(self) -> pl.DataFrame:
        """Running totals: one row per run and checkpoint. Shares the records' memory."""
        names = [m for m in self._metrics() if self.records[0].has_curve(m)]
        if not names:
            self._only_for("regret", "curves")

        # Label and index columns repeat from record to record, so each is built once.
        @cache
        def label(text: str, rows: int) -> pl.Series:
            return pl.repeat(text, rows, dtype=pl.String, eager=True).rechunk()

        @cache
        def index(runs: int, t: tuple[int, ...]) -> dict[str, pl.Series]:
            run = np.arange(runs, dtype=np.int64).repeat(len(t))
            return {"run": pl.Series(run), "t": pl.Series(np.tile(np.array(t, np.int64), runs))}

        parts = [_frame([], "env agent run t " + " ".join(names or CURVES))]
        for record in self.records:
            rows = record.runs * len(record.t)
            columns = {"env": label(record.env, rows), "agent": label(record.agent, rows)}
            columns |= index(record.runs, tuple(record.t.tolist()))
            columns |= {n: pl.Series(record.curve(n).ravel(), dtype=pl.Float64) for n in names}
            parts.append(pl.DataFrame(columns))
        return pl.concat(parts, rechunk=False)

    def pulls(self) -> pl.DataFrame:
        """Mean pulls of each arm, in the environment's order. Unnamed arms go by number.

        For `identify`, also its optimal weight where known, and how often it was recommended.
        """
        more = "optimal_weight recommended_share" if self.objective == "identification" else ""
        empty = _frame([], f"env agent arm name pulls stderr share {more}")
        return _stacked(self.records, _arm_rows, empty)

    def growth(self, metric: str = "regret") -> pl.DataFrame:
        """Fits of a + log_slope·ln t and of b·t^power, from a tenth of the horizon on."""
        self._only_for("regret", "growth")
        checks.one_of("metric", metric, REGRETS)
        fits = "from_t log_slope log_slope_stderr power power_stderr lai_robbins_asymptotic"
        rows = (labels(record) | fit_growth(record, metric) for record in self.records)
        return _frame(rows, f"env agent {fits}")

    def compare(self, metric: str | None = None, confidence: float = CONFIDENCE) -> pl.DataFrame:
        """`agent` minus `other`, for every pair. An environment's intervals all hold at once.

        The default metric is each environment's `rank_by`.
        """
        rows, shown = [], self._shown_metrics(metric)
        for env, records in self._by_env.items():
            name = metric or self.rank_by(env)
            for pair in _compare(records, name, confidence)[0]:
                first, second = records[pair["agent"]], records[pair["other"]]
                pair |= {"runs": min(first.runs, second.runs), "paired": is_paired(first, second)}
                rows.append(pair | {"env": env, "metric": name})
        pairing = "" if self.objective == "identification" else "runs paired"
        columns = f"env agent other {pairing} difference stderr low high resolved better"
        return _frame(rows, columns + (" metric" if len(shown) > 1 else ""))

    def ranking(self, metric: str | None = None, confidence: float = CONFIDENCE) -> pl.DataFrame:
        """Each environment's agents, best first, with those that `compare` cannot separate.

        The default metric is each environment's `rank_by`. Pretrained models come last, unranked.
        """
        rows, shown = [], self._shown_metrics(metric)
        for env, records in self._by_env.items():
            name = metric or self.rank_by(env)
            unranked: list[Row] = [{"agent": r.agent} for r in records.values() if r.pretrained]
            for row in _compare(records, name, confidence)[1] + unranked:
                record = records[row["agent"]]
                row |= labels(record) | {m: record.values(m).mean() for m in shown}
                row |= Estimate.of(record.values(name)).cells(name, confidence)
                rows.append(row | {"metric": name})
        means = " ".join(["metric", *shown] if len(shown) > 1 else shown)
        columns = f"env rank agent runs {means} stderr low high best_rank worst_rank unresolved"
        return _frame(rows, columns)

    def scores(self) -> pl.DataFrame:
        """Each record's score: 0 is uniform play, 1 the oracle, and null cannot be scored."""
        scores = self._scores("scores")
        rows = []
        for record in self.records:
            row = labels(record)
            if score := scores.get(record.env, {}).get(record.agent):
                row |= score.estimate.cells("score") | {"runs": score.runs}
            rows.append(row)
        return _frame(rows, "env agent runs score stderr low high")

    def leaderboard(self) -> pl.DataFrame:
        """Mean scores, best first. An agent that misses a scored environment gets no mean."""
        scores = self._scores("leaderboard")
        means, unranked = {}, []
        for agent in dict.fromkeys(self.agents + [gap.agent for gap in self.missing]):
            own = [by_agent[agent] for by_agent in scores.values() if agent in by_agent]
            if own and len(own) == len(scores):
                means[agent] = Score.weighted(own, [1 / len(own)] * len(own))
            else:
                gaps = [env for env in scores if agent not in scores[env]]
                unranked.append({"agent": agent, "envs": len(own), "missing": gaps})
        losses = {agent: 1 - score.value for agent, score in means.items()}
        _, ranking = compare_all(
            losses, lambda a, b: Score.weighted([means[a], means[b]], [-1, 1]).estimate, CONFIDENCE
        )
        for row in ranking:
            row |= means[row["agent"]].estimate.cells("score")
            row |= {"envs": len(scores), "missing": []}
        columns = "rank agent score stderr low high best_rank worst_rank envs missing unresolved"
        return _frame(ranking + unranked, columns)

    def _metrics(self) -> list[str]:
        return self.records[0].metrics if self.records else []

    def _shown_metrics(self, metric: str | None) -> list[str]:
        """The means that a ranking has columns for. By default, regret is always one of them."""
        if metric is not None:
            return [checks.one_of("metric", metric, self._metrics() or BUILT_IN_METRICS)]
        always = ["regret"] if self.objective == "regret" else []
        return list(dict.fromkeys([*always, *map(self.rank_by, self.envs)]))

    def _only_for(self, objective: str, method: str) -> None:
        if self.objective != objective:
            raise InputError(
                f"{method}() needs a study of {objective}, and this is not one. "
                "Use summary(), ranking() or compare()."
            )

    def _scores(self, method: str) -> dict[str, dict[str, Score]]:
        """The scores by environment and agent, where uniform play has regret."""
        self._only_for("regret", method)
        if BASELINE not in self.agents:
            raise InputError(
                f"Scores are measured from uniform play. Add an agent labelled {BASELINE!r}."
            )
        scores: dict[str, dict[str, Score]] = {}
        for record in self.records:
            baseline = self._by_env[record.env].get(BASELINE)
            if baseline and not record.pretrained and (score := Score.of(record, baseline)):
                scores.setdefault(record.env, {})[record.agent] = score
        return scores
