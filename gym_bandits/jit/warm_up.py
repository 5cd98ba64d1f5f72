"""Starting our own classes as Python, so that a small job never waits for the compiler.

They give the same bits either way, so the moment of the change cannot show in a result. A user's
class may round differently, so it is always compiled at once.
"""

import functools
import os
import threading
import time
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_bandits.jit.block import closes_arrays, unpack
from gym_bandits.jit.cache import EntryPoint
from gym_bandits.jit.layout import Layout
from gym_bandits.jit.native import is_cached, is_compiler_loaded

# The time in Python after which it pays to import Numba and load the code, or else to compile it.
SECONDS_TO_LOAD, SECONDS_TO_COMPILE = 0.15, 0.5
SECONDS_TO_COPY = 2e-4  # each episode in Python starts with a deep copy
_spent: dict[tuple[Layout, ...], list[float]] = {}  # in a list, so that allowances can share it
_thread = threading.local()


def seconds_so_far() -> float:
    """How long this thread has run classes as Python while they warmed up."""
    return getattr(_thread, "seconds", 0.0)


class Allowance:
    """The time for which objects of some types may still run as Python in this process."""

    def __init__(self, entry: EntryPoint) -> None:
        self.entry, self.limit = entry, SECONDS_TO_LOAD
        if entry.layouts not in _spent:
            _spent[entry.layouts] = [0.0 if entry.is_built_in else inf]
        self.spent = _spent[entry.layouts]

    def spend(self, seconds: float) -> bool:
        """Whether any is left."""
        spent = self.spent[0] + seconds
        if spent < inf:
            _thread.seconds = seconds_so_far() + seconds
        is_due = spent > SECONDS_TO_LOAD or is_compiler_loaded()
        if self.limit == SECONDS_TO_LOAD and spent < inf and is_due:
            self.limit = 0.0 if is_cached(self.entry) else SECONDS_TO_COMPILE
        self.spent[0] = spent if spent < self.limit else inf
        return spent < self.limit


def allowance_for(entry: EntryPoint) -> Allowance | None:
    """None if the entry point's objects are to run compiled from now on."""
    at_once = (os.environ.get(name, "") for name in ("GYM_BANDITS_COMPILE", "NUMBA_DISABLE_JIT"))
    if set(at_once) - {"", "0"} or not _numpy_rounds_alike():
        return None
    allowance = Allowance(entry)
    return allowance if allowance.spend(SECONDS_TO_COPY) else None


@functools.cache
def _numpy_rounds_alike() -> bool:
    """On some processors NumPy's samplers fuse a product and a sum, and Numba's never do."""
    whole, in_steps = (np.random.default_rng(0) for _ in range(2))
    return all(whole.normal(0.1, 0.3) == 0.1 + 0.3 * in_steps.standard_normal() for _ in range(50))


def can_warm_up(obj: object, layout: Layout) -> bool:
    # An agent inside it would change over by itself, in the middle of a call.
    if any(hasattr(part.cls, "_bound_names") for part in layout.with_parts()[1:]):
        return False
    # An unpickled array may lie in a `bytes`, and NumPy would then refuse to open it again.
    bases = (getattr(array.base, "base", array.base) for array in _arrays_to_close(obj, layout))
    return bytes not in map(type, bases)


def _arrays_to_close(obj: object, layout: Layout) -> list[NDArray[Any]]:
    """Views come last, since they can be opened only after their bases."""
    fields = layout.fields if closes_arrays(layout.cls) else ()
    values = (vars(obj)[field.name] for field in fields)
    return sorted((v for v in values if type(v) is np.ndarray), key=lambda v: v.base is not None)


class WarmingMethod:
    """A `LazyMethod`'s value while it runs as Python. Its arrays are open only during a call."""

    __slots__ = ("allowance", "arrays", "method", "name", "obj")  # no __dict__ for a copy to walk

    def __init__(self, obj: object, name: str, method: Any, allowance: Allowance) -> None:
        self.obj, self.name, self.method, self.allowance = obj, name, method, allowance
        self.arrays = _arrays_to_close(obj, allowance.entry.layouts[0])
        self._set_open(False)

    def __call__(self, *arguments: Any) -> Any:
        if vars(self.obj).get(self.name) is not self:  # the caller kept it past the change
            return getattr(self.obj, self.name)(*arguments)
        start = time.perf_counter()
        self._set_open(True)
        try:
            with np.errstate(all="ignore"):
                return self.method(*arguments)
        finally:
            self._set_open(False)
            if not self.allowance.spend(time.perf_counter() - start):
                unpack(self.obj)  # and so its methods are bound anew

    def _set_open(self, is_open: bool) -> None:
        for array in self.arrays:
            array.setflags(write=is_open)
