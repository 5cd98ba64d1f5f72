"""The thinned sampler, against drawing from every posterior."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats

from gym_bandits import benchmark
from gym_bandits.agents import ThompsonSampling
from gym_bandits.agents.parts.thinning import ThinnedSampler
from gym_bandits.jit.compiling import interpreted
from gym_bandits.maths.posteriors import BetaPosterior

STATES = {
    "fresh": [(0, 0)] * 5,
    "a clear leader": [(900, 100), (40, 12), (20, 9), (5, 4), (0, 2)],
    "a sure leader": [(9000, 1000), (120, 30), (26, 10)],
    "a leader that never failed": [(60, 0), (3, 1), (30, 4)],
    "close": [(500, 500), (495, 505), (48, 52), (2, 3)],
    "clicks": [(30, 2000), (4, 900), (0, 300), (1, 500)],
    "a crowd": [(s, f) for s in range(0, 16, 3) for f in range(0, 12, 2)],
}


def chances_of_being_best(laws):
    """By the midpoint rule on each arm's own quantiles."""
    grid = (np.arange(100_000) + 0.5) / 100_000
    points = [law.ppf(grid) for law in laws] if len(laws) < 9 else None
    if points is None:
        densities, cdfs = (
            np.array([getattr(law, f)(grid) for law in laws]) for f in ("pdf", "cdf")
        )
        return np.array(
            [np.mean(densities[i] * np.delete(cdfs, i, 0).prod(0)) for i in range(len(laws))]
        )
    return np.array(
        [
            np.prod([other.cdf(x) for other in laws if other is not law], axis=0).mean()
            for law, x in zip(laws, points, strict=True)
        ]
    )


@pytest.mark.parametrize("state", STATES)
def test_beta_picks_have_the_chances_of_being_best(pulls_match, state):
    agent = ThompsonSampling(len(STATES[state]), seed=0)
    history = [
        (arm, reward)
        for arm, (wins, losses) in enumerate(STATES[state])
        for reward in [1.0] * wins + [0.0] * losses
    ]
    for place in np.random.default_rng(0).permutation(len(history)):
        agent.act()
        agent.observe(*history[place])
    laws = [stats.beta(wins + 1, losses + 1) for wins, losses in STATES[state]]
    pulls_match(agent, chances_of_being_best(laws))


@pytest.mark.parametrize("counts", [(400, 30, 9, 2), (50, 50, 40, 1)])
def test_gaussian_picks_have_the_chances_of_being_best(pulls_match, counts):
    agent, means = ThompsonSampling(4, noise_scale=2, seed=0), [-5.0, -5.8, -6.5, -8.0]
    for arm, count in enumerate(counts):
        for _ in range(count):
            agent.observe(arm, means[arm])
    laws = [stats.norm(mean, 2 / np.sqrt(n)) for mean, n in zip(means, counts, strict=True)]
    pulls_match(agent, chances_of_being_best(laws))


def test_a_prior_that_is_not_log_concave_is_still_exact(pulls_match):
    agent = ThompsonSampling(3, prior=(0.5, 0.5), seed=0)
    for arm, reward in [(0, 1)] * 30 + [(0, 0)] * 10 + [(1, 0)] * 2 + [(2, 1), (2, 0), (2, 0)]:
        agent.observe(arm, reward)
    laws = [stats.beta(30.5, 10.5), stats.beta(0.5, 2.5), stats.beta(1.5, 2.5)]
    pulls_match(agent, chances_of_being_best(laws))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.integers(4, 10**6), st.floats(0.001, 1), st.floats(2, 8), st.floats(0, 1), st.floats(1, 9)
)
def test_the_leaders_envelope_stays_within_its_bound(pulls, mean, sds, rise, growth):
    posterior, sampler = BetaPosterior(1), ThinnedSampler(1)
    posterior.add(0, pulls, pulls * mean)
    sampler.threshold = mean - sds * np.sqrt(posterior.variance(0))
    sampler.find_leader(posterior)
    assume(sampler.leader == 0)  # Hypothesis fails the test if this is seldom so
    weight, mode = pulls * growth, sampler.floor + rise**4 * (1 - sampler.floor)
    law = stats.beta(weight * mode + 1, weight * (1 - mode) + 1)
    mass = law.pdf(sampler.threshold) / sampler.slope(posterior, weight, mode)
    assert law.cdf(sampler.threshold) <= mass * (1 + 1e-6) <= sampler.lower_mass * (1 + 2e-6)


@pytest.mark.parametrize(
    "means", [[0.9, 0.8], [0.5, 0.48, 0.45, 0.2], list(np.linspace(0, 0.3, 30))]
)
def test_whole_runs_match_a_naive_thompson(means):
    runs, horizon, rng = 1500, 600, np.random.default_rng(0)
    wins, losses = np.zeros((2, runs, len(means)))
    for _ in range(horizon):
        arms = rng.beta(wins + 1, losses + 1).argmax(axis=1)
        won = rng.random(runs) < np.array(means)[arms]
        wins[np.arange(runs), arms] += won
        losses[np.arange(runs), arms] += ~won
    naive = (wins + losses) @ (max(means) - np.array(means))
    env = ("Bandit-Bernoulli-v0", {"means": means})
    ours = benchmark([env], ["thompson"], horizon=horizon, runs=10_000, progress=False)
    regrets = ours.records[0].curve("regret")[:, -1]
    assert stats.ks_2samp(naive.round(6), regrets.round(6)).pvalue > 1e-4
    assert stats.ttest_ind(naive, regrets).pvalue > 1e-4


def test_one_arm():
    agent = interpreted(ThompsonSampling(1, seed=0))
    for t in range(2000):
        assert agent.act() == 0
        agent.observe(0, t % 2)
