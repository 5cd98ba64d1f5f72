"""The simulation loop as machine code, and its trial against the same loop in Python."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gym_bandits.core.checks import Ints
from gym_bandits.core.seeding import run_seeds
from gym_bandits.jit import trial
from gym_bandits.jit.block import packed
from gym_bandits.jit.cache import EntryPoint
from gym_bandits.jit.compiling import use_python
from gym_bandits.jit.layout import Array, FieldType, layout_of
from gym_bandits.jit.memory import aligned_copies
from gym_bandits.jit.native import native, working_time
from gym_bandits.sim import loop
from gym_bandits.sim.recorders import Recorder

INTS, INT_ROWS = Array(np.dtype(np.int64), 1), Array(np.dtype(np.int64), 2)


class Kernel:
    """`loop.simulate` for these classes, with an image of the unused agent and of the bandit."""

    def __init__(self, agent: Any, bandit: Any, stepper: Any, recorder: Recorder) -> None:
        self.objects = agent, bandit
        self.stepper = packed(stepper)
        self.images = [packed(obj).block.image() for obj in self.objects]
        layouts = [layout_of(obj) for obj in (agent, bandit, stepper, recorder)]
        kinds: tuple[FieldType, ...] = *layouts, INT_ROWS, INT_ROWS, INT_ROWS, INTS, INTS, INTS
        self.entry = EntryPoint(loop.simulate, kinds, nogil=True)
        size = sum(image.nbytes for image in self.images)
        self.lanes = 24 if size < 6_500 else 4 if size < 120_000 else 1  # as fit the CPU's caches
        if isinstance(stepper, loop.StepsUntilDone):
            self.lanes = 1

    def load(self) -> None:
        self.simulate = native(self.entry)

    def play(
        self, recorder: Recorder, seeds: Ints, checkpoints: Sequence[int], control: Ints
    ) -> list[Ints]:
        """Returns the images of the agents and of the bandits, as they were left."""
        rows = [aligned_copies(image, min(self.lanes, len(seeds)) + 1) for image in self.images]
        addresses = *(row.ctypes.data for row in rows), self.stepper.address
        arrays = seeds, np.array(checkpoints), control, np.zeros(len(rows[0]), np.int64)
        self.simulate(*addresses, packed(recorder).address, *rows, *arrays)
        return rows


def try_kernel(kernel: Kernel, new_objects: Callable[[int], Any], recorder: type[Recorder]) -> bool:
    """Whether it plays the start of a run as newly built `new_objects(seed)` do in plain Python."""

    def disagreement() -> str | None:
        seeds = run_seeds(0, range(1))
        *plain, stepper = map(use_python, new_objects(int(seeds[0, 1])))
        n_arms = plain[1].n_arms
        rounds = min(plain[1].horizon, n_arms + trial.ROUNDS)
        checkpoints = sorted({*np.geomspace(1, rounds, 40).round().astype(int).tolist()})
        expected, seen = (recorder(seeds, len(checkpoints), n_arms) for _ in range(2))
        timer = _Timer(expected)
        try:
            with trial.helpers_as_python(trial.users_classes(*kernel.objects)):
                loop.simulate_alone((*plain, stepper, timer), seeds, checkpoints, timer.control)
        except Exception as error:
            return trial.python_failure(error)
        try:
            left = kernel.play(seen, seeds, checkpoints[: timer.reached], np.zeros(2, np.int64))
        except Exception as error:
            return trial.compiled_failure(error)
        for obj, lanes in zip(kernel.objects, left, strict=True):
            packed(obj).block.restore(lanes[0])
        pairs = zip((*plain, expected), (*kernel.objects, seen), strict=True)
        return trial.disagreement(list(pairs))

    return trial.passes(kernel.simulate, kernel.objects, disagreement)


class _Timer:
    """A recorder that stops the loop at the first checkpoint past the trial's time."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder, self.reached = recorder, 0
        self.control, self.deadline = np.zeros(2, np.int64), working_time() + trial.SECONDS

    def record(self, agent: Any, bandit: Any, run: int, checkpoint: int) -> None:
        self.recorder.record(agent, bandit, run, checkpoint)
        self.reached, self.control[loop.STOP] = checkpoint + 1, working_time() > self.deadline
