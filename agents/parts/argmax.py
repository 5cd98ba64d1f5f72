"""The arm with the largest score, with ties broken uniformly at random."""

from collections.abc import Callable

import numpy as np

from gym_bandits.core.seeding import randint
from gym_bandits.jit.primitives import WIDTH, nth_bit, rarely, top_of


def argmax(
    score: Callable[[int, float], float], n_arms: int, argument: float, rng: np.random.Generator
) -> int:
    """The arm that maximises the method `score(arm, argument)`, which LLVM vectorises if it can."""
    top, tied, mask = top_of(score, 0, n_arms, argument)
    start = 0
    if rarely(n_arms > WIDTH):
        top, start, tied, mask = _best_stretch(score, n_arms, argument, rng, top, tied, mask)
    return start + nth_bit(mask, 0 if tied == 1 else randint(rng, tied))


def _best_stretch(
    score: Callable[[int, float], float],
    n_arms: int,
    argument: float,
    rng: np.random.Generator,
    top: float,
    tied: int,
    mask: int,
) -> tuple[float, int, int, int]:
    """Of the stretches of WIDTH arms that reach the top, one drawn by how many of its arms do."""
    best, all_tied = (top, 0, tied, mask), tied
    for start in range(WIDTH, n_arms, WIDTH):
        top, tied, mask = top_of(score, start, n_arms - start, argument)
        if top > best[0]:
            best, all_tied = (top, start, tied, mask), tied
        elif top == best[0]:
            all_tied += tied
            if randint(rng, all_tied) < tied:
                best = top, start, tied, mask
    return best
