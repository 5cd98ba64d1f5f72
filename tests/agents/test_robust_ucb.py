import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gym_bandits.agents import RobustUCB
from gym_bandits.agents.parts.min_heap import MinHeap
from gym_bandits.errors import InputError
from gym_bandits.jit.compiling import interpreted


@pytest.mark.parametrize(("moment", "epsilon"), [(4, 1), (0.3, 1), (2, 0.4)])
@pytest.mark.parametrize("family", ["unbounded", "bernoulli"])
@pytest.mark.parametrize("means", [[0.5], [0, 0.6, 1], np.linspace(0, 1, 20)])
def test_it_pulls_the_largest_naive_index(follows_index, means, family, moment, epsilon):
    def index(rewards, t):
        n, budget, power = len(rewards), np.log(t**2), 1 / (1 + epsilon)
        kept = np.abs(rewards) ** (1 + epsilon) * budget <= moment * np.arange(1, n + 1)
        return rewards @ kept / n + 4 * moment**power * (budget / n) ** (epsilon * power)

    follows_index(RobustUCB(len(means), moment, epsilon, family=family, seed=0), index, means)


def test_a_resting_arm_loses_a_reward_on_time():
    agent = interpreted(RobustUCB(2, moment=4, family="unbounded"))
    agent.observe(0, 1.0)  # it counts while 1 ≤ 4 / ln t², which is until t = e² = 7.4
    means = []
    for _ in range(7):
        agent.observe(1, 0.0)
        means.append(agent.truncated_means[0])
    assert means == [1, 1, 1, 1, 1, 1, 0]


def test_it_survives_a_moment_that_is_far_too_small():
    agent = interpreted(RobustUCB(1, moment=1, family="unbounded"))
    for s in range(1, 2001):
        agent.observe(0, np.sqrt(s / 50))  # each would count until t = e²⁵
    assert agent.expiring.size == len(agent.expiring.times) - 1 < 2000
    assert agent.kept[0] == pytest.approx(agent.expiring.rewards[: agent.expiring.size].sum())


@settings(derandomize=True, deadline=None)
@given(st.lists(st.none() | st.integers(0, 20), max_size=60))
def test_deadlines_come_out_in_order(steps):
    heap, waiting = MinHeap(60), []
    for time in steps:
        if time is not None:
            heap.push(time, time, -time)
            waiting = sorted([*waiting, time])
        elif waiting:
            assert heap.pop() == (waiting[0], -waiting.pop(0))
        assert heap.times[0] == min(waiting, default=np.inf)


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        ({"epsilon": 0}, "epsilon"),
        ({"epsilon": 1.5}, "epsilon"),
        ({"moment": 0}, "moment"),
        ({"family": "unbounded"}, "Pass moment="),
        ({"n_arms": 20_001}, "at most 20,000 arms"),
    ],
)
def test_it_refuses_bad_parameters(arguments, word):
    with pytest.raises(InputError, match=word):
        RobustUCB(**{"n_arms": 2, **arguments})
