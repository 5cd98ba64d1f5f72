"""What an environment was made with holds, and any attempt to change it raises."""

import gymnasium as gym
import numpy as np
import pytest

import gym_bandits
from gym_bandits import InputError
from gym_bandits.envs.models.stochastic import Bernoulli
from gym_bandits.envs.wrappers import ArmStatistics, VectorArmStatistics

ID = "Bandit-Bernoulli-v0"
both = pytest.mark.parametrize("make", [gym.make, gym.make_vec])


@both
def test_means_cannot_be_written_to(make):
    env = make(ID, means=[0, 1])
    env.reset(seed=0)
    with pytest.raises(ValueError, match="read-only"):
        env.unwrapped.means[:] = 1


@both
@pytest.mark.parametrize("name", ["means", "horizon", "n_arms", "reward_range", "episode"])
def test_the_problem_cannot_be_assigned(make, name):
    with pytest.raises(InputError, match=f"{name} is fixed"):
        setattr(make(ID).unwrapped, name, 5000)


@both
def test_reset_refuses_options_that_it_would_ignore(make):
    env = make(ID, means=[0, 1])
    env.reset(options={})
    with pytest.raises(InputError, match="no option 'means'"):
        env.reset(options={"means": [1, 0]})


@both
def test_a_spec_keeps_the_arguments_as_they_were_given(make):
    means = np.array([0.25, 0.5])
    env = make(ID, means=means)
    means[:] = 1
    assert gym.make_vec(env.spec).means.tolist() == [[0.25, 0.5]]


def test_a_built_bandit_is_copied():
    bandit = Bernoulli([0, 1])
    env = gym_bandits.BanditEnv(bandit)
    bandit.means[:] = 1, 0
    env.reset(seed=0)
    assert env.step(1)[1] == 1


def test_every_step_of_pull_episodes_is_a_pull():
    envs = gym.make_vec(ID, 2, means=[1, 1], horizon=3, episode="pull")
    envs.reset(seed=0)
    assert [envs.step([0, 1])[1].tolist() for _ in range(7)] == [[1, 1]] * 7


@pytest.mark.parametrize("episode", ["horizon", "pull"])
@pytest.mark.parametrize("limit", [3, 9, -1])
def test_a_time_limit_acts_as_in_gymnasiums_vector_environment(episode, limit):
    problem = {"n_arms": 2, "horizon": 5, "episode": episode, "max_episode_steps": limit}
    mode = {"autoreset_mode": "SameStep"}
    all_envs = [
        VectorArmStatistics(gym.make_vec(ID, 2, **mode, **problem)),
        VectorArmStatistics(gym.make_vec(ID, 2, "sync", mode, **problem)),
        gym.make_vec(ID, 2, "sync", mode, [ArmStatistics], **problem),
    ]
    for envs in all_envs:
        envs.reset(seed=0)
    for _ in range(12):
        ours, *theirs = (envs.step(np.array([0, 1]))[:4] for envs in all_envs)
        np.testing.assert_equal([ours, ours], theirs)
