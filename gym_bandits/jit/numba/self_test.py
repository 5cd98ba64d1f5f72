"""A small class that uses each part of the machinery, to show that this Numba can compile ours."""

import numba
import numpy as np

from gym_bandits.jit.block import packed
from gym_bandits.jit.cache import EntryPoint
from gym_bandits.jit.numba.loading import load


class Probe:
    _compiled = True

    def __init__(self) -> None:
        self.total, self.draws = 1.0, np.zeros(1)
        self.rng = np.random.Generator(np.random.SFC64(0))

    def draw(self) -> None:
        self.draws[0] = self.rng.random()

    def play(self) -> float:
        self.draw()
        self.total += float(self.draws[0])
        return self.total


def self_test() -> None:
    """Raises if compiled code cannot be had, or differs from Python."""
    if numba.config.DISABLE_JIT:
        raise RuntimeError("NUMBA_DISABLE_JIT is set")
    ref = packed(Probe())
    if load(EntryPoint(Probe.play, (ref.layout,)))(ref.address) != Probe().play():
        raise RuntimeError("a test of compiled code gave a wrong answer")
