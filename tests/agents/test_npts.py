import numpy as np
import pytest

from gym_bandits.agents import NPTS


def history(rewards):
    return [(arm, float(reward)) for arm, seen in enumerate(rewards) for reward in seen]


@pytest.mark.parametrize(
    "rewards",
    [
        [[0.5], [0.2, 0.9], [0.0, 0.0, 1.0]],
        [[0.5, 0.5, 0.25] * 4, [0.3, 0.7, 0.3], np.linspace(0, 1, 9)],
        np.random.default_rng(0).beta(2, 2, (3, 25)),
    ],
)
def test_draws_match_plain_dirichlet_weights(observed, pulls_match, rewards):
    rng = np.random.default_rng(1)
    draws = [rng.dirichlet(np.ones(len(seen) + 1), 10**6) @ [*seen, 1] for seen in rewards]
    expected = np.bincount(np.argmax(draws, axis=0)) / 10**6
    pulls_match(observed(NPTS(3, horizon=100, seed=0), history(rewards)), expected, 10**6)


def test_binary_rewards_give_beta_draws(observed, pulls_match, win_chances):
    rewards = [[1] * 80 + [0] * 20, [1, 1, 0, 0, 0], [0]]
    agent = observed(NPTS(3, horizon=200, seed=0), history(rewards))
    pulls_match(agent, win_chances([81, 3, 1], [20, 3, 1]))


def test_arms_that_always_paid_the_most_share_the_pulls(observed, pulls_match):
    agent = observed(NPTS(3, horizon=9, seed=0), history([[1, 1, 1], [0.999], []]))
    pulls_match(agent, [0.5, 0, 0.5])


def test_equal_rewards_share_a_leaf(fed):
    agent = fed(NPTS(1, horizon=300), history([[0.3, 0.6, 1] * 100]))
    assert agent.averages.histories.used == 5  # three leaves, and two forks
