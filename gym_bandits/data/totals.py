"""Rows and columns of totals.

Data can add up by chance, so a total must also stand out. Cells are compared by their *shapes*
(see `cells.shapes`), in which "Page 1" and "Page 2" are alike, and so are all numbers and dates.
"""

import re
from typing import Any

import numpy as np
import polars as pl

from gym_bandits.core.checks import Floats
from gym_bandits.data import cells
from gym_bandits.data.cells import GAP, NUMBER
from gym_bandits.data.columns import NARROW, ROW, DataTable
from gym_bandits.errors import InputError, warn_once

_SAMPLE_ROWS, _FOOTER_ROWS = 200, 10
# How far a cell stands out from its column.
_ALIKE = 0
_NEW_NAME = 1  # where most names differ anyway
_RARE_NAME = 2  # where the other names repeat
_NO_DATA = 3  # a gap, or a word among numbers
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum)(:.*)?")
_IN_DOUBT = "may mark a row of totals. If so, remove the row; if not, label it like the others."


def without_totals(table: DataTable, chosen: list[int]) -> DataTable:
    """The table without totals in its first row or its last ones, judged by `chosen` columns."""
    leading = np.arange(min(NARROW, max(chosen, default=len(table.names) - 1) + 1))
    columns = np.union1d(leading, chosen[:NARROW]).astype(int)
    is_chosen = np.isin(columns, chosen)
    ends = (table.collect(end(_SAMPLE_ROWS)) for end in (table.rows.head, table.rows.tail))
    rows = pl.concat(ends).unique(ROW, maintain_order=True)
    sample, n = table.keeping(rows.lazy()), len(rows)
    text = sample.cells(columns.tolist())
    shapes, texts = (each.to_numpy().reshape(n, -1) for each in (cells.shapes(text), text))
    if n < 2 or len(columns) < 2:
        return table
    least = _NEW_NAME if n < _SAMPLE_ROWS else _RARE_NAME  # a sample lacks some of the names
    for i in [*range(max(1, n - _FOOTER_ROWS), n), 0]:
        # Row i and any footer below it are compared with the body. So is the first row alone.
        own, body = (shapes[i:], shapes[:i]) if i else (shapes[:1], shapes[1:])
        oddness, *footer = _oddness(own, body)
        names_an_arm = (is_chosen & (oddness == _ALIKE) & ~np.isin(own[0], [GAP, NUMBER])).any()
        data_follows = any(each.max() < oddness.max() for each in footer)
        if names_an_arm or data_follows or oddness.max() < least:
            continue
        row = rows[ROW][i]
        rest = table.keeping(table.rows.filter(pl.col(ROW) < row if i else pl.col(ROW) > row))
        judged = (own[0] == NUMBER) & (body == NUMBER).any(axis=0)
        if (judged & is_chosen).any():
            judged &= is_chosen
        signs, is_largest = _signs_of_a_sum(rest, columns[judged].tolist(), texts[i, judged])
        is_total = len(body) > 1 and signs + (oddness.max() >= _RARE_NAME) > 1
        footer_agrees = ((texts[i:] == texts[i]) | (shapes[i:] == GAP))[:, judged].all()
        if is_total and (oddness.max() == _NO_DATA or (i and footer_agrees)):
            warn_once(f"{table.title}, row {row}: this sum of the other rows is left out.")
            return rest
        # A total of distinct visitors does not add up, nor does an average.
        is_called_total = is_largest and any(map(_TOTAL.fullmatch, texts[i, oddness > _ALIKE]))
        has_odd_label = i > 1 and oddness[0] == _NO_DATA and not is_chosen[0]
        has_odd_label &= own[0, 0] != GAP or not chosen
        if is_total or (not footer and (is_called_total or has_odd_label)):
            raise sample.fault(i, columns[oddness.argmax()], _IN_DOUBT)
    return table


def _oddness(shapes: Any, body: Any) -> Any:
    """How far each cell stands out from its column in `body`."""
    oddness = np.zeros(shapes.shape, int)
    for j, seen in enumerate(map(set, body.T)):
        of_name = _RARE_NAME if 2 * len(seen) <= len(body) else _NEW_NAME
        of_name = _NO_DATA if seen <= {GAP, NUMBER} else of_name
        oddness[:, j] = [
            _ALIKE if shape in seen else _NO_DATA if shape == GAP else of_name
            for shape in shapes[:, j]
        ]
    return oddness


@np.errstate(all="ignore")  # cells are not checked yet, and may be infinite
def _signs_of_a_sum(rest: DataTable, columns: list[int], row: Any) -> tuple[int, bool]:
    """From 0 to 2 signs that `row` sums the rest, and whether it is the largest in each column.

    Every column must fit. One sign is a sum of several numbers, and the other is several sums.
    """
    totals = cells.as_numbers(pl.Series(row, dtype=pl.String))
    fits: Any = np.isnan(totals).all(axis=0)  # a date says nothing
    is_largest, terms = fits.copy(), np.zeros(len(columns), int)
    for values in rest.readings(columns) if columns else []:
        for j, (total, parts) in enumerate(zip(totals.T, np.nan_to_num(values).T, strict=True)):
            if _adds_up(total, parts).any():
                fits[j], terms[j] = True, max(terms[j], np.count_nonzero(parts))
            is_rate = (total % 1 > 0) & (parts.min() <= total) & (total <= parts.max())
            fits[j] |= is_rate.any()  # which is averaged, not summed
            is_largest[j] |= (total >= parts.max()).any()
    signs = int(terms.max(initial=0) > 1) + int(np.count_nonzero(terms) > 1)
    return signs if fits.all() else 0, is_largest.all()


def _adds_up(total: Floats, parts: Floats) -> Any:
    """Whether `total` is the sum down `parts`, but for their rounding to two or more decimals."""
    unit = next((10.0**-d for d in range(9) if (parts.round(d) == parts).all()), 1e-9)
    return np.isclose(total, parts.sum(axis=0), 1e-12, (unit < 0.1) * unit * len(parts) ** 0.5)


def subtotals(table: DataTable, counts: Floats, labels: list[int], named: bool) -> Any:
    """Which rows count the others again, by day or by test.

    `labels` are the columns that are not counts. If `named`, the first holds the arms' names.
    """
    whole = counts.sum(axis=0)
    is_half = (2 * counts == whole).all(axis=1) & (np.count_nonzero(counts.any(axis=1)) > 2)
    # Beside subtotals, a grand total is a third of the whole. It may well share their label.
    is_grand_total = (3 * counts == whole).all(axis=1) & (len(counts) > 6)
    for is_sum in (is_half, _sum_above(counts), _sum_above(counts[::-1])[::-1]):
        if is_sum.any() and labels:
            shapes = cells.shapes(table.cells(labels)).to_numpy().reshape(len(counts), -1)
            oddness = _oddness(shapes[is_sum], shapes[~is_sum & ~is_grand_total])
            of_names = oddness[:, :1] if named else oddness
            is_sum[is_sum] = (of_names > _ALIKE).any(axis=1) | (oddness == _NO_DATA).any(axis=1)
        summed = counts[is_sum].sum(axis=0)
        counts_twice = is_sum.any() and (2 * summed == whole).all()
        if counts_twice and labels and is_sum[-1]:
            warn_once(f"{table.title}: rows that sum others are left out ({is_sum.sum()}).")
            return is_sum
        summed = counts[is_sum & ~is_grand_total].sum(axis=0)
        if counts_twice or (is_sum.sum() > 1 and (3 * summed == whole).all()):
            raise table.fault(int(is_sum.argmax()), [*labels, 0][0], _IN_DOUBT)
    return np.zeros(len(counts), bool)


def _sum_above(counts: Floats) -> Any:
    """Whether each row is the sum of two or more just above it."""
    before = counts.cumsum(axis=0) - counts
    start = np.searchsorted(before.sum(axis=1), (before - counts).sum(axis=1), "right") - 1
    return (start < np.arange(len(counts)) - 1) & (before[start] == before - counts).all(axis=1)


def total_columns(table: DataTable, arms: list[int], rewards: Floats) -> list[int]:
    """The place among `arms` of a column of totals, if any. Totals in doubt are refused."""
    above, doubt = rewards[:-1], "may be a sum of others. If it is not, pass columns=[...]."
    lacks_labels = len(arms) >= sum(map(bool, table.names))
    has_terms = len(above) > 2 and ((above != 0).sum(axis=0) > 1).any()
    if lacks_labels and has_terms and _adds_up(rewards[-1], above).all():
        raise table.fault(len(above), arms[0], f"starts a row that {doubt}")
    top, shapes = rewards[:1000].T, cells.shapes(pl.Series([table.names[j] for j in arms]))
    # A total comes last, first, or before one more column, such as an average.
    for j in (len(arms) - 1, 0, len(arms) - 2) if len(arms) > 2 else ():
        parts, place = top[:j] if j else top[1:], f"{table.title}, {table.label(arms[j])}"
        if parts.any(axis=1).sum() > 1 and _adds_up(top[j], parts).all():
            is_unlike = shapes.is_unique()[j]
            is_strong = len(rewards) > 2 and ((parts != 0).sum(axis=0) > 1).any()
            if is_unlike and is_strong and len(parts) == len(arms) - 1:
                warn_once(f"{place}: this sum of the other columns is left out.")
                return [j]
            if is_unlike or is_strong or len(rewards) > 7:
                raise InputError(f"{place} {doubt}")
    return []
