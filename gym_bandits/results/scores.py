"""Scores, which put different environments on one scale."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from gym_bandits.errors import InputError
from gym_bandits.results.comparison import Row, common_runs, compare_all
from gym_bandits.results.estimate import CONFIDENCE, Estimate
from gym_bandits.results.measures import Measure
from gym_bandits.results.record import Record

BASELINE = "uniform"
WORST_CASE = "worst case"  # as a study's "scoring", it replaces the mean gain over uniform play
Scores = dict[str, Estimate]  # on one environment, by agent


def scaled_regrets(records: Mapping[str, Record], measure: Measure) -> Scores:
    """Divided by √(K T), the order of the least regret that can be guaranteed."""
    if measure.higher_is_better:
        raise InputError(f"This suite's scores are of regret, not of {measure.name}.")
    scores = {}
    for agent, record in records.items():
        estimate, weight = measure.final(record), (record.pulls.shape[1] * record.t[-1]) ** -0.5
        scores[agent] = Estimate.combined(weight * estimate.mean, [(weight, estimate)])
    return scores


def gains(records: Mapping[str, Record], baseline: str, measure: Measure) -> Scores:
    """The score of each agent that has one. `baseline` is the label of uniform play."""
    uniform, total = records.get(baseline), replace(measure, per_pull=False)
    return {
        agent: gain
        for agent, record in records.items()
        if uniform and not record.pretrained and (gain := _gain(record, uniform, total))
    }


def leaderboard_rows(
    scores: Mapping[str, Scores], agents: Iterable[str], by_worst: bool
) -> list[Row]:
    """Agents by their mean or their worst score, and then those that miss an environment."""
    totals, unranked = {}, []
    for agent in agents:
        own = [by_agent[agent] for by_agent in scores.values() if agent in by_agent]
        if not own or len(own) < len(scores):
            gaps = [env for env in scores if agent not in scores[env]]
            unranked.append({"agent": agent, "envs": len(own), "missing": gaps})
        elif by_worst:
            totals[agent] = max(own, key=lambda part: part.mean)
        else:
            mean = sum(part.mean for part in own) / len(own)
            totals[agent] = Estimate.combined(mean, ((1 / len(own), part) for part in own))
    _, ranking = compare_all(
        {agent: estimate.mean for agent, estimate in totals.items()},
        lambda agent, other: totals[agent].minus(totals[other], paired=True),
        CONFIDENCE,
        higher_is_better=not by_worst,
    )
    for row in ranking:
        row |= totals[row["agent"]].cells("score") | {"envs": len(scores), "missing": []}
    return ranking + unranked


def _gain(record: Record, baseline: Record, measure: Measure) -> Estimate | None:
    """The gain over uniform play, as a share of what that loses. None if it loses nothing."""
    runs = common_runs(record, baseline)
    unit = _loss(baseline, measure, runs)
    if unit is None or not unit.mean > 0:
        return None
    ours, uniform = measure.final(record, runs), measure.final(baseline, runs)
    weight = (1 if measure.higher_is_better else -1) / unit.mean
    value = weight * (ours.mean - uniform.mean) + 0.0  # never -0.0
    return Estimate.combined(
        value, [(weight, ours), (-weight, uniform), (-value / unit.mean, unit)]
    )


def _loss(baseline: Record, measure: Measure, runs: int | None) -> Estimate | None:
    """What uniform play loses to the oracle.

    Its regret against one arm will not do, as that can be near 0 where the best arm changes.
    """
    if measure.metric == "optimal_pulls":
        return Estimate.of(baseline.t[-1] - measure.values(baseline)[:runs])
    if measure.metric == "reward":
        measure = Measure("dynamic_regret")
    elif measure.metric == "regret":
        measure = replace(measure, metric="dynamic_regret")
    return measure.final(baseline, runs) if measure.metric in baseline.metrics else None
