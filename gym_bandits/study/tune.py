"""`tune`: one study that chooses a point of each agent's grid, and another that reports on it."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from gym_bandits.core import checks
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.seeding import other_seed
from gym_bandits.errors import LOG, InputError
from gym_bandits.jit.inspection import is_ours
from gym_bandits.report.formats import plain
from gym_bandits.report.view import Results
from gym_bandits.results.measures import Measure
from gym_bandits.results.record import Record
from gym_bandits.results.scores import BASELINE
from gym_bandits.sim.recorders import RegretCurves
from gym_bandits.study.benchmark import study_of, with_defaults
from gym_bandits.study.entries import as_given, bandits, recipes
from gym_bandits.study.grids import Point, Rival, rivals_of
from gym_bandits.study.study import MAX_CHECKPOINTS, MAX_RUNS, BenchmarkError, Study
from gym_bandits.study.suites import suite_named


@dataclass(frozen=True)
class Tuned:
    """What `tune` returns.

    Attributes:
        best: An entry for `benchmark`. For one agent, a pair of it and its chosen parameters. For
            several, or a labelled one, a dict from each label in `held_out` to such a pair.
        trials: A row for each agent, point and environment. The choice flatters the winner's
            figures here, so do not report them.
        held_out: The winners' results on runs that chose nothing.
        notes: Each winner on the edge of its grid, each point that failed, and the environments
            whose arms were not held out.
    """

    best: Any
    trials: pl.DataFrame
    held_out: Results
    notes: list[str]

    def __repr__(self) -> str:
        best = self.best if isinstance(self.best, dict) else {self.trials["agent"][0]: self.best}
        chosen = (
            plain(f"  {label}: {', '.join(f'{name}={value!r}' for name, value in point.items())}")
            for label, (_, point) in best.items()
            if point
        )
        return "\n".join(["Chosen:", *chosen, "", str(self.held_out), "", *self.notes]).rstrip()


def tune(
    envs: Any = None,
    agents: Any = None,
    *,
    grid: Mapping[str, Any],
    metric: str | None = None,
    held_out: Any = None,
    trial_runs: int | None = None,
    suite: str | None = None,
    horizon: int | None = None,
    runs: int | Mapping[str, int] | None = None,
    learner_runs: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    checkpoints: int | Iterable[int] | None = None,
    delay: int = 0,
    batch: int = 1,
    leap: bool = False,
    out: str | PathLike[str] | None = None,
    executor: Any = None,
    progress: bool = True,
) -> Tuned:
    """Choose each agent's parameters in trials, then benchmark the winners on other runs.

    The report is `benchmark(envs, tuned.best)`, with the settings from `suite` on. The trials have
    other random numbers, and other arms where the environment draws them at random. With `out`,
    they are stored in its folder `trials`.

    Args:
        envs: As in `benchmark`.
        agents: As in `benchmark`. One that has no grid joins the report as it is.
        grid: A list of values for each parameter, to try in every combination. Or a dict from an
            agent's label to its own such grid.
        metric: What chooses the winners, such as reward or regret_tail95. By default, the mean of
            each environment's own metric.
        held_out: Environments to report on. The trials then play the others exactly as given.
        trial_runs: Runs of each point of the largest grid. Smaller grids get more, so that all
            agents spend the same. By default, the fewest that a tuned agent gets in the report.

    Raises:
        InputError: Before any work, as in `benchmark`.
        BenchmarkError: If every point of a grid failed, or an agent failed in the report.
    """
    return run_tuning(**locals())


def run_tuning(**given: Any) -> Tuned:
    """`tune`, for any of its arguments and a study file's `other_runs`."""
    settings = with_defaults({name: _reusable(value) for name, value in given.items()})
    envs, agents, grid, metric, held_out, trial_runs = (
        settings.pop(name, None)
        for name in ("envs", "agents", "grid", "metric", "held_out", "trial_runs")
    )
    rivals = rivals_of(agents, grid)
    tuned = [rival for rival in rivals if rival.grid]
    reported = envs if held_out is None and settings["suite"] is None else held_out

    # Any points will do to check the report's study before the trials take their time.
    draft = _report(reported, {rival: rival.points[0] for rival in rivals}, settings)
    if trial_runs is None:
        labels = {rival.label_at(rival.points[0]) for rival in tuned}
        trial_runs = min((pair.runs for pair in draft.jobs if pair.agent in labels), default=1)
    trial_runs = checks.integer("trial_runs", trial_runs, 1, MAX_RUNS)
    seed, store = other_seed(draft.provenance["seed"]), draft.store
    own = {"seed": seed, "checkpoints": (), "out": store and store.folder / "trials"}
    fixed: list[str] = []
    if envs is None and held_out is not None:
        raise InputError("The trials have no environments. Name some beside the held-out ones.")
    if envs is None:
        envs = suite_named(settings["suite"]).envs
        envs, fixed = _other_instances(envs, settings["horizon"], seed)
    elif held_out is None and settings["suite"] is None:
        envs, fixed = _other_instances(envs, settings["horizon"], seed)
    else:
        own["suite"] = None  # only a suite's own environments are skipped where unsuitable
    study = _trials(envs, tuned, trial_runs, settings | own)
    measures = {rival: _measures(rival, study, metric) for rival in tuned}
    notes = []
    if fixed := [env for env in fixed if any(env in played for played in measures.values())]:
        notes.append(
            f"There is only one instance of {'; '.join(fixed)}. The trials and the report have "
            "other runs, but the same arms or rows. To avoid that, give held-out environments."
        )

    with store.locked(LOG.warning) if store else contextlib.nullcontext():
        try:
            results = study.run(settings["executor"])
        except BenchmarkError as error:
            results = error.results
            if not all(_finished(rival, results) for rival in tuned):
                raise
            failed = (gap for gap in results.missing if gap.failed)
            notes += [f"{m.agent} is left out: it failed on {m.env}, in {m.reason}" for m in failed]
        chosen: dict[Rival, Point] = {rival: {} for rival in rivals}
        rows: list[Point] = []
        for rival in tuned:
            shortfalls = _shortfalls(_finished(rival, results), results, measures[rival])
            winner = min(shortfalls, key=shortfalls.__getitem__)
            chosen[rival] = rival.candidates[winner]
            rows += _rows(rival, results, measures[rival], shortfalls, winner)
            notes += rival.edge_notes(chosen[rival])
        for note in (notes := list(map(plain, notes))):
            LOG.warning(note)
        report = _report(reported, chosen, settings)
        about = {"seed": seed, "trial_runs": trial_runs, "metric": metric, "notes": notes}
        report.provenance["tuning"] = about
        held = report.run(settings["executor"])
    best = _entries(chosen)
    is_single = len(rivals) == 1 and not rivals[0].is_labelled
    return Tuned(best.popitem()[1] if is_single else best, _frame(rows, tuned), held, notes)


def _reusable(value: Any) -> Any:
    """Several studies read each argument, and the first would use up an iterator."""
    is_iterator = isinstance(value, Iterator)
    return list(itertools.islice(value, MAX_CHECKPOINTS + 1)) if is_iterator else value


def _other_instances(envs: Any, horizon: int | None, seed: int) -> tuple[dict[str, Any], list[str]]:
    """The trials' environments, and the labels of those that have only the report's instance."""
    built = bandits(envs, horizon, 1)
    found, fixed = {}, []
    for (label, bandit), entry in zip(built.items(), as_given("envs", envs), strict=True):
        change = _redrawing(entry, bandit, horizon, seed)
        found[label] = (entry, change) if change else entry
        if change is None:
            fixed.append(label)
    return found, fixed


def _redrawing(entry: Any, bandit: Bandit, horizon: int | None, seed: int) -> Point | None:
    """The arguments that give the trials other arms from the same distribution, if any do."""
    if getattr(bandit, "resample", False):
        return {}
    # A user's constructor may rework the drawn means, which `resample` would undo.
    change = {"resample": True} if is_ours(type(bandit)) else {"instance_seed": seed % 2**32}
    with contextlib.suppress(InputError, TypeError):  # it has fixed arms, or no such argument
        (other,) = bandits((entry, change), horizon, 1).values()
        if "resample" in change or not np.array_equal(other.means, bandit.means):
            return change
    return None


def _trials(envs: Any, rivals: list[Rival], runs: int, settings: dict[str, Any]) -> Study:
    """Every point, and uniform play to set each environment's scale."""
    budget = runs * max(len(rival.points) for rival in rivals)
    agents: dict[str, Any] = {BASELINE: BASELINE}
    counts = {BASELINE: runs}
    for rival in rivals:
        agents |= {label: (rival.recipe, point) for label, point in rival.candidates.items()}
        counts |= dict.fromkeys(rival.candidates, budget // len(rival.points))
    built = bandits(envs, settings["horizon"], len(agents))
    return Study(built, recipes(agents), settings | {"runs": counts}, RegretCurves)


def _measures(rival: Rival, study: Study, metric: str | None) -> dict[str, Measure]:
    """What judges the rival on each environment that all of its points can play."""
    skipped = {gap.env: gap for gap in study.skipped if gap.agent in rival.candidates}
    measures = {}
    for pair, job in study.jobs.items():
        if pair.agent == BASELINE and pair.env not in skipped:
            empty = Record(pair.env, pair.agent, pair.facts, job.recorder_for(range(1)).chunk(0))
            measures[pair.env] = Measure.named(metric, empty.rank_by, empty.metrics, False)
    if not measures:
        gap = next(iter(skipped.values()))
        raise InputError(f"{rival.label} suits none of the environments. {gap.env}: {gap.reason}")
    return measures


def _entries(chosen: Mapping[Rival, Point]) -> dict[str, Any]:
    return {rival.label_at(point): (rival.entry, point) for rival, point in chosen.items()}


def _report(envs: Any, chosen: Mapping[Rival, Point], settings: dict[str, Any]) -> Study:
    if isinstance(runs := settings["runs"], Mapping):
        labels = {rival.label: rival.label_at(point) for rival, point in chosen.items()}
        runs = {labels.get(label, label): count for label, count in runs.items()}
    return study_of(envs, _entries(chosen), **settings | {"runs": runs})


def _finished(rival: Rival, results: Results) -> list[str]:
    failed = {gap.agent for gap in results.missing if gap.failed}
    return [] if BASELINE in failed else [c for c in rival.candidates if c not in failed]


def _shortfalls(
    candidates: list[str], results: Results, measures: Mapping[str, Measure]
) -> dict[str, float]:
    """How far each falls behind the best of them, averaged over the environments.

    As in a score, the unit is uniform play's dynamic regret. Where there is none, or the metric
    counts pulls, it is the widest gap.
    """
    shares = []
    for env, measure in measures.items():
        records, unit = results.on(env), 0.0
        values = np.array([measure.final(records[c]).mean for c in (*candidates, BASELINE)])
        losses = -values if measure.higher_is_better else values
        behind = losses - losses[:-1].min()
        if "dynamic_regret" in records[BASELINE].metrics and measure.metric != "optimal_pulls":
            unit = Measure("dynamic_regret", "", measure.per_pull).values(records[BASELINE]).mean()
        shares.append(behind[:-1] / (unit if unit > 0 else behind.max() or 1))
    return dict(zip(candidates, np.mean(shares, axis=0).tolist(), strict=True))


def _rows(
    rival: Rival,
    results: Results,
    measures: Mapping[str, Measure],
    shortfalls: Mapping[str, float],
    winner: str,
) -> Iterator[Point]:
    for (label, point), env in itertools.product(rival.candidates.items(), measures):
        row: Point = {"agent": rival.label, "point": point, "env": env}
        if record := results.on(env).get(label):
            estimate = measures[env].final(record)
            row |= {"runs": record.runs, "mean": estimate.mean, "stderr": estimate.stderr}
        row["metric"] = measures[env].name
        yield row | {"shortfall": shortfalls.get(label), "chosen": label == winner}


def _frame(rows: list[Point], rivals: list[Rival]) -> pl.DataFrame:
    """The trials, with a column for each parameter after `agent`."""
    names = ["agent", "env", "metric", "runs", "mean", "stderr", "shortfall", "chosen"]
    agent, *others = (pl.Series(name, [row.get(name) for row in rows]) for name in names)
    parameters = []
    for name in dict.fromkeys(name for rival in rivals for name in rival.grid):
        values = [row["point"].get(name) for row in rows]
        kinds = set(map(type, values)) - {type(None)}
        if not (kinds <= {int, float} or kinds in ({bool}, {str})):
            values = [value if value is None else checks.brief(value) for value in values]
        parameters.append(pl.Series(f"{name}_" if name in names else name, values, strict=False))
    return pl.DataFrame([agent, *parameters, *others]).fill_nan(None)
