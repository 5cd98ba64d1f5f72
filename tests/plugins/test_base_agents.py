"""Agents made of agents."""

import collections
import copy

import numpy as np
import pytest

from gym_bandits import Agent, InputError, Resettable, check_agent, compiled, weighted_draw
from gym_bandits.agents import EXP3, UCB1, ThompsonSampling, Uniform
from gym_bandits.jit.compiling import is_compiled

ENV = "Bandit-Bernoulli-v0(means=[0.9, 0.5, 0.3], horizon=700)"


class Wrapper(Agent):
    families = ("bernoulli",)

    def __init__(self, n_arms, base=UCB1, **setting):
        super().__init__(n_arms, **setting)
        self.base = base(n_arms, **setting)

    def choose(self):
        return self.base.act()

    def learn(self, arm, reward):
        self.base.observe(arm, reward)


class Corral(Agent):
    """Exponential weights over base agents of several classes."""

    families = ("bernoulli",)

    def __init__(self, n_arms, **setting):
        super().__init__(n_arms, **setting)
        kinds = (Uniform, UCB1, EXP3, UCB1)
        self.bases = [kind(n_arms, **setting) for kind in kinds]
        self.weights, self.chosen = np.ones(len(kinds)), 0

    def choose(self):
        self.chosen = weighted_draw(self.weights, self.rng)
        return self.bases[self.chosen].act(None)

    def learn(self, arm, reward):
        self.weights[self.chosen] *= 1 - 0.1 * (1 - reward)
        self.bases[self.chosen].observe(arm, reward)


class Vote(Agent):
    families = ("bernoulli",)

    def __init__(self, n_arms, **setting):
        super().__init__(n_arms, **setting)
        self.voters = [Wrapper(n_arms, base=EXP3), Wrapper(n_arms, base=EXP3)]  # no seed given
        self.votes = np.zeros(n_arms)

    def choose(self):
        self.votes[:] = 0
        for place, voter in enumerate(self.voters):
            self.votes[voter.act()] += 1 + place + voter.counts[0] % 2
        return weighted_draw(self.votes, self.rng)

    def learn(self, arm, reward):
        for voter in self.voters:
            voter.observe(arm, reward, propensity=0.5)


class Restarts(Agent):
    families = ("bernoulli",)

    def __init__(self, n_arms, **setting):
        super().__init__(n_arms, **setting)
        self.base = Resettable(UCB1(n_arms, **setting))

    def choose(self):
        return self.base.act()

    def learn(self, arm, reward):
        self.base.observe(arm, reward)
        if self.t % 250 == 0:
            self.base.reset()


@pytest.mark.parametrize("cls", [Wrapper, Corral, Restarts])
def test_compiled_it_pulls_as_in_python(cls, study, first_run, play, fast, caplog):
    expected, cls = study(ENV, cls), fast(cls)
    assert expected.pulls[:, 0].min() > 350
    assert np.array_equal(study(ENV, cls).curves, expected.curves)
    env, agent = first_run(cls, means=[0.9, 0.5, 0.3], horizon=700)
    arms = play(env, agent, 300) + play(env, agent := copy.deepcopy(agent), 400)
    assert np.bincount(arms).tolist() == expected.pulls[0].tolist()
    assert is_compiled(agent) and not caplog.text


def test_the_checker_passes_one(fast):
    assert "agreement" in check_agent(fast(Corral))


def test_agents_nest_to_any_depth(study, fast, monkeypatch, caplog):
    expected = study(ENV, Vote)
    monkeypatch.setitem(globals(), "Wrapper", fast(Wrapper))
    assert np.array_equal(study(ENV, fast(Vote)).curves, expected.curves)
    assert not caplog.text


def test_a_wrapped_ucb1_has_ucb1s_regret(study, fast):
    ours, theirs = (
        study(ENV, agent, runs=300).curve("regret") for agent in ("ucb1", fast(Wrapper))
    )
    gaps = ours[:, -1] - theirs[:, -1]
    assert abs(gaps.mean()) < 4 * gaps.std() / np.sqrt(300)


@pytest.mark.parametrize("marked", [False, True])
def test_a_reset_forgets_everything(marked, first_run, play, fast):
    env, agent = first_run(fast(Restarts) if marked else Restarts)
    arms = play(env, agent, 260)
    assert sorted(arms[250:]) == list(range(10)) and agent.base.agent.counts.tolist() == [1] * 10


class Twins(Agent):
    def __init__(self, n_arms, **setting):
        super().__init__(n_arms, **setting)
        self.one, self.other = Uniform(n_arms, **setting), Uniform(n_arms, **setting)

    def choose(self):
        mine, one, other = self.random_arm(), self.one.act(), self.other.act()
        return int(one == other) + 2 * int(one == mine)


class PlainTwins:
    def __init__(self, n_arms, seed):
        self.twins = [Uniform(n_arms, seed=seed) for _ in range(2)]

    def act(self, obs):
        return int(self.twins[0].act() == self.twins[1].act())

    def observe(self, arm, reward):
        pass


def test_each_has_its_own_stream(study, fast, caplog):
    independent = np.array([0.81, 0.09, 0.09, 0.01])
    for cls, chances in (Twins, independent), (fast(Twins), independent), (PlainTwins, [0.9, 0.1]):
        shares = study("Bandit-Bernoulli-v0", cls, runs=10).pulls.sum(axis=0) / 10_000
        assert abs(shares[: len(chances)] - chances).max() < 4 * 0.004
    assert not caplog.text


def test_a_base_agent_built_in_play_gets_a_new_stream(first_run, play):
    class Doubling(Agent):
        def __init__(self, n_arms, **setting):
            super().__init__(n_arms, **setting)
            self.setting, self.base = setting, Uniform(n_arms, **setting)

        def choose(self):
            return self.base.act()

        def learn(self, arm, reward):
            if self.t % 20 == 0:
                self.base = Uniform(self.n_arms, **self.setting)

    arms = play(*first_run(Doubling), 60)
    assert len({tuple(arms[start : start + 20]) for start in (0, 20, 40)}) == 3
    assert arms == play(*first_run(Doubling), 60)


@pytest.mark.parametrize("marked", [False, True])
def test_rewards_are_rescaled_once(marked, fast):
    agent = (fast(Wrapper) if marked else Wrapper)(2, reward_range=(-10, 10))
    agent.observe(0, 5.0)
    assert agent.means[0] == agent.base.means[0] == 0.75


@pytest.mark.parametrize(
    "restart",
    [
        lambda self: self.bases.__setitem__(0, UCB1(2, **self.setting)),
        lambda self: self.bases[0].__init__(2, **self.setting),
        lambda self: self.bases.appendleft(copy.deepcopy(self.make())),
    ],
)
def test_they_are_however_a_base_agent_is_built_in_play(restart):
    class Restarting(Agent):
        def __init__(self, n_arms, **setting):
            super().__init__(n_arms, **setting)
            self.setting = setting
            self.bases = collections.deque([self.make()])

        def make(self):
            return UCB1(2, **self.setting)

        def observe(self, arm, reward):
            super().observe(arm, reward)

        def learn(self, arm, reward):
            self.bases[0].observe(arm, reward)
            if self.t == 1:
                restart(self)

    agent = Restarting(2, reward_range=(0, 10))
    agent.observe(0, 1.0)
    agent.observe(0, 5.0)
    assert agent.bases[0].means[0] == 0.5


def test_a_base_agent_may_have_its_own_generator_and_refer_to_its_holder(first_run, play):
    class Inner(Agent):
        def __init__(self, n_arms, holder):
            super().__init__(n_arms)
            self.rng, self.holder = np.random.default_rng(), holder

        def choose(self):
            return int(self.rng.integers(self.holder.n_arms))

    class Outer(Wrapper):
        def __init__(self, n_arms, **setting):
            super().__init__(n_arms, **setting)
            self.base = Inner(n_arms, self)

    assert play(*first_run(Outer), 50) == play(*first_run(Outer), 50)


@pytest.mark.parametrize("late", [{"batch": 350}, {"batch": 7}, {"delay": 5, "runs": 60}])
def test_a_base_agent_weights_late_rewards_alike_on_both_paths(late, study, fast):
    plain, marked = (study(ENV, (cls, {"base": EXP3}), **late) for cls in (Wrapper, fast(Wrapper)))
    assert np.array_equal(plain.curves, marked.curves)


@pytest.mark.parametrize("marked", [False, True])
def test_calling_learn_on_a_base_agent_is_refused(marked, study, fast):
    class Direct(Wrapper):
        def learn(self, arm, reward):
            self.base.learn(arm, reward)

    with pytest.raises(InputError, match=r"(?s)self\.base\.learn\(arm, reward\).*observe"):
        study(ENV, fast(Direct) if marked else Direct)


def zeroes_counts(self, arm, reward):
    self.base.counts[:] = 0


def zeroes_t(self, arm, reward):
    self.base.t = 0


def rebuilds(self, arm, reward):
    self.base = UCB1(self.n_arms)


@pytest.mark.parametrize("learn", [zeroes_counts, zeroes_t, rebuilds])
def test_restarting_a_built_in_by_hand_is_refused(learn):
    with pytest.raises(InputError, match=rf"(?s)in {learn.__name__}.*Resettable"):
        compiled(type("Mine", (Wrapper,), {"learn": learn}))(3).act()


def test_a_bad_arm_or_place_is_caught():
    @compiled
    class Strays(Wrapper):
        def learn(self, arm, reward):
            self.base.observe(arm if self.t < 400 else -1, reward)

    agent = Strays(3, base=ThompsonSampling)
    with pytest.raises(InputError, match="needs an arm"):
        for _ in range(400):
            agent.observe(0, 1.0)


def test_a_base_agent_in_python_keeps_the_whole_there_and_says_so(fast, caplog):
    assert fast(Wrapper)(3, base=type("Slow", (UCB1,), {})).act() in range(3)
    assert "it holds self.base, and Slow is not marked @compiled" in caplog.text
