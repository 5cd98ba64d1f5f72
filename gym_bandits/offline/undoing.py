"""Keeping a choice that did not count from changing the agent that made it."""

import copy
from typing import Any

from gym_bandits.core.bandit import Bandit
from gym_bandits.core.checks import Floats
from gym_bandits.core.plain import PlainAgentInContext
from gym_bandits.core.prepare_bandit import generators_in, reseed_all
from gym_bandits.errors import UnsuitableError
from gym_bandits.jit.compiling import use_python
from gym_bandits.jit.inspection import is_ours
from gym_bandits.sim.compiled_job import CompiledJob
from gym_bandits.sim.jobs import Job
from gym_bandits.study.storage.identity import identity

TRIAL_ROUNDS = 20


class ChoosesOnCopy:
    """Stands in the loop for an agent. Only the copy whose choice is rewarded lives on."""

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
    """Whether a choice that gets no reward leaves a mark on a user's agent, as a count would.

    Its generators may move on, since that does not change the law of its later choices.
    """
    log: Any = job.bandit
    agent = job.recipe.build(log, 0)
    if all(is_ours(getattr(type(agent), name, type(agent))) for name in ("act", "choose")):
        return False
    player = use_python(agent) if isinstance(job, CompiledJob) else _plain(agent, log)
    for row in range(min(TRIAL_ROUNDS, len(log.arms) - 1)):
        try:
            twin = copy.deepcopy(player)
        except Exception as error:
            raise UnsuitableError(
                f"Replay with contexts must copy the agent, which failed: {error}. Give it a "
                "method __deepcopy__, or keep what cannot be copied outside it."
            ) from error
        _choose(twin, log.contexts[row + 1], 0)
        arm, _ = (_choose(each, log.contexts[row], row + 1) for each in (player, twin))
        if identity(player).digest != identity(twin).digest:
            return True
        player._take_reward(arm, float(log.rewards[row]), 0.0)
    return False


def _plain(agent: Any, log: Bandit) -> PlainAgentInContext:
    return PlainAgentInContext(agent, log.n_arms, log._context_shape or ())


def _choose(player: Any, context: Floats, seed: int) -> int:
    reseed_all(generators_in(player), seed, 0)
    player._show(context, True, True)
    return player._checked_choice()  # type: ignore[no-any-return]
