"""Any object with `act` and `observe`, behind the interface that the simulator drives."""

import contextlib
import math
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.agent import LEAST_PROPENSITY, Agent
from gym_bandits.core.checks import Floats
from gym_bandits.core.specs import keywords
from gym_bandits.errors import NoProbabilityError, UnsuitableError
from gym_bandits.jit.inspection import is_ours, python_function, reads_arguments

OBSERVATION = np.ones(1, np.float32)


class PlainAgent:
    _compiled = False  # so whatever holds one runs as Python

    def __init__(self, agent: Any, n_arms: int) -> None:
        self.agent, self.n_arms = agent, n_arms
        self.obs: Any = OBSERVATION.copy()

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
        if self.weighs and not math.isnan(chance := self.probability(arm)):
            return max(chance, LEAST_PROPENSITY)
        return 0.0

    def probability(self, arm: int) -> float:
        """NaN if the agent has no formula for it."""
        with contextlib.suppress(NoProbabilityError):
            return float(self.agent.probability(arm))
        return math.nan

    def _take_reward(self, arm: int, reward: float, propensity: float) -> None:
        if propensity:
            self.agent.observe(arm, reward, propensity=min(propensity, 1.0))
        else:
            self.agent.observe(arm, reward)


class PlainAgentInContext(PlainAgent):
    """Each observation is a new array. `observe` gets it too, if it names `context`."""

    def __init__(self, agent: Any, n_arms: int, context_shape: tuple[int, ...]) -> None:
        super().__init__(agent, n_arms)
        self.context_shape, self.takes_context = context_shape, takes_context(agent)

    def _show(self, values: Floats, is_recalled: bool, may_differ: bool) -> None:
        self.obs = values.reshape(self.context_shape).copy()

    def _take_reward(self, arm: int, reward: float, propensity: float) -> None:
        more: dict[str, Any] = {"context": self.obs} if self.takes_context else {}
        if propensity:
            more["propensity"] = min(propensity, 1.0)
        self.agent.observe(arm, reward, **more)


def takes_context(agent: Any) -> bool:
    return "context" in keywords(agent.observe)[0]


def check_needs_no_context(label: str, agent: Any) -> None:
    context = keywords(agent.observe)[0].get("context")
    if context and context.default is context.empty:
        raise UnsuitableError(
            f"{label} needs contexts in observe(), and this environment shows none. Choose one "
            "that does, such as Bandit-Contextual-v0, or write context=None there."
        )


def check_takes_late_contexts(label: str, agent: Any) -> None:
    """Refuse an agent that would pair a late reward with the latest context."""
    act = python_function(type(agent).act)
    if isinstance(agent, Agent) and act is Agent.act:
        return
    # `Agent.observe` names the context, but drops it.
    takes_it = takes_context(agent) and type(agent).observe is not Agent.observe
    if not takes_it and (act is None or reads_arguments(act)):
        raise UnsuitableError(
            f"{label} reads the observation, but with delay= or batch= a reward belongs to an "
            "earlier one. Write observe(self, arm, reward, context=None), and it is passed in."
        )
