"""A log of past pulls: each row has an arm, its reward, its propensity and perhaps a context."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gym_bandits.core import checks
from gym_bandits.core.checks import Floats, Ints, brief
from gym_bandits.core.contexts.kinds import MAX_VALUE, clean_shape
from gym_bandits.data import examples, reader
from gym_bandits.data.columns import RAW, ROW, Column, DataTable
from gym_bandits.data.datasets import Names, Where, coded, distinct, listed_if_any
from gym_bandits.errors import InputError

Rows = slice | Ints
UNIFORM = "uniform"
LEAST_PROPENSITY = 1e-30  # the cubes of the weights then stay finite


@dataclass(frozen=True)
class Log:
    """`arms` holds places in `names`. `contexts` has a vector or a matrix for each row."""

    table: DataTable
    arm_column: int
    arms: NDArray[np.integer]
    names: Names
    rewards: Floats
    propensities: Floats
    context_columns: list[int]  # empty if one column holds whole arrays
    contexts: Floats | None
    arms_are_stated: bool  # whether the order of `names` is the user's

    def __len__(self) -> int:
        return len(self.arms)

    def with_arms(self, arms: Iterable[object]) -> "Log":
        """The same log among these arms, in this order. They must include every pulled one."""
        codes, names = _among(arms, self.table, self.arm_column, self.arms, self.names)
        return replace(self, arms=codes, names=names, arms_are_stated=True)

    def with_named_arms(self, arms: Iterable[object]) -> "Log":
        """For a policy that names its arms. It may add some to the log's, or leave some out."""
        named, known = dict.fromkeys(map(arm_name, arms)), set(self.names)
        added = tuple(name for name in named if name not in known)
        if added and (self.arms_are_stated or not known <= named.keys()):  # likely misspelt
            raise InputError(
                f"The policy: {checks.unknown('arm', added[0], self.names)} If it is an arm that "
                "the log lacks, list all the arms in arms=."
            )
        return replace(self, names=self.names + added)

    def with_numbered_arms(self, n_arms: int) -> "Log":
        """For a list or an agent, whose arms are 0, 1, 2... Names would not give their order."""
        if not self.arms_are_stated:
            return self.with_arms(range(n_arms))
        if n_arms != len(self.names):
            raise InputError(f"{n_arms:,} arms are numbered, but arms= has {len(self.names):,}.")
        return self

    def means_and_counts(self) -> tuple[Floats, Ints]:
        counts = np.bincount(self.arms, minlength=len(self.names))
        sums = np.bincount(self.arms, self.rewards, len(counts))
        return np.where(counts, sums / np.maximum(counts, 1), np.nan), counts

    def numbers(self, column: Column) -> Floats:
        return self.table.numbers([self.table.find(column)])[:, 0]

    def context_cells(self) -> Any:
        """The contexts with any text as it was written, where `contexts` has columns of 0 and 1."""
        table, columns = self.table, self.context_columns
        if not (texts := columns and examples.text_columns(table, columns)):
            return self.contexts
        cells = [texts[j].to_numpy() if j in texts else table.numbers([j])[:, 0] for j in columns]
        return np.column_stack(cells)

    def place(self, rows: Rows | int, chosen: Any = None) -> str:
        """For a message: this row, or the first of these rows that is chosen."""
        index = rows if isinstance(rows, int) else np.arange(len(self))[rows][chosen.argmax()]
        row = self.table.collect(self.table.rows.select(ROW).slice(int(index), 1)).item()
        return f"{self.table.title}, row {row}"


def arm_name(arm: object) -> str:
    """The name by which a log and a policy match their arms. A spreadsheet's 3.0 is 3."""
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", unicodedata.normalize("NFC", str(arm).strip()))


def read_log(
    source: Any,
    arm: Column,
    reward: Column,
    propensity: Column,
    context: Any,
    where: Where,
    arms: Any,
) -> Log:
    """The arguments are `estimate`'s."""
    table = reader.read(source, [arm, reward]).where(where)
    if context is None:  # a trace's own
        context = [j for j in table.matches("context") if _holds_arrays(table, j)]
    shown = listed_if_any(context)
    try:
        pulled, paid, *columns = distinct(table, [arm, reward, *shown])
    except InputError as error:
        raise InputError(f"{error} Columns are chosen by arm=, reward= and context=.") from None
    codes, labels = coded(table.labels(pulled))
    contexts = None
    if len(columns) == 1 and _holds_arrays(table, columns[0]):
        contexts, columns = _arrays(table, columns[0]), []
    elif columns:
        contexts = examples.from_columns(table, columns, codes, labels).features
    is_stated = arms is not None
    if not is_stated:
        arms = dict.fromkeys(map(arm_name, labels))
    elif isinstance(arms, str | set | frozenset) or not np.iterable(arms):
        raise InputError(f"arms must list the arms in order, not {brief(arms)}.")
    places, names = _among(arms, table, pulled, codes, labels)
    if contexts is not None:
        clean_shape(contexts.shape[1:], len(names))
    rewards = table.numbers([paid])[:, 0]
    if propensity == UNIFORM:
        chances = np.broadcast_to(1 / len(names), len(codes))
    else:
        chances = _propensities(table, propensity, [arm, reward, *shown])
    return Log(table, pulled, places, names, rewards, chances, columns, contexts, is_stated)


def _among(
    arms: Iterable[object], table: DataTable, column: int, codes: NDArray[np.integer], labels: Names
) -> tuple[NDArray[np.integer], Names]:
    """Turn places in `labels` into places in `arms`. Also returns the names of `arms`."""
    names = tuple(map(arm_name, arms))
    places = {name: place for place, name in enumerate(names)}
    if len(places) < len(names) or not 0 < len(names) <= checks.MAX_ARMS:
        raise InputError(f"List from 1 to {checks.MAX_ARMS:,} arms, each once: {brief(names)}.")
    moved = np.array([places.get(arm_name(label), -1) for label in labels], np.int32)[codes]
    if moved.min() < 0:
        problem = f"is not among the arms {brief(names)}. Name all the arms, in order, with arms=."
        raise table.fault(int(moved.argmin()), column, problem)
    return moved, names


def _propensities(table: DataTable, wanted: Column, others: list[Column]) -> Floats:
    try:
        table.find(wanted)
    except InputError as error:
        remedy = f'If every arm was equally likely, pass propensity="{UNIFORM}".'
        raise InputError(f"{error} {remedy}") from None
    column = distinct(table, [*others, wanted])[-1]
    values = table.numbers([column])[:, 0]
    if not (valid := (values >= LEAST_PROPENSITY) & (values <= 1)).all():
        raise table.fault(
            int(valid.argmin()),
            column,
            f"is not a probability from {LEAST_PROPENSITY:g} to 1. Give the chance that the "
            "logging policy had of pulling this row's arm.",
        )
    return values


def _holds_arrays(table: DataTable, column: int) -> bool:
    return table.rows.collect_schema().get(RAW + str(column)) in (pl.Array, pl.List)


def _arrays(table: DataTable, column: int) -> Floats:
    series = table.collect(table.rows.select(RAW + str(column))).to_series()
    try:
        values = series.to_numpy() if series.dtype == pl.Array else np.array(series.to_list())
        values = values.astype(float, copy=False)
    except (TypeError, ValueError):
        raise table.fault(0, column, "must hold arrays of numbers, all of one shape.") from None
    if not (valid := (np.abs(values) <= MAX_VALUE).reshape(len(values), -1).all(axis=1)).all():
        problem = f"holds a number that is missing or past ±{MAX_VALUE:g}. Correct it."
        raise table.fault(int(valid.argmin()), column, problem)
    return np.asarray(values)
