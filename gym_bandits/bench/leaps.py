"""Leaping over stretches in which the agent is sure to pull one Bernoulli arm."""

from typing import Any

import numpy as np

from gym_bandits.bench.loop import PULLS, STOP, STRETCH
from gym_bandits.core.agent import Agent
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.checks import Ints
from gym_bandits.core.compiling import compiled
from gym_bandits.core.maths.binomial import binomial
from gym_bandits.core.primitives import sibling
from gym_bandits.envs.stochastic import Bernoulli


def can_leap(agent: object, bandit: Bandit) -> bool:
    """Only on the word of the agent's own class: a subclass may have changed the rule."""
    promised = vars(type(agent)).get("leaps", False)
    return (
        isinstance(agent, Agent)
        and promised
        and not agent._rescales_rewards
        and type(bandit) is Bernoulli
    )


def leap(agent: Any, bandit: Any, action: int, limit: int) -> int:
    """Pull the chosen arm for as long as the agent holds to it, and return how long that was."""
    pulls: int = agent.hold(action, limit)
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
        self,
        agent: Any,
        bandit: Any,
        lanes: tuple[int, int, int],
        arms: Ints,
        rounds: int,
        control: Ints,
    ) -> None:
        count, agent_words, bandit_words = lanes
        left, active = np.empty(count, np.int64), count
        for lane in range(count):
            left[lane] = rounds
        while active and not control[STOP]:
            done = 0
            for _ in range(STRETCH):
                for lane in range(count):
                    if left[lane]:
                        arms[lane] = sibling(agent, lane * agent_words)._checked_choice()
                for lane in range(count):
                    if left[lane]:
                        player = sibling(agent, lane * agent_words)
                        arena = sibling(bandit, lane * bandit_words)
                        pulls = leap(player, arena, arms[lane], left[lane])
                        left[lane] -= pulls
                        done, active = done + pulls, active - (left[lane] == 0)
                if not active:
                    break
            control[PULLS] += done
