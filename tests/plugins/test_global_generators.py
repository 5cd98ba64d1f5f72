"""Users' classes that draw from `np.random` or `random`, as much older code does."""

import random

import numpy as np
import pytest

import gym_bandits
from gym_bandits import BenchmarkError

ENV = "Bandit-Bernoulli-v0(means=[0.9, 0.1], horizon=200)"


class NumpyCoins(gym_bandits.Bandit):
    def __init__(self, **options):
        super().__init__([0.3, 0.7], **options)

    def reward(self, arm):
        return float(np.random.rand() < self.means[arm])  # noqa: NPY002


class Tosser:
    def __init__(self, n_arms, seed):
        pass

    def act(self, obs):
        return random.randrange(2)

    def observe(self, arm, reward):
        pass


def rewards(env, agent, runs, **settings):
    results = gym_bandits.benchmark([env], [agent], runs=runs, progress=False, **settings)
    return results.records[0].values("reward").tolist()


@pytest.mark.parametrize(("env", "agent"), [(NumpyCoins, "ucb1"), (ENV, Tosser)])
def test_a_run_depends_on_its_number_and_the_seed_alone(env, agent):
    first = rewards(env, agent, 12, workers=1)
    assert len(set(first)) > 6
    assert rewards(env, agent, 5, workers=2) == first[:5]
    assert rewards(env, agent, 12, workers=1, seed=1) != first
    traced = gym_bandits.trace(env, agent, runs=[7], propensities=False)
    assert traced["reward"].sum() == first[7]


def test_the_callers_generators_carry_on_undisturbed():
    def states():
        return random.getstate(), repr(np.random.get_state())  # noqa: NPY002

    before = states()
    rewards(NumpyCoins, Tosser, 3, workers=1)
    assert states() == before


def test_a_failure_names_the_users_line():
    class Broken(Tosser):
        def act(self, obs):
            return 1 // 0

    with pytest.raises(BenchmarkError, match=r"round 1: ZeroDiv.*line \d+, in act: return 1 // 0"):
        rewards(ENV, Broken, 2, workers=1)
