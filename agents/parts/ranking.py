"""Lazy index evaluation: finding the largest index without computing most of them.

It serves an index that depends only on its own arm's statistics and never falls as t grows. Time
is cut into epochs, and an arm's index at the epoch's end is an upper bound until its next pull.
The leader keeps its place while its index beats every bound. When it does not, only arms whose
bounds reach the best index so far are evaluated. Arms with equal statistics share a bound and
sit side by side, so a tie among thousands is one evaluation and one uniform draw.
"""

from math import inf, log
from typing import ClassVar, Protocol

import numpy as np

from gym_bandits.core.agent import SHORTEST_LEAP
from gym_bandits.core.checks import Floats, Ints
from gym_bandits.core.seeding import randint
from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.primitives import NAN_INDEX, move, non_negative, not_inlined, unlikely
from gym_bandits.maths.selection import keep_best

MAX_INDEX = 1e300  # stands for an infinite index, leaving room to tell bounds apart
SELECT_COST = 8  # in index evaluations


class Indexed(Protocol):
    """What a ranking reads of its agent."""

    t: int
    counts: Ints
    sums: Floats
    means: Floats
    rng: np.random.Generator
    _lowest_mean: float
    _is_monotone: bool
    _index_is_costly: ClassVar[bool]

    def _index_of(self, arm: int, log_t: float) -> float: ...
    def _index_if(self, arm: int, mean: float, count: float, log_t: float) -> float: ...
    def _arms_are_alike(self, arm: int, other: int) -> bool: ...


@compiled
class Ranking:
    """The leader, and a queue of the other arms by their upper bounds."""

    def __init__(self, n_arms: int) -> None:
        self.leader = 0
        self.rival_bound = inf  # no other arm's index exceeds this before the epoch ends
        # The queue: every arm but the leader, by rising bound.
        self.size = n_arms - 1
        self.arms = np.roll(np.arange(n_arms, dtype=np.uint32), -1)
        self.bounds = np.zeros(n_arms)
        self.bound_of = np.zeros(n_arms)
        # Queued arms that were observed since they took their place.
        self.n_moved = 0
        self.moved = np.zeros(n_arms, np.uint32)
        self.has_moved = np.zeros(n_arms, np.bool_)
        self.epoch_end = -1
        self.epoch_length = 1.0
        self.log_past = 0.0  # ln t of a recent round, and so at most today's
        self.log_end = 0.0
        self.waste = 0  # evaluations that a shorter epoch would have saved
        self.epoch_cost = n_arms
        # The leader is known to beat `rival_bound` while its statistics stay within these.
        self.safe_mean = inf
        self.safe_count = 0.0
        self.next_try = 0  # the round before which a leap is not worth trying again

    def best(self, agent: Indexed) -> int:
        if unlikely(agent.t > self.epoch_end or not self.leader_is_best(agent)):
            self.select(agent)
        return non_negative(self.leader)

    def has_sole_leader(self, agent: Indexed) -> bool:
        """Whether one evaluation shows that the leader beats every other arm. Changes nothing."""
        if agent.t > self.epoch_end:
            return False
        return min(agent._index_of(self.leader, self.log_past), MAX_INDEX) > self.rival_bound

    def hold(self, agent: Indexed, arm: int, limit: int) -> int:
        """The number of rounds for which the arm stays the best even if it pays nothing."""
        count = agent.counts[arm]
        if arm != self.leader or count == 0 or agent.t < self.next_try:
            return 1
        index = agent._index_of(arm, self.log_past)
        # A pull that pays nothing lowers the index by at most about index / count.
        guess = 0.95 * count * (index - self.rival_bound) / index if index > 0 else 0.0
        more = int(min(max(guess, 0.0), limit - 1, self.epoch_end - agent.t))
        while more >= SHORTEST_LEAP:
            worst = agent.sums[arm] / (count + more)
            if agent._index_if(arm, worst, float(count + more), self.log_past) > self.rival_bound:
                return 1 + more
            more //= 2
        self.next_try = agent.t + (4 * SHORTEST_LEAP if agent._index_is_costly else SHORTEST_LEAP)
        return 1

    def invalidate_all(self) -> None:
        """Discard every bound, so that the next `best` recomputes them."""
        self.epoch_end = -1

    def invalidate(self, agent: Indexed, arm: int) -> None:
        if arm == self.leader:
            return
        if not self.has_moved[arm]:
            self.has_moved[arm] = True
            self.moved[self.n_moved] = arm
            self.n_moved += 1
        bound = self.upper_bound(agent, arm)
        if bound > self.rival_bound:
            self.rival_bound, self.safe_mean = bound, inf

    def upper_bound(self, agent: Indexed, arm: int) -> float:
        index = agent._index_of(arm, self.log_end)
        if index != index:
            raise ValueError(NAN_INDEX)
        return min(index, MAX_INDEX)

    def leader_is_best(self, agent: Indexed) -> bool:
        arm = non_negative(self.leader)
        if not (agent._index_is_costly and agent._is_monotone):
            return min(agent._index_of(arm, self.log_past), MAX_INDEX) > self.rival_bound
        if agent.means[arm] >= self.safe_mean and agent.counts[arm] <= self.safe_count:
            return True
        return self.certify_leader(agent)

    def certify_leader(self, agent: Indexed) -> bool:
        """Whether the leader is the best. If so, try to prove that it will stay so for a while."""
        arm = self.leader
        index = min(agent._index_of(arm, self.log_past), MAX_INDEX)
        if index <= self.rival_bound:
            return False
        mean, slack = agent.means[arm], min(index - self.rival_bound, MAX_INDEX) / 3
        count = agent.counts[arm] * (1 + slack / max(index - mean, slack))
        mean = max(mean - slack, agent._lowest_mean)
        if count > 0 and agent._index_if(arm, mean, count, self.log_past) > self.rival_bound:
            self.safe_mean, self.safe_count = mean, count
        return True

    @not_inlined
    def select(self, agent: Indexed) -> None:
        """Put the leader back in the queue, and take out an arm with the largest index."""
        if agent.t > self.epoch_end or self.waste > 2 * self.epoch_cost:
            self.begin_epoch(agent)
        if self.n_moved:
            self.requeue(agent)
        self.insert(agent, self.leader, self.upper_bound(agent, self.leader))
        last = self.size - 1
        first = self.first_tied(last)
        if first > 0 and agent._index_of(self.arms[last], self.log_past) <= self.bounds[first - 1]:
            first, last = self.best_tied(agent)
        place = first if first == last else first + randint(agent.rng, last - first + 1)
        self.leader = self.arms[place]
        self.arms[place] = self.arms[last]
        self.remove(last)
        self.rival_bound = self.bounds[self.size - 1] if self.size else -inf
        self.safe_mean = inf

    def best_tied(self, agent: Indexed) -> tuple[int, int]:
        """The first and last place of a group with the largest index, drawn by group size."""
        self.log_past = log(max(agent.t, 1))
        best = (0, 0), -inf, 0
        last = self.size - 1
        while last >= 0 and self.bounds[last] >= best[1]:
            first = self.first_tied(last)
            index = min(agent._index_of(self.arms[last], self.log_past), MAX_INDEX)
            best = keep_best(agent.rng, best, (first, last), index, last - first + 1)
            self.waste += 1
            last = first - 1
        (first, last), _, tied = best
        self.waste += SELECT_COST if tied == last - first + 1 else 0
        return first, last

    def begin_epoch(self, agent: Indexed) -> None:
        """Recompute every bound, in an epoch whose length balances that cost with the waste."""
        self.epoch_length *= 1.5 if self.waste < self.epoch_cost else 0.6
        self.epoch_length = min(max(self.epoch_length, 1.0), agent.t + 1.0)
        self.epoch_end = agent.t + int(self.epoch_length)
        self.log_past, self.log_end = log(max(agent.t, 1)), log(self.epoch_end)
        queued, self.size = self.size, 0
        self.waste, self.epoch_cost = 0, 2 * SELECT_COST + queued // 4
        move(self.arms, 0, self.moved, 0, queued)
        while self.size < queued:
            self.insert_group(agent, queued)
            self.epoch_cost += 2
        self.n_moved = 0

    def insert_group(self, agent: Indexed, queued: int) -> None:
        """Queue the next arm listed in `moved`, with the like arms that follow it there."""
        first = end = self.size
        while end < queued and agent._arms_are_alike(int(self.moved[end]), int(self.moved[first])):
            end += 1
        arm = int(self.moved[first])
        place = self.insert(agent, arm, self.upper_bound(agent, arm))
        bound = self.bounds[place]
        self.shift(place + 1, end - first - 1)
        for i in range(end - first):
            arm = int(self.moved[first + i])
            self.arms[place + i], self.bounds[place + i] = arm, bound
            self.bound_of[arm], self.has_moved[arm] = bound, False
        self.size = end

    def requeue(self, agent: Indexed) -> None:
        """Give every moved arm its new place. All leave first, so that none is met half-way."""
        for i in range(self.n_moved):
            arm = self.moved[i]
            last = self.place_above(self.bound_of[arm]) - 1
            place = 0
            for other in range(max(self.first_tied(last), 0), last + 1):  # no exit: it vectorises
                place |= other if self.arms[other] == arm else 0
            self.remove(place)
        for i in range(self.n_moved):
            arm = self.moved[i]
            self.insert(agent, int(arm), self.upper_bound(agent, int(arm)))
            self.has_moved[arm] = False
        self.n_moved = 0

    def insert(self, agent: Indexed, arm: int, bound: float) -> int:
        place = self.place_above(bound)
        while place and self.bounds[place - 1] == bound:
            if agent._arms_are_alike(arm, int(self.arms[place - 1])):
                break
            # Only like arms may share a bound. Raise it slightly, by a step that varies with count.
            bound = max(bound, -MAX_INDEX)
            bound += (abs(bound) * 2.0**-51 + 2.0**-1000) * (1 + agent.counts[arm] % 256)
            place = self.place_above(bound)
        self.shift(place, 1)
        self.arms[place], self.bounds[place], self.bound_of[arm] = arm, bound, bound
        self.size += 1
        return place

    def remove(self, place: int) -> None:
        self.shift(place + 1, -1)
        self.size -= 1

    def shift(self, start: int, by: int) -> None:
        """Move the queue's top, from `start` on."""
        if start < self.size and by:
            move(self.arms, start, self.arms, start + by, self.size - start)
            move(self.bounds, start, self.bounds, start + by, self.size - start)

    def place_above(self, bound: float) -> int:
        """The first place whose bound is larger."""
        place, span = 0, self.size
        if span == 0 or self.bounds[span - 1] <= bound:
            return span
        while span > 1:
            half = span // 2
            place += half * (self.bounds[place + half - 1] <= bound)
            span -= half
        return place + int(self.bounds[place] <= bound)

    def first_tied(self, last: int) -> int:
        """The first place with the same bound as `last`."""
        bound = self.bounds[last]
        if last == 0 or self.bounds[last - 1] != bound:
            return last
        first, step = last - 1, 1
        while first >= step and self.bounds[first - step] == bound:
            first, step = first - step, 2 * step
        while step > 1:
            step //= 2
            first -= step * (self.bounds[max(first - step, 0)] == bound and first >= step)
        return first
