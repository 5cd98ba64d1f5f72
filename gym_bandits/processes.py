"""Two ways to get through a long chore sooner: more processes, and fewer garbage collections."""

import contextlib
import gc
import multiprocessing
from collections.abc import Iterator
from typing import Any


def may_start_processes() -> bool:
    """A worker of `multiprocessing.Pool` may not."""
    return not multiprocessing.current_process().daemon


def new_pool(workers: int, **options: Any) -> Any:
    """A loky executor. None if no process is wanted, or none can be had."""
    if workers < 1 or not may_start_processes():
        return None
    import loky

    try:
        return loky.ProcessPoolExecutor(workers, **options)
    except (OSError, NotImplementedError):  # some containers have no semaphores
        return None


@contextlib.contextmanager
def rare_collections() -> Iterator[None]:
    """For work that makes millions of objects, which the collector would search again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], 100_000))
    try:
        yield
    finally:
        gc.set_threshold(*usual)
