"""Chunks, worker processes, executors and estimates."""

import multiprocessing
import os
import random
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gym_bandits import BenchmarkError, InputError, benchmark
from gym_bandits.study.execution import backends, progress, serialization
from gym_bandits.study.execution.scheduler import Task

ENV = "Bandit-Bernoulli-v0"
SMALL = {"horizon": 30, "runs": 12}
LOCK = threading.Lock()
FAVOURITE = 0


class Global:
    """Seeds the global generator, as much research code does."""

    def __init__(self, n_arms, seed):
        random.seed(seed)
        self.n_arms = n_arms

    def act(self, obs):
        return max(FAVOURITE, random.randrange(self.n_arms))

    def observe(self, arm, reward):
        pass


class Dying(Global):
    def act(self, obs):
        os._exit(1)


class Locked(Global):
    def act(self, obs):
        with LOCK:
            return super().act(obs)


@pytest.fixture
def processes(monkeypatch):
    monkeypatch.setattr(backends, "PROCESS_WORTH_SECONDS", -1)


@settings(derandomize=True, deadline=None)
@given(
    ends=st.lists(st.integers(0, 3000), unique=True, max_size=8).map(sorted),
    together=st.sampled_from([1, 4, 16]),
    workers=st.integers(1, 64),
    cost=st.floats(1e-7, 10),
)
def test_every_run_is_handed_out_once(ends, together, workers, cost):
    spans = [range(a, b) for a, b in zip(ends[::2], ends[1::2], strict=False)]
    bandit = SimpleNamespace(horizon=1)
    job = SimpleNamespace(together=together, frees_gil=True, usual_pull_seconds=cost, bandit=bandit)
    task, taken = Task(job, list(spans)), []
    while task.todo:
        taken += (runs := task.take(workers, 0.25))
        assert runs
        task.runs_done += len(runs)
        task.seconds += cost * len(runs)
    assert taken == [run for span in spans for run in span]


def test_processes_run_the_code_as_it_is_now(processes, monkeypatch):
    for favourite in (0, 5):
        monkeypatch.setitem(globals(), "FAVOURITE", favourite)
        here, there = (benchmark(ENV, [Global, Locked], workers=n, **SMALL) for n in (1, 2))
        assert there.curves().equals(here.curves())
        assert there.records[0].pulls[:, :favourite].sum() == 0


def test_an_agent_that_kills_its_process_harms_no_other(processes):
    with pytest.raises(BenchmarkError, match="Dying failed on") as caught:
        benchmark(ENV, [Global, Dying], workers=2, **SMALL)
    assert caught.value.results.curves().equals(benchmark(ENV, Global, workers=1, **SMALL).curves())


@pytest.mark.parametrize(
    "pool",
    [
        lambda: ThreadPoolExecutor(3),
        lambda: ProcessPoolExecutor(1, multiprocessing.get_context("spawn")),
    ],
    ids=["threads", "processes"],
)
def test_an_executor_gives_the_local_results(pool):
    with pool() as executor:
        there = benchmark(ENV, ["ucb1", Global], executor=executor, workers=3, **SMALL)
        assert executor.submit(abs, -1).result() == 1  # and it is left open
    assert there.curves().equals(benchmark(ENV, ["ucb1", Global], workers=1, **SMALL).curves())


def test_a_closed_executor_is_a_failure_not_a_hang():
    executor = ThreadPoolExecutor(1)
    executor.shutdown()
    with pytest.raises(BenchmarkError, match="after shutdown"):
        benchmark(ENV, "ucb1", executor=executor, **SMALL)


def test_what_cannot_travel_is_refused_before_any_work():
    with ProcessPoolExecutor(1) as executor, pytest.raises(InputError, match="Locked or its env"):
        benchmark(ENV, Locked, executor=executor, **SMALL)


def test_a_worker_with_other_versions_refuses():
    with pytest.raises(InputError, match="Install numpy 1 there"):
        serialization.play_packed(b"", range(1), "numpy 1")


def test_a_long_study_says_so_first_even_without_a_bar(capsys):
    class Stopping(Global):
        def act(self, obs):
            raise KeyboardInterrupt

    benchmark(ENV, Global, progress=False, **SMALL)
    assert capsys.readouterr().err == ""
    with pytest.raises(KeyboardInterrupt):
        benchmark(ENV, Stopping, horizon=10**12, runs=1, workers=1, progress=False)
    assert "this study will take about 35 days" in capsys.readouterr().err  # at 3 µs a pull


def test_an_estimate_is_repeated_only_when_it_was_far_out(capsys, monkeypatch):
    clock = SimpleNamespace(now=0.0, left=10.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    display, said = progress.Display(), []
    display.follow(lambda: clock.left)
    for clock.now, clock.left in [(1, 9e9), (4, 18_000), (10, 20_000), (30, 570), (100, 500)]:
        display.tick()
        said.append(capsys.readouterr().err.partition("about ")[2].partition(".")[0])
    assert said == ["", "5 hours", "", "10 minutes", ""]
