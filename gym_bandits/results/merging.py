"""Several studies as one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gym_bandits.core.specs import write_spec
from gym_bandits.errors import InputError
from gym_bandits.results.record import Missing, Record
from gym_bandits.results.sweeps import Values, agent_entry, env_entry
from gym_bandits.results.tables import Tables

# A study sets these for all its environments, and they change the problem.
_SETTINGS = ("delay", "batch", "delta", "epsilon")
_DESCRIPTIONS = ("environments", "parameters")
About = Mapping[str, Any]


def merge(parts: Sequence[Tables]) -> tuple[list[Record], list[Missing], dict[str, Any]]:
    """The records, the missing pairs and the provenance of all the parts together."""
    kinds = {(p.objective, *{r.facts.get("delta") is None for r in p.records}) for p in parts}
    if len({p.objective for p in parts}) > 1 or len({k for k in kinds if len(k) > 1}) > 1:
        raise InputError(
            "These studies measure different things. Merge only studies of regret, or of a "
            "budget, or of a confidence."
        )
    envs = [_environments(part.study) for part in parts]
    agents = [part.study.get("parameters", {}) for part in parts]
    relabelled = _labels(envs, _env_values), _labels(agents, _agent_values)
    records: dict[tuple[str, str], Record] = {}
    missing: dict[tuple[str, str], Missing] = {}
    for part, on, who in zip(parts, *relabelled, strict=True):
        for record in part.records:
            env, agent = on.get(record.env, record.env), who.get(record.agent, record.agent)
            record = replace(record, env=env, agent=agent)
            records[env, agent] = _longer(records.get((env, agent), record), record)
    for part, on, who in zip(parts, *relabelled, strict=True):
        for gap in part.missing:
            pair = on.get(gap.env, gap.env), who.get(gap.agent, gap.agent)
            own = gap.env in part.envs and part.on(gap.env).get(gap.agent)
            if pair not in records or (own and own.runs == records[pair].runs):
                missing[pair] = replace(gap, env=pair[0], agent=pair[1])
    studies = [{k: v for k, v in p.study.items() if k not in _DESCRIPTIONS} for p in parts]
    study = {k: v for k, v in studies[0].items() if all(s.get(k) == v for s in studies)}
    provenance = [part for each in studies for part in each.get("parts", [each])]
    for name, abouts, labels in zip(_DESCRIPTIONS, (envs, agents), relabelled, strict=True):
        pairs = zip(abouts, labels, strict=True)
        study[name] = {new[old]: about[old] for about, new in pairs for old in about}
    return list(records.values()), list(missing.values()), study | {"parts": provenance}


def _environments(study: About) -> dict[str, About]:
    """The study's environments, each with the delay and the like among its arguments."""
    settings = {key: study[key] for key in _SETTINGS if key in study}
    return {
        label: about | {"arguments": settings | about.get("arguments", {})}
        for label, about in study.get("environments", {}).items()
    }


def _env_values(abouts: list[About]) -> list[Values]:
    """The values that may tell environments apart. Beside an older study, only those it kept."""
    rows = [
        {"model": about["model"], **env_entry(about)[1], "arms": about.get("checksum")}
        for about in abouts
    ]
    if all(row["arms"] for row in rows):
        return rows
    return [{k: row.get(k) for k in ("model", "n_arms", "horizon", *_SETTINGS)} for row in rows]


def _agent_values(abouts: list[About]) -> list[Values]:
    defaults = {k: v for about in abouts for k, v in about.get("defaults", {}).items()}
    return [{"name": about["name"]} | defaults | agent_entry(about)[1] for about in abouts]


def _labels(
    parts: Sequence[Mapping[str, About]], values_of: Callable[[list[About]], list[Values]]
) -> list[dict[str, str]]:
    """Each part's new labels. One that stands for different things gains what tells them apart."""
    labels: list[dict[str, str]] = [{} for _ in parts]
    for label in dict.fromkeys(label for part in parts for label in part):
        places = [place for place, part in enumerate(parts) if label in part]
        rows = values_of([parts[place][label] for place in places])
        keys: list[str] = []
        for key in dict.fromkeys(key for row in rows for key in row):
            if _count(rows, [*keys, key]) > _count(rows, keys):
                keys.append(key)
        for place, row in zip(places, rows, strict=True):
            new = write_spec(label, {key: row.get(key) for key in keys})
            is_spec = keys and label.endswith(")") and "=" in label
            labels[place][label] = f"{label[:-1]}, {new[len(label) + 1 :]}" if is_spec else new
    meanings: dict[str, list[About]] = {}
    for part, renamed in zip(parts, labels, strict=True):
        for label, new in renamed.items():
            meanings.setdefault(new, []).append(part[label])
    for label, abouts in meanings.items():
        rows = values_of(abouts)
        if _count(rows, [key for row in rows for key in row]) > 1:
            raise InputError(
                f"The label {label!r} would stand for different things. Load the studies apart, "
                "relabel one with select(), then merge()."
            )
    return labels


def _count(rows: list[Values], keys: list[str]) -> int:
    return len({tuple(map(row.get, keys)) for row in rows})


def _longer(first: Record, second: Record) -> Record:
    """The one with more runs, of two records of the same runs."""
    runs = min(first.runs, second.runs)
    if first is not second and not all(
        np.array_equal(first.values(m)[:runs], second.values(m)[:runs], equal_nan=True)
        for m in set(first.metrics) & set(second.metrics)
    ):
        raise InputError(
            f"Two studies have different runs of {first.agent!r} on {first.env!r}, from another "
            "seed or other code. Load them apart, drop or relabel one with select(), then merge()."
        )
    return second if second.runs > first.runs else first
