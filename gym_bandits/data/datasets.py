"""Users' data as arms: a table of rewards, an A/B test's counts, or a log of pulls."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from gym_bandits.core import checks
from gym_bandits.core.checks import Floats, Ints, brief
from gym_bandits.data import cells, reader, table_shape, totals
from gym_bandits.data.columns import NARROW, Column, DataTable
from gym_bandits.errors import InputError

Names = tuple[str, ...]
Where = Mapping[Column, object] | None

_SAMPLE_ROWS = 1000
_PASS_COLUMNS = "Pass columns=[...] with the arms' names, or their positions from 0."


def reward_table(
    source: Any, columns: Column | Iterable[Column] | None = None
) -> tuple[Floats, Names | None]:
    """Rewards as rounds × arms, and the arms' names if the source has any.

    >>> reward_table(pl.DataFrame({"day": [1, 2], "a": [0.5, 0.1], "b": [0.0, 1.0]}))[1]
    ('a', 'b')
    """
    wanted = [] if columns is None else listed(columns)
    if not reader.is_tabular(source):
        if getattr(source, "ndim", None) == 2:
            reader.check_size("rewards", *source.shape)
        rewards = checks.array("rewards", source, ndim=2)
        reader.check_size("rewards", *rewards.shape)
        if wanted:
            header = DataTable("rewards", pl.LazyFrame(), ("",) * rewards.shape[1])
            rewards = rewards.take(distinct(header, wanted), axis=1)
        return rewards, None
    table = reader.read(source, wanted)
    arms = distinct(table, wanted) if wanted else _arm_columns(table)
    rewards = table.numbers(arms, remedy="Correct it, or pass columns=[...] without this arm.")
    for j in [] if wanted else totals.total_columns(table, arms, rewards):
        rewards, arms = np.delete(rewards, j, axis=1), arms[:j] + arms[j + 1 :]
    if not table.has_header:
        return rewards, None
    names = tuple(table.names[j] or str(j) for j in arms)
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{table.title} has {count} columns {brief(name)}. Rename one.")
    return rewards, names


def arm_counts(
    source: Any, columns: list[Column], where: Where, arm: Column | None, levels: bool = False
) -> tuple[Floats, Names | None]:
    """Arms × columns of counts: successes and trials, or else of `levels`. And the arms' names."""
    wanted = columns + ([] if arm is None else [arm])
    table = reader.read(source, wanted).where(where)
    found = distinct(table, wanted)
    counted, named = found[: len(columns)], found[len(columns) :]
    zeros = (table.text(j).replace(cells.BLANKS, "0") for j in counted)
    counts = table.keeping(table.rows.with_columns(zeros)).numbers(counted, whole=True)
    if not levels and (over := counts[:, 0] > counts[:, 1]).any():
        problem = f"is too few trials for {counts[over][0, 0]:,.0f} successes. Are they swapped?"
        raise table.fault(int(over.argmax()), counted[1], problem)
    if not (levels or counts[:, 0].any()) and (table.cells(counted[:1]) == "").all():
        raise table.fault(0, counted[0], "is no count, nor are those below. Choose another column.")
    others = [j for j in range(min(len(table.names), NARROW)) if j not in found]
    is_data = ~totals.subtotals(table, counts, named + others, bool(named))
    table, counts = table.keeping(table.rows.filter(pl.Series(is_data))), counts[is_data]
    arms, names = np.arange(len(counts)), None
    if named:
        labels = table.labels(named[0])
        arms, names = coded(labels, labels.unique(maintain_order=True).cast(pl.String))
        counts = np.column_stack([np.bincount(arms, column) for column in counts.T])
    _check_arms(table, len(counts))
    if not (tried := counts.sum(axis=1)[arms]).all():
        raise table.fault(int(tried.argmin()), counted[-1], "gives the arm no rate. Remove it.")
    return counts, names


def logged_rewards(
    source: Any, arm: Column, reward: Column, where: Where = None
) -> tuple[Floats, Ints, Names]:
    """A log's rewards by arm: arm j has `rewards[starts[j]:starts[j + 1]]`, in the log's order.

    Arms are sorted by name as a person would, 2 before 10, whatever the order of the rows.
    """
    table = reader.read(source, [arm, reward]).where(where)
    arm_column, reward_column = distinct(table, [arm, reward])
    labels = table.labels(arm_column)
    _check_arms(table, labels.n_unique())
    arms, names = coded(labels)
    starts = np.concatenate([[0], np.bincount(arms).cumsum()])
    return table.numbers([reward_column])[:, 0][arms.argsort(kind="stable")], starts, names


def coded(labels: pl.Series, order: Iterable[str] | None = None) -> tuple[Ints, Names]:
    """Each label's place among the distinct ones, and those: by default, in their natural order."""
    names = _natural_order(labels.unique().cast(pl.String)) if order is None else tuple(order)
    return labels.cast(pl.Enum(names)).to_physical().to_numpy(), names


def listed(columns: Any) -> list[Column]:
    several = isinstance(columns, Iterable) and not isinstance(columns, str)
    wanted = list(columns) if several else [columns]
    if not wanted or isinstance(columns, set | frozenset):
        raise InputError(f"columns must be a list of at least one column, not {brief(columns)}.")
    return wanted


def listed_if_any(columns: Any) -> list[Column]:
    return [] if isinstance(columns, list | tuple) and not columns else listed(columns)


def distinct(table: DataTable, wanted: list[Column]) -> list[int]:
    columns = [table.find(column) for column in wanted]
    column, count = Counter(columns).most_common(1)[0]
    if count > 1:
        raise InputError(f"{table.title}: {table.label(column)} is chosen twice. Give it once.")
    return columns


def _check_arms(table: DataTable, n_arms: int) -> None:
    if n_arms > checks.MAX_ARMS:
        raise InputError(
            f"{table.title} gives {n_arms:,} arms, but the limit is {checks.MAX_ARMS:,}. "
            "Choose fewer rows with where={column: value}."
        )


def _natural_order(names: pl.Series) -> Names:
    def by_runs_of_digits(name: str) -> list[tuple[int, str]]:
        runs = re.split(r"0*([0-9]+)", name.casefold())
        return [(len(run) if i % 2 else 0, run) for i, run in enumerate(runs)]

    names = names.sort()
    values = names.cast(pl.Float64, strict=False)
    if values.is_finite().fill_null(False).all():
        return tuple(names.gather(values.to_numpy().argsort(kind="stable")))
    return tuple(sorted(names, key=by_runs_of_digits))


def _arm_columns(table: DataTable) -> list[int]:
    """Every column but those that surely label the rows. One in doubt is refused."""
    width = len(table.names)
    top = table.collect(table.rows.head(_SAMPLE_ROWS).select(map(table.text, range(width))))
    values = top.cast(pl.Float64, strict=False).to_numpy(writable=True)
    is_date, odd = np.zeros(values.shape, bool), np.isnan(values).any(axis=0)
    text = pl.Series(top[:, odd].to_numpy().ravel(), dtype=pl.String)  # all in one pass
    values[:, odd] = np.fmin(*cells.as_numbers(text)).reshape(len(top), -1)
    is_date[:, odd] = cells.are_dates(text).to_numpy().reshape(len(top), -1)
    dated, arms = is_date.mean(axis=0) >= 0.5, []
    later = np.nan_to_num(np.abs(values[:, 1:])).max(initial=0)
    for j, column in enumerate(top):
        if odd[j] and (column == "").all():  # a margin, unless it is an arm without rewards
            arms += [j] if table.names[j] or not table.has_header else []
        elif not (dated[j] or _labels_rows(table, j, values[:, j], later)):
            arms.append(j)
        elif (
            usual := is_date[:, j] if dated[j] else ~np.isnan(values[:, j])
        ).any() and not usual.all():
            problem = f"is unlike its column, so the row may hold totals. {_PASS_COLUMNS}"
            raise table.fault(int(usual.argmin()), j, problem)
    if not arms:
        raise InputError(f"{table.title} has dates or an index, but no arms. {_PASS_COLUMNS}")
    return arms


def _labels_rows(table: DataTable, column: int, values: Floats, later: float) -> bool:
    """`later` is the largest size of a number past the first column."""
    name = table.names[column]
    announced = table.has_header and table_shape.is_index_name(name)
    if np.isnan(values).all() and not announced:
        raise table.fault(0, column, f"is not a number, nor are those below. {_PASS_COLUMNS}")
    numbers = values[np.abs(values) <= checks.MAX_MAGNITUDE]
    if len(numbers) == 0:
        return announced  # if not, reading it as an arm will locate the fault
    steps = np.diff(numbers)
    whole = bool((numbers == np.floor(numbers)).all())
    ordered = bool((steps > 0).all() or (steps < 0).all())
    is_id = announced and table_shape.ID_NAME.search(name) and len(set(numbers)) == len(numbers)
    if announced and whole and (ordered or is_id) and (column == 0 or len(numbers) > 2):
        return True
    named_like_index = announced and (column == 0 or name.lower() not in ("", "t"))
    like_unix_time = ordered and len(numbers) > 2 and numbers.min() > 1e9
    like_id = column == 0 and numbers.min() > 0 and 0 < later < numbers.max() / 10
    like_index = whole and (like_id or _runs_like_index(numbers, ordered, column))
    if named_like_index or like_unix_time or like_index:
        raise InputError(
            f"{table.title}: {table.label(column)} may be a date, an id or an index rather than "
            f"an arm. {_PASS_COLUMNS}"
        )
    return False


def _runs_like_index(numbers: Floats, ordered: bool, column: int) -> bool:
    """Whether whole numbers run like a counter, like years or clock times, or like 20240131."""
    month, day = numbers // 100 % 100, numbers % 100
    in_calendar = (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    if (in_calendar & (numbers > 1800_00_00) & (numbers < 2200_00_00)).all():
        return True
    if len(numbers) >= 3 and (np.diff(numbers) == 1).all():
        return True
    rising = bool((np.diff(numbers) >= 0).all()) and len(np.unique(numbers)) >= 8
    return rising or (ordered and (len(numbers) >= 8 or (column == 0 and numbers.min() >= 1800)))
