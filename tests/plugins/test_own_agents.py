"""Agents as a stranger would write them: compiled, each gives Python's result or an error."""

import copy
import math
import pickle
import random
import sys
import types

import numba
import numpy as np
import pytest

import gym_bandits
from gym_bandits import Agent, BenchmarkError, IndexAgent, InputError, check_agent, compiled
from gym_bandits import random_argmax as argmax
from gym_bandits.agents import EXP3, UCB1, EpsilonGreedy, SlidingWindowUCB, ThompsonSampling
from gym_bandits.jit.compiling import is_compiled

ENV = "Bandit-Bernoulli-v0(means=[0.9, 0.5, 0.3], horizon=600)"


class Viewing(Agent):
    families = ("bernoulli",)

    def __init__(self, n_arms, **setting):
        super().__init__(n_arms, **setting)
        self.ab = np.ones((2, n_arms))
        self.a, self.b = self.ab

    def choose(self):
        return argmax(self.rng.beta(self.a, self.b), self.rng)

    def learn(self, arm, reward):
        self.ab[0, arm] += reward
        self.ab[1, arm] += 1 - reward


class ViewingColumns(Viewing):
    def __init__(self, n_arms, **setting):
        super().__init__(n_arms, **setting)
        self.table = np.ones((n_arms, 2))
        self.ab, self.a, self.b = self.table.T, self.table[:, 0], self.table[:, 1]


class Aliasing(Viewing):
    def __init__(self, n_arms, **setting):
        super().__init__(n_arms, **setting)
        self.values = self.means

    def choose(self):
        return argmax(self.values + self.rng.normal(0, 0.2, self.n_arms), self.rng)


@pytest.mark.parametrize("cls", [Viewing, ViewingColumns, Aliasing])
def test_views_stay_views_on_every_path(cls, study, first_run, play, fast, caplog):
    expected, cls = study(ENV, cls), fast(cls)
    assert expected.pulls[:, 0].min() > 450
    assert np.array_equal(study(ENV, cls).curves, expected.curves)
    env, agent = first_run(cls, means=[0.9, 0.5, 0.3], horizon=600)
    arms = play(env, agent, 200)
    arms += play(env, agent := copy.deepcopy(agent), 200)
    arms += play(env, copy.copy(agent), 200)
    assert np.bincount(arms).tolist() == expected.pulls[0].tolist()
    assert is_compiled(agent) and not caplog.text


def test_views_survive_pickling():
    twin = pickle.loads(pickle.dumps(ViewingColumns(3)))
    twin.observe(1, 1.0)
    assert twin.a.tolist() == [1, 2, 1]


class Exploring(Agent):
    def choose(self):
        if self.rng.random() < self.rate():
            return self.random_arm()
        return argmax(self.means, self.rng)


def ratio(top, bottom):
    return top / bottom


def adds_in_place(total, more):
    total += more
    return 0.1


def stores(cells, value):
    cells[0] = value
    return 0.1


def exploring(rate):
    return type("Mine", (Exploring,), {"rate": rate})


@pytest.mark.parametrize(
    ("rate", "words"),
    [
        (lambda self: 20 * (self.t + 1) ** -1, "2.0 ** -k"),
        (lambda self: 2 ** -(self.t // 50), "2.0 ** -k"),
        (lambda self: 3**self.t % 7 / 20, "2**63"),
        (lambda self: (self.t * 2**60) % 7 / 20, "2**63"),
        (lambda self: 0.2 * ((self.means[0] > -1) + (self.means[1] > -1)), "NumPy's bool"),
    ],
)
def test_arithmetic_that_differs_runs_as_python_and_says_where(
    rate, words, study, first_run, play, fast, caplog
):
    plain, cls = exploring(rate), fast(exploring(rate))
    assert np.array_equal(study(ENV, cls).curves, study(ENV, plain).curves)
    assert "runs as Python" in caplog.text and words in caplog.text
    assert "test_own_agents.py, line" in caplog.text
    assert play(*first_run(cls), 300) == play(*first_run(plain), 300)
    with pytest.raises(AssertionError, match="runs as Python"):
        check_agent(cls)


@pytest.mark.parametrize(
    ("rate", "error"),
    [
        (lambda self: 1 / (self.t - 500), "ZeroDivisionError"),
        (lambda self: 1 % (self.t - 500), "ZeroDivisionError"),
        (lambda self: math.log(abs(self.t - 500)), "ValueError"),
        (lambda self: math.sqrt(499 - self.t), "ValueError"),
        (lambda self: 2 ** (499 - self.t) if self.t > 490 else 0, "ValueError"),
        (lambda self: int(1e300 * (self.t == 500)), "ValueError"),
        (lambda self: self.means[self.t // 500 * 7], "IndexError"),
        (lambda self: ratio(1, self.t - 500), "ZeroDivisionError"),
        (lambda self: self.means[self.counts[self.t // 500 :] > 0].sum(), "IndexError"),
        (lambda self: np.argsort(np.array([self.t, 500]))[0], "ValueError"),
        (lambda self: adds_in_place(self.means.copy(), self.means[self.t // 500 :]), "ValueError"),
        (lambda self: stores(np.zeros(1, np.int8), self.t // 500 * 128), "OverflowError"),
    ],
)
def test_a_slip_after_the_trial_raises_with_its_line(rate, error, study, fast):
    with pytest.raises(BenchmarkError, match=rf"(?s)round 501: {error}.*test_own_agents.py, line"):
        study(ENV, fast(exploring(rate)))


def test_numpy_may_divide_by_a_count_of_zero(study, fast, caplog):
    cls = exploring(lambda self: 1 / self.counts[0])
    with np.errstate(divide="ignore"):
        assert np.array_equal(study(ENV, fast(cls)).curves, study(ENV, cls).curves)
    assert not caplog.text


@numba.njit
def jitted_coin():
    return np.random.random()  # noqa: NPY002


@pytest.mark.parametrize(
    "rate",
    [
        lambda self: np.random.randint(2),  # noqa: NPY002
        lambda self: random.random(),
        lambda self: jitted_coin(),
    ],
)
def test_the_global_generators_are_refused(rate, study, fast):
    with pytest.raises(InputError, match=r"(?s)ignores seed=.*test_own_agents.py.*self\.rng"):
        study(ENV, fast(exploring(rate)))


def test_an_index_that_cannot_be_checked_is_refused(fast):
    with pytest.raises(InputError, match="flat has no bounds check"):
        fast(exploring(lambda self: self.means.flat[self.t]))(3).act()


def test_a_copy_keeps_slots():
    class Slotted(Exploring):
        __slots__ = ("epsilon",)

    (agent := Slotted(2)).epsilon = 0.3
    assert copy.deepcopy(agent).epsilon == 0.3


def test_a_distribution_that_takes_no_arrays_says_to_loop(fast):
    with pytest.raises(InputError, match="loop over the arms"):
        fast(exploring(lambda self: self.rng.laplace(self.means)[0]))(3).act()


def test_a_bad_parameter_of_a_distribution_raises_as_in_numpy(study, fast):
    with pytest.raises(BenchmarkError, match="round 501: ValueError"):
        study(ENV, fast(exploring(lambda self: self.rng.beta(1, 500 - self.t))))


SHIFT = 0


@numba.njit
def shifted():
    return SHIFT


def test_a_jitted_helper_follows_its_global(monkeypatch, caplog):
    tools = types.ModuleType("tools")
    tools.shifted = shifted
    direct = compiled(type("A", (Agent,), {"choose": lambda self: shifted()}))
    assert shifted() == direct(3).act() == 0
    monkeypatch.setattr(sys.modules[__name__], "SHIFT", 2)
    assert direct(3).act() == 2 and not caplog.text


@pytest.mark.parametrize("marked", [False, True])
@pytest.mark.parametrize(
    ("name", "value"), [("sums", np.zeros(3)), ("n_arms", 50), ("counts", [0] * 9)]
)
def test_resizing_what_the_base_class_built_is_refused(name, value, marked, fast):
    class Mine(Exploring):
        def __init__(self, n_arms, **setting):
            super().__init__(n_arms, **setting)
            setattr(self, name, value)

    with pytest.raises(InputError, match=f"Mine.{name} is .* built for 10 arms"):
        (fast(Mine) if marked else Mine)(10).act()


def strays_with(slip, base):
    def learn(self, arm, reward):
        if self.t == 400:
            slip(self)

    return compiled(type("Mine", (base,), {"learn": learn}))


@pytest.mark.parametrize(
    ("slip", "base"),
    [
        (lambda self: self.probability(10**7), EXP3),
        (lambda self: self.weights.add(-1, 1.0), EXP3),
        (lambda self: self.posterior.add(10**7, 1, 1.0), ThompsonSampling),
    ],
)
def test_a_bad_arm_given_to_our_own_code_is_caught(slip, base, study):
    with pytest.raises(BenchmarkError, match="round 400: IndexError"):
        study(ENV, strays_with(slip, base))


NATURAL = "low high offset span restart receive tally next_arm scan lazy ranking opening pace "
NATURAL += "origin squares best_arm alike indices probabilities reset update _choose _receive _low"


@pytest.mark.parametrize("as_method", [False, True])
def test_natural_names_are_free(as_method, study):
    def init(self, n_arms, **setting):
        IndexAgent.__init__(self, n_arms, **setting)
        for name in () if as_method else NATURAL.split():
            setattr(self, name, 7.0)

    members = dict.fromkeys(NATURAL.split() if as_method else (), lambda self: 1 / 0)
    members |= {"__init__": init, "grows_with": UCB1.grows_with}
    members["index"] = lambda self, arm, log_t: arm.mean + math.sqrt(2 * log_t / arm.count)
    cls = compiled(type("Mine", (IndexAgent,), members))
    assert np.array_equal(study(ENV, cls).curves, study(ENV, "ucb1").curves)


def test_a_clash_with_a_private_name_is_refused():
    class Mine(Exploring):
        def _take_reward(self):
            pass

    with pytest.raises(InputError, match=r"(?s)uses _take_reward itself.*line"):
        Mine(2).act()


def test_counting_a_pull_twice_is_refused():
    class Mine(Exploring):
        def learn(self, arm, reward):
            self.counts[arm] += 1

    with pytest.raises(InputError, match=r"(?s)counts each reward twice.*self.counts\[arm\] \+= 1"):
        Mine(2).act()


def test_an_array_taken_before_the_first_pull_stays_current():
    agent = UCB1(3, seed=0)
    counts = agent.counts
    agent.observe(agent.act(), 1.0)
    assert counts.sum() == 1


def test_a_shallow_copy_and_its_original_carry_on_alike(first_run, play):
    env, agent = first_run("thompson")
    play(env, agent, 50)
    expected = play(*copy.deepcopy((env, agent)), 200)
    assert play(copy.deepcopy(env), copy.copy(agent), 200) == expected == play(env, agent, 200)


class Scaled(IndexAgent):
    grows_with = ("t", "mean", "1/count")

    def __init__(self, n_arms, c=2.0, **setting):
        super().__init__(n_arms, **setting)
        self.c = c

    def index(self, arm, log_t):
        return arm.mean + math.sqrt(self.c * log_t / arm.count)


@compiled
class FastScaled(Scaled):
    grows_with = Scaled.grows_with


@pytest.mark.parametrize("cls", [UCB1, Scaled, FastScaled])
def test_a_parameter_changed_mid_run_takes_full_effect(cls, first_run, play):
    env, agent = first_run((cls, {"c": 0.01}), n_arms=50, horizon=4000)
    play(env, agent, 3000)
    agent.c = 2
    for _ in range(1000):
        indices = agent.means + np.sqrt(2 * math.log(agent.t) / agent.counts)
        assert indices[play(env, agent, 1)[0]] == pytest.approx(indices.max())


def test_epsilon_may_be_annealed():
    agent = EpsilonGreedy(2, epsilon=1, seed=0)
    agent.observe(1, 1.0)
    agent.epsilon = 0
    assert {agent.act() for _ in range(50)} == {1}


@pytest.mark.parametrize("used", [False, True])
@pytest.mark.parametrize(
    ("cls", "name", "value"),
    [
        (SlidingWindowUCB, "window", 10),
        (EXP3, "gamma", 0.3),
        (type("Mine", (EXP3,), {}), "gamma", 0.3),
        (UCB1, "n_arms", 50),
        (UCB1, "t", 7),
        (UCB1, "counts", np.zeros(2)),
    ],
)
def test_what_cannot_take_full_effect_raises(cls, name, value, used):
    agent = cls(3, horizon=100)
    if used:
        agent.observe(agent.act(), 1.0)
    with pytest.raises(InputError, match=f"{name} cannot be changed"):
        setattr(agent, name, value)


def test_a_built_in_agents_statistics_cannot_be_edited():
    agent = ThompsonSampling(3)
    agent.means[0] = 1
    with pytest.raises(InputError, match="call observe"):
        agent.act()
    agent = UCB1(3)
    agent.act()
    with pytest.raises(ValueError, match="read-only"):
        agent.counts[:] = 0


def test_a_subclass_may_not_half_change_a_parameter():
    class Annealed(EXP3):
        def learn(self, arm, reward):
            self.gamma *= 0.99

    with pytest.raises(InputError, match=r"(?s)gamma cannot be changed.*self.gamma \*= 0.99"):
        Annealed(3).act()


def test_one_instance_for_all_runs_is_refused(study):
    shared = UCB1(3)

    class Holder:
        def __init__(self, n_arms, seed):
            self.act, self.observe = shared.act, shared.observe
            self.inner = shared

        act = observe = None

    for factory in (lambda n_arms, seed: shared), Holder:
        with pytest.raises(InputError, match="every run the same UCB1"):
            study(ENV, factory)
        with pytest.raises(AssertionError, match="every run the same UCB1"):
            check_agent(factory)


def test_a_compiled_class_that_runs_as_python_says_why(study, caplog):
    @compiled
    class Seeded(Exploring):
        def __init__(self, n_arms, seed):
            super().__init__(n_arms, seed=seed)
            self.seed = seed

        def rate(self):
            return 0.1

    @compiled
    class Acting(UCB1):
        def act(self, obs=None):
            return 0

    study(ENV, Seeded), study(ENV, Acting)
    assert "Seeded.seed depends on the seed" in caplog.text and "self.seed = seed" in caplog.text
    assert "Acting is marked @compiled, but runs as Python" in caplog.text


def test_the_two_draws_have_the_right_frequencies():
    rng, draws = np.random.default_rng(0), 20_000
    for draw, values, chances in [
        (gym_bandits.weighted_draw, [2, 0, 1, 5], np.array([2, 0, 1, 5]) / 8),
        (argmax, np.array([3, 1, 3, -np.inf, 3]), np.array([1, 0, 1, 0, 1]) / 3),
    ]:
        seen = np.bincount([draw(values, rng) for _ in range(draws)]) / draws
        assert (abs(seen - chances) <= 4 * np.sqrt(chances * (1 - chances) / draws)).all()
    for draw, values in [(gym_bandits.weighted_draw, [1, -1, 1]), (argmax, [1, math.nan])]:
        with pytest.raises(ValueError, match=draw.__name__):
            draw(values, rng)
