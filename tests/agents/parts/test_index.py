"""The lazy and the vectorised searches, against the naive formulas."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import rel_entr

from gym_bandits import IndexAgent, InputError
from gym_bandits.agents import KLUCB, UCB1, EpsilonGreedy
from gym_bandits.jit.compiling import interpreted


def naive_ucb1(means, counts, t):
    return means + np.sqrt(2 * math.log(t) / counts)


def naive_kl_ucb(means, counts, t):
    low, high = means.copy(), np.ones_like(means)
    for _ in range(45):
        q = (low + high) / 2
        inside = counts * _kl(means, q)
        low, high = np.where(inside <= math.log(t), [q, high], [low, q])
    return low


def _kl(p, q):
    return rel_entr(p, q) + rel_entr(1 - p, 1 - q)


CASES = {
    "ucb1": (UCB1, naive_ucb1, math.inf),
    "kl-ucb": (KLUCB, naive_kl_ucb, math.inf),
    "greedy": (lambda k, seed: EpsilonGreedy(k, 0, seed=seed), lambda means, *_: means, 0.0),
}


def assert_ranks_first(name, n_arms, top_mean, style, intrusions, rounds, seed):
    make, formula, unplayed = CASES[name]
    rng = np.random.default_rng(seed)
    agent, truth = make(n_arms, seed=seed), top_mean * rng.random(n_arms)
    counts, sums = np.zeros(n_arms), np.zeros(n_arms)
    for t in range(rounds):
        arm, pulled = agent.act(), np.maximum(counts, 1)
        indices = np.where(counts > 0, formula(sums / pulled, pulled, max(t, 1)), unplayed)
        assert indices[arm] >= indices.max() - 1e-9, (t, arm)
        if rng.random() < intrusions:
            arm = int(rng.integers(n_arms))
        reward = float(rng.random() < truth[arm]) if style == "coins" else truth[arm] * rng.random()
        agent.observe(arm, reward)
        counts[arm] += 1
        sums[arm] += reward


@pytest.mark.parametrize("name", CASES)
@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    n_arms=st.sampled_from([1, 2, 3, 10, 16, 17, 40, 150]),
    top_mean=st.sampled_from([0.0, 0.02, 1.0]),
    style=st.sampled_from(["coins", "fractions"]),
    intrusions=st.sampled_from([0.0, 0.1, 0.9]),
    seed=st.integers(0, 2**32),
)
def test_the_chosen_arm_is_one_that_the_formula_ranks_first(
    name, n_arms, top_mean, style, intrusions, seed
):
    rounds = 350 if name == "kl-ucb" else 1500
    assert_ranks_first(name, n_arms, top_mean, style, intrusions, rounds, seed)


@pytest.mark.parametrize(("name", "n_arms", "rounds"), [("ucb1", 5, 40_000), ("kl-ucb", 3, 4000)])
def test_it_still_is_in_long_streaks(name, n_arms, rounds):
    assert_ranks_first(name, n_arms, 1.0, "coins", 0.0, rounds, 0)


@pytest.mark.parametrize("n_arms", [9, 40])
def test_ties_are_uniform_across_arms_with_different_counts(n_arms):
    agent = EpsilonGreedy(n_arms, epsilon=0, seed=0)
    for arm in range(n_arms - 1):
        for _ in range(1 + min(arm, 3)):
            agent.observe(arm, 0.5)
    picks = Counter(agent.act() for _ in range(300 * n_arms))
    assert set(picks) == set(range(n_arms - 1))
    assert stats.chisquare(list(picks.values())).pvalue > 1e-4


class Capped(IndexAgent):
    def index(self, arm, log_t):
        return min(arm.mean, 0.5)


def test_a_full_scan_breaks_ties_uniformly_across_its_stretches():
    agent, tied = Capped(37, seed=0), [0, 5, 15, 16, 33, 34, 35, 36]
    for arm in range(37):
        agent.observe(arm, 0.6 + arm / 100 if arm in tied else 0.1)
    picks = Counter(agent.act() for _ in range(3000))
    assert set(picks) == set(tied)
    assert stats.chisquare(list(picks.values())).pvalue > 1e-4


def test_a_subclass_does_not_inherit_the_promise():
    class Shrinking(UCB1):
        def index(self, arm, log_t):
            return arm.mean - log_t * arm.count

    assert UCB1._is_lazy and not Shrinking._is_lazy
    with pytest.raises(InputError, match="Did you mean 'mean'"):
        type("Typo", (IndexAgent,), {"grows_with": ("t", "means")})


@pytest.mark.parametrize(("search", "scans"), [("scan", True), ("lazy", False), ("costly", False)])
def test_every_search_pulls_the_largest_index(follows_index, search, scans):
    class Mine(UCB1, search=search):
        grows_with = ("t", "mean", "1/count")

    def index(rewards, t):
        return naive_ucb1(rewards.mean(), len(rewards), t)

    assert Mine(3)._is_scanning() == scans
    follows_index(Mine(3, seed=0), index, [0.2, 0.5, 0.8])


def test_an_unknown_search_is_refused():
    with pytest.raises(InputError, match="search"):
        type("Typo", (IndexAgent,), {}, search="lasy")


def test_variance_survives_a_large_offset():
    class Spread(IndexAgent):
        def index(self, arm, log_t):
            return arm.variance

    agent = Spread(1, noise_scale=1)
    for reward in (1, 2, 3, 6):
        agent.observe(0, 1e9 + reward)
    assert agent.indices[0] == pytest.approx(3.5)


def test_a_nan_index_is_an_error():
    class Broken(IndexAgent):
        def index(self, arm, log_t):
            return math.nan

    agent = interpreted(Broken(1))
    agent.observe(0, 1)
    with pytest.raises(ValueError, match="NaN"):
        agent.act()
