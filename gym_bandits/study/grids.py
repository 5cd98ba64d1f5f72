"""Grids of parameters, and the agents that `tune` searches over them."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.recipe import Recipe
from gym_bandits.core.specs import write_spec
from gym_bandits.errors import InputError
from gym_bandits.study.entries import as_given, recipes

MAX_GRID = 10_000
Point = dict[str, Any]


def grid_points(grid: Mapping[str, Sequence[Any]]) -> list[Point]:
    if (size := math.prod(map(len, grid.values()))) > MAX_GRID:
        raise InputError(f"The grid has {size:,} points, past the limit of {MAX_GRID:,}.")
    return [dict(zip(grid, row, strict=True)) for row in itertools.product(*grid.values())]


def filled(label: str, arguments: Point) -> str:
    """The label with each `{parameter}` replaced. Other braces stay, since LaTeX needs them."""
    return re.sub(r"\{(\w+)\}", lambda match: str(arguments.get(match[1], match[0])), label)


class Rival:
    """An agent and its grid. `candidates` holds the points, by their labels in the trials."""

    def __init__(self, label: str, entry: Any, recipe: Recipe, grid: Any) -> None:
        if not isinstance(grid, Mapping):
            raise InputError(f"The grid of {label} must be a dict of lists, as the others are.")
        for name in grid.keys() & recipe.arguments.keys():
            raise InputError(f"{name} is given both in {recipe.label} and in its grid. Keep one.")
        self.label, self.entry, self.recipe = label, entry, recipe
        self.is_labelled = label not in (recipe.label, str(entry).strip())
        self.grid = {name: _values(name, values) for name, values in grid.items()}
        self.points = grid_points(self.grid)
        self.candidates = {write_spec(label, point, repr): point for point in self.points}

    def label_at(self, point: Point) -> str:
        """Its label in the report."""
        arguments = self.recipe.arguments | point
        if self.is_labelled or not point:
            return filled(self.label, arguments)
        return write_spec(self.recipe.name, arguments, repr)

    def edge_notes(self, winner: Point) -> Iterator[str]:
        for name, value in winner.items():
            numbers = {v for v in self.grid[name] if type(v) in (int, float)}
            if len(numbers) > 1 and type(value) in (int, float):
                for end, side in (min(numbers), "smaller"), (max(numbers), "larger"):
                    if value == end:
                        yield (
                            f"{self.label} did best with {name}={value}, on the edge of its grid. "
                            f"Try {side} values, if it allows them."
                        )


def rivals_of(agents: Any, grid: Any) -> list[Rival]:
    """`grid` is one for all the agents, or a dict of grids by label."""
    if agents is None:
        raise InputError("There is no agent to tune. Name at least one.")
    if not isinstance(grid, Mapping) or all(
        isinstance(g, Mapping) and not g for g in grid.values()
    ):
        raise InputError("There is nothing to tune. Give a grid with a list for each parameter.")
    players = recipes(agents)
    grids = dict.fromkeys(players, grid)
    if any(isinstance(own, Mapping) for own in grid.values()):
        grids = {checks.one_of("agent in grid:", name, players): own for name, own in grid.items()}
    entries = zip(players.items(), as_given("agents", agents), strict=True)
    rivals = [
        Rival(label, entry, recipe, grids.get(label, {})) for (label, recipe), entry in entries
    ]
    owners: dict[str, Rival] = {}
    for rival in rivals:
        for label in map(rival.label_at, rival.points):
            other = owners.setdefault(label, rival)
            # Without a label of the user's, equal labels mean equal agents.
            if other is not rival and (other.is_labelled or rival.is_labelled):
                raise InputError(
                    f"{other.label} and {rival.label} could both be reported as {label!r}. "
                    "Relabel one."
                )
    return rivals


def _values(name: str, given: Any) -> list[Any]:
    values = []
    if np.iterable(given) and not isinstance(given, str | bytes | Mapping | set):
        first = itertools.islice(given, MAX_GRID + 1)
        values = [value.item() if isinstance(value, np.generic) else value for value in first]
    if not values or len(set(map(repr, values))) < len(values):
        raise InputError(
            f"In the grid, {name} needs a list of different values, not {checks.brief(given)}."
        )
    return values
