"""The parameters that vary in a study, and the records that differ in one of them only."""

import os
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.checks import Floats
from gym_bandits.core.specs import write_spec
from gym_bandits.errors import InputError
from gym_bandits.results.estimate import Estimate
from gym_bandits.results.measures import Measure
from gym_bandits.results.record import Record

Values = dict[str, Any]
Entries = dict[str, tuple[str, Values]]  # by label, the model's or algorithm's name and its values
_COMMON = ("n_arms", "horizon", "gap")


def env_entry(about: Mapping[str, Any]) -> tuple[str, Values]:
    common = {key: about[key] for key in _COMMON if key in about}
    return about["model"], common | about.get("arguments", {})


def agent_entry(about: Mapping[str, Any]) -> tuple[str, Values]:
    return about["name"], about.get("defaults", {}) | about["arguments"]


class PowerLaw(NamedTuple):
    exponent: Estimate
    values: Floats  # at each point
    misfit: float  # the largest relative distance of a point from it


@dataclass(frozen=True)
class Sweep:
    """Records at several `values` of a parameter. `env` and `agent` label what they share."""

    parameter: str
    env: str
    agent: str
    values: list[Any]
    records: list[Record]
    gap_varies: bool = False  # as well as the parameter

    @property
    def is_numeric(self) -> bool:
        return all(type(value) in (int, float) for value in self.values)

    def fit(self, measure: Measure) -> PowerLaw | None:
        """A power law, by least squares on logarithms, if all the points are positive."""
        points = [measure.final(record) for record in self.records]
        means = np.array([point.mean for point in points])
        if not self.is_numeric or min(self.values) <= 0 or not (means > 0).all():
            return None
        logs = np.log(np.array(self.values, float))
        centred = logs - logs.mean()
        weights = centred / (centred @ centred)
        slopes = zip(weights / means, points, strict=True)
        exponent = Estimate.combined(weights @ np.log(means), slopes)
        fitted = np.exp(np.log(means).mean() + exponent.mean * centred)
        return PowerLaw(exponent, fitted, float(np.abs(means / fitted - 1).max()))


class Parameters:
    """A study's varying parameters, under names that none of the columns `taken` has."""

    def __init__(
        self, records: Sequence[Record], study: Mapping[str, Any], taken: Collection[str] = ()
    ) -> None:
        self.records = records
        envs, agents = study.get("environments", {}), study.get("parameters", {})
        self.envs = _entries((r.env for r in records), envs, env_entry)
        self.agents = _entries((r.agent for r in records), agents, agent_entry)
        own = {"horizon", "delta"}  # the summary's columns of these names say the same
        self.of_envs = {
            f"env_{key}" if key in taken and key not in own else key: key
            for key in _varying(self.envs, across_kinds=True)
        }
        self.of_agents = {
            f"agent_{key}" if key in {*taken, *self.of_envs, *_COMMON} else key: key
            for key in _varying(self.agents, across_kinds=False)
        }

    @property
    def names(self) -> list[str]:
        return [*self.of_envs, *self.of_agents]

    def values(self, name: str) -> list[Any]:
        """Each record's value, or None where it has no such parameter."""
        if name in self.of_envs:
            return [_value(self.envs, r.env, self.of_envs[name]) for r in self.records]
        return [_value(self.agents, r.agent, self.of_agents[name]) for r in self.records]

    def sweeps(self, name: str) -> list[Sweep]:
        """Each set of records in which nothing else varies, in the order of the values."""
        of_envs = name in self.of_envs
        entries = self.envs if of_envs else self.agents
        key = (self.of_envs if of_envs else self.of_agents)[name]
        titles = _titles(entries, key, of_envs)
        series: dict[tuple[str, str], list[tuple[Any, Record]]] = {}
        for record, value in zip(self.records, self.values(name), strict=True):
            if title := titles.get(record.env if of_envs else record.agent):
                shared = (title, record.agent) if of_envs else (record.env, title)
                series.setdefault(shared, []).append((value, record))
        sweeps = []
        for (env, agent), points in series.items():
            if len({value for value, _ in points}) > 1:
                points.sort(key=lambda point: (isinstance(point[0], str), point[0]))
                values, records = map(list, zip(*points, strict=True))
                gaps = {_value(self.envs, record.env, "gap") for record in records}
                sweeps.append(
                    Sweep(name, env, agent, values, records, key != "gap" and len(gaps) > 1)
                )
        return sweeps

    def checked_sweeps(self, name: Any) -> list[Sweep]:
        if not isinstance(name, str) or name not in self.names:
            raise InputError(
                f"x must be a parameter that varies. {checks.unknown('x', name, self.names)} "
                "To sweep another, list an environment or an agent for each of its values."
            )
        if not (sweeps := self.sweeps(name)):
            raise InputError(
                f"No two results differ in {name} alone. Vary it while all else stays the same."
            )
        return sweeps


def _entries(
    labels: Iterable[str], about: Mapping[str, Any], read: Callable[[Any], tuple[str, Values]]
) -> Entries:
    return {label: read(about[label]) for label in dict.fromkeys(labels) if label in about}


def _value(entries: Entries, label: str, key: str) -> Any:
    return entries[label][1].get(key) if label in entries else None


def _varying(entries: Entries, across_kinds: bool) -> list[str]:
    """Two algorithms' parameters of one name are unrelated, but two models' horizons are not."""
    varying = []
    for key in dict.fromkeys(key for _, values in entries.values() for key in values):
        seen = {(kind, values.get(key)) for kind, values in entries.values()}
        within = len(seen) > len({kind for kind, _ in seen})
        if within or (across_kinds and len({value for _, value in seen} - {None}) > 1):
            varying.append(key)
    return varying


def _titles(entries: Entries, key: str, of_envs: bool) -> dict[str, str]:
    """For each label that has the parameter, a title that only the others of its sweep share."""
    entries = {label: entry for label, entry in entries.items() if entry[1].get(key) is not None}
    others = [other for other in _varying(entries, across_kinds=False) if other != key]
    loose = [other for other in others if of_envs and _may_follow(other, key, entries)]
    held = [other for other in others if other not in loose]

    def fixed(label: str) -> Values:
        return {other: _value(entries, label, other) for other in held}

    def split(labels: list[str], by: Callable[[str], Hashable]) -> list[list[str]]:
        """The labels, divided only if a value of the parameter comes twice among them."""
        is_sweep = len({_value(entries, label, key) for label in labels}) == len(labels)
        return [labels] if is_sweep else _grouped(labels, by)

    groups = _grouped(entries, lambda label: (entries[label][0], *fixed(label).values()))
    for other in loose:
        by = lambda label, other=other: _value(entries, label, other)  # noqa: E731
        groups = [part for group in groups for part in split(group, by)]
    if of_envs:  # a study may have been stored without its environments' arguments
        groups = [part for group in groups for part in split(group, lambda g: _without(g, key))]
    names = [
        _shared_label(group, key) or (entries[group[0]][0] if of_envs else " / ".join(group))
        for group in groups
    ]
    titles: dict[str, str] = {}
    for name, group in zip(names, groups, strict=True):
        if names.count(name) > 1:
            shown = {k: {_value(entries, label, k) for label in group} for k in held or loose}
            name = write_spec(name, {k: v.pop() for k, v in shown.items() if len(v - {None}) == 1})
        while name in titles.values():
            name += "'"
        titles |= dict.fromkeys(group, name)
    return titles


def _may_follow(other: str, key: str, entries: Entries) -> bool:
    """Whether an environment's parameter may have to change when `key` does."""
    is_list = any(re.match(r"\w*[\[(]", str(values.get(other))) for _, values in entries.values())
    is_seed = (key, other) == ("gap", "instance_seed")
    return other == "gap" or is_seed or (is_list and key in ("n_arms", "gap"))


def _grouped(labels: Iterable[str], by: Callable[[str], Hashable]) -> list[list[str]]:
    groups: dict[Hashable, list[str]] = {}
    for label in labels:
        groups.setdefault(by(label), []).append(label)
    return list(groups.values())


def _without(label: str, key: str) -> str:
    """A spec without one argument."""
    rest = re.sub(rf"(, ?|(?<=\()){re.escape(key)}=[^,()]*(?=[,)])", "", label)
    return re.sub(r"\(, ?", "(", rest).removesuffix("()")


def _shared_label(labels: list[str], key: str) -> str:
    """What the user's labels have in common: all but the argument, or else their first words.

    >>> _shared_label(["Ours (ε = 0.1)", "Ours (ε = 0.3)"], "epsilon")
    'Ours'
    """
    if len(bare := {_without(label, key) for label in labels}) == 1:
        return bare.pop()
    start = os.path.commonprefix([f"{label} " for label in labels])  # noqa: RUF071
    start = re.sub(r"\([^)]*$", " ", start)
    if start.count("$") % 2:
        start = start.rpartition("$")[0]
    return re.sub(r"[\s,]*([^\s,=]*\s*=\s*)?[^\s,]*$", "", start, count=1)
