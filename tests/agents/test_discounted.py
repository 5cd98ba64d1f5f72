import numpy as np
import pytest

from gym_bandits.agents import DiscountedThompson, DiscountedUCB


def discounted(history, n_arms, discount):
    arms, rewards = np.array(history).T
    weights = discount ** np.arange(len(history))[::-1] * (arms == np.c_[:n_arms])
    return weights.sum(axis=1), weights @ rewards


@pytest.mark.parametrize("cls", [DiscountedUCB, DiscountedThompson])
def test_resting_arms_are_discounted_too(fed, cls):
    agent = fed(cls(2, discount=0.5), [(0, 1.0), (1, 0.0), (1, 1.0)])
    assert agent.counts.tolist() == [0.25, 1.5]
    assert agent.means == pytest.approx([1, 2 / 3])


def test_default_discount():
    assert DiscountedUCB(3, horizon=10_000, changes=4).discount == pytest.approx(0.995)


def test_ucb_pulls_the_best_discounted_index(fed):
    rng, history = np.random.default_rng(0), [(arm, 0.5) for arm in range(20)]
    agent = fed(DiscountedUCB(20, discount=0.97, noise_scale=2, seed=0), history)
    for _ in range(200):
        counts, sums = discounted(history, 20, 0.97)
        expected = sums / counts + 2 * 4 * np.sqrt(0.6 * np.log(counts.sum()) / counts)
        assert agent.indices == pytest.approx(expected)
        arm = agent.act()
        assert arm == expected.argmax()
        history.append((arm, rng.normal(arm / 10, 2)))
        agent.observe(*history[-1])


def test_a_wholly_forgotten_arm_is_pulled_again(fed):
    agent = fed(DiscountedUCB(2, discount=0.1, seed=0), [(0, 0.0)] + [(1, 1.0)] * 400)
    assert (agent.counts[0], agent.act()) == (0, 0)


def test_thompson_draws_from_the_discounted_posteriors(observed, pulls_match, win_chances):
    history = [(1, 1.0), (2, 0.0), (3, 1.0), (3, 1.0), (4, 1.0), (4, 0.0)]
    history += [(0, float(i % 20 > 0)) for i in range(40)]
    counts, wins = discounted(history, 6, 0.99)
    agent = observed(DiscountedThompson(6, discount=0.99, seed=0), history)
    pulls_match(agent, win_chances(wins + 1, counts - wins + 1))
