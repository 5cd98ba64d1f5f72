"""Forgetting old rewards, for arms that change: a sliding window, a restart or a discount."""

from math import ceil, log, sqrt
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from gym_bandits.agents.base.index import IndexAgent
from gym_bandits.agents.parts.thinning import HOT_MASS
from gym_bandits.core import checks
from gym_bandits.core.agent import RANGES, Agent, Setting
from gym_bandits.core.checks import Floats
from gym_bandits.jit.compiling import compiled
from gym_bandits.maths.posteriors import BetaPosterior
from gym_bandits.maths.special import log_gamma
from gym_bandits.maths.window_means import WindowMeans

MAX_WINDOW = 10**7
MIN_WEIGHT = 1e-100  # a smaller count becomes 0, well before arithmetic on it turns slow


@compiled
class Window:
    """Confines an agent's `counts`, `sums` and `means` to its last `length` observations."""

    def __init__(self, agent: Agent, length: int | None, changes: int) -> None:
        if length is None:
            tuned = 2 * sqrt(agent.horizon * log(agent.horizon) / changes)
            length = max(ceil(tuned), 1)
        self.length = checks.integer("window", length, 1, MAX_WINDOW)
        self.arms = np.full(self.length, -1, np.int32)
        self.rewards = np.zeros(self.length)
        self.oldest = 0
        self.lowest, self.highest = RANGES[agent.family]

    def slide(self, agent: Agent, arm: int, reward: float) -> int:
        """Take in what the agent has just counted. Returns the arm that lost a reward, or −1."""
        place = self.oldest
        expired, lost = int(self.arms[place]), self.rewards[place]
        self.arms[place], self.rewards[place] = arm, reward
        self.oldest = place + 1 if place + 1 < self.length else 0
        if expired >= 0:
            count = agent.counts[expired] - 1
            total = agent.sums[expired] - lost if count else 0.0
            # Rounding could otherwise push the mean out of its range.
            mean = min(max(total / max(count, 1), self.lowest), self.highest)
            agent.counts[expired], agent.sums[expired], agent.means[expired] = count, total, mean
        return expired


class ForgettingIndexAgent(IndexAgent):
    """An index agent whose `learn` may take rewards out of any arm's statistics."""

    _has_opening = False  # an arm can become unplayed again

    def invalidate(self, arm: int) -> None:
        """Report that the arm's statistics have changed."""
        self._lazy_ranking.invalidate(self, arm)

    def clear_arm(self, arm: int) -> None:
        """Make the arm unplayed."""
        self.counts[arm], self.sums[arm], self.means[arm] = 0, 0.0, 0.0
        self._lazy_ranking.invalidate_all()

    def same_clock(self, arm: int, other: int) -> bool:
        """Whether the two arms' indices measure time from the same round."""
        return True

    def _arms_are_alike(self, arm: int, other: int) -> bool:
        return self.same_clock(arm, other) and super()._arms_are_alike(arm, other)


class WindowMeansAgent(ForgettingIndexAgent, search="lazy"):
    """An index agent whose `index` reads only `windows`, which its `__init__` must set."""

    windows: WindowMeans

    def learn(self, arm: int, reward: float) -> None:
        self.windows.add(arm, reward)
        self.invalidate(arm)

    def _arms_are_alike(self, arm: int, other: int) -> bool:
        return self.windows.are_alike(arm, other)


class DiscountedAgent(Agent):
    """An agent whose `counts` and `sums` weigh a reward k observations old by `discount`ᵏ."""

    needs_horizon = True

    def __init__(
        self, n_arms: int, discount: float | None, changes: int, **setting: Unpack[Setting]
    ) -> None:
        self.needs_horizon = discount is None
        super().__init__(n_arms, **setting)
        self.changes = checks.rounds("changes", changes)
        if discount is None:
            discount = 1 - sqrt(min(self.changes / self.horizon, 1)) / 4
        self.discount = checks.number("discount", discount, 0, 1, ends="(]")
        self.counts = np.zeros(self.n_arms)  # type: ignore[assignment]

    def apply_discount(self, counts: NDArray[Any], sums: Floats) -> None:
        for arm in range(self.n_arms):
            count, total = counts[arm] * self.discount, sums[arm] * self.discount
            counts[arm] = count if abs(count) > MIN_WEIGHT else 0.0
            sums[arm] = total if abs(total) > MIN_WEIGHT else 0.0

    def _count_pulls(self, arm: int, pulls: int, total: float) -> None:
        self.apply_discount(self.counts, self.sums)
        super()._count_pulls(arm, pulls, total)


@compiled
class ShortMemoryBeta(BetaPosterior):
    """Beta posteriors whose weights stay small, and may all change in every round."""

    def __init__(self, n_arms: int) -> None:
        super().__init__(n_arms)
        self.latest = 0

    def update(self, arm: int, reward: float, rng: np.random.Generator) -> None:
        super().update(arm, reward, rng)
        self.latest = arm

    def best(self, rng: np.random.Generator) -> int:
        """The arm with the largest draw."""
        # The latest arm often wins again, and a high first draw makes the others cheap.
        best, top = self.latest, self.sample(self.latest, rng)
        for arm in range(len(self.weights)):
            draw = self.draw_above(arm, top, rng) if arm != self.latest else 0.0
            if draw > top:
                best, top = arm, draw
        return best

    def draw_above(self, arm: int, top: float, rng: np.random.Generator) -> float:
        """The arm's draw, which may be replaced by 0 if it is under `top`.

        The density never exceeds weight + 1, so one uniform number rules out most arms.
        """
        upper_bound = self.weights[arm] + 1
        if upper_bound * (1 - top) > HOT_MASS:
            return self.sample(arm, rng)
        uniform = rng.random()
        if not 0 < uniform < upper_bound * (1 - top):
            return 0.0
        shortfall = uniform / upper_bound
        a, b = self.shapes(arm)
        height = (a - 1) * log(1 - shortfall) + (b - 1) * log(shortfall)
        height += log_gamma(a + b) - log_gamma(a) - log_gamma(b)
        return 1 - shortfall if rng.standard_exponential() > log(upper_bound) - height else 0.0
