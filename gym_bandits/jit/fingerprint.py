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
from collections.abc import Mapping
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

from gym_bandits.jit.inspection import body_of, globals_in, names_in, package_of
from gym_bandits.jit.packages import is_installed, module_of

Code = type | FunctionType | ModuleType
_NUMERICAL = ("numba", "numpy", "scipy")  # compiled code runs Numba's version of these, or none
_PLAIN = (bool, int, float, complex, str, bytes, range, slice, type(None), type(...))
# Our classes call these modules, but only from Python. They hold caches, which are not code.
_PYTHON_ONLY = (
    *("block", "cache", "compiling", "copying", "index_promise", "inspection"),
    *("native", "ownership", "packages", "prepare_agent", "trial", "warm_up"),
)
_BODY = operator.attrgetter("__code__", "__defaults__", "__kwdefaults__")
_ABSENT = object()


class CodeHash:
    """Walks a value and the code that it reaches. A subclass may look further."""

    def __init__(self, value: Any) -> None:
        self.hash = hashlib.sha256()
        self.seen: dict[int, tuple[int, Any]] = {}  # holding the object keeps its id unique
        # What was read, so that `still_holds` need not walk again.
        self.bindings: list[tuple[Mapping[str, Any], str, Any]] = []
        self.sizes: list[tuple[Mapping[str, Any], int]] = []
        self.bodies: list[tuple[FunctionType, tuple[Any, ...]]] = []
        self.is_mutable = False
        self.add(value)
        self.digest = self.hash.hexdigest()

    def still_holds(self) -> bool:
        if self.is_mutable:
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

    def note(self, *words: Any) -> None:
        self.hash.update(ascii(words).encode())

    def add(self, value: Any) -> None:
        if type(value) in _PLAIN or isinstance(value, np.generic | np.dtype):
            self.note(value)
        elif type(value) is tuple:
            self.note("tuple", len(value))
            for item in value:
                self.add(item)
        elif isinstance(value, CodeType):
            self.note(value.co_code, value.co_names, value.co_varnames, value.co_exceptiontable)
            self.add(value.co_consts)
        elif isinstance(value, set | frozenset):
            self.add(("set", *sorted(value, key=self.sort_key)))
        elif id(value) in self.seen:
            self.note("again", self.seen[id(value)][0])
        else:
            self.seen[id(value)] = len(self.seen), value
            self.add_object(value)

    def sort_key(self, item: Any) -> str:
        return repr(item)

    def add_object(self, value: Any) -> None:
        if type(value) in (list, dict, MappingProxyType) or isinstance(value, tuple):
            items = value.items() if isinstance(value, Mapping) else value
            self.add((type(value).__name__, getattr(value, "_fields", ()), *items))
        elif isinstance(value, enum.Enum):
            self.add((type(value).__qualname__, value.name, value.value))
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            self.is_mutable |= value.flags.writeable
            self.note(value.dtype, value.shape)
            self.hash.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
        elif isinstance(value, Code):
            self.note(getattr(value, "__qualname__", ""))
            self.add_code(value)
        elif hasattr(type(value), "fget"):  # a property
            self.add((value.fget, getattr(value, "fset", None)))
        elif isinstance(value, staticmethod | classmethod):
            self.add(value.__func__)
        else:
            self.add_other(value)

    def add_code(self, value: Code) -> None:
        if isinstance(value, type):
            self.add(value.__bases__)
            self.sizes.append((vars(value), len(vars(value))))
            self.add_members(value)
        elif isinstance(value, FunctionType):
            self.bodies.append((value, _BODY(value)))
            self.add((_BODY(value), *(cell.cell_contents for cell in value.__closure__ or ())))
            self.is_mutable |= bool(set(value.__code__.co_freevars) - {"__class__"})
            for name in globals_in(value.__code__):
                self.add_global(value.__globals__, name, sorted(names_in(value.__code__)))

    def add_members(self, owner: type | ModuleType) -> None:
        """Python adds attributes of its own as it goes; of those only methods are code."""
        for name, member in sorted(body_of(owner).items()):
            if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_")):
                self.add_global(vars(owner), name, [])

    def add_global(self, namespace: Mapping[str, Any], name: str, attributes: list[str]) -> None:
        """A name's value and, if that is a user's module, those of the `attributes` that it has."""
        # A missing name is remembered too: a notebook's next cell may define it.
        value = namespace.get(name, _ABSENT)
        self.bindings.append((namespace, name, value))
        if value is not _ABSENT and name not in ("__name__", "__file__"):
            self.add((name, value))
            if isinstance(value, ModuleType) and not self.is_library(value):
                for attribute in attributes:
                    rest = [other for other in attributes if other != attribute]
                    self.add_global(vars(value), attribute, rest)

    def is_library(self, value: Code) -> bool:
        """Whether it is only to be named."""
        raise NotImplementedError

    def add_other(self, value: Any) -> None:
        raise NotImplementedError


class _CompiledCode(CodeHash):
    def __init__(self, root: Any) -> None:
        self.compiles = isinstance(root, type) and "_compiled" in vars(root)
        self.own = {"gym_bandits", *map(package_of, root.__mro__[:-1] if self.compiles else [root])}
        self.own -= sys.stdlib_module_names
        super().__init__(root)

    def is_library(self, value: Code) -> bool:
        package, module = package_of(value), module_of(value)
        if package == "gym_bandits":
            return getattr(module, "__name__", "").endswith(_PYTHON_ONLY)
        if package in self.own or package == "__main__":
            return False
        if package in sys.stdlib_module_names:
            return True
        if self.compiles and not isinstance(value, type):
            return package in _NUMERICAL
        return module is not None and hasattr(module, "__file__") and is_installed(module)

    def add_code(self, value: Code) -> None:
        if self.is_library(value):
            self.note(package_of(value), value.__name__)
        else:
            super().add_code(value)

    def add_other(self, value: Any) -> None:
        """Compiled code can use no other object, save a wrapped or a built-in function."""
        if wrapped := getattr(value, "__dict__", {}).get("__wrapped__"):
            self.add(wrapped)
        else:
            self.note((value if isinstance(value, np.ufunc | type(len)) else type(value)).__name__)


_hashes: dict[Any, CodeHash] = {}


def fingerprint(code: Any) -> str:
    """The hash of a class or a function. It is the same in every process with the same code."""
    known = _hashes.get(code)
    if known is None or not known.still_holds():
        known = _hashes[code] = _CompiledCode(code)
    return known.digest[:24]
