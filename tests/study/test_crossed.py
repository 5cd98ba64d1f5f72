"""Features together: a resumed study, a fresh one, a trace and a naive loop give the same runs."""

import inspect
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest

import gym_bandits
from gym_bandits import benchmark, load, make_agent, run_seeds, trace
from gym_bandits.agents import UCB1, ThompsonSampling
from gym_bandits.jit import warm_up

HORIZON, SEED, RUNS = 30, 3, 5
QUIET = {"workers": 1, "progress": False}


class Weights:
    def __init__(self, n_arms, seed):
        self.rng, self.weights = np.random.default_rng(seed), np.ones(n_arms)

    def probability(self, arm):
        return self.weights[arm] / self.weights.sum()

    def act(self, obs):
        return self.rng.choice(len(self.weights), p=self.weights / self.weights.sum())

    def observe(self, arm, reward, propensity=None):
        self.weights[arm] += reward / (propensity or self.probability(arm))


class Linear:
    def __init__(self, n_arms, seed, context_shape):
        self.rng, self.weights = np.random.default_rng(seed), np.zeros((n_arms, *context_shape))

    def act(self, obs):
        return np.argmax(self.weights @ obs + 0.3 * self.rng.random(len(self.weights)))

    def observe(self, arm, reward, context=None):
        self.weights[arm] += 0.5 * (reward - self.weights[arm] @ context) * context


class Master(gym_bandits.Agent):
    def __init__(self, n_arms, **setting):
        super().__init__(n_arms, **setting)
        self.bases = [UCB1(n_arms, **setting), ThompsonSampling(n_arms, **setting)]

    def choose(self):
        return self.bases[self.rng.integers(2)].act()

    def learn(self, arm, reward):
        for base in self.bases:
            base.observe(arm, reward)


class Spiteful(gym_bandits.Bandit):
    def __init__(self, **options):
        super().__init__([0.5, 0.6, 0.7], **options)

    def reward(self, arm):
        return float(self.rng.random() < self.means[arm])

    def advance(self, arm, reward):
        self.means[:] = 0.5, 0.6, 0.7
        self.means[arm] = 0.2


class Weather(gym_bandits.ContextualBandit):
    def __init__(self, **options):
        super().__init__(n_arms=2, context_shape=2, **options)

    def draw_context(self):
        self.context[:] = self.means[:] = self.rng.random(2)

    def reward(self, arm):
        return float(self.rng.random() < self.means[arm])


class Rooms(gym.Env):
    """Another package's environment, whose episodes end at random."""

    reward_range = (0, 1)
    action_space, observation_space = gym.spaces.Discrete(2), gym.spaces.Box(0, 1, (2,), float)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.chances = self.np_random.random(2)
        return self.chances, {}

    def step(self, action):
        paid, ends = self.np_random.random(2) < (self.chances[action], 0.2)
        return self.chances, float(paid), bool(ends), False, {}


def made(model):
    if model is Rooms:
        return Rooms()
    more = {"against": "ucb1", "n_arms": 3} if model == "Bandit-Shadow-v0" else {}
    return gym_bandits.BanditEnv(model, horizon=HORIZON, shuffle=True, **more)


def by_hand(model, agent, run, delay, batch):
    """The arm and the reward of each pull."""
    [[env_seed, agent_seed]] = run_seeds(SEED, range(run, run + 1)).tolist()
    agent = make_agent(agent, env := made(model), seed=agent_seed, horizon=HORIZON)
    obs, _ = env.reset(seed=env_seed % 2**32 if model is Rooms else env_seed)
    named, pulls, waiting = inspect.signature(agent.observe).parameters, [], []
    for t in range(1, HORIZON + 1):
        arm = agent.act(obs)
        more = {"context": obs.copy()} if "context" in named else {}
        if "propensity" in named and hasattr(agent, "probability") and type(agent) is not Master:
            more["propensity"] = agent.probability(arm)
        obs, reward, ended, *_ = env.step(arm)
        obs = env.reset()[0] if ended else obs
        pulls.append((arm, reward))
        waiting.append((t + delay, arm, reward, more))
        while t % batch == 0 and waiting and waiting[0][0] <= t:
            _, arm, reward, more = waiting.pop(0)
            agent.observe(arm, reward, **more)
    return pulls


def assert_same(one, other):
    for mine, theirs in zip(one.records, other.records, strict=True):
        assert mine.columns.keys() == theirs.columns.keys()
        for name in mine.columns.keys() - {"seconds"}:
            np.testing.assert_array_equal(mine.columns[name], theirs.columns[name])


@pytest.fixture(autouse=True)
def as_users_run_it(monkeypatch):
    monkeypatch.delenv("GYM_BANDITS_COMPILE")


@pytest.mark.parametrize(
    ("model", "agent", "delay", "batch"),
    [
        (Spiteful, Weights, 2, 3),
        (Spiteful, Master, 3, 1),
        ("Bandit-Shadow-v0", Weights, 0, 4),
        ("Bandit-Shadow-v0", "exp3", 2, 3),
        (Weather, Linear, 2, 3),
        (Weather, "squarecb", 100, 1),
        (Rooms, Linear, 3, 1),
        (Rooms, "exp3", 0, 4),
    ],
)
def test_all_ways_give_the_same_runs(model, agent, delay, batch, tmp_path):
    settings = {"horizon": HORIZON, "seed": SEED, "delay": delay, "batch": batch}

    def study(**more):
        return benchmark(made(model), agent, checkpoints=HORIZON, **settings, **QUIET, **more)

    fresh = study(runs=RUNS)
    study(runs=2, out=tmp_path)
    with ThreadPoolExecutor(2) as threads:
        study(runs=RUNS, out=tmp_path, executor=threads)
    assert_same(load(tmp_path), fresh)
    for run in 1, 4:
        pulls = by_hand(model, agent, run, delay, batch)
        traced = trace(made(model), agent, runs=[run], **settings)
        assert traced.select("arm", "reward").rows() == pulls
        assert np.array_equal(fresh.records[0].curve("reward")[run], np.cumsum(pulls, axis=0)[:, 1])


def test_leaps_resume_across_the_change_to_machine_code(tmp_path, monkeypatch):
    def study(**more):
        env = "Bandit-Bernoulli-v0(means=[0.9, 0.2], shuffle=True)"
        return benchmark(env, "ucb1", horizon=500, leap=True, **QUIET, **more)

    with monkeypatch.context() as patch:
        patch.setattr(warm_up.Allowance, "spend", lambda *_: True)
        assert study(runs=2, out=tmp_path).records[0].facts["leap"]
    monkeypatch.setenv("GYM_BANDITS_COMPILE", "1")
    assert_same(study(runs=RUNS, out=tmp_path), study(runs=RUNS))


def test_tables_with_one_first_row_are_different_environments():
    tables = [("Bandit-Adversarial-v0", {"rewards": [[0, 1], [last, 0]]}) for last in (0, 1, 1)]
    first, second, third = (benchmark({"Table": t}, Weights, runs=2, **QUIET) for t in tables)
    sums = [each.study["environments"]["Table"]["checksum"] for each in (first, second, third)]
    assert sums[0] != sums[1] == sums[2]
