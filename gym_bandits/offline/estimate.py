"""`estimate`: what a fixed policy would have earned, from another policy's log."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from gym_bandits.core import checks
from gym_bandits.core.checks import Floats
from gym_bandits.data.logs import Log, Rows, read_log
from gym_bandits.envs.models.instances import range_of, report_arms
from gym_bandits.errors import LOG, InputError
from gym_bandits.offline.intervals import betting_lower_bound, score_interval
from gym_bandits.offline.policies import ByArm, policy_of, predictions_of
from gym_bandits.offline.reward_models import model_for
from gym_bandits.offline.weights import ROUNDING, Weights, is_sorted
from gym_bandits.report.formats import plain

LEAST_EFFECTIVE_SIZE = 30
CHUNK_CELLS = 2**19
Range = tuple[float, float]
_SCHEMA = {"estimator": str, "value": float, "low": float, "high": float, "ess": float, "note": str}
_NEEDS_RANGE = "It needs the least and the greatest possible reward. Give reward_range=."


def estimate(
    log: Any,
    policy: Any,
    *,
    arm: str | int = "arm",
    reward: str | int = "reward",
    propensity: str | int = "propensity",
    context: str | Sequence[str | int] | None = None,
    where: Mapping[str | int, object] | None = None,
    arms: Sequence[object] | None = None,
    reward_range: tuple[float, float] | None = None,
    predictions: Any = None,
    confidence: float = 0.95,
) -> pl.DataFrame:
    """A fixed policy's mean reward for each pull, as a Polars frame with a row for each estimator.

    The estimators are "ips", "snips", "dm", "dr" and "anytime". The last is an interval alone, and
    is proved to hold on any log, however adaptive. The columns are `estimator`, `value`, `low`,
    `high`, `ess` (the effective sample size) and `note`. Where the log cannot support an answer,
    the interval is the whole range of rewards, and `note` says why.

    Args:
        log: A file or a data frame with a row for each pull, such as a trace.
        policy: "uniform"; a probability for each arm, as a list or a dict; an array with a row of
            those for each chosen row; a function of the context, which returns probabilities or
            an arm; or a trained agent, which learns no more. A dict's values may name columns,
            and an arm that it leaves out is never pulled.
        arm: The column of the pulled arms. By default, "arm".
        reward: The column of the rewards. By default, "reward".
        propensity: The column of the probabilities that the logging policy gave those arms, or
            "uniform" if all arms were equally likely. By default, "propensity".
        context: The columns that were known before each pull. By default, a trace's own.
        where: Use only the rows in which these columns hold these values.
        arms: All the arms, in the order of their numbers. By default, those in the log.
        reward_range: The least and the greatest possible reward. By default, 0 and 1 if the
            log keeps to those.
        predictions: A model's expected reward for each arm, in the forms that probabilities take.
            It must not have been fitted to these rows. By default, one is fitted here.
        confidence: The share of logs on which an interval holds. By default, 0.95.

    Raises:
        InputError: If a column is missing, a cell is invalid, or the policy does not fit the arms.
    """
    delta = 1 - checks.number("confidence", confidence, 0, 1, ends="()")
    chances, data = policy_of(policy, read_log(log, arm, reward, propensity, context, where, arms))
    report_arms(log, data.names, *data.means_and_counts())
    possible = _possible_rewards(data, reward_range)
    seen = range_of(data.rewards.min(), data.rewards.max())
    likely = possible if math.isfinite(possible[1] - possible[0]) else seen
    given = None if predictions is None else predictions_of(predictions, data)
    weights, direct, robust = _terms(data, chances, given, likely)

    fault = weights.too_large or weights.no_overlap
    note, size = fault, weights.effective_size
    if not fault and size < LEAST_EFFECTIVE_SIZE:
        note = (
            f"The effective sample size is {size:.3g}, and an estimate needs {LEAST_EFFECTIVE_SIZE}"
            f"; the largest weight is {weights.values.max():,.0f}. Do not trust these values. Log "
            "more rows, or evaluate a policy that is closer to the logging one."
        )
    rows: list[tuple[Any, ...]] = [(name, None, *possible) for name in ("ips", "snips", "dm", "dr")]
    if not fault:
        rows = [
            (name, value, *(possible if note else np.clip(ends, *possible)))
            for name, value, ends in _estimates(weights, direct, robust, likely, delta)
        ]
    if note:
        LOG.warning(plain(note))
    rows = [(*row, size, note) for row in rows]
    why = weights.too_large or (None if likely is possible else _NEEDS_RANGE)
    ends = possible if why else _confidence_sequence(weights, possible, delta)
    return pl.DataFrame([*rows, ("anytime", None, *ends, size, why)], _SCHEMA, orient="row")


def _possible_rewards(log: Log, given: Range | None) -> Range:
    low, high = log.rewards.min(), log.rewards.max()
    if given is not None:
        return range_of(low, high, given)
    return (0.0, 1.0) if low >= 0 and high <= 1 else (-math.inf, math.inf)


def _terms(
    log: Log, policy: ByArm, given: ByArm | None, ends: Range
) -> tuple[Weights, float, Floats]:
    """The weights, the direct method's value, and each row's doubly robust term.

    That term's model has seen earlier rows only, which keeps it unbiased on an adaptive log too.
    """
    n_rows, n_arms = len(log), len(log.names)
    weights, robust, pulls, direct = np.empty(n_rows), np.empty(n_rows), np.zeros(n_arms), 0.0
    model = None if given else model_for(log)
    predict = given or (lambda rows: model.predict(rows).clip(*ends))  # type: ignore[union-attr]
    order = np.random.default_rng(0).permutation(n_rows) if model and is_sorted(log) else None
    learnt = fitted = 0
    for rows in _chunks(log, order):
        chances, totals = _checked(policy(rows), log, rows)
        pulled, expected = log.arms[rows, None], predict(rows)
        values = np.einsum("ij,ij->i", chances, expected, dtype=float) / totals
        if not np.isfinite(values).all():
            place = log.place(rows, ~np.isfinite(values))
            raise InputError(f"{place}: a prediction is not a finite number. Fill it in.")
        own = np.take_along_axis(chances, pulled, 1)[:, 0] / totals
        weights[rows] = own / log.propensities[rows]
        errors = log.rewards[rows] - np.take_along_axis(expected, pulled, 1)[:, 0]
        robust[rows] = values + weights[rows] * errors
        pulls += np.einsum("i,ij->j", len(pulled) / len(totals) / totals, chances)
        direct += values.mean() * len(pulled) / n_rows
        if model:
            model.learn(rows, chances / totals[:, None])
            if (learnt := learnt + len(pulled)) >= 1.2 * fitted:
                model.fit()
                fitted = learnt
    if model:
        model.fit()
        direct = float(np.clip(model.value(pulls), *ends))
    return Weights(log, weights, pulls), direct, robust


def _chunks(log: Log, order: Any) -> Iterator[Rows]:
    """Groups of rows. They start small, so that the model soon has rows to learn from."""
    width = len(log.names) + (0 if log.contexts is None else log.contexts[0].size)
    start, largest = 0, max(CHUNK_CELLS // width, 256)
    while start < len(log):
        rows = slice(start, start := start + min(start // 4 + 1, largest))
        yield rows if order is None else order[rows]


def _checked(chances: Floats, log: Log, rows: Rows) -> tuple[Floats, Floats]:
    """The probabilities, and their sums, which rounding may have moved from 1."""
    totals = np.einsum("ij->i", chances, dtype=float)
    is_wrong = ~(np.abs(totals - 1) <= ROUNDING + 1e-9)
    if is_wrong.any() or chances.min() < 0:
        is_wrong |= chances.min(axis=1) < 0
        raise InputError(
            f"{log.place(rows, is_wrong)}: the policy's probabilities must not be negative, and "
            f"must sum to 1. They are {checks.brief(chances[is_wrong.argmax()].tolist())}."
        )
    return chances, totals


def _estimates(
    weights: Weights, direct: float, robust: Floats, ends: Range, delta: float
) -> Iterator[tuple[str, float, Range]]:
    def interval(value: float, terms: Floats, size: float, floor: float, top: float) -> Range:
        """An unseen heavy row may pay either end of the range, in place of `top` or `floor`."""
        fall, rise = (weights.heavy * max(gap, 0) / size for gap in (top - low, high - floor))
        return score_interval(value, float(terms.var()) * len(terms) / size**2, fall, rise, delta)

    (low, high), rewards, n_rows = ends, weights.log.rewards, len(robust)
    weighted = weights.values * rewards
    ips, snips = float(weighted.mean()), float(weighted.sum()) / weights.total
    yield "ips", ips, interval(ips, weighted, n_rows, min(snips, 0), max(snips, 0))
    weighted -= snips * weights.values
    yield "snips", snips, interval(snips, weighted, weights.total, snips, snips)
    least, most = interval(dr := float(robust.mean()), robust, n_rows, snips, snips)
    # Only the weights can tell how wrong the model is.
    yield "dm", direct, (min(least, direct), max(most, direct))
    yield "dr", dr, (least, most)


def _confidence_sequence(weights: Weights, ends: Range, delta: float) -> Range:
    """It bets on the weighted reward for the lower end, and on its shortfall for the upper."""
    (low, high), rewards = ends, weights.log.rewards
    least = low + betting_lower_bound(weights.values * (rewards - low), delta / 2)
    most = high - betting_lower_bound(weights.values * (high - rewards), delta / 2)
    least, most = sorted(np.clip([least, most], low, high))  # they cross only if one is wrong
    return least, most
