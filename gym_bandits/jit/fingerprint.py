"""A hash of all the code that a class or function runs, to tell when it has been edited.

It reads the loaded bytecode, not files, so it also works in a notebook, and is not fooled by a
file saved after it was imported. It follows base classes, globals and closures. It only names
what comes from the standard library or from somebody else's installed package, except for the
base classes and functions that become part of a compiled class's machine code.
"""

import enum
import hashlib
import operator
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from gym_bandits.jit.inspection import globals_in, names_in

_INSTALLED = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_NUMERICAL = ("numba", "numpy", "scipy")  # compiled code runs Numba's version of these, or none
_PLAIN = bool | int | float | complex | str | bytes | range | slice | np.generic | None
# Our classes call these, but only from Python. They hold caches, which are not code.
_NEVER_COMPILED = {
    *(
        f"gym_bandits.jit.{name}"
        for name in ("block", "compiling", "copying", "inspection", "trial")
    ),
    *(
        f"gym_bandits.{name}"
        for name in ("core.ownership", "core.preparing", "agents.base.index_promise")
    ),
}
_BODY = operator.attrgetter("__code__", "__defaults__", "__kwdefaults__")
_ABSENT = object()


def _module_name(value: Any) -> str:
    return str(value.__name__ if isinstance(value, ModuleType) else value.__module__)


def _package(value: Any) -> str:
    return _module_name(value).partition(".")[0]


class _Walk:
    def __init__(self, root: Any) -> None:
        self.compiles = isinstance(root, type) and "_compiled" in vars(root)
        self.own = {"gym_bandits", *map(_package, root.__mro__[:-1] if self.compiles else [root])}
        self.own -= sys.stdlib_module_names
        self.seen: dict[int, Any] = {}
        self.bindings: list[tuple[Mapping[str, Any], str, Any]] = []
        self.sizes: list[tuple[Mapping[str, Any], int]] = []
        self.bodies: list[tuple[FunctionType, tuple[Any, ...]]] = []
        self.mutable = False
        self.digest = hashlib.sha256(repr(list(self.describe(root))).encode()).hexdigest()[:24]

    def still_holds(self) -> bool:
        if self.mutable:
            return False
        for namespace, name, value in self.bindings:
            if namespace.get(name, _ABSENT) is not value:
                return False
        # IPython's autoreload swaps the code of a function that stays the same object.
        for function, (code, defaults, keywords) in self.bodies:
            now = _BODY(function)
            if now[0] is not code or now[1] is not defaults or now[2] is not keywords:
                return False
        return all(len(namespace) == size for namespace, size in self.sizes)

    def is_foreign(self, value: Any) -> bool:
        if _module_name(value) in _NEVER_COMPILED:
            return True
        package = _package(value)
        if package in self.own or package == "__main__":
            return False
        if package in sys.stdlib_module_names:
            return True
        if self.compiles and not isinstance(value, type):
            return package in _NUMERICAL
        return (getattr(sys.modules.get(package), "__file__", None) or "").startswith(_INSTALLED)

    def describe(self, value: Any) -> Iterator[Any]:
        if isinstance(value, _PLAIN):
            yield value
        elif isinstance(value, enum.Enum):
            yield from self.describe((type(value).__qualname__, value.name, value.value))
        elif isinstance(value, np.ndarray):
            self.mutable |= value.flags.writeable
            yield value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        elif isinstance(value, set | frozenset):
            yield sorted(map(repr, value))
        elif isinstance(value, tuple | list | dict) and id(value) not in self.seen:
            if not isinstance(value, tuple):
                self.seen[id(value)] = value
            yield getattr(value, "_fields", ())
            items = value.items() if isinstance(value, dict) else value
            yield [list(self.describe(item)) for item in items]
        elif isinstance(value, CodeType):
            yield value.co_code, value.co_names, value.co_varnames, value.co_exceptiontable
            yield from self.describe(value.co_consts)
        elif hasattr(type(value), "fget"):  # a property
            yield from self.describe(value.fget)
        elif isinstance(value, type | FunctionType):
            yield value.__qualname__
            if self.is_foreign(value):
                yield value.__module__
            elif id(value) not in self.seen:
                self.seen[id(value)] = value
                yield from self.inside(value)
        elif isinstance(value, ModuleType | np.ufunc | type(len)):
            yield value.__name__
        elif wrapped := getattr(value, "__dict__", {}).get("__wrapped__"):
            yield from self.describe(wrapped)
        elif isinstance(value, staticmethod | classmethod):
            yield from self.describe(value.__func__)
        else:
            yield type(value).__qualname__

    def inside(self, value: type | FunctionType) -> Iterator[Any]:
        if isinstance(value, type):
            yield from self.describe(value.__bases__)
            self.sizes.append((vars(value), len(vars(value))))
            # Python adds dunder attributes as it goes; of those only methods are code.
            for name, member in sorted(vars(value).items()):
                if not name.startswith("__") or isinstance(member, FunctionType):
                    yield from self.follow(vars(value), name, [])
            return
        self.bodies.append((value, _BODY(value)))
        yield from self.describe(_BODY(value))
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
            self.mutable |= name != "__class__"
            yield from self.describe(cell.cell_contents)
        names = sorted(names_in(value.__code__))
        for name in globals_in(value.__code__):
            yield from self.follow(value.__globals__, name, names)

    def follow(self, namespace: Mapping[str, Any], name: str, names: list[str]) -> Iterator[Any]:
        # A missing name is remembered too: a notebook's next cell may define it.
        value = namespace.get(name, _ABSENT)
        self.bindings.append((namespace, name, value))
        if value is _ABSENT or name in ("__name__", "__file__"):
            return
        yield name
        yield from self.describe(value)
        if isinstance(value, ModuleType) and not self.is_foreign(value):
            for attribute in names:
                rest = [other for other in names if other != attribute]
                yield from self.follow(vars(value), attribute, rest)


_walks: dict[Any, _Walk] = {}


def fingerprint(code: Any) -> str:
    """Of a class or a function. It is the same in every process that loaded the same code."""
    walk = _walks.get(code)
    if walk is None or not walk.still_holds():
        walk = _walks[code] = _Walk(code)
    return walk.digest
