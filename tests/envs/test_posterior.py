"""`Bandit-Counts-v0`: rates drawn from their posterior, and counts of ratings."""

import gymnasium as gym
import numpy as np
import polars as pl
import pytest
from scipy import stats

from gym_bandits import BanditEnv, InputError, benchmark, identify
from gym_bandits.jit.compiling import interpreted, is_compiled

ID = "Bandit-Counts-v0"
TEST = pl.DataFrame({"page": ["old", "new"], "won": [0, 2], "n": [3, 8]})
COUNTS = {"path": TEST, "successes": "won", "trials": "n", "arm": "page", "resample": True}
OLD, NEW = stats.beta(1, 4), stats.beta(3, 7)
JOKES = pl.DataFrame({"joke": ["pun", "gag", "pun"], "bad": [4, 0, 2], "ok": [1, 1, None]})
JOKES = JOKES.with_columns(good=pl.Series([1, 3, 0]))
RATINGS = {"path": JOKES, "ratings": {"bad": 1, "ok": 2, "good": 5}, "arm": "joke"}
RUNS = 4000
QUIET = {"runs": RUNS, "workers": 1, "progress": False}


def assert_mean(sample, expected):
    assert abs(np.mean(sample) - expected) < 4 * stats.sem(sample)


def drawn_means(arguments):
    envs = gym.make_vec(ID, RUNS, **arguments)
    envs.reset(seed=0)
    return np.array(envs.unwrapped.means)


def test_rates_have_the_moments_of_their_betas():
    env = gym.make(ID, **COUNTS)
    assert is_compiled(env.unwrapped.bandit)
    env.reset(seed=0)
    episodes = [(env.reset(), env.unwrapped.means.copy())[1] for _ in range(RUNS)]
    for means in (np.array(episodes), drawn_means(COUNTS)):
        for sample, beta in zip(means.T, (OLD, NEW), strict=True):
            assert_mean(sample, beta.mean())
            assert_mean((sample - beta.mean()) ** 2, beta.var())
        assert_mean(means.prod(axis=1), OLD.mean() * NEW.mean())


def test_benchmark_and_identify_judge_each_run_by_its_own_rates():
    # One blind pull loses half the gap. Always naming "old" is wrong whenever "new" is better.
    gap = OLD.expect(lambda x: 2 * (x * NEW.cdf(x) - 0.3 * stats.beta.cdf(x, 4, 7)) + 0.3 - x)
    [record] = benchmark((ID, COUNTS), "uniform", horizon=1, **QUIET).records
    assert record.arm_names == ("old", "new")
    assert_mean(record.regret_curve[:, -1], gap / 2)

    class Loyal:
        def __init__(self, n_arms, seed): ...
        def observe(self, arm, reward): ...
        def act(self, obs):
            return 0

    [record] = identify((ID, COUNTS), Loyal, budget=1, **QUIET).records
    assert_mean(record.columns["simple_regret"].ravel() > 0, OLD.expect(NEW.sf))


def test_the_probability_of_being_best_is_its_integral(caplog):
    with caplog.at_level("DEBUG", "gym_bandits.arms"):
        bandit = gym.make(ID, **COUNTS).unwrapped.bandit
    new_wins = NEW.expect(OLD.cdf)
    assert bandit.best_arm_probabilities() == pytest.approx([1 - new_wins, new_wins])
    assert f"best: 'new' {new_wins:.1%}, 'old' {1 - new_wins:.1%}" in caplog.text


def test_ratings_keep_their_names_and_pay_as_counted():
    env = gym.make(ID, **RATINGS, horizon=RUNS)
    env.reset(seed=0)
    assert env.unwrapped.bandit.arm_names == ("pun", "gag")
    assert env.unwrapped.means.tolist() == [13 / 8, 17 / 4]
    rewards = np.array([env.step(0)[1] for _ in range(RUNS)])
    for value, share in {1: 6 / 8, 2: 1 / 8, 5: 1 / 8}.items():
        assert_mean(rewards == value, share)


def test_ratings_have_the_moments_of_their_dirichlets():
    values, means = np.array([1, 2, 5]), drawn_means(RATINGS | {"resample": True})
    for sample, alpha in zip(means.T, ([7, 2, 2], [1, 2, 4]), strict=True):
        posterior = stats.dirichlet(alpha)
        assert_mean(sample, mean := posterior.mean() @ values)
        assert_mean((sample - mean) ** 2, values @ posterior.cov() @ values)


@pytest.mark.parametrize("arguments", [COUNTS, RATINGS | {"resample": True}])
def test_python_and_machine_code_draw_alike(arguments):
    def play(env):
        env.reset(seed=3)
        return [*env.means, *(env.step(t % 2)[1] for t in range(20))]

    env = gym.make(ID, **arguments).unwrapped
    assert play(BanditEnv(interpreted(env.bandit))) == pytest.approx(play(env), 1e-12)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"successes": "ok", "trials": "bad"}, "Give either"),
        ({"ratings": None, "successes": "ok"}, "Give either"),
        ({"ratings": ["bad", "ok"]}, "Give either"),
        ({"ratings": {"bad": 0, "ok": "x"}}, "rewards in ratings"),
        ({"ratings": {"bad": 0, "god": 1}}, "Did you mean 'good'"),
        ({"resample": "no"}, "resample"),
    ],
)
def test_bad_arguments(changes, message):
    with pytest.raises(InputError, match=message):
        gym.make(ID, **RATINGS | changes)
