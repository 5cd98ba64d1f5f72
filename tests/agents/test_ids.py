import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import rel_entr, softmax

from gym_bandits.agents import IDS
from gym_bandits.errors import InputError
from gym_bandits.jit.compiling import interpreted
from gym_bandits.maths.information import Information

STATES = [
    [(1, 0), (0, 0)],
    [(5, 3), (2, 2), (0, 4), (9, 9)],
    [(800, 100), (30, 12), (3, 7)],
    [(1, 300), (0, 100), (4, 500)],
]


def trained(state):
    agent = interpreted(IDS(len(state), horizon=10_000, seed=0))
    for arm, (wins, losses) in enumerate(state):
        agent.counts[arm], agent.successes[arm] = wins + losses, wins
        agent.information.set_posterior(arm, 1 + wins, 1 + losses)
    agent.learn(0, 0.0)
    return agent


def naive_regrets_and_gains(state):
    """The paper's algorithm for Beta-Bernoulli arms, on a fine and even grid."""
    x = (np.arange(20_000) + 0.5) / 20_000
    a, b = 1 + np.array(state).T[:, :, None]
    pdfs, cdfs, means = stats.beta.pdf(x, a, b), stats.beta.cdf(x, a, b), a / (a + b)
    moments, arms = means * stats.beta.cdf(x, a + 1, b), range(len(state))

    def integral(best, factor, *left_out):
        return np.mean(pdfs[best] * factor * np.delete(cdfs, [best, *left_out], 0).prod(0))

    chances = np.array([integral(i, 1) for i in arms])
    given_best = np.array(
        [[integral(i, x if i == j else moments[j], j) for j in arms] for i in arms]
    )
    given_best /= chances[:, None]
    gains = chances @ (rel_entr(given_best, means.T) + rel_entr(1 - given_best, 1 - means.T))
    return chances @ (given_best.diagonal()[:, None] - given_best), gains


@pytest.mark.parametrize("state", STATES)
def test_regrets_and_gains_match_the_papers_integrals(state):
    information, (regrets, gains) = trained(state).information, naive_regrets_and_gains(state)
    assert information.regrets == pytest.approx(regrets, rel=0.01)
    assert information.gains == pytest.approx(gains, rel=0.01)


def sums_over_the_whole_grid(x, shapes):
    """The chances and regrets on the same grid, with nothing kept and nothing left out."""
    a, b = np.array(shapes).T[:, :, None]
    logs = (a - 0.5) * np.log(x) + (b - 0.5) * np.log1p(-x)
    masses = softmax(logs, axis=1)
    cdfs = masses.cumsum(1) - masses / 2
    lost = x * masses.cumsum(1) - (masses * x).cumsum(1)

    def integral(best, factor, *left_out):
        return np.sum(masses[best] * factor * np.delete(cdfs, [best, *left_out], 0).prod(0))

    arms = range(len(shapes))
    chances = np.array([integral(i, 1) for i in arms])
    regrets = np.array([sum(integral(i, lost[j], j) for i in arms if i != j) for j in arms])
    return chances / chances.sum(), regrets / chances.sum()


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    n_arms=st.sampled_from([2, 3, 9]),
    steps=st.lists(
        st.tuples(st.integers(0, 2), st.sampled_from([1, 1, 20, 150]), st.floats(0, 1)),
        min_size=8,
        max_size=25,
    ),
)
def test_kept_sums_equal_fresh_ones(n_arms, steps):
    information, shapes = interpreted(Information(n_arms, 1, 1, 2000)), np.ones((n_arms, 2))
    for arm, pulls, mean in steps:
        arm %= n_arms
        shapes[arm] += pulls * mean, pulls * (1 - mean)
        information.set_posterior(arm, *shapes[arm])
        information.assess()
        chances, regrets = sums_over_the_whole_grid(information.points, shapes)
        assert information.chances == pytest.approx(chances, rel=1e-8, abs=1e-11)
        assert information.regrets == pytest.approx(regrets, rel=1e-8, abs=1e-11)


def test_pulls_of_a_narrow_posterior_visit_little_of_the_grid():
    information = trained([(4000, 4000), (3, 7), (1, 5)]).information
    for wins in range(4001, 4030):
        information.set_posterior(0, wins, 4001)
        information.assess()
    assert information.cut - information.starts.max() < 80
    assert information.ends.max() - information.starts.max() > 320


def test_two_new_arms_as_worked_by_hand():
    # The larger of two uniform means is ⅔ on average, and the smaller ⅓.
    information = trained([(0, 0), (0, 0)]).information
    assert information.regrets == pytest.approx([1 / 6] * 2, rel=1e-4)
    assert information.gains == pytest.approx([np.log(4 / 3) * 2 / 3 + np.log(2 / 3) / 3] * 2, 1e-4)


@pytest.mark.parametrize("state", STATES)
def test_no_mixture_has_a_smaller_ratio(state):
    agent = trained(state)
    regrets, gains, shares = agent.information.regrets, agent.information.gains, agent.probabilities
    q = np.linspace(0, 1, 100_001) ** 2
    searched = min(
        np.min((q * regrets[i] + (1 - q) * regrets[j]) ** 2 / (q * gains[i] + (1 - q) * gains[j]))
        for i, j in itertools.permutations(range(len(state)), 2)
    )
    assert (shares @ regrets) ** 2 / (shares @ gains) == pytest.approx(searched, rel=1e-6)


def test_it_draws_from_its_mixture_and_shares_it_among_like_arms():
    agent = trained([(2, 1), (70, 30), (2, 1), (0, 3)])
    vars(agent)["t"] = int(agent.counts.sum())
    shares = agent.probabilities
    assert shares[0] == shares[2] > 0
    assert shares.sum() == pytest.approx(1)
    pulls = np.bincount([agent.act() for _ in range(4000)], minlength=4)
    assert np.all(np.abs(pulls - 4000 * shares) <= 4 * np.sqrt(4000 * shares * (1 - shares)))


@pytest.mark.parametrize("state", [[(0, 10**9), (10**9, 0)], [(10**9, 9), (10**9, 0)], [(3, 3)]])
def test_with_nothing_left_to_learn_it_is_greedy(state):
    assert trained(state).probabilities[-1] == 1


def test_regret_matches_an_independent_simulation(on_random_coins):
    row = on_random_coins("ids", 10, 1000, 400)
    assert abs(row["regret"] - 18.0) < 4 * np.hypot(row["stderr"], 0.5) + 0.05


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        ({"n_arms": 101}, "at most 100 arms"),
        ({"horizon": 100_001}, "at most 100,000 rounds"),
        ({"prior": (0.1, 1)}, "prior"),
        ({"noise_scale": 1}, "bounded"),
    ],
)
def test_it_refuses_bad_parameters(arguments, word):
    with pytest.raises(InputError, match=word):
        IDS(**{"n_arms": 2, **arguments})
