"""A benchmark's records as Polars tables."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from gym_bandits.core import checks
from gym_bandits.errors import InputError
from gym_bandits.results.comparison import Row, compare_all, difference, is_paired, rank_all
from gym_bandits.results.estimate import CONFIDENCE, Estimate
from gym_bandits.results.growth import fit_growth
from gym_bandits.results.record import CURVES, Missing, Record
from gym_bandits.results.scores import BASELINE, Score

METRICS = ("regret", "dynamic_regret")

# Columns hold floats unless they are named here.
_TYPES: dict[str, Any] = {
    **dict.fromkeys(["env", "agent", "other", "better", "name", "bound_name"], pl.String),
    **dict.fromkeys(["runs", "run", "horizon", "t", "from_t", "arm", "envs"], pl.Int64),
    **dict.fromkeys(["rank", "best_rank", "worst_rank"], pl.Int64),
    **dict.fromkeys(["leap", "paired", "resolved", "pretrained"], pl.Boolean),
    **dict.fromkeys(["unresolved", "missing"], pl.List(pl.String)),
}


def _frame(rows: Iterable[Row], columns: str) -> pl.DataFrame:
    """The named columns, typed even when empty, with null for whatever is unknown."""
    rows = list(rows)
    schema = {name: _TYPES.get(name, pl.Float64) for name in columns.split()}
    data = {name: [row.get(name) for row in rows] for name in schema}
    return pl.DataFrame(data, schema).fill_nan(None)


def _labels(record: Record) -> Row:
    return {"env": record.env, "agent": record.agent, "runs": record.runs}


def _cells(name: str, estimate: Estimate, confidence: float = CONFIDENCE) -> Row:
    values = map(float, (estimate.mean, estimate.stderr, *estimate.interval(confidence)))
    return dict(zip((name, "stderr", "low", "high"), values, strict=True))


def _summary_row(record: Record) -> Row:
    regret, dynamic, reward, optimal = (record.curve(name)[:, -1] for name in CURVES)
    horizon = int(record.t[-1])
    row = _labels(record) | _cells("regret", Estimate.of(regret))
    tail = np.quantile(regret, [0.5, 0.9, 0.99, 1])
    row |= dict(zip(("median", "q90", "q99", "worst"), tail, strict=True))
    if record.bound and np.isfinite(record.bound.values[-1]):
        row |= {"bound": record.bound.values[-1], "bound_name": record.bound.name}
    return row | {
        "dynamic_regret": dynamic.mean(),
        "dynamic_stderr": Estimate.of(dynamic).stderr,
        "reward": reward.mean(),
        "reward_stderr": Estimate.of(reward).stderr,
        "horizon": horizon,
        "optimal_share": optimal.mean() / horizon,
        "ns_per_pull": 1e9 * record.seconds / (record.runs * horizon),
        "lai_robbins_asymptotic": record.lai_robbins,
        "leap": record.leap,
        "pretrained": record.pretrained,
    }


class Tables:
    """The records of a study, and the statistics drawn from them."""

    def __init__(
        self,
        records: Sequence[Record],
        missing: Sequence[Missing] = (),
        study: Mapping[str, Any] = {},
    ) -> None:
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
        for gap in self.missing:
            if (gap.env, gap.agent) == (env, agent) and agent not in self._by_env.get(env, {}):
                raise InputError(f"{agent!r} has no results on {env!r}: {gap.reason}")
        records = self.on(env)
        return records[checks.one_of("agent", agent, records)]

    def summary(self) -> pl.DataFrame:
        """One row per record, at the horizon. `low` to `high` is the 95% interval of `regret`."""
        return _frame(
            map(_summary_row, self.records),
            "env agent runs regret stderr dynamic_regret reward horizon low high median q90 q99 "
            "worst optimal_share ns_per_pull bound bound_name dynamic_stderr reward_stderr "
            "lai_robbins_asymptotic leap pretrained",
        )

    def curves(self) -> pl.DataFrame:
        """Running totals: one row per run and checkpoint. Shares the records' memory."""

        # Label and index columns repeat from record to record, so each is built once.
        @cache
        def label(text: str, rows: int) -> pl.Series:
            return pl.repeat(text, rows, dtype=pl.String, eager=True).rechunk()

        @cache
        def index(runs: int, t: tuple[int, ...]) -> dict[str, pl.Series]:
            run = np.arange(runs, dtype=np.int64).repeat(len(t))
            return {"run": pl.Series(run), "t": pl.Series(np.tile(np.array(t, np.int64), runs))}

        parts = [_frame([], "env agent run t " + " ".join(CURVES))]
        for record in self.records:
            rows = record.runs * len(record.t)
            columns = {"env": label(record.env, rows), "agent": label(record.agent, rows)}
            columns |= index(record.runs, tuple(record.t.tolist()))
            columns |= {name: pl.Series(record.curve(name).ravel()) for name in CURVES}
            parts.append(pl.DataFrame(columns))
        return pl.concat(parts, rechunk=False)

    def pulls(self) -> pl.DataFrame:
        """Mean pulls of each arm, in the environment's order. Unnamed arms go by number."""
        parts = [_frame([], "env agent arm name pulls stderr share")]
        for record in self.records:
            pulls = Estimate.of(record.pulls.astype(np.float64))
            arms = pl.Series(np.arange(record.pulls.shape[1], dtype=np.int64))
            parts.append(
                pl.select(
                    env=pl.lit(record.env),
                    agent=pl.lit(record.agent),
                    arm=arms,
                    name=pl.Series(record.arm_names or arms).cast(pl.String),
                    pulls=pl.Series(pulls.mean),
                    stderr=pl.Series(pulls.stderr, nan_to_null=True),
                    share=pl.Series(pulls.mean / record.t[-1]),
                )
            )
        return pl.concat(parts)

    def growth(self, metric: str = "regret") -> pl.DataFrame:
        """Fits of a + log_slope·ln t and of b·t^power, from a tenth of the horizon on."""
        checks.one_of("metric", metric, METRICS)
        return _frame(
            (
                _labels(record)
                | fit_growth(record, metric)
                | {"lai_robbins_asymptotic": record.lai_robbins}
                for record in self.records
            ),
            "env agent from_t log_slope log_slope_stderr power power_stderr lai_robbins_asymptotic",
        )

    def compare(self, metric: str = "regret", confidence: float = CONFIDENCE) -> pl.DataFrame:
        """`agent` minus `other`, for every pair. An environment's intervals all hold at once."""
        rows = []
        for env, (_, pairs) in self._contests(metric, confidence).items():
            for pair in pairs:
                first, second = (self._by_env[env][pair[side]] for side in ("agent", "other"))
                runs = min(first.runs, second.runs)
                rows.append(pair | {"env": env, "runs": runs, "paired": is_paired(first, second)})
        return _frame(
            rows, "env agent other runs paired difference stderr low high resolved better"
        )

    def ranking(self, metric: str = "regret", confidence: float = CONFIDENCE) -> pl.DataFrame:
        """Each environment's agents, best first, with the rivals that `compare` cannot separate.

        Pretrained models come last, with no rank.
        """
        rows = []
        for env, (losses, pairs) in self._contests(metric, confidence).items():
            apart: list[Row] = [{"agent": name} for name in self._by_env[env] if name not in losses]
            for place in rank_all(losses, pairs) + apart:
                record = self._by_env[env][place["agent"]]
                estimate = Estimate.of(record.curve(metric)[:, -1])
                rows.append(place | _labels(record) | _cells(metric, estimate, confidence))
        return _frame(
            rows, f"env rank agent runs {metric} stderr low high best_rank worst_rank unresolved"
        )

    def scores(self) -> pl.DataFrame:
        """Each record's score: 0 is uniform play, 1 the oracle, and null cannot be scored."""
        scores = self._scores()
        rows = []
        for record in self.records:
            row = _labels(record)
            if score := scores.get(record.env, {}).get(record.agent):
                row |= _cells("score", score.estimate) | {"runs": score.runs}
            rows.append(row)
        return _frame(rows, "env agent runs score stderr low high")

    def leaderboard(self) -> pl.DataFrame:
        """Mean scores, best first. An agent that misses a scored environment gets no mean."""
        scores = self._scores()
        means, unranked = {}, []
        for agent in dict.fromkeys(self.agents + [gap.agent for gap in self.missing]):
            own = [by_agent[agent] for by_agent in scores.values() if agent in by_agent]
            if own and len(own) == len(scores):
                means[agent] = Score.weighted(own, [1 / len(own)] * len(own))
            else:
                gaps = [env for env in scores if agent not in scores[env]]
                unranked.append({"agent": agent, "envs": len(own), "missing": gaps})
        losses = {agent: 1 - score.value for agent, score in means.items()}
        pairs = compare_all(
            losses, lambda a, b: Score.weighted([means[a], means[b]], [-1, 1]).estimate, CONFIDENCE
        )
        ranked = [
            place
            | _cells("score", means[place["agent"]].estimate)
            | {"envs": len(scores), "missing": []}
            for place in rank_all(losses, pairs)
        ]
        return _frame(
            ranked + unranked,
            "rank agent score stderr low high best_rank worst_rank envs missing unresolved",
        )

    def _contests(
        self, metric: str, confidence: float
    ) -> dict[str, tuple[dict[str, float], list[Row]]]:
        """By environment, each agent's mean and every pair's comparison."""
        checks.one_of("metric", metric, METRICS)
        checks.number("confidence", confidence, 0, 1, ends="()")

        def contest(records: dict[str, Record]) -> tuple[dict[str, float], list[Row]]:
            records = {name: r for name, r in records.items() if not r.pretrained}
            losses = {name: float(r.curve(metric)[:, -1].mean()) for name, r in records.items()}
            return losses, compare_all(
                losses, lambda a, b: difference(records[a], records[b], metric), confidence
            )

        return {env: contest(records) for env, records in self._by_env.items()}

    def _scores(self) -> dict[str, dict[str, Score]]:
        """By environment and agent, for the environments on which uniform play has regret."""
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
