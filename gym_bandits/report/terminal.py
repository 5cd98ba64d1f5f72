"""Tables on standard output, for people or for programs."""

import sys

import polars as pl
from rich import box
from rich.cells import cell_len
from rich.console import Console, JustifyMethod
from rich.table import Table
from rich.text import Text

from gym_bandits.core.checks import one_of
from gym_bandits.report.formats import cells, fold, numeric, plain, to_csv, to_json
from gym_bandits.report.overview import caveats, key, overviews, with_rank_range
from gym_bandits.results.tables import Tables

FORMATS = ("table", "json", "csv")
NARROWEST_TEXT = 10


def render_frame(frame: pl.DataFrame, format: str = "table", title: str = "") -> None:
    """Print any frame. Only the format "table" shows the title."""
    if one_of("format", format, FORMATS) != "table":
        sys.stdout.write(to_json(frame) if format == "json" else to_csv(frame))
        return
    console = Console()
    header, *rows = lines = cells(frame)
    widths = _fit(lines, numeric(frame), console.width - 2 * frame.width)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
    for name, width, right in zip(header, widths, numeric(frame), strict=True):
        justify: JustifyMethod = "right" if right else "left"
        table.add_column(Text(name), width=width, justify=justify, overflow="fold")
    for row in rows:
        pairs = zip(row, widths, strict=True)
        table.add_row(*(Text("\n".join(fold(cell, width))) for cell, width in pairs))
    if title:
        console.print(Text(plain(title), style="bold"), soft_wrap=True)
    # Better a line that is too long than a number cut short.
    Console(width=max(console.width, sum(widths) + 2 * frame.width)).print(table)


def _fit(lines: list[list[str]], fixed: list[bool], room: int) -> list[int]:
    """Column widths: numbers keep theirs, and the widest text folds until the table fits."""
    widths = [max(1, *map(cell_len, column)) for column in zip(*lines, strict=True)]
    for limit in range(max(room, NARROWEST_TEXT), NARROWEST_TEXT - 1, -1):
        widths = [w if keep else min(w, limit) for w, keep in zip(widths, fixed, strict=True)]
        if sum(widths) <= room:
            break
    return widths


def render_table(results: Tables, format: str = "table") -> None:
    """Print the summary. Beside JSON or CSV, the caveats go to standard error."""
    if format == "table":
        for title, frame, theory in (shown := overviews(results)):
            render_frame(frame, title=title)
            print(*theory, "", sep="\n")
        print(*key(shown), "", sep="\n")
    else:
        render_frame(results.summary(), format)
    for line in caveats(results):
        print(line, file=sys.stdout if format == "table" else sys.stderr)


def render_leaderboard(results: Tables) -> None:
    """Print the leaderboard, if any environment can be scored."""
    if results._has_scores:
        board = with_rank_range(results.leaderboard()).drop("low", "high", "missing")
        scale = "0 is uniform play, 1 the oracle"
        scale = "the worst regret ÷ √(KT); lower is better" if results.ranks_by_worst else scale
        render_frame(board, title=f"Leaderboard: {scale}")
