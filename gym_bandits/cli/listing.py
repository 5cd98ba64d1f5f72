"""`gym-bandits list`."""

import inspect

import polars as pl

from gym_bandits.cli.options import Format
from gym_bandits.core.registry import AGENTS, BANDITS, Registry
from gym_bandits.errors import InputError
from gym_bandits.report.terminal import render_frame
from gym_bandits.study.suites import SUITES


def show(*, format: Format = "table") -> None:
    """List the environments, agents and suites that work by name, plug-ins included.

    Args:
        format: How to print the list.
    """
    rows = [
        {"kind": registry.kind, "name": name, "about": _about(registry, name)}
        for registry in (BANDITS, AGENTS)
        for name in registry.names()
    ]
    rows += [{"kind": "suite", "name": name, "about": s.about} for name, s in SUITES.items()]
    render_frame(pl.DataFrame(rows), format)


def _about(registry: Registry, name: str) -> str:
    try:
        return (inspect.getdoc(registry.find(name)) or "").partition("\n")[0]
    except InputError as error:
        return f"BROKEN. {error}"
