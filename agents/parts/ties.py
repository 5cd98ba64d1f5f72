"""The probabilities of a rule that draws at random only among equals."""

from collections.abc import Callable
from math import inf

import numpy as np

from gym_bandits.core.checks import Floats, Ints
from gym_bandits.jit.primitives import NAN_INDEX, WIDTH, top_of
from gym_bandits.maths.selection import Opening

Score = Callable[[int, float], float]


def among_largest(scores: Floats) -> Floats:
    """1, split evenly among the largest scores."""
    top, tied = -inf, 0
    for score in scores:
        if score >= top:
            top, tied = score, tied + 1 if score == top else 1
        elif score != score:
            raise ValueError(NAN_INDEX)
    chances = np.empty(len(scores))
    for arm in range(len(scores)):
        chances[arm] = 1 / tied if scores[arm] == top else 0.0
    return chances


def argmax_chances(score: Score, n_arms: int, argument: float) -> Floats:
    """Each arm's chance of being what `argmax` returns."""
    scores = np.empty(n_arms)
    for arm in range(n_arms):
        scores[arm] = score(arm, argument)
    return among_largest(scores)


def argmax_chance(score: Score, n_arms: int, argument: float, arm: int) -> float:
    """One of `argmax_chances`, from vector operations and with no array."""
    best, ties, is_best = -inf, 0, False
    for start in range(0, n_arms, WIDTH):
        top, tied, mask = top_of(score, start, n_arms - start, argument)
        is_here = start <= arm < start + WIDTH and mask >> (arm - start) & 1 == 1
        if top > best:
            best, ties, is_best = top, tied, is_here
        elif top == best:
            ties, is_best = ties + tied, is_best or is_here
    return 1 / ties if is_best else 0.0


def with_exploration(chances: Floats, epsilon: float) -> Floats:
    """Change the chances to those of pulling any arm with probability ε."""
    for arm in range(len(chances)):
        chances[arm] = epsilon / len(chances) + (1 - epsilon) * chances[arm]
    return chances


def is_opening(opening: Opening, counts: Ints) -> bool:
    """Whether `opening.next_arm` would return an arm."""
    if opening.level < opening.pulls:
        for place in range(_n_candidates(opening)):
            if counts[opening.arms[place]] < opening.pulls:
                return True
    return False


def opening_chances(opening: Opening, counts: Ints) -> Floats:
    """Each arm's chance of being what `opening.next_arm` returns."""
    scores = np.full(len(counts), -inf)
    for place in range(_n_candidates(opening)):
        scores[opening.arms[place]] = -counts[opening.arms[place]]
    return among_largest(scores)


def _n_candidates(opening: Opening) -> int:
    """In its last pass an opening never returns to an arm, even if a restart has cleared that."""
    return opening.waiting if opening.level == opening.pulls - 1 else len(opening.arms)
