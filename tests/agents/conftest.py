import numpy as np
import pytest

import gym_bandits
from gym_bandits.jit.compiling import interpreted, is_compiled

DRAWS = 400_000


@pytest.fixture
def observed():
    """The agent itself, once it has observed these (arm, reward) pairs."""

    def feed(agent, history):
        for arm, reward in history:
            agent.observe(arm, reward)
        return agent

    return feed


@pytest.fixture
def fed(observed):
    """An uncompiled copy of an agent that has observed these (arm, reward) pairs."""
    return lambda agent, history=(): observed(interpreted(agent), history)


@pytest.fixture
def pulls_match():
    """Assert that a compiled agent's pulls have these probabilities, within 4.5 standard errors.

    That is at most 0.36 points. `samples` is the size of the simulation behind `expected`, if any.
    """

    def check(agent, expected, samples=np.inf):
        assert is_compiled(agent)
        expected = np.asarray(expected)
        seen = np.bincount([agent.act() for _ in range(DRAWS)], minlength=len(expected)) / DRAWS
        stderr = np.sqrt(expected * np.abs(1 - expected) * (1 / DRAWS + 1 / samples))
        # One more pull allows for an arm so rare that the normal approximation fails.
        assert (np.abs(seen - expected) <= 4.5 * stderr + 1 / DRAWS).all(), (seen, expected)

    return check


@pytest.fixture
def win_chances():
    """Each Beta(a, b)'s chance of giving the largest draw, by numerical integration."""
    from scipy.special import betainc

    def integrate(a, b):
        cdfs = betainc(np.c_[a], np.c_[b], np.linspace(0, 1, 20_001))
        middles = (cdfs[:, 1:] + cdfs[:, :-1]) / 2
        rivals = [np.delete(middles, arm, axis=0).prod(axis=0) for arm in range(len(cdfs))]
        return (np.diff(cdfs) * rivals).sum(axis=1)

    return integrate


@pytest.fixture
def follows(fed, observed, pulls_match):
    """Assert that an agent plays by a naive rule: a generator that yields each round's
    probabilities, and is sent the arm, the reward and the probability that the arm had."""

    def check(agent, rule, rounds=300, means=(0.9, 0.5, 0.1)):
        original, history = agent, []
        agent, rng, expected = fed(agent), np.random.default_rng(0), next(rule)
        for t in range(rounds):
            assert agent.probabilities == pytest.approx(expected, rel=1e-6, abs=1e-12)
            if t == 20:
                pulls_match(observed(original, history), expected)
            arm = agent.act()
            reward = float(rng.binomial(4, means[arm]) / 4)
            late = 0.4 if t % 50 == 49 else None
            agent.observe(arm, reward, late)
            history.append((arm, reward))
            expected = rule.send((arm, reward, late or expected[arm]))
        return agent

    return check


REWARDS = {
    "bernoulli": lambda rng, mean: float(rng.random() < mean),
    "gaussian": lambda rng, mean: rng.normal(mean, 0.3),
    "poisson": lambda rng, mean: float(rng.poisson(3 * mean)),
    "exponential": lambda rng, mean: rng.exponential(mean),
    "unbounded": lambda rng, mean: mean + rng.standard_t(2.1),
}


@pytest.fixture
def follows_rule():
    """Check that every pull maximises `rule(each arm's rewards, t)`, amid feedback out of turn."""

    def check(agent, rule, means, rounds=400):
        agent, rng = interpreted(agent), np.random.default_rng(0)
        history = [[] for _ in means]
        for t in range(rounds):
            scores = np.array(rule([np.array(rewards) for rewards in history], t))
            for arm in agent.act(), agent.act():
                assert scores[arm] == pytest.approx(scores.max(), rel=1e-9, abs=1e-12), t
            if rng.random() < 0.1:
                arm = int(rng.integers(len(means)))
            history[arm].append(REWARDS[agent.family](rng, means[arm]))
            agent.observe(arm, history[arm][-1])
        return agent

    return check


@pytest.fixture
def follows_index(follows_rule):
    """The same for `index(one arm's rewards, t)`, with one pull of each arm first."""

    def check(agent, index, means, rounds=400):
        def rule(history, t):
            return [index(rewards, t) if len(rewards) else np.inf for rewards in history]

        return follows_rule(agent, rule, means, rounds)

    return check


@pytest.fixture
def on_random_coins():
    """The summary row of an agent on Bernoulli arms whose means are drawn from U(0, 1)."""

    def run(agent, n_arms, horizon, runs):
        env = f"Bandit-Bernoulli-v0(n_arms={n_arms}, resample=True)"
        results = gym_bandits.benchmark(
            [env], [agent], horizon=horizon, runs=runs, workers=1, progress=False
        )
        return results.summary().row(0, named=True)

    return run
