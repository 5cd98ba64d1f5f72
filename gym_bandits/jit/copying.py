"""Copying and pickling an object so that the copy behaves as the original does.

Python's own copies cut two kinds of link. An array that is a view of another becomes a separate
array, and a lambda that uses `self` goes on using the original. Both are noted, and restored.
"""

import copy
from collections.abc import Callable, Iterator
from types import BuiltinMethodType, CellType, FunctionType, ModuleType
from typing import Any, Self

import numpy as np

from gym_bandits.jit.block import unpack
from gym_bandits.jit.memory import spans_of

_LINKS = "_links_to_restore"
_LEAVES = (int, float, complex, str, bytes, type(None), np.generic)


def reachable(
    root: object, stop: Callable[[Any], bool] = lambda _: False
) -> Iterator[tuple[Any, Any, Any]]:
    """Each owner, key and value in the root's attributes, and in the containers and objects there.

    Numbers and text are left out. Values that meet `stop` are given, but not entered.
    """
    owners, seen = [root], {id(root)}
    for owner in owners:
        for key, value in _entries(owner):
            if not isinstance(value, _LEAVES):
                yield owner, key, value
                if id(value) not in seen and type(value) is not np.ndarray and not stop(value):
                    seen.add(id(value))
                    owners.append(value)


def _entries(owner: Any) -> list[tuple[Any, Any]]:
    if isinstance(owner, list | tuple):  # a long list of numbers is not worth reading
        return [] if len(owner) > 100 and isinstance(owner[0], _LEAVES) else [*enumerate(owner)]
    if isinstance(owner, type | ModuleType | FunctionType):
        return []
    return [*(owner if isinstance(owner, dict) else getattr(owner, "__dict__", {})).items()]


class Copyable:
    """`copy.copy`, `copy.deepcopy` and pickling all give a faithful, separate copy."""

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def __reduce_ex__(self, protocol: Any) -> Any:
        unpack(self)
        return super().__reduce_ex__(protocol)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {_LINKS: _links(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for owner, key, value in vars(self).pop(_LINKS, ()):
            (owner if isinstance(owner, list | dict) else vars(owner))[key] = value


def _links(root: object) -> list[tuple[Any, Any, Any]]:
    """Each owner and key whose value a copy would get wrong, with a stand-in that it gets right."""
    entries = list(reachable(root))
    values = {id(root): root} | {id(value): value for _, _, value in entries}
    stand_ins: dict[int, Any] = {}
    arrays = (v for v in values.values() if type(v) is np.ndarray and not v.dtype.hasobject)
    for span in spans_of(arrays):
        if len(span.arrays) > 1:
            memory = span.bytes().copy()
            stand_ins |= {id(a): _View(a, memory, span.start) for a in span.arrays}
    for key, value in values.items():
        if isinstance(value, BuiltinMethodType) and id(value.__self__) in values:
            stand_ins[key] = _BuiltinMethod(value)
        elif isinstance(value, FunctionType) and _belongs_to(values, value):
            stand_ins[key] = _Closure(value)
    for owner, key, value in reversed(entries):  # inner tuples first
        if isinstance(owner, tuple) and id(value) in stand_ins:
            items = list(stand_ins.get(id(owner), owner))
            items[key] = stand_ins[id(value)]
            stand_ins[id(owner)] = getattr(owner, "_make", tuple)(items)
    return [
        (owner, key, stand_ins[id(value)])
        for owner, key, value in entries
        if id(value) in stand_ins and not isinstance(owner, tuple)
    ]


def _belongs_to(values: dict[int, Any], function: FunctionType) -> bool:
    held = [*(cell.cell_contents for cell in function.__closure__ or ()), *_defaults(function)]
    made_by_owner = ".__init__.<locals>" in function.__qualname__
    return bool(held) and (made_by_owner or any(id(value) in values for value in held))


def _defaults(function: FunctionType) -> tuple[Any, ...]:
    return function.__defaults__ or ()


class _View:
    def __init__(self, array: Any, memory: Any, start: int) -> None:
        offset = array.ctypes.data - start
        self.arguments = array.shape, array.dtype, memory, offset, array.strides

    def __reduce__(self) -> tuple[Any, ...]:
        return np.ndarray, self.arguments


class _BuiltinMethod:
    def __init__(self, method: Any) -> None:
        self.method = method

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self.method.__self__, self.method.__name__)


class _Closure:
    def __init__(self, function: FunctionType) -> None:
        self.function = function

    def __reduce__(self) -> tuple[Any, ...]:
        return copy.copy, (self.function,)  # whatever can pickle a closure keeps its links

    def __deepcopy__(self, memo: dict[int, Any]) -> FunctionType:
        old, cells = self.function, []
        for cell in old.__closure__ or ():
            if id(cell) not in memo:  # two closures may share one
                memo[id(cell)] = CellType()
                memo[id(cell)].cell_contents = copy.deepcopy(cell.cell_contents, memo)
            cells.append(memo[id(cell)])
        defaults = copy.deepcopy(old.__defaults__, memo)
        new = FunctionType(old.__code__, old.__globals__, old.__name__, defaults, tuple(cells))
        new.__kwdefaults__, new.__qualname__ = old.__kwdefaults__, old.__qualname__
        return new
