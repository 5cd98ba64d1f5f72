"""The one simulation loop. It runs compiled, or as Python on stand-ins for the agent and bandit.

A stepper plays the rounds up to each checkpoint, and a recorder then writes down what it measures.
"""

from typing import Any

import numpy as np

from gym_bandits.core.checks import Ints
from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.primitives import at_offset, inlined, move, non_negative

# A job and whoever watches it talk through an array of these two.
STOP, PULLS = range(2)
STRETCH = 512  # rounds between two looks at STOP
Lanes = tuple[int, int, int]  # how many runs play side by side; the words of an agent, a bandit


def simulate(
    agent: Any,
    bandit: Any,
    stepper: Any,
    recorder: Any,
    agent_rows: Ints,
    bandit_rows: Ints,
    seeds: Ints,
    checkpoints: Ints,
    control: Ints,
    arms: Ints,
) -> None:
    """Play a run for each row of `seeds`, which holds the bandit's and the agent's.

    Each of the rows is a lane, save the last, which holds the unused object. `agent` and `bandit`
    live in the first lanes. `arms` has room for each row's choice.
    """
    width, agent_words, bandit_words = len(arms) - 1, agent_rows.shape[1], bandit_rows.shape[1]
    for first in range(0, len(seeds), width):
        count, t = min(width, len(seeds) - first), 0
        lanes = count, agent_words, bandit_words
        for lane in range(count):
            move(agent_rows, width * agent_words, agent_rows, lane * agent_words, agent_words)
            move(bandit_rows, width * bandit_words, bandit_rows, lane * bandit_words, bandit_words)
            at_offset(bandit, lane * bandit_words)._begin_episode(int(seeds[first + lane, 0]), 0)
            at_offset(agent, lane * agent_words)._begin_run(int(seeds[first + lane, 1]))
        for place, checkpoint in enumerate(checkpoints):
            stepper.advance(agent, bandit, lanes, arms, checkpoint - t, control)
            if control[STOP]:
                return
            t = checkpoint
            for lane in range(count):
                player = at_offset(agent, lane * agent_words)
                recorder.record(player, at_offset(bandit, lane * bandit_words), first + lane, place)


def simulate_alone(players: Any, seeds: Ints, checkpoints: Any, control: Any) -> None:
    """`simulate` in Python, in one lane. `players` are its first four arguments."""
    rows, arms = np.zeros((2, 0), np.int64), np.zeros(2, np.int64)
    simulate(*players, rows, rows, seeds, checkpoints, control, arms)  # type: ignore[call-arg]


@compiled
class Steps:
    """Round by round."""

    def advance(
        self, agent: Any, bandit: Any, lanes: Lanes, arms: Ints, rounds: int, control: Ints
    ) -> None:
        while rounds and not control[STOP]:
            stretch = min(rounds, STRETCH)
            self.play(agent, bandit, lanes, arms, stretch)
            rounds -= stretch
            control[PULLS] += stretch * lanes[0]

    def play(self, agent: Any, bandit: Any, lanes: Lanes, arms: Ints, rounds: int) -> None:
        if lanes[0] > 1 and agent._is_branch_free():
            step_in_turn(agent, bandit, lanes, arms, rounds)
        else:
            for lane in range(lanes[0]):
                player = at_offset(agent, lane * lanes[1])
                step_alone(player, at_offset(bandit, lane * lanes[2]), rounds)


@compiled
class StepsSortedByReward(Steps):
    """For an agent that skips its work on a reward of 0, at a branch that is hard to predict.

    In each round the runs that were paid nothing learn last, so the processor can predict it.
    """

    def play(self, agent: Any, bandit: Any, lanes: Lanes, arms: Ints, rounds: int) -> None:
        count, agent_words, bandit_words = lanes
        rewards, chances, order = np.empty(count), np.empty(count), np.empty(count, np.uint32)
        for _ in range(rounds):
            choose_in_turn(agent, lanes, arms)
            paid = 0
            for lane in range(count):
                arm = non_negative(arms[lane])
                reward = at_offset(bandit, lane * bandit_words)._play_round(arm)
                rewards[lane] = reward
                chances[lane] = at_offset(agent, lane * agent_words)._propensity_now(arm)
                # Fill the first and the last free place, to avoid a branch. One is overwritten.
                order[non_negative(paid)] = lane
                order[non_negative(count - 1 - lane + paid)] = lane
                paid += reward != 0
            for place in range(count):
                run = order[place]
                player = at_offset(agent, run * agent_words)
                player._take_reward(non_negative(arms[run]), rewards[run], chances[run])


@compiled
class StepsInContext(Steps):
    """Round by round, showing the agent each round's context."""

    def play(self, agent: Any, bandit: Any, lanes: Lanes, arms: Ints, rounds: int) -> None:
        for lane in range(lanes[0]):
            player, arena = at_offset(agent, lane * lanes[1]), at_offset(bandit, lane * lanes[2])
            for _ in range(rounds):
                player._show(arena._shown, False, arena._context_may_differ())
                step_alone(player, arena, 1)


@compiled
class StepsUntilMatched(Steps):
    """Shows a log's rows until the agent chooses as the log did. Other rows pay NaN, and vanish."""

    def play(self, agent: Any, bandit: Any, lanes: Lanes, arms: Ints, rounds: int) -> None:
        for lane in range(lanes[0]):
            player, log = at_offset(agent, lane * lanes[1]), at_offset(bandit, lane * lanes[2])
            matched = 0
            while matched < rounds:
                player._show(log._shown, True, True)  # True: no earlier choice awaits a reward
                arm = player._checked_choice()
                reward = log._play_round(arm)
                if reward == reward:
                    player._take_reward(arm, reward, 0.0)
                    matched += 1


@compiled
class StepsUntilDone:
    """Round by round, until the agent is `done`. Runs differ in length, so it has one lane."""

    def advance(
        self, agent: Any, bandit: Any, lanes: Lanes, arms: Ints, rounds: int, control: Ints
    ) -> None:
        for t in range(rounds):
            if agent.done or control[STOP]:
                return
            step_alone(agent, bandit, 1)
            if t % STRETCH == STRETCH - 1:
                control[PULLS] += STRETCH


@inlined
def choose_in_turn(agent: Any, lanes: Lanes, arms: Ints) -> None:
    for lane in range(lanes[0]):
        arms[lane] = at_offset(agent, lane * lanes[1])._checked_choice()


def step_in_turn(agent: Any, bandit: Any, lanes: Lanes, arms: Ints, rounds: int) -> None:
    """Play several runs in turn, so that the processor overlaps their chains of arithmetic."""
    count, agent_words, bandit_words = lanes
    for _ in range(rounds):
        choose_in_turn(agent, lanes, arms)
        for lane in range(count):
            arm = non_negative(arms[lane])
            reward = at_offset(bandit, lane * bandit_words)._play_round(arm)
            at_offset(agent, lane * agent_words)._take_reward(arm, reward, 0.0)


def step_alone(agent: Any, bandit: Any, rounds: int) -> None:
    choose, pull, take_reward = agent._checked_choice, bandit._play_round, agent._take_reward
    for _ in range(rounds):
        arm = choose()
        take_reward(arm, pull(arm), 0.0)
