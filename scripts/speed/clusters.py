"""Dask clusters on this machine. The agent sleeps, so two cores can stand in for many."""

import contextlib
import logging
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from timing import Rows, figure, run, seconds

ENV, RUN_SECONDS = "Bandit-Bernoulli-v0", 0.5
# The workers are forked from one that has imported all, or 64 would not fit on a small machine.
PRELOAD = ["distributed", "gym_bandits.study.benchmark", "gym_bandits.jit.numba.self_test"]
CONFIG = {
    "distributed.worker.multiprocessing-method": "forkserver",
    # Dask watches each worker many times a second, which for 64 would fill two cores.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "60s",
    "distributed.admin.system-monitor.gil.enabled": False,
}


class Sleeper:
    def __init__(self, n_arms: int, seed: int, table: Any = None) -> None:
        pass

    def act(self, obs: Any) -> int:
        time.sleep(RUN_SECONDS)
        return 0

    def observe(self, arm: int, reward: float) -> None:
        pass


@contextlib.contextmanager
def cluster_of(workers: int) -> Iterator[Any]:
    import dask
    import distributed

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
    with dask.config.set(CONFIG):
        distributed.utils.get_mp_context().set_forkserver_preload(PRELOAD)
        with (
            distributed.LocalCluster(
                n_workers=workers, threads_per_worker=1, silence_logs=logging.CRITICAL, **options
            ) as cluster,
            distributed.Client(cluster, set_as_default=False) as client,
        ):
            yield client


def study(client: Any, runs: int, table: Any = None) -> None:
    run(ENV, (Sleeper, {"table": table}), 1, runs, executor=client)


def plain_map(client: Any, runs: int) -> None:
    client.gather(client.map(time.sleep, [RUN_SECONDS] * runs, pure=False))


WAYS = {"`benchmark`": study, "`client.map` of the same sleeps": plain_map}


def adaptive(most: int = 8, runs: int = 400) -> Rows:
    yield [f"{runs} runs of {RUN_SECONDS} s, `adapt(maximum={most})`", "Workers used", "Seconds"]
    for name, way in WAYS.items():
        with cluster_of(0) as client:
            client.get_task_stream()  # starts the record
            client.cluster.adapt(maximum=most)
            took = seconds(lambda: way(client, runs), 1)  # noqa: B023
            used = {task["worker"] for task in client.get_task_stream()}
        yield [name, str(len(used)), figure(took)]


def many_workers(workers: int = 64, runs: int = 7680) -> Rows:
    """Busy is the share of the workers' time that is spent asleep in a run, from call to return."""
    yield [f"{runs:,} runs of {RUN_SECONDS} s, {workers} workers", "Busy", "Seconds"]
    table = np.random.default_rng(0).random(10**6)
    ways = WAYS | {"`benchmark`, with 8 MB of data": lambda *given: study(*given, table)}
    with cluster_of(workers) as client:
        study(client, 2 * workers)  # loads the compiled bandit
        for name, way in ways.items():
            took = seconds(lambda: way(client, runs), 1)  # noqa: B023
            yield [name, f"{runs * RUN_SECONDS / workers / took:.0%}", figure(took)]
