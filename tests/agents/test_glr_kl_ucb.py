from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import rel_entr

import gym_bandits
from gym_bandits.agents import GLRKLUCB
from gym_bandits.maths.change_points import CORNERS, ChangeDetector
from gym_bandits.maths.exponential_families import Bernoulli


def statistic(rewards):
    """The largest likelihood ratio, trying every split."""
    n, mean, best = len(rewards), np.mean(rewards), 0.0
    early, totals = np.arange(1, n), np.cumsum(rewards)[:-1]
    sides = [(early, totals / early), (n - early, (sum(rewards) - totals) / (n - early))]
    ratios = sum(size * (rel_entr(p, mean) + rel_entr(1 - p, 1 - mean)) for size, p in sides)
    return np.max(ratios, initial=best)


def detector_of(rewards):
    detector = ChangeDetector(1)
    for count, total in enumerate(np.cumsum(rewards), 1):
        detector.add(0, count, total)
    return detector


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from([0, 0, 0.125, 0.5, 1, 1]), min_size=1, max_size=60))
def test_pruning_loses_no_split(rewards):
    detector, exact = detector_of(rewards), statistic(rewards)
    assert not detector.reaches(0, exact + 1e-9)
    assert exact < 1e-8 or detector.reaches(0, exact - 1e-9)


def test_a_smooth_drift_is_thinned_but_still_caught():
    rewards = np.linspace(0, 1, 10 * CORNERS)
    detector, exact = detector_of(rewards), statistic(rewards)
    assert detector.reaches(0, exact / 2)
    assert not detector.reaches(0, exact + 1e-9)


@pytest.mark.parametrize("local", [True, False])
def test_restarts_and_pulls_as_the_naive_rule_does(fed, local):
    agent = fed(GLRKLUCB(3, alpha=0.06, delta=0.1, local=local, seed=0))
    rng, rewards, starts = np.random.default_rng(0), [[], [], []], [0, 0, 0]
    pulls = []
    for t in range(900):
        means = np.roll([0.9, 0.4, 0.1], t // 150)
        indices = [
            Bernoulli().upper(np.mean(seen), np.log(t - start) / len(seen)) if seen else np.inf
            for seen, start in zip(rewards, starts, strict=True)
        ]
        assert agent.indices == pytest.approx(indices)
        arm = agent.act()
        pulls.append(arm)
        assert t % 50 < 3 or indices[arm] == pytest.approx(max(indices))
        rewards[arm].append(float(rng.random() < means[arm]))
        agent.observe(arm, rewards[arm][-1])
        if statistic(rewards[arm]) >= np.log(3 * len(rewards[arm]) ** 1.5 / 0.1):
            for cleared in [arm] if local else range(3):
                rewards[cleared], starts[cleared] = [], t + 1
        assert agent.counts.tolist() == [len(seen) for seen in rewards]
    assert agent.restarts >= 4
    sweeps = np.reshape(pulls, (-1, 50))[:, :3]
    assert (np.sort(sweeps) == [0, 1, 2]).all()
    assert set(sweeps[:, 0]) == {0, 1, 2}


def test_change_aware_agents_rank_as_in_bessons_problem():
    means = [[0.3, 0.5, 0.9], [0.3, 0.2, 0.9], [0.3, 0.2, 0.1], [0.7, 0.2, 0.1], [0.7, 0.5, 0.1]]
    worst_first = [
        "thompson",
        "exp3-s(changes=4)",
        "kl-ucb",
        "sw-ucb(changes=4, kl=True)",
        "glr-kl-ucb(changes=4)",
    ]
    env = f"Bandit-Piecewise-v0(means={means})"
    results = gym_bandits.benchmark(
        [env], worst_first, horizon=5000, runs=200, checkpoints=[5000], workers=1, progress=False
    )
    by_agent = results.curves().partition_by("agent", maintain_order=True)
    regrets = [runs.sort("run")["dynamic_regret"].to_numpy() for runs in by_agent]
    for worse, better in pairwise(regrets):
        assert (worse - better).mean() > 4 * np.std(worse - better) / np.sqrt(200)
