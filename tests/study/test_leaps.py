"""Leaping has the distribution of stepping."""

import copy

import numpy as np
import pytest
from scipy import stats

from gym_bandits import benchmark, compiled
from gym_bandits.agents import UCB1
from gym_bandits.core.registry import AGENTS
from gym_bandits.jit.compiling import interpreted

COVERED = ["ucb1", "kl-ucb", "imed", "moss", "decaying-epsilon-greedy(c=0.3, d=0.2)", "thompson"]
INSTANCES = {"apart": [0.9, 0.6, 0.3], "close": [0.5, 0.47], "rare": [0.06, 0.01, 0.02]}


def record(agent, means, horizon, runs, leap, **options):
    env = ("Bandit-Bernoulli-v0", {"means": means, "shuffle": True})
    options |= {"horizon": horizon, "runs": runs, "seed": int(leap), "leap": leap}
    return benchmark([env], [agent], progress=False, **options).records[0]


def smallest_p_value(one, other):
    """Over each arm's pulls, the total reward, and the upper tail of regret half-way and last."""
    samples = [(one.pulls[:, arm], other.pulls[:, arm]) for arm in range(one.pulls.shape[1])]
    samples.append((one.curve("reward")[:, -1], other.curve("reward")[:, -1]))
    values = [stats.ks_2samp(*pair, method="asymp").pvalue for pair in samples]
    for checkpoint in (len(one.t) // 2, -1):
        regrets = [side.curve("regret")[:, checkpoint].round(6) for side in (one, other)]
        cut = np.quantile(np.concatenate(regrets), 0.95)
        table = [[np.sum(side > cut), np.sum(side <= cut)] for side in regrets]
        values.append(stats.fisher_exact(table).pvalue)
    return min(values)


def sample(agent, instance, leap):
    return record(agent, INSTANCES[instance], 30_000, 1000, leap, checkpoints=[7777, 15_001])


@pytest.mark.parametrize("agent", COVERED)
@pytest.mark.parametrize("instance", INSTANCES)
def test_leaping_cannot_be_told_from_stepping(agent, instance):
    stepped, leapt = sample(agent, instance, False), sample(agent, instance, True)
    assert leapt.leap and not stepped.leap
    assert smallest_p_value(stepped, leapt) > 1e-4  # about 100 tests in all


@compiled
class Reckless(UCB1):
    grows_with = UCB1.grows_with
    leaps = True

    def __init__(self, n_arms, stretch, **setting):
        super().__init__(n_arms, **setting)
        self.stretch = stretch

    def hold(self, arm, limit):
        sure = super().hold(arm, limit)
        return min(sure * self.stretch, limit) if sure > 1 else 1


def test_a_leap_made_too_long_is_caught(monkeypatch):
    monkeypatch.setattr("gym_bandits.sim.leaps.leap_obstacle", lambda agent: None)
    reckless = sample((Reckless, {"stretch": 300}), "apart", True)
    assert smallest_p_value(sample("ucb1", "apart", False), reckless) < 1e-4


@pytest.mark.parametrize("name", ["ucb1", "kl-ucb", "moss", "imed"])
@pytest.mark.parametrize("reward", [0.0, 1.0])
def test_an_arm_that_is_held_is_one_that_stepping_would_pull(name, reward):
    """A leap that is only a little too long shows here, where no two-sample test could see it."""
    agent = interpreted(AGENTS.find(name)(3, horizon=20_000, seed=0))
    rng, held = np.random.default_rng(0), 0
    for t in range(12_000):
        arm = agent.act()
        if t % 100 == 0:
            twin = copy.deepcopy(agent)
            rounds = twin.hold(arm, 500)
            held += rounds - 1
            for _ in range(rounds - 1):
                twin.observe(arm, reward)
                assert twin.act() == arm
        agent.observe(arm, float(rng.random() < INSTANCES["apart"][arm]))
    assert held > 300


@pytest.mark.parametrize("agent", ["ucb1", "thompson"])
def test_counts_and_checkpoints_are_exact_at_a_trillion_rounds(agent):
    marks = [10**9 + 7, 10**12 - 1]
    run = record(agent, [0.75, 0.25], 10**12, 1, True, checkpoints=marks)
    assert run.t.tolist() == [*marks, 10**12] and run.pulls.sum() == 10**12
    assert (run.curve("optimal_pulls") + 2 * run.curve("regret") == run.t).all()
    assert abs(run.curve("reward")[0, -1] - 0.75e12) < 4 * np.sqrt(0.75 * 0.25e12)


def test_results_do_not_depend_on_the_workers():
    one, two = (record("ucb1", [0.9, 0.6], 10**6, 37, True, workers=n) for n in (1, 2))
    assert np.array_equal(one.curves, two.curves)


def test_others_run_round_by_round():
    class Subclass(UCB1):
        pass

    for agent in ("exp3", Subclass):
        assert not record(agent, [0.9, 0.6], 100, 1, True).leap
