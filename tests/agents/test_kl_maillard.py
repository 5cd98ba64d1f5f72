import numpy as np
from scipy.special import rel_entr, softmax

from gym_bandits.agents import KLMaillard


def chances(counts, sums):
    if not counts.all():
        return (counts == 0) / (counts == 0).sum()
    means = sums / counts
    return softmax(-counts * (rel_entr(means, means.max()) + rel_entr(1 - means, 1 - means.max())))


def naive():
    counts, sums = np.zeros((2, 3))
    while True:
        arm, reward, _ = yield chances(counts, sums)
        counts[arm] += 1
        sums[arm] += reward


def test_follows_the_papers_rule(follows):
    follows(KLMaillard(3, seed=0), naive(), means=(0.6, 0.55, 0.5))


def test_draws_stay_exact_as_the_best_mean_rises_and_falls(pulls_match):
    agent, rng = KLMaillard(20, seed=0), np.random.default_rng(0)
    for level in [0.5, 0.9, 0.1, 0.1, 0.6]:
        for arm in rng.integers(20, size=150):
            agent.observe(arm, float(rng.random() < level))
            agent.act()
            assert agent.means[agent.best] == agent.means.max()
        pulls_match(agent, chances(agent.counts, agent.sums))
