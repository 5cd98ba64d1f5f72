"""Best-arm identification: a published table, and the guarantees of the agents."""

from collections.abc import Iterator, Sequence
from math import exp, log2
from typing import Any

import numpy as np

from gym_bandits import theory
from gym_bandits.reproduce.check import Check, at_least, at_most, exactly, quoted
from gym_bandits.reproduce.runner import Runner, bernoulli, named
from gym_bandits.reproduce.sources import GARIVIER_KAUFMANN, NAIVE_IDENTIFICATION, Source
from gym_bandits.results.record import ERROR_RATE, Record
from gym_bandits.study.identify import identify

TABLE_MEANS = (0.5, 0.45, 0.43, 0.4)
TABLE_WEIGHTS = ("0.417", "0.390", "0.136", "0.057")
TABLE_RUNS = 3000
DELTA = 0.1
GUARANTEE = Source("The agent's guarantee, δ", "theorem")
FEWEST_PULLS = Source(GARIVIER_KAUFMANN.name, "theorem")
HALVING = Source("Karnin et al. 2013", "theorem")
REJECTS = Source("Audibert et al. 2010", "theorem")
SCHEDULE = Source("The rule's schedule, worked out", "exact")
NAIVE_MEANS = (0.9, 0.5, 0.3)
# Mean pulls, standard error and runs, from tests/reproduce/test_naive_identification.py.
NAIVE_PULLS = {
    "ab-test(threshold='mixture')": ("84.3", 1.0, 2000),
    "top-two-thompson(threshold='heuristic')": ("40.9", 0.6, 2000),
    "t3c(threshold='heuristic')": ("39.5", 0.6, 2000),
    "successive-elimination": ("457.0", 3.1, 1000),
    "racing(threshold='heuristic')": ("43.3", 0.6, 2000),
    "lucb1": ("780.9", 7.4, 300),
    "lil-ucb": ("2377.3", 25.8, 200),
}


def garivier_kaufmann(runner: Runner) -> Iterator[Check]:
    """Pulls to find the best arm (Garivier & Kaufmann 2016, Table 1)."""
    weights = theory.optimal_weights(TABLE_MEANS).tolist()
    for mean, weight, printed in zip(TABLE_MEANS, weights, TABLE_WEIGHTS, strict=True):
        yield Check(f"optimal weight of the arm {mean}", quoted(GARIVIER_KAUFMANN, printed), weight)
    runs = runner.runs(1000, TABLE_RUNS)
    for name, printed in [("track-and-stop", "4052"), ("racing", "4516"), ("kl-lucb", "8437")]:
        agent = f"{name}(threshold='heuristic')"
        pulls = _play(runner, TABLE_MEANS, agent, runs, delta=DELTA).values("pulls")
        claim = f"pulls on {named(TABLE_MEANS)}, δ = {DELTA}"
        yield quoted(GARIVIER_KAUFMANN, printed, runs=TABLE_RUNS).check(agent, claim, pulls)


def identification_bounds(runner: Runner) -> Iterator[Check]:
    """Pulls and errors against naive versions, exact values and proved limits."""
    yield from _naive_pulls(runner)
    yield from _exact_schedules(runner)
    runs = runner.runs(200, 2000)
    # On the close arms few runs stop, and about half of those are wrong. Elsewhere none is.
    close, cap, apart = (0.5, 0.4999), 20_000, (0.8, 0.5, 0.2)
    fewest = at_least(FEWEST_PULLS, theory.identification_lower_bound(apart, DELTA))
    for agent in ("ab-test", "kl-lucb", "track-and-stop", "top-two-thompson", "t3c", "racing"):
        record = _play(runner, close, agent, runs, delta=DELTA, max_pulls=cap)
        claim = f"wrong stops within {cap:,} pulls on {named(close)}, δ = {DELTA}"
        yield at_most(GUARANTEE, DELTA).check(agent, claim, record.values(ERROR_RATE))
        record = _play(runner, apart, agent, 4000, delta=DELTA)
        yield fewest.check(agent, f"pulls on {named(apart)}, δ = {DELTA}", record.values("pulls"))

    means = (0.7, 0.5, 0.4, 0.3)
    n_arms, ranks = len(means), np.arange(2, len(means) + 1)
    hardness = (ranks / (means[0] - np.array(means[1:])) ** 2).max()
    rounds, harmonic = log2(n_arms), 0.5 + (1 / ranks).sum()
    # Budgets at which each theorem promises about 4%.
    for agent, source, budget, factor, head_start, scale in [
        ("sequential-halving", HALVING, 4000, 3 * rounds, 0, 8 * rounds * hardness),
        (
            "successive-rejects",
            REJECTS,
            400,
            n_arms * (n_arms - 1) / 2,
            n_arms,
            harmonic * hardness,
        ),
    ]:
        bound = factor * exp(-(budget - head_start) / scale)
        wrong = ~_play(runner, means, agent, runs, budget=budget).correct
        yield at_most(source, bound).check(
            agent, f"errors on {named(means)}, budget {budget:,}", wrong
        )


def _naive_pulls(runner: Runner) -> Iterator[Check]:
    for agent, (printed, stderr, runs) in NAIVE_PULLS.items():
        pulls = _play(runner, NAIVE_MEANS, agent, runner.runs(2000, 10_000), delta=DELTA)
        claim = f"pulls on {named(NAIVE_MEANS)}, δ = {DELTA}"
        yield quoted(NAIVE_IDENTIFICATION, printed, stderr, runs).check(
            agent, claim, pulls.values("pulls")
        )


def _exact_schedules(runner: Runner) -> Iterator[Check]:
    """The arm that never pays goes first. Two binomials then decide, by the paper's schedule."""
    from scipy.stats import binom

    means, budget = (0.6, 0.5, 0.0), 200
    # ⌊200 / 6⌋ and ⌊200 / 4⌋; ⌈197 / 4⌉ and ⌈197 / (8/3)⌉.
    for agent, first, last in [("sequential-halving", 33, 50), ("successive-rejects", 50, 74)]:
        record = _play(runner, means, agent, runner.runs(10_000, 100_000), budget=budget)
        where = f"on {named(means)}, budget {budget}"
        best, second = (binom.pmf(np.arange(last + 1), last, mean) for mean in means[:2])
        joint = np.outer(best, second)
        error = np.triu(joint, 1).sum() + np.trace(joint) / 2
        yield exactly(SCHEDULE, error).check(agent, f"errors {where}", ~record.correct)
        yield exactly(SCHEDULE, first).check(
            agent, f"pulls of the worst arm {where}", record.pulls[:, 2]
        )


def _play(runner: Runner, means: Sequence[float], agent: str, runs: int, **goal: Any) -> Record:
    return runner.record(bernoulli(means), agent, identify, runs=runs, **goal)
