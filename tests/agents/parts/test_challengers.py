"""The challenger's law against numerical integration."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from gym_bandits.agents.parts.challengers import BetaChallengerSampler, GaussianChallengerSampler

DRAWS = 2500


def check_law(sampler, laws, grid, pulls, totals):
    for arm, (count, total) in enumerate(zip(pulls, totals, strict=True)):
        sampler.add(arm, count, total)
    below = np.array([law.logcdf(grid) for law in laws])
    wins = [
        logsumexp(laws[arm].logpdf(grid) + np.delete(below, arm, axis=0).sum(axis=0))
        for arm in range(1, len(laws))
    ]
    expected = np.exp(wins - logsumexp(wins))
    rng = np.random.default_rng(0)
    drawn = np.bincount([sampler.challenger(0, rng) for _ in range(DRAWS)], minlength=len(laws))
    assert drawn[0] == 0
    assert expected.min() > 0.01
    stderr = np.sqrt(expected * (1 - expected) / DRAWS)
    assert (np.abs(drawn[1:] / DRAWS - expected) < 4 * stderr).all()


@pytest.mark.parametrize(
    ("pulls", "totals"),
    [
        ([5, 3, 8, 1], [2, 2, 3, 0]),  # the leader is not the favourite
        ([30, 10, 25, 2], [24, 6, 16, 0]),
        ([2000, 1500, 100, 20], [1400, 900, 39, 1]),  # plain resampling would take 10⁹ tries
    ],
)
def test_beta_challengers(pulls, totals):
    laws = [stats.beta(1 + s, 1 + n - s) for n, s in zip(pulls, totals, strict=True)]
    check_law(BetaChallengerSampler(4), laws, np.linspace(0.0005, 0.9995, 1000), pulls, totals)


@pytest.mark.parametrize(
    ("pulls", "means"),
    [
        ([4, 1, 9, 2], [0.5, 0.7, 0.3, -1.0]),
        ([20, 10, 3, 40], [1.0, 0.0, -0.5, 0.3]),
        ([400, 400, 100, 16], [1.0, 0.0, -0.6, -2.6]),  # 10¹² tries
    ],
)
def test_gaussian_challengers(pulls, means):
    laws = [stats.norm(mean, 2 / n**0.5) for n, mean in zip(pulls, means, strict=True)]
    totals = np.multiply(pulls, means)
    check_law(GaussianChallengerSampler(4, 2.0), laws, np.linspace(-8, 10, 4000), pulls, totals)


def test_a_leader_that_is_certain_does_not_stall_the_draw():
    beta, gaussian = BetaChallengerSampler(3), GaussianChallengerSampler(3, 1e-100)
    for sampler in (beta, gaussian):
        sampler.add(0, 10**6, 10**6)
        sampler.add(1, 1, 0)
        sampler.add(2, 1, 0)
        rng = np.random.default_rng(0)
        assert {sampler.challenger(0, rng) for _ in range(20)} == {1, 2}
