"""Sending a job to another process or machine, with the user's code inside it."""

import contextlib
import functools
import io
import linecache
import marshal
import sys
import threading
import time
from importlib.metadata import version
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from gym_bandits.core.checks import Ints
from gym_bandits.errors import InputError
from gym_bandits.jit.inspection import is_local, module_of
from gym_bandits.sim.jobs import Job

_ONE_AT_A_TIME = threading.RLock()


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Packs local code by value: a worker may lack the file, or have loaded an older one."""

    undo: contextlib.ExitStack

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType) and "super" in value.co_names:
            return _with_source, (marshal.dumps(value), linecache.getlines(value.co_filename))
        module = module_of(value) if isinstance(value, type | FunctionType | ModuleType) else None
        known = cloudpickle.list_registry_pickle_by_value()
        if module and is_local(module) and module.__name__ not in known:
            cloudpickle.register_pickle_by_value(module)
            self.undo.callback(cloudpickle.unregister_pickle_by_value, module)
        return super().reducer_override(value)


def _with_source(marshalled: bytes, lines: list[str]) -> CodeType:
    """Compiling `super()` reads the method's source, which a worker may not have."""
    code: CodeType = marshal.loads(marshalled)
    name = f"<{code.co_filename} {hash(tuple(lines)):x}>"
    linecache.cache[name] = (0, None, lines, name)
    return code.replace(co_filename=name)


def pack(job: Job) -> bytes:
    packer = _Packer(buffer := io.BytesIO())
    try:
        with contextlib.ExitStack() as packer.undo:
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
    packages = (f"{name} {version(name)}" for name in ("gymnasium-bandits", "numba", "numpy"))
    return ", ".join([f"Python {sys.version_info.major}.{sys.version_info.minor}", *packages])


def play(job: Job, runs: range, control: Ints) -> tuple[Any, float]:
    """The chunk, and the time that it took by the clock: an agent may wait as well as compute."""
    # Python agents and learners may seed global generators, which threads would share.
    with contextlib.nullcontext() if job.frees_gil else _ONE_AT_A_TIME:
        job.prepare()
        start = time.perf_counter()
        return job.play(runs, control), time.perf_counter() - start


def play_packed(packed: bytes, runs: range, expected: str) -> tuple[Any, float]:
    if software() != expected:
        raise InputError(f"A worker has {software()}. Install {expected} there.")
    return play(cloudpickle.loads(packed), runs, np.zeros(2, np.int64))
