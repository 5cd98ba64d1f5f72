import numpy as np
import pytest
from scipy import special

from gym_bandits.agents import BayesUCB
from gym_bandits.errors import InputError
from gym_bandits.jit.compiling import interpreted


def beta(a, b):
    return lambda x, tail: special.betainccinv(a + x.sum(), b + len(x) - x.sum(), tail)


def normal(mean, weight):
    def quantile(x, tail):
        n = weight + len(x)
        return (weight * mean + x.sum()) / n - 0.3 / np.sqrt(n) * special.ndtri(tail)

    return quantile


def poisson(shape, rate):
    return lambda x, tail: special.gammainccinv(shape + x.sum(), tail) / (rate + len(x))


def exponential(shape, rate):
    return lambda x, tail: (rate + x.sum()) / special.gammaincinv(shape + len(x), tail)


def student(x, tail):
    return x.mean() - np.sqrt(x.var() / (len(x) - 2)) * special.stdtrit(len(x) - 2, tail)


CASES = [
    ({}, beta(1, 1), 0),
    ({"c": 5}, beta(1, 1), 0),
    ({"prior": (0.3, 0.4)}, beta(0.3, 0.4), 0),
    ({"noise_scale": 0.3}, normal(0, 0), 1),
    ({"noise_scale": 0.3, "prior": (1, 0.6)}, normal(1, 0.25), 0),
    ({"family": "poisson"}, poisson(0.5, 0), 1),
    ({"family": "poisson", "prior": (2, 1)}, poisson(2, 1), 0),
    ({"family": "exponential"}, exponential(0, 0), 1),
    ({"family": "exponential", "prior": (2, 1)}, exponential(2, 1), 0),
    ({"learn_variance": True}, student, 3),
]


@pytest.mark.parametrize(("arguments", "quantile", "opening"), CASES)
@pytest.mark.parametrize("means", [[0.5], [0.01, 0.95, 1], np.linspace(0.1, 0.9, 12)])
def test_it_pulls_the_largest_naive_quantile(follows_rule, means, arguments, quantile, opening):
    def rule(history, t):
        if min(map(len, history)) < opening:
            return [-len(rewards) for rewards in history]
        tail = 1 / (max(t + 1, 2) * max(np.log(t + 1), 1) ** arguments.get("c", 0))
        return [quantile(rewards, tail) for rewards in history]

    follows_rule(BayesUCB(len(means), seed=0, **arguments), rule, means, 300)


@pytest.mark.parametrize("arguments", [case[0] for case in CASES])
def test_the_shortcut_is_sound_and_nearly_tight(arguments):
    agent, rng = interpreted(BayesUCB(1, seed=0, **arguments)), np.random.default_rng(0)
    for t in range(300):
        agent.observe(0, rng.random() ** 3)
        if t >= 2:
            agent._lazy_ranking.invalidate_all()
            agent.act()
            assert not agent.index_exceeds(0, agent.indices[0] + 1e-9)
    assert agent.index_exceeds(0, agent.indices[0] - 0.01)


def test_regret_matches_an_independent_simulation(on_random_coins):
    row = on_random_coins("bayes-ucb", 10, 1000, 1500)
    assert abs(row["regret"] - 23.2) < 4 * np.hypot(row["stderr"], 0.3) + 0.05


@pytest.mark.parametrize("arguments", [{"c": -1}, {"c": 21}, {"prior": (0, 1)}])
def test_it_refuses_bad_parameters(arguments):
    with pytest.raises(InputError, match=next(iter(arguments))):
        BayesUCB(2, **arguments)
