from math import e, inf, log, pi

import numpy as np
import pytest
from scipy import stats

from gym_bandits import theory
from gym_bandits.errors import InputError


@pytest.mark.parametrize(
    ("means", "constant", "bound"),
    [
        ([0.9, 0.6], 0.9639, 308.3),
        ([0.9, 0.8], 2.2521, 921.5),
        ([0.55, 0.45], 4.9833, 921.5),
        ([0.9] + [0.6] * 9, 8.6750, 2774.7),
        ([0.9] + [0.8, 0.7, 0.6] * 3, 13.5526, 5073.4),
        ([0.9] + [0.8] * 9, 20.2689, 8293.2),
        ([0.55] + [0.45] * 9, 44.8496, 8293.2),
    ],
)
def test_auers_instances(means, constant, bound):
    assert theory.lai_robbins_constant(means) == pytest.approx(constant, abs=5e-5)
    assert theory.ucb1_regret_bound(means, 100_000) == pytest.approx(bound, abs=0.05)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (([0.1] + [0.05, 0.02, 0.01] * 3,), 17.4452),
        (([0.9, 0.9, 0.8],), 2.2521),
        (([0.5, 0.5],), 0),
        (([0.3],), 0),
        (([1, 0.5, 0],), 0),
        (([0.5, 0],), 0.5 / log(2)),
        (([0.5, 0, 0], "gaussian", 2), 2 * 2 * 4 / 0.5),
        (([2, 1, 0], "poisson"), 1 / (1 - log(2)) + 1),
        (([2, 1], "exponential"), 1 / (log(2) - 0.5)),
    ],
)
def test_lai_robbins_with_ties_extremes_and_other_families(arguments, expected):
    assert theory.lai_robbins_constant(*arguments) == pytest.approx(expected, abs=5e-5)


def test_worked_values():
    assert theory.ucb1_pulls_bound(0.5, 100) == pytest.approx(32 * log(100) + 1 + pi**2 / 3)
    assert theory.ucb1_regret_bound([0.4, 0.4], 100) == 0
    assert theory.thompson_pulls_bound(0.5, 100) == pytest.approx(160 * log(100) + 786)
    assert theory.thompson_regret_bound([0.25, 0.75], 100) == pytest.approx(80 * log(100) + 393)
    assert theory.thompson_regret_bound([1, 1], 100) == 0
    assert theory.exp3_regret_bound(2, 100, 0.1) == pytest.approx(10 * (e - 1) + 20 * log(2))
    assert theory.exp3_tuned_regret_bound(10, 100_000) == pytest.approx(3991, abs=0.5)
    assert theory.exp3_tuned_gamma(10, 5) == 1
    assert theory.minimax_lower_bound([4, 400], 100).tolist() == [1, 5]
    assert theory.divergence([0, 0.5], 0.5) == pytest.approx([log(2), 0])


def test_epsilon_greedy_probability():
    bound = theory.epsilon_greedy_probability_bound
    assert bound([0.9, 0.6], 10_000, 6, 0.3) == pytest.approx(0.006731, abs=5e-7)
    assert bound([0.9, 0.9, 0.8], 10_000, 6, 0.1, leading_term=True) == pytest.approx(0.06)


def test_tuned_gamma_minimises_the_bound_and_gives_the_corollary():
    gammas = np.linspace(0.001, 1, 10_000)
    bounds = theory.exp3_regret_bound(10, 1000, gammas)
    assert theory.exp3_tuned_gamma(10, 1000) == pytest.approx(gammas[bounds.argmin()], abs=1e-4)
    assert 0.99 < bounds.min() / theory.exp3_tuned_regret_bound(10, 1000) <= 1


def test_thompson_wait_is_the_binomial_formula():
    assert theory.thompson_expected_wait(10, 4, 0.6) == pytest.approx(9.065, abs=5e-4)
    successes = np.arange(11)
    naive = 1 / stats.binom.cdf(successes, 11, 0.3) - 1
    assert theory.thompson_expected_wait(10, successes, 0.3) == pytest.approx(naive)
    assert theory.thompson_expected_wait(0, 0, [0, 0.5, 1]).tolist() == [0, 1, inf]


@pytest.mark.parametrize("bound", [theory.ucb1_regret_bound, theory.thompson_regret_bound])
def test_instances_broadcast_against_horizons(bound):
    instances, horizons = [[0.9, 0.8], [0.2, 0.7], [0.5, 0.5]], [10, 1000]
    one_by_one = [[bound(means, horizon) for means in instances] for horizon in horizons]
    assert bound(instances, np.c_[horizons]).tolist() == one_by_one
    assert isinstance(one_by_one[0][0], float)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        ("ucb1_regret_bound", ([1.2, 0.5], 10), r"means\[0\] is 1.2"),
        ("ucb1_regret_bound", (0.5, 10), "each arm's mean"),
        ("ucb1_regret_bound", ([[0.5], [0.1, 0.2]], 10), "one length"),
        ("ucb1_regret_bound", ([0.9, 0.5], 0), "horizon"),
        ("ucb1_regret_bound", ([0.9, 0.5], [10, 2.5]), "whole number.*2.5"),
        ("ucb1_pulls_bound", (0, 10), "suboptimal"),
        ("ucb1_pulls_bound", ([0.1, 0.2], [1, 2, 3]), "broadcast"),
        ("thompson_regret_bound", ([0.9, 0.5, 0.1], 10), "two arms, but K = 3"),
        ("thompson_expected_wait", (3, 4, 0.5), "successes ≤ pulls"),
        ("epsilon_greedy_probability_bound", ([0.9, 0.8], 1e4, 6, 0.3), "smallest gap"),
        ("epsilon_greedy_probability_bound", ([0.9, 0.6], 100, 6, 0.3), "n ≥ cK/d²"),
        ("epsilon_greedy_probability_bound", ([0.9, 0.6], 1, 0.01, 0.3), "√e"),
        ("epsilon_greedy_probability_bound", ([0.9, 0.6], 100, 0, 0.3), "c > 0"),
        ("epsilon_greedy_probability_bound", ([1, 0], 100, 1, 1), "0 < d < 1"),
        ("exp3_regret_bound", (2, 10, 0), "0 < gamma"),
        ("exp3_tuned_gamma", (2, 0), "g > 0"),
        ("minimax_lower_bound", (1, 10), "n_arms"),
        ("lai_robbins_constant", ([0.5, 0.1], "bernouli"), "Did you mean 'bernoulli'"),
        ("lai_robbins_constant", ([1, 0], "exponential"), r"means\[1\]"),
        ("lai_robbins_constant", ([1, 0], "gaussian", 0), "std"),
        ("divergence", (np.nan, 0.5), "p must be"),
        ("identification_lower_bound", ([0.5, 0.5], 0.1), "single best arm"),
        ("identification_lower_bound", ([0.5, 0.4], 0.5), "delta < 0.5"),
    ],
)
def test_the_failing_condition_is_named(function, arguments, message):
    with pytest.raises(InputError, match=message):
        getattr(theory, function)(*arguments)
