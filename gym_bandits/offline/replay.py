"""`replay`: learning agents on a log, by rejection."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import binom

from gym_bandits.core import checks
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.checks import Ints
from gym_bandits.core.recipe import Recipe
from gym_bandits.core.seeding import INSTANCE, clean_seed, stream
from gym_bandits.data.logs import Log, read_log
from gym_bandits.envs.models.instances import range_of, report_arms
from gym_bandits.errors import InputError, UnsuitableError
from gym_bandits.offline.logged_rounds import LoggedRounds, LoggedRoundsInContext
from gym_bandits.offline.side_effects import ChoosesOnCopy, choosing_changes_it
from gym_bandits.offline.weights import Weights, is_sorted
from gym_bandits.report.view import Results
from gym_bandits.sim.choice import job_for
from gym_bandits.sim.jobs import Job, Rules
from gym_bandits.sim.loop import StepsUntilMatched
from gym_bandits.sim.recorders import RegretCurves
from gym_bandits.study.benchmark import with_defaults
from gym_bandits.study.entries import recipes
from gym_bandits.study.study import MAX_RUNS, Study

USUAL_RUNS, MOST_USUAL_RUNS = 10, 1000
RISK = 1e-4  # that some run of an agent exhausts its rows before the default horizon


def replay(
    log: Any,
    agents: Any,
    *,
    arm: str | int = "arm",
    reward: str | int = "reward",
    propensity: str | int = "propensity",
    context: str | Sequence[str | int] | None = None,
    where: Mapping[str | int, object] | None = None,
    arms: Sequence[object] | None = None,
    reward_range: tuple[float, float] | None = None,
    horizon: int | None = None,
    runs: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    checkpoints: int | Iterable[int] | None = None,
    delay: int = 0,
    batch: int = 1,
    out: str | PathLike[str] | None = None,
    executor: Any = None,
    progress: bool = True,
) -> Results:
    """Let each agent learn on a log as it would have online, and rank them by reward.

    A row is kept with the probability (least propensity) / (its propensity), which makes the log
    uniform. A kept row counts if the agent chooses its arm. Runs share no row, so their intervals
    allow for the log's own noise. `results.study["replay"]` says how many rows counted.

    The log's keywords are `estimate`'s, and the others `benchmark`'s.

    Args:
        log: A file or a data frame with a row for each pull, in order of time.
        agents: As in `benchmark`.
        reward_range: The least and the greatest possible reward. By default, the log's.
        horizon: The rows that count in each run. By default, as many as every run is all but sure
            to find.
        runs: The parts to split the log into. By default, as many as `horizon` allows; without it,
            up to 10.

    Raises:
        InputError: As in `estimate` and `benchmark`, or if the log is too short or lacks overlap.
        BenchmarkError: As in `benchmark`.
    """
    settings = with_defaults(locals())
    players, data = recipes(agents), read_log(log, arm, reward, propensity, context, where, arms)
    report_arms(log, data.names, *data.means_and_counts())
    rng = stream(clean_seed(settings["seed"]), INSTANCE)
    kept = _uniform_rows(data, rng)
    horizon, runs = _sizes(data, kept, horizon, runs)
    about = {"replay": {"rows": len(data), "kept": len(kept), "counted": horizon * runs}}
    # Each run takes one row from each block, at random, as a log may take the arms in turn.
    kept = rng.permuted(kept[: len(kept) // runs * runs].reshape(-1, runs), axis=1).ravel()
    rows = data.arms[kept].astype(np.int64), data.rewards[kept], data.names, runs
    ends = range_of(data.rewards.min(), data.rewards.max(), reward_range)
    bandit = (
        LoggedRounds(*rows, reward_range=ends, horizon=horizon)
        if data.contexts is None
        else LoggedRoundsInContext(data.contexts[kept], *rows, reward_range=ends, horizon=horizon)
    )
    label = Path(log).name if isinstance(log, str | PathLike) else "log"
    settings |= {"runs": runs, "learner_runs": runs}
    return Study({label: bandit}, players, settings, RegretCurves, about, _job).run(executor)


def _uniform_rows(log: Log, rng: np.random.Generator) -> Ints:
    n_arms = len(log.names)
    weights = Weights(log, 1 / (n_arms * log.propensities), np.full(n_arms, len(log) / n_arms))
    if fault := weights.too_large or weights.no_overlap:
        raise InputError(f"{log.table.title} cannot be replayed. {fault}")
    kept = np.flatnonzero(rng.random(len(log)) * log.propensities < log.propensities.min())
    return rng.permutation(kept) if is_sorted(log) else kept


def _sizes(log: Log, kept: Ints, horizon: int | None, runs: int | None) -> tuple[int, int]:
    """The horizon and the runs. Whatever an agent chooses, each kept row matches one time in K."""
    rarest = int(np.bincount(log.arms[kept], minlength=len(log.names)).min())

    def safe_horizon(runs: Any) -> Any:
        # An adaptive log may have lower propensities than any that it shows, and so too few rows.
        risk, size = RISK / runs, len(kept) // runs
        on_rarest = binom.ppf(risk, rarest, 1 / runs)
        return np.minimum(binom.ppf(risk, size, 1 / len(log.names)), on_rarest)

    horizon = None if horizon is None else checks.rounds("horizon", horizon)
    if runs is None:
        options = np.arange(1, (USUAL_RUNS if horizon is None else MOST_USUAL_RUNS) + 1)
        # Each run leaves a margin of rows unused, which a short log cannot afford ten times.
        least = horizon or np.maximum(safe_horizon(1) * 2 / 3 / options, 1)
        runs = options[safe_horizon(options) >= least].max(initial=1)
    runs = checks.integer("runs", runs, 1, MAX_RUNS)
    horizon = horizon or int(safe_horizon(runs))
    expected = len(kept) // len(log.names)
    if not 0 < horizon * runs <= expected:
        remedy = "Ask for fewer runs or pulls" if horizon or runs > 1 else "Use estimate instead"
        raise InputError(
            f"Too few rows count for {runs:,} × {horizon or 1:,} pulls. Of the log's "
            f"{len(log):,}, about {expected:,} would, since the least propensity is "
            f"{log.propensities.min():.3g}; the rarest arm has {rarest:,} of those kept. "
            f"{remedy}, or log more rows."
        )
    return horizon, runs


def _job(recipe: Recipe, bandit: Bandit, rules: Rules) -> Job:
    if not bandit._context_shape:
        return job_for(recipe, bandit, rules)
    job = job_for(recipe, bandit, replace(rules, stepper=StepsUntilMatched))
    if job.needs_process:
        raise UnsuitableError(
            "An RL learner needs a reward for each of its choices, and most rows of a log give "
            "none. Leave the learner out, or pass context=[]."
        )
    if choosing_changes_it(job):
        return Job(recipe, bandit, replace(job.rules, stand_in=ChoosesOnCopy))
    return job
