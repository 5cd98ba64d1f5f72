"""The identifying agents' shortcuts for many arms, against the naive rules."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logit, logsumexp

from gym_bandits import theory
from gym_bandits.agents import KLLUCB, T3C, ABTest, TopTwoThompson, TrackAndStop
from gym_bandits.agents.parts.challengers import BetaChallengerSampler, GaussianChallengerSampler
from gym_bandits.agents.parts.identification.weights import GroupedSolver
from gym_bandits.jit.compiling import interpreted
from gym_bandits.maths.exponential_families import Bernoulli, family_named

K = 24
MEANS = np.linspace(0.02, 0.98, K)
REWARDS = {
    "coins": (None, lambda rng, arm: float(rng.random() < MEANS[arm])),
    "fractions": (None, lambda rng, arm: rng.beta(2 * MEANS[arm], 2 - 2 * MEANS[arm])),
    "gaussian": (0.5, lambda rng, arm: rng.normal(MEANS[arm] - 3, 0.5)),
}


def rounds(cls, kind, length, **arguments):
    """Yields the agent and each pull before it is observed. Some feedback comes out of turn."""
    noise, pay = REWARDS[kind]
    agent, rng = (
        interpreted(cls(K, noise_scale=noise, seed=0, **arguments)),
        np.random.default_rng(0),
    )
    for _ in range(length):
        arm = agent.act()
        if agent.t and not agent.untried:
            yield agent, arm
        arm = int(rng.integers(K)) if rng.random() < 0.1 else arm
        agent.observe(arm, pay(rng, arm))


def assert_frequencies(arms, expected):
    seen = np.bincount(arms, minlength=len(expected)) / len(arms)
    stderr = np.sqrt(expected * (1 - expected) / len(arms))
    assert (np.abs(seen - expected) <= 4.5 * stderr + 1 / len(arms)).all(), (seen, expected)


@pytest.mark.parametrize("cls", [KLLUCB, TrackAndStop, TopTwoThompson, T3C])
def test_compiled_and_interpreted_agents_pull_alike(cls):
    def pulls(agent):
        rng, arms = np.random.default_rng(0), []
        for _ in range(800):
            arms.append(agent.act())
            agent.observe(arms[-1], float(rng.random() < (0.9 if arms[-1] == 5 else 0.3)))
        return arms

    agent = cls(K, delta=1e-30, seed=0)
    assert pulls(interpreted(agent)) == pulls(agent)


@pytest.mark.parametrize("epsilon", [0, 0.01])
def test_the_stopping_rules_leader_has_the_best_mean(epsilon):
    for agent, _ in rounds(ABTest, "coins", 600, epsilon=epsilon, threshold="proved"):
        tied = np.flatnonzero(agent.means == agent.means.max())
        assert agent.leader in (tied[[int(agent.tie_break * len(tied))]] if epsilon else tied)


@pytest.mark.parametrize("threshold", ["proved", "heuristic"])
@pytest.mark.parametrize("kind", REWARDS)
def test_kl_lucb_queues_the_highest_rival(kind, threshold):
    for agent, arm in rounds(KLLUCB, kind, 700, threshold=threshold, stop=False):
        if agent.queued >= 0:
            uppers = np.array([agent.upper(a, agent.level.at(agent.t)) for a in range(K)])
            assert agent.means[arm] == agent.means.max()
            assert agent.queued != arm
            assert uppers[agent.queued] >= np.delete(uppers, arm).max() - 1e-11


def test_kl_lucb_breaks_ties_evenly_among_unlike_arms(fed):
    """Every arm with a mean of 1 has an upper bound of 1, whatever its count."""
    history = [(arm, float(arm < 5)) for arm in range(K)] + [(0, 1.0), (1, 1.0), (1, 1.0)]
    agent = fed(KLLUCB(K, seed=0), history)
    best, rivals = np.reshape([agent.act() for _ in range(6000)], (-1, 2)).T
    assert_frequencies(5 * best + rivals, (1 - np.eye(5)).ravel() / 20)


def test_a_subclass_of_kl_lucb_may_have_any_upper_bound():
    class Shrinking(KLLUCB):
        def upper(self, arm, level):
            return float(np.sin(arm * self.t))

    for agent, arm in rounds(Shrinking, "coins", 80, stop=False):
        uppers = np.where(np.arange(K) == arm, -2, np.sin(np.arange(K) * agent.t))
        assert agent.queued in (-1, uppers.argmax())


@pytest.mark.parametrize("epsilon", [0, 0.05])
@pytest.mark.parametrize("kind", REWARDS)
def test_track_and_stop_pulls_by_the_weights_solved_afresh(kind, epsilon):
    for agent, arm in rounds(TrackAndStop, kind, 150, epsilon=epsilon, stop=False):
        if agent.counts.min() >= np.sqrt(agent.t) - K / 2:
            weights = theory.optimal_weights(agent.shifted_means(), agent.family, 0.5)
            assert agent.weights == pytest.approx(weights, rel=1e-6)
            shortfalls = agent.t * weights - agent.counts
            assert shortfalls[arm] >= shortfalls.max() - 1e-4


@pytest.mark.parametrize("family", ["bernoulli", "gaussian"])
@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.lists(
        st.tuples(st.integers(0, 17), st.sampled_from([0, 0.25, 0.5, 1]) | st.floats(1e-6, 1)),
        max_size=20,
    )
)
def test_grouped_weights_are_optimal_after_any_changes(family, changes):
    solver, means, weights = interpreted(GroupedSolver(18)), np.zeros(18), np.zeros(18)
    for arm, mean in changes:
        means[arm] = round(mean, 6)
        solver.solve(family_named(family), means, weights)
        assert weights == pytest.approx(theory.optimal_weights(means, family), rel=1e-5, abs=1e-9)
        assert solver.n_groups == len(set(means)) == len(set(zip(means, weights, strict=True)))


def test_grouped_weights_need_few_divergences():
    calls = []

    class Counting(Bernoulli):
        def divergence(self, p, q):
            calls.append(p)
            return super().divergence(p, q)

    solver, weights = interpreted(GroupedSolver(1000)), np.zeros(1000)
    means = np.r_[0.9, np.arange(999) % 20 / 25]
    solver.solve(Counting(), means, weights)
    calls.clear()
    means[0] += 0.001
    for _ in range(2):
        solver.solve(Counting(), means, weights)
    assert 0 < len(calls) <= 2 + 3 * 2 * 20


@pytest.mark.parametrize("epsilon", [0, 0.1])
@pytest.mark.parametrize("kind", REWARDS)
def test_the_cheapest_rival_has_the_least_cost(kind, epsilon):
    for agent, _ in rounds(T3C, kind, 120 if epsilon else 400, epsilon=epsilon, stop=False):
        for arm in int(agent.means.argmax()), agent.t % K:
            costs = {a: agent.transportation_cost(arm, a) for a in range(K) if a != arm}
            assert costs[agent.cheapest_rival(arm)] == min(costs.values())


@pytest.mark.parametrize(("arm", "tied"), [(0, [1, 2, 20]), (1, [0, 2, 20])])
def test_the_cheapest_rival_is_any_of_those_tied(arm, tied, fed):
    history = [(a, {0: 0.9, 1: 0.6, 2: 0.6, 20: 0.6}.get(a, 0.1)) for a in range(K)]
    agent = fed(T3C(K, stop=False, seed=0), history)
    assert_frequencies([agent.cheapest_rival(arm) for _ in range(900)], np.isin(range(K), tied) / 3)


def log_win_chances(laws, grid):
    below = np.array([law.logcdf(grid) for law in laws])
    rest = [np.delete(below, arm, axis=0).sum(axis=0) for arm in range(len(laws))]
    wins = np.array([logsumexp(law.logpdf(grid) + f) for law, f in zip(laws, rest, strict=True)])
    return wins - logsumexp(wins)


# The (pulls, successes) of the leader, of two rivals, and of all the other arms.
STATES = {
    "in doubt": [(20, 16), (10, 7), (30, 21), (4, 1)],
    "likely": [(300, 255), (100, 74), (20, 12), (8, 2)],
    "certain": [(3000, 2400), (2000, 1460), (100, 53), (30, 7)],
}


@pytest.mark.parametrize("noise", [None, pytest.param(0.4, marks=pytest.mark.slow)])
@pytest.mark.parametrize("state", STATES)
def test_top_two_pulls_with_the_naive_probabilities(state, noise, observed, pulls_match):
    pulls, wins = np.array(STATES[state][:3] + STATES[state][3:] * (K - 3)).T
    agent = TopTwoThompson(K, beta=0.2, noise_scale=noise, stop=False, seed=0)
    observed(agent, [(arm, float(i < wins[arm])) for arm in range(K) for i in range(pulls[arm])])
    for _ in range(50):
        agent.act()
    # These come after the bounds were computed.
    for arm, reward in [(0, 1.0)] * 6 + [(0, 0.0), (1, 0.0), (2, 1.0), (7, 1.0)]:
        agent.observe(arm, reward)
    pulls, wins = agent.counts, agent.sums
    laws = [
        stats.norm(s / n, noise / n**0.5) if noise else stats.beta(1 + s, 1 + n - s)
        for n, s in zip(pulls, wins, strict=True)
    ]
    grid = np.linspace(0, 2, 8000) if noise else np.linspace(0.3, 0.99999, 8000)
    logs = log_win_chances(laws, grid)
    expected = 0.2 * np.exp(logs)
    for arm in range(K):
        others = np.where(np.arange(K) == arm, -np.inf, logs)
        expected += 0.8 * np.exp(logs[arm] + others - logsumexp(others))
    pulls_match(agent, expected)


@pytest.mark.parametrize("is_beta", [True, False])
@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    size=st.sampled_from([3, 30, 3000]),
    means=st.lists(st.floats(0, 1), min_size=3, max_size=3),
    later=st.lists(st.tuples(st.integers(0, 2), st.integers(0, 9), st.integers(0, 3)), max_size=9),
)
def test_kept_bounds_are_at_least_the_leaders_own(is_beta, size, means, later):
    sampler = interpreted(BetaChallengerSampler(K) if is_beta else GaussianChallengerSampler(K, 1))
    for arm in range(K):
        sampler.add(arm, size, round(size * means[min(arm, 2)]))
    search = sampler.search
    search.bound_rivals(sampler, 0, 0.3)
    search.bounded_leader = 0
    for arm, wins, losses in later:
        sampler.add(arm, wins + losses, wins)
        for rival in (1, 2, 3) if search.bounded_leader == 0 else ():
            kept = sampler.log_bound(sampler.stand_in, rival)
            assert sampler.log_bound(0, rival) <= kept + 1e-9
            assert search.proposals.weights[rival] == pytest.approx(np.exp(kept - search.log_unit))


@pytest.mark.parametrize("draw", [0.55, 0.61])  # under the threshold, and over it
@pytest.mark.parametrize("is_beta", [True, False])
def test_a_pair_is_kept_if_no_third_draw_is_larger(is_beta, draw):
    sampler = BetaChallengerSampler(K) if is_beta else GaussianChallengerSampler(K, 0.5)
    sampler, rng = interpreted(sampler), np.random.default_rng(0)
    pulls, wins = np.array([(900, 580), (50, 25), (50, 29)] + [(30, 13)] * (K - 3)).T
    for arm in range(K):
        sampler.add(arm, pulls[arm], wins[arm])
    search = sampler.search
    search.thinned.move_threshold(sampler)
    search.bound_rivals(sampler, 0, 0.5)
    assert 0.55 < search.thinned.threshold < 0.61
    assert search.thinned.is_hot.tolist() == [True, False, True] + [False] * (K - 3)
    beta, normal = (
        stats.beta(1 + wins, 1 + pulls - wins),
        stats.norm(wins / pulls, 0.5 / pulls**0.5),
    )
    chance = (beta if is_beta else normal).cdf(draw)[2:].prod()
    chance *= np.exp(sampler.log_bound(0, 1) - sampler.log_bound(sampler.stand_in, 1))
    kept = [
        search.is_kept(sampler, logit(draw) if is_beta else draw, 0, 1, rng) for _ in range(4000)
    ]
    assert_frequencies(kept, np.array([1 - chance, chance]))


def test_a_certain_leader_does_not_stall_the_draw():
    for sampler in BetaChallengerSampler(K), GaussianChallengerSampler(K, 1e-100):
        sampler, rng = interpreted(sampler), np.random.default_rng(0)
        for arm in range(K):
            sampler.add(arm, *((1, 0) if arm else (10**6, 10**6)))
        for _ in range(10):
            rival = sampler.challenger(0, rng)
            assert rival != 0
            sampler.add(rival, 1, 0)
