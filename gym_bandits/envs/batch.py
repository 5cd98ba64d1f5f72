"""Many copies of one bandit, played side by side. `chosen` says which of them a call concerns."""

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
from gym_bandits.jit.compiling import Copies, interpreted, is_compiled, native
from gym_bandits.jit.layout import field_type_of
from gym_bandits.jit.memory import aligned_copies
from gym_bandits.jit.primitives import at_offset, move

Flags = NDArray[np.bool_]
MAX_BATCH_BYTES = 16e9


def batch_of(bandit: Bandit, size: int) -> "PackedBatch | PlainBatch":
    if not is_compiled(bandit):
        return PlainBatch(bandit, size)
    if trial.passes(batch_of, [bandit], functools.partial(_disagreement, bandit)):
        return PackedBatch(bandit, size)
    return PlainBatch(interpreted(bandit), size)


def _disagreement(bandit: Bandit) -> str | None:
    plain, fast, one = interpreted(bandit), PackedBatch(bandit, 1), np.ones(1, np.bool_)

    def play(action: int) -> float:
        fast.pull(one, np.array([action]), reward := np.zeros(1))
        return reward.item()

    def begin(seed: int, episode: int) -> None:
        fast.restart(one, np.array([seed]), np.array([episode]))

    def played() -> object:
        fast.ref.block.restore(fast.rows[0])
        return fast.twin

    # These calls choose no copy, and only compile.
    fast.restart(~one, *np.zeros((2, 1), np.int64))
    fast.pull(~one, np.zeros(1, np.int64), np.zeros(1))
    return trial.compare(plain, pull_arms_in_turn, arms_in_turn(bandit, begin, play), played)


class PlainBatch:
    """A Python object for each copy."""

    def __init__(self, bandit: Bandit, size: int) -> None:
        self.copies = Copies(bandit)
        self.bandits = [bandit] * size

    def restart(self, chosen: Flags, seeds: Ints, episodes: Ints) -> None:
        for i in np.flatnonzero(chosen).tolist():
            self.bandits[i] = self.copies.fresh()
            self.bandits[i]._begin_episode(seeds.item(i), episodes.item(i))

    def pull(self, chosen: Flags, actions: Ints, rewards: Floats) -> None:
        for i in np.flatnonzero(chosen).tolist():
            rewards[i] = self.bandits[i]._play_round(actions.item(i))

    def note_regrets(self, chosen: Flags, regrets: Floats) -> None:
        for i in np.flatnonzero(chosen).tolist():
            regrets[:, i] = self.bandits[i]._regrets()[:2]

    def note_arms(self, means: Floats, orders: Ints) -> None:
        for i, bandit in enumerate(self.bandits):
            means[i], orders[i] = bandit._coming_means(), bandit._arm_of_action


class PackedBatch:
    """A row of words for each copy, and a last row that stays unused. One call serves them all."""

    def __init__(self, bandit: Bandit, size: int) -> None:
        self.prototype = bandit
        self.twin = copy.deepcopy(bandit)
        self.ref = packed(self.twin)
        words = self.ref.block.image()
        if size * words.nbytes > MAX_BATCH_BYTES:
            raise InputError(
                f"{size:,} copies would take {size * words.nbytes / 1e9:,.0f} GB, past the limit "
                f"of {MAX_BATCH_BYTES / 1e9:.0f}. Ask for fewer environments or arms."
            )
        self.rows = aligned_copies(words, size + 1)
        self.kernels: dict[Any, Callable[..., None]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return PackedBatch, (self.prototype, len(self.rows) - 1), {"rows": self.rows}

    def __setstate__(self, state: dict[str, Ints]) -> None:
        self.rows[:] = state["rows"]
        for word, address in self.ref.block.shared_addresses():
            self.rows[:, word] = address

    def call(self, kernel: Callable[..., None], *arrays: NDArray[Any]) -> None:
        if kernel not in self.kernels:
            loaded = native(kernel, self.ref.layout, *map(field_type_of, (self.rows, *arrays)))
            self.kernels[kernel] = functools.partial(loaded, self.rows.ctypes.data, self.rows)
        self.kernels[kernel](*arrays)

    def restart(self, chosen: Flags, seeds: Ints, episodes: Ints) -> None:
        self.call(restart, chosen, seeds, episodes)

    def pull(self, chosen: Flags, actions: Ints, rewards: Floats) -> None:
        self.call(pull, chosen, actions, rewards)

    def note_regrets(self, chosen: Flags, regrets: Floats) -> None:
        self.call(note_regrets, chosen, regrets)

    def note_arms(self, means: Floats, orders: Ints) -> None:
        self.call(note_arms, means, orders)


# The kernels. `first` is the bandit that lives in the first row.


def restart(first: Bandit, rows: Ints, chosen: Flags, seeds: Ints, episodes: Ints) -> None:
    words = rows.shape[1]
    for i in range(len(chosen)):
        if chosen[i]:
            move(rows, len(chosen) * words, rows, i * words, words)
            at_offset(first, i * words)._begin_episode(seeds[i], episodes[i])


def pull(first: Bandit, rows: Ints, chosen: Flags, actions: Ints, rewards: Floats) -> None:
    for i in range(len(chosen)):
        if chosen[i]:
            rewards[i] = at_offset(first, i * rows.shape[1])._play_round(actions[i])


def note_regrets(first: Bandit, rows: Ints, chosen: Flags, regrets: Floats) -> None:
    for i in range(len(chosen)):
        if chosen[i]:
            regrets[0, i], regrets[1, i], _ = at_offset(first, i * rows.shape[1])._regrets()


def note_arms(first: Bandit, rows: Ints, means: Floats, orders: Ints) -> None:
    for i in range(len(means)):
        bandit = at_offset(first, i * rows.shape[1])
        current = bandit._coming_means()
        for arm in range(bandit.n_arms):
            means[i, arm], orders[i, arm] = current[arm], bandit._arm_of_action[arm]
