"""Many copies of one bandit, played side by side. `chosen` masks the copies in a call."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_bandits.core.bandit import Bandit
from gym_bandits.core.checks import Floats, Ints
from gym_bandits.core.prepare_bandit import arms_in_turn, pull_arms_in_turn
from gym_bandits.errors import InputError
from gym_bandits.jit import trial
from gym_bandits.jit.block import packed
from gym_bandits.jit.cache import EntryPoint
from gym_bandits.jit.compiling import interpreted, is_compiled
from gym_bandits.jit.layout import field_type_of
from gym_bandits.jit.memory import aligned_copies
from gym_bandits.jit.native import can_compile, native
from gym_bandits.jit.primitives import at_offset, move

Flags = NDArray[np.bool_]
MAX_BATCH_BYTES = 16e9


def batch_of(bandit: Bandit, size: int) -> "Batch":
    if not (is_compiled(bandit) and can_compile()):
        return Batch(bandit, size)
    if trial.passes(batch_of, [bandit], functools.partial(_disagreement, bandit)):
        return CompiledBatch(bandit, size)
    return Batch(interpreted(bandit), size)


def _disagreement(bandit: Bandit) -> str | None:
    batch, chosen, reward = CompiledBatch(bandit, 1), np.zeros(1, np.bool_), np.zeros(1)

    def begin(seed: int, episode: int) -> None:
        batch.call(restart, chosen, np.array([seed]), np.array([episode]))

    def play(action: int) -> float:
        batch.call(pull, chosen, np.array([action]), reward)
        return reward.item()

    def played() -> object:
        packed(batch.first).block.restore(batch.rows[0])
        return batch.first

    begin(0, 0)  # with no copy chosen, these only compile
    play(0)
    chosen[0], rounds = True, arms_in_turn(bandit, begin, play)
    return trial.compare(interpreted(bandit), pull_arms_in_turn, rounds, played)


class Batch:
    """A Python object for each copy. `call` runs one of the kernels below on them."""

    def __init__(self, bandit: Bandit, size: int) -> None:
        self.prototype, self.bandits = bandit, [bandit] * size
        self.rows = np.zeros((size + 1, 1), np.int64)  # so a copy's offset is its place in the list

    def call(self, kernel: Callable[..., None], *arrays: NDArray[Any]) -> None:
        for place in np.flatnonzero(arrays[0]).tolist() if kernel is restart else ():
            self.bandits[place] = copy.deepcopy(self.prototype)
        kernel(self.bandits, self.rows, *arrays)


class CompiledBatch(Batch):
    """A row of words for each copy, and a last, unplayed row from which they restart."""

    def __init__(self, bandit: Bandit, size: int) -> None:
        self.prototype, self.first = bandit, copy.deepcopy(bandit)
        image = packed(self.first).block.image()
        if size * image.nbytes > MAX_BATCH_BYTES:
            raise InputError(
                f"{size:,} copies would take {size * image.nbytes / 1e9:,.0f} GB, past the limit "
                f"of {MAX_BATCH_BYTES / 1e9:.0f}. Ask for fewer environments or arms."
            )
        self.rows = aligned_copies(image, size + 1)
        self.kernels: dict[Any, Callable[..., None]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledBatch, (self.prototype, len(self.rows) - 1), {"rows": self.rows}

    def __setstate__(self, state: dict[str, Ints]) -> None:
        self.rows[:] = state["rows"]
        for word, address in packed(self.first).block.shared_addresses():
            self.rows[:, word] = address

    def call(self, kernel: Callable[..., None], *arrays: NDArray[Any]) -> None:
        if kernel not in self.kernels:
            kinds = tuple(map(field_type_of, (self.first, self.rows, *arrays)))
            loaded = native(EntryPoint(kernel, kinds))
            self.kernels[kernel] = functools.partial(loaded, self.rows.ctypes.data, self.rows)
        self.kernels[kernel](*arrays)


# The kernels. `first` is the bandit in the first row.


def restart(first: Bandit, rows: Ints, chosen: Flags, seeds: Ints, episodes: Ints) -> None:
    words = rows.shape[1]
    for i in range(len(chosen)):
        if chosen[i]:
            move(rows, len(chosen) * words, rows, i * words, words)
            at_offset(first, i * words)._begin_episode(int(seeds[i]), int(episodes[i]))


def pull(first: Bandit, rows: Ints, chosen: Flags, actions: Ints, rewards: Floats) -> None:
    for i in range(len(chosen)):
        if chosen[i]:
            rewards[i] = at_offset(first, i * rows.shape[1])._play_round(actions[i])


def note_regrets(first: Bandit, rows: Ints, chosen: Flags, regrets: Floats) -> None:
    for i in range(len(chosen)):
        if chosen[i]:
            regrets[0, i], regrets[1, i], _ = at_offset(first, i * rows.shape[1])._regrets()


def note_contexts(first: Any, rows: Ints, contexts: Floats) -> None:
    for i in range(len(contexts)):
        move(at_offset(first, i * rows.shape[1])._shown, 0, contexts[i], 0, contexts.shape[1])


def note_arms(first: Bandit, rows: Ints, means: Floats, orders: Ints) -> None:
    for i in range(len(means)):
        bandit = at_offset(first, i * rows.shape[1])
        current = bandit._coming_means()
        for arm in range(bandit.n_arms):
            means[i, arm], orders[i, arm] = current[arm], bandit._arm_of_action[arm]
