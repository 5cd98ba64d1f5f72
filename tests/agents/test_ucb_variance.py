import numpy as np
import pytest

from gym_bandits.agents import UCBV, UCBTuned
from gym_bandits.errors import InputError

CASES = [([0.5], None), ([0, 0.98, 1], None), ([0.4, 0.5], 0.3), (np.linspace(0.1, 0.9, 20), None)]


@pytest.mark.parametrize(("means", "noise"), CASES)
def test_ucb_tuned_pulls_the_largest_naive_index(follows_index, means, noise):
    def index(rewards, t):
        rewards, rate = rewards / (2 * (noise or 0.5)), np.log(t) / len(rewards)
        return rewards.mean() + np.sqrt(rate * min(0.25, rewards.var() + np.sqrt(2 * rate)))

    follows_index(UCBTuned(len(means), noise_scale=noise, seed=0), index, means, 800)


@pytest.mark.parametrize(("zeta", "c"), [(1, 1), (1.2, 0.3)])
@pytest.mark.parametrize(("means", "noise"), CASES)
def test_ucb_v_pulls_the_largest_naive_index(follows_index, means, noise, zeta, c):
    def index(rewards, t):
        rewards, rate = rewards / (2 * (noise or 0.5)), zeta * np.log(t) / len(rewards)
        return rewards.mean() + np.sqrt(2 * rewards.var() * rate) + 3 * c * rate

    follows_index(UCBV(len(means), zeta, c, noise_scale=noise, seed=0), index, means)


@pytest.mark.parametrize("name", ["zeta", "c"])
@pytest.mark.parametrize("value", [-1, np.nan, "1"])
def test_ucb_v_refuses_bad_parameters(name, value):
    with pytest.raises(InputError, match=name):
        UCBV(2, **{name: value})
