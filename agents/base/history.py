"""Keeping every reward, in memory that grows with T + K."""

from typing import Unpack

import numpy as np

from gym_bandits.core.agent import Agent, Setting
from gym_bandits.errors import InputError
from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.primitives import move, rarely

MAX_HISTORY = 5_000_000


class HistoryAgent(Agent):
    """Reserves room for `horizon` rewards, and refuses any more."""

    needs_horizon = True

    def __init__(self, n_arms: int, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, **setting)
        if self.horizon > MAX_HISTORY:
            raise InputError(
                f"{type(self).__name__} keeps every reward, so its horizon must be at most "
                f"{MAX_HISTORY:,}, not {self.horizon:,}. Shorten it, or use thompson."
            )

    def _take_reward(self, arm: int, reward: float, propensity: float) -> None:
        if rarely(self.t >= self.horizon):
            raise InputError(
                "This agent keeps every reward, and has room for no more than its horizon. "
                "Build it with a larger horizon=."
            )
        super()._take_reward(arm, reward, propensity)


@compiled
class RunningTotals:
    """Each arm's total after 0, 1, 2, … rewards, side by side in one pool.

    An arm that fills its room moves to one twice the size, so all its rooms together are at most
    four times its count.
    """

    def __init__(self, n_arms: int, horizon: int) -> None:
        self.pool = np.zeros(2 * n_arms + 4 * horizon)
        self.starts = 2 * np.arange(n_arms)
        self.used = 2 * n_arms

    def append(self, arm: int, count: int, total: float) -> None:
        if rarely(count > 1 and count & (count - 1) == 0):
            move(self.pool, self.starts[arm], self.pool, self.used, count)
            self.starts[arm] = self.used
            self.used += 2 * count
        self.pool[self.starts[arm] + count] = total

    def after(self, arm: int, count: int) -> float:
        return float(self.pool[self.starts[arm] + count])
