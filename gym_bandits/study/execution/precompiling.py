"""Filling the cache with a study's machine code, on several cores at once."""

import contextlib
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cloudpickle

from gym_bandits.errors import LOG
from gym_bandits.jit.native import can_compile, is_cached, native
from gym_bandits.processes import new_pool
from gym_bandits.sim.compiled_job import CompiledJob
from gym_bandits.sim.jobs import Job
from gym_bandits.study.execution.backends import pool_options
from gym_bandits.study.execution.serialization import pack


def precompile(jobs: Iterable[Job], workers: int) -> None:
    """If another process fails, `Job.prepare` later compiles whatever is still missing."""
    if workers == 1:
        return
    compiled = [job for job in jobs if isinstance(job, CompiledJob) and not job.allowance()]
    distinct = {job.kernel.entry: job for job in compiled}
    missing = [job for entry, job in distinct.items() if not is_cached(entry)]
    # A user's class may not survive the journey, so it is compiled here.
    own = [job for job in missing if not job.kernel.entry.is_built_in]
    built_in = [job for job in missing if job.kernel.entry.is_built_in]
    queue = deque(_batches(built_in, workers - bool(own)))
    helpers = min(workers - 1, len(queue) - (not own))
    if not (pool := new_pool(helpers, **pool_options())):
        return

    def help_out() -> None:
        for batch in _draining(queue):
            pool.submit(_compile_packed, [*map(pack, batch)]).result()

    with ThreadPoolExecutor(helpers) as threads, contextlib.ExitStack() as stack:
        stack.callback(pool.shutdown, kill_workers=True)  # after Ctrl-C too
        first = own or queue.popleft()
        helping = [threads.submit(help_out) for _ in range(helpers)]
        if can_compile():  # asked only now, so that the others start while Numba loads
            LOG.info("Compiling %d pairs of classes, on %d cores", len(missing), helpers + 1)
        _compile(first)
        for batch in _draining(queue):
            _compile(batch)
        for future in helping:
            future.exception()


def _batches(jobs: list[CompiledJob], workers: int) -> list[list[CompiledJob]]:
    """One for each agent, whose methods then compile once. The last are split among the cores."""
    by_agent = defaultdict(list)
    for job in jobs:
        by_agent[job.kernel.entry.layouts[0]].append(job)
    batches, last = list(by_agent.values()), len(by_agent) % workers
    whole, parts = len(batches) - last, workers // max(last, 1)
    split = (batch[i::parts] for batch in batches[whole:] for i in range(parts))
    return batches[:whole] + list(filter(None, split))


def _draining(queue: deque[Any]) -> Iterator[Any]:
    with contextlib.suppress(IndexError):
        while True:
            yield queue.popleft()


def _compile(jobs: Iterable[CompiledJob]) -> None:
    for job in jobs:
        native(job.kernel.entry)


def _compile_packed(jobs: list[bytes]) -> None:
    LOG.disabled = True  # the parent says what there is to say
    _compile(map(cloudpickle.loads, jobs))
