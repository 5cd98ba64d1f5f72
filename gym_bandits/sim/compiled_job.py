"""The job of a compiled agent on a compiled bandit."""

import contextlib
import copy
import functools
import math
import time
from typing import Any

import numpy as np

from gym_bandits.core.bandit import Bandit
from gym_bandits.core.checks import Ints
from gym_bandits.core.recipe import Recipe
from gym_bandits.core.seeding import run_seeds
from gym_bandits.jit.compiling import use_python
from gym_bandits.jit.native import can_compile
from gym_bandits.jit.warm_up import Allowance, allowance_for
from gym_bandits.sim import loop
from gym_bandits.sim.jobs import Job, Rules
from gym_bandits.sim.kernel import Kernel, try_kernel
from gym_bandits.sim.leaps import Leaps, can_leap
from gym_bandits.sim.recorders import Recorder

SMALL_PULLS = 40_000  # Python plays this many in the time that Numba takes to load
PULLS_TO_START = 100  # a run's set-up in Python takes as long as this many pulls


class CompiledJob(Job):
    """Plays copies of one packed agent and bandit, without leaving machine code."""

    frees_gil = True
    is_small = False  # if so, it may start as Python
    _is_loaded = False

    def __init__(self, recipe: Recipe, bandit: Bandit, rules: Rules) -> None:
        super().__init__(recipe, bandit, rules)
        self.leaps = rules.leap and rules.is_prompt and can_leap(recipe.build(bandit, 0), bandit)
        # Leaps grow about as the square root of the horizon.
        leaping = 1e-5 / math.sqrt(bandit.horizon) if self.leaps else math.inf
        self.usual_pull_seconds = min(1e-7, leaping)

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("kernel", "_is_loaded")}

    def new_objects(self, seed: int) -> tuple[Any, Bandit, Any]:
        """A new agent, bandit and stepper."""
        agent = self.with_feedback_rules(self.recipe.build(self.bandit, seed))
        stepper = Leaps if self.leaps else self.rules.stepper
        if stepper is loop.Steps and vars(type(agent)).get("_skips_zero_rewards"):
            stepper = loop.StepsSortedByReward
        return agent, copy.deepcopy(self.bandit), stepper()

    @functools.cached_property
    def kernel(self) -> Kernel:
        return Kernel(*self.new_objects(0), self.recorder_for(range(1)))

    def allowance(self) -> Allowance | None:
        """None unless it is to start as Python."""
        return allowance_for(self.kernel.entry) if self.is_small and not self._is_loaded else None

    def prepare(self) -> None:
        if not (self._is_loaded or self.failed_trial or self.allowance()):
            self.kernel.load()
            if can_compile() and try_kernel(self.kernel, self.new_objects, self.rules.recorder):
                self._is_loaded, self.together = True, self.kernel.lanes
            else:
                self.failed_trial, self.frees_gil = True, False
                self.usual_pull_seconds = Job.usual_pull_seconds
        if self.failed_trial:
            super().prepare()

    def fill(self, runs: range, recorder: Recorder, control: Ints) -> None:
        seeds = run_seeds(self.rules.seed, runs)
        if allowance := self.allowance():
            with contextlib.suppress(Exception):  # out of time, or a fault that is reported below
                return self._fill_as_python(seeds, recorder, _Metered(control, allowance))
        self.is_small = False
        self.prepare()
        if self.failed_trial and self.leaps:
            return self._fill_as_python(seeds, recorder, control)
        if self.failed_trial:
            return super().fill(runs, recorder, control)
        try:
            self.kernel.play(recorder, seeds, self.rules.checkpoints, control)
        except Exception:
            # The same runs again from Python, which can tell the run and the round.
            recorded = int(np.count_nonzero(recorder.pulls.any(axis=1)))  # the last maybe in part
            rest = runs[max(recorded - 1, 0) : recorded + self.together]
            Job(self.recipe, self.bandit, self.rules).play(rest, control)
            raise

    @np.errstate(all="ignore")
    def _fill_as_python(self, seeds: Ints, recorder: Recorder, control: Any) -> None:
        for run in range(len(seeds)):
            players = *map(use_python, self.new_objects(0)), _OneRun(recorder, run)
            loop.simulate_alone(players, seeds[run : run + 1], self.rules.checkpoints, control)


def mark_if_small(runs: list[tuple[Job, int]]) -> None:
    """Let the compiled ones of these jobs start as Python, if together they have few pulls."""
    jobs = [(job, count) for job, count in runs if isinstance(job, CompiledJob)]
    pulls = sum(count * (job.bandit.horizon + PULLS_TO_START) for job, count in jobs)
    for job, _ in jobs:
        job.is_small = pulls <= SMALL_PULLS


class _OneRun:
    """A recorder that writes in one row of another."""

    def __init__(self, recorder: Recorder, run: int) -> None:
        self.recorder, self.run = recorder, run

    def record(self, agent: Any, bandit: Any, run: int, checkpoint: int) -> None:
        self.recorder.record(agent, bandit, self.run, checkpoint)


class _Metered:
    """Stands in for the loop's `control`, and raises when the allowance is spent."""

    def __init__(self, control: Ints, allowance: Allowance) -> None:
        self.control, self.allowance, self.time = control, allowance, time.thread_time()

    def __getitem__(self, place: int) -> Any:
        before, self.time = self.time, time.thread_time()
        if not self.allowance.spend(self.time - before):
            raise TimeoutError
        return self.control[place]

    def __setitem__(self, place: int, value: int) -> None:
        """Pulls are not reported, since they may be played again."""
