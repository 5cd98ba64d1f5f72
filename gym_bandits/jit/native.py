"""The way in to the compiler. Numba is imported only when machine code is wanted."""

import contextlib
import functools
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from gym_bandits.errors import warn_once
from gym_bandits.jit import cache
from gym_bandits.jit.cache import EntryPoint

_loading = threading.local()


@contextlib.contextmanager
def _not_working() -> Iterator[None]:
    start = time.thread_time()
    yield
    _loading.seconds = getattr(_loading, "seconds", 0.0) + time.thread_time() - start


def working_time() -> float:
    """This thread's processor time, less what it spent compiling and loading."""
    return time.thread_time() - getattr(_loading, "seconds", 0.0)


@functools.cache
def can_compile() -> bool:
    """Whether the compiler passes its self-test. If not, this says so once."""
    try:
        with _not_working():
            from gym_bandits.jit.numba.self_test import self_test

            self_test()
    except Exception as error:
        reason = (str(error).strip() or repr(error)).splitlines()[0].rstrip(".")
        warn_once(f"Nothing can be compiled, so all runs as Python, far more slowly: {reason}.")
        return False
    return True


def native(entry: EntryPoint) -> Callable[..., Any]:
    """The function, compiled if anything can be. It then checks nothing that it is given."""
    if not can_compile():
        return entry.function
    with _not_working():
        from gym_bandits.jit.numba.loading import load

        return load(entry)


def is_compiler_loaded() -> bool:
    return "gym_bandits.jit.numba.self_test" in sys.modules


def is_cached(entry: EntryPoint) -> bool:
    """Whether `native` would not have to compile. It imports Numba only if that is likely."""
    version = entry.version()
    if not ((is_compiler_loaded() or cache.may_hold(version)) and can_compile()):
        return False
    from gym_bandits.jit.numba.loading import is_ready

    return is_ready(version)
