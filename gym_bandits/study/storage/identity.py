"""A hash of all that decides a job's runs, so that stored ones are reused only if they still hold.

`fingerprint` covers code. This adds the values: arguments, the state of the built bandit and
agent, and whatever a user's code reaches through closures, defaults, globals and class attributes.
No hash sees all that a user's code may do, so `RunWriter` also plays one of its stored runs again.
"""

import contextlib
import dataclasses
import functools
import hashlib
import importlib
import os
import random
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from gym_bandits.jit.fingerprint import Code, CodeHash, fingerprint
from gym_bandits.jit.inspection import instructions, nested_code, package_of
from gym_bandits.jit.packages import checkout_of, is_own, module_of, versions_of
from gym_bandits.sim.jobs import Job

_CACHED = type(functools.cache(len))
# Their state differs in every process, and each run seeds them first.
_GLOBAL_GENERATORS = [getattr(module.random, "__self__", None) for module in (random, np.random)]
# What these packages do in a run is fixed by their versions and by the values that they get.
_TRUSTED = {"gym_bandits", "gymnasium", "numba", "numpy", "scipy", *sys.stdlib_module_names}


class Identity(NamedTuple):
    digest: str
    is_complete: bool  # false if the runs could change while the digest stays the same


def versions(learners: bool) -> dict[str, str]:
    always = ["gym_bandits", "gymnasium", "numba", "numpy", "scipy"]
    return versions_of(*always, *["stable_baselines3", "torch"] * learners)


def _release(code: Code | str) -> str:
    """What changes with one of our classes or functions, or with the package of this name."""
    if not isinstance(code, str):
        return fingerprint(code)
    package = sys.modules.get(code)
    release = hashlib.sha256(str(getattr(package, "__version__", "")).encode())
    if package and checkout_of(package):  # it is edited without a new version
        folders = map(Path, vars(package).get("__path__", ()))
        files = sorted(file for folder in folders for file in folder.rglob("*.py"))
        release.update(ascii(list(_file_hashes(files or package.__file__))).encode())
    return release.hexdigest()


class Identities:
    """For the jobs of one study, which share bandits and our code: each is hashed once."""

    def __init__(self) -> None:
        self._bandits: dict[int, Identity] = {}
        self._release = functools.cache(_release)

    def of(self, job: Job) -> Identity:
        if id(job.bandit) not in self._bandits:
            self._bandits[id(job.bandit)] = identity(job.bandit, type(job.bandit), self._release)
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
        whole = identity(parts, job.recipe.factory, self._release)
        return Identity(whole.digest, whole.is_complete and bandit.is_complete)


def _file_hashes(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _file_hashes(item)
    elif isinstance(value, str | os.PathLike) and os.path.isfile(value):  # noqa: PTH113
        with Path(value).open("rb") as file:
            yield hashlib.file_digest(file, "sha256").hexdigest()


def identity(value: Any, author: Any = None, release: Callable[[Any], str] = _release) -> Identity:
    """The package that defines `author` is examined even if it is an installed one."""
    walk = _Values(value, author, release)
    return Identity(walk.digest, walk.is_complete)


class _Values(CodeHash):
    def __init__(self, value: Any, author: Any, release: Callable[[Any], str]) -> None:
        self.author, self.release, self.is_complete = author, release, True
        self.package = getattr(module_of(author), "__name__", "").partition(".")[0]
        super().__init__(value)

    def sort_key(self, item: Any) -> str:
        return identity(item).digest

    def is_library(self, value: Code) -> bool:
        is_authors = package_of(value) == self.package != "gym_bandits"
        module = module_of(value)
        return not (is_authors or module is None or is_own(module, [self.author]))

    def add_object(self, value: Any) -> None:
        try:
            super().add_object(value)
        except Exception:  # such as a lock, an open file or a connection
            self.note(type(value).__qualname__)
            self.is_complete = False

    def add_code(self, value: Code) -> None:
        package, is_library = package_of(value), self.is_library(value)
        self.is_complete &= is_library and package in _TRUSTED
        if is_library:
            self.note(value.__name__, package)
            if package != "gym_bandits":
                self.note(self.release(package))
        if isinstance(value, ModuleType):
            if not is_library:
                self.add_members(value)
        elif not is_library or (isinstance(value, type) and "<locals>" in value.__qualname__):
            super().add_code(value)
            if isinstance(value, FunctionType):
                self.add((vars(value), *_imports(value)))
        elif package == "gym_bandits":
            self.note(self.release(value))
        elif closure := getattr(value, "__closure__", None):
            # Anybody's decorator or factory can make a function that holds a user's values.
            self.add((*(cell.cell_contents for cell in closure), value.__defaults__, vars(value)))  # type: ignore[union-attr]

    def add_other(self, value: Any) -> None:
        torch = sys.modules.get("torch")
        if any(value is generator for generator in _GLOBAL_GENERATORS):
            self.note("global generator")
        elif torch and isinstance(value, torch.Tensor):  # its pickle holds an address
            self.add(value.detach().cpu().numpy())
        elif isinstance(value, MethodType):
            self.add((value.__func__, value.__self__))
        elif isinstance(value, functools.cached_property):
            self.add(value.func)
        elif isinstance(value, _CACHED) or type(value).__module__ == "numba.core.registry":
            self.add(value.__wrapped__)
        elif isinstance(value, np.ufunc):
            self.note(value.__name__)
            self.is_complete = False  # np.frompyfunc hides its function
        elif isinstance(parts := value.__reduce_ex__(4), str):  # by what pickling would keep
            self.note(getattr(value, "__module__", None), parts)
        else:
            self.add(tuple(list(part) if isinstance(part, Iterator) else part for part in parts))


def _imports(function: FunctionType) -> Iterator[Any]:
    """What a function imports only when it runs."""
    package = function.__globals__.get("__package__")
    steps = [step for code in nested_code(function.__code__) for step in instructions(code)]
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            yield (module := importlib.import_module("." * level.argval + step.argval, package))
            for name in names.argval or ():
                if hasattr(module, name):
                    yield getattr(module, name)
                else:
                    yield importlib.import_module(f"{module.__name__}.{name}")
