"""A study's records as Polars tables."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from gym_bandits.core import checks
from gym_bandits.errors import InputError
from gym_bandits.results.comparison import Row, compare_all, difference, is_paired
from gym_bandits.results.estimate import CONFIDENCE
from gym_bandits.results.frames import curve_frame, frame, parameter_column, stacked
from gym_bandits.results.growth import fit_growth
from gym_bandits.results.measures import Measure
from gym_bandits.results.record import CURVES, REGRETS, Missing, Record
from gym_bandits.results.scores import (
    BASELINE,
    WORST_CASE,
    Scores,
    gains,
    leaderboard_rows,
    scaled_regrets,
)
from gym_bandits.results.summary import BUILT_IN_METRICS, COLUMNS, arm_rows, labels, summary_row
from gym_bandits.results.sweeps import Parameters


def _compare(
    records: Mapping[str, Record], measure: Measure, confidence: float
) -> tuple[list[Row], list[Row]]:
    """One environment's pairwise comparisons and its ranking, without pretrained models."""
    checks.number("confidence", confidence, 0, 1, ends="()")
    return compare_all(
        {agent: float(measure.final(r).mean) for agent, r in records.items() if not r.pretrained},
        lambda agent, other: difference(records[agent], records[other], measure),
        confidence,
        measure.higher_is_better,
    )


class Tables:
    """The records of a study, and the statistics drawn from them."""

    def __init__(
        self,
        records: Sequence[Record],
        missing: Sequence[Missing] = (),
        study: Mapping[str, Any] = {},
        objective: str = "regret",
        math: bool = False,
    ) -> None:
        self.math = checks.flag("math", math)  # whether labels hold maths between dollar signs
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

    @property
    def ranks_by_worst(self) -> bool:
        """Whether the leaderboard goes by the worst score, as the adversarial suite's does."""
        return self.study.get("scoring") == WORST_CASE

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
        The last columns are the parameters that vary.
        """
        rows = (summary_row(record, self.objective) for record in self.records)
        table, varying = frame(rows, self._summary_columns()), self._parameters()
        more = (name for name in varying.names if name not in table.columns)
        return table.with_columns(parameter_column(name, varying.values(name)) for name in more)

    def outcomes(self) -> pl.DataFrame:
        """One row per run of `identify`."""
        self._only_for("identification", "outcomes")
        names = ["stopped", "recommended", "correct", "simple_regret"]

        def rows_of(record: Record) -> Row:
            own = {name: getattr(record, name) for name in names}
            return own | {"run": np.arange(record.runs), "pulls": record.pulls.sum(axis=1)}

        empty = frame([], "env agent run pulls " + " ".join(names))
        return stacked(self.records, rows_of, empty.cast({"pulls": pl.Int64}))

    def curves(self) -> pl.DataFrame:
        """Running totals: one row per run and checkpoint. Shares the records' memory."""
        names = [m for m in self._metrics() if any(r.has_curve(m) for r in self.records)]
        if not names:
            self._only_for("regret", "curves")
        return curve_frame(self.records, names or CURVES)

    def pulls(self) -> pl.DataFrame:
        """Mean pulls of each arm, in the environment's order. Unnamed arms go by number.

        For `identify`, also its optimal weight where known, and how often it was recommended.
        """
        more = "optimal_weight recommended_share" if self.objective == "identification" else ""
        empty = frame([], f"env agent arm name pulls stderr share {more}")
        return stacked(self.records, arm_rows, empty)

    def growth(self, metric: str = "regret") -> pl.DataFrame:
        """Fits of a + log_slope·ln t and of b·t^power, from a tenth of the horizon on.

        They describe the curve within a run. For how regret grows with the horizon, see `scaling`.
        """
        self._only_for("regret", "growth")
        checks.one_of("metric", metric, REGRETS)
        fits = "from_t log_slope log_slope_stderr power power_stderr lai_robbins_asymptotic"
        rows = (labels(r) | fit_growth(r, metric) for r in self.records if metric in r.metrics)
        return frame(rows, f"env agent {fits}")

    def scaling(self, x: str, metric: str | None = None, *, per_pull: bool = False) -> pl.DataFrame:
        """The `exponent` of a power law in the parameter `x`, for each sweep of it.

        Its errors are those of the simulation. `misfit` is the law's largest relative miss.
        """
        measures, rows = self._measures(metric, per_pull), []
        for sweep in self._parameters(measures).checked_sweeps(x):
            measure = measures[sweep.records[0].env]
            row: Row = {"env": sweep.env, "agent": sweep.agent, "metric": measure.name}
            if fit := sweep.fit(measure):
                row |= fit.exponent.cells("exponent") | {"misfit": fit.misfit}
            rows.append(row | {"points": len(sweep.values), "gap_varies": sweep.gap_varies})
        return frame(rows, "env agent metric points exponent stderr low high misfit gap_varies")

    def compare(
        self, metric: str | None = None, confidence: float = CONFIDENCE, *, per_pull: bool = False
    ) -> pl.DataFrame:
        """`agent` minus `other`, for every pair. An environment's intervals all hold at once.

        The default metric is each environment's `rank_by`.
        """
        rows, measures = [], self._measures(metric, per_pull)
        for env, measure in measures.items():
            records = self._by_env[env]
            for pair in _compare(records, measure, confidence)[0]:
                first, second = records[pair["agent"]], records[pair["other"]]
                paired = is_paired(first, second) and not measure.is_quantile
                pair |= {"runs": min(first.runs, second.runs), "paired": paired}
                rows.append(pair | {"env": env, "metric": measure.name})
        pairing = "" if self.objective == "identification" else "runs paired"
        columns = f"env agent other {pairing} difference stderr low high resolved better"
        is_mixed = len(self._shown(metric, per_pull)) > 1
        return frame(rows, columns + " metric" * is_mixed)

    def ranking(
        self, metric: str | None = None, confidence: float = CONFIDENCE, *, per_pull: bool = False
    ) -> pl.DataFrame:
        """Each environment's agents, best first, with those that `compare` cannot separate.

        The default metric is each environment's `rank_by`. Pretrained models come last, unranked.
        """
        rows, shown = [], self._shown(metric, per_pull)
        for env, measure in self._measures(metric, per_pull).items():
            records = self._by_env[env]
            unranked: list[Row] = [{"agent": r.agent} for r in records.values() if r.pretrained]
            for row in _compare(records, measure, confidence)[1] + unranked:
                record = records[row["agent"]]
                row |= {m.name: m.final(record).mean for m in shown if m.metric in record.metrics}
                row |= labels(record) | measure.final(record).cells(measure.name, confidence)
                rows.append(row | {"metric": measure.name})
        means = " ".join(["metric"] * (len(shown) > 1) + [measure.name for measure in shown])
        columns = f"env rank agent runs {means} stderr low high best_rank worst_rank unresolved"
        return frame(rows, columns)

    def scores(self, metric: str | None = None) -> pl.DataFrame:
        """Each record's score: 0 is uniform play, 1 the oracle, and null cannot be scored.

        In a suite that `ranks_by_worst`, it is regret ÷ √(K T), and lower is better.
        """
        scores, uniform = self._scores("scores", metric), self._baseline or BASELINE
        rows = []
        for record in self.records:
            row = labels(record)
            if found := scores.get(record.env, {}).get(record.agent):
                baseline = record if self.ranks_by_worst else self._by_env[record.env][uniform]
                row |= found.cells("score") | {"runs": min(record.runs, baseline.runs)}
            rows.append(row)
        return frame(rows, "env agent runs score stderr low high")

    def leaderboard(self, metric: str | None = None) -> pl.DataFrame:
        """Each agent's mean score, or its worst, best first. One that misses any gets none."""
        scores = self._scores("leaderboard", metric)
        agents = dict.fromkeys(self.agents + [gap.agent for gap in self.missing])
        columns = "rank agent score stderr low high best_rank worst_rank envs missing unresolved"
        return frame(leaderboard_rows(scores, agents, self.ranks_by_worst), columns)

    @property
    def _baseline(self) -> str | None:
        """The label of uniform play, which `select` may have changed."""
        agents, about = self.agents, self.study.get("parameters", {})
        renamed = (agent for agent in agents if about.get(agent, {}).get("name") == BASELINE)
        return BASELINE if BASELINE in agents else next(renamed, None)

    @property
    def _has_scores(self) -> bool:
        can_score = self.objective == "regret" and (self.ranks_by_worst or self._baseline)
        return bool(can_score and self._scores("scores", None))

    def _metrics(self) -> list[str]:
        return list(dict.fromkeys(metric for record in self.records for metric in record.metrics))

    def _measures(self, metric: str | None, per_pull: bool = False) -> dict[str, Measure]:
        """The measure that a name stands for, on each environment that recorded it."""
        known, measures = self._metrics(), {}
        for env, records in self._by_env.items():
            measure = Measure.named(metric, self.rank_by(env), known, per_pull)
            if all(measure.metric in record.metrics for record in records.values()):
                measures[env] = measure
        return measures

    def _shown(self, metric: str | None, per_pull: bool) -> list[Measure]:
        """The measures that a ranking has columns for. By default, regret is always one of them."""
        shown = list(self._measures(metric, per_pull).values())
        if (metric is None and self.objective == "regret") or (metric and not shown):
            known = self._metrics() + list(BUILT_IN_METRICS)
            shown.insert(0, Measure.named(metric, "regret", known, per_pull))
        return list(dict.fromkeys(shown))

    def _summary_columns(self) -> str:
        more = [f"{m} {m}_stderr" for m in self._metrics() if m not in BUILT_IN_METRICS]
        return " ".join(["env agent runs", COLUMNS[self.objective], *more])

    def _parameters(self, envs: Collection[str] | None = None) -> Parameters:
        records = [record for record in self.records if envs is None or record.env in envs]
        return Parameters(records, self.study, self._summary_columns().split())

    def _only_for(self, objective: str, method: str) -> None:
        if self.objective != objective:
            raise InputError(
                f"{method}() needs a study of {objective}, and this is not one. "
                "Use summary(), ranking() or compare()."
            )

    def _scores(self, method: str, metric: str | None) -> dict[str, Scores]:
        """The scores by environment and agent, where uniform play has regret."""
        self._only_for("regret", method)
        measures, baseline = self._measures(metric).items(), self._baseline
        if self.ranks_by_worst:
            return {env: scaled_regrets(self._by_env[env], measure) for env, measure in measures}
        if baseline is None:
            raise InputError(f"Scores are measured from uniform play. Add the agent {BASELINE!r}.")
        scores = {env: gains(self._by_env[env], baseline, measure) for env, measure in measures}
        return {env: by_agent for env, by_agent in scores.items() if by_agent}
