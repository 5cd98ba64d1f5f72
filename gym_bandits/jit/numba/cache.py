"""Compiling an entry point, or loading it from disk.

Numba's cache notices edits to the entry point's own file only. So each entry point poses as
coming from an empty file named by a hash of everything that goes into it.
"""

import hashlib
import os
import pickle
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from llvmlite import binding
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from gym_bandits.errors import LOG, InputError
from gym_bandits.jit.diagnosis import explain
from gym_bandits.jit.fingerprint import fingerprint
from gym_bandits.jit.inspection import is_ours
from gym_bandits.jit.layout import FieldType, Layout
from gym_bandits.jit.numba.assignments import refuse_narrowing
from gym_bandits.jit.numba.functions import link, options, rebuild
from gym_bandits.jit.numba.objects import numba_type, version_of

_PACKING = ("block", "layout", "primitives")
_MACHINERY = hashlib.sha256(
    b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    + b"".join((Path(__file__).parents[1] / f"{name}.py").read_bytes() for name in _PACKING)
    + f"{numba.__version__} {np.__version__}".encode()
    + f"{numba.config.BOUNDSCHECK} {binding.get_host_cpu_features().flatten()}".encode()
).hexdigest()

_loaded: dict[str, Any] = {}
_lock = threading.RLock()
refuse_narrowing()


def load(function: Any, kinds: tuple[FieldType | None, ...], nogil: bool) -> Callable[..., Any]:
    described = repr((_MACHINERY, fingerprint(function), [*map(version_of, kinds)], nogil))
    version = hashlib.sha256(described.encode()).hexdigest()[:32]
    with _lock:
        if version not in _loaded:
            _loaded[version] = _build(function, kinds, nogil, version)
    entry_point: Callable[..., Any] = _loaded[version][0]
    return entry_point


def _build(
    function: Any, kinds: tuple[FieldType | None, ...], nogil: bool, version: str
) -> tuple[Any, Any]:
    layouts = [kind for kind in kinds if isinstance(kind, Layout)]
    subject = " on ".join(layout.cls.__name__ for layout in layouts[:2])  # an agent on a bandit
    folder = os.environ.get("GYM_BANDITS_CACHE") or platformdirs.user_cache_dir("gym_bandits")
    stub = Path(folder, f"{version}.py").absolute()
    signature = tuple(map(numba_type, kinds))
    # A method is as its object is. A loop over several objects checks each arm by itself.
    checked = bool(layouts) and signature[0].checked and hasattr(layouts[0].cls, function.__name__)
    clone = rebuild(function, checked, layouts[0].cls if layouts else None, version)
    link(clone, checked or not is_ours(function))
    if not os.access(stub, os.F_OK):
        named = subject if len(layouts) > 1 else f"{subject}.{function.__name__}"
        LOG.info("Compiling %s", named)
    settings = {"nogil": nogil, **options(function, checked)}
    try:
        try:
            dispatcher = _through_disk(clone, settings, signature, stub)
        except OSError:  # the folder is read-only or full, so each process compiles for itself
            dispatcher = numba.njit(clone, **settings)
        # The entry point skips the dispatcher's type look-up, which costs more than a whole pull.
        return dispatcher.compile(signature), dispatcher
    except (NumbaError, UnsupportedBytecodeError) as error:
        report = str(error).replace(stub.name, Path(function.__code__.co_filename).name)
        message = f"Cannot compile {subject or function.__name__}: "
        raise InputError(message + explain(report, function, layouts)) from error


def _through_disk(clone: Any, settings: dict[str, Any], signature: Any, stub: Path) -> Any:
    stub.parent.mkdir(parents=True, exist_ok=True)
    stub.open("a").close()
    clone.__code__ = clone.__code__.replace(co_filename=str(stub))
    try:
        dispatcher = numba.njit(clone, cache=True, **settings)
    except RuntimeError as error:  # Numba's way of saying that it found no folder to write in
        raise OSError(error) from error
    try:
        dispatcher.compile(signature)
    except (EOFError, pickle.UnpicklingError):
        dispatcher.recompile()  # forgets the damaged files; the next `compile` replaces them
    return dispatcher
