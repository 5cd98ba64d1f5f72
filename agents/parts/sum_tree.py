"""Weighted sampling in O(log K), from weights that change."""

import numpy as np

from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.primitives import (
    WIDTH,
    add_after,
    count_at_most,
    inlined,
    not_inlined,
    unlikely,
)


@compiled
class SumTree:
    """Draws an arm with probability weight / total.

    The arms are the leaves of a tree with WIDTH children to a node. A node holds the sum of the
    weights before each child, so one vector operation picks a child, or updates them all.
    """

    def __init__(self, n_arms: int, weight: float) -> None:
        self.weights = np.full(n_arms, weight)
        nodes = [-(-n_arms // WIDTH)]
        while nodes[-1] > 1:
            nodes.append(-(-nodes[-1] // WIDTH))
        self.levels = WIDTH * np.cumsum([0, *nodes])  # where each starts, from the leaves up
        self.before = np.zeros(self.levels[-1])
        self.depth, self.last_nodes = len(nodes), np.array(nodes) - 1
        for level in range(self.depth):
            leaves = WIDTH**level * np.arange(WIDTH * nodes[level]).reshape(-1, WIDTH)
            ahead = np.minimum(leaves, n_arms) - leaves[:, :1]
            self.before[self.levels[level] : self.levels[level + 1]] = weight * ahead.ravel()
        self.total = self.peak = weight * n_arms

    @inlined
    def draw(self, rng: np.random.Generator) -> int:
        while True:
            point, place = rng.random() * self.total, 0
            for level in range(self.depth - 1, 0, -1):
                node = self.levels[level] + WIDTH * place
                child = max(count_at_most(self.before, node, point) - 1, 0)
                point -= self.before[node + child]
                place = min(WIDTH * place + child, self.last_nodes[level - 1])
            arm = WIDTH * place + count_at_most(self.before, WIDTH * place, point) - 1
            # Rounding in the sums could point at nothing.
            if not unlikely(arm < 0 or arm >= len(self.weights) or self.weights[arm] == 0):
                return arm

    def set(self, arm: int, weight: float) -> None:
        change = weight - self.weights[arm]
        self.weights[arm] = weight
        add_after(self.before, arm - arm % WIDTH, arm % WIDTH, change)
        if self.depth > 1:
            self.add_above(arm, change)
        self.total += change
        self.peak = max(self.peak, self.total)
        if unlikely(self.total < 0.01 * self.peak):  # the sums' rounding would start to show
            self.add_up()

    @not_inlined
    def add_above(self, arm: int, change: float) -> None:
        for level in range(1, self.depth):
            arm //= WIDTH
            add_after(self.before, self.levels[level] + arm - arm % WIDTH, arm % WIDTH, change)

    def add_up(self) -> None:
        """Recompute the sums from `weights`."""
        for arm in range(len(self.weights)):
            self.before[arm] = self.weights[arm]
        filled = len(self.weights)
        for level in range(self.depth):
            start, end = self.levels[level], self.levels[level + 1]
            for node in range((end - start) // WIDTH):
                self.total = 0.0
                for place in range(WIDTH * node, WIDTH * node + WIDTH):
                    weight = self.before[start + place] if place < filled else 0.0
                    self.before[start + place] = self.total
                    self.total += weight
                if level + 1 < self.depth:
                    self.before[end + node] = self.total
            filled = (end - start) // WIDTH
        self.peak = self.total
