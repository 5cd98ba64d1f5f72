import numpy as np
import pytest
from scipy.special import softmax

from gym_bandits import benchmark
from gym_bandits.agents import Softmax


def naive(temperature, initial):
    rewards = [[], [], []]
    while True:
        untried = np.array([not seen for seen in rewards])
        if initial is None and untried.any():
            arm, reward, _ = yield untried / untried.sum()
        else:
            means = np.array([np.mean(seen or initial) for seen in rewards])
            arm, reward, _ = yield softmax(means / temperature)
        rewards[arm].append(reward)


@pytest.mark.parametrize(("temperature", "initial"), [(0.5, None), (0.5, 0), (0.1, 1), (0.001, 5)])
def test_follows_the_books_rule(follows, temperature, initial):
    follows(Softmax(3, temperature, initial, seed=0), naive(temperature, initial))


def test_the_opening_is_uniform_over_the_arms_with_no_reward_yet(observed, pulls_match):
    agent = observed(Softmax(4, seed=0), [(2, 1.0), (2, 1.0)])
    assert agent.probabilities == pytest.approx([1 / 3, 1 / 3, 0, 1 / 3])
    pulls_match(agent, agent.probabilities)


def test_a_shift_of_the_rewards_changes_no_pull():
    envs = [("Bandit-Gaussian-v0", {"means": [c + 1, c, c]}) for c in (0, 100, -100)]
    plain, *shifted = benchmark(envs, "softmax", runs=50, workers=1).records
    assert all(np.array_equal(record.pulls, plain.pulls) for record in shifted)


@pytest.mark.parametrize("initial", [None, 0])
def test_huge_rewards_do_not_overflow(fed, initial):
    agent = fed(Softmax(2, initial=initial, noise_scale=1, seed=0), [(0, 1e90), (1, -1e90)])
    assert agent.probabilities.tolist() == [1, 0]
    agent.observe(0, -5e90)
    assert agent.probabilities.tolist() == [0, 1]
