"""Expected regret on small problems, by following the probability of every state.

A bound is too loose to expose a slightly wrong agent. These values are not.
"""

from collections import defaultdict
from math import comb, exp

import numpy as np


def exact_exp3_regret(gamma: float, horizon: int) -> float:
    """The regret on arms that pay 1 and 0, where the weights depend only on the first's pulls.

    >>> exact_exp3_regret(0.1, 1)
    0.5
    """
    chance, log_ratio = np.empty(horizon), 0.0
    for pulls in range(horizon):
        chance[pulls] = (1 - gamma) / (1 + exp(-log_ratio)) + gamma / 2
        log_ratio += gamma / (2 * chance[pulls])
    law, regret = np.eye(1, horizon)[0], 0.0  # of the first arm's pulls so far
    for _ in range(horizon):
        regret += float(law @ (1 - chance))
        law = law * (1 - chance) + np.roll(law * chance, 1)
    return regret


def exact_thompson_regret(means: tuple[float, float], horizon: int) -> float:
    """The regret on two Bernoulli arms, where the state is each arm's successes and failures."""
    law, regret = {(0, 0, 0, 0): 1.0}, 0.0
    for _ in range(horizon):
        after: dict[tuple[int, int, int, int], float] = defaultdict(float)
        for (s1, f1, s2, f2), chance in law.items():
            first = chance * _first_draws_higher(s1, f1, s2, f2)
            second = chance - first
            regret += chance * max(means) - first * means[0] - second * means[1]
            after[s1 + 1, f1, s2, f2] += first * means[0]
            after[s1, f1 + 1, s2, f2] += first * (1 - means[0])
            after[s1, f1, s2 + 1, f2] += second * means[1]
            after[s1, f1, s2, f2 + 1] += second * (1 - means[1])
        law = after
    return regret


def _first_draws_higher(s1: int, f1: int, s2: int, f2: int) -> float:
    """An arm's draw is the (s + 1)th smallest of s + f + 1 uniform numbers. The first arm's is
    higher if at most s1 of the s1 + s2 + 1 smallest of both arms' numbers are its own."""
    n1, n2, smallest = s1 + f1 + 1, s2 + f2 + 1, s1 + s2 + 1
    ways = sum(comb(n1, own) * comb(n2, smallest - own) for own in range(s1 + 1))
    return ways / comb(n1 + n2, smallest)
