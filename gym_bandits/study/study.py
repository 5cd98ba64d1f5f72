"""A study: every agent on every environment, checked in full before anything runs."""

import contextlib
import itertools
import platform
from collections.abc import Callable, Generator, Iterable, Mapping
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.recipe import Recipe
from gym_bandits.errors import LOG, InputError, UnsuitableError
from gym_bandits.report.view import Results
from gym_bandits.results.record import Columns, Missing
from gym_bandits.results.store import Store
from gym_bandits.sim.choice import job_for
from gym_bandits.sim.compiled_job import CompiledJob, mark_if_small
from gym_bandits.sim.jobs import Job, Rules, RunError, building_agent
from gym_bandits.sim.recorders import Recorder, suited_to
from gym_bandits.study.execution.backends import Backend
from gym_bandits.study.execution.executors import backend_for
from gym_bandits.study.execution.precompiling import precompile
from gym_bandits.study.execution.progress import Display, display
from gym_bandits.study.execution.scheduler import Outcome, Scheduler, Task
from gym_bandits.study.facts import about_agent, about_env, facts_of
from gym_bandits.study.limits import check_results, free_memory, memory_explained
from gym_bandits.study.storage.identity import versions
from gym_bandits.study.storage.pair import Pair
from gym_bandits.study.storage.resuming import RunWriter

# An interval holds only if the runs include the rare failures, so cheaper pairs get more runs.
COMPILED_RUNS, PYTHON_RUNS, LEARNER_RUNS = 1000, 100, 10
MAX_RUNS = 100_000_000
MAX_CHECKPOINTS = 1_000_000


class BenchmarkError(RuntimeError):
    """Some agents failed while running. `results` holds the others, and the reasons."""

    def __init__(self, message: str, results: Results) -> None:
        super().__init__(message)
        self.results = results

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (*self.args, self.results), vars(self)


class Study:
    """`settings` holds `benchmark`'s keywords, and `recorder` says what is measured.

    `about` joins the provenance. A suite skips the pairs that are unsuitable.
    """

    @memory_explained()
    def __init__(
        self,
        bandits: Mapping[str, Bandit],
        recipes: Mapping[str, Recipe],
        settings: Mapping[str, Any],
        recorder: type[Recorder],
        about: Mapping[str, Any] = {},
        make_job: Callable[[Recipe, Bandit, Rules], Job] = job_for,
    ) -> None:
        rules = feedback_rules(settings)
        rules["leap"] = checks.flag("leap", settings["leap"])
        self.workers = worker_count(settings["workers"])
        self.progress = checks.flag("progress", settings["progress"])
        self.store = None if settings["out"] is None else Store(settings["out"])
        checkpoints = settings["checkpoints"]
        if np.iterable(checkpoints):
            checkpoints = list(itertools.islice(checkpoints, MAX_CHECKPOINTS + 1))
            if len(checkpoints) > MAX_CHECKPOINTS:
                raise InputError(f"List at most {MAX_CHECKPOINTS:,} checkpoints.")
        runs_of = _run_counter(settings, recipes)
        self.objective = recorder.objective
        self.jobs: dict[Pair, Job] = {}
        self.skipped: list[Missing] = []
        self.faults: dict[tuple[str, str], tuple[int, RunError]] = {}  # with its chunk's first run
        size, free = 0, free_memory()
        for env, bandit in bandits.items():
            rounds = rounds_to_record(checkpoints, bandit.horizon)
            env_rules = Rules(checkpoints=rounds, recorder=suited_to(bandit, recorder), **rules)
            for agent, recipe in recipes.items():
                try:
                    with building_agent():
                        player = recipe.suited_to(bandit)
                        job = make_job(player, bandit._facing(player, settings), env_rules)
                except UnsuitableError as error:
                    if settings["suite"] is None:
                        raise UnsuitableError(f"{agent} on {env}: {error}") from None
                    self.skipped.append(Missing(env, agent, str(error)))
                except RunError as fault:
                    self.faults[env, agent] = 0, fault
                else:
                    facts = facts_of(job, settings.get("delta"))
                    pair = Pair(env, agent, runs_of(agent, job), facts, _run_bytes(job))
                    self.jobs[pair] = job
                    size += pair.runs * pair.run_bytes
                    check_results(size, free)
        self.provenance = {
            **about,
            **rules,
            "parameters": {label: about_agent(recipe) for label, recipe in recipes.items()},
            "environments": {
                label: about_env(bandit, getattr(bandits, "arguments", {}).get(label, {}))
                for label, bandit in bandits.items()
            },
            "versions": {"python": platform.python_version()}
            | versions(any(job.needs_process for job in self.jobs.values())),
        }

    @memory_explained()
    def run(self, executor: Any = None) -> Results:
        """The results. With a store, its runs are reused if they still hold."""
        with display(self.progress) as shown, contextlib.ExitStack() as stack:
            backend, writer = backend_for(executor, self.workers), None
            if self.store:
                stack.enter_context(self.store.locked(shown.say))
                writer = RunWriter(self.store, self.jobs, shown.say)
            mark_if_small([(job, pair.runs) for pair, job in self.jobs.items()])
            precompile(self.jobs.values(), self.workers)
            backend.prepare(list(self.jobs.values()))
            if writer:
                replays = self._replay(writer.runs_to_replay(), backend, shown)
                writer.begin(self.objective, self.provenance, self._missing(), replays)
                stack.callback(writer.save, self.jobs)  # after Ctrl-C too
            self._play(backend, shown, writer)
            if writer and self.faults:
                writer.end(self._missing())
        records = [pair.record() for pair in self.jobs if not self._failed(pair)]
        results = Results(records, self._missing(), self.provenance, self.objective)
        if failed := [gap for gap in results.missing if gap.failed]:
            lines = (f"{gap.agent} failed on {gap.env}, in {gap.reason}" for gap in failed)
            cause = self.faults[failed[0].env, failed[0].agent][1]
            raise BenchmarkError("\n".join(lines), results) from cause
        return results

    def _replay(
        self, todo: Mapping[Pair, list[range]], backend: Backend, shown: Display
    ) -> dict[Pair, dict[int, Columns]]:
        """Each run's chunk, for the pairs that did not fail."""
        replays: dict[Pair, dict[int, Columns]] = {pair: {} for pair in todo}
        if todo:
            LOG.info("Replaying a stored run of your code, to check.")
            with contextlib.closing(self._outcomes(todo, backend, shown)) as outcomes:
                for pair, outcome in outcomes:
                    replays[pair][outcome.runs.start] = outcome.chunk
        return {pair: chunks for pair, chunks in replays.items() if not self._failed(pair)}

    def _play(self, backend: Backend, shown: Display, writer: RunWriter | None) -> None:
        todo = {pair: pair.gaps() for pair in self.jobs if not self._failed(pair)}
        with contextlib.closing(self._outcomes(todo, backend, shown)) as outcomes:
            for pair, outcome in outcomes:
                pair.put(outcome.runs, outcome.chunk)
                if writer:
                    writer.add(pair, len(outcome.runs), outcome.seconds / backend.workers)

    def _outcomes(
        self, todo: Mapping[Pair, list[range]], backend: Backend, shown: Display
    ) -> Generator[tuple[Pair, Outcome]]:
        """The chunks that finish. The others become `faults`. Closing it stops all work."""
        pairs = {Task(self.jobs[pair], runs, pair.run_bytes): pair for pair, runs in todo.items()}
        scheduler = Scheduler(list(pairs), backend)
        shown.follow(scheduler.seconds_left)
        with contextlib.closing(scheduler.outcomes(shown.tick)) as outcomes:
            for outcome in outcomes:
                pair, run = pairs[outcome.task], outcome.runs.start
                if not outcome.error:
                    yield pair, outcome
                elif not self._failed(pair) or run < self.faults[pair.env, pair.agent][0]:
                    self.faults[pair.env, pair.agent] = run, outcome.error

    def _failed(self, pair: Pair) -> bool:
        return (pair.env, pair.agent) in self.faults

    def _missing(self) -> list[Missing]:
        return self.skipped + [
            Missing(env, agent, str(self.faults[env, agent][1]), failed=True)
            for env, agent in sorted(self.faults)
        ]


def feedback_rules(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "seed": checks.integer("seed", settings["seed"]),
        "delay": checks.integer("delay", settings["delay"], 0, 10**7),
        "batch": checks.integer("batch", settings["batch"], 1, 10**7),
    }


def _run_bytes(job: Job) -> int:
    return sum(values.nbytes for values in job.recorder_for(range(1)).chunk(0).values())


def worker_count(workers: int | None) -> int:
    if workers is None:
        import loky

        return int(loky.cpu_count())
    return checks.integer("workers", workers, 1, 4096)


def _run_counter(settings: Mapping[str, Any], agents: Iterable[str]) -> Callable[[str, Job], int]:
    """How many runs an agent gets. `other_runs` is for the agents that `runs` does not cover."""

    def checked(name: str, count: Any) -> int:
        return checks.integer(name, count, 1, MAX_RUNS)

    runs = {} if settings["runs"] is None else settings["runs"]
    own, usual = (runs, settings.get("other_runs")) if isinstance(runs, Mapping) else ({}, runs)
    named = {
        checks.one_of("agent in runs:", label, agents): checked(f"runs of {label}", count)
        for label, count in own.items()
    }
    fast, slow = (COMPILED_RUNS, PYTHON_RUNS) if usual is None else (checked("runs", usual),) * 2
    few = settings["learner_runs"]
    learners = min(slow, LEARNER_RUNS) if few is None else checked("learner_runs", few)
    return lambda agent, job: named.get(
        agent, fast if isinstance(job, CompiledJob) else learners if job.needs_process else slow
    )


def rounds_to_record(checkpoints: int | Iterable[int] | None, horizon: int) -> tuple[int, ...]:
    """The given rounds and the horizon; or about so many, to suit linear and log axes alike."""
    if np.iterable(checkpoints):
        rounds = {checks.integer("A checkpoint", t, 1, horizon) for t in checkpoints}
        return tuple(sorted(rounds | {horizon}))
    usual = min(64, max(20, horizon // 5))
    asked = usual if checkpoints is None else checkpoints
    count = checks.integer("checkpoints", asked, 1, MAX_CHECKPOINTS)
    if count >= horizon:
        return tuple(range(1, horizon + 1))
    linear = -(-count * 5 // 8)
    evenly = (-(-horizon * i // linear) for i in range(1, linear + 1))
    early = np.geomspace(1, horizon / linear, count - linear, endpoint=False).round().tolist()
    return tuple(sorted({*evenly, *map(int, early)}))
