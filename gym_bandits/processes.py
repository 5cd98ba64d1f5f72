"""Two ways to finish long work sooner: more processes, and fewer garbage collections."""

import contextlib
import gc
import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

Task = TypeVar("Task")


def may_start_processes() -> bool:
    """A worker of `multiprocessing.Pool` may not."""
    return not multiprocessing.current_process().daemon


def _new_pool(workers: int, **options: Any) -> Any:
    """A loky executor. None if no process is wanted, or none can be had."""
    if workers < 1 or not may_start_processes():
        return None
    import loky

    try:
        return loky.ProcessPoolExecutor(workers, **options)
    except (OSError, NotImplementedError):  # some containers have no semaphores
        return None


@contextlib.contextmanager
def sharing(
    tasks: Sequence[Task],
    do: Callable[[Task], None],
    to_send: Callable[[Task], Callable[[], None]],
    workers: int,
    tasks_per_worker: int = 1,
    **options: Any,
) -> Iterator[int]:
    """A context at whose end every task is done. It gives the number of workers that help.

    They start at once, and call what `to_send` returns. When the context's body ends, this process
    calls `do` on the tasks that are left. It then repeats any that failed in a worker, so that an
    error is raised as usual. `options` are those of loky's executor.
    """
    if not (pool := _new_pool(workers, **options)):
        yield 0
        for task in tasks:
            do(task)
        return

    def send(task: Task) -> None:
        pool.submit(to_send(task)).result()

    # The pool would take too many tasks at once. One that waits for a thread can be taken back.
    senders = ThreadPoolExecutor(workers * tasks_per_worker)
    try:
        sent: list[tuple[Task, Future[None]]] = [(t, senders.submit(send, t)) for t in tasks]
        yield workers
        for task, future in sent:
            if future.cancel():
                do(task)
        for task, future in sent:
            if not future.cancelled() and future.exception():
                do(task)
    finally:  # after Ctrl-C too
        senders.shutdown(wait=False, cancel_futures=True)
        pool.shutdown(kill_workers=True)
        senders.shutdown()


@contextlib.contextmanager
def rare_collections() -> Iterator[None]:
    """For work that makes millions of objects, which the collector would search again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], 100_000))
    try:
        yield
    finally:
        gc.set_threshold(*usual)
