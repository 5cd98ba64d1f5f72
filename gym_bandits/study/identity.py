"""A hash of all that decides a job's runs, so that stored ones are reused only if they still hold.

`fingerprint` covers code. This adds the values: arguments, the state of the built bandit and
agent, and whatever a user's code reaches through closures, defaults, globals and class attributes.
No hash sees all that a user's code may do, so `RunWriter` also plays one of its stored runs again.
"""

import contextlib
import dataclasses
import dis
import functools
import hashlib
import importlib
import os
import random
import sys
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path
from types import CellType, CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from gym_bandits.jit.fingerprint import fingerprint
from gym_bandits.sim.jobs import Job
from gym_bandits.study.execution.serialization import is_local, module_of

_PLAIN = (bool, int, float, complex, str, bytes, type(None), type(...))
_CACHED = type(functools.cache(len))
_LOOK_UPS = ("LOAD_GLOBAL", "LOAD_NAME")
# Their state differs in every process, and code that relies on it seeds them first.
_GLOBAL_GENERATORS = [getattr(module.random, "__self__", None) for module in (random, np.random)]
# These do nothing in a run that their versions and the values that we give them do not fix.
_TRUSTED = {"gym_bandits", "gymnasium", "numba", "numpy", "scipy", *sys.stdlib_module_names}


class Identity(NamedTuple):
    digest: str
    is_complete: bool  # false if the runs could change while the digest stays the same


def versions(learners: bool) -> dict[str, str]:
    names = ["gymnasium-bandits", "gymnasium", "numba", "numpy", "scipy"]
    return {name: _version(name) for name in names + ["stable-baselines3", "torch"] * learners}


_version = functools.cache(version)


class Identities:
    """For the jobs of one study, which share bandits and our code: each is hashed once."""

    def __init__(self) -> None:
        self._bandits: dict[int, Identity] = {}
        self._ours = functools.cache(fingerprint)

    def of(self, job: Job) -> Identity:
        if id(job.bandit) not in self._bandits:
            self._bandits[id(job.bandit)] = identity(job.bandit, type(job.bandit))
        bandit = self._bandits[id(job.bandit)]
        parts = {field.name: getattr(job, field.name) for field in dataclasses.fields(job)} | {
            "job": type(job),
            "bandit": bandit.digest,
            "recipe": (job.recipe.factory, dict(sorted(job.recipe.arguments.items()))),
            "rules": dataclasses.replace(job.rules, leap=job.leaps),
            "versions": versions(job.needs_process),
        }
        with contextlib.suppress(Exception):  # the runs will meet the same fault, and report it
            parts["files"] = list(_file_hashes(job.recipe.arguments))
            # Shows what a constructor read from files, settings or the clock. A learner holds
            # a live environment, so only its code and arguments count.
            parts["agent"] = None if job.needs_process else job.recipe.build(job.bandit, 0)
        whole = identity(parts, job.recipe.factory, self._ours)
        return Identity(whole.digest, whole.is_complete and bandit.is_complete)


def _file_hashes(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _file_hashes(item)
    elif isinstance(value, str | os.PathLike) and os.path.isfile(value):  # noqa: PTH113
        with Path(value).open("rb") as file:
            yield hashlib.file_digest(file, "sha256").hexdigest()


def identity(value: Any, author: Any = None, ours: Callable[[Any], str] = fingerprint) -> Identity:
    """The package that defines `author` is examined even if it is an installed one."""
    walk = _Values(_package(module_of(author)), ours)
    walk.add(value)
    return Identity(walk.hash.hexdigest(), walk.is_complete)


def _package(module: ModuleType | None) -> str:
    return module.__name__.partition(".")[0] if module else ""


class _Values:
    def __init__(self, package: str, ours: Callable[[Any], str]) -> None:
        self.package, self.ours = package, ours
        self.hash = hashlib.sha256()
        self.is_complete = True
        self.seen: dict[int, tuple[int, Any]] = {}  # holding the object keeps its id unique

    def note(self, *words: Any) -> None:
        self.hash.update(ascii(words).encode())

    def add(self, value: Any) -> None:
        if type(value) in _PLAIN:
            self.note(value)
        elif type(value) is tuple:
            self.sequence("tuple", value)
        elif isinstance(value, np.dtype):
            self.note(repr(value))
        elif id(value) in self.seen:
            self.note("again", self.seen[id(value)][0])
        else:
            self.seen[id(value)] = len(self.seen), value
            try:
                self.examine(value)
            except Exception:  # such as a lock, an open file or a connection
                self.note(type(value).__qualname__)
                self.is_complete = False

    def sequence(self, kind: str, items: Any) -> None:
        self.note(kind, len(items))
        for item in items:
            self.add(item)

    def examine(self, value: Any) -> None:
        torch = sys.modules.get("torch")
        if any(value is generator for generator in _GLOBAL_GENERATORS):
            self.note("global generator")
        elif type(value) is list:
            self.sequence("list", value)
        elif type(value) in (dict, MappingProxyType):
            self.sequence("dict", list(value.items()))
        elif isinstance(value, set | frozenset):
            self.note("set", members := sorted(map(identity, value)))
            self.is_complete &= all(member.is_complete for member in members)
        elif type(value) is np.ndarray and not value.dtype.hasobject:
            self.note(value.dtype, value.shape)
            self.hash.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
        elif torch and isinstance(value, torch.Tensor):  # its pickle holds an address
            self.add(value.detach().cpu().numpy())
        elif isinstance(value, type | FunctionType | ModuleType):
            self.code(value)
        elif isinstance(value, MethodType):
            self.add((value.__func__, value.__self__))
        elif isinstance(value, property):
            self.add((value.fget, value.fset))
        elif isinstance(value, functools.cached_property):
            self.add(value.func)
        elif isinstance(value, staticmethod | classmethod):
            self.add(value.__func__)
        elif isinstance(value, _CACHED) or type(value).__module__ == "numba.core.registry":
            self.add(value.__wrapped__)
        elif isinstance(value, np.ufunc):
            self.note(value.__name__)
            self.is_complete = False  # np.frompyfunc hides its function
        else:
            self.reduced(value)

    def reduced(self, value: Any) -> None:
        """By what pickling would keep."""
        parts = value.__reduce_ex__(4)
        if isinstance(parts, str):
            self.note(getattr(value, "__module__", None), parts)
        else:
            self.add(tuple(list(part) if isinstance(part, Iterator) else part for part in parts))

    def is_users(self, module: ModuleType | None) -> bool:
        named = _package(module) == self.package != "gym_bandits"
        return module is None or is_local(module) or named

    def code(self, value: type | FunctionType | ModuleType) -> None:
        module = module_of(value)
        package, users = _package(module), self.is_users(module)
        self.is_complete &= not users and package in _TRUSTED
        self.note(name := getattr(value, "__qualname__", "" if users else value.__name__))
        if not users:
            self.note(package, str(getattr(sys.modules.get(package), "__version__", "")))
        if isinstance(value, ModuleType):
            self.add(_members(value) if users else None)
            return
        if package == "gym_bandits":
            self.note(self.ours(value))
        # Anybody's decorator or factory can make a class or a closure that holds a user's values.
        if isinstance(value, type):
            if users or "<locals>" in name:
                self.add((value.__bases__, _members(value)))
            return
        if users:
            self.function(value)
        if users or value.__closure__:
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            self.add((cells, value.__defaults__, value.__kwdefaults__, vars(value)))

    def function(self, function: FunctionType) -> None:
        """Only true globals count, or a script's variable `t` would be mistaken for `self.t`."""
        code, namespace = function.__code__, function.__globals__
        blanks = tuple(CellType(None) for _ in code.co_freevars)
        self.note(fingerprint(FunctionType(code, {}, closure=blanks)))
        steps = list(_instructions(code))
        for name in sorted({step.argval for step in steps if step.opname in _LOOK_UPS}):
            if name in namespace and name not in ("__name__", "__file__"):
                self.add((name, namespace[name]))
        self.add(list(_imports(steps, namespace.get("__package__"))))


def _members(owner: type | ModuleType) -> list[tuple[str, Any]]:
    """Python adds attributes of its own as it goes; of those only methods matter."""
    return [
        (name, member)
        for name, member in sorted(vars(owner).items())
        if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
    ]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _imports(steps: list[dis.Instruction], package: str | None) -> Iterator[Any]:
    """What a function imports only when it runs."""
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            yield (module := importlib.import_module("." * level.argval + step.argval, package))
            for name in names.argval or ():
                if hasattr(module, name):
                    yield getattr(module, name)
                else:
                    yield importlib.import_module(f"{module.__name__}.{name}")
