"""Random selection: the largest score with ties broken uniformly, and draws without replacement."""

from collections.abc import Callable
from math import inf
from typing import TypeVar

import numpy as np

from gym_bandits.core.checks import Floats, Ints
from gym_bandits.core.seeding import randint
from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.primitives import WIDTH, not_inlined, nth_bit, top_of, unlikely

Item = TypeVar("Item")


def argmax(
    score: Callable[[int, float], float], n_arms: int, argument: float, rng: np.random.Generator
) -> int:
    """The arm that maximises the method `score(arm, argument)`, which LLVM vectorises if it can."""
    top, tied, mask = top_of(score, 0, n_arms, argument)
    start = 0
    if unlikely(n_arms > WIDTH):
        start, tied, mask = _best_block(score, n_arms, argument, rng, top, tied, mask)
    return start + (nth_bit(mask, 0) if tied == 1 else nth_bit(mask, randint(rng, tied)))


def _best_block(
    score: Callable[[int, float], float],
    n_arms: int,
    argument: float,
    rng: np.random.Generator,
    top: float,
    tied: int,
    mask: int,
) -> tuple[int, int, int]:
    """Of the blocks of WIDTH arms that reach the top, one drawn by how many of its arms do."""
    best = (0, tied, mask), top, tied
    for start in range(WIDTH, n_arms, WIDTH):
        top, tied, mask = top_of(score, start, n_arms - start, argument)
        best = keep_best(rng, best, (start, tied, mask), top, tied)
    return best[0]


def argmax_by_fraction(scores: Floats | Ints, fraction: float) -> int:
    """Of the arms with the largest score, the one that a number drawn earlier from [0, 1) picks."""
    top, tied = -inf, 0
    for score in scores:
        if score >= top:
            top, tied = score, tied + 1 if score == top else 1
    arm, to_pass = -1, int(fraction * tied)
    while to_pass >= 0:
        arm += 1
        to_pass -= int(scores[arm] == top)
    return arm


def keep_best(
    rng: np.random.Generator, best: tuple[Item, float, int], item: Item, score: float, size: int
) -> tuple[Item, float, int]:
    """The running maximum (item, score, arms tied), after an item that stands for `size` arms."""
    kept, top, tied = best
    if score > top:
        return item, score, size
    if score == top:
        tied += size
        kept = item if wins_tie(rng, size, tied) else kept
    return kept, top, tied


def wins_tie(rng: np.random.Generator, size: int, tied: int) -> bool:
    """Whether the winner among `tied` arms is one of the latest `size`."""
    return rng.random() * tied < size


def draw_next(rng: np.random.Generator, items: Ints, n_left: int) -> int:
    """A random one of the first `n_left` items, which is swapped to the last of those places."""
    swap(items, randint(rng, n_left), n_left - 1)
    return int(items[n_left - 1])


def swap(items: Ints, one: int, other: int) -> None:
    items[one], items[other] = items[other], items[one]


@compiled
class Opening:
    """The first pulls of an agent that must try every arm before its rule applies."""

    def __init__(self, n_arms: int, pulls: int = 1) -> None:
        self.pulls = pulls
        self.level = 0  # every arm has had this many pulls
        self.arms = np.arange(n_arms)
        self.waiting = n_arms  # the first so many of `arms` may have had no more

    def next_arm(self, counts: Ints, rng: np.random.Generator) -> int:
        """A random one of the least pulled arms, or −1 once each has had `pulls`."""
        return self.search(counts, rng) if self.level < self.pulls else -1

    @not_inlined
    def search(self, counts: Ints, rng: np.random.Generator) -> int:
        while self.level < self.pulls:
            place = randint(rng, self.waiting)
            arm = self.arms[place]
            if counts[arm] == self.level:
                return int(arm)
            self.waiting -= 1
            swap(self.arms, place, self.waiting)
            if self.waiting == 0:
                self.level, self.waiting = self.level + 1, len(counts)
        return -1
