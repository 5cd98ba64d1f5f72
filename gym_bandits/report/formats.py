"""Any Polars frame as CSV, JSON, Markdown, LaTeX or HTML. Text stays text in each."""

import html
import math
import re
from pathlib import Path

import polars as pl

ABSENT = "-"

_LATEX = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {char: "{" + char + "}" for char in "[]*"}  # after a row's end these would be its options
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def plain(text: str) -> str:
    """The text on one line, with control characters spelt out."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def words(metric: str) -> str:
    return metric.replace("_", " ")


def fold(text: str, width: int) -> list[str]:
    """Lines that end at a space or an opening bracket where they can, so numbers stay whole."""
    lines = [""]
    for piece in re.findall(rf"[^( ]{{0,{width - 1}}}[( ]|[^( ]{{1,{width}}}", text):
        if len(lines[-1] + piece.rstrip()) > width:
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
    """One strict JSON list of rows, at full precision. NaN and infinity become null."""
    return frame.write_json() + "\n"


def to_csv(frame: pl.DataFrame) -> str:
    """CSV at full precision. Text that a spreadsheet would run gets a leading apostrophe."""

    def as_text(column: pl.Series) -> pl.Series:
        if isinstance(column.dtype, pl.List):
            column = column.cast(pl.List(pl.String)).list.join("; ")
        return column.cast(pl.String).str.replace(r"^(\s*[=+\-@]|[\t\r])", "'${1}")

    safe = pl.DataFrame([c if c.dtype.is_numeric() else as_text(c) for c in frame.iter_columns()])
    safe.columns = as_text(pl.Series(frame.columns, dtype=pl.String)).to_list()
    return safe.write_csv()


def to_markdown(frame: pl.DataFrame) -> str:
    # An underscore inside a word is never emphasis, so it is left readable.
    special = re.compile(r"[\\`*\[\]<>|$&~]|(?<![^\W_])_|_(?![^\W_])")
    header, *rows = ([special.sub(r"\\\g<0>", cell) for cell in row] for row in cells(frame))
    rule = ["---:" if right else "---" for right in numeric(frame)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def latex_text(text: str) -> str:
    return re.sub(r"^-(?=\d)", "$-$", text.translate(_LATEX))


def tabular(columns: str, header: list[str], rows: list[list[str]]) -> str:
    """A table for the booktabs package, from cells that are already LaTeX."""
    head, *body = (" & ".join(row) + r" \\" for row in (header, *rows))
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def to_latex(frame: pl.DataFrame) -> str:
    header, *rows = (list(map(latex_text, row)) for row in cells(frame))
    return tabular("".join("r" if right else "l" for right in numeric(frame)), header, rows)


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


def write_tables(frame: pl.DataFrame, folder: Path, name: str) -> None:
    """Write name.csv, name.md and name.tex."""
    folder.mkdir(parents=True, exist_ok=True)
    for suffix, writer in {"csv": to_csv, "md": to_markdown, "tex": to_latex}.items():
        (folder / f"{name}.{suffix}").write_text(writer(frame), encoding="utf-8", newline="")
