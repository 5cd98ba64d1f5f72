"""Real Dask clusters on loopback: one of two worker processes, and others inside this process."""

import contextlib
import json
import subprocess
import sys
import threading
import time
from concurrent.futures import Executor, Future, ThreadPoolExecutor

import numpy as np
import pytest

from gym_bandits import BenchmarkError, benchmark, identify, load
from gym_bandits.cli import app
from gym_bandits.errors import warn_once
from gym_bandits.study.benchmark import study_of
from gym_bandits.study.execution import executors
from gym_bandits.study.storage.pair import Pair

distributed = pytest.importorskip("distributed")

ENV = "Bandit-Bernoulli-v0"
AGENT = """
import random, time
from cluster_helper import pick

class Slow:
    def __init__(self, n_arms, seed, pause=0.0):
        self.rng, self.n_arms = random.Random(seed), n_arms
        time.sleep(pause)
    def act(self, obs):
        return pick(self.rng, self.n_arms)
    def observe(self, arm, reward):
        pass
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with contextlib.ExitStack() as stack:
        local = stack.enter_context(
            distributed.LocalCluster(
                n_workers=0, scheduler_kwargs={"dashboard": False}, silence_logs=50, **options
            )
        )
        command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address]
        command += ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard"]
        command += ["--no-nanny", "--nthreads=1"]
        workers = []
        for _ in range(2):
            folder = tmp_path_factory.mktemp("worker")
            workers.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
            stack.callback(workers[-1].wait)
            stack.callback(workers[-1].kill)
        client = stack.enter_context(distributed.Client(local, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield client, workers


def test_losing_a_worker_changes_nothing(cluster, tmp_path, monkeypatch):
    client, workers = cluster
    (tmp_path / "mine.py").write_text(AGENT)
    (tmp_path / "cluster_helper.py").write_text("def pick(rng, n):\n    return rng.randrange(n)\n")
    study = {"envs": ENV, "horizon": 50, "runs": 60}
    local = benchmark(agents={"mine": f"{tmp_path}/mine.py:Slow", "ucb1": "ucb1"}, **study)
    put, lost = Pair.put, []

    def kill_a_busy_worker(pair, runs, chunk):
        put(pair, runs, chunk)
        if not lost and pair.agent == "mine" and all(client.processing().values()):
            workers[0].kill()
            lost.append(pair.runs - pair.done.sum())

    monkeypatch.setattr(Pair, "put", kill_a_busy_worker)
    agents = {"mine": f"{tmp_path}/mine.py:Slow(pause=0.05)", "ucb1": "ucb1"}
    remote = benchmark(agents=agents, executor=client, out=tmp_path / "out", **study)
    assert lost[0] > 0
    assert len(client.nthreads()) == 1
    assert remote.curves().equals(local.curves())
    assert load(tmp_path / "out").curves().equals(local.curves())


def test_the_command_takes_a_scheduler(cluster, capsys):
    client, _ = cluster
    command = ["run", "--env", ENV, "--agent", "ucb1", "--runs", "7", "--format", "json"]
    with distributed.get_task_stream(client) as stream:
        app([*command, "--scheduler", client.scheduler.address], result_action="return_value")
    assert any("play_packed" in task["key"] for task in stream.data)
    (row,) = json.loads(capsys.readouterr().out)
    assert row["regret"] == benchmark(ENV, "ucb1", runs=7).summary()["regret"].item()


def test_identify_takes_a_client(cluster):
    study = {"envs": ENV, "agents": Waiting, "budget": 5, "runs": 3}
    assert identify(**study, executor=cluster[0]).outcomes().equals(identify(**study).outcomes())


class Waiting:
    """Sleeps until the file `gate` exists."""

    def __init__(self, n_arms, seed, gate=None, table=None, arm=0):
        self.gate, self.arm = gate, arm

    def act(self, obs):
        while self.gate and not self.gate.exists():
            time.sleep(0.01)
        return self.arm

    def observe(self, arm, reward):
        pass


@pytest.fixture
def empty(monkeypatch):
    """A client whose cluster has no workers yet."""
    monkeypatch.setattr(executors, "PATIENCE_SECONDS", 0.0)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    options |= {"processes": False, "protocol": "tcp://", "scheduler_kwargs": {"dashboard": False}}
    with (
        distributed.LocalCluster(n_workers=0, threads_per_worker=1, **options) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield client


@contextlib.contextmanager
def held_study(client, gate, runs, **arguments):
    """A study whose runs cannot end before the block does."""
    agent = Waiting, {"gate": gate, **arguments}
    with ThreadPoolExecutor(1) as caller:
        study = caller.submit(benchmark, ENV, agent, horizon=1, runs=runs, executor=client)
        try:
            yield
        finally:
            gate.touch()
        assert study.result().records[0].runs == runs


def wait_until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_an_adaptive_cluster_grows(empty, tmp_path):
    empty.cluster.adapt(maximum=4, interval="50ms")
    with held_study(empty, tmp_path / "gate", 60):
        wait_until(lambda: len(empty.nthreads()) == 4)


def test_the_backlog_waits_for_the_first_result(empty, monkeypatch):
    monkeypatch.setattr(executors, "PATIENCE_SECONDS", 1e9)
    [job] = study_of(ENV, Waiting, horizon=1).jobs.values()
    backend = executors.DaskBackend(empty)
    backend.prepare([job])
    backend.submit(job, range(1), None, 0.0)
    assert backend.room() == 2
    empty.cluster.scale(1)
    wait_until(lambda: backend.room() > 256)


def test_every_worker_gets_chunks_and_none_waits_for_another_task(empty, tmp_path):
    empty.cluster.scale(8)
    empty.wait_for_workers(8)
    tasks = empty.cluster.scheduler.tasks
    with held_study(empty, tmp_path / "gate", 40):
        wait_until(lambda: len(tasks) >= 40 and all(empty.processing().values()))
        assert not any(task.dependencies for task in list(tasks.values()))


def test_a_large_job_is_sent_once(empty, tmp_path):
    empty.cluster.scale(1)
    tasks = empty.cluster.scheduler.tasks
    with held_study(empty, tmp_path / "gate", 3, table=np.zeros(10**5)):
        wait_until(lambda: len(tasks) == 4)
        assert sorted(len(task.dependents) for task in list(tasks.values())) == [0, 0, 0, 3]


def test_a_failed_agents_waiting_chunks_are_dropped():
    class OnlyTheFirst(Executor):
        def submit(self, function, *arguments):
            futures.append(Future())
            if len(futures) == 1:
                threading.Timer(0.1, futures[0].set_exception, [OSError("lost")]).start()
            return futures[-1]

    futures = []
    with pytest.raises(BenchmarkError, match="run 0: OSError: lost"):
        benchmark(ENV, Waiting, horizon=1, runs=9, workers=4, executor=OnlyTheFirst())
    assert all(future.cancelled() for future in futures[1:])


def test_threads_that_python_agents_cannot_use_are_pointed_out(empty, caplog):
    empty.cluster.new_spec["options"]["nthreads"] = 2
    empty.cluster.scale(1)
    empty.wait_for_workers(1)
    warn_once.cache_clear()
    for agent, is_said in ("ucb1", False), (Waiting, True):
        benchmark(ENV, agent, horizon=1, runs=1, executor=empty)
        assert ("one thread each" in caplog.text) == is_said
