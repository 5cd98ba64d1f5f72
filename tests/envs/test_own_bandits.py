"""Users' own reward models, by class, by id, by entry point and as distributions."""

import json
import os
import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scipy import stats

import gym_bandits
from gym_bandits import Bandit, BanditEnv, InputError, compiled
from gym_bandits.envs.models.stochastic import Bernoulli
from gym_bandits.envs.vector import BanditVectorEnv


class Spiteful(Bandit):
    """The arm pulled last pays nothing."""

    def __init__(self, n_arms=2, **options):
        super().__init__([0.5] * n_arms, **options)

    def reward(self, arm):
        return float(self.rng.random() < self.means[arm])

    def advance(self, arm, reward):
        for each in range(self.n_arms):
            self.means[each] = 0.0 if each == arm else 0.5


@compiled
class FastSpiteful(Spiteful):
    pass


class First:
    def __init__(self, n_arms, seed):
        pass

    def act(self, obs):
        return 0

    def observe(self, arm, reward):
        pass


def summary(envs):
    results = gym_bandits.benchmark(envs, [First], horizon=10, runs=2, workers=1, progress=False)
    return results.summary()


def rewards(env, arms, seed=0):
    env.reset(seed=seed)
    return [env.step(arm)[1] for arm in arms]


@pytest.fixture
def registry():
    before = set(gym.registry)
    yield
    for env_id in set(gym.registry) - before:
        del gym.registry[env_id]


def test_a_class_is_an_environment_and_may_be_compiled():
    arms = np.arange(50) // 2 % 3
    plain, fast = BanditEnv(Spiteful, n_arms=3), BanditEnv(FastSpiteful, n_arms=3)
    assert rewards(plain, arms) == rewards(fast, arms)
    assert plain.dynamic_regret == fast.dynamic_regret == 25 * 0.5


def test_a_registered_class_keeps_its_defaults_everywhere(registry):
    gym_bandits.register("Spiteful-v0", Spiteful, n_arms=3)
    check_env(gym.make("Spiteful-v0"))
    assert gym.make_vec("Spiteful-v0", 2).single_action_space.n == 3
    table = summary([Spiteful, "Spiteful-v0", "Spiteful-v0(n_arms=1)", gym.make("Spiteful-v0")])
    assert table["regret"].to_list() == [4.5, 4.5, 0, 4.5]
    gym_bandits.register("Lone-v0", Spiteful, n_arms=1)
    assert summary("Lone-v0")["regret"].to_list() == [0]


def test_an_importable_class_is_registered_as_text(registry):
    gym_bandits.register("Coin-v0", Bernoulli, means=[0.5])
    kwargs = json.loads(gym.spec("Coin-v0").to_json())["kwargs"]
    assert kwargs == {"model": "gym_bandits.envs.models.stochastic:Bernoulli", "means": [0.5]}


def test_a_package_publishes_an_id_and_broken_ones_harm_nobody(tmp_path):
    info = tmp_path / "coins-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: coins\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[gym_bandits.envs]\nno id! = coins:Sure\nLost-v0 = lost:Lost\nSure-v0 = coins:Sure\n"
    )
    (tmp_path / "coins.py").write_text(
        "import gym_bandits\n"
        "class Sure(gym_bandits.Bandit):\n"
        "    def reward(self, arm): return self.means[arm]\n"
    )
    code = (
        "import gymnasium as gym; env = gym.make('gym_bandits:Sure-v0', means=[0.25]); "
        "env.reset(); print(env.step(0)[1])"
    )
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).strip() == b"0.25"


def test_a_reward_outside_the_declared_range_raises():
    class Generous(Bandit):
        def reward(self, arm):
            return 2

    with pytest.raises(ValueError, match="reward_range"):
        rewards(BanditEnv(Generous, means=[0.5]), [0])


def test_a_class_that_misses_part_of_the_contract_is_told_which():
    class Orphan(Spiteful):
        def __init__(self):
            pass

    played = Spiteful()
    played._play_round(0)
    for call, message in [
        (lambda: BanditEnv(Orphan), r"super\(\).__init__"),
        (lambda: summary([Orphan]), r"takes no horizon.*\*\*options"),
        (lambda: BanditEnv(Bandit, means=[0.5]), r"reward\(arm\)"),
        (lambda: BanditEnv(played), "already been played"),
        (lambda: BanditEnv([0.9, 0.8]), "not a bandit"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_distributions_pay_their_own_draws_whatever_was_pulled_before():
    arms = [stats.gamma(2), stats.gamma(2), stats.binom(3, 0.5)]
    env = BanditEnv(arms, horizon=3000)
    columns = np.array([rewards(env, [arm] * 3000) for arm in range(3)])
    assert stats.kstest(columns[:2].ravel(), arms[0].cdf).pvalue > 1e-4
    assert len(np.unique(columns[:2])) == 6000
    mixed = np.arange(3000) ** 2 % 7 % 3
    paid = rewards(env, mixed[:1500])
    env = pickle.loads(pickle.dumps(env))
    paid += [env.step(arm)[1] for arm in mixed[1500:]]
    assert paid == columns[mixed, np.arange(3000)].tolist()
    assert env.regret == pytest.approx(0.5 * (mixed == 2).sum())
    assert rewards(env, [0] * 5, seed=1) != columns[0, :5].tolist()


@pytest.mark.parametrize(
    ("arms", "declared"),
    [
        ([stats.norm(0, 1), stats.norm(1, scale=3)], ((-np.inf, np.inf), "gaussian", 3)),
        ([stats.poisson(1), stats.poisson(2)], ((0, np.inf), "poisson", None)),
        ([stats.expon(scale=2)], ((0, np.inf), "exponential", None)),
        ([stats.expon(1)], ((1, np.inf), None, None)),
        ([stats.beta(1, 2), stats.uniform(-1, 1)], ((-1, 1), None, None)),
        ([stats.rv_discrete(values=([2, 5], [0.5, 0.5]))], ((2, 5), None, None)),
    ],
)
def test_what_distributions_declare(arms, declared):
    env = BanditEnv(arms)
    assert (env.reward_range, env.bandit.family, env.bandit.noise_scale) == declared
    assert len(set(rewards(env, [0] * 20))) > 1


@pytest.mark.skipif(not hasattr(stats, "Normal"), reason="SciPy before 1.15")
def test_scipys_newer_distributions():
    env = BanditEnv([stats.Normal(mu=5, sigma=2)])
    assert (env.bandit.family, env.bandit.noise_scale) == ("gaussian", 2)
    assert stats.kstest(rewards(env, [0] * 1000), stats.norm(5, 2).cdf).pvalue > 1e-4


def test_a_list_of_distributions_is_one_benchmark_entry():
    arms = [stats.norm(0, 1), stats.norm(loc=2)]
    for envs in arms, [arms], [BanditEnv(arms)]:
        assert summary(envs).select("env", "regret").rows() == [("[norm(0, 1), norm(loc=2)]", 20)]


@pytest.mark.parametrize(
    ("arm", "message"),
    [
        (stats.cauchy(), r"cauchy\(\) has no finite mean"),
        (stats.beta, "beta is not a distribution"),
        (stats.norm([0, 1]), "single parameters"),
        (0.5, "0.5 is not a distribution"),
    ],
)
def test_bad_distributions(arm, message):
    with pytest.raises(InputError, match=message):
        BanditEnv([stats.norm(), arm])


def test_a_subclass_that_narrows_the_range_still_has_its_rewards_checked():
    class Narrow(Bernoulli):
        def __init__(self, **options):
            super().__init__([0.5, 0.5], **options)
            self.reward_range = (0.2, 0.8)

    env = gym_bandits.BanditEnv(Narrow)
    env.reset(seed=0)
    with pytest.raises(ValueError, match="reward_range"):
        env.step(0)


class Failing(gym_bandits.Bandit):
    """Arm 1 fails after its round has been counted."""

    def __init__(self, **options):
        super().__init__([1.0, 1.0], **options)

    def reward(self, arm):
        return 1.0

    def advance(self, arm, reward):
        if arm:
            raise OSError("disk")


@pytest.mark.parametrize("is_vector", [False, True])
def test_a_bandits_error_ends_the_episode(is_vector):
    env = BanditVectorEnv(Failing, 2, horizon=2) if is_vector else BanditEnv(Failing, horizon=2)
    good, bad = ([0, 0], [0, 1]) if is_vector else (0, 1)
    env.reset(seed=0)
    with pytest.raises(OSError, match="disk"):
        env.step(bad)
    with pytest.raises(gym.error.ResetNeeded, match="before step"):
        env.step(good)
    env.reset()
    assert [np.all(env.step(good)[3]) for _ in range(2)] == [False, True]


@pytest.mark.parametrize("maker", [gym.Env, lambda: gym.make("Bandit-Bernoulli-v0")])
def test_a_maker_of_gymnasium_environments_is_told_the_remedy(maker):
    with pytest.raises(InputError, match="give benchmark the environment itself"):
        gym_bandits.benchmark([maker], "uniform")
