"""The simulation loop, compiled. Python's jobs use `step_alone` and `note` as they stand."""

from typing import Any

import numpy as np

from gym_bandits.core.checks import Floats, Ints
from gym_bandits.core.compiling import compiled
from gym_bandits.core.primitives import move, sibling

# A job and whoever watches it talk through an array of these two.
STOP, PULLS = range(2)
STRETCH = 512  # rounds between two looks at STOP


def step(agent: Any, bandit: Any, lanes: tuple[int, int, int], arms: Ints, rounds: int) -> None:
    """Play several runs in turn, so that the processor overlaps their chains of arithmetic."""
    count, agent_words, bandit_words = lanes
    for _ in range(rounds):
        for lane in range(count):
            arms[lane] = sibling(agent, lane * agent_words)._checked_choice()
        for lane in range(count):
            arm = arms[lane] & 0x7FFFFFFF  # shows the compiler that it is not negative
            reward = sibling(bandit, lane * bandit_words)._play_round(arm)
            sibling(agent, lane * agent_words)._take_reward(arm, reward, 0.0)


@compiled
class Steps:
    """Round by round."""

    def advance(
        self,
        agent: Any,
        bandit: Any,
        lanes: tuple[int, int, int],
        arms: Ints,
        rounds: int,
        control: Ints,
    ) -> None:
        while rounds and not control[STOP]:
            stretch = min(rounds, STRETCH)
            if lanes[0] > 1 and agent._is_branch_free():
                step(agent, bandit, lanes, arms, stretch)
            else:
                for lane in range(lanes[0]):
                    player = sibling(agent, lane * lanes[1])
                    step_alone(player, sibling(bandit, lane * lanes[2]), stretch)
            rounds -= stretch
            control[PULLS] += stretch * lanes[0]


def step_alone(agent: Any, bandit: Any, rounds: int) -> None:
    next_arm, pull, receive = agent._checked_choice, bandit._play_round, agent._take_reward
    for _ in range(rounds):
        arm = next_arm()
        receive(arm, pull(arm), 0.0)


def note(bandit: Any, curves: Floats, pulls: Ints, run: int, checkpoint: int) -> None:
    """Write down where a run stands, in the order of `results.record.CURVES`."""
    regret, dynamic_regret, optimal_pulls = bandit._regrets()
    curves[0, run, checkpoint], curves[1, run, checkpoint] = regret, dynamic_regret
    curves[2, run, checkpoint], curves[3, run, checkpoint] = bandit._reward_so_far, optimal_pulls
    if checkpoint == curves.shape[2] - 1:
        for arm in range(bandit.n_arms):
            pulls[run, arm] = bandit.counts[arm]


def simulate(
    agent: Any,
    bandit: Any,
    pace: Steps,
    agent_blocks: Ints,
    bandit_blocks: Ints,
    seeds: Ints,
    checkpoints: Ints,
    curves: Floats,
    pulls: Ints,
    control: Ints,
) -> None:
    """Play a run for each row of `seeds`, which holds the bandit's and the agent's.

    A row of the blocks is a lane, save the last, which holds the unused object. `agent` and
    `bandit` live in the first lanes.
    """
    arms = np.empty(len(agent_blocks), np.int64)
    width, agent_words, bandit_words = len(arms) - 1, agent_blocks.shape[1], bandit_blocks.shape[1]
    for first in range(0, len(seeds), width):
        count, t = min(width, len(seeds) - first), 0
        for lane in range(count):
            move(agent_blocks, width * agent_words, agent_blocks, lane * agent_words, agent_words)
            move(
                bandit_blocks,
                width * bandit_words,
                bandit_blocks,
                lane * bandit_words,
                bandit_words,
            )
            sibling(bandit, lane * bandit_words)._begin_episode(seeds[first + lane, 0], 0)
            sibling(agent, lane * agent_words)._begin_run(seeds[first + lane, 1])
        for checkpoint in range(len(checkpoints)):
            lanes, rounds = (count, agent_words, bandit_words), checkpoints[checkpoint] - t
            pace.advance(agent, bandit, lanes, arms, rounds, control)
            if control[STOP]:
                return
            t += rounds
            for lane in range(count):
                note(sibling(bandit, lane * bandit_words), curves, pulls, first + lane, checkpoint)
