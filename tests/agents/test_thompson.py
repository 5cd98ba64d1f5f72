"""Thompson sampling on Poisson and exponential arms, and Gaussian ones of unknown variance."""

import numpy as np
import pytest
from scipy import stats

from gym_bandits.agents import ThompsonSampling
from gym_bandits.errors import InputError
from gym_bandits.jit.compiling import interpreted

DRAWS = 20_000


def poisson(x):
    return stats.gamma(x.sum() + 0.5, scale=1 / len(x))


def exponential(x):
    return stats.invgamma(len(x), scale=x.sum())


def student(x):
    return stats.t(len(x) - 2, x.mean(), np.sqrt(x.var() / (len(x) - 2)))


def chances_of_being_best(posteriors):
    levels = (np.arange(20_000) + 0.5) / 20_000
    return np.array(
        [
            np.prod([b.cdf(a.ppf(levels)) for b in posteriors if b is not a], axis=0).mean()
            for a in posteriors
        ]
    )


@pytest.mark.parametrize(
    ("arguments", "posterior", "arms"),
    [
        ({"family": "poisson"}, poisson, [(400, 2), (10, 1), (30, 1.4), (4, 0.5)]),
        ({"family": "poisson"}, poisson, [(40, 0.4), (40, 0.35), (4, 0), (20, 0.1)]),
        ({"family": "exponential"}, exponential, [(400, 2), (20, 1.1), (3, 0.4), (1, 0.1)]),
        ({"family": "exponential"}, exponential, [(50, 2e-3), (40, 2e-3), (9, 8e-4)]),
        ({"learn_variance": True}, student, [(400, 2), (20, 1.7), (3, 0.5), (5, 1)]),
        ({"learn_variance": True}, student, [(30, 2), (30, 2.1), (3, 0.5), (5, 1)]),
    ],
)
def test_each_arm_is_pulled_as_often_as_it_is_best(arguments, posterior, arms):
    agent = interpreted(ThompsonSampling(len(arms), seed=0, **arguments))
    history = [mean * (np.arange(n) + 0.5) * 2 / n for n, mean in arms]
    for arm, rewards in enumerate(history):
        for reward in rewards:
            agent.observe(arm, reward)
    pulls = np.bincount([agent.act() for _ in range(DRAWS)], minlength=len(arms))
    expected = DRAWS * chances_of_being_best([posterior(rewards) for rewards in history])
    assert np.all(np.abs(pulls - expected) < 4 * np.sqrt(expected * (1 - expected / DRAWS)) + 1)
    assert agent.sampler.n_hot < len(arms)  # or the thinning went untested


@pytest.mark.parametrize(
    ("arguments", "mean", "variance"),
    [
        ({"family": "poisson", "prior": (2, 1)}, 8 / 4, 8 / 16),
        ({"family": "exponential", "prior": (2, 1)}, -5 / 7, 5 / 49),  # of −1/mean
        # Weight 4, shape 3.5 and scale 3 + 2/2 + (3/4) · 2²/2 = 5.5.
        ({"learn_variance": True, "prior": (0, 1, 2, 3)}, 1.5, 5.5 / (2.5 * 4)),
    ],
)
def test_a_prior_is_updated_as_worked_by_hand(arguments, mean, variance):
    agent = interpreted(ThompsonSampling(2, **arguments))
    for reward in [1, 2, 3]:
        agent.observe(0, reward)
    assert (agent.posterior.mean(0), agent.posterior.variance(0)) == pytest.approx((mean, variance))


@pytest.mark.parametrize("reward", [0.0, 1e-300, 1.0, 1e100])
@pytest.mark.parametrize(
    ("arguments", "opening"),
    [({"family": "poisson"}, 1), ({"family": "exponential"}, 1), ({"learn_variance": True}, 3)],
)
def test_it_opens_and_survives_constant_rewards(arguments, opening, reward):
    agent = interpreted(ThompsonSampling(3, seed=0, **arguments))
    for t in range(300):
        assert t != 3 * opening or agent.counts.tolist() == [opening] * 3
        agent.observe(agent.act(), reward)


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        ({"family": "poisson", "prior": (0, 1)}, "shape"),
        ({"family": "exponential", "prior": (1, -1)}, "rate"),
        ({"family": "poisson", "prior": (1, 1, 1)}, "shape, rate"),
        ({"learn_variance": True, "prior": (0, 1)}, "weight in pulls"),
        ({"learn_variance": True, "prior": (0, 1, 1, 0)}, "scale"),
        ({"learn_variance": True, "reward_range": (0, 1)}, "can repeat"),
        ({"learn_variance": True, "family": "poisson"}, "can repeat"),
        ({"learn_variance": "yes"}, "True or False"),
    ],
)
def test_it_refuses_bad_parameters(arguments, word):
    with pytest.raises(InputError, match=word):
        ThompsonSampling(2, **arguments)


def test_arms_with_no_variance_share_the_rounds_in_which_the_leader_draws_low():
    agent = interpreted(ThompsonSampling(3, learn_variance=True, family="gaussian", seed=0))
    for reward in (0, 1, 2, 3, 1.5, 1.5):
        for arm, paid in enumerate((reward, 0, 0)):
            agent.observe(arm, paid)
    pulls = np.bincount([agent.act() for _ in range(20_000)], minlength=3)
    falls = stats.t(4, 1.5, np.sqrt(5 / (4 * 6))).cdf(0)
    assert (
        stats.chisquare(pulls, 20_000 * np.array([1 - falls, falls / 2, falls / 2])).pvalue > 1e-3
    )
