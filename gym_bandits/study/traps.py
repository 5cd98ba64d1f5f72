"""The bandits that `attack` searches among, each as a point in a box.

A trap is a few pieces of Bernoulli means. A piece has a mean for each of two arms, and one that all
the other arms share, so the search does not grow with their number.
"""

import itertools
from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np

from gym_bandits.core.checks import Floats

PIECES = 3
OVERHANG = 0.15  # the box passes 0 and 1 by this much, so that means of exactly 0 and 1 are common

# The traps that were found for other agents on two arms: the shares of the horizon at
# which pieces end, and their means. `python scripts/find_traps.py` prints them.
KNOWN: dict[str, tuple[list[float], list[list[float]]]] = {
    "ucb1": ([0.1029, 0.1144], [[0.0, 0.0], [1.0, 0.0], [0.15, 1.0]]),
    "thompson": ([0.0972, 0.1298], [[0.0, 0.0], [0.086, 0.64], [1.0, 0.0]]),
    "epsilon-greedy": ([0.1575, 0.1904], [[0.013, 0.0], [0.0, 1.0], [1.0, 0.225]]),
    "explore-then-commit": ([0.0258, 1.0], [[0.933, 1.0], [1.0, 0.0], [1.0, 0.0]]),
    "gradient": ([0.1977, 0.2782], [[0.117, 1.0], [0.0, 0.312], [0.683, 0.0]]),
    "exp3": ([1.0, 1.0], [[1.0, 0.0], [1.0, 0.0], [1.0, 0.0]]),
}


@dataclass(frozen=True)
class Traps:
    n_arms: int
    horizon: int
    pieces: int

    @property
    def groups(self) -> int:
        return min(self.n_arms, 3)

    @property
    def box(self) -> list[tuple[float, float]]:
        """The cube roots of the pieces' ends, since early changes matter most. Then the means."""
        means = [(-OVERHANG, 1 + OVERHANG)] * (self.pieces * self.groups)
        return [(0.0, 1.0)] * (self.pieces - 1) + means

    def arguments(self, point: Floats) -> dict[str, Any]:
        """`means` and `changes`, without the pieces that hold no round or change nothing."""
        shares, means = np.split(point, [self.pieces - 1])
        starts = np.array([0, *np.sort(np.round(shares**3 * self.horizon))], int)
        by_group = means.clip(0, 1).round(3).reshape(self.pieces, self.groups)
        rows = by_group[:, np.minimum(np.arange(self.n_arms), 2)].tolist()
        by_start = {
            t: row for t, row in zip(starts.tolist(), rows, strict=True) if t < self.horizon
        }
        kept = [next(same) for _, same in itertools.groupby(by_start, by_start.get)]
        return {"means": [by_start[t] for t in kept], "changes": kept[1:]}

    def entry(self, point: Floats) -> tuple[str, dict[str, Any]]:
        """The trap as an environment. Its arms are shuffled, so no place is worth knowing."""
        given, usual = self.arguments(point), {"horizon": self.horizon, "shuffle": True}
        if self.pieces == 1:
            return "Bandit-Bernoulli-v0", {"means": given["means"][0], **usual}
        return "Bandit-Adversarial-v0", given | usual

    def starts(self) -> list[Floats]:
        """Fixed arms with gaps around √(K / T), leaders that change once, and the known traps."""
        fixed = [[0.5 + self.gap(size), 0.5, 0.5] for size in (1, 4, 16)] + [[1.0, 0.0, 0.0]]
        traps = [([0.01, 0.2][: self.pieces - 1], [means] * self.pieces) for means in fixed]
        if self.pieces == PIECES:
            switches = np.geomspace(min(self.n_arms / self.horizon, 0.25), 0.25, 4)
            traps += [([end, 1.0], [[1, 0, 0], [0, 1, 0], [0, 1, 0]]) for end in switches]
            # Any further arms copy the one that ends worse.
            traps += [
                (ends, [[*row, row[np.argmin(rows[-1])]] for row in rows])
                for ends, rows in KNOWN.values()
            ]
        return self.points(traps)

    def late_gaps(self) -> list[Floats]:
        """Arms that are hard to tell apart, until one pays 1 in the last quarter.

        Exponential weights do about their worst there, and a short search seldom finds it.
        """
        early = [[self.gap(3), 0, 0], [self.gap(1), 0, 0], [0, self.gap(1), 0], [0.5, 0.5, 0.5]]
        traps = [([0.75, 1.0], [means, [1, 0, 0], [1, 0, 0]]) for means in early]
        return self.points(traps) if self.pieces == PIECES else []

    def gap(self, size: float) -> float:
        return min(size * sqrt(self.n_arms / self.horizon), 0.5)

    def points(self, traps: list[Any]) -> list[Floats]:
        """Traps in the form of `KNOWN`, as distinct points."""
        points = (
            np.concatenate([np.cbrt(ends), np.array(rows)[:, : self.groups].ravel()])
            for ends, rows in traps
        )
        return list({point.tobytes(): point for point in points}.values())
