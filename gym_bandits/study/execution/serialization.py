"""Sending a job to another process or machine, with the user's code inside it."""

import contextlib
import functools
import io
import linecache
import marshal
import sys
import threading
import time
from dataclasses import dataclass, field
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from gym_bandits.core.checks import Ints
from gym_bandits.errors import InputError
from gym_bandits.jit.packages import is_own, module_of, versions_of
from gym_bandits.sim.jobs import Job

_ONE_AT_A_TIME = threading.RLock()
# Code that uses one of these may reach a module's members without naming them.
_LOOKUPS = {"getattr", "hasattr", "attrgetter", "getmembers", "vars", "dir", "__dict__", "eval"}


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Packs the user's own code by value: a worker may lack the file, or have loaded an older one.

    Of such a module it packs the members that the code names, since the rest may be large or hold
    a lock. `reach` gains what it meets, so packing is repeated until that stays the same.
    """

    def __init__(self, buffer: io.BytesIO, job: Job, reach: "_Reach") -> None:
        super().__init__(buffer)
        self.authors, self.reach = (job.recipe.factory, type(job.bandit)), reach
        self.undo = contextlib.ExitStack()
        self.globals_ref.update({id(vars(each)): _Globals(each) for each in reach.modules})

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            self.reach.names.update(value.co_names)
            if "super" in value.co_names:
                return _with_source, (marshal.dumps(value), linecache.getlines(value.co_filename))
        module = module_of(value) if isinstance(value, type | FunctionType | ModuleType) else None
        if module and is_own(module, self.authors):
            if module is value:
                # Its members come after it, since a package and its modules name each other.
                self.reach.modules.add(module)
                return _empty_module, (module.__name__,), self.reach.members(module)
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                self.undo.callback(cloudpickle.unregister_pickle_by_value, module)
        return super().reducer_override(value)


@dataclass
class _Reach:
    """The names that the packed code uses, and the user's modules among what is packed."""

    names: set[str] = field(default_factory=lambda: {"__getattr__"})
    modules: set[ModuleType] = field(default_factory=set)

    def members(self, module: ModuleType) -> dict[str, Any]:
        any_name = not self.names.isdisjoint(_LOOKUPS)
        return {
            name: member
            for name, member in vars(module).items()
            if name in self.names - {"__builtins__"}
            or isinstance(member, str | int | float)
            or (any_name and not name.startswith("__"))
        }

    def size(self) -> int:
        return sum(1 + len(self.members(module)) for module in self.modules)


class _Globals(dict[str, Any]):
    """Loads as the module's own namespace, so that it and its functions see the same variables."""

    def __init__(self, module: ModuleType) -> None:
        self.module = module

    def __reduce__(self) -> tuple[Any, ...]:
        return vars, (self.module,)


def _empty_module(name: str) -> ModuleType:
    return ModuleType(name)


def _with_source(marshalled: bytes, lines: list[str]) -> CodeType:
    """Compiling `super()` reads the method's source, which a worker may not have."""
    code: CodeType = marshal.loads(marshalled)
    name = f"<{code.co_filename} {hash(tuple(lines)):x}>"
    linecache.cache[name] = (0, None, lines, name)
    return code.replace(co_filename=name)


def pack(job: Job) -> bytes:
    reach, size = _Reach(), -1
    try:
        while size < (size := reach.size()):
            packer = _Packer(buffer := io.BytesIO(), job, reach)
            with packer.undo:
                packer.dump(job)
    except Exception as error:
        raise InputError(
            f"{job.recipe.label} or its environment cannot be sent to a worker process ({error}). "
            "Create what cannot be pickled inside the agent."
        ) from error
    return buffer.getvalue()


@functools.cache
def software() -> str:
    """What must be the same on a worker, for its runs to equal ours."""
    packages = map(" ".join, versions_of("gym_bandits", "numba", "numpy").items())
    return ", ".join([f"Python {sys.version_info.major}.{sys.version_info.minor}", *packages])


def play(job: Job, runs: range, control: Ints) -> tuple[Any, float]:
    """The chunk, and the time that it took by the clock: an agent may wait as well as compute."""
    # A run in Python seeds the global generators, which threads would share.
    with contextlib.nullcontext() if job.frees_gil else _ONE_AT_A_TIME:
        job.prepare()
        start = time.perf_counter()
        return job.play(runs, control), time.perf_counter() - start


def play_packed(packed: bytes, runs: range, expected: str) -> tuple[Any, float]:
    if software() != expected:
        raise InputError(f"A worker has {software()}. Install {expected} there.")
    control = np.zeros(2, np.int64)
    # Loading resets a class that was sent by value, which another thread may be playing.
    with _ONE_AT_A_TIME:
        job = cloudpickle.loads(packed)
        if not job.frees_gil:
            return play(job, runs, control)
    return play(job, runs, control)
