import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import rel_entr

import gym_bandits
from gym_bandits.agents import SlidingWindowThompson, SlidingWindowUCB


def naive_index(rewards, span, kl):
    if not rewards:
        return np.inf
    mean, budget = np.mean(rewards), np.log(span) / len(rewards)
    if not kl:
        return mean + np.sqrt(0.6 * budget)
    if mean == 1 or budget == 0:
        return mean
    return brentq(lambda q: rel_entr([mean, 1 - mean], [q, 1 - q]).sum() - budget, mean, 1 - 1e-15)


@pytest.mark.parametrize("kl", [False, True])
@pytest.mark.parametrize(("n_arms", "window"), [(3, 40), (20, 60), (5, 3), (2, 1)])
def test_ucb_pulls_the_best_index_of_the_window(fed, n_arms, window, kl):
    agent = fed(SlidingWindowUCB(n_arms, window, kl=kl, seed=0))
    rng, history = np.random.default_rng(0), []
    for t in range(250):
        if t % 100 == 0:
            means = rng.random(n_arms)
        recent = history[-window:]
        rewards = [[reward for pulled, reward in recent if pulled == arm] for arm in range(n_arms)]
        expected = [naive_index(seen, len(recent), kl) for seen in rewards]
        assert agent.indices == pytest.approx(expected)
        assert agent.counts.tolist() == [len(seen) for seen in rewards]
        arm = agent.act()
        assert expected[arm] == pytest.approx(max(expected))
        arm = int(rng.integers(n_arms)) if t % 7 == 0 else arm
        history.append((arm, float(rng.random() < means[arm])))
        agent.observe(*history[-1])


def test_default_window():
    # 2 √(5000 ln 5000 / 4) = 206.4
    assert SlidingWindowUCB(3, horizon=5000, changes=4).window == 207


def test_thompson_stays_exact_while_its_leader_leaves_the_window(
    observed, pulls_match, win_chances
):
    start = [(0, float(i % 10 > 0)) for i in range(280)] + [(1, 0.0), (2, 0.0)] * 10
    agent = observed(SlidingWindowThompson(3, window=300, seed=0), start)
    pulls_match(agent, win_chances([253, 1, 1], [29, 11, 11]))
    assert agent.sampler.leader == 0
    for i in range(278):
        agent.observe(1 + i % 2, float(i % 3 == 0))
    wins = agent.sums
    assert agent.counts.tolist() == [2, 149, 149]
    pulls_match(agent, win_chances(wins + 1, agent.counts - wins + 1))


def test_thompson_forgets_the_coin_that_it_flipped(fed):
    agent = fed(SlidingWindowThompson(2, window=5, seed=0), [(0, 0.3)] * 50 + [(1, 1.0)] * 5)
    assert [agent.posterior.shapes(arm) for arm in range(2)] == [(1, 1), (6, 1)]


@pytest.mark.slow
def test_thompsons_regret_is_that_of_plain_draws():
    runs, horizon, window, means = 2000, 3000, 400, np.array([0.9, 0.6, 0.3])
    rng, rows = np.random.default_rng(0), np.arange(runs)
    shapes, history, regret = np.ones((2, runs, 3)), [], np.zeros(runs)
    for t in range(horizon):
        arms = rng.beta(*shapes).argmax(axis=1)
        history.append(((rng.random(runs) >= means[arms]).astype(int), rows, arms))
        shapes[history[t]] += 1
        if t >= window:
            shapes[history[t - window]] -= 1
        regret += 0.9 - means[arms]
    env, agent = f"Bandit-Bernoulli-v0(means={means.tolist()})", f"sw-thompson(window={window})"
    results = gym_bandits.benchmark([env], [agent], horizon=horizon, runs=runs, progress=False)
    row = results.summary().row(0, named=True)
    error = np.hypot(row["stderr"], regret.std() / np.sqrt(runs))
    assert row["regret"] == pytest.approx(regret.mean(), abs=4 * error)
