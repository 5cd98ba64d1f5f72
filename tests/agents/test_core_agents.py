"""The core agents' rules, and the faults that users have met in other libraries."""

import copy
import math
import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest

from gym_bandits import InputError, make_agent
from gym_bandits.agents import (
    EXP3,
    KLUCB,
    UCB1,
    DecayingEpsilonGreedy,
    EpsilonGreedy,
    ThompsonSampling,
    Uniform,
)
from gym_bandits.jit.compiling import interpreted

CORE = [UCB1, KLUCB, EpsilonGreedy, DecayingEpsilonGreedy, ThompsonSampling, EXP3, Uniform]


def feed(agent, history):
    for arm, reward in history:
        agent.observe(arm, reward)
    return agent


def play(agent, rounds, seed=0):
    rng, arms = np.random.default_rng(seed), []
    for _ in range(rounds):
        arms.append(agent.act())
        agent.observe(arms[-1], float(rng.random() < (1 + arms[-1]) / (1 + agent.n_arms)))
    return arms


@pytest.mark.parametrize("cls", CORE)
@pytest.mark.parametrize("n_arms", [1, 5, 40])
def test_compiled_and_interpreted_pull_the_same_arms(cls, n_arms):
    agent = cls(n_arms, seed=1)
    assert play(interpreted(agent), 1200) == play(agent, 1200)


@pytest.mark.parametrize("cls", CORE)
def test_copies_made_mid_run_carry_on_alike_and_looking_changes_nothing(cls):
    agent = cls(5, seed=1)
    play(agent, 300)
    twins = [pickle.loads(pickle.dumps(agent)), copy.deepcopy(agent)]
    assert repr(agent).startswith(f"{cls.__name__}(n_arms=5") and repr(agent).endswith("t=300)")
    for name in ("indices", "probabilities"):
        assert len(getattr(agent, name, agent.counts)) == 5
    assert play(twins[0], 300) == play(twins[1], 300) == play(agent, 300)


@pytest.mark.parametrize("cls", CORE)
@pytest.mark.parametrize(
    ("arm", "reward"),
    [(0, math.nan), (0, 1.5), (0, -0.1), (0, "1"), (0, None), (-1, 1.0), (3, 1.0), (1.5, 1.0)],
)
def test_bad_feedback_is_refused_and_changes_nothing(cls, arm, reward):
    agent = feed(cls(3, seed=0), [(1, 1.0)])
    twin = copy.deepcopy(agent)
    with pytest.raises(ValueError, match="must be"):
        agent.observe(arm, reward)
    assert play(agent, 50) == play(twin, 50)


def test_numpy_scalars_are_fine():
    history = [(np.int8(1), np.float32(0.5)), (np.array(1), np.array(1.0)), (1, np.True_), (1, 0)]
    assert feed(UCB1(2), history).means.tolist() == [0, 0.625]


@pytest.mark.parametrize("cls", CORE)
def test_the_first_pull_favours_no_arm(cls):
    arguments = {"epsilon": 0} if cls is EpsilonGreedy else {}
    assert abs(sum(cls(2, seed=seed, **arguments).act() for seed in range(1000)) - 500) <= 50


def test_a_resting_arms_index_keeps_rising():
    agent = feed(UCB1(2), [(0, 0.0)] + [(1, 1.0)] * 9)
    assert agent.indices[0] == pytest.approx(2.146, abs=5e-4)
    assert feed(agent, [(1, 1.0)] * 90).indices[0] == pytest.approx(3.035, abs=5e-4)


def test_ucb1_indices_use_each_arms_own_count():
    agent = feed(UCB1(2), [(0, 0.6)] * 90 + [(1, 0.4)] * 10)
    assert agent.indices == pytest.approx([0.920, 1.360], abs=5e-4)


@pytest.mark.parametrize("seed", range(5))
def test_every_arm_is_tried_first(seed):
    agent = UCB1(3, seed=seed)
    for _ in range(3):
        agent.observe(agent.act(), 0.0)
    assert agent.counts.tolist() == [1, 1, 1]


def test_exp3_weights_do_not_overflow():
    agent = EXP3(2, gamma=0.1, seed=0)
    for _ in range(10**6):
        arm = agent.act()
        agent.observe(arm, 1.0 - arm)
    assert agent.probabilities == pytest.approx([0.95, 0.05])


def test_exp3_divides_by_the_mixed_probability():
    agent = EXP3(2, gamma=0.2)
    agent.weights.add(0, math.log(3) / 0.1)
    assert agent.probabilities == pytest.approx([0.7, 0.3])
    agent.observe(1, 1.0)
    assert agent.weights.scores[1] == pytest.approx(3.333, abs=5e-4)
    agent.observe(1, 1.0, propensity=0.5)
    assert agent.weights.scores[1] == pytest.approx(5.333, abs=5e-4)


@pytest.mark.parametrize("horizon", [500, None])
def test_exp3_follows_the_papers_recursion(horizon):
    agent, estimates, rng = (
        EXP3(20, horizon=horizon, seed=0),
        np.zeros(20),
        np.random.default_rng(0),
    )
    for t in range(500):
        g = horizon or 2 ** t.bit_length()
        gamma = min(1, math.sqrt(20 * math.log(20) / ((math.e - 1) * g)))
        weights = np.exp(gamma * estimates / 20)
        chances = (1 - gamma) * weights / weights.sum() + gamma / 20
        assert agent.probabilities == pytest.approx(chances, rel=1e-10)
        arm, reward = agent.act(), rng.random()
        agent.observe(arm, reward)
        estimates[arm] += reward / chances[arm]


@pytest.mark.parametrize(
    ("agent", "chances"),
    [
        (EpsilonGreedy(4, epsilon=0.2, seed=0), [0.05, 0.85, 0.05, 0.05]),
        (DecayingEpsilonGreedy(4, c=1, d=0.5, seed=0), [0.1, 0.7, 0.1, 0.1]),  # ε = 16/40
    ],
)
def test_greedy_agents_explore_over_all_arms(agent, chances):
    feed(agent, [(1, 1.0)] * 39)
    shares = np.bincount([agent.act() for _ in range(100_000)]) / 100_000
    assert agent.probabilities == pytest.approx(chances)
    assert shares == pytest.approx(chances, abs=4 * math.sqrt(0.25 / 100_000))


def test_a_fractional_reward_is_a_success_with_that_probability():
    agent = feed(ThompsonSampling(2, seed=0), [(0, 0.3)] * 10_000)
    assert agent.posterior.mean(0) == pytest.approx(0.3, abs=0.02)
    assert agent.posterior.totals[0].is_integer()


def test_rewards_are_rescaled_from_their_range():
    agent = feed(UCB1(2, reward_range=(-1, 1)), [(0, 0)])
    assert agent.means[0] == 0.5
    with pytest.raises(ValueError, match="reward_range"):
        agent.observe(0, 2)


def test_a_gaussian_posterior_uses_the_noise():
    agent = feed(ThompsonSampling(2, prior=(0, 1), noise_scale=2), [(0, 3.0)] * 4)
    assert (agent.posterior.mean(0), agent.posterior.variance(0)) == (1.5, 0.5)


def test_agents_are_told_what_the_environment_declares():
    env = gym.make("Bandit-Gaussian-v0", means=[5, 7], std=3, horizon=77)
    history = [(0, 5.0), (1, 7.0), (1, 9.0)]
    root = math.sqrt(2 * math.log(3))
    assert feed(make_agent("ucb1", env), history).indices[0] == pytest.approx(5 + 6 * root)
    assert feed(make_agent("kl-ucb", env), history).indices[0] == pytest.approx(5 + 3 * root)
    assert feed(make_agent("thompson", env), history).posterior.variance(1) == 4.5
    with pytest.raises(InputError, match=r"EXP3 needs bounded rewards.*choose another agent"):
        make_agent("exp3", env)


def test_an_agent_and_an_environment_with_one_seed_share_no_stream():
    env = gym.make("Bandit-Bernoulli-v0", means=[0.5, 0.5], horizon=4000)
    agent = make_agent("uniform", env, seed=0)
    env.reset(seed=0)
    for _ in range(4000):
        arm = agent.act()
        agent.observe(arm, env.step(arm)[1])
    assert agent.means == pytest.approx([0.5, 0.5], abs=4 * math.sqrt(0.25 / 2000))


def test_a_seed_fixes_the_run_in_any_process():
    code = (
        "import numpy as np, random; from gym_bandits.agents import EXP3\n"
        "np.random.seed(123); random.seed(123); a = EXP3(9, seed=4)\n"
        "print([a.act() for _ in range(50)])"
    )
    agent = EXP3(9, seed=4)
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.strip() == str([agent.act() for _ in range(50)])
