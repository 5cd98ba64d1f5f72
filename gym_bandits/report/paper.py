"""The table that a paper prints: agents against environments."""

import math
from collections.abc import Sequence
from typing import Any

from gym_bandits.report.formats import ABSENT, COLUMN_WIDTH, short_name, show
from gym_bandits.report.latex import Column, latex_text, tabulars
from gym_bandits.results.estimate import CONFIDENCE
from gym_bandits.results.record import ERROR_RATE
from gym_bandits.results.tables import Tables

Figures = tuple[float, float | None]  # an estimate and its standard error


def paper_table(
    results: Tables,
    metric: str | None,
    confidence: float = CONFIDENCE,
    per_pull: bool = False,
    width: float = COLUMN_WIDTH,
) -> str:
    """Estimate ± standard error: the best in bold, and underlined those not resolved from it.

    A pretrained model's cells are in brackets, and its row comes last. A heading names its
    environment's measure, unless that is regret or the one asked for.
    """
    ranking = results.ranking(metric, confidence, per_pull=per_pull)
    measures = results._measures(metric, per_pull)
    is_asked = metric is not None and len(set(measures.values())) == 1
    apart = {record.agent for record in results.records if record.pretrained}
    agents = sorted(results.agents, key=apart.__contains__)
    columns = [Column("agent", [show(a) + " (pretrained)" * (a in apart) for a in agents], True)]
    for env, measure in measures.items():
        rows = ranking.filter(env=env).rows(named=True)
        cells = {}
        figures = [(row[measure.name], row["stderr"]) for row in rows]
        if measure.metric == ERROR_RATE:  # no error in any run does not make 0 exact
            figures = [(rate, stderr or None) for rate, stderr in figures]
        for row, cell in zip(rows, aligned(figures), strict=True):
            record = results.record(env, row["agent"])
            is_cut_off = "done" in record.columns and not record.stopped.all()
            if is_cut_off and measure.metric in ("pulls", ERROR_RATE):
                cell = rf"$\geq$ {cell}"  # runs that met the cap would have gone on, and might err
            cells[row["agent"]] = _marked(cell, row, rows[0]["agent"])
        note = "" if is_asked or measure.name == "regret" else f" ({measure.words})"
        columns.append(
            Column(show(short_name(env)) + note, [cells.get(a, ABSENT) for a in agents], False)
        )
    return tabulars(columns, 1, width, results.math)


def _marked(cell: str, row: dict[str, Any], leader: str) -> str:
    if row["rank"] is None:
        return f"({cell})"
    if row["rank"] == 1:
        return rf"\textbf{{{cell}}}"
    return rf"\underline{{{cell}}}" if leader in row["unresolved"] else cell


def aligned(column: Sequence[Figures]) -> list[str]:
    """A column's cells as LaTeX, with their errors padded to one width."""
    texts = rounded(column)
    longest = max(len(text[1]) if text[1:] else 0 for text in texts)
    cells = []
    for mean, *error in texts:
        padding = longest - len(error[0]) if error else 0
        blank = rf"\phantom{{{'0' * padding}}}" * (padding > 0)
        cells.append(rf" $\pm$ {blank}".join(map(latex_text, [mean, *error])))
    return cells


def rounded(column: Sequence[Figures]) -> list[list[str]]:
    """A column's figures, all to one decimal place.

    That gives each error two significant digits, unless its estimate would have more than four.
    A smaller error is rounded up to the last place, so that only an exact figure shows 0.
    """

    def places_for(value: float, digits: int) -> int:
        return digits - 1 - math.floor(math.log10(abs(float(f"{value:.{digits}g}"))))

    wanted = [
        min(places_for(value, digits) for value, digits in ((mean, 4), (error, 2)) if value)
        for mean, error in column
        if mean or error
    ]
    # An exact figure has no error to go by, so it sets the place only where all are exact.
    uncertain = (p for p, (_, e) in zip(wanted, filter(any, column), strict=True) if e)
    places = max(0, max(uncertain, default=max(wanted, default=0)))
    if places > 8 or max(abs(mean) for mean, _ in column) >= 1e15:
        return [[show(value) for value in pair if value is not None] for pair in column]
    figures = ([m] if e is None else [m, e and max(e, 10.0**-places)] for m, e in column)
    return [[f"{value:z,.{places}f}" for value in values] for values in figures]
