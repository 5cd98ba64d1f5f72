"""Recording every pull: a recorder whose checkpoints are the rounds 0, 1, …, and what it reads."""

import contextlib
import copy
import operator
from collections.abc import Sequence
from math import nan
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.checks import Floats, Ints
from gym_bandits.errors import InputError
from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.primitives import move
from gym_bandits.sim.recorders import Recorder, column


class WatchError(InputError):
    """The fault is the caller's, and not the agent's."""


@compiled
class LatestPull:
    """Stands between the loop and an agent, and keeps its latest pull."""

    def __init__(self, agent: Any) -> None:
        self.agent = agent
        self.arm, self.reward, self.propensity = 0, 0.0, nan

    def _begin_run(self, seed: int) -> None:
        self.agent._begin_run(seed)

    def _is_branch_free(self) -> bool:
        return False

    def _show(self, values: Floats, is_recalled: bool, may_differ: bool) -> None:
        self.agent._show(values, is_recalled, may_differ)

    def _checked_choice(self) -> Any:
        self.arm = self.agent._checked_choice()
        return self.arm

    def _take_reward(self, arm: int, reward: float, propensity: float) -> None:
        self.reward = reward
        self.agent._take_reward(arm, reward, propensity)


@compiled
class LatestPullAndPropensity(LatestPull):
    """A class of its own, so that a trace without propensities does not compile them."""

    def _checked_choice(self) -> Any:
        arm = super()._checked_choice()
        self.propensity = self.agent.probability(arm)
        return arm


class WatchedPull(LatestPull):
    """Also appends to `seen` what each path of attributes leads to, just after the choice."""

    def __init__(self, agent: Any, asks_probability: bool, seen: dict[str, list[Any]]) -> None:
        super().__init__(agent)
        self.asks_probability, self.seen, self.watched = asks_probability, seen, agent
        while hasattr(self.watched, "_checked_choice") and not hasattr(self.watched, "act"):
            self.watched = self.watched.agent  # past the simulator's own stand-ins

    def _checked_choice(self) -> Any:
        arm = super()._checked_choice()
        if self.asks_probability:
            self.propensity = self.agent.probability(arm)
        for path, values in self.seen.items():
            values.append(_snapshot(read_path(self.watched, path)))
        return arm


def read_path(agent: object, path: str) -> Any:
    try:
        value = operator.attrgetter(path)(agent)
        return value() if callable(value) else value
    except Exception as error:
        if type(error) is not AttributeError or error.name not in path.split("."):
            reason = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            raise WatchError(f"Cannot watch {path}: {reason}") from error
        known = {*dir(error.obj), *getattr(copy.copy(error.obj), "__dict__", ())}
        public = sorted(name for name in known if name[0] != "_")
        raise WatchError(*checks.unknown("attribute to watch:", error.name, public).args) from None


def _snapshot(value: Any) -> Any:
    """A copy that a column can hold: a number, an array of numbers or of text, or else text."""
    if hasattr(value, "detach"):  # a tensor
        value = value.detach().cpu().numpy()
    if isinstance(value, np.ndarray | Sequence) and not isinstance(value, str):
        with contextlib.suppress(TypeError, ValueError):  # objects, or rows of several lengths
            array = np.array(value)
            keeps_type = array.dtype.kind not in ("O" if isinstance(value, np.ndarray) else "iO")
            return (array if keeps_type else array.astype(float))[()]
    return value if isinstance(value, np.number | np.bool_ | int | float | None) else str(value)


@compiled
class Pulls(Recorder):
    """At checkpoint t: the pull of round t, and the context and the means of round t + 1."""

    reads_agent = True
    arm = column("int32", per="checkpoint")
    reward = column(per="checkpoint")
    propensity = column(per="checkpoint")
    regret = column(per="checkpoint")
    dynamic_regret = column(per="checkpoint")

    def __init__(
        self, seeds: Ints, checkpoints: int, n_arms: int, context_size: int, keeps_means: bool
    ) -> None:
        super().__init__(seeds, checkpoints, n_arms)
        self.context = np.zeros((len(seeds), checkpoints, context_size))
        self.means = np.zeros((len(seeds), checkpoints, n_arms * keeps_means))

    def record(self, agent: Any, bandit: Any, run: int, checkpoint: int) -> None:
        super().record(agent, bandit, run, checkpoint)
        at = run, checkpoint
        self.arm[at], self.reward[at] = agent.arm, agent.reward
        self.propensity[at] = agent.propensity
        self.regret[at], self.dynamic_regret[at], _ = bandit._bound_regrets()
        if self.means.shape[2]:
            means = bandit._coming_means()
            for action in range(bandit.n_arms):
                self.means[run, checkpoint, action] = means[bandit._arm_of_action[action]]


@compiled
class PullsInContext(Pulls):
    def record(self, agent: Any, bandit: Any, run: int, checkpoint: int) -> None:
        super().record(agent, bandit, run, checkpoint)
        move(bandit._shown, 0, self.context[run, checkpoint], 0, self.context.shape[2])
