"""Contextual agents and bandits, as strangers write them."""

import logging

import gymnasium as gym
import numpy as np
import pytest

import gym_bandits
from gym_bandits import (
    ContextualAgent,
    ContextualBandit,
    InputError,
    LinearAgent,
    Resettable,
    check_agent,
    compiled,
    random_argmax,
)
from gym_bandits.agents import UCB1, LinTS, LinUCB

QUIET = {"runs": 3, "horizon": 120, "workers": 1, "progress": False}
ENV = "Bandit-Contextual-v0(n_arms=4, dim=3)"


def regrets(env, agent, **settings):
    return gym_bandits.benchmark([env], [agent], **QUIET | settings).records[0].values("regret")


@pytest.fixture(autouse=True)
def nothing_falls_back_to_python(caplog):
    yield
    assert not [r for r in caplog.get_records("call") if r.levelno >= logging.WARNING]


class PlainLinUCB:
    def __init__(self, n_arms, context_shape, seed):
        (d,) = context_shape
        self.A, self.b = np.tile(np.eye(d), (n_arms, 1, 1)), np.zeros((n_arms, d))
        self.rng = np.random.default_rng(seed)

    def act(self, obs):
        self.x, solved = obs, np.linalg.solve(self.A, obs)
        return random_argmax((solved * self.b).sum(axis=1) + np.sqrt(solved @ obs), self.rng)

    def observe(self, arm, reward, context=None):
        x = self.x if context is None else context
        self.A[arm] += np.outer(x, x)
        self.b[arm] += reward * x


class RemembersObs(PlainLinUCB):
    def observe(self, arm, reward):
        super().observe(arm, reward)


class DropsContext(PlainLinUCB):
    def observe(self, arm, reward, context=None):
        super().observe(arm, reward)


class Sgd(ContextualAgent):
    contexts = ("vector",)

    def __init__(self, n_arms, rate=0.3, **setting):
        super().__init__(n_arms, **setting)
        self.rate, self.w = rate, np.zeros((n_arms, self.dim))

    def choose(self):
        if self.rng.random() < 0.1:
            return self.random_arm()
        return random_argmax((self.w * self.context).sum(axis=1), self.rng)

    def learn(self, arm, reward):
        self.w[arm] += self.rate * (reward - (self.w[arm] * self.context).sum()) * self.context


@compiled
class FastSgd(Sgd):
    pass


@compiled
class OwnLinUCB(LinearAgent):
    def choose(self):
        scores = self.predictions()
        for arm in range(self.n_arms):
            scores[arm] += self.width(arm)
        return random_argmax(scores, self.rng)


@compiled
class Master(ContextualAgent):
    def __init__(self, n_arms, **setting):
        super().__init__(n_arms, **setting)
        self.fresh = Resettable(LinTS(n_arms, **setting))
        plain = {key: value for key, value in setting.items() if "context" not in key}
        self.bases = [LinUCB(n_arms, **setting), UCB1(n_arms, **plain), self.fresh]

    def choose(self):
        return self.bases[self.t % 3].act(self.context)

    def learn(self, arm, reward):
        for base in self.bases:
            base.observe(arm, reward, context=self.context)
        if self.t % 50 == 0:
            self.fresh.reset()


class SlowMaster(Master):
    pass


@pytest.mark.parametrize("late", [{}, {"delay": 5}, {"batch": 10}])
def test_a_plain_class_learns_what_ours_does(late):
    """Ties in the opening are broken by other draws, so compare over many runs."""
    ours, theirs = (regrets(ENV, agent, runs=40, **late) for agent in ("linucb", PlainLinUCB))
    assert abs(np.mean(ours - theirs)) < 4 * np.std(ours - theirs) / np.sqrt(40)
    assert theirs.mean() < 0.4 * regrets(ENV, "uniform", runs=40).mean()


@pytest.mark.parametrize("late", [{}, {"delay": 5, "batch": 3}])
@pytest.mark.parametrize(("plain", "fast"), [(Sgd, FastSgd), (SlowMaster, Master)])
def test_compiling_changes_no_pull(plain, fast, late):
    assert regrets(ENV, plain, **late) == pytest.approx(regrets(ENV, fast, **late), rel=1e-12)


class Neighbours(ContextualAgent):
    def __init__(self, n_arms, keep=lambda context: context, **setting):
        super().__init__(n_arms, **setting)
        self.keep, self.history = keep, []

    def choose(self):
        scores = self.rng.random(self.n_arms) / 10
        for arm, reward, context in self.history[-20:]:
            scores[arm] += reward * (context * self.context).sum()
        return int(scores.argmax())

    def learn(self, arm, reward):
        self.history.append((arm, reward, self.keep(self.context)))


class ReplacesContext(Sgd):
    def choose(self):
        self.context = self.context + 0
        return super().choose()


@pytest.mark.parametrize("late", [{}, {"delay": 5}])
def test_a_class_in_python_may_keep_or_replace_its_context(late):
    copies = Neighbours, {"keep": np.copy}
    assert regrets(ENV, Neighbours, **late).tolist() == regrets(ENV, copies, **late).tolist()
    assert regrets(ENV, ReplacesContext, **late).tolist() == regrets(ENV, Sgd, **late).tolist()


def test_the_checker_guides_a_plain_class_that_does_not_name_the_shape():
    class OwnSize(PlainLinUCB):
        def __init__(self, n_arms, seed, dim=7):
            super().__init__(n_arms, (dim,), seed)

    class ContextFirst(PlainLinUCB):
        def observe(self, context, arm, reward):
            pass

    with pytest.raises(AssertionError, match=r"(?s)shape \(4,\).*context_shape in __init__"):
        check_agent(OwnSize)
    with pytest.raises(AssertionError, match=r"observe\(arm, reward, context\)"):
        check_agent(ContextFirst)


def test_the_linear_base_gives_linucb_in_a_few_lines():
    env = "Bandit-Linear-v0(features=[[1, 0], [0, 2], [2, 1]])"  # no two arms tie
    assert regrets(env, OwnLinUCB).tolist() == regrets(env, "linucb").tolist()


@pytest.mark.parametrize("agent", [PlainLinUCB, RemembersObs, Sgd, FastSgd, OwnLinUCB])
def test_the_checker_passes_a_sound_agent(agent):
    assert "vector" in check_agent(agent)["kinds of context"]


def test_the_checker_finds_faults_with_contexts():
    class Boastful(Sgd):
        contexts = ("vector", "features")

        def learn(self, arm, reward):
            self.w[arm] += reward * self.context

    for agent, check in (DropsContext, "late contexts"), (Boastful, "kinds of context"):
        with pytest.raises(AssertionError) as caught:
            check_agent(agent)
        assert list(caught.value.findings) == [check]


def test_late_rewards_are_refused_for_an_agent_that_cannot_be_told_their_contexts():
    class Deaf:
        def __init__(self, n_arms, seed):
            pass

        def act(self, obs):
            return 0

        def observe(self, arm, reward):
            pass

    assert regrets(ENV, RemembersObs).tolist() == regrets(ENV, PlainLinUCB).tolist()
    assert regrets(ENV, Deaf, delay=2).tolist() == regrets(ENV, Deaf).tolist()
    with pytest.raises(InputError, match=r"observe\(self, arm, reward, context=None\)"):
        regrets(ENV, RemembersObs, delay=2)
    with pytest.raises(InputError, match="needs contexts"):
        regrets("Bandit-Gaussian-v0", PlainLinUCB)


class Weather(ContextualBandit):
    def __init__(self, **options):
        super().__init__(n_arms=2, context_shape=2, **options)

    def draw_context(self):
        warmth = self.rng.random()
        self.context[0], self.context[1] = warmth, 1.0
        self.means[0], self.means[1] = warmth, 1 - warmth

    def reward(self, arm):
        for _ in range(arm):  # arms draw unequally, which must not move the contexts
            self.rng.random()
        return float(self.rng.random() < self.means[arm])


@compiled
class FastWeather(Weather):
    pass


class Careless(Weather):
    def draw_context(self):
        warmth = self.rng.random()
        self.context, self.means = [warmth, 1], np.array([warmth, 1 - warmth])


def test_a_users_bandit_gives_the_same_runs_however_it_is_written():
    found = [regrets(env, "linucb").tolist() for env in (Weather, FastWeather, Careless)]
    assert found[0] == found[1] == found[2]
    assert np.mean(found[0]) < regrets(FastWeather, "ucb1").mean() / 2


@pytest.mark.parametrize("model", [Weather, FastWeather])
def test_all_agents_meet_the_same_contexts(model):
    gym_bandits.register("Lab-Weather-v0", model)
    env, envs = gym.make("Lab-Weather-v0"), gym.make_vec("Lab-Weather-v0", 2)
    del gym.registry["Lab-Weather-v0"]
    obs, regret = env.reset(seed=4)[0], 0.0
    assert envs.reset(seed=[4, 4])[0].tolist() == [obs.tolist()] * 2
    for _ in range(30):
        regret += max(obs[0], 1 - obs[0]) - obs[0]
        obs = env.step(0)[0]
        assert envs.step([0, 1])[0].tolist() == [obs.tolist()] * 2
    assert env.regret == pytest.approx(regret)


@pytest.mark.parametrize(
    ("context", "words"), [([np.nan, 1], "NaN"), ([1.0, 2.0, 3.0], "keep the context_shape")]
)
def test_a_users_bad_context_never_reaches_the_agent(context, words):
    class Broken(Weather):
        def draw_context(self):
            super().draw_context()
            if self.t == 5:
                self.context = context

    with pytest.raises(gym_bandits.BenchmarkError, match=words):
        regrets(Broken, "linucb")


def test_a_users_bandit_must_draw_contexts_of_a_usable_shape():
    class Silent(ContextualBandit):
        def reward(self, arm):
            return 0.0

    class Image(Silent):
        def draw_context(self):
            pass

    with pytest.raises(InputError, match="draw_context"):
        Silent(2, 3)
    with pytest.raises(InputError, match="Flatten"):
        Image(2, (28, 28))


def test_a_subclass_of_fixed_features_may_move_them():
    class Growing(type(gym.make("Bandit-Linear-v0").bandit)):
        def draw_context(self):
            self.context[...] = self.t
            super().draw_context()

    env = gym_bandits.BanditEnv(Growing)
    env.reset(seed=0)
    assert [env.step(0)[0][0, 0] for _ in range(3)] == [1, 2, 3]


def test_an_agent_whose_observe_needs_a_context_is_refused_where_there_is_none():
    class Needy:
        def __init__(self, n_arms, seed):
            self.arm = 0

        def act(self, obs):
            return self.arm

        def observe(self, arm, reward, context):
            self.arm = int(context[0] > 0)

    with pytest.raises(InputError, match=r"Needy needs contexts in observe"):
        gym_bandits.benchmark("Bandit-Bernoulli-v0", Needy)
