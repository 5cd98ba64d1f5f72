"""Filling the cache with a study's machine code, on several cores at once."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable

import cloudpickle

from gym_bandits.errors import LOG
from gym_bandits.jit.native import can_compile, is_cached, native
from gym_bandits.processes import sharing
from gym_bandits.sim.compiled_job import CompiledJob
from gym_bandits.sim.jobs import Job
from gym_bandits.study.execution.backends import pool_options
from gym_bandits.study.execution.serialization import pack


def precompile(jobs: Iterable[Job], workers: int) -> None:
    """Where there is nothing to share, this leaves the compiling to `Job.prepare`."""
    if workers == 1:
        return
    compiled = [job for job in jobs if isinstance(job, CompiledJob) and not job.allowance()]
    distinct = {job.kernel.entry: job for job in compiled}
    missing = [job for entry, job in distinct.items() if not is_cached(entry)]
    # A user's class may not be possible to send, so it is compiled here.
    own = [job for job in missing if not job.kernel.entry.is_built_in]
    built_in = [job for job in missing if job.kernel.entry.is_built_in]
    batches = _batches(built_in, workers - bool(own))
    if len(batches) + bool(own) < 2:
        return
    first, *rest = [own, *batches] if own else batches
    with sharing(rest, _compile, _to_send, min(workers - 1, len(rest)), **pool_options()) as others:
        if others and can_compile():  # asked only now, so that the others start while Numba loads
            LOG.info("Compiling %d pairs of classes, on %d cores", len(missing), others + 1)
        _compile(first)


def _batches(jobs: list[CompiledJob], workers: int) -> list[list[CompiledJob]]:
    """One for each agent, whose methods then compile once. The last are split among the cores."""
    by_agent = defaultdict(list)
    for job in jobs:
        by_agent[job.kernel.entry.layouts[0]].append(job)
    batches, last = list(by_agent.values()), len(by_agent) % workers
    whole, parts = len(batches) - last, workers // max(last, 1)
    split = (batch[i::parts] for batch in batches[whole:] for i in range(parts))
    return batches[:whole] + list(filter(None, split))


def _compile(jobs: Iterable[CompiledJob]) -> None:
    for job in jobs:
        native(job.kernel.entry)


def _to_send(jobs: list[CompiledJob]) -> Callable[[], None]:
    return functools.partial(_compile_packed, [*map(pack, jobs)])


def _compile_packed(jobs: list[bytes]) -> None:
    LOG.disabled = True  # the parent says what there is to say
    _compile(map(cloudpickle.loads, jobs))
