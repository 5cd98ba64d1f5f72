"""A coin whose chance of heads never rises, and whose long runs of tails can be skipped."""

from math import log1p

import numpy as np

from gym_bandits.jit.compiling import compiled


@compiled
class Coin:
    def __init__(self) -> None:
        self.bound = 1.0  # the next flip is known to have drawn a number below this

    def flip(self, rng: np.random.Generator, chance: float) -> bool:
        heads = rng.random() * self.bound < chance
        self.bound = 1.0
        return heads

    def skip_tails(self, rng: np.random.Generator, chance: float, limit: int) -> int:
        """Use up the next flips, at most `limit`, that are tails at `chance` and so at any less."""
        wait, rate = rng.standard_exponential(), -log1p(-chance)
        if wait >= rate * limit:
            return limit
        self.bound = chance
        return int(wait / rate)
