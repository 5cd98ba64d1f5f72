"""Matching a reward to its pull, for agents that weight it by that pull's probability.

A batch is a run of `act` calls with no `observe` between them. Two patterns are understood:

- Each reward belongs to the latest batch, in any order. Earlier pulls are never observed.
- Every pull is observed, in order, however late.

The first is taken while it fits, and then the second. If neither fits, a reward is accepted only
if all the waiting pulls of its arm had one probability.
"""

from math import nan

import numpy as np

from gym_bandits.errors import InputError
from gym_bandits.jit.compiling import compiled

LONGEST_QUEUE = 4096
_AMBIGUOUS = (
    "This agent weights a reward by the probability that its arm had when it was pulled, and it "
    "cannot tell which pull this reward belongs to. Note agent.probability(arm) after each act(), "
    "and pass it as observe(arm, reward, propensity=...)."
)
RECENT, EARLIER = range(2)  # a waiting pull is of the latest batch, or of an earlier one


@compiled
class PendingPulls:
    def __init__(self, n_arms: int) -> None:
        self.waiting = 0
        self.batch = self.batch_size = self.latest_arm = 0
        self.in_batch = False
        # Each arm's waiting pulls, and their probability, or NaN if they differ in it.
        self.counts = np.zeros((n_arms, 2), np.int64)
        self.chances = np.zeros((n_arms, 2))
        self.last_batch = np.zeros(n_arms, np.int64)
        # All the waiting pulls, oldest first, for as long as rewards come in order.
        self.head = 0
        self.queued_arms = np.zeros(LONGEST_QUEUE, np.int32)
        self.queued_chances = np.zeros(LONGEST_QUEUE)
        # Whether each pattern still fits, and whether a match has depended on it.
        self.by_batch = self.in_order = True
        self.relied_on_batch = self.relied_on_order = False
        self.expects_order = False  # a benchmark with a delay knows the pattern

    def add(self, arm: int, chance: float) -> None:
        if not self.in_batch:
            self.batch, self.batch_size, self.in_batch = self.batch + 1, 0, True
        if self.waiting == 0:
            self.by_batch, self.in_order = not self.expects_order, True
            self.relied_on_batch = self.relied_on_order = False
        self.age(arm)
        self.chances[arm, RECENT] = self.common_chance(arm, RECENT, chance)
        self.counts[arm, RECENT] += 1
        self.in_order = self.in_order and self.waiting < LONGEST_QUEUE
        place = (self.head + self.waiting) % LONGEST_QUEUE
        self.queued_arms[place], self.queued_chances[place] = arm, chance
        self.waiting += 1
        self.batch_size, self.latest_arm = self.batch_size + 1, arm

    def age(self, arm: int) -> None:
        """Count the arm's pulls as earlier ones, if a batch has begun since."""
        if self.last_batch[arm] != self.batch and self.counts[arm, RECENT]:
            self.chances[arm, EARLIER] = self.common_chance(arm, EARLIER, self.chances[arm, RECENT])
            self.counts[arm, EARLIER] += self.counts[arm, RECENT]
            self.counts[arm, RECENT] = 0
        self.last_batch[arm] = self.batch

    def common_chance(self, arm: int, group: int, chance: float) -> float:
        return chance if not self.counts[arm, group] or self.chances[arm, group] == chance else nan

    def claim(self, arm: int, given: float) -> float:
        """The probability of the pull that a reward belongs to, unless it is `given` as above 0.

        It is 0 for an arm that has no waiting pull, as in a log.
        """
        self.age(arm)
        recent, earlier = self.counts[arm, RECENT], self.counts[arm, EARLIER]
        if not (recent or earlier):
            if self.in_batch and self.batch_size == 1:  # the caller pulled another arm instead
                self.counts[self.latest_arm, RECENT] -= 1
                self.waiting -= 1
            self.in_batch = False
            return given
        is_next = bool(self.in_order and self.queued_arms[self.head] == arm)
        chance = given if given > 0 else self.infer(arm, is_next)
        fits_earlier = earlier > 0 and is_next and self.queued_chances[self.head] == chance
        fits_recent = self.chances[arm, RECENT] == chance or (given > 0 and not fits_earlier)
        group = RECENT if not earlier or (recent and fits_recent) else EARLIER
        self.counts[arm, group] -= 1
        self.by_batch = self.by_batch and group == RECENT
        self.in_order, self.in_batch = is_next, False
        self.head, self.waiting = (self.head + 1) % LONGEST_QUEUE, self.waiting - 1
        return chance

    def infer(self, arm: int, is_next: bool) -> float:
        recent = self.counts[arm, RECENT] > 0
        latest = float(self.chances[arm, RECENT if recent else EARLIER])
        only = self.common_chance(arm, EARLIER, latest)
        queued = float(self.queued_chances[self.head])
        if self.by_batch and recent and latest == latest:
            self.relied_on_batch |= latest != (queued if is_next else only)
            return latest
        if is_next and not self.relied_on_batch:
            self.relied_on_order |= queued != only
            return queued
        if self.relied_on_batch or self.relied_on_order or only != only:
            raise InputError(_AMBIGUOUS)
        return only
