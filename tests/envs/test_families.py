"""Fixed arms, against SciPy's distributions."""

import gymnasium as gym
import numpy as np
import polars as pl
import pytest
from scipy import stats

import gym_bandits
from gym_bandits.errors import InputError, UnsuitableError

DRAWS = 20_000
LOG = pl.DataFrame({"item": ["b", "a", "b", "b", "b"], "paid": [4.0, 9.0, 0.0, 4.0, 1.0]})
LOGGED = {"path": LOG, "arm": "item", "reward": "paid"}


def make(name, **arguments):
    return gym.make(f"Bandit-{name}-v0", **arguments)


def draws(env, arm, count):
    env.reset(seed=0)
    return np.array([env.step(arm)[1] for _ in range(count)])


@pytest.mark.parametrize(
    ("name", "arguments", "truth"),
    [
        ("Bernoulli", {"means": [0.9, 0.3]}, stats.bernoulli(0.3)),
        ("Gaussian", {"means": [0, -2], "std": [1, 3]}, stats.norm(-2, 3)),
        ("Beta", {"means": [0.9, 0.25]}, stats.beta(1, 3)),
        ("Beta", {"means": [0.9, 0.4], "concentration": [9, 1]}, stats.beta(0.4, 0.6)),
        ("Uniform", {"means": [0.1, 0.8]}, stats.uniform(0.6, 0.4)),
        ("Uniform", {"means": [0.1, 0.8], "width": 2}, stats.uniform(-0.2, 2)),
        ("Exponential", {"means": [1, 4]}, stats.expon(scale=4)),
        ("Poisson", {"means": [1, 2.5]}, stats.poisson(2.5)),
        ("Poisson", {"means": [1, 400]}, stats.poisson(400)),
        ("Pareto", {"means": [1, 6], "shape": 1.5}, stats.pareto(1.5, scale=2)),
        (
            "Categorical",
            {"probabilities": [[1, 0, 0, 0], [0.2, 0, 0.5, 0.3]], "values": [7, 3, -1, 2]},
            stats.rv_discrete(values=([7, -1, 2], [0.2, 0.5, 0.3])),
        ),
        ("Logged", LOGGED, stats.rv_discrete(values=([0, 1, 4], [0.25, 0.25, 0.5]))),
    ],
)
def test_an_arm_has_its_distribution(name, arguments, truth):
    env = make(name, **arguments, horizon=DRAWS)
    rewards = np.sort(draws(env, 1, DRAWS))
    assert env.means[1] == pytest.approx(truth.mean())
    points = np.concatenate([rewards, rewards - 1e-9])
    distance = abs(rewards.searchsorted(points, "right") / DRAWS - truth.cdf(points)).max()
    assert distance < np.sqrt(np.log(2 / 1e-4) / (2 * DRAWS))  # Dvoretzky-Kiefer-Wolfowitz


@pytest.mark.parametrize(
    ("name", "arguments", "truth"),
    [
        ("Bernoulli", {}, stats.uniform()),
        ("Gaussian", {}, stats.norm()),
        ("Categorical", {"values": [0, 0, 1]}, stats.beta(1, 2)),
    ],
)
@pytest.mark.parametrize("resample", [False, True])
def test_random_means_have_their_prior(name, arguments, truth, resample):
    env = make(name, **arguments, n_arms=2000, resample=resample)
    env.reset(seed=0)
    assert stats.kstest(env.means, truth.cdf).pvalue > 1e-4


@pytest.mark.parametrize(
    ("name", "arguments", "declared"),
    [
        ("Beta", {}, ((0, 1), None, None)),
        ("Uniform", {}, ((0, 1), None, None)),
        ("Uniform", {"width": 0.5}, ((-0.25, 1.25), None, None)),
        ("Categorical", {"values": [3, -1]}, ((-1, 3), None, None)),
        ("Logged", LOGGED, ((0, 9), None, None)),
        ("Logged", {**LOGGED, "reward_range": (0, 10)}, ((0, 10), None, None)),
        ("Gaussian", {"std": 2}, ((-np.inf, np.inf), "gaussian", 2)),
        ("Exponential", {}, ((0, np.inf), "exponential", None)),
        ("Poisson", {}, ((0, np.inf), "poisson", None)),
        ("Pareto", {}, ((0, np.inf), None, None)),
    ],
)
def test_what_agents_are_told(name, arguments, declared):
    env = make(name, **arguments)
    assert (env.reward_range, env.bandit.family, env.bandit.noise_scale) == declared
    if np.isinf(env.reward_range[1]):
        with pytest.raises(UnsuitableError, match="bounded"):
            gym_bandits.make_agent("exp3", env)


@pytest.mark.parametrize("name", ["Beta", "Uniform", "Poisson", "Pareto"])
def test_an_arm_with_mean_zero_pays_nothing(name):
    assert not draws(make(name, means=[0, 1]), 0, 100).any()


def test_a_beta_arm_with_nearly_all_its_mass_at_the_ends():
    rewards = draws(make("Beta", means=[0.3], concentration=1e-3, horizon=DRAWS), 0, DRAWS)
    assert rewards.mean() == pytest.approx(0.3, abs=4 * np.sqrt(0.21 / DRAWS))


def test_counts_become_named_bernoulli_arms():
    tests = pl.DataFrame({"id": [1, 1, 2], "title": [*"xyz"], "won": [1, 3, 0], "n": [4, 4, 9]})
    env = make("Counts", path=tests, successes="won", trials="n", where={"id": 1}, arm="title")
    assert (env.means.tolist(), env.bandit.arm_names) == ([0.25, 0.75], ("x", "y"))
    assert np.array_equal(draws(env, 0, 50), draws(make("Bernoulli", means=[0.25]), 0, 50))


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("Gaussian", {"std": 0}, "std"),
        ("Beta", {"means": [1.5]}, r"means\[0\]"),
        ("Beta", {"concentration": [1, 2]}, "one number or 10"),
        ("Uniform", {"width": -1}, "width"),
        ("Exponential", {"means": [1, 0]}, r"means\[1\]"),
        ("Poisson", {"means": [1e20]}, r"means\[0\]"),
        ("Pareto", {"shape": 1}, "exceed 1"),
        ("Categorical", {"probabilities": [[0.5, 0.5], [0.5, 0.4]]}, r"\[1\] sums to 0.9"),
        ("Categorical", {"probabilities": [[1, 0]], "values": [1, 2, 3]}, "each of 3 values"),
        ("Categorical", {"probabilities": [[1, 0]], "resample": True}, "leave out"),
        ("Logged", {**LOGGED, "reward_range": (0, 1)}, "does not cover"),
        ("Counts", {}, "needs path="),
    ],
)
def test_bad_arguments(name, arguments, message):
    with pytest.raises(InputError, match=message):
        make(name, **arguments)
