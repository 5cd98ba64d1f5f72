from collections import Counter

import numpy as np
import pytest
from scipy.stats import binom

import gym_bandits
from gym_bandits.agents import ExploreThenCommit
from gym_bandits.errors import InputError
from gym_bandits.jit.compiling import interpreted


def test_it_explores_in_rounds_and_then_never_changes_its_mind():
    agent, arms = interpreted(ExploreThenCommit(3, pulls=4, seed=0)), []
    for t in range(40):
        arms.append(agent.act())
        agent.observe(arms[-1], float(t < 12 and arms[-1] == 1) + 0.5 * (t < 12 and arms[-1] == 2))
    assert all(sorted(arms[t : t + 3]) == [0, 1, 2] for t in range(0, 12, 3))
    assert arms[12:] == [1] * 28
    assert agent.means[1] < agent.means[2]


def test_logged_pulls_count_towards_the_exploration():
    agent = interpreted(ExploreThenCommit(3, pulls=2, seed=0))
    for arm in [0, 0, 0, 2]:
        agent.observe(arm, 0.5)
    assert {agent.act() for _ in range(20)} == {1}
    agent.observe(1, 0.5)
    assert {agent.act() for _ in range(20)} == {1, 2}


def test_a_tie_is_won_by_any_arm():
    def winner(seed):
        agent = interpreted(ExploreThenCommit(2, pulls=1, seed=seed))
        agent.observe(0, 1.0)
        agent.observe(1, 1.0)
        return agent.act()

    assert abs(Counter(map(winner, range(400)))[0] - 200) < 40


def test_the_default_minimises_its_bound():
    pulls = np.arange(1, 1000)
    best = pulls[np.argmin(10 * pulls + 10_000 * np.sqrt(np.log(10) / (2 * pulls)))]
    assert ExploreThenCommit(10, horizon=10_000).pulls in (best, best + 1)
    assert ExploreThenCommit(1, horizon=5).pulls == ExploreThenCommit(9, horizon=2).pulls == 1


def test_regret_matches_the_exact_chance_of_a_wrong_winner():
    wins = np.arange(21)
    worse = binom(20, 0.4)
    wrong = binom.pmf(wins, 20, 0.5) @ (worse.sf(wins) + worse.pmf(wins) / 2)
    row = gym_bandits.benchmark(
        ["Bandit-Bernoulli-v0(means=[0.5, 0.4])"],
        ["explore-then-commit(pulls=20)"],
        horizon=200,
        runs=10_000,
        workers=1,
        progress=False,
    ).summary()
    assert abs(row["regret"][0] - 0.1 * (20 + 160 * wrong)) < 4 * row["stderr"][0]


@pytest.mark.parametrize(("pulls", "word"), [(None, "horizon"), (0, "pulls"), (1.5, "pulls")])
def test_it_refuses_bad_parameters(pulls, word):
    with pytest.raises(InputError, match=word):
        ExploreThenCommit(2, pulls)
