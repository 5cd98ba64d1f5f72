"""Handing out jobs' runs, in chunks sized by their measured cost."""

import time
from collections import OrderedDict
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from gym_bandits.core.checks import Ints
from gym_bandits.results.record import Columns
from gym_bandits.sim.jobs import Job, RunError
from gym_bandits.sim.loop import PULLS, STOP
from gym_bandits.study.execution.backends import Backend

CHUNK_BYTES = 8e6
LOOK_AHEAD = 200  # tasks, so that choosing one costs no more in a huge study


@dataclass(eq=False)
class Task:
    """A job and the runs still to hand out."""

    job: Job
    todo: list[range]
    run_bytes: int = 1
    runs_done: int = 0
    seconds: float = 0.0

    @property
    def runs_left(self) -> int:
        return sum(map(len, self.todo))

    @property
    def run_seconds(self) -> float:
        if self.runs_done:
            return max(self.seconds, 1e-6) / self.runs_done
        return self.job.usual_pull_seconds * self.job.bandit.horizon

    def take(self, workers: int, seconds: float) -> range:
        together = self.job.together
        aim = seconds if self.runs_done else seconds / 10
        size = max(int(aim / self.run_seconds), 1) if self.runs_done or self.job.frees_gil else 1
        size = min(size, 1 + int(CHUNK_BYTES // self.run_bytes))
        size += -size % together
        # The last runs are shared out, but no chunk may cost more to send than to play.
        least = max(together, int(aim / 20 / self.run_seconds)) if self.runs_done else 1
        least = 1 if self.run_seconds > seconds else least
        size = min(size, max(-(-self.runs_left // workers), least))
        taken, rest = self.todo[0][:size], self.todo[0][size:]
        self.todo[:1] = [rest] if rest else []
        return taken


class Outcome(NamedTuple):
    task: Task
    runs: range
    chunk: Columns  # empty if it failed
    seconds: float
    error: RunError | None = None


@dataclass
class _Running:
    task: Task
    runs: range
    control: Ints
    start: float

    @property
    def run_seconds(self) -> float | None:
        """The seconds that a run takes, estimated from the pulls reported so far."""
        pulls, job = int(self.control[PULLS]), self.task.job
        if not pulls or job.leaps:
            return None
        return (time.perf_counter() - self.start) / pulls * job.bandit.horizon

    def seconds_left(self) -> float:
        whole = len(self.runs) * (self.run_seconds or self.task.run_seconds)
        return max(whole - (time.perf_counter() - self.start), 0.0)


class Scheduler:
    """`outcomes` gives each chunk as it finishes.

    A task that raised gets no more chunks. Closing the iterator stops all work at once.
    """

    def __init__(self, tasks: Sequence[Task], backend: Backend) -> None:
        self.tasks, self.backend = tasks, backend
        self._running: dict[Future[Any], _Running] = {}
        self._failed: set[Task] = set()
        self._waiting = OrderedDict.fromkeys(task for task in tasks if task.todo)

    def seconds_left(self) -> float:
        """The estimated time left, safe to ask for from another thread."""
        running = list(self._running.values())
        early = {chunk.task: chunk.run_seconds for chunk in running if not chunk.task.runs_done}
        costs = {task: early.get(task) or task.run_seconds for task in self.tasks if task.todo}
        waiting = sum(task.runs_left * cost for task, cost in costs.items())
        under_way = [chunk.seconds_left() for chunk in running[: self.backend.workers]]
        waiting += sum(len(c.runs) * c.task.run_seconds for c in running[self.backend.workers :])
        return max([(waiting + sum(under_way)) / self.backend.workers, *under_way, *costs.values()])

    def outcomes(self, tick: Callable[[], None]) -> Generator[Outcome]:
        """Each chunk as it finishes. `tick` is called a few times a second."""
        backend = self.backend
        try:
            while self._running or self._waiting:
                self._fill(threads_only=False)
                # The time-out lets Ctrl-C through on every platform.
                done = wait(self._running, 0.2, FIRST_COMPLETED).done
                finished = [outcome for future in done if (outcome := self._finish(future))]
                self._fill(threads_only=True)  # keeps the threads busy while the caller stores
                yield from finished
                tick()
        finally:
            for chunk in self._running.values():
                chunk.control[STOP] = 1
            backend.close(list(self._running))

    def _fill(self, threads_only: bool) -> None:
        room = self.backend.room()
        while len(self._running) < room and (task := self._next()):
            if (threads_only and not task.job.frees_gil) or self._launch(task).done():
                return

    def _next(self) -> Task | None:
        """A task that has not started, to learn its errors and cost early; else the slowest."""
        started = {chunk.task for chunk in self._running.values()}
        waiting = list(islice(self._waiting, LOOK_AHEAD))
        new = next((task for task in waiting if not task.runs_done and task not in started), None)
        return new or max(waiting, key=lambda task: task.run_seconds, default=None)

    def _launch(self, task: Task) -> Future[Any]:
        waiting = islice(self._waiting, LOOK_AHEAD)
        python = sum(t.runs_left * t.run_seconds for t in waiting if not t.job.frees_gil)
        runs = task.take(self.backend.workers, self.backend.chunk_seconds)
        if not task.todo:
            del self._waiting[task]
        chunk = _Running(task, runs, np.zeros(2, np.int64), time.perf_counter())
        # Listed before it starts, so that Ctrl-C can stop it and the bar sees one played inline.
        self._running[placeholder := Future[Any]()] = chunk
        future = self.backend.submit(task.job, runs, chunk.control, python)
        self._running[future] = chunk
        del self._running[placeholder]
        return future

    def _finish(self, future: Future[Any]) -> Outcome | None:
        chunk = self._running.pop(future)
        task, runs = chunk.task, chunk.runs
        error = CancelledError("the executor gave up") if future.cancelled() else future.exception()
        if chunk.control[STOP]:
            return None
        if error is None:
            columns, seconds = future.result()
            task.runs_done += len(runs)
            task.seconds += seconds
            return Outcome(task, runs, columns, seconds)
        if task not in self._failed and self.backend.can_retry(task.job, future):
            task.todo = sorted([runs, *task.todo], key=lambda span: span.start)
            self._waiting[task] = None
            return None
        self._failed.add(task)
        task.todo = []
        self._waiting.pop(task, None)
        # Earlier runs go on, so that the fault reported is the first, whatever the workers.
        for later, other in list(self._running.items()):
            if other.task is task and other.runs.start > runs.start:
                other.control[STOP] = 1
                if not later.done() and later.cancel():
                    del self._running[later]
        return Outcome(task, runs, {}, 0.0, _located(error, runs))


def _located(error: BaseException, runs: range) -> RunError:
    if isinstance(error, RunError):
        return error
    where = f"run {runs[0]}" if len(runs) == 1 else f"runs {runs[0]} to {runs[-1]}"
    located = RunError(f"{where}: {type(error).__name__}: {' '.join(str(error).split())}")
    located.__cause__ = error
    return located
