"""Adversaries that defeat the agents made for fixed arms, and not EXP3.

Each agent is held to the plain NumPy simulation in tests/reproduce/test_naive.py. Rough
values, from only a few runs of another simulation, are shown too and taken at face value.
"""

from collections.abc import Iterator

from gym_bandits import theory
from gym_bandits.reproduce.check import Check, Expected, at_most, quoted
from gym_bandits.reproduce.runner import Runner

ALTERNATING = "Bandit-Adversarial-v0(n_arms=10, gap=0.125)"
NAIVE = {
    "ucb1": quoted("independent", "7196", 283, runs=400),
    "thompson": quoted("independent", "4304", 167, runs=400),
    "exp3": quoted("independent", "2218", 10, runs=400),
}
ROUGH = {
    "ucb1": quoted("independent", "8e3"),
    "thompson": quoted(
        "independent",
        "8e3",
        finding="Thompson sampling's rough value of 8,000 comes from a few runs, and single runs "
        "range from under 200 to 12,500. The naive simulation's mean is 4,304 ± 167, and three "
        "of its runs average 7,500 or more about 6% of the time.",
    ),
    "exp3": quoted(
        "independent",
        "2.3e3",
        finding="EXP3's rough value of 2,300 comes from a few runs, whose standard deviation is "
        "200. The naive simulation's mean is 2,218 ± 10.",
    ),
}
NAIVE_SHADOW = quoted("independent", "47.5", 1.1, runs=2000)
ROUGH_SHADOW = quoted(
    "independent",
    "64",
    finding="EXP3's rough value of 64 comes without a number of runs, and single runs have a "
    "standard deviation of 47. The naive simulation's mean is 47.5 ± 1.1.",
)


def alternating(runner: Runner) -> Iterator[Check]:
    """Regret on alternating phases, K = 10, T = 100,000 (after Zimmert & Seldin 2021)."""
    regrets = {a: runner.final(ALTERNATING, a, 100_000, runner.runs(400, 2000)) for a in NAIVE}
    for agent, regret in regrets.items():
        yield NAIVE[agent].check(f"{agent}, against the naive simulation", regret)
        yield ROUGH[agent].check(f"{agent}, against a rough value", regret)
    bound = float(theory.exp3_tuned_regret_bound(10, 100_000))
    yield at_most(bound).check("exp3 keeps its bound", regrets["exp3"])
    if not runner.quick:  # too few runs to tell
        yield Expected("independent", bound, ">").check("ucb1 passes exp3's bound", regrets["ucb1"])


def shadow(runner: Runner) -> Iterator[Check]:
    """Regret against an adversary who shadows UCB1, K = 2, T = 10,000."""
    env = "Bandit-Shadow-v0(against='ucb1', n_arms=2)"
    runs = runner.runs(400, 2000)
    ucb1, exp3 = (runner.final(env, agent, 10_000, runs) for agent in ("ucb1", "exp3"))
    yield quoted("independent", "5014").check("ucb1", ucb1)
    yield NAIVE_SHADOW.check("exp3, against the naive simulation", exp3)
    yield ROUGH_SHADOW.check("exp3, against a rough value", exp3)
