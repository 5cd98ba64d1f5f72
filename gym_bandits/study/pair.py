"""One agent on one environment, and its runs as they come in, in any order."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gym_bandits.core.checks import Ints
from gym_bandits.results.record import Record
from gym_bandits.study.objective import Columns, Facts, Objective


@dataclass(eq=False)
class Pair:
    objective: Objective
    env: str
    agent: str
    runs: int
    facts: Facts

    @cached_property
    def run_bytes(self) -> int:
        one = self.objective.columns(self.objective.empty(self.facts, 1))
        return sum(values.nbytes for values in one.values())

    @cached_property
    def _whole(self) -> Any:
        """The record's own arrays. Runs are copied straight into them, and never again."""
        return self.objective.empty(self.facts, self.runs)

    @cached_property
    def columns(self) -> Columns:
        return self.objective.columns(self._whole) | {"seconds": np.zeros(self.runs)}

    @cached_property
    def done(self) -> NDArray[np.bool_]:
        return np.zeros(self.runs, bool)

    def put(self, runs: slice | Ints, columns: Columns) -> None:
        for name, values in self.columns.items():
            values[runs] = columns[name]
        self.done[runs] = True

    def put_chunk(self, runs: range, chunk: Any) -> None:
        seconds = {"seconds": np.array(chunk.seconds / len(runs))}
        self.put(slice(runs.start, runs.stop), self.objective.columns(chunk) | seconds)

    def gaps(self) -> list[range]:
        """The runs still to do."""
        edges = np.flatnonzero(np.diff(self.done, prepend=True, append=True))
        return [range(*ends) for ends in edges.reshape(-1, 2).tolist()]

    def head(self, runs: int) -> Self:
        """A pair of just the first runs."""
        shorter = replace(self, runs=runs)
        shorter.put(slice(runs), {name: values[:runs] for name, values in self.columns.items()})
        return shorter

    def record(self) -> Record:
        return Record(self.env, self.agent, self.facts, self.columns)
