"""Where the table lies in a text file: its separator, its header and its first row of data."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice
from statistics import mode
from typing import NamedTuple

import polars as pl
from clevercsv.detect import Detector

from gym_bandits.data import cells
from gym_bandits.errors import InputError

_SAMPLE_ROWS = 60
_INDEX_NAME = re.compile(
    r"|#|t|unnamed: \d+|index level \d+|((row|round|time|trial) ?)?"
    r"(id|idx|index|no\.?|number|row|round|step|trial|period|episode|iteration"
    r"|date|datetime|time|timestamp|hour|day|week|month|quarter|year)s?"
)


class TableShape(NamedTuple):
    separator: str
    skip: int  # rows above the data
    names: tuple[str, ...]


def comparable(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


def is_index_name(name: str) -> bool:
    """Whether a header such as "day", or an empty one, announces the rows' labels."""
    return _INDEX_NAME.fullmatch(comparable(name)) is not None


def detect(title: str, head: str, wanted: Sequence[object]) -> TableShape:
    """The layout of the file that starts with `head`, and should have the `wanted` columns."""
    sample = "".join(line[:2000] + "\n" for line in head.split("\n")[:_SAMPLE_ROWS] if line.strip())
    if not sample:
        raise InputError(f"{title} is empty. Give at least one row of data.")
    if "\0" in head:
        raise InputError(f"{title} holds NUL bytes, so it is not plain text. Save it as UTF-8 CSV.")
    marks = [mark for mark in ",;\t|" if mark in sample] or [" "]
    dialect = Detector().detect(sample, delimiters=marks)
    separator = (dialect and dialect.delimiter) or ","
    records = islice(csv.reader(io.StringIO(head), delimiter=separator), _SAMPLE_ROWS)
    rows = {i: row for i, record in enumerate(records) if (row := _trimmed(record))}
    if not rows:
        raise InputError(f"{title} has only empty cells at its top. Remove those rows.")
    top = _named_header(rows, wanted)
    if top is None:
        top = _first_row(rows)
        below = [row for i, row in rows.items() if i > top]
        if not _is_header(rows[top]):
            if not wanted:
                _refuse_numbered_header(title, top, rows[top], below)
            width = mode(len(row) for row in [rows[top], *below])
            return TableShape(separator, top, ("",) * width)
    return TableShape(separator, top + 1, tuple(rows[top]))


def _trimmed(record: list[str]) -> list[str]:
    row = [cell.strip() for cell in record]
    while row and not row[-1]:
        row.pop()
    return row


def _named_header(rows: dict[int, list[str]], wanted: Sequence[object]) -> int | None:
    names = {comparable(name) for name in wanted if isinstance(name, str)}
    headers = (i for i, row in rows.items() if names and names <= set(map(comparable, row)))
    return next(headers, None)


def _first_row(rows: dict[int, list[str]]) -> int:
    """Rows narrower than the table are its title, but only above a header and without data."""
    width = mode(len(row) for row in reversed(rows.values()))
    for i, row in rows.items():
        if len(row) >= width:
            return i if _is_header(row) else min(rows)
        if cells.are_numbers(pl.Series(row[:1])).any():
            break
    return min(rows)


def _is_header(row: list[str]) -> bool:
    text = pl.Series(row)
    if not row[0] and _counts_up(row[1:]):
        return True
    if row[0] and is_index_name(row[0]):
        return True
    return cells.are_words(text).any() and not cells.are_numbers(text).any()


def _counts_up(row: list[str]) -> bool:
    return len(row) > 1 and any(row == [str(j + s) for j in range(len(row))] for s in (0, 1))


def _refuse_numbered_header(title: str, top: int, row: list[str], below: list[list[str]]) -> None:
    """pandas heads unnamed columns 0, 1, 2, ...: suspect it if no later cell is like the last."""
    if len(below) < 5 or not _counts_up(row):
        return
    if not any(cell.isdecimal() and float(cell) >= int(row[-1]) for r in below for cell in r):
        raise InputError(
            f"{title}, row {top + 1}: {row[0]}, {row[1]}, ... may be a header or data. Pass "
            f"columns=[{row[0]!r}, {row[1]!r}, ...] for a header, or columns=[0, 1, ...] for data."
        )
