"""Forgetting old rewards, for arms that change: a sliding window, or a discount."""

from math import ceil, log, sqrt
from typing import Unpack

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.agent import RANGES, Agent, Setting
from gym_bandits.jit.compiling import compiled

MAX_WINDOW = 10**7
FORGOTTEN = 1e-100  # a smaller count becomes 0, well before arithmetic on it turns slow


def expected_changes(changes: int) -> int:
    return checks.integer("changes", changes, 1, checks.MAX_HORIZON)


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
        """Take in what the agent has just tallied. Returns the arm that lost a reward, or −1."""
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


class DiscountedAgent(Agent):
    """Its `counts` and `sums` weigh a reward seen k observations ago by `discount` to the k."""

    needs_horizon = True

    def __init__(
        self, n_arms: int, discount: float | None, changes: int, **setting: Unpack[Setting]
    ) -> None:
        self.needs_horizon = discount is None
        super().__init__(n_arms, **setting)
        self.changes = expected_changes(changes)
        if discount is None:
            discount = 1 - sqrt(min(self.changes / self.horizon, 1)) / 4
        self.discount = checks.number("discount", discount, 0, 1, ends="(]")
        self.counts = np.zeros(self.n_arms)  # type: ignore[assignment]

    def faded(self, weight: float) -> float:
        weight *= self.discount
        return weight if abs(weight) > FORGOTTEN else 0.0

    def _count_pulls(self, arm: int, pulls: int, total: float) -> None:
        for other in range(self.n_arms):
            self.counts[other] = self.faded(self.counts[other])
            self.sums[other] = self.faded(self.sums[other])
        super()._count_pulls(arm, pulls, total)
