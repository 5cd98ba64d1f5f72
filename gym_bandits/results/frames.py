"""Rows and arrays as typed Polars frames."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from gym_bandits.results.comparison import Row
from gym_bandits.results.record import Record

# Columns hold floats unless they are named here.
_TYPES: dict[str, Any] = {
    **dict.fromkeys(["env", "agent", "other", "better", "name", "bound_name", "metric"], pl.String),
    **dict.fromkeys(["runs", "run", "horizon", "t", "from_t", "arm", "envs", "points"], pl.Int64),
    **dict.fromkeys(["rank", "best_rank", "worst_rank"], pl.Int64),
    **dict.fromkeys(["recommended", "unstopped", "limit"], pl.Int64),
    **dict.fromkeys(["leap", "paired", "resolved", "pretrained", "stopped", "correct"], pl.Boolean),
    **dict.fromkeys(["gap_varies"], pl.Boolean),
    **dict.fromkeys(["unresolved", "missing"], pl.List(pl.String)),
}


def frame(rows: Iterable[Row], columns: str) -> pl.DataFrame:
    """The named columns, typed even when empty, with null for whatever is unknown."""
    rows = list(rows)
    schema = {name: _TYPES.get(name, pl.Float64) for name in columns.split()}
    data = {name: [row.get(name) for row in rows] for name in schema}
    return pl.DataFrame(data, schema).fill_nan(None)


def stacked(
    records: Iterable[Record], rows_of: Callable[[Record], Row], empty: pl.DataFrame
) -> pl.DataFrame:
    """The arrays of every record under its labels, with the columns and types of `empty`."""
    parts = (pl.select(env=pl.lit(r.env), agent=pl.lit(r.agent), **rows_of(r)) for r in records)
    return pl.concat([empty, *(part.select(empty.columns) for part in parts)]).fill_nan(None)


def curve_frame(records: Iterable[Record], names: Sequence[str]) -> pl.DataFrame:
    """These metrics' curves, with a row for each run and checkpoint."""

    # Label and index columns repeat from record to record, so each is built once.
    @cache
    def label(text: str, rows: int) -> pl.Series:
        return pl.repeat(text, rows, dtype=pl.String, eager=True).rechunk()

    @cache
    def index(runs: int, t: tuple[int, ...]) -> dict[str, pl.Series]:
        run = np.arange(runs, dtype=np.int64).repeat(len(t))
        return {"run": pl.Series(run), "t": pl.Series(np.tile(np.array(t, np.int64), runs))}

    parts = [frame([], "env agent run t " + " ".join(names))]
    for record in records:
        rows = record.runs * len(record.t)
        columns = {"env": label(record.env, rows), "agent": label(record.agent, rows)}
        columns |= index(record.runs, tuple(record.t.tolist()))
        for name in names:
            if record.has_curve(name):
                columns[name] = pl.Series(record.curve(name).ravel(), dtype=pl.Float64)
            else:
                columns[name] = pl.Series(dtype=pl.Float64).clear(rows)
        parts.append(pl.DataFrame(columns))
    return pl.concat(parts, rechunk=False)


def parameter_column(name: str, values: Sequence[Any]) -> pl.Series:
    """Numbers or flags if all the values are, and otherwise text."""
    known = [value for value in values if value is not None]
    kinds = set(map(type, known))
    if kinds == {bool} or (kinds == {int} and max(map(abs, known)) < 2**63):
        return pl.Series(name, values)
    kind = float if float in kinds and kinds <= {int, float} else str
    return pl.Series(name, [value if value is None else kind(value) for value in values])
