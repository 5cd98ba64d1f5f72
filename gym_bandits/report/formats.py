"""Any Polars frame as CSV, JSON, Markdown or HTML. Text stays text in each."""

import html
import json
import math
import re
from collections.abc import Callable
from os import PathLike
from pathlib import Path

import polars as pl

from gym_bandits.core import checks
from gym_bandits.errors import InputError

ABSENT = "-"

MATHS = re.compile(r"(\$[^$]+\$)")  # in a label, where maths is asked for
# Inches: a column of a two-column paper, and the one column of others.
COLUMN_WIDTH, PAGE_WIDTH = 3.25, 5.5


def picture_path(name: str | PathLike[str]) -> Path:
    path = checks.expanded_path(name)
    checks.one_of("ending of the plot's file:", path.suffix.lower(), (".png", ".pdf", ".svg"))
    if not path.parent.is_dir() or path.is_dir():
        raise InputError(f"Cannot write {str(path)!r}. Name a file in a folder that exists.")
    return path.absolute()


def clean_width(width: object) -> float:
    return checks.number("width, in inches,", width, 1.5, 100)


def plain(text: str) -> str:
    """The text on one line, with control characters spelt out."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def short_name(env: str) -> str:
    """An environment's label as figures and a paper's table show it, where room is scarce.

    >>> short_name("Bandit-Bernoulli-v0(n_arms=2)"), short_name("Two coins")
    ('Bernoulli(n_arms=2)', 'Two coins')
    """
    return re.sub(r"^Bandit-(\w+)-v0\b", r"\1", env)


def fold(
    text: str, width: int, maths: bool = False, length: Callable[[str], float] = len
) -> list[str]:
    """Lines that end at a space or a bracket, or else inside a name, so that numbers stay whole.

    With `maths`, a formula stays whole too. `length` measures a line, in characters.
    """

    def is_long(line: str) -> bool:
        return length(line.rstrip()) > width

    lines, formula = [""], MATHS.pattern[1:-1] + "|" if maths else ""
    for word in re.findall(rf"(?:(?<= )\()?(?:{formula}[^( ])*[( ]?", text):
        pieces = [word]
        if is_long(word) and not (maths and MATHS.search(word)):
            parts = re.split(r"(?<=[_=:/])|(?<=[^\W\d]-)(?=\D)", word)
            pieces = [piece for part in parts for piece in (part if is_long(part) else [part])]
        for piece in pieces:
            if lines[-1] and piece.strip() and is_long(lines[-1] + piece):
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines]


def show(value: object) -> str:
    """A value for reading: floats get four significant digits, or all their whole ones."""
    match value:
        case None:
            return ABSENT
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float() if math.isnan(value):
            return ABSENT
        case float() if 999.95 <= abs(value) < 1e15:
            return f"{value:,.0f}"
        case float():
            return f"{value:#.4g}" if value else "0"
        case list():
            return "; ".join(map(show, value))
    return plain(str(value))


def cells(frame: pl.DataFrame) -> list[list[str]]:
    """The header, then each row, as text."""
    return [[show(value) for value in row] for row in (frame.columns, *frame.iter_rows())]


def numeric(frame: pl.DataFrame) -> list[bool]:
    return [dtype.is_numeric() for dtype in frame.dtypes]


def to_json(frame: pl.DataFrame) -> str:
    """One strict JSON list of rows, at full precision. NaN and infinity become null.

    It is ASCII, so that it survives any encoding of standard output.
    """
    return re.sub(r"[^\0-\x7f]+", lambda text: json.dumps(text[0])[1:-1], frame.write_json()) + "\n"


def to_csv(frame: pl.DataFrame) -> str:
    """CSV at full precision. Text that a spreadsheet would run gets a leading apostrophe.

    Each entry of an array gets a column, such as `context[0][1]`.
    """

    def entries(column: pl.Series) -> list[pl.Series]:
        if not isinstance(column.dtype, pl.Array):
            return [column]
        parts = (column.arr.get(i).alias(f"{column.name}[{i}]") for i in range(column.dtype.size))
        return [entry for part in parts for entry in entries(part)]

    def as_text(column: pl.Series) -> pl.Series:
        if isinstance(column.dtype, pl.List):
            column = column.cast(pl.List(pl.String)).list.join("; ")
        return column.cast(pl.String).str.replace(r"^(\s*[=+\-@]|[\t\r])", "'${1}")

    flat = [entry for column in frame.iter_columns() for entry in entries(column)]
    safe = pl.DataFrame([c if c.dtype.is_numeric() else as_text(c) for c in flat])
    safe.columns = as_text(pl.Series(safe.columns, dtype=pl.String)).to_list()
    return safe.write_csv()


def to_markdown(frame: pl.DataFrame) -> str:
    # An underscore inside a word is never emphasis, so it is left readable.
    special = re.compile(r"[\\`*\[\]<>|$&~]|(?<![^\W_])_|_(?![^\W_])")
    header, *rows = ([special.sub(r"\\\g<0>", cell) for cell in row] for row in cells(frame))
    rule = ["---:" if right else "---" for right in numeric(frame)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def to_html(frame: pl.DataFrame) -> str:
    styles = [
        "text-align:right;white-space:nowrap" if right else "text-align:left"
        for right in numeric(frame)
    ]

    def line(tag: str, row: list[str]) -> str:
        pairs = zip(styles, map(html.escape, row), strict=True)
        return "<tr>" + "".join(f'<{tag} style="{s}">{text}</{tag}>' for s, text in pairs) + "</tr>"

    header, *rows = cells(frame)
    body = "\n".join(line("td", row) for row in rows)
    return f"<table><thead>{line('th', header)}</thead><tbody>\n{body}\n</tbody></table>"
