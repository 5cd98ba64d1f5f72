"""Where the table lies in a text file: its separator, its header and its first row of data."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice
from statistics import mode

import numpy as np
import polars as pl
from clevercsv.detect import Detector

from gym_bandits.data import cells
from gym_bandits.errors import InputError

_SAMPLE_ROWS = 60
_DIGITS, _BINARY = "0123456789.,+-−eE", {"0", "1", "0.0", "1.0"}
_INDEX_NAME = re.compile(
    r"|#|t|unnamed: \d+|index level \d+|((row|round|time|trial) ?)?"
    r"(id|idx|index|no\.?|number|row|round|step|trial|period|episode|iteration"
    r"|date|datetime|time|timestamp|hour|day|week|month|quarter|year)s?"
)
ID_NAME = re.compile(r"(?i:(^|[ _.-]|user|customer|session|visitor)(id|key|uuid))$|[a-z]I[dD]$")


def comparable(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


def is_index_name(name: str) -> bool:
    """Whether a header such as "day", or an empty one, announces the rows' labels."""
    return bool(_INDEX_NAME.fullmatch(comparable(name)) or ID_NAME.search(name))


def detect(
    title: str, head: str, wanted: Sequence[object], separator: str
) -> tuple[str, int, tuple[str, ...]]:
    """The separator, the rows above the data and the names, for a file that starts with `head`."""
    sample = "".join(line[:2000] + "\n" for line in head.split("\n")[:_SAMPLE_ROWS] if line.strip())
    if "\0" in head:
        raise InputError(f"{title} holds NUL bytes, so it is not plain text. Save it as UTF-8 CSV.")
    if sample and not separator:
        dialect = Detector().detect(sample, delimiters=[m for m in ",;\t|" if m in sample] or [" "])
        separator = (dialect and dialect.delimiter) or ""
    separator = separator or ","
    records = islice(csv.reader(io.StringIO(head), delimiter=separator), _SAMPLE_ROWS)
    rows = {i: row for i, record in enumerate(records) if (row := _trimmed(record))}
    if not rows:
        raise InputError(f"{title} is empty, at least at its top. Start it with the data.")
    names = {comparable(name) for name in wanted if isinstance(name, str)}
    top = next((i for i, r in rows.items() if names and names <= set(map(comparable, r))), None)
    if top is None:
        top = _first_row(rows)
        row, *below = (row for i, row in rows.items() if i >= top)
        if not _is_header(row, below):
            if not wanted and _may_be_header(row, below):
                raise InputError(
                    f"{title}, row {top + 1} may be a header or data. Pass columns=[{row[0]!r}, "
                    f"{row[1]!r}, ...] for a header, or columns=[0, 1, ...] for data."
                )
            return separator, top, ("",) * mode(map(len, [row, *below]))
    return separator, top + 1, tuple(rows[top])


def _trimmed(record: list[str]) -> list[str]:
    row = [cell.strip() for cell in record]
    while row and not row[-1]:
        row.pop()
    return row


def _first_row(rows: dict[int, list[str]]) -> int:
    """Rows narrower than the table are its title, but only above a header and without data."""
    width = mode(len(row) for row in reversed(rows.values()))
    for i, row in rows.items():
        if len(row) >= width:
            return i if _is_header(row, [r for k, r in rows.items() if k > i]) else min(rows)
        if cells.are_numbers(pl.Series(row[:1])).any():
            break
    return min(rows)


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    text, under = pl.Series(row), pl.Series([r[0] for r in below], dtype=pl.String)
    if is_index_name(row[0]) and (row[0] or (below and (under != "").all()) or _counts_up(row[1:])):
        return True
    seen = {cell for each in below for cell in each}
    units = {cell.strip(_DIGITS) for cell in ("", *seen)}
    is_word, is_number = cells.are_words(text), cells.are_numbers(text)
    # Prices or doses may name the arms: over cells without their unit, dates, or only 0 and 1.
    is_data = is_number & text.str.strip_chars(_DIGITS).is_in(units)
    if not is_data.any():
        return (is_word | is_number).any()
    if len(below) < 2 or len(set(row) - _BINARY) < max(2, len(row)):
        return False
    return (is_word[0] and cells.are_dates(under).all()) or (seen <= _BINARY and is_number.all())


def _counts_up(row: list[str]) -> bool:
    return len(row) > 1 and any(row == [str(j + s) for j in range(len(row))] for s in (0, 1))


@np.errstate(invalid="ignore")  # cells are not checked yet, and may be infinite
def _may_be_header(row: list[str], below: list[list[str]]) -> bool:
    """Whether it could be prices or pandas' 0, 1, 2, and no row below is like it."""
    rows = [each for each in (row, *below) if len(each) == len(row)]
    values = np.fmin(*cells.as_numbers(pl.Series([cell for each in rows for cell in each])))
    top, rest = values[: len(row)], values[len(row) :].reshape(-1, len(row))
    if len(rest) < 3 or len(set(row)) < max(2, len(row)):
        return False
    if _counts_up(row):
        has_like_cells = len(row) < 4 and ((rest % 1 == 0) & (rest >= top[-1])).any()
        return len(rest) > 4 and not (has_like_cells and np.median(rest) <= 10 * top[-1])
    is_ordered = abs(np.sign(np.diff(top)).sum()) == len(row) - 1
    is_apart = ((top > 0) & (top >= rest)).all() or ((rest % 1 == 0).all() and (top % 1).any())
    return bool(top.min() > np.abs(rest).max() or (is_ordered and is_apart))
