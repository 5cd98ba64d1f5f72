import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st

from gym_bandits import InputError
from gym_bandits.envs.wrappers import (
    ArmStatistics,
    LastPull,
    RecordRegret,
    VectorArmStatistics,
    VectorLastPull,
)
from gym_bandits.rl.budget import BudgetEnv

ID = "Bandit-Bernoulli-v0"


def paying(rewards, reward_range, horizon=4):
    env, rewards = BudgetEnv(2, horizon, reward_range), iter(rewards)
    env.budget.pull = lambda arm: next(rewards)
    return env


def observations(env, arms):
    return np.array([env.reset()[0], *(env.step(arm)[0] for arm in arms)])


def test_last_pull_by_hand():
    seen = observations(LastPull(paying([10, 2.5], (0, 10))), [1, 0])
    assert seen.tolist() == [[0, 0, 0, 0], [0, 1, 1, 0.25], [1, 0, -0.5, 0.5]]


def test_arm_statistics_by_hand():
    seen = observations(ArmStatistics(paying([10, 5, 0], (0, 10))), [1, 1, 0])
    assert seen[1:].tolist() == [
        [0, 0.25, 0, 1, 0.25],
        [0, 0.5, 0, 0.5, 0.5],
        [0.25, 0.5, -1, 0.5, 0.75],
    ]


def test_unbounded_rewards_are_averaged_before_they_are_squashed():
    seen = observations(ArmStatistics(paying([5, -3], (-math.inf, math.inf))), [0, 0])
    assert seen[-1, 2] == 0.5  # 2/π·arctan(1)


def test_rewards_that_a_wrapper_has_changed_are_not_clipped_to_the_bandits_range():
    def scaled(env, wrappers=gym.wrappers):
        return wrappers.TransformReward(env, lambda reward: 3 * reward)

    sure = {"id": ID, "means": [1.0]}
    members = gym.make_vec(**sure, vectorization_mode="sync", wrappers=[scaled])
    seen = [observations(LastPull(scaled(gym.make(**sure))), [0])[1]]
    for envs in scaled(gym.make_vec(**sure), gym.wrappers.vector), members:
        seen.append(observations(VectorLastPull(envs), [[0]])[1, 0])
    assert [obs[1] for obs in seen] == pytest.approx([2 / math.pi * math.atan(3)] * 3)


def test_the_history_has_an_entry_for_each_action_that_a_wrapper_offers():
    three = gym.spaces.Discrete(3)
    env = gym.wrappers.TransformAction(paying([10], (0, 10)), lambda action: action % 2, three)
    assert observations(LastPull(env), [2])[1].tolist() == [0, 0, 1, 1, 0.25]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.floats(), min_size=4, max_size=4),
    st.sampled_from([(0, 1), (-1e100, 1e100), (0, 1e-300), (0, math.inf), (-math.inf, math.inf)]),
    st.sampled_from([LastPull, ArmStatistics]),
)
def test_observations_stay_in_their_space_for_any_reward(rewards, reward_range, wrapper):
    env = wrapper(paying(rewards, reward_range))
    assert all(obs in env.observation_space for obs in observations(env, [0, 0, 1, 0]))


@pytest.mark.parametrize("wrapper", [LastPull, ArmStatistics, RecordRegret])
def test_gymnasiums_checker_accepts(wrapper):
    with pytest.warns(UserWarning, match="different from the unwrapped"):
        check_env(wrapper(gym.make(ID, horizon=5)), skip_render_check=True)


def test_history_lasts_as_long_as_the_bandit_when_each_pull_is_an_episode():
    env = ArmStatistics(gym.make(ID, means=[1.0], horizon=2, episode="pull"))
    times = []
    for seed in (0, None, None, 0):
        times.append(env.reset(seed=seed)[0][-1])
        env.step(0)
    assert times == [0, 0.5, 0, 0]


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("episode", ["horizon", "pull"])
@pytest.mark.parametrize(
    ("single", "vector"), [(LastPull, VectorLastPull), (ArmStatistics, VectorArmStatistics)]
)
def test_a_vector_wrapper_equals_a_vector_of_wrappers(single, vector, episode, mode):
    def make(wrap):
        return gym.vector.SyncVectorEnv(
            [lambda: wrap(gym.make(ID, n_arms=3, horizon=3, episode=episode))] * 2,
            autoreset_mode=mode,
        )

    ours, theirs = vector(make(lambda env: env)), make(single)
    assert ours.observation_space == theirs.observation_space
    np.testing.assert_array_equal(ours.reset(seed=0)[0], theirs.reset(seed=0)[0])
    for t, arms in enumerate(np.random.default_rng(0).integers(3, size=(16, 2))):
        got, (obs, _, terminated, truncated, info) = ours.step(arms), theirs.step(arms)
        np.testing.assert_array_equal(got[0], obs)
        np.testing.assert_equal(list(got[4].get("final_obs", [])), list(info.get("final_obs", [])))
        mask = (terminated | truncated) & (mode is AutoresetMode.DISABLED)
        mask[0] |= t == 4  # puts the two out of step
        if mask.any():
            np.testing.assert_array_equal(
                *(envs.reset(options={"reset_mask": mask})[0] for envs in (ours, theirs))
            )


def test_regret_is_only_in_the_last_info():
    env = RecordRegret(gym.make(ID, means=[0.9, 0.6], horizon=4))
    env.reset(seed=0)
    infos = [env.step(arm)[4] for arm in (0, 1, 1, 0)]
    assert infos == [{}, {}, {}, pytest.approx({"regret": 0.6, "dynamic_regret": 0.6})]


@pytest.mark.parametrize("wrapper", [LastPull, RecordRegret])
def test_other_environments_are_refused(wrapper):
    with pytest.raises(InputError, match="bandit"):
        wrapper(gym.make("CartPole-v1"))
