"""The rewards that a preset learns from."""

from collections.abc import Callable
from math import inf
from typing import Any, SupportsFloat

import gymnasium as gym

from gym_bandits.core.checks import Floats


class UnitRewards(gym.RewardWrapper[Any, Any]):
    """Maps the least and greatest rewards so far to 0 and 1, so that units do not matter.

    DQN needs this most: its Huber loss estimates a mean only while errors stay below 1.
    """

    stored: Callable[[], Floats]  # the learner's past rewards, rewritten when the range widens
    low, high = inf, -inf

    def reward(self, reward: SupportsFloat) -> float:
        reward = float(reward)
        low, high = min(self.low, reward), max(self.high, reward)
        if (low, high) != (self.low, self.high) and low < high:
            stored = self.stored()
            stored *= (self.high - self.low) / (high - low)
            stored += (self.low - low) / (high - low)
        self.low, self.high = low, high
        return (reward - low) / (high - low) if low < high else 0.5
