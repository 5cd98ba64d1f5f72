"""The arm whose values in [0, 1] have the largest mean under uniformly random weights, exactly.

Each arm's values sit in a binary tree that splits them at their first differing bit, with equal
values in one leaf. A node's share of a Dirichlet(1, …, 1) weight divides between its children by
one Beta draw. So a mean is drawn from the root down, lying within ever closer bounds, and the
drawing stops once the bounds single out an arm. That seldom takes more than a few levels.
"""

import numpy as np

from gym_bandits.jit.compiling import compiled
from gym_bandits.maths.samplers import beta
from gym_bandits.maths.selection import argmax

GRID = 2.0**53  # values are kept as whole multiples of 1 / GRID


@compiled
class DirichletMeans:
    """A tree for each arm. Node `arm` is the arm's root, and starts with the single value 1."""

    def __init__(self, n_arms: int, horizon: int) -> None:
        nodes, leaves = n_arms + 2 * horizon, n_arms + horizon
        self.least = np.full(nodes, int(GRID))
        self.most = np.full(nodes, int(GRID))
        self.counts = np.ones(nodes, np.int32)
        self.left = np.zeros(nodes, np.int32)  # the right child follows it
        self.used = n_arms
        # The draw under way: each mean's bounds, and the nodes whose weight is still undivided.
        self.lower = np.zeros(n_arms)
        self.width = np.zeros(n_arms)
        self.nodes = np.zeros(leaves, np.int32)
        self.owners = np.zeros(leaves, np.int32)
        self.weights = np.zeros(leaves)

    def add(self, arm: int, value: float) -> None:
        node, key = arm, int(value * GRID)
        while True:
            least, most = self.least[node], self.most[node]
            inside, outside = least ^ most, least ^ key
            leaves_node = inside < outside and inside < (inside ^ outside)  # at a higher bit
            if leaves_node:
                self.branch(node, key)
            self.least[node], self.most[node] = min(least, key), max(most, key)
            self.counts[node] += 1
            if leaves_node or least == most:
                return
            node = int(self.left[node]) + int((key ^ most) < (key ^ least))

    def branch(self, node: int, key: int) -> None:
        """Give the node two children: what it held, and a leaf for the key."""
        old = self.used + int(key < self.least[node])
        new = 2 * self.used + 1 - old
        self.least[old], self.most[old] = self.least[node], self.most[node]
        self.counts[old], self.left[old] = self.counts[node], self.left[node]
        self.least[new] = self.most[new] = key
        self.left[node] = self.used
        self.used += 2

    def best(self, rng: np.random.Generator) -> int:
        size = len(self.lower)
        for arm in range(size):
            self.lower[arm], self.width[arm] = self.least[arm], self.spread(arm)
            self.nodes[arm], self.owners[arm], self.weights[arm] = arm, arm, 1.0
        while size:
            size = self.keep_undecided(size)
            for place in range(size):
                self.divide(place, size + place, rng)
            size *= 2
        return argmax(self.lower_bound, len(self.lower), 0.0, rng)

    def lower_bound(self, arm: int, unused: float) -> float:
        return float(self.lower[arm])

    def spread(self, node: int) -> float:
        return float(self.most[node] - self.least[node])

    def keep_undecided(self, size: int) -> int:
        """Keep the nodes that could still change the winner, and return how many they are."""
        best_lower, contenders, kept = 0.0, 0, 0
        for arm in range(len(self.lower)):
            best_lower = max(best_lower, self.lower[arm])
        for arm in range(len(self.lower)):
            contenders += int(self.lower[arm] + self.width[arm] >= best_lower)
        for place in range(size if contenders > 1 else 0):
            node, arm = int(self.nodes[place]), int(self.owners[place])
            if self.spread(node) > 0 and self.lower[arm] + self.width[arm] >= best_lower:
                self.nodes[kept], self.owners[kept] = node, arm
                self.weights[kept] = self.weights[place]
                kept += 1
        return kept

    def divide(self, place: int, spare: int, rng: np.random.Generator) -> None:
        node, arm, weight = int(self.nodes[place]), self.owners[place], self.weights[place]
        left = int(self.left[node])
        moved = weight * beta(rng, float(self.counts[left + 1]), float(self.counts[left]))
        self.nodes[place], self.weights[place] = left, weight - moved
        self.nodes[spare], self.weights[spare], self.owners[spare] = left + 1, moved, arm
        self.lower[arm] += moved * (self.least[left + 1] - self.least[left])
        remaining = (weight - moved) * self.spread(left) + moved * self.spread(left + 1)
        self.width[arm] = max(self.width[arm] - weight * self.spread(node) + remaining, 0.0)
