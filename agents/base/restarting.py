"""Starting afresh when arms change, and the forced pulls that let an agent notice a change."""

from math import exp, log
from typing import Unpack

import numpy as np

from gym_bandits.agents.base.forgetting import ForgettingIndexAgent
from gym_bandits.agents.base.index import Arm
from gym_bandits.core.agent import Setting
from gym_bandits.core.checks import Floats
from gym_bandits.core.seeding import randint
from gym_bandits.jit.compiling import compiled
from gym_bandits.maths.selection import swap

NEVER = 2**62


def log_since(log_t: float, start: int) -> float:
    """ln(t − start), and at least 0."""
    return log(max(round(exp(log_t)) - start, 1)) if start > 0 else log_t


class RestartingAgent(ForgettingIndexAgent):
    """An index agent that can `restart` an arm: clear its rewards, and set its `clock` to 0."""

    def __init__(self, n_arms: int, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, **setting)
        self.restarts = 0
        self.restarted_at = np.zeros(self.n_arms, np.int64)

    def restart(self, arm: int) -> None:
        self.clear_arm(arm)
        self.restarted_at[arm] = self.t

    def clock(self, arm: Arm, log_t: float) -> float:
        """The logarithm of the number of rewards, from all arms, since this arm's restart."""
        return log_since(log_t, self.restarted_at[arm.number])

    def same_clock(self, arm: int, other: int) -> bool:
        return bool(self.counts[arm] == 0 or self.restarted_at[arm] == self.restarted_at[other])


@compiled
class Sweep:
    """One pull of each arm, in random order, at the start of every `period` pulls.

    It counts pulls, not rewards, so late rewards do not make it repeat an arm.
    """

    def __init__(self, n_arms: int, period: int) -> None:
        self.period = period
        self.arms = np.arange(n_arms)
        self.latest_place, self.latest_t = 0, -1  # of the latest pull
        self.postpone()

    def postpone(self) -> None:
        """Begin a period without a sweep. After a restart, every arm is pulled anyway."""
        self.place = -self.period  # negative between sweeps

    def next_arm(self, t: int, rng: np.random.Generator) -> int:
        """The next pull's arm, or −1 between sweeps."""
        place, n_arms = self.place, len(self.arms)
        self.latest_place, self.latest_t = place, t
        self.place = place + 1 if place + 1 < n_arms else n_arms - self.period
        if place < 0:
            return -1
        swap(self.arms, place, place + randint(rng, n_arms - place))
        return int(self.arms[place])

    def place_at(self, t: int) -> int:
        """The latest pull's place in the sweep. Once a reward has come, the next pull's."""
        return self.latest_place if self.latest_t == t else self.place

    def chances(self, place: int) -> Floats:
        chances = np.zeros(len(self.arms))
        for arm in self.arms[place:]:
            chances[arm] = 1 / (len(self.arms) - place)
        return chances


class SweepingAgent(RestartingAgent):
    """Pulls the largest index, except during a sweep. Its `__init__` must set `sweep`."""

    sweep: Sweep

    def choose(self) -> int:
        arm = self.sweep.next_arm(self.t, self.rng)
        return arm if arm >= 0 else super().choose()

    def _rule_probabilities(self) -> Floats:
        place = self.sweep.place_at(self.t)
        return self.sweep.chances(place) if place >= 0 else super()._rule_probabilities()
