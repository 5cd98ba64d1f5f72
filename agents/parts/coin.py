"""A coin that draws once for each head, and whose long runs of tails can be skipped.

The first head comes when the chance of nothing but tails, a product, falls under one uniform draw.
That gives every flip its own chance, whatever the chances are.
"""

from math import log1p

import numpy as np

from gym_bandits.jit.compiling import compiled


@compiled
class Coin:
    def __init__(self) -> None:
        self.draw = 2.0  # over 1 if the next flip must draw for itself
        self.all_tails = 1.0  # the chance of the tails since then
        self.bound = 1.0  # that flip is known to draw a number below this

    def flip(self, rng: np.random.Generator, chance: float) -> bool:
        self.all_tails *= 1 - chance
        return self.all_tails <= self.draw and self.settle(rng, chance)

    def settle(self, rng: np.random.Generator, chance: float) -> bool:
        """Whether a flip that may be heads is."""
        heads = self.draw <= 1 or rng.random() * self.bound < chance
        self.draw, self.all_tails, self.bound = rng.random(), 1.0, 1.0
        return heads

    def skip_tails(self, rng: np.random.Generator, chance: float, limit: int) -> int:
        """Use up the next flips, at most `limit`, that are tails at `chance` and so at any less."""
        wait, rate = rng.standard_exponential(), -log1p(-chance)
        if wait >= rate * limit:
            return limit
        self.draw, self.bound = 2.0, chance
        return int(wait / rate)
