import functools
import itertools
from collections import defaultdict
from fractions import Fraction

import pytest

from gym_bandits.agents import BayesOptimal
from gym_bandits.errors import InputError
from gym_bandits.jit.compiling import interpreted


def chance_of_arm_0(agent, s0, f0, s1, f1):
    vars(agent)["t"] = s0 + f0 + s1 + f1
    agent.counts[:], agent.successes[:] = (s0 + f0, s1 + f1), (s0, s1)
    return agent.probability(0)


def test_it_matches_jackos_exact_values():
    agent = interpreted(BayesOptimal(2, horizon=60))
    assert agent.value == pytest.approx(38.562343246635564, rel=1e-13)
    states = {(0, 0, 0, 0): 1.0}
    for _ in range(60):
        states, before = defaultdict(float), states
        for state, chance in before.items():
            first = chance_of_arm_0(agent, *state)
            shares = 0.3 * first, 0.7 * first, 0.5 * (1 - first), 0.5 * (1 - first)
            for i, share in enumerate(shares):
                if share:
                    states[(*state[:i], state[i] + 1, *state[i + 1 :])] += chance * share
    mean = sum(chance * (s[0] + s[2]) for s, chance in states.items())
    variance = sum(chance * (s[0] + s[2] - mean) ** 2 for s, chance in states.items())
    assert (mean, variance) == pytest.approx((27.667781619675154, 23.650456467947016), rel=1e-11)


@pytest.mark.parametrize(("a", "b"), [(1, 1), (Fraction(1, 2), 3)])
def test_every_decision_matches_exact_fractions(a, b):
    @functools.cache
    def value_of_arm_0(s0, f0, s1, f1):
        if s0 + f0 + s1 + f1 == 12:
            return 0
        p = Fraction(a + s0) / (a + b + s0 + f0)
        return p * (1 + value(s0 + 1, f0, s1, f1)) + (1 - p) * value(s0, f0 + 1, s1, f1)

    def value(*state):
        return max(value_of_arm_0(*state), value_of_arm_0(*state[2:], *state[:2]))

    agent = interpreted(BayesOptimal(2, (float(a), b), horizon=12))
    for state in itertools.product(range(12), repeat=4):
        if sum(state) < 12:
            lead = value_of_arm_0(*state) - value_of_arm_0(*state[2:], *state[:2])
            assert chance_of_arm_0(agent, *state) == ((lead > 0) + (lead >= 0)) / 2


def test_simulated_reward_matches_its_value(on_random_coins):
    row = on_random_coins("bayes-optimal", 2, 60, 50_000)
    assert abs(row["reward"] - 38.562343246635564) < 4 * row["reward_stderr"]


def test_past_the_horizon_it_pulls_the_best_posterior_mean():
    agent = interpreted(BayesOptimal(2, horizon=1))
    states = [(1, 0, 5, 1), (1, 0, 3, 1), (1, 0, 2, 1)]
    assert [chance_of_arm_0(agent, *state) for state in states] == [0, 0.5, 1]


def test_one_arm():
    agent = interpreted(BayesOptimal(1, horizon=12))
    assert (agent.value, agent.act()) == (6, 0)


@pytest.mark.parametrize(("n_arms", "horizon", "limit"), [(3, 9, "2 arms"), (2, 401, "400 rounds")])
def test_it_refuses_a_large_problem(n_arms, horizon, limit):
    with pytest.raises(InputError, match=f"at most {limit}"):
        BayesOptimal(n_arms, horizon=horizon)
