"""The one reader of users' data: a file or a data frame becomes a `DataTable`."""

import csv
import io
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import chardet
import fsspec
import numpy as np
import polars as pl
from python_calamine import CellError, load_workbook

from gym_bandits.core import checks
from gym_bandits.data import table_shape
from gym_bandits.data.columns import NARROW, RAW, ROW, Column, DataTable, unreadable
from gym_bandits.data.totals import without_totals
from gym_bandits.errors import InputError

MAX_COLUMNS = 20_000  # more than a spreadsheet has
# What spreadsheets and Windows write. Among all encodings, a lone é or € is often misjudged.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_ENCODINGS += ["cp1252", "cp1250", "cp1251", "cp932", "cp949", "gb18030", "big5"]


def is_tabular(source: object) -> bool:
    """Whether `source` is a path or a data frame, without importing pandas to find out."""
    is_pandas = hasattr(source, "iloc") and hasattr(source, "columns")
    return is_pandas or isinstance(source, str | os.PathLike | pl.DataFrame | pl.LazyFrame)


def check_size(title: str, n_rows: int, n_columns: int, widest: int = checks.MAX_ARMS) -> None:
    if n_rows == 0 or n_columns == 0:
        raise InputError(f"{title} has no data. Give at least one row of it.")
    if n_columns > widest or n_rows * n_columns > checks.MAX_TABLE_CELLS:
        raise InputError(
            f"{title} has {n_columns:,} columns, but the limits are {checks.MAX_TABLE_CELLS:,} "
            f"cells and {MAX_COLUMNS:,} columns, or {checks.MAX_ARMS:,} columns in a NumPy array. "
            "Use a part of it."
        )


def open_text(path: Path) -> io.TextIOWrapper:
    """A file's text, whatever its compression, encoding and line endings."""
    files = fsspec.filesystem("file")
    with files.open(path, compression="infer") as file:
        found = chardet.detect(file.read(), max_bytes=1 << 62, include_encodings=_ENCODINGS)
    return io.TextIOWrapper(files.open(path, compression="infer"), found["encoding"] or "utf-8")


def read(source: Any, wanted: Sequence[Column] = ()) -> DataTable:
    """Open a file or a frame. The `wanted` columns help to find its header and its totals."""
    if not is_tabular(source):
        raise InputError(f"Give the path of a file or a data frame, not {checks.brief(source)}.")
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        table = _from_frame("The data frame", source.lazy())
    elif isinstance(source, str | os.PathLike):
        table = _from_file(source, wanted)
    else:
        series = {str(j): _from_pandas(column) for j, (_, column) in enumerate(source.items())}
        table = _from_frame("The data frame", pl.LazyFrame(series), list(map(str, source.columns)))
    return without_totals(table, [j for column in wanted for j in table.matches(column)])


def _from_file(source: Any, wanted: Sequence[Column]) -> DataTable:
    title = repr(os.fspath(source))
    path = checks.expanded_path(source).absolute()
    try:
        if not path.is_file():
            raise InputError(f"There is no file {title}. Check the path, from {str(Path.cwd())!r}.")
        if path.suffix.lower() in (".parquet", ".pq"):
            return _from_frame(title, pl.scan_parquet(path, glob=False))
        if path.suffix.lower() == ".npy":
            return _from_npy(title, np.lib.format.open_memmap(path, mode="r"))
        text = io.TextIOWrapper(data := io.BytesIO(), "utf-8", newline="", write_through=True)
        if path.suffix.lower() in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
            sheet = load_workbook(path).get_sheet_by_index(0, load_merged_cells=False)
            for row in sheet.to_python(skip_empty_area=False, preserve_errors=True):
                csv.writer(text, lineterminator="\n").writerow(map(_as_shown, row))
            return _from_text(title, data.getvalue(), wanted, ",")
        with open_text(path) as file:
            shutil.copyfileobj(file, text)
        return _from_text(title, data.getvalue(), wanted)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each format and each compression has errors of its own
        raise unreadable(title, error) from None


def _as_shown(cell: object) -> object:
    """A workbook holds the id 7 as 7.0. An error such as #REF! must not become a blank count."""
    if isinstance(cell, CellError):
        return cell.value
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else cell


def _from_pandas(column: Any) -> pl.Series:
    """Polars' own conversion needs PyArrow, which pandas does not."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy(), nan_to_null=True)
    return pl.Series(column.astype(str).where(column.notna(), "").tolist(), dtype=pl.String)


def _from_npy(title: str, values: Any) -> DataTable:
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        raise InputError(f"{title} must hold rows of numbers, not {values.dtype} {values.shape}.")
    check_size(title, len(values), values.shape[1], MAX_COLUMNS)
    frame = pl.from_numpy(np.array(values, dtype=np.float64), orient="row")
    return _from_frame(title, frame.lazy(), [""] * frame.width)


def _from_frame(title: str, frame: pl.LazyFrame, names: Sequence[str] | None = None) -> DataTable:
    schema = frame.collect_schema()
    check_size(title, frame.select(pl.len()).collect().item(), len(schema), MAX_COLUMNS)
    rows = frame.rename({name: str(j) for j, name in enumerate(schema)}).with_row_index(ROW, 1)
    for j, kind in enumerate(schema.values()):
        if kind.is_nested() or kind in (pl.Object, pl.Duration, pl.Binary):
            # These have no text form: show their type where one is used.
            rows = rows.with_columns(pl.lit(str(kind)).alias(str(j)), **{RAW + str(j): str(j)})
    return DataTable(title, rows, tuple(name.strip() for name in names or schema))


def _from_text(title: str, data: bytes, wanted: Sequence[Column], mark: str = "") -> DataTable:
    lines = io.BytesIO(data)
    head = b"".join(lines.readlines(1 << 16) + lines.readlines(1 << 16)).decode()
    separator, skip, names = table_shape.detect(title, head, wanted, mark)
    check_size(title, 1, width := len(names), MAX_COLUMNS)
    keys = [str(j) for j in range(width + 4)]  # the spare ones catch rows that are too long
    scan = pl.scan_csv(
        data,
        has_header=False,
        separator=separator,
        skip_rows=skip,
        schema=dict.fromkeys(keys, pl.String),
        truncate_ragged_lines=True,
        missing_columns="insert",
        raise_if_empty=False,
    ).with_row_index(ROW, skip + 1)
    filled = pl.concat_str(keys, ignore_nulls=True).str.strip_chars() != ""
    rows = scan.filter(filled)
    if width > NARROW:  # a filter inside a scan takes far more than linear time in its columns
        check_size(title, scan.select(pl.len()).collect().item(), width)
        rows = scan.collect().filter(filled).lazy()
    table = DataTable(title, rows, names, separator)
    too_long = pl.any_horizontal(pl.col(keys[width:]).str.strip_chars() != "")
    first_long = pl.when(too_long).then(ROW).min()
    n_rows, long_row = table.collect(rows.select(pl.len(), first_long)).row(0)
    check_size(title, n_rows, width)
    if long_row is not None:
        raise InputError(
            f"{title}, row {long_row}: there are cells past column {width}, the table's last. "
            f"Remove them, or put quotes round a cell that holds {separator!r}."
        )
    return table
