import functools

import numpy as np
import pytest
from scipy.optimize import brentq

from gym_bandits.agents import Gittins
from gym_bandits.errors import InputError
from gym_bandits.maths.planning import cell


@functools.cache
def naive_index(a, b, left):
    """The price of a pull at which trying the arm just breaks even."""

    @functools.cache
    def gain(a, b, left, price):
        p = a / (a + b)
        if left == 1:
            return p - price
        win, lose = gain(a + 1, b, left - 1, price), gain(a, b + 1, left - 1, price)
        return p - price + p * max(win, 0) + (1 - p) * max(lose, 0)

    return brentq(lambda price: gain(a, b, left, price), 0, 1, xtol=1e-14)


@pytest.mark.parametrize("prior", [(1, 1), (0.25, 3), (7, 0.5)])
def test_the_whole_table_matches_calibration(prior):
    table = Gittins(2, prior, horizon=12).table
    states = [(t, n, s) for t in range(12) for n in range(t + 1) for s in range(n + 1)]
    naive = [naive_index(prior[0] + s, prior[1] + n - s, 12 - t) for t, n, s in states]
    assert table.tolist() == pytest.approx(naive, abs=1e-11)


@pytest.mark.parametrize(("t", "n", "s"), [(0, 0, 0), (10, 9, 1), (30, 30, 30), (50, 41, 20)])
def test_a_long_horizon_matches_calibration(t, n, s):
    index = Gittins(2, horizon=100).table[cell(t, n, s)]
    assert index == pytest.approx(naive_index(1 + s, 1 + n - s, 100 - t), abs=1e-11)


@pytest.mark.parametrize("means", [[0.5], [0, 0.5, 1], [0.3] * 30])
def test_it_pulls_the_largest_index_up_to_its_horizon_and_beyond(follows_rule, means):
    def rule(history, t):
        return [naive_index(1 + x.sum(), 1 + len(x) - x.sum(), max(12 - t, 1)) for x in history]

    follows_rule(Gittins(len(means), horizon=12, seed=0), rule, means, 60)


@pytest.mark.parametrize(("horizon", "published", "error"), [(10, 6.6, 0.05), (100, 78.3, 0.5)])
def test_reward_matches_duan_et_al(on_random_coins, horizon, published, error):
    row = on_random_coins("gittins", 5, horizon, 20_000)
    assert abs(row["reward"] - published) < 4 * np.hypot(row["reward_stderr"], error) + 0.05


def test_a_fractional_reward_is_a_success_with_that_probability(fed):
    agent = fed(Gittins(1, horizon=12, seed=0), [(0, 0.3)] * 10_000)
    assert agent.indices[0] == pytest.approx(0.3, abs=4 * np.sqrt(0.21 / 10_000))


def test_agents_share_one_table():
    assert Gittins(2, horizon=12).table is Gittins(5, horizon=12).table


def test_it_refuses_a_long_horizon():
    with pytest.raises(InputError, match="at most 300 rounds"):
        Gittins(2, horizon=301)
