"""Two draws that agents' authors need. Both work in compiled methods and in plain Python."""

from math import inf
from typing import Any

import numpy as np

from gym_bandits.core.seeding import randint


def weighted_draw(weights: Any, rng: np.random.Generator) -> int:
    """A place in `weights`, drawn in proportion to its weight. They need not sum to 1.

    >>> weighted_draw([0.0, 3.0, 0.0], np.random.default_rng(0))
    1
    """
    total, least = 0.0, 0.0
    for weight in weights:
        total, least = total + float(weight), min(least, float(weight))
    if least < 0 or not 0 < total < inf:
        raise ValueError("weighted_draw needs finite weights, none below 0 and not all 0.")
    point, last = rng.random() * total, 0
    for place in range(len(weights)):
        if weights[place] > 0:
            point, last = point - float(weights[place]), place
            if point < 0:
                break
    return last


def random_argmax(values: Any, rng: np.random.Generator) -> int:
    """The place of the largest value. Ties are broken uniformly at random.

    >>> random_argmax([0.2, 0.9, 0.5], np.random.default_rng(0))
    1
    """
    if len(values) == 0:
        raise ValueError("random_argmax needs at least one value.")
    best, top, tied = 0, values[0], 0
    for place in range(len(values)):
        if values[place] > top:
            best, top, tied = place, values[place], 1
        elif values[place] == top:
            tied += 1
        elif not values[place] < top:
            raise ValueError("random_argmax was given a NaN. Look for 0/0.")
    to_pass = randint(rng, tied) if tied > 1 else 0
    while to_pass:
        best += 1
        to_pass -= int(values[best] == top)
    return best
