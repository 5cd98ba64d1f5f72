"""Private states for the global random generators, from which SB3 draws."""

import importlib.util
import random
import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np


class GlobalGenerator(NamedTuple):
    seed: Callable[[int], Any]
    get: Callable[[], Any]
    put: Callable[[Any], Any]

    def __deepcopy__(self, memo: object) -> Self:
        return self


def global_generators() -> dict[str, GlobalGenerator]:
    """Those of Python, NumPy and, if it has been imported, Torch."""
    numpy_state = partial(np.random.get_state, legacy=False)
    found = {
        "random": GlobalGenerator(random.seed, random.getstate, random.setstate),
        "np.random": GlobalGenerator(np.random.seed, numpy_state, np.random.set_state),
    }
    if torch := sys.modules.get("torch"):
        cpu = torch.default_generator
        found["torch"] = GlobalGenerator(cpu.manual_seed, cpu.get_state, cpu.set_state)
    return found


def seed_each(generators: Iterable[GlobalGenerator], seed: int) -> None:
    for generator in generators:
        generator.seed(seed % 2**32)  # NumPy's takes no more bits


class PrivateRandomness:
    """Inside `with`, Python's, NumPy's and Torch's global generators run on this object's states.

    Each block continues where the last one stopped. The states outside it do not change.
    """

    def __init__(self, seed: int, uses_torch: bool = True) -> None:
        # Imported now, because a learner that imported it later would find it unseeded.
        if uses_torch and importlib.util.find_spec("torch"):
            importlib.import_module("torch")
        self._generators = list(global_generators().values())
        self._others = [generator.get() for generator in self._generators]
        with self:
            seed_each(self._generators, seed)

    def swap(self, *_: object) -> None:
        for place, generator in enumerate(self._generators):
            state, self._others[place] = self._others[place], generator.get()
            generator.put(state)

    __enter__ = __exit__ = swap
