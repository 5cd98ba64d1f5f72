"""Compiling an entry point, or loading it from the cache.

Numba's own cache would notice edits to the entry point's file only.
"""

import pickle
import sys
from collections.abc import Callable
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from gym_bandits.errors import LOG, InputError
from gym_bandits.jit import cache
from gym_bandits.jit.cache import EntryPoint
from gym_bandits.jit.diagnosis import explain
from gym_bandits.jit.inspection import is_ours
from gym_bandits.jit.layout import Layout
from gym_bandits.jit.numba.functions import link, options, rebuild
from gym_bandits.jit.numba.objects import numba_type
from gym_bandits.processes import rare_collections

_context = cpu_target.target_context
_COMPILER = cache.short_hash(
    sys.implementation.cache_tag,
    [package.__version__ for package in (llvmlite, numba, np)],
    numba.config.BOUNDSCHECK,
    _context.codegen().magic_tuple(),  # the processor
)
_loaded: dict[str, Any] = {}


def is_ready(version: str) -> bool:
    """Whether `load` need not compile."""
    return version in _loaded or cache.path_of(version, _COMPILER).exists()


def load(entry: EntryPoint) -> Callable[..., Any]:
    version = entry.version()
    if version not in _loaded:
        with global_compiler_lock, rare_collections():
            _loaded[version] = _loaded.get(version) or _stored_or_new(entry, version)
    # This skips the dispatcher's type look-up, which costs more than a whole pull.
    entry_point: Callable[..., Any] = _loaded[version].entry_point
    return entry_point


def _stored_or_new(entry: EntryPoint, version: str) -> Any:
    signature, path = tuple(map(numba_type, entry.kinds)), cache.path_of(version, _COMPILER)
    if stored := cache.read(path):
        if entry.is_built_in:
            rtsys.initialize(_context)  # all that our own code needs of the next line's work
        else:
            _context.refresh()
        return CompileResult._rebuild(_context, *pickle.loads(stored))
    result = _compile(entry, signature, version)
    # A helper never became machine code, so nothing has set its environment, which `print` needs.
    for environment in result._find_referenced_environments():
        result.library.codegen.set_env(environment.env_name, environment)
    # These hold addresses in this process, such as those of functions that call each other.
    names = (variable.name for variable in result.library._final_module.global_variables)
    if not any(name.startswith(("numba.dynamic.globals", ".numba.unresolved")) for name in names):
        cache.write(path, serialize.dumps(result._reduce()))
    return result


def _name_of(layout: Layout) -> str:
    """The class's name. For one of our wrappers, that of the agent inside it."""
    inner = next((kind for name, kind, _ in layout.fields if name == "agent"), None)
    if isinstance(inner, Layout) and layout.cls.__module__.startswith("gym_bandits.sim."):
        return _name_of(inner)
    return layout.cls.__name__


def _compile(entry: EntryPoint, signature: tuple[Any, ...], version: str) -> Any:
    function: Any = entry.function
    layouts = entry.layouts
    subject = " on ".join(map(_name_of, layouts[:2]))  # an agent on a bandit
    # A method checks indices if its object does. The simulation loop checks each arm itself.
    checked = bool(layouts) and signature[0].checked and hasattr(layouts[0].cls, function.__name__)
    clone = rebuild(function, checked, layouts[0].cls if layouts else None, version)
    link(clone, checked or not is_ours(function))
    if not function.__module__.endswith(".self_test"):
        LOG.info("Compiling %s", subject if len(layouts) > 1 else f"{subject}.{function.__name__}")
    dispatcher = numba.njit(clone, nogil=entry.nogil, **options(function, checked))
    try:
        dispatcher.compile(signature)
    except (NumbaError, UnsupportedBytecodeError) as error:
        message = f"Cannot compile {subject or function.__name__}: "
        raise InputError(message + explain(str(error), function, layouts)) from error
    return dispatcher.overloads[signature]
