"""Leaping over stretches in which the agent is sure to pull one Bernoulli arm."""

import contextlib
from math import inf
from typing import Any

import numpy as np

from gym_bandits.core.bandit import Bandit
from gym_bandits.core.checks import Ints
from gym_bandits.envs.models.stochastic import Bernoulli
from gym_bandits.errors import LOG
from gym_bandits.jit import trial
from gym_bandits.jit.compiling import compiled, interpreted
from gym_bandits.jit.inspection import is_ours
from gym_bandits.jit.native import working_time
from gym_bandits.jit.primitives import at_offset
from gym_bandits.maths.samplers import binomial
from gym_bandits.sim.loop import PULLS, STOP, STRETCH, Lanes


def can_leap(agent: Any, bandit: Bandit) -> bool:
    """Whether the agent's own class sets `leaps`, and the pair allows it. A user's is checked."""
    cls = type(agent)
    if not vars(cls).get("leaps") or agent._rescales_rewards or type(bandit) is not Bernoulli:
        return False
    if reason := None if is_ours(cls) else leap_obstacle(agent):
        LOG.warning(f"{cls.__name__} plays round by round: {reason}")
    return reason is None


def leap_obstacle(agent: Any) -> str | None:
    """Why a user's `hold` and `receive_many` are not to be trusted, if they are not."""
    cls, rng = type(agent), np.random.default_rng(0)
    for rule, shortcut in (("choose", "hold"), ("learn", "receive_many")):
        first = next(base for base in cls.__mro__ if {rule, shortcut} & vars(base).keys())
        if not is_ours(first) and shortcut not in vars(first):
            return f"it has its own {rule}(), but no {shortcut}() to match."
    agent, deadline = interpreted(agent), working_time() + trial.SECONDS
    with trial.quietly(), contextlib.suppress(Exception):  # its real run will report any fault
        while agent.t < min(agent.horizon or inf, 100_000) and working_time() < deadline:
            arm = agent._checked_choice()
            is_due = agent.t % 64 == 0 or agent.t & (agent.t - 1) == 0
            if is_due and (reason := _broken_hold(agent, arm)):
                return reason
            agent._take_reward(arm, float(rng.random() < (0.9 if arm == 0 else 0.3)), 0.0)
    return None


def _broken_hold(agent: Any, arm: int) -> str | None:
    """Play the promised rounds one by one, with the worst rewards and with the best."""
    pulls = interpreted(agent).hold(arm, 100)
    for reward in (0.0, 1.0) if pulls > 1 else ():
        stepped, leapt = interpreted(agent), interpreted(agent)
        for done in range(pulls):
            if done and stepped._checked_choice() != arm:
                return f"hold() promised {pulls} pulls of one arm, but it left after {done}."
            stepped._take_reward(arm, reward, 0.0)
        leapt.receive_many(arm, pulls, reward * pulls)
        for name, value in vars(stepped).items():
            is_own = name[0] != "_" and isinstance(value, int | float | np.ndarray)
            if is_own and not np.allclose(value, vars(leapt)[name], equal_nan=True):
                return f"receive_many() leaves another self.{name} than learn() does."
    return None


def leap(agent: Any, bandit: Any, action: int, limit: int) -> int:
    """Pull the chosen arm for as long as the agent holds to it, and return how long that was."""
    pulls: int = agent.hold(action, limit)
    if not 1 <= pulls <= limit:
        raise ValueError("hold() must return a number of rounds from 1 to limit, not", pulls)
    if pulls == 1:
        agent._take_reward(action, bandit._play_round(action), 0.0)
    else:
        arm = int(bandit._arm_of_action[action])
        successes = float(binomial(bandit.rng, pulls, bandit.means[arm]))
        bandit._count_pulls(arm, pulls, successes)
        agent.receive_many(action, pulls, successes)
    return pulls


@compiled
class Leaps:
    """In place of `loop.Steps`. Each lane leaps at its own pace, up to the same round."""

    def advance(
        self, agent: Any, bandit: Any, lanes: Lanes, arms: Ints, rounds: int, control: Ints
    ) -> None:
        count, agent_words, bandit_words = lanes
        left, active = np.full(count, rounds), count
        while active and not control[STOP]:
            done = 0
            for _ in range(STRETCH):
                for lane in range(count):
                    if left[lane]:
                        arms[lane] = at_offset(agent, lane * agent_words)._checked_choice()
                for lane in range(count):
                    if left[lane]:
                        player = at_offset(agent, lane * agent_words)
                        arena = at_offset(bandit, lane * bandit_words)
                        pulls = leap(player, arena, arms[lane], left[lane])
                        left[lane] -= pulls
                        done, active = done + pulls, active - (left[lane] == 0)
                if not active:
                    break
            control[PULLS] += done
