"""Learners and frozen models through act and observe."""

import copy
import gc
import pickle
import random
import threading

import gymnasium as gym
import numpy as np
import pytest
import sb3_contrib
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from gym_bandits import InputError, benchmark, make_agent
from gym_bandits.envs.wrappers import ArmStatistics, LastPull
from gym_bandits.rl import presets


def make(horizon=60, **arguments):
    return gym.make("Bandit-Bernoulli-v0", means=[0.2, 0.5, 0.8], horizon=horizon, **arguments)


def play(agent, env, seed=0, between=lambda: None):
    env.reset(seed=seed)
    arms = []
    for _ in range(env.unwrapped.horizon):
        arms.append(agent.act())
        between()
        agent.observe(arms[-1], env.step(arms[-1])[1])
        between()
    return arms


class Logged(gym.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.arms = []

    def step(self, action):
        self.arms.append(int(action))
        return super().step(action)


def global_draws():
    return random.random(), np.random.normal(), torch.rand(1).item()  # noqa: NPY002


@pytest.mark.parametrize(
    ("algorithm", "arguments"),
    [
        (sb3.PPO, {"n_steps": 8, "batch_size": 8, "n_epochs": 1, "learning_rate": 0.1}),
        (sb3.A2C, {"learning_rate": 0.1}),
        (sb3.DQN, {"learning_starts": 8, "learning_rate": 0.1, "exploration_fraction": 0.9}),
    ],
)
def test_act_and_observe_pull_what_learn_pulls_whatever_else_draws(algorithm, arguments):
    logged = Logged(make())
    algorithm("MlpPolicy", logged, seed=3, **arguments).learn(60)
    agent = make_agent((algorithm, arguments), make(), seed=3)
    assert play(agent, make(), seed=3, between=global_draws) == logged.arms[:60]


def test_the_callers_global_generators_are_not_disturbed():
    sb3.common.utils.set_random_seed(5)
    expected = [global_draws() for _ in range(21)]
    sb3.common.utils.set_random_seed(5)
    drawn, agent = [], make_agent("dqn(learning_starts=2)", make(), seed=0)
    play(agent, make(10), between=lambda: drawn.append(global_draws()))
    del agent
    assert [*drawn, global_draws()] == expected


def test_a_dropped_learner_ends_its_thread_and_runs_its_clean_up():
    def train(env):
        try:
            while True:
                env.step(0)
        finally:
            closed.append(True)

    gc.collect()
    closed, before = [], set(threading.enumerate())
    agents = [make_agent(train, make()), make_agent("ppo", make())]
    assert all(agent.act() in range(3) for agent in agents)
    threads = set(threading.enumerate()) - before
    del agents
    assert (len(threads), closed) == (2, [True])
    assert not any(thread.is_alive() for thread in threads)


def test_misuse_is_refused_and_changes_nothing():
    agent = make_agent("a2c", make(), seed=0)
    with pytest.raises(InputError, match="own pulls"):
        agent.observe(0, 1.0)
    arm = agent.act()
    for call, message in [
        (agent.act, "call observe"),
        (lambda: agent.observe((arm + 1) % 3, 1.0), "own pulls"),
        (lambda: agent.observe(arm, np.nan), "reward"),
        (lambda: pickle.dumps(agent.training.env), "cannot be pickled"),
        (lambda: copy.deepcopy(agent), "cannot be copied"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    agent.observe(arm, 1.0)
    play(agent, make(59))
    with pytest.raises(InputError, match="larger horizon"):
        agent.act()


def test_an_error_in_training_reaches_the_caller():
    agent = make_agent(lambda env: 1 / env.step(0)[1], make())
    with pytest.raises(ZeroDivisionError):
        agent.observe(agent.act(), 0.0)


def risky_arm_pulls(preset, scale, shift, horizon):
    """Arm 0 pays a sure 1; arm 1 pays 10 with probability 0.2, which is twice as much."""
    agent, arms = preset(2, horizon=horizon, seed=0), []
    for draw in np.random.default_rng(0).random(horizon):
        arms.append(agent.act())
        agent.observe(arms[-1], shift + scale * (10 * (draw < 0.2) if arms[-1] else 1))
    return arms


@pytest.mark.parametrize("preset", [presets.PPO, presets.A2C, presets.DQN])
def test_the_units_of_reward_change_no_pull(preset):
    assert risky_arm_pulls(preset, 1, 0, 200) == risky_arm_pulls(preset, 2**40, -(2**50), 200)


def test_dqn_prefers_the_higher_mean_to_the_higher_median():
    assert np.mean(risky_arm_pulls(presets.DQN, 1, 0, 2000)[1000:]) > 0.5


def test_stored_rewards_follow_the_range_as_it_widens():
    agent = presets.DQN(1, horizon=10, seed=0)
    for reward in (3, 3, 5, 4, 11, 1):
        agent.observe(agent.act(), reward)
    stored = agent.model.replay_buffer.rewards[:6, 0]
    np.testing.assert_allclose(stored, [0.2, 0.2, 0.4, 0.3, 1, 0], atol=1e-6)


@pytest.mark.parametrize(
    ("algorithm", "policy", "wrapper"),
    [
        (sb3.PPO, "MlpPolicy", gym.Wrapper),
        (sb3.PPO, "MlpPolicy", ArmStatistics),
        (sb3_contrib.RecurrentPPO, "MlpLstmPolicy", LastPull),
    ],
)
def test_a_frozen_model_pulls_what_predict_pulls(algorithm, policy, wrapper):
    env = wrapper(make(20))
    model = algorithm(policy, env, seed=0, n_steps=4, batch_size=4, n_epochs=1).learn(4)
    model.policy.action_net.weight.data *= 1000  # so that the observation decides the arm
    for deterministic in (False, True):
        torch.manual_seed(1)
        obs, memory, arms = env.reset(seed=0)[0], None, []
        for _ in range(20):
            arm, memory = model.predict(obs, memory, deterministic=deterministic)
            obs = env.step(arm)[0]
            arms.append(arm)
        agent = make_agent((model, {"deterministic": deterministic}), env, seed=1)
        assert play(agent, make(20)) == arms


def test_a_frozen_model_is_a_snapshot_and_enters_a_benchmark():
    model = sb3.A2C("MlpPolicy", make(), seed=0)
    model.policy.action_net.bias.data = torch.tensor([0.0, 9.0, 0.0])
    agent = make_agent(model, make())
    summary = benchmark(make(10), [model], runs=2, workers=1, progress=False).summary()
    assert summary.select("agent", "regret").row(0) == ("frozen A2C", pytest.approx(3))
    model.policy.action_net.bias.data[2] = 99
    assert agent.act() == 1


def test_copies_of_a_frozen_agent_play_as_it_would_alone():
    model = sb3.A2C("MlpPolicy", ArmStatistics(make(20)), seed=0)
    model.policy.action_net.weight.data *= 1000  # so that the observation decides the arm
    alone, first = (make_agent((model, {"deterministic": False}), make(20), 1) for _ in range(2))
    expected, second = play(alone, make(20)), copy.deepcopy(first)
    play(first, make(7))
    assert play(second, make(20)) == expected
    np.testing.assert_array_equal(second.obs, alone.obs)


def test_a_model_that_would_see_other_observations_is_refused():
    with pytest.raises(InputError, match="as many arms"):
        make_agent(sb3.A2C("MlpPolicy", make()), gym.make("Bandit-Bernoulli-v0"))
    with pytest.raises(InputError, match="norm_obs=False"):
        make_agent(sb3.A2C("MlpPolicy", VecNormalize(DummyVecEnv([make]))), make())
