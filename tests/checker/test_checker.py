"""Agents broken on purpose get the finding that fits, and correct ones get none."""

import functools
import math
import pickle
import random

import numpy as np
import pytest

from gym_bandits import Agent, IndexAgent, InputError, check_agent, compiled
from gym_bandits.checker import behaviour
from gym_bandits.checker.check_agent import CheckError


@pytest.fixture(autouse=True)
def shorter_long_runs(monkeypatch):
    monkeypatch.setattr(behaviour, "LONG_RUN", 20_000)


class Greedy:
    """A correct ε-greedy agent, for the others to break."""

    def __init__(self, n_arms, seed, epsilon=0.1):
        self.rng, self.epsilon = random.Random(seed), epsilon
        self.counts, self.means = [0] * n_arms, [0.0] * n_arms

    def act(self, obs):
        if self.coin() < self.epsilon:
            return self.rng.randrange(len(self.means))
        return self.best()

    def coin(self):
        return self.rng.random()

    def best(self):
        top = max(self.means)
        return self.rng.choice([arm for arm, mean in enumerate(self.means) if mean == top])

    def observe(self, arm, reward):
        self.counts[arm] += 1
        self.means[arm] += (reward - self.means[arm]) / self.counts[arm]


def variant(**methods):
    return type("Variant", (Greedy,), methods)


def after_init(change):
    def __init__(self, n_arms, seed):
        Greedy.__init__(self, n_arms, seed)
        change(self, n_arms, seed)

    return variant(__init__=__init__)


class RoundRobin:
    __slots__ = ("n_arms", "t")

    def __init__(self, n_arms, seed):
        self.n_arms, self.t = n_arms, 0

    def act(self, obs):
        return self.t % self.n_arms

    def observe(self, arm, reward):
        self.t += 1


class WinStayLoseShift(RoundRobin):
    def observe(self, arm, reward):
        self.t += reward < 0.5


class TextbookUCB:
    """Deterministic: NumPy's argmax takes the first NaN, which is an unplayed arm's 0/0."""

    def __init__(self, n_arms, seed):
        self.counts, self.sums = np.zeros(n_arms), np.zeros(n_arms)

    def act(self, obs):
        self.index = self.sums / self.counts + np.sqrt(2 * np.log(self.counts.sum()) / self.counts)
        return self.index.argmax()

    def observe(self, arm, reward):
        self.counts[arm] += 1
        self.sums[arm] += reward


class Commits(RoundRobin):
    """Each run is as lopsided as can be, but no position is favoured."""

    def __init__(self, n_arms, seed):
        self.n_arms, self.t = n_arms, random.Random(seed).randrange(n_arms)

    def observe(self, arm, reward):
        pass


class TwoArmsBriefly(Greedy):
    def __init__(self, n_arms, seed, horizon):
        if n_arms != 2 or horizon > 200:
            raise ValueError("two arms and at most 200 pulls")
        super().__init__(n_arms, seed)


class CachesATable(Greedy):
    table = {}  # noqa: RUF012

    def coin(self):
        self.table[len(self.table) % 1000] = 1
        return super().coin()


@pytest.mark.parametrize(
    "agent",
    [
        Greedy,
        functools.partial(Greedy, epsilon=0.0),
        lambda n_arms, seed: Greedy(n_arms, seed, 1.0),
        RoundRobin,
        WinStayLoseShift,
        TextbookUCB,
        Commits,
        TwoArmsBriefly,
        CachesATable,
    ],
)
def test_correct_agents_pass(agent):
    passed = check_agent(agent)
    assert {"seeding", "pickling", "looking", "position bias", "long runs"} <= passed.keys()


def test_a_fixed_opening_is_mentioned():
    assert "always opens with arm 0" in check_agent(RoundRobin)["position bias"]


class SharesMeans(Greedy):
    means = [0.0] * 20

    def __init__(self, n_arms, seed):
        self.rng, self.epsilon, self.counts = random.Random(seed), 0.1, [0] * n_arms

    def act(self, obs):
        return int(1e6 * (sum(self.means) + self.rng.random())) % len(self.counts)

    def observe(self, arm, reward):
        self.means[arm] += reward * math.pi


class ResetsSharedMeans(Greedy):
    def __init__(self, n_arms, seed):
        super().__init__(n_arms, seed)
        type(self).means = vars(self).pop("means")


class Overflows(Greedy):
    """Its weights reach infinity without an exception, and it plays on."""

    def __init__(self, n_arms, seed):
        super().__init__(n_arms, seed)
        self.weights = np.ones(n_arms)

    def observe(self, arm, reward):
        super().observe(arm, reward)
        self.weights[arm] *= math.exp(0.1 * reward)


def forgetful_state(self):
    return {**vars(self), "rng": random.Random(0)}


def sets(name, make):
    return after_init(lambda self, n_arms, seed: setattr(self, name, make(seed)))


def seeds_numpy(self, n_arms, seed):
    np.random.seed(seed)  # noqa: NPY002


@pytest.mark.parametrize(
    ("agent", "check", "advice"),
    [
        (lambda n_arms: None, "construction", "n_arms= and seed="),
        (lambda n_arms, seed: object(), "construction", "needs the methods"),
        (after_init(lambda *_: {}["key"]), "construction", "test_checker.py, line"),
        (variant(best=lambda self: len(self.means)), "valid arms", "returned 3"),
        (variant(best=lambda self: -1), "valid arms", "returned -1"),
        (variant(best=lambda self: 1.0), "valid arms", "Return an integer"),
        (variant(best=lambda self: None), "valid arms", "returned None"),
        (variant(best=lambda self: self.rng.randrange(3)), "valid arms", "With 2 arms"),
        (variant(coin=lambda self: 1 / self.counts[0]), "valid arms", "1 / self.counts[0]"),
        (variant(coin=lambda self: random.random()), "global random state", "of random"),
        (after_init(seeds_numpy), "global random state", "of np.random"),
        (sets("rng", lambda seed: random.Random()), "seeding", "diverged in round"),
        (sets("rng", lambda seed: random.Random(seed or None)), "seeding", "seed=0"),
        (sets("rng", lambda seed: random.Random(42)), "seeding", "same for every seed"),
        (SharesMeans, "separate instances", "SharesMeans.means"),
        (ResetsSharedMeans, "separate instances", "inside __init__"),
        (variant(best=lambda self: np.argmax(self.means)), "position bias", "ties at random"),
        (variant(best=lambda self: self.rng.randrange(2)), "position bias", "every arm"),
        (sets("schedule", lambda seed: lambda t: t), "pickling", "lambdas"),
        (variant(__getstate__=forgetful_state), "pickling", "the copy pulled another arm"),
        (variant(__repr__=lambda self: str(self.best())), "looking", "its repr changed"),
        (variant(indices=property(Greedy.coin)), "looking", "its indices changed"),
        (variant(probabilities=property(Greedy.best)), "looking", "its probabilities changed"),
        (Overflows, "long runs", "self.weights had overflowed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_agent_gets_its_finding_and_no_other(agent, check, advice):
    with pytest.raises(CheckError) as caught:
        check_agent(agent)
    assert list(caught.value.findings) == [check]
    assert advice in str(caught.value)


class Falls(IndexAgent):
    grows_with = ("t",)

    def index(self, arm, log_t):
        return arm.mean + 1 / (arm.count * (1 + log_t))


class ReadsOtherArms(IndexAgent):
    grows_with = ("t",)

    def index(self, arm, log_t):
        return arm.mean + math.sqrt(log_t / arm.count) * self.means.max()


class LikesCounts(IndexAgent):
    grows_with = ("t", "mean", "1/count")

    def index(self, arm, log_t):
        return arm.mean - 0.01 / arm.count


class OnlyBounded(Agent):
    def choose(self):
        return int(np.argmax(self.rng.beta(1 + self.sums, 1 + self.counts - self.sums)))


@compiled
class DrawsEarly(Agent):
    def __init__(self, n_arms, **setting):
        super().__init__(n_arms, **setting)
        self.first = self.random_arm()

    def choose(self):
        return (self.first + self.t) % self.n_arms


@compiled
class OutOfRange(Agent):
    def choose(self):
        return self.random_arm() * (self.means[self.t // 100] < 2)


@compiled
class Wraps(Agent):
    def __init__(self, n_arms, **setting):
        super().__init__(n_arms, **setting)
        self.state = 1

    def choose(self):
        self.state = self.state * 6364136223846793005 % 9223372036854775783
        return (self.state + self.random_arm()) % self.n_arms


@compiled
class KeepsAList(Agent):
    def __init__(self, n_arms, **setting):
        super().__init__(n_arms, **setting)
        self.history = []

    def choose(self):
        self.history.append(self.t)
        return self.random_arm()


@pytest.mark.parametrize(
    ("agent", "check", "advice"),
    [
        (Falls, "grows_with", "Remove 't'"),
        (ReadsOtherArms, "grows_with", "depends on more than log_t"),
        (LikesCounts, "grows_with", "Remove '1/count'"),
        (OnlyBounded, "reward families", "leave 'gaussian' out"),
        (DrawsEarly, "__init__", "first call of choose"),
        (OutOfRange, "valid arms", "self.means[self.t // 100]"),
        (Wraps, "agreement", "passes 2**63"),
        (KeepsAList, "compiling", "self.history.append"),
    ],
)
def test_a_false_promise_is_found(agent, check, advice, monkeypatch):
    monkeypatch.setattr(behaviour, "BIAS_RUNS", 20)
    with pytest.raises(CheckError) as caught:
        check_agent(agent)
    assert list(caught.value.findings) == [check]
    assert advice in str(caught.value)


def test_the_callers_global_generators_are_left_as_they_were():
    before = random.getstate()
    with pytest.raises(CheckError) as caught:
        check_agent(variant(coin=lambda self: random.random()))
    assert random.getstate() == before
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize("agent", ["no-such-agent", Greedy(2, 0), "ppo", "ucb1(d=1)", "ucb1(c=-1)"])
def test_what_is_not_an_agent_is_bad_input(agent):
    with pytest.raises(InputError):
        check_agent(agent)
