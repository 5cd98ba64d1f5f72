"""Any object with `act` and `observe`, behind the interface that the simulator drives."""

from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.agent import Agent
from gym_bandits.core.compiling import is_compiled
from gym_bandits.core.specs import keywords

OBSERVATION = np.ones(1, np.float32)


class Plain:
    _compiled = False  # so whatever holds one runs as Python

    def __init__(self, agent: Any, n_arms: int) -> None:
        self.agent, self.n_arms = agent, n_arms
        self.obs = OBSERVATION.copy()

    def _checked_choice(self) -> int:
        arm = self.agent.act(self.obs)
        return arm if type(arm) is int and 0 <= arm < self.n_arms else checks.arm(arm, self.n_arms)

    def probability(self, arm: int) -> float:
        if "weighs" not in vars(self):
            takes_it = "propensity" in keywords(self.agent.observe)[0]
            self.weighs = takes_it and hasattr(self.agent, "probability")
        return float(self.agent.probability(arm)) if self.weighs else 0.0

    def _take_reward(self, arm: int, reward: float, propensity: float) -> None:
        if propensity:
            self.agent.observe(arm, reward, propensity=min(propensity, 1.0))
        else:
            self.agent.observe(arm, reward)


def runs_compiled(agent: object) -> bool:
    """Whether compiled code may call `next_arm` and `receive` in place of `act` and `observe`."""
    cls = type(agent)
    standard = issubclass(cls, Agent) and (cls.act, cls.observe) == (Agent.act, Agent.observe)
    return standard and is_compiled(agent)
