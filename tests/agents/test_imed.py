from collections import Counter

import numpy as np
import pytest
from scipy.special import rel_entr

from gym_bandits.agents import IMED
from gym_bandits.jit.compiling import interpreted

DIVERGENCES = {
    "bernoulli": lambda p, q: rel_entr(p, q) + rel_entr(1 - p, 1 - q),
    "gaussian": lambda p, q: (p - q) ** 2 / (2 * 0.3**2),
    "poisson": lambda p, q: rel_entr(p, q) + q - p,
    "exponential": lambda p, q: p / q - 1 - np.log(p / q),
}


@pytest.mark.parametrize("family", DIVERGENCES)
@pytest.mark.parametrize("means", [[0.5], [0.9, 0.9], [1, 1, 0.01], np.linspace(0.1, 0.9, 21)])
def test_it_pulls_the_smallest_naive_index(follows_rule, family, means):
    def rule(history, t):
        counts = np.array([len(rewards) for rewards in history])
        if not counts.all():
            return 1.0 * (counts == 0)
        averages = np.array([rewards.mean() for rewards in history])
        return -counts * DIVERGENCES[family](averages, averages.max()) - np.log(counts)

    noise = 0.3 if family == "gaussian" else None
    follows_rule(IMED(len(means), family=family, noise_scale=noise, seed=0), rule, means, 300)


def test_ties_between_like_and_unlike_arms_are_even():
    # n KL(0, ½) + ln n is ln 2 at n = 1, and so is the best arms' ln n at n = 2.
    agent = interpreted(IMED(7, seed=0))
    for arm, rewards in enumerate([[0], [0, 1], [0], [0, 0], [0], [1, 0], [0]]):
        for reward in rewards:
            agent.observe(arm, reward)
    pulls = Counter(agent.act() for _ in range(3000))
    assert sorted(pulls) == [0, 1, 2, 4, 5, 6]
    assert all(abs(count - 500) < 4 * np.sqrt(500 * 5 / 6) for count in pulls.values())


def test_a_round_costs_a_few_divergences_among_many_arms(monkeypatch):
    calls, index = [], IMED.index
    monkeypatch.setattr(IMED, "index", lambda *given: calls.append(1) or index(*given))
    agent, rng = interpreted(IMED(300, seed=0)), np.random.default_rng(0)
    means = 0.9 * rng.random(300)
    for _ in range(10_000):
        arm = agent.act()
        agent.observe(arm, float(rng.random() < means[arm]))
    assert len(calls) < 10 * 10_000


@pytest.mark.parametrize(("horizon", "published"), [(100, 15.1), (1000, 31.9), (10_000, 51.2)])
def test_regret_matches_baudry_kaufmann_and_maillard(on_random_coins, horizon, published):
    row = on_random_coins("imed", 10, horizon, 2000)
    combined = row["stderr"] * np.sqrt(1 + 2000 / 10_000)  # they ran 10,000 problems
    assert abs(row["regret"] - published) < 4 * combined + 0.05
