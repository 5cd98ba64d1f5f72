"""A false `grows_with` or `leaps` costs speed, and never changes a result."""

from math import sqrt

import numpy as np
import pytest

from gym_bandits import IndexAgent, check_agent, compiled
from gym_bandits.agents import UCB1, ExploreThenCommit

ALL = ("t", "mean", "1/count")


def with_variance(self, arm, log_t):
    return arm.mean + sqrt(2 * max(0.001, arm.variance) * log_t / arm.count)


def with_unpacked_variance(self, arm, log_t):
    _, count, mean, spread = arm
    return mean + sqrt(2 * max(0.001, spread) * log_t / count)


def with_the_clock(self, arm, log_t):
    return arm.mean + sqrt(self.t / 50 / arm.count)


def with_a_late_phase(self, arm, log_t):
    return arm.mean + sqrt((0.1 if self.t < 1000 else 5) * log_t / arm.count)


def shrinking(self, arm, log_t):
    return arm.mean + 3 / sqrt(arm.count) / (1 + log_t)


def with_c(self, arm, log_t):
    return arm.mean + sqrt(self.c * log_t / arm.count)


def raises_c_late(self, arm, reward):
    if self.t == 1000:
        self.c = 50.0


def forgets_late(self, arm, reward):
    if self.t == 1000:
        for each in range(self.n_arms):
            self.counts[each], self.sums[each], self.means[each] = 0, 0.0, 0.0


FALSE = {
    "variance": {"index": with_variance},
    "unpacked variance": {"index": with_unpacked_variance},
    "clock": {"index": with_the_clock},
    "late phase": {"index": with_a_late_phase},
    "shrinking": {"index": shrinking},
}
UNPROVABLE = {
    "annealed": {"index": with_c, "learn": raises_c_late},
    "restarted": {"index": with_c, "learn": forgets_late},
}


def agent_class(members, grows_with):
    return compiled(type("Mine", (UCB1,), {**members, "grows_with": grows_with}))


@pytest.mark.parametrize("case", FALSE | UNPROVABLE)
def test_it_pulls_as_if_it_had_promised_only_what_is_true(case, study, caplog):
    env, members = "Bandit-Beta-v0(n_arms=40, horizon=2000)", (FALSE | UNPROVABLE)[case]
    true_part = ("t",) if "variance" in case else ()
    promised, honest = (study(env, agent_class(members, words)) for words in (ALL, true_part))
    assert np.array_equal(promised.pulls, honest.pulls)
    assert "is ignored for Mine" in caplog.text and "test_promises.py, line" in caplog.text


@pytest.mark.parametrize("case", FALSE)
def test_the_checker_fails_it(case):
    with pytest.raises(AssertionError) as caught:
        check_agent(agent_class(FALSE[case], ALL))
    assert list(caught.value.findings) == ["grows_with"]


@compiled
class Honest(IndexAgent):
    grows_with, leaps = ALL, True

    def index(self, arm, log_t):
        return arm.mean + sqrt(2 * log_t / arm.count)


@compiled
class HoldsTooLong(Honest):
    grows_with, leaps = ALL, True

    def hold(self, arm, limit):
        return min(limit, 50)


@compiled
class Dithers(ExploreThenCommit):
    leaps = True

    def choose(self):
        return self.random_arm() if self.rng.random() < 0.1 else super().choose()


@pytest.mark.parametrize("cls", [Honest, HoldsTooLong, Dithers])
def test_only_an_agent_that_keeps_its_word_leaps(cls, study, caplog):
    record = study("Bandit-Bernoulli-v0(means=[0.9, 0.5])", cls, horizon=10**5, leap=True)
    assert record.leap == (cls is Honest) == (not caplog.text)
