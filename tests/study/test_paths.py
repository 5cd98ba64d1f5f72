"""One definition serves every path: a user's loop, the Python job and the compiled one."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import gymnasium as gym
import numpy as np
import pytest

import gym_bandits
from gym_bandits import Agent, BenchmarkError, compiled
from gym_bandits.agents import EXP3, UCB1, ThompsonSampling, Uniform
from gym_bandits.core.seeding import run_seeds

AUER_12 = "Bandit-Bernoulli-v0(means=[0.9, 0.8, 0.8, 0.8, 0.7, 0.7, 0.7, 0.6, 0.6, 0.6])"


def benchmark(*args, **kwargs):
    return gym_bandits.benchmark(*args, **{"progress": False, "workers": 1, **kwargs})


def forwarding(cls):
    class Forwarder:
        def __init__(self, n_arms, seed, horizon):
            self.inner = cls(n_arms, seed=seed, horizon=horizon)

        def act(self, obs):
            return self.inner.act(obs)

        def observe(self, arm, reward):
            self.inner.observe(arm, reward)

    return Forwarder


@pytest.mark.parametrize("cls", [UCB1, ThompsonSampling, EXP3])
def test_a_forwarding_class_gets_the_same_runs(cls):
    env = "Bandit-Bernoulli-v0(resample=True, shuffle=True)"
    ours, theirs = benchmark([env], [cls, forwarding(cls)], horizon=700, runs=37).records
    assert np.array_equal(ours.curves, theirs.curves)
    assert np.array_equal(ours.pulls, theirs.pulls)


def test_a_run_can_be_replayed_by_hand():
    record = benchmark(["Bandit-Bernoulli-v0"], ["thompson"], runs=20, seed=3).records[0]
    env_seed, agent_seed = run_seeds(3, range(17, 18))[0].tolist()
    env = gym.make("Bandit-Bernoulli-v0")
    agent = gym_bandits.make_agent("thompson", env, seed=agent_seed)
    env.reset(seed=env_seed)
    for _ in range(1000):
        arm = agent.act()
        agent.observe(arm, env.step(arm)[1])
    assert env.unwrapped.regret == record.curve("regret")[17, -1]


def test_regret_on_auers_instance_12():
    table = benchmark([AUER_12], ["ucb1", "thompson"], horizon=10_000, runs=400).summary()
    # The reference values are rounded means of several other simulators.
    for regret, stderr, expected in zip(table["regret"], table["stderr"], (538, 62), strict=True):
        assert abs(regret - expected) < 4 * stderr + 0.5


def test_exp3_keeps_its_bound_against_the_adversary_and_ucb1_does_not():
    table = benchmark(["Bandit-Adversarial-v0"], ["exp3", "ucb1"], horizon=100_000, runs=100)
    (exp3, ucb1), (exp3_error, ucb1_error) = table.summary()["regret"], table.summary()["stderr"]
    assert exp3 + 4 * exp3_error < 2.63 * np.sqrt(100_000 * 10 * np.log(10)) < ucb1 - 4 * ucb1_error


def spy(log):
    class Spy:
        def __init__(self, n_arms, seed):
            self.pulls = 0
            log.clear()

        def act(self, obs):
            log.append(("act", self.pulls % 3))
            self.pulls += 1
            return log[-1][1]

        def observe(self, arm, reward):
            log.append(("observe", arm))

    return Spy


def test_each_pull_is_observed_once():
    log = []
    benchmark(["Bandit-Bernoulli-v0"], [spy(log)], horizon=10, runs=1)
    assert log == [(call, t % 3) for t in range(10) for call in ("act", "observe")]


@pytest.mark.parametrize(
    ("delay", "batch", "calls"),
    [(2, 1, "aaaoaoaoaoao"), (0, 3, "aaaoooaaaoooa"), (1, 3, "aaaooaaaoooa"), (50, 1, "aaaaaaa")],
)
def test_late_feedback_arrives_when_due_and_in_order(delay, batch, calls):
    log = []
    benchmark(["Bandit-Bernoulli-v0"], [spy(log)], horizon=7, runs=1, delay=delay, batch=batch)
    assert "".join(call[0] for call, _ in log) == calls
    assert [arm for call, arm in log if call == "observe"] == [
        t % 3 for t in range(calls.count("o"))
    ]


def test_a_late_reward_is_weighted_by_the_probability_at_its_pull():
    env_seed, agent_seed = run_seeds(0, range(1))[0].tolist()
    env, agent = gym.make("Bandit-Bernoulli-v0"), EXP3(10, gamma=0.5, seed=agent_seed)
    env.reset(seed=env_seed)
    pending = []
    for _ in range(1000):
        arm = agent.act()
        pending.append((arm, env.step(arm)[1], agent.probabilities[arm]))
        if len(pending) > 60:
            agent.observe(*pending.pop(0))

    class Subclass(EXP3):
        pass

    agents = ["exp3(gamma=0.5)", (Subclass, {"gamma": 0.5})]
    for record in benchmark(["Bandit-Bernoulli-v0"], agents, runs=1, delay=60).records:
        assert record.curve("regret")[0, -1] == env.unwrapped.regret


def test_overrides_are_honoured():
    class First(UCB1):
        def index(self, arm, log_t):
            return -arm.number

    @compiled
    class Stubborn(Uniform):
        def act(self, obs=None):
            return 0

    for record in benchmark([AUER_12], [First, Stubborn], horizon=60, runs=2).records:
        assert record.pulls[:, 0].min() > 50


def test_a_factory_that_uses_its_seed_is_built_for_every_run():
    def coin_toss(n_arms, seed):
        return UCB1(n_arms, c=2.0 * (seed % 2), seed=seed)

    tossed, *fixed = benchmark([AUER_12], [coin_toss, "ucb1(c=0)", "ucb1"], runs=8).records
    for run, seed in enumerate(run_seeds(0, range(8))[:, 1]):
        assert np.array_equal(tossed.pulls[run], fixed[seed % 2].pulls[run])


def test_a_compiled_agents_bad_arm_is_named_with_its_run_and_round():
    @compiled
    class Strays(Agent):
        def choose(self):
            return self.n_arms if self.t == 41 else 0

    with pytest.raises(BenchmarkError, match=r"Strays.*run 0, round 42.*10") as failure:
        benchmark([AUER_12], [Strays, "ucb1"], runs=3)
    assert failure.value.results.summary()["agent"].to_list() == ["ucb1"]


def test_a_class_that_calls_super_compiles_in_a_spawned_process():
    @compiled
    class Shifted(Uniform):
        def choose(self):
            return (super().choose() + 1) % self.n_arms

    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        remote = benchmark([AUER_12], [Shifted], runs=3, executor=pool).records[0]
    local = benchmark([AUER_12], ["uniform"], runs=3).records[0]
    assert np.array_equal(remote.pulls, np.roll(local.pulls, 1, axis=1))
