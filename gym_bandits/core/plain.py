"""Any object with `act` and `observe`, behind the interface that the simulator drives."""

import contextlib
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.agent import LEAST_PROPENSITY
from gym_bandits.core.specs import keywords
from gym_bandits.errors import NoProbabilityError
from gym_bandits.jit.inspection import is_ours

OBSERVATION = np.ones(1, np.float32)


class PlainAgent:
    _compiled = False  # so whatever holds one runs as Python

    def __init__(self, agent: Any, n_arms: int) -> None:
        self.agent, self.n_arms = agent, n_arms
        self.obs = OBSERVATION.copy()

    def _checked_choice(self) -> int:
        arm = self.agent.act(self.obs)
        return arm if type(arm) is int and 0 <= arm < self.n_arms else checks.arm(arm, self.n_arms)

    def _propensity_now(self, arm: int) -> float:
        if "weighs" not in vars(self):
            takes_it = "propensity" in keywords(self.agent.observe)[0]
            # An `Agent` that overrides `observe` may use the propensity there.
            uses_it = getattr(self.agent, "_weights_rewards", True) or not is_ours(
                type(self.agent).observe
            )
            self.weighs = takes_it and uses_it and hasattr(self.agent, "probability")
        if self.weighs:
            with contextlib.suppress(NoProbabilityError):
                return max(float(self.agent.probability(arm)), LEAST_PROPENSITY)
        return 0.0

    def _take_reward(self, arm: int, reward: float, propensity: float) -> None:
        if propensity:
            self.agent.observe(arm, reward, propensity=min(propensity, 1.0))
        else:
            self.agent.observe(arm, reward)
