from fractions import Fraction
from math import ceil

import numpy as np
import pytest
from scipy.stats import binom

from gym_bandits.agents import PHE


def chances(records):
    """Each arm's exact chance of the largest perturbed mean, with ties shared evenly."""
    laws = []
    for wins, pulls in records:
        coins = ceil(Fraction(11, 10) * pulls)
        heads = np.arange(coins + 1)
        laws.append(((wins + heads) / (pulls + coins), binom.pmf(heads, coins, 0.5)))
    # Each arm breaks ties with a uniform number; Gauss-Legendre integrates it out exactly.
    spots, weights = np.polynomial.legendre.leggauss(len(laws))
    result = []
    for arm, (values, masses) in enumerate(laws):
        wins = np.outer(masses, weights / 2)
        for others, odds in laws[:arm] + laws[arm + 1 :]:
            under, level = (others < np.c_[values]) @ odds, (others == np.c_[values]) @ odds
            wins *= np.c_[under] + np.outer(level, (spots + 1) / 2)
        result.append(wins.sum())
    return result


def history(records):
    return [(arm, float(i < wins)) for arm, (wins, n) in enumerate(records) for i in range(n)]


@pytest.mark.parametrize(
    "records",
    [
        [(0, 1), (0, 1), (1, 2)],
        [(400, 500), (4, 8), (4, 8), (0, 1), (33, 50)],
        [(1, 2)] * 6 + [(2, 5)] * 6,
    ],
)
def test_draws_have_the_exact_law(observed, pulls_match, records):
    pulls_match(observed(PHE(len(records), seed=0), history(records)), chances(records))


def test_draws_stay_exact_after_the_leader_falls(observed, pulls_match):
    agent = observed(PHE(3, seed=0), history([(90, 100), (3, 10), (2, 10)]))
    for _ in range(1000):
        agent.act()
    assert agent.perturbed.n_hot == 1
    for arm, reward in history([(0, 200), (1, 2), (3, 3)]):
        agent.observe(arm, reward)
    pulls_match(agent, chances([(90, 300), (4, 12), (5, 13)]))


def test_rounding_adds_no_coin(fed):
    assert fed(PHE(1), [(0, 1.0)] * 50).perturbed.coins.tolist() == [55]
