"""Bandits as a stranger would write them, on every path that plays one."""

import collections
import functools
import pickle
import random

import numpy as np
import pytest
from scipy import stats

from gym_bandits import Bandit, BanditEnv, BenchmarkError, InputError
from gym_bandits.agents import Uniform
from gym_bandits.envs.models.changing import Piecewise
from gym_bandits.envs.vector import BanditVectorEnv

both_ways = pytest.mark.parametrize("marked", [False, True], ids=["plain", "compiled"])


class First:
    def __init__(self, n_arms, seed):
        pass

    def act(self, obs):
        return 0

    def observe(self, arm, reward):
        pass


class Sure(Bandit):
    def __init__(self, **options):
        super().__init__([1.0, 0.0], **options)

    def reward(self, arm):
        return self.means[arm]


def paid(env, arms, seed=0):
    env.reset(seed=seed)
    return [env.step(arm)[1] for arm in arms]


class Fading(Bandit):
    def __init__(self, **options):
        super().__init__([1.0, 1.0, 0.1], **options)
        self.fading = self.means[:2]

    def reward(self, arm):
        return self.means[arm]

    def advance(self, arm, reward):
        self.fading *= 0.5


@both_ways
def test_a_view_of_the_means_stays_one(marked, fast, study):
    cls = fast(Fading) if marked else Fading
    env, envs = BanditEnv(cls), BanditVectorEnv(cls, 2)
    assert paid(env, [0] * 3) == paid(env, [0] * 3) == [1, 0.5, 0.25]
    envs.reset(seed=0)
    assert [envs.step([0, 1])[1].tolist() for _ in range(3)] == [[1, 1], [0.5, 0.5], [0.25, 0.25]]
    assert study(cls, First, horizon=3).curve("reward")[:, -1].tolist() == [1.75] * 3


def test_views_in_containers_and_lambdas_follow_the_copy():
    class Indirect(Sure):
        def __init__(self):
            Bandit.__init__(self, [1.0, 1.0])
            self.parts = {"first": collections.deque([(self.means[:1], "half")])}
            self.halve = functools.partial(np.multiply, self.means[1:], 0.5, out=self.means[1:])
            self.mean_of = lambda arm: self.means[arm]
            self.log = []
            self.note = self.log.append

        def reward(self, arm):
            self.note(arm)
            assert len(self.log) == self.t + 1
            return self.mean_of(arm)

        def advance(self, arm, reward):
            self.parts["first"][0][0][:] /= 2
            self.halve()

    env = BanditEnv(Indirect)
    assert paid(env, [1] * 3) == paid(env, [0] * 3) == [1, 0.5, 0.25]


def test_a_view_survives_pickling_mid_episode():
    paid(env := BanditEnv(Fading), [0])
    assert [pickle.loads(pickle.dumps(env)).step(0)[1], env.step(0)[1]] == [0.5, 0.5]


class Swapping:
    def advance(self, arm, reward):
        if self.t == 900:
            self.means[0], self.means[1] = 0.0, 1.0


class Mixed(Swapping, Sure):
    pass


class Boasting(Swapping, Sure):
    settles_itself = draws_alike = True


class MixedIntoOurs(Swapping, Piecewise):
    def __init__(self, **options):
        super().__init__([[1, 0]], [], **options)


@both_ways
@pytest.mark.parametrize("cls", [Mixed, Boasting, MixedIntoOurs])
def test_regret_is_right_wherever_advance_comes_from(cls, marked, fast, study):
    record = study(fast(cls) if marked else cls, First)
    assert record.curve("regret")[0, -1] == 0 and record.curve("dynamic_regret")[0, -1] == 100


def test_and_when_it_is_set_on_the_instance():
    bandit = Sure()
    bandit.advance = Swapping.advance.__get__(bandit)
    paid(env := BanditEnv(bandit), [0] * 1000)
    assert (env.regret, env.dynamic_regret) == (0, 100)


class SwapsInReward(Sure):
    def reward(self, arm):
        if self.t == 900:
            self.means[0], self.means[1] = 0.0, 1.0
        return self.means[arm]


class RaisesAnotherArmInReward(Sure):
    def reward(self, arm):
        self.means[1] = self.t == 900
        return self.means[arm]

    def advance(self, arm, reward):
        pass


class KeepsItsOwnClock(Sure):
    def advance(self, arm, reward):
        self.t += self.t == 901


@both_ways
@pytest.mark.parametrize(
    ("cls", "words"),
    [
        (SwapsInReward, "move the change to advance"),
        (RaisesAnotherArmInReward, "move the change to advance"),
        (KeepsItsOwnClock, "keeps t and counts itself"),
    ],
)
def test_a_change_that_regret_would_miss_raises(cls, words, marked, fast, study):
    with pytest.raises(BenchmarkError, match=words):
        study(fast(cls) if marked else cls, First)


class Walking(Bandit):
    def __init__(self, **options):
        super().__init__([0.1, 0.5], **options)
        self.walk = 0.0

    def reward(self, arm):
        return self.rng.beta(4 * self.means[arm], 4 * (1 - self.means[arm]))

    def advance(self, arm, reward):
        self.walk += self.rng.normal()


@both_ways
def test_a_walk_does_not_depend_on_the_arm_that_was_pulled(marked, fast):
    env, ends = BanditEnv(fast(Walking) if marked else Walking), set()
    for arm in (0, 1):
        paid(env, [arm] * 100)
        ends.add(env.bandit.walk)
    assert len(ends) == 1 and ends != {0}


@both_ways
@pytest.mark.parametrize("names", [["n_arms", "means"], ["means"], ["counts"]])
def test_growing_after_the_base_class_is_refused(names, marked, fast):
    class Grown(Sure):
        def __init__(self):
            super().__init__(shuffle=True)
            for name in names:
                setattr(self, name, 1000 if name == "n_arms" else np.full(1000, 0.5))

    with pytest.raises(InputError, match=r"built for 2 arms.*Pass all the means"):
        BanditEnv(fast(Grown) if marked else Grown)


@both_ways
def test_natural_names_are_free(marked, fast, study):
    class Ranged(Sure):
        def __init__(self, **options):
            super().__init__(**options)
            self.low, self.high, self.order, self.luck = 0.2, 0.3, 5, 0.5
            self.lost = self.total_reward = self.behind = self.optimal_pulls = 9.0

        def restart(self):
            raise NotImplementedError

        pull = tally = settle = standing = restart

    record = study(fast(Ranged) if marked else Ranged, "uniform")
    assert np.array_equal(record.curves, study(Sure, "uniform").curves)


def test_a_range_that_is_set_later_takes_effect():
    class Wide(Sure):
        def __init__(self):
            super().__init__()
            self.reward_range, self.means = (0, 10), [7, 2]

    assert paid(BanditEnv(Wide), [0, 1]) == [7, 2]


@pytest.mark.parametrize(
    ("make", "draw"),
    [
        (lambda: np.random.default_rng(0), lambda own: own.random()),
        (lambda: random.Random(0), lambda own: own.random()),
        (stats.uniform, lambda own: own.rvs()),
        (lambda: np.random.default_rng(0).random, lambda own: own()),
        (lambda: functools.partial(np.random.default_rng(0).beta, 2, 2), lambda own: own()),
        (lambda: Uniform(1000, seed=0), lambda own: own.act() / 1000),
    ],
)
def test_a_generator_of_its_own_does_not_repeat_each_episode(make, draw):
    class Own(Sure):
        def __init__(self):
            super().__init__()
            self.own = make()

        def reward(self, arm):
            return draw(self.own)

    env = BanditEnv(Own)
    assert paid(env, [0] * 5) == paid(env, [0] * 5) != paid(env, [0] * 5, seed=1)


def test_nor_does_one_in_a_closure():
    class Own(Sure):
        def __init__(self):
            super().__init__()
            own = np.random.default_rng(0)
            self.arms = [lambda scale=scale: scale * own.random() for scale in (1, 0.5)]

        def reward(self, arm):
            return self.arms[arm]()

    env = BanditEnv(Own)
    assert paid(env, [0, 1]) == paid(env, [0, 1]) != paid(env, [0, 1], seed=1)


class Harmonic(Sure):
    def advance(self, arm, reward):
        self.means[0] = (self.t + 1) ** -1


def test_arithmetic_that_differs_runs_as_python(fast, study, caplog):
    cls, expected = fast(Harmonic), [1, 1 / 2, 1 / 3]
    assert paid(BanditEnv(cls), [0] * 3) == expected
    (envs := BanditVectorEnv(cls, 1)).reset()
    assert [envs.step([0])[1].item() for _ in range(3)] == expected
    assert np.array_equal(study(cls, "uniform").curves, study(Harmonic, "uniform").curves)
    assert "(self.t + 1) ** -1" in caplog.text
