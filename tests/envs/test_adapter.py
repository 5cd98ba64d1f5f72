"""Episodes, actions and seeds, as Gymnasium's users meet them."""

import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest

import gym_bandits
from gym_bandits.errors import InputError

ID = "Bandit-Bernoulli-v0"


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)


def test_the_default_episode_and_a_longer_one():
    for arguments, horizon in ({}, 1000), ({"horizon": 1500}, 1500):
        env = gym.make(ID, **arguments)
        env.reset()
        assert [env.step(0)[3] for _ in range(horizon)].index(True) == horizon - 1


def test_a_step_needs_a_reset():
    with pytest.raises(gym.error.ResetNeeded, match="before"):
        gym.make(ID).step(0)


@pytest.mark.parametrize("action", [-1, 2, 1.5, 1.0, "0", None, [0], np.array([0, 1]), 2**70])
def test_a_bad_action_changes_nothing(action):
    env = gym.make(ID, means=[1, 0], horizon=1)
    env.reset(seed=0)
    with pytest.raises(InputError, match="from 0 to 1"):
        env.step(action)
    assert env.step(0)[1:4] == (1.0, False, True)


@pytest.mark.parametrize("action", [np.int64(1), np.uint8(1), np.array(1)])
def test_numpy_actions(action):
    env = gym.make(ID, means=[0, 1])
    env.reset(seed=0)
    assert env.step(action)[1] == 1


@pytest.mark.parametrize("seed", [0, 1, 2**80])
def test_regret_is_the_pseudo_regret_on_any_seed(seed):
    env = gym.make(ID, means=[0.9, 0.6])
    env.reset(seed=seed)
    for arm, regret in zip([0, 1, 1, 0], [0, 0.3, 0.6, 0.6], strict=True):
        env.step(arm)
        assert (env.regret, env.dynamic_regret) == pytest.approx((regret, regret))


def test_pull_episodes_carry_the_clock_through_unseeded_resets():
    env = gym.make("Bandit-Piecewise-v0", means=[[1, 0], [0, 1]], horizon=4, episode="pull")
    env.reset(seed=0)
    steps = []
    for _ in range(7):
        steps.append((*env.step(0)[1:4], env.dynamic_regret))
        env.reset()
    lap = [(1, True, False, 0), (1, True, False, 0), (0, True, False, 1), (0, True, True, 2)]
    assert steps == lap + lap[:3]
    env.reset(seed=0)
    assert (env.means.tolist(), env.dynamic_regret) == ([1, 0], 0)


def test_an_agent_with_the_environments_seed_shares_no_luck_with_it():
    env = gym.make(ID, means=[0.5, 0.5], horizon=2000)
    agent = gym_bandits.make_agent("uniform", env, seed=0)
    env.reset(seed=0)
    for _ in range(2000):
        arm = agent.act()
        agent.observe(arm, env.step(arm)[1])
    assert (abs(agent.means - 0.5) < 4 * 0.5 / np.sqrt(agent.counts)).all()


def test_writing_to_an_observation_changes_nothing():
    env = gym.make(ID, means=[0, 1])
    env.reset(seed=0)[0][:] = 0
    obs, reward, *_ = env.step(0)
    assert (obs[0], reward) == (1, 0)


def test_a_seed_gives_one_trace_in_any_process_and_the_colon_id_needs_no_import():
    code = """if True:
        import gymnasium as gym, numpy as np
        np.random.seed({})
        env = gym.make("gym_bandits:Bandit-Bernoulli-v0")
        env.reset(seed=7)
        print([env.step(t % 10)[1] for t in range(50)])"""
    env = gym.make(ID)
    env.reset(seed=7)
    rewards = [env.step(t % 10)[1] for t in range(50)]
    assert run_python(code.format(123)).stdout.strip() == str(rewards)


@pytest.mark.slow
def test_sb3s_workers_find_the_colon_id():
    pytest.importorskip("stable_baselines3")
    code = """if True:
        from stable_baselines3.common.env_util import make_vec_env
        from stable_baselines3.common.vec_env import SubprocVecEnv
        envs = make_vec_env("gym_bandits:Bandit-Bernoulli-v0", 2, vec_env_cls=SubprocVecEnv,
                            env_kwargs={"means": [0, 1]})
        envs.reset()
        print(envs.step([0, 1])[1].tolist())
        envs.close()"""
    assert run_python(code).stdout.strip() == "[0.0, 1.0]"


def test_spawned_workers_find_the_id():
    envs = gym.make_vec(ID, 1, "async", {"context": "spawn"}, means=[0, 1])
    envs.reset(seed=0)
    assert envs.step([1])[1].tolist() == [1]
    envs.close()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"means": [0.5, 1.2]}, r"means\[1\] is 1.2"),
        ({"means": []}, "not empty"),
        ({"means": [0.5, float("nan")]}, "nan"),
        ({"means": [0.5], "resample": True}, "leave out resample"),
        ({"episode": "pul"}, "Did you mean 'pull'"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        gym.make(ID, **arguments)
