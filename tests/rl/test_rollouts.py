"""The presets' rollouts, against those of Stable-Baselines3's own loop."""

import gymnasium as gym
import numpy as np
import pytest
import stable_baselines3 as sb3
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor

from gym_bandits.envs.wrappers import LastPull
from gym_bandits.rl import presets, rollouts

COLUMNS = "observations actions rewards episode_starts values log_probs advantages returns"


def with_sb3s_loop(preset):
    class Reference(preset):
        def build_model(self, algorithm, *others):
            return super().build_model(getattr(sb3, self.algorithm), *others)

    return Reference


def train(preset, horizon, n_arms=3, seed=0, context_shape=None, **arguments):
    """What a run did. Rewards and contexts depend on earlier pulls, and the range widens."""
    agent = preset(n_arms, horizon=horizon, seed=seed, context_shape=context_shape, **arguments)
    model, budget, rng = agent.model, agent.training.env.budget, np.random.default_rng(seed)
    arms, buffers, passes, update = [], [], [], model.train

    def pull(arm):
        arms.append(int(arm))
        if context_shape:
            budget.context = rng.normal(arm, size=context_shape)
        return rng.normal(arm - arms[-4:-1].count(arm) / 4)

    def record_and_update():
        buffers.append([getattr(model.rollout_buffer, name).copy() for name in COLUMNS.split()])
        update()

    if context_shape:
        budget.context = np.ones(context_shape)
    model.train = record_and_update
    model.policy.register_forward_hook(lambda *_: passes.append(1))
    agent.training.run(pull)
    weights = torch.nn.utils.parameters_to_vector(model.policy.parameters()).detach().numpy()
    episodes = [(info["r"], info["l"]) for info in model.ep_info_buffer]
    done = {"arms": arms, "buffers": buffers, "weights": weights, "episodes": episodes}
    return done | {"steps": model.num_timesteps}, len(passes)


@pytest.mark.parametrize("context_shape", [None, (2,), (3, 2)])
@pytest.mark.parametrize("pull_episodes", [False, True])
@pytest.mark.parametrize(("preset", "n_steps"), [(presets.PPO, 64), (presets.A2C, 8)])
def test_arms_buffers_and_weights_are_sb3s(preset, n_steps, pull_episodes, context_shape):
    horizon = 2 * n_steps + 5
    problem = {"pull_episodes": pull_episodes, "context_shape": context_shape}
    ours, passes = train(preset, horizon, **problem)
    np.testing.assert_equal(ours, train(with_sb3s_loop(preset), horizon, **problem)[0])
    assert (len(ours["arms"]), len(ours["buffers"])) == (horizon, 2)
    assert passes == (horizon + 1 if context_shape else 3)


@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(
    st.integers(1, 40),
    st.integers(1, 150),
    st.integers(1, 3),
    st.integers(0, 1),
    st.integers(0, 99),
)
def test_any_length_of_rollout_gives_sb3s_run(n_arms, n_steps, n_rollouts, extra, seed):
    problem = {"horizon": n_steps * n_rollouts + extra, "n_arms": n_arms, "seed": seed}
    arguments = {"n_steps": n_steps, "ent_coef": 0.1, "learning_rate": lambda left: left / 10}
    ours, _ = train(presets.A2C, **problem, **arguments)
    np.testing.assert_equal(ours, train(with_sb3s_loop(presets.A2C), **problem, **arguments)[0])


def test_hidden_layers_differ_only_by_rounding():
    arguments = {"policy_kwargs": {"net_arch": [16, 16]}}
    ours, passes = train(presets.A2C, 8, **arguments)
    theirs, _ = train(with_sb3s_loop(presets.A2C), 8, **arguments)
    assert passes == 1
    for column, expected in zip(ours["buffers"][0], theirs["buffers"][0], strict=True):
        np.testing.assert_allclose(column, expected, atol=1e-6)


def test_pulls_have_the_same_law_on_other_seeds():
    def best_arm_pulls(preset, seeds):
        return [
            train(preset, 24, 2, seed, learning_rate=0.05)[0]["arms"].count(1) for seed in seeds
        ]

    ours = best_arm_pulls(presets.A2C, range(60))
    theirs = best_arm_pulls(with_sb3s_loop(presets.A2C), range(60, 120))
    assert stats.ttest_ind(ours, theirs).pvalue > 1e-3
    assert stats.levene(ours, theirs).pvalue > 1e-3


class Noisy(torch.nn.Module):
    def forward(self, x):
        return x + torch.randn(1)


class OwnPolicy(ActorCriticPolicy):
    pass


class OwnFeatures(FlattenExtractor):
    pass


class OwnBuffer(RolloutBuffer):
    pass


class WithHistory(presets.A2C):
    def build_model(self, algorithm, env, *others):
        return super().build_model(algorithm, LastPull(env), *others)


@pytest.mark.parametrize(
    ("preset", "arguments"),
    [
        (presets.A2C, {"gamma": 0.5}),
        (presets.A2C, {"stock": True, "gamma": 0.0}),
        (presets.A2C, {"policy": OwnPolicy}),
        (presets.A2C, {"policy_kwargs": {"activation_fn": Noisy}}),
        (presets.A2C, {"policy_kwargs": {"features_extractor_class": OwnFeatures}}),
        (presets.A2C, {"rollout_buffer_class": OwnBuffer}),
        (WithHistory, {}),
    ],
)
def test_what_could_differ_is_left_to_sb3(preset, arguments):
    ours, passes = train(preset, 16, n_steps=8, **arguments)
    np.testing.assert_equal(ours, train(with_sb3s_loop(preset), 16, n_steps=8, **arguments)[0])
    assert passes == 16


def test_a_callback_sees_every_step():
    agent, seen = presets.A2C(3, horizon=16, seed=0), []
    agent.training.env.budget.pull = float
    agent.model.learn(16, lambda local, _: seen.append(local["n_steps"]) or True)
    assert seen == [*range(8)] * 2


def test_a_saved_model_is_sb3s_and_trains_on_elsewhere(tmp_path):
    agent = presets.A2C(2, horizon=8, seed=0)
    agent.training.run(float)
    agent.model.save(tmp_path / "model")
    weights = []
    for algorithm in sb3.A2C, rollouts.A2C:
        env = gym.make("Bandit-Bernoulli-v0", n_arms=2, horizon=5)
        weights.append(algorithm.load(tmp_path / "model", env).learn(16).policy.action_net.bias)
    assert torch.equal(*weights)


def test_weights_that_are_not_numbers_still_raise():
    agent = presets.PPO(3, horizon=10, seed=0)
    agent.model.policy.action_net.bias.data[1] = np.nan
    with pytest.raises(RuntimeError, match="nan"):
        agent.act()
