"""The native vector environment, with Gymnasium's own as the truth."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from hypothesis import given, settings
from hypothesis import strategies as st

from gym_bandits import BanditEnv
from gym_bandits.envs.models.stochastic import Bernoulli
from gym_bandits.envs.vector import BanditVectorEnv
from gym_bandits.errors import InputError

ID = "Bandit-Bernoulli-v0"


class Uncompiled(Bernoulli):
    pass


def three(strategy):
    return st.lists(strategy, min_size=3, max_size=3)


SEEDS = st.integers(0, 9) | st.just(2**63 - 2)
RESETS = st.tuples(
    st.none() | SEEDS | three(st.none() | SEEDS), st.none() | three(st.booleans()).filter(any)
)


@pytest.mark.parametrize("model", [Bernoulli, Uncompiled])
@pytest.mark.parametrize("episode", ["horizon", "pull"])
@pytest.mark.parametrize("mode", AutoresetMode)
@settings(derandomize=True, deadline=None, max_examples=8)
@given(resets=st.lists(RESETS, min_size=3, max_size=3))
def test_it_gives_what_sync_gives(model, episode, mode, resets):
    arguments = {"n_arms": 4, "horizon": 3, "resample": True, "shuffle": True}
    arguments |= {"episode": episode, "render_mode": "ansi"}
    ours = BanditVectorEnv(model, 3, mode, **arguments)
    sync = SyncVectorEnv([lambda: BanditEnv(model, **arguments)] * 3, autoreset_mode=mode)

    def both(call):
        result = call(ours)
        assert data_equivalence(result, call(sync), exact=True)
        for name in ("means", "regret", "dynamic_regret"):
            assert np.array_equal(getattr(ours, name), sync.get_attr(name))
        assert ours.render() == sync.render()
        return result

    def reset(seed, mask):
        options = {} if mask is None else {"reset_mask": np.array(mask)}
        both(lambda envs: envs.reset(seed=seed, options=dict(options)))

    rng = np.random.default_rng(0)
    for seed, mask in [(0, None), *resets]:
        reset(seed, mask)
        for actions in rng.integers(4, size=(7, 3)):
            *_, terminated, truncated, _ = both(lambda envs, actions=actions: envs.step(actions))
            if mode is AutoresetMode.DISABLED and (terminated | truncated).any():
                reset(None, terminated | truncated)


def test_make_vec_builds_it_and_wrappers_take_it():
    envs = gym.make_vec(ID, 2, means=[1, 0], horizon=2)
    assert type(envs) is BanditVectorEnv
    envs = gym.wrappers.vector.RecordEpisodeStatistics(gym.make_vec(envs.spec))
    envs.reset()
    envs.step([0, 1])
    assert envs.step([0, 0])[4]["episode"]["r"].tolist() == [2, 1]


@pytest.mark.parametrize("model", [Bernoulli, Uncompiled])
def test_a_finished_episodes_regret_outlives_the_autoreset(model):
    envs = BanditVectorEnv(model, 2, AutoresetMode.SAME_STEP, means=[1, 0.25], horizon=2)
    envs.reset(seed=0)
    envs.step([1, 0])
    assert np.isnan(envs.final_regret).all()
    envs = copy.deepcopy(envs)
    envs.step([1, 1])
    envs.step([0, 1])
    assert envs.final_regret.tolist() == envs.final_dynamic_regret.tolist() == [1.5, 0.75]
    assert envs.regret.tolist() == [0, 0.75]


def test_unseeded_environments_differ():
    envs = gym.make_vec(ID, 50, resample=True)
    envs.reset()
    assert len(np.unique(envs.means[:, 0])) == 50


@pytest.mark.parametrize(
    "actions", [[0], 0, [[0, 0]], [0, 2], [0, 1.5], np.array([0, -1]), np.zeros(2), [0, [1]]]
)
def test_bad_actions_change_nothing(actions):
    envs = gym.make_vec(ID, 2, means=[1, 0], horizon=1)
    envs.reset(seed=0)
    with pytest.raises(InputError, match="arm"):
        envs.step(actions)
    assert envs.step(np.array([0, 1], np.uint8))[1].tolist() == [1, 0]


def test_a_step_needs_every_environment_reset():
    envs = gym.make_vec(ID, 2, horizon=1, autoreset_mode="Disabled")
    envs.reset(options={"reset_mask": np.array([True, False])})
    with pytest.raises(gym.error.ResetNeeded, match="before"):
        envs.step([0, 0])
    envs.reset()
    envs.step([0, 0])
    with pytest.raises(gym.error.ResetNeeded, match="horizon"):
        envs.step([0, 0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gym.make_vec(ID, 0), "num_envs"),
        (lambda: gym.make_vec(ID, 2, autoreset_mode="same_step"), "Did you mean 'SameStep'"),
        (lambda: gym.make_vec(ID, 10**6, n_arms=1000), "limit of 16"),
        (lambda: gym.make_vec(ID, 2).reset(seed=-1), "seed"),
        (lambda: gym.make_vec(ID, 2).reset(seed=[1]), "one seed or 2"),
        (lambda: gym.make_vec(ID, 2).reset(options={"reset_mask": [0, 1]}), "2 booleans"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(InputError, match=message):
        call()
