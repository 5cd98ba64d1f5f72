import numpy as np
import pytest
from scipy.special import softmax

from gym_bandits.agents import GradientBandit


def naive(alpha, baseline):
    preferences, rewards = np.zeros(3), []
    while True:
        policy = softmax(preferences)
        arm, reward, _ = yield policy
        advantage = reward - baseline * np.mean(rewards or reward)
        preferences += alpha * advantage * (np.eye(3)[arm] - policy)
        rewards.append(reward)


@pytest.mark.parametrize("baseline", [True, False])
def test_follows_the_books_rule(follows, baseline):
    follows(GradientBandit(3, 0.4, baseline, seed=0), naive(0.4, baseline))


def test_draws_from_many_arms(observed, pulls_match):
    history = [(arm, 1.0) for arm in (0, 15, 16, 31, 32, 39)]
    agent = observed(GradientBandit(40, alpha=2, baseline=False, seed=0), history)
    pulls_match(agent, softmax(agent.preferences))
