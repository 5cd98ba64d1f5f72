"""Jobs: one agent on one bandit, ready to play any range of runs."""

import copy
import functools
import math
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from gym_bandits.bench import loop
from gym_bandits.bench.feedback import Late
from gym_bandits.bench.leaps import Leaps, can_leap
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.checks import Floats, Ints
from gym_bandits.core.compiling import Copies, home_of, is_compiled, native, working_time
from gym_bandits.core.layout import Array, aligned_words, layout_of
from gym_bandits.core.plain import Plain
from gym_bandits.core.recipe import Recipe
from gym_bandits.core.seeding import run_seeds
from gym_bandits.results.record import CURVES

INTS, INT_ROWS = Array(np.dtype(np.int64), 1), Array(np.dtype(np.int64), 2)
CURVE_ROWS = Array(np.dtype(np.float64), 3)


class Chunk(NamedTuple):
    """The fields of a `Record` that grow with the runs."""

    curves: Floats
    pulls: Ints
    seconds: float


class RunError(Exception):
    """An agent or a bandit raised. The message names the run and the round."""

    @classmethod
    def at(cls, run: int, pulls_done: int, error: Exception) -> "RunError":
        words = " ".join(map(str, error.args))
        return cls(f"run {run}, round {pulls_done + 1}: {type(error).__name__}: {words}")


@dataclass(frozen=True)
class Rules:
    """What, besides the agent and the bandit, decides a run's record."""

    seed: int
    checkpoints: tuple[int, ...]
    delay: int = 0
    batch: int = 1
    leap: bool = False


@dataclass
class Job:
    """Runs anywhere once pickled. Run r depends on these fields and on r alone."""

    recipe: Recipe
    bandit: Bandit
    rules: Rules

    needs_process: ClassVar[bool] = False  # it would disturb the caller's global state
    frees_gil: ClassVar[bool] = False

    @property
    def usual_pull_seconds(self) -> float:
        """A guess, until its first runs are timed."""
        return 3e-6

    @property
    def together(self) -> int:
        """How many runs it likes to be given at once."""
        return 1

    @property
    def leaps(self) -> bool:
        """Whether it skips over rounds, and so follows other sample paths than stepping would."""
        return False

    def prepare(self) -> None:
        """Do whatever compiling is needed, so that its errors come before any work."""

    def play(self, runs: range, control: Ints) -> Chunk:
        """If `control[STOP]` gets set, this returns early and the chunk is worthless."""
        curves = np.zeros((len(CURVES), len(runs), len(self.rules.checkpoints)))
        pulls = np.zeros((len(runs), self.bandit.n_arms), np.int64)
        self.prepare()
        start = working_time()
        self.fill(runs, curves, pulls, control)
        return Chunk(curves, pulls, working_time() - start)

    def fill(self, runs: range, curves: Floats, pulls: Ints, control: Ints) -> None:
        raise NotImplementedError

    def with_feedback_rules(self, player: Any) -> Any:
        if (self.rules.delay, self.rules.batch) == (0, 1):
            return player
        return Late(player, self.rules.delay, self.rules.batch, self.bandit.horizon)


class PythonJob(Job):
    """Builds an agent for each run, and calls its `act` and `observe`."""

    def prepare(self) -> None:
        bandit = copy.deepcopy(self.bandit)
        _ = bandit._bound_begin, bandit._bound_play, self.noter(bandit)

    @staticmethod
    def noter(bandit: Bandit) -> Any:
        if not is_compiled(bandit):
            return lambda *arguments: loop.note(bandit, *arguments)
        home = home_of(bandit)
        note = native(loop.note, home.layout, CURVE_ROWS, INT_ROWS, int, int)
        return lambda *arguments: note(home.address, *arguments)

    def fill(self, runs: range, curves: Floats, pulls: Ints, control: Ints) -> None:
        build, copies, bandit = self.recipe.builder(self.bandit), Copies(self.bandit), None
        for row, seeds in enumerate(run_seeds(self.rules.seed, runs).tolist()):
            previous, bandit, t = bandit, copies.fresh(), 0
            if bandit is not previous:
                note = self.noter(bandit)
            try:
                bandit._bound_begin(seeds[0], 0)
                player = self.with_feedback_rules(Plain(build(seed=seeds[1]), self.bandit.n_arms))
                for column, checkpoint in enumerate(self.rules.checkpoints):
                    while t < checkpoint:
                        if control[loop.STOP]:
                            return
                        rounds = min(checkpoint - t, loop.STRETCH)
                        loop.step_alone(
                            player, SimpleNamespace(_play_round=bandit._bound_play), rounds
                        )
                        t += rounds
                        control[loop.PULLS] += rounds
                    note(curves, pulls, row, column)
            except Exception as error:
                raise RunError.at(runs[row], whole_rounds(bandit, error), error) from error


def whole_rounds(bandit: Bandit, error: Exception) -> int:
    """The bandit has already counted a round whose reward the agent choked on."""
    trace, names = error.__traceback__, set()
    while trace is not None:
        names.add(trace.tb_frame.f_code.co_name)
        trace = trace.tb_next
    return bandit.t - ("_take_reward" in names and "_play_round" not in names)


class CompiledJob(Job):
    """Plays copies of one packed agent and bandit, without leaving machine code."""

    frees_gil = True
    _loaded: tuple[Any, ...] | None = None

    @functools.cached_property
    def leaps(self) -> bool:
        asked = self.rules.leap and (self.rules.delay, self.rules.batch) == (0, 1)
        return asked and can_leap(self.recipe.build(self.bandit, 0), self.bandit)

    @property
    def usual_pull_seconds(self) -> float:
        # Leaps grow about as the square root of the horizon.
        return min(1e-7, 1e-5 / math.sqrt(self.bandit.horizon)) if self.leaps else 1e-7

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_loaded": None}

    def prepare(self) -> None:
        if self._loaded is None:
            player = self.with_feedback_rules(self.recipe.build(self.bandit, 0))
            homes = home_of(player), home_of(copy.deepcopy(self.bandit))
            kinds = (INT_ROWS, INT_ROWS, INT_ROWS, INTS, CURVE_ROWS, INT_ROWS, INTS)
            pace = layout_of(Leaps() if self.leaps else loop.Steps())
            layouts = (homes[0].layout, homes[1].layout, pace)
            simulate = native(loop.simulate, *layouts, *kinds, nogil=True)
            self._loaded = simulate, *(home.block for home in homes)

    @property
    def together(self) -> int:
        self.prepare()
        size = sum(block.words.nbytes for block in (self._loaded or ())[1:])
        return 24 if size < 6_000 else 4 if size < 120_000 else 1  # as fit the processor's caches

    def fill(self, runs: range, curves: Floats, pulls: Ints, control: Ints) -> None:
        simulate, *blocks = self._loaded or ()
        rows = min(self.together, len(runs)) + 1
        lanes = [aligned_words(rows * len(block.words)).reshape(rows, -1) for block in blocks]
        for lane, block in zip(lanes, blocks, strict=True):
            lane[-1] = block.words
        seeds, checkpoints = run_seeds(self.rules.seed, runs), np.array(self.rules.checkpoints)
        try:
            addresses = (lane.ctypes.data for lane in lanes)
            simulate(*addresses, 0, *lanes, seeds, checkpoints, curves, pulls, control)
        except Exception:
            # The same runs again from Python, which can tell the run and the round.
            unfinished = int(np.count_nonzero(pulls.any(axis=1)))
            rest = runs[unfinished : unfinished + rows - 1]
            PythonJob(self.recipe, self.bandit, self.rules).play(rest, control)
            raise
