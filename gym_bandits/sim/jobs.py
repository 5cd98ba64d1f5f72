"""Jobs: one agent on one bandit, ready to play any range of runs."""

import contextlib
import copy
import math
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from gym_bandits.core import checks
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.checks import Ints
from gym_bandits.core.plain import PlainAgent, PlainAgentInContext
from gym_bandits.core.recipe import Recipe
from gym_bandits.core.seeding import run_seeds
from gym_bandits.errors import InputError
from gym_bandits.jit import warm_up
from gym_bandits.jit.block import packed
from gym_bandits.jit.cache import EntryPoint
from gym_bandits.jit.compiling import Copies, is_compiled, use_python
from gym_bandits.jit.layout import PACKED_REF
from gym_bandits.jit.native import native, working_time
from gym_bandits.jit.trial import users_classes, users_line
from gym_bandits.rl.randomness import PrivateRandomness, global_generators, seed_each
from gym_bandits.sim import loop
from gym_bandits.sim.feedback import LateFeedback, LateFeedbackInContext
from gym_bandits.sim.recorders import Recorder, RegretCurves


class RunError(Exception):
    """An agent or a bandit raised. The message names the run, the round and the user's line."""

    @classmethod
    def at(cls, run: int, pulls_done: int, error: Exception) -> "RunError":
        words = " ".join(map(str, error.args))
        if (line := users_line(error).strip()) not in words:
            words += f" ({line})"
        words = " ".join(words.split())  # each failure is one line of a table or a report
        return cls(f"run {run}, round {pulls_done + 1}: {type(error).__name__}: {words}")


@contextlib.contextmanager
def building_agent() -> Iterator[None]:
    """A context in which a fault in a user's constructor becomes a failure of the first run."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise RunError.at(0, 0, error) from error


@dataclass(frozen=True)
class Rules:
    """What, besides the agent and the bandit, decides a run's record."""

    seed: int
    checkpoints: tuple[int, ...]
    delay: int = 0
    batch: int = 1
    leap: bool = False
    recorder: type[Recorder] = RegretCurves
    stepper: type = loop.Steps
    stand_in: Callable[[Any], Any] | None = None  # wraps the agent, for a recorder to read

    @property
    def is_prompt(self) -> bool:
        """Whether each reward arrives before the next pull."""
        return (self.delay, self.batch) == (0, 1)


@dataclass
class Job:
    """Builds an agent for each run, and calls its `act` and `observe`.

    It runs anywhere once pickled. Run r depends on these fields and on r alone.
    """

    recipe: Recipe
    bandit: Bandit
    rules: Rules

    needs_process: ClassVar[bool] = False  # it would disturb the caller's global state
    frees_gil = False
    failed_trial = False  # if so, the user's classes run as Python
    usual_pull_seconds = 3e-6  # a guess, until its first runs are timed
    together = 1  # the best number of runs to give it at once
    leaps = False  # it skips over rounds, and so follows other sample paths than stepping would

    def prepare(self) -> None:
        """Do whatever compiling is needed, so that its errors come before any work."""
        _BanditRuns(self, self.recorder_for(range(1))).renew()

    def play(self, runs: range, control: Ints) -> Any:
        """If `control[STOP]` gets set, this returns early and the chunk is worthless."""
        self.prepare()
        recorder, warmed, start = self.recorder_for(runs), warm_up.seconds_so_far(), working_time()
        self.fill(runs, recorder, control)
        # Runs that began as Python say nothing of what a pull costs, so they get no time.
        is_timed = warm_up.seconds_so_far() == warmed
        return recorder.chunk(working_time() - start if is_timed else math.nan)

    def recorder_for(self, runs: range) -> Recorder:
        seeds = run_seeds(self.rules.seed, runs)
        return self.rules.recorder(seeds, len(self.rules.checkpoints), self.bandit.n_arms)

    def fill(self, runs: range, recorder: Recorder, control: Ints) -> None:
        bandit, seeds = _BanditRuns(self, recorder), run_seeds(self.rules.seed, runs)
        try:
            with PrivateRandomness(0, uses_torch=False):
                self.drive(bandit, seeds, control)
        except Exception as error:
            if not control[loop.STOP]:
                raise RunError.at(runs[bandit.run], bandit.whole_rounds(error), error) from error

    def drive(self, bandit: Any, seeds: Ints, control: Ints) -> None:
        """Play a run for each row of seeds, on a bandit that is its own recorder."""
        players = _AgentRuns(self), bandit, self.rules.stepper(), bandit
        loop.simulate_alone(players, seeds, self.rules.checkpoints, control)

    def with_feedback_rules(self, player: Any) -> Any:
        rules, shape = self.rules, self.bandit._context_shape
        if not rules.is_prompt:
            late = player, rules.delay, rules.batch, self.bandit.horizon
            player = (
                LateFeedbackInContext(*late, math.prod(shape)) if shape else LateFeedback(*late)
            )
        return rules.stand_in(player) if rules.stand_in else player

    def as_trusted(self, obj: Any) -> Any:
        distrusted = self.failed_trial and is_compiled(obj) and users_classes(obj)
        return use_python(obj) if distrusted else obj


class _AgentRuns:
    """Stands in the loop for the agents of successive runs."""

    def __init__(self, job: Job) -> None:
        self.job, self.build = job, job.recipe.builder(job.bandit)

    def _begin_run(self, seed: int) -> None:
        given = self.job.as_trusted(self.build(seed=seed)), self.job.bandit.n_arms
        shape = self.job.bandit._context_shape
        self.plain = PlainAgentInContext(*given, shape) if shape else PlainAgent(*given)
        self.player = player = self.job.with_feedback_rules(self.plain)
        self._show = getattr(player, "_show", None)
        self._checked_choice, self._take_reward = player._checked_choice, player._take_reward

    def __getattr__(self, name: str) -> Any:
        return getattr(self.player, name)

    @property
    def done(self) -> bool:
        return bool(self.plain.agent.done)

    def recommend(self) -> int:
        return checks.arm(self.plain.agent.recommend(), self.plain.n_arms)


class _BanditRuns:
    """Stands in the loop for the bandits of successive runs, and for their recorder."""

    def __init__(self, job: Job, recorder: Recorder) -> None:
        prototype = job.as_trusted(copy.deepcopy(job.bandit)) if job.failed_trial else job.bandit
        self.copies, self.recorder = Copies(prototype), recorder
        self.live, self.run = job.bandit, -1
        self.global_generators = global_generators().values()

    def renew(self) -> None:
        previous, self.live = self.live, self.copies.fresh()
        if self.live is not previous:
            self._play_round, self._record = self.live._bound_play, self._recording()
            self._shown = getattr(self.live, "_shown", None)

    def _recording(self) -> Callable[[Any, int, int], None]:
        recorder, bandit = self.recorder, self.live
        if recorder.reads_agent or PACKED_REF not in vars(bandit):
            return lambda agent, run, place: recorder.record(agent, bandit, run, place)
        own, other = packed(recorder), packed(bandit)
        record = native(
            EntryPoint(type(recorder).record, (own.layout, None, other.layout, int, int))
        )
        return lambda agent, run, place: record(own.address, None, other.address, run, place)

    def _context_may_differ(self) -> bool:
        return True

    def _begin_episode(self, seed: int, episode: int) -> None:
        # A user's code may draw from these. Unseeded, two workers could repeat each other's runs.
        seed_each(self.global_generators, seed)
        self.run += 1
        self.renew()
        self.live._bound_begin(seed, episode)

    def record(self, agent: Any, bandit: Any, run: int, checkpoint: int) -> None:
        self._record(agent, run, checkpoint)

    def whole_rounds(self, error: Exception) -> int:
        """The rounds before the error. The bandit has counted one more if `observe` raised."""
        names = {frame.f_code.co_name for frame, _ in traceback.walk_tb(error.__traceback__)}
        return self.live.t - ("_take_reward" in names and "_play_round" not in names)
