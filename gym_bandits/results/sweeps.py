"""Agents that differ in one argument only."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gym_bandits.core.specs import write_spec
from gym_bandits.results.record import Record


@dataclass(frozen=True)
class Sweep:
    """One algorithm at several values of `parameter`. The label shows what is held fixed."""

    label: str
    parameter: str
    values: list[Any] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)


def find_sweeps(records: Iterable[Record], parameters: Mapping[str, Any]) -> list[Sweep]:
    """The sweeps among one environment's records, given each label's name and arguments."""
    sweeps: dict[tuple[str, str], Sweep] = {}
    for record in records:
        if spec := parameters.get(record.agent):
            arguments = sorted(spec["arguments"].items())
            for parameter, value in arguments:
                fixed = {k: v for k, v in arguments if k != parameter}
                label = write_spec(spec["name"], fixed, repr)
                sweep = sweeps.setdefault((label, parameter), Sweep(label, parameter))
                sweep.values.append(value)
                sweep.records.append(record)
    return [sweep for sweep in sweeps.values() if len(set(map(repr, sweep.values))) > 1]
