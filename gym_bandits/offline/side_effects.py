"""In a replay with contexts, most choices do not count, and must not change the agent.

Copying an agent for each row is slow, and most only store their latest context, which is harmless.
So one is copied only if its code or a short trial shows that choosing has side effects.
"""

import copy
from itertools import chain
from typing import Any

from gym_bandits.core.bandit import Bandit
from gym_bandits.core.checks import Floats
from gym_bandits.core.plain import PlainAgentInContext
from gym_bandits.core.prepare_bandit import generators_in, reseed_all
from gym_bandits.core.probabilities.inheritance import methods_reached
from gym_bandits.errors import UnsuitableError
from gym_bandits.jit.compiling import use_python
from gym_bandits.jit.inspection import is_ours, users_functions, users_methods, uses_in
from gym_bandits.sim.compiled_job import CompiledJob
from gym_bandits.sim.jobs import Job
from gym_bandits.study.storage.identity import identity

TRIAL_ROUNDS = 1024


class ChoosesOnCopy:
    """Makes each choice on a copy of the agent, and keeps the copy only if it gets a reward."""

    def __init__(self, player: Any) -> None:
        self.kept = self.chooser = player

    def _show(self, values: Floats, is_recalled: bool, may_differ: bool) -> None:
        self.chooser = copy.deepcopy(self.kept)
        self.chooser._show(values, is_recalled, may_differ)

    def _checked_choice(self) -> int:
        return self.chooser._checked_choice()  # type: ignore[no-any-return]

    def _take_reward(self, arm: int, reward: float, propensity: float) -> None:
        self.kept = self.chooser
        self.kept._take_reward(arm, reward, propensity)


def choosing_changes_it(job: Job) -> bool:
    """Whether a choice that gets no reward changes a user's agent, as counting it would.

    Its generators may move on, since that does not change the law of its later choices.
    """
    log: Any = job.bandit
    agent = job.recipe.build(log, 0)
    is_built_in = all(
        is_ours(getattr(type(agent), name, type(agent))) for name in ("act", "choose")
    )
    if is_built_in and not users_methods(type(agent), but=("__init__", "learn", "observe", "fit")):
        return False
    player = use_python(agent) if isinstance(job, CompiledJob) else _plain(agent, log)
    twin = _copy(player)
    try:
        return _updates_an_attribute(type(agent)) or _differ_in_trial(player, twin, log)
    except Exception:  # the extra choices may be the cause. If not, its runs will report it
        return True


def _differ_in_trial(player: Any, twin: Any, log: Any) -> bool:
    """Play two copies alike, but for one more choice of the twin's in each round."""
    rounds = min(TRIAL_ROUNDS, log.horizon, len(log.arms) - 1)
    for t in range(1, rounds + 1):
        _choose(twin, log.contexts[t], 0)
        arm, twins_arm = (_choose(each, log.contexts[t - 1], t) for each in (player, twin))
        is_due = t.bit_count() == 1 or t == rounds  # comparing whole states is slow
        if arm != twins_arm or (is_due and identity(player).digest != identity(twin).digest):
            return True
        for each in (player, twin):
            each._take_reward(arm, float(log.rewards[t - 1]), 0.0)
    return False


def _updates_an_attribute(cls: type) -> bool:
    """Whether choosing reads an attribute and then assigns it, which may begin after the trial."""
    for function in users_functions(chain(*methods_reached(cls, {"act", "choose"}).values())):
        uses = [use for use in uses_in([function]) if use.on_self]
        first = {use.name: use for use in reversed(uses)}
        if any(use.assigns and not first[use.name].assigns for use in uses):
            return True
    return False


def _copy(player: Any) -> Any:
    try:
        return copy.deepcopy(player)
    except Exception as error:
        raise UnsuitableError(
            f"Replay with contexts must copy the agent, which failed: {error}. Give it a "
            "method __deepcopy__, or keep what cannot be copied outside it."
        ) from error


def _plain(agent: Any, log: Bandit) -> PlainAgentInContext:
    return PlainAgentInContext(agent, log.n_arms, log._context_shape or ())


def _choose(player: Any, context: Floats, seed: int) -> int:
    reseed_all(generators_in(player), seed, 0)
    player._show(context, True, True)
    return player._checked_choice()  # type: ignore[no-any-return]
