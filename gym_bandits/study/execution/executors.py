"""Playing chunks on a user's executor or Dask cluster."""

import math
import time
from collections.abc import Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

from gym_bandits.core import checks
from gym_bandits.core.checks import Ints
from gym_bandits.errors import LOG, InputError, warn_once
from gym_bandits.sim.jobs import Job
from gym_bandits.study.execution.backends import Backend, LocalBackend, submit_to
from gym_bandits.study.execution.serialization import pack, play, play_packed, software

INLINE_BYTES = 250_000
PATIENCE_SECONDS = 10.0  # for a cluster's first result


class ExecutorBackend(Backend):
    """Any `concurrent.futures.Executor`. It stays open afterwards."""

    chunk_seconds, spare = 1.0, 2

    def __init__(self, executor: Executor, workers: int) -> None:
        super().__init__(workers)
        self.executor = executor

    def prepare(self, jobs: Sequence[Job]) -> None:
        super().prepare(jobs)
        if not isinstance(self.executor, ThreadPoolExecutor):
            self._packed = {id(job): pack(job) for job in jobs}

    def submit(self, job: Job, runs: range, control: Ints, python_seconds: float) -> Future[Any]:
        if isinstance(self.executor, ThreadPoolExecutor):
            return submit_to(self.executor, play, job, runs, control)
        return submit_to(self.executor, play_packed, self._packed[id(job)], runs, software())


class DaskBackend(ExecutorBackend):
    """A Dask client. Dask itself plays a lost worker's chunks again."""

    chunk_seconds = 2.0

    def __init__(self, client: Any) -> None:
        super().__init__(client.get_executor(pure=False), 1)
        self.client, self._counted = client, 0.0
        self._backlog_from = time.monotonic() + PATIENCE_SECONDS
        if not self._count_workers():
            LOG.info("Waiting for the cluster's first worker.")

    def _count_workers(self) -> int:
        threads: int = sum(self.client.nthreads().values())
        self.workers, self._counted = max(threads, 1), time.monotonic()
        return threads

    def room(self) -> int:
        """A long queue, since an adaptive cluster asks for a worker for each 5 s of queued work.

        Each worker has more than that waiting, and the other 256 chunks ask for about a hundred
        more. The queue starts with the first result, since chunks are tiny until runs are timed.
        """
        return 8 * self.workers + 256 if time.monotonic() >= self._backlog_from else super().room()

    def _start_backlog(self, finished: Future[Any]) -> None:
        self._backlog_from = -math.inf

    def prepare(self, jobs: Sequence[Job]) -> None:
        super().prepare(jobs)
        # Dask favours the worker that holds a task's input, so a job goes inside each chunk. Only
        # a large one is sent once, as a task: unlike scattered data, that outlives its worker.
        for key, packed in self._packed.items():
            if len(packed) > INLINE_BYTES:
                self._packed[key] = self.client.submit(bytes, packed, pure=False)
        threads = max(self.client.nthreads().values(), default=1)
        if threads > 1 and not all(job.frees_gil for job in jobs):
            warn_once(
                "Python agents and learners play one at a time in each Dask worker. To use every "
                "core, start more workers, with one thread each."
            )

    def submit(self, job: Job, runs: range, control: Ints, python_seconds: float) -> Future[Any]:
        if time.monotonic() > self._counted + 2 and self.client.status == "running":
            self._count_workers()
        future = super().submit(job, runs, control, python_seconds)
        future.add_done_callback(self._start_backlog)
        return future


def backend_for(executor: Any, workers: int) -> Backend:
    if executor is None:
        return LocalBackend(workers)
    if isinstance(executor, Executor):
        return ExecutorBackend(executor, workers)
    if hasattr(executor, "get_executor"):
        return DaskBackend(executor)
    raise InputError(
        f"executor must be a concurrent.futures.Executor or a Dask client, "
        f"not {checks.brief(executor)}."
    )
