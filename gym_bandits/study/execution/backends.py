"""Where chunks are played: the contract, and this machine's threads and processes."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any
from weakref import WeakSet

from gym_bandits.core.checks import Ints
from gym_bandits.errors import InputError
from gym_bandits.processes import may_start_processes
from gym_bandits.sim.jobs import Job
from gym_bandits.study.execution.serialization import pack, play, play_packed, software

PROCESS_WORTH_SECONDS = 3.0  # less Python work than this is done in the caller's process
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Backend:
    chunk_seconds = 0.25
    spare = 1  # chunks in flight for each worker

    def __init__(self, workers: int) -> None:
        self.workers = workers
        self._packed: dict[int, Any] = {}

    def room(self) -> int:
        """How many chunks may be in flight."""
        return self.workers * self.spare

    def prepare(self, jobs: Sequence[Job]) -> None:
        """Raise now whatever would stop a job from starting."""
        for job in jobs:
            job.prepare()

    def submit(self, job: Job, runs: range, control: Ints, python_seconds: float) -> Future[Any]:
        """A future of what `serialization.play` returns, given how much Python work is left."""
        raise NotImplementedError

    def can_retry(self, job: Job, future: Future[Any]) -> bool:
        """Whether a chunk may have failed only because of another job."""
        return False

    def close(self, unfinished: Sequence[Future[Any]]) -> None:
        """Stop all work. More may be submitted afterwards."""
        for future in unfinished:
            future.cancel()


class LocalBackend(Backend):
    """Compiled jobs on threads; Python's in processes, once there is enough work for them."""

    def __init__(self, workers: int) -> None:
        super().__init__(workers)
        self._threads = ThreadPoolExecutor(workers)
        self._shared: Any = None
        self._in_shared: WeakSet[Future[Any]] = WeakSet()
        self._isolated: dict[int, Any] = {}

    def prepare(self, jobs: Sequence[Job]) -> None:
        super().prepare(jobs)
        self._packed = {id(job): pack(job) for job in jobs if job.needs_process}

    def submit(self, job: Job, runs: range, control: Ints, python_seconds: float) -> Future[Any]:
        if job.frees_gil:
            return self._threads.submit(play, job, runs, control)
        worthwhile = self._shared is not None or python_seconds > PROCESS_WORTH_SECONDS
        if (job.needs_process or (self.workers > 1 and worthwhile)) and self._can_be_sent(job):
            pool = self._isolated.get(id(job)) or self._shared_pool()
            future = submit_to(pool, play_packed, self._packed[id(job)], runs, software())
            if pool is self._shared:
                self._in_shared.add(future)
            return future
        future = Future()
        try:
            future.set_result(play(job, runs, control))
        except (Exception, SystemExit) as error:
            future.set_exception(error)
        return future

    def _can_be_sent(self, job: Job) -> bool:
        if not may_start_processes():
            return False
        if id(job) not in self._packed:
            self._packed[id(job)] = None
            with contextlib.suppress(InputError):
                self._packed[id(job)] = pack(job)
        return self._packed[id(job)] is not None

    def _shared_pool(self) -> Any:
        import loky

        # Asked for anew each time, which replaces a pool that a dying worker broke.
        self._shared = loky.get_reusable_executor(self.workers, **pool_options())
        return self._shared

    def can_retry(self, job: Job, future: Future[Any]) -> bool:
        """Whether a worker died and broke the shared pool. The job then gets its own pool."""
        if future not in self._in_shared or not isinstance(future.exception(), BrokenExecutor):
            return False
        import loky

        if id(job) not in self._isolated:
            self._isolated[id(job)] = loky.ProcessPoolExecutor(self.workers, **pool_options())
        return True

    def close(self, unfinished: Sequence[Future[Any]]) -> None:
        for pool in [*self._isolated.values(), self._shared if unfinished else None]:
            if pool:
                pool.shutdown(kill_workers=True)
        self._threads.shutdown()
        self._threads, self._isolated = ThreadPoolExecutor(self.workers), {}


def _start_worker(folder: Path, parent: int) -> None:
    os.chdir(folder)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops it
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers, and they would play on or wait for ever."""
    import psutil

    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(1)
    os._exit(1)


def pool_options() -> dict[str, Any]:
    """A pool's options. An idle pool is reused only with the same, so relative paths hold."""
    return {"env": _ONE_THREAD, "initializer": _start_worker, "initargs": (Path.cwd(), os.getpid())}


def submit_to(executor: Executor, *call: Any) -> Future[Any]:
    """The call's future. If the executor is broken or shut down, only this future fails."""
    try:
        return executor.submit(*call)
    except Exception as error:
        future: Future[Any] = Future()
        future.set_exception(error)
        return future
