"""Finding the smallest of IMED's indices without computing most of them.

An index never falls as the best mean rises. So fix a floor a little under the best mean: until the
best mean drops through it, an arm's index at the floor is a lower bound. A binary tree holds the
bounds, and a search visits only the branches that could win. Arms with equal statistics are
counted together, so a tie among thousands is one evaluation. The floor affects only the speed.
"""

from math import exp, inf, sqrt
from typing import Protocol

import numpy as np

from gym_bandits.core.agent import SHORTEST_LEAP
from gym_bandits.core.checks import Floats, Ints
from gym_bandits.core.seeding import randint
from gym_bandits.jit.compiling import compiled
from gym_bandits.maths.exponential_families import ExponentialFamily
from gym_bandits.maths.selection import keep_best

MAX_INDEX = 1e300  # above the winning index, which is at most ln n
LOG_MOST_PULLS = 40.0


class MeanIndexed(Protocol):
    """What a tournament tree reads of its agent."""

    n_arms: int
    counts: Ints
    means: Floats
    kl: ExponentialFamily
    rng: np.random.Generator

    def index(self, arm: int, best_mean: float) -> float: ...


@compiled
class Tournament:
    def __init__(self, n_arms: int) -> None:
        self.leader = 0  # its leaf is brought up to date only by a search
        self.safe_mean = inf
        self.safe_count = 0.0
        self.floor = inf  # infinite until the first search
        self.margin = 0.5  # from the best mean down to the floor, in standard errors
        self.waste = 0  # evaluations that a higher floor might have saved
        # Node i has children 2i and 2i + 1, and arm a is node n_arms + a. Over a node's arms:
        self.bounds = np.zeros(2 * n_arms)  # the least bound,
        self.best_arms = np.arange(-n_arms, n_arms)  # an arm that has it,
        self.ties = np.ones(2 * n_arms, np.int64)  # the size of that arm's group of like arms,
        self.others = np.full(2 * n_arms, inf)  # the least bound outside the group,
        self.tops = np.zeros(2 * n_arms)  # and the best mean.
        self.pending = np.zeros(n_arms.bit_length() + 2, np.int64)

    def leader_stays(self, mean: float, count: float) -> bool:
        """Whether the leader surely wins with this mean or more and this count or less.

        The answer holds until another arm is observed.
        """
        return mean >= self.safe_mean and count <= self.safe_count

    def hold(self, total: float, count: float, limit: int) -> int:
        """The rounds for which the leader, with this total and count, stays if it pays nothing."""
        most = min(self.safe_count, total / self.safe_mean if self.safe_mean > 0 else inf)
        more = int(min(most - count - 1, limit - 1))
        return 1 + more if more >= SHORTEST_LEAP else 1

    def invalidate(self, agent: MeanIndexed, arm: int) -> None:
        if arm != self.leader and self.floor < inf:
            self.update(agent, arm)
            self.safe_mean = inf

    def select(self, agent: MeanIndexed) -> int:
        """An arm with the smallest index. Every arm must have been pulled."""
        if self.floor < inf:
            self.update(agent, self.leader)
        if self.tops[1] < self.floor or self.waste > 2 * agent.n_arms:
            self.move_floor(agent)
        winner = self.random_member(agent, self.best_group(agent))
        self.waste += winner == self.leader
        self.leader = winner
        self.certify_leader(agent.n_arms)
        return winner

    def certify_leader(self, n_arms: int) -> None:
        """Find the leader's safe mean and count. While its mean is the best, its index is ln n."""
        node, bound, mean = n_arms + self.leader, LOG_MOST_PULLS, self.floor
        while node > 1:
            bound, mean = min(bound, self.bounds[node ^ 1]), max(mean, self.tops[node ^ 1])
            node >>= 1
        self.safe_mean, self.safe_count = mean, exp(bound) * (1 - 1e-13)

    def best_group(self, agent: MeanIndexed) -> int:
        """A node whose group has the smallest index, drawn by group size."""
        best = 1, -MAX_INDEX, 0
        cutoff, index, evaluated = MAX_INDEX, inf, -1
        self.pending[0], n_pending = 1, 1
        while n_pending:
            n_pending -= 1
            node = self.pending[n_pending]
            if self.bounds[node] > cutoff:
                continue
            arm = self.best_arms[node]
            if evaluated < 0 or not _alike(agent, arm, evaluated):
                self.waste += evaluated >= 0
                index, evaluated = agent.index(arm, float(self.tops[1])), arm
                cutoff = min(cutoff, index)
            if self.others[node] <= cutoff:
                first = 2 * node + (self.best_arms[2 * node] != arm)
                self.pending[n_pending], self.pending[n_pending + 1] = first ^ 1, first
                n_pending += 2
            else:
                best = keep_best(agent.rng, best, node, -index, self.ties[node])
        return best[0]

    def random_member(self, agent: MeanIndexed, node: int) -> int:
        """A random arm of the node's group."""
        place = randint(agent.rng, self.ties[node]) if self.ties[node] > 1 else 0
        while self.ties[node] > 1:
            left = 2 * node
            on_left = self.ties[left] if self.same_group(agent, left, node) else 0
            node, place = (left, place) if place < on_left else (left + 1, place - on_left)
        return int(self.best_arms[node])

    def move_floor(self, agent: MeanIndexed) -> None:
        """Recompute every bound, with a margin that balances falls through it against waste."""
        fell = self.tops[1] < self.floor
        self.margin = min(1.5 * self.margin, 8.0) if fell else max(0.6 * self.margin, 1e-3)
        top = 0
        for arm in range(agent.n_arms):
            top = arm if agent.means[arm] > agent.means[top] else top
        mean = float(agent.means[top])
        error = sqrt(agent.kl.variance(mean) / agent.counts[top])
        self.floor, self.waste = mean - self.margin * error, 0
        for arm in range(agent.n_arms):
            self.set_leaf(agent, arm)
        for node in range(agent.n_arms - 1, 0, -1):
            self.merge(agent, node)

    def update(self, agent: MeanIndexed, arm: int) -> None:
        self.set_leaf(agent, arm)
        node = (agent.n_arms + arm) >> 1
        while node:
            self.merge(agent, node)
            node >>= 1

    def set_leaf(self, agent: MeanIndexed, arm: int) -> None:
        leaf = agent.n_arms + arm
        self.bounds[leaf], self.tops[leaf] = agent.index(arm, self.floor), agent.means[arm]

    def merge(self, agent: MeanIndexed, node: int) -> None:
        low = 2 * node + int(self.bounds[2 * node + 1] < self.bounds[2 * node])
        high = low ^ 1
        ties, other = self.ties[low], self.bounds[high]
        if self.same_group(agent, low, high):
            ties, other = ties + self.ties[high], self.others[high]
        self.bounds[node], self.best_arms[node] = self.bounds[low], self.best_arms[low]
        self.ties[node], self.others[node] = ties, min(self.others[low], other)
        self.tops[node] = max(self.tops[low], self.tops[high])

    def same_group(self, agent: MeanIndexed, node: int, other: int) -> bool:
        if self.bounds[node] != self.bounds[other]:
            return False
        return _alike(agent, self.best_arms[node], self.best_arms[other])


def _alike(agent: MeanIndexed, arm: int, other: int) -> bool:
    return bool(agent.counts[arm] == agent.counts[other] and agent.means[arm] == agent.means[other])
