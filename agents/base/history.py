"""Keeping every reward, in memory that grows with T + K."""

from typing import Unpack

import numpy as np

from gym_bandits.agents.parts.dirichlet import DirichletMeans
from gym_bandits.agents.parts.thinning import ThinnedSampler
from gym_bandits.core import checks
from gym_bandits.core.agent import Agent, Setting
from gym_bandits.errors import InputError
from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.primitives import move, unlikely
from gym_bandits.maths.posteriors import BetaPosterior
from gym_bandits.maths.selection import Opening

MAX_HISTORY = 5_000_000


class HistoryAgent(Agent):
    """Reserves room for `horizon` rewards, and refuses any more."""

    needs_horizon = True

    def __init__(self, n_arms: int, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, **setting)
        checks.within_limit(self, "rounds", self.horizon, MAX_HISTORY, "thompson")

    def _take_reward(self, arm: int, reward: float, propensity: float) -> None:
        if unlikely(self.t >= self.horizon):
            raise InputError(
                "This agent keeps every reward, and has room for no more than its horizon. "
                "Build it with a larger horizon=."
            )
        super()._take_reward(arm, reward, propensity)


@compiled
class RunningTotals:
    """Each arm's total after 0, 1, 2, … rewards, side by side in one pool.

    An arm that fills its segment moves to one twice the size, so all its segments together are at
    most four times its count.
    """

    def __init__(self, n_arms: int, horizon: int) -> None:
        self.pool = np.zeros(2 * n_arms + 4 * horizon)
        self.starts = 2 * np.arange(n_arms)
        self.used = 2 * n_arms

    def append(self, arm: int, count: int, total: float) -> None:
        if unlikely(count > 1 and count & (count - 1) == 0):
            move(self.pool, self.starts[arm], self.pool, self.used, count)
            self.starts[arm] = self.used
            self.used += 2 * count
        self.pool[self.starts[arm] + count] = total

    def after(self, arm: int, count: int) -> float:
        return float(self.pool[self.starts[arm] + count])


@compiled
class DirichletAverages:
    """Each arm's rewards and one more of 1, averaged with weights from Dirichlet(1, …, 1)."""

    def __init__(self, n_arms: int, horizon: int) -> None:
        self.histories = DirichletMeans(n_arms, horizon)
        self.n_below_one = np.zeros(n_arms, np.int64)
        self.all_ones = Opening(n_arms)
        # While every reward is 0 or 1, an average is Beta(ones + 1, zeros), which is far cheaper.
        self.binary = True
        self.posterior = BetaPosterior(n_arms)
        self.posterior.weights -= 1
        self.sampler = ThinnedSampler(n_arms)

    def best(self, rng: np.random.Generator) -> int:
        """The arm with the largest average, under fresh weights."""
        # An arm whose rewards are all 1 has the average 1, whatever the weights.
        arm = self.all_ones.next_arm(self.n_below_one, rng)
        if arm >= 0:
            return arm
        if self.binary:
            return self.sampler.best(self.posterior, rng)
        return self.histories.best(rng)

    def add(self, arm: int, reward: float) -> None:
        self.histories.add(arm, reward)
        self.n_below_one[arm] += int(reward < 1)
        self.binary = self.binary and reward * (1 - reward) == 0
        if self.binary:
            self.posterior.add(arm, 1, reward)
            self.sampler.invalidate(self.posterior, arm)
