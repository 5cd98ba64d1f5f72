import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gym_bandits
from gym_bandits.agents import RBSDA
from gym_bandits.agents.base.history import RunningTotals


def test_duels_random_blocks_and_pulls_every_winner(observed, pulls_match):
    # Arm 1 ties or beats 2 of the leader's 4 blocks of two, and arm 2 only 1 of its 5 rewards.
    leader = [(0, reward) for reward in [1.0, 1.0, 1.0, 0.0, 1.0]]
    agent = observed(RBSDA(3, horizon=10, seed=0), [*leader, (1, 1.0), (1, 0.0), (2, 0.0)])
    per_round = np.array([0.5 * 0.8, 0.5, 0.2])
    pulls_match(agent, per_round / per_round.sum())


def test_rounding_does_not_break_a_tie(fed):
    agent = fed(RBSDA(2, horizon=200, seed=0), [(0, 0.1)] * 100 + [(1, 0.1)] * 3)
    assert {agent.act() for _ in range(200)} == {1}


@pytest.mark.parametrize(
    ("family", "expected"), [("gaussian", [0, 0, 0]), ("exponential", [0, 0, 1])]
)
def test_forces_pulls_only_where_the_theory_needs_them(fed, family, expected):
    agent = fed(RBSDA(2, horizon=9, family=family, seed=0), [(0, 5.0), (0, 5.0), (1, 1.0)])
    assert [agent.act() for _ in range(3)] == expected  # √(ln r) passes 1 in round 3


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(-9, 9)), max_size=70))
def test_running_totals_fit_their_pool(history):
    totals, expected = RunningTotals(3, len(history)), [[0], [0], [0]]
    for arm, reward in history:
        expected[arm].append(expected[arm][-1] + reward)
        totals.append(arm, len(expected[arm]) - 1, expected[arm][-1])
    assert [
        [totals.after(arm, n) for n in range(len(expected[arm]))] for arm in range(3)
    ] == expected
    assert totals.used <= len(totals.pool)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "regret", "error"), [("rb-sda", 89.0, 0.28), ("phe", 248.1, 0.36)]
)
def test_matches_baudrys_table(agent, regret, error):
    env = f"Bandit-Bernoulli-v0(means={[0.1] + [0.01, 0.03, 0.05] * 3})"
    results = gym_bandits.benchmark([env], [agent], horizon=20_000, runs=500, progress=False)
    row = results.summary().row(0, named=True)
    assert row["regret"] == pytest.approx(regret, abs=4 * np.hypot(row["stderr"], error) + 0.05)
