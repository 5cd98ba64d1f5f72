import math

import numpy as np
import pytest
from scipy import stats

from gym_bandits.agents.base.randomised import ExponentialWeights
from gym_bandits.agents.parts.sum_tree import SumTree
from gym_bandits.core.seeding import stream
from gym_bandits.jit.compiling import bind, compiled


@compiled
class Drawer:
    def __init__(self, n_arms):
        self.tree, self.rng, self.seen = SumTree(n_arms, 1.0), stream(0, 1), np.zeros(n_arms)

    def set(self, arm, weight):
        self.tree.set(arm, weight)

    def draw(self, times):
        for _ in range(times):
            self.seen[self.tree.draw(self.rng)] += 1


@pytest.mark.parametrize("n_arms", [2, 15, 16, 17, 256, 257, 5000])
@pytest.mark.parametrize("history", ["none", "changes", "collapse"])
def test_draws_follow_the_weights(n_arms, history):
    drawer, weights, rng = Drawer(n_arms), np.ones(n_arms), np.random.default_rng(n_arms)
    change = bind(drawer, "set", int, float)
    if history == "collapse":  # the sums' rounding must not outlive a weight that dwarfed the rest
        change(0, 1e30)
        change(0, 1.0)
    for arm in rng.integers(n_arms, size=2 * n_arms * (history != "none")).tolist():
        weights[arm] = rng.choice([0.0, 0.5, 3.0]) if arm > 1 else 2.0
        change(arm, weights[arm])
    bind(drawer, "draw", int)(400_000)
    assert not drawer.seen[weights == 0].any()
    expected = 400_000 * weights[weights > 0] / weights.sum()
    assert stats.chisquare(drawer.seen[weights > 0], expected).pvalue > 1e-4


@pytest.mark.parametrize("sign", [1, -1])
def test_an_arm_comes_back_from_beyond_the_range_of_floats(sign):
    weights = ExponentialWeights(2, rate=1.0)
    for arm in (0, 1):
        for _ in range(5000):
            weights.add(arm, sign)
    weights.add(0, 1.0)
    assert weights.share(0) == pytest.approx(math.e / (1 + math.e))
