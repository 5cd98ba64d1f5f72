"""Named columns, and their cells as numbers or labels.

A text file's cells stay text until they are asked for as numbers, so an id such as 007 is kept
as written. Every row carries the number that the user sees beside it in a spreadsheet.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from gym_bandits.core import checks
from gym_bandits.core.checks import Floats, brief
from gym_bandits.data import cells, table_shape
from gym_bandits.errors import InputError

ROW = "row"
RAW = "raw "  # starts the name of a frame's column that has no text form, such as arrays
NARROW = 64  # columns. Streaming spares memory on long logs, but costs much for each column.
_NOT_COMMAS = (";", "\t", "|")
Column = str | int  # a name, or a position counted from 0


@dataclass(frozen=True)
class DataTable:
    """`rows` has the column ROW, and the user's columns under their positions: "0", "1", ..."""

    title: str
    rows: pl.LazyFrame
    names: tuple[str, ...]  # all empty if there is no header
    separator: str | None = None

    @cached_property
    def has_header(self) -> bool:
        return any(self.names)

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for j, name in enumerate(self.names):
            places.setdefault(table_shape.comparable(name), []).append(j)
        return places

    def matches(self, wanted: Column) -> list[int]:
        """The positions that it may mean. Case, spaces and underscores only tell two apart."""
        if not isinstance(wanted, str):
            return [checks.integer("A column that is not a name", wanted, 0, len(self.names) - 1)]
        alike = self._places.get(table_shape.comparable(wanted), [])
        return [j for j in alike if self.names[j] == wanted] or alike

    def find(self, wanted: Column) -> int:
        if isinstance(wanted, str) and not self.has_header:
            raise InputError(
                f"{self.title} has no header with the column {brief(wanted)}. "
                "Add a header row, or choose columns by position, from 0."
            )
        if not (found := self.matches(wanted)):
            raise InputError(f"{self.title}: {checks.unknown('column', wanted, self.names)}")
        if len(found) > 1:
            raise InputError(f"{self.title} has {len(found)} columns {brief(wanted)}. Rename one.")
        return found[0]

    def label(self, column: int) -> str:
        name = self.names[column]
        return f"column {column + 1}" + (f" ({brief(name)})" if name else "")

    def text(self, column: int) -> pl.Expr:
        return pl.col(str(column)).cast(pl.String).str.strip_chars().fill_null("")

    def cells(self, columns: Sequence[int]) -> pl.Series:
        """Their text, row by row, in one series: a pattern costs more to compile than to match."""
        texts = pl.concat_arr(self.text(j).alias(str(k)) for k, j in enumerate(columns))
        return self.collect(self.rows.select(texts)).to_series().reshape((-1,))

    def keeping(self, rows: pl.LazyFrame) -> "DataTable":
        return replace(self, rows=rows)

    def collect(self, query: pl.LazyFrame) -> pl.DataFrame:
        try:
            return query.collect(engine="streaming" if len(self.names) <= NARROW else "in-memory")
        except pl.exceptions.PolarsError as error:
            raise unreadable(self.title, error) from None

    def fault(self, index: int, column: int, problem: str) -> InputError:
        """The error for one cell; `index` counts the selected rows from 0."""
        row, cell = self.collect(self.rows.select(ROW, self.text(column)).slice(index, 1)).row(0)
        shown = brief(cell) if cell else "an empty or missing cell"
        return InputError(f"{self.title}, row {row}, {self.label(column)}: {shown} {problem}")

    def where(self, conditions: Mapping[Column, object] | None) -> "DataTable":
        """The rows in which each given column holds the given value."""
        if conditions is not None and not isinstance(conditions, Mapping):
            raise InputError(f"where must be {{column: value}}, not {brief(conditions)}.")
        table = self
        for wanted, value in (conditions or {}).items():
            column = self.find(wanted)
            rows = table.rows.filter(self._holds(column, value))
            if self.collect(rows.head(1)).is_empty():
                seen = self.collect(table.rows.select(self.text(column).unique().sort().head(5000)))
                nearest = checks.unknown("value", value, seen.to_series())
                raise InputError(f"{self.title}, {self.label(column)}: no row matches. {nearest}")
            table = self.keeping(rows)
        return table

    def _holds(self, column: int, value: object) -> pl.Expr:
        text = self.text(column)
        if isinstance(value, bool | np.bool_):
            return text.str.to_lowercase().is_in([str(value).lower(), str(int(value))])
        if isinstance(value, float):
            return text.str.replace(",", ".").cast(pl.Float64, strict=False) == value
        if isinstance(value, int | np.integer):
            return text.str.contains(rf"^{value}([.,]00?)?$")  # 1.000 may be a thousand
        name = str(value).strip()
        if name.isascii() and " " not in name:  # it has one spelling, so long logs are spared work
            return text == name
        return pl.Expr.eq(_plain(text), _plain(pl.lit(name)))

    def labels(self, column: int) -> pl.Series:
        """A column of names, as categories: four bytes a row, however long the names."""
        names = self.collect(self.rows.select(self.text(column).cast(pl.Categorical))).to_series()
        if (empty := names == "").any():
            raise self.fault(empty.arg_true()[0], column, "is no name for an arm. Fill it in.")
        distinct = names.unique().cast(pl.String)
        plain = _plain(distinct)
        if (plain != distinct).any():
            names = names.cast(pl.String).replace(distinct, plain).cast(pl.Categorical)
        return names

    def readings(self, columns: Sequence[int]) -> list[Floats]:
        """Rows × columns, with NaN for no number: one such array, or one for each decimal mark."""
        schema = self.rows.collect_schema()
        plain = [
            (pl.col(str(j)) if schema[str(j)].is_numeric() else self.text(j))
            .cast(pl.Float64, strict=False)
            .alias(str(place))
            for place, j in enumerate(columns)
        ]
        values = self.collect(self.rows.select(plain)).to_numpy(order="c", writable=True)
        # Between semicolons, tabs or bars, even a plain 1.234 may be a thousand and more.
        if np.isnan(values).any() or (self.separator in _NOT_COMMAS and _may_be_grouped(values)):
            return [each.reshape(values.shape) for each in cells.as_numbers(self.cells(columns))]
        return [values]

    def numbers(
        self,
        columns: Sequence[int],
        *,
        whole: bool = False,
        limit: float = checks.MAX_MAGNITUDE,
        remedy: str = "Correct it or remove the row.",
    ) -> Floats:
        """Rows × columns of finite numbers; counts if `whole`."""
        values, *other = self.readings(columns)
        if other:
            self._require(~np.isnan(np.fmax(values, *other)), columns, f"is not a number. {remedy}")
            values = self._one_reading([values, *other], columns, whole)
        valid, need = (values >= -limit) & (values <= limit), f"a number within ±{limit:g}"
        if whole:
            valid &= (values >= 0) & (values <= 2**53) & (values == np.floor(values))
            need = "a count (a whole number from 0 to 2⁵³)"
        self._require(valid, columns, f"is not {need}. {remedy}")
        return values

    def _one_reading(self, both: list[Floats], columns: Sequence[int], whole: bool) -> Floats:
        """One decimal mark holds throughout, and one currency in each column."""
        text = self.cells(columns)
        signs = text.str.extract(cells.CURRENCY).cast(pl.Categorical).to_physical()
        money = signs.cast(pl.Float32).to_numpy().reshape(both[0].shape)
        problem = "is in another currency than other cells. Convert them to one."
        self._require(~(money > np.fmin.reduce(money)), columns, problem)
        usual = min(both, key=lambda reading: np.isnan(reading).sum())
        problem = "has another decimal mark than other cells. Use one throughout."
        self._require(~np.isnan(usual), columns, problem)
        fitting = [reading for reading in both if not np.isnan(reading).any()]
        if whole:
            fitting = [each for each in fitting if (each == np.floor(each)).all()] or fitting[:1]
        if self.separator in ("\t", "|"):
            is_settled = text.str.contains(".", literal=True).all()
        else:
            is_settled = self.separator == "," and (whole or text.str.contains("^[$£]").any())
        if not is_settled:
            problem = (
                "is ambiguous: its mark may be decimal or separate thousands. Save the numbers "
                "without thousands separators, and with other than three decimals."
            )
            self._require(fitting[0] == fitting[-1], columns, problem)
        return np.array(fitting[0], order="C")

    def _require(self, valid: Any, columns: Sequence[int], problem: str) -> None:
        if not valid.all():
            index, place = divmod(int(valid.argmin()), len(columns))
            raise self.fault(index, columns[place], problem)


def _plain(text: Any) -> Any:
    """Unicode has two spellings of an accent and of a space, which look the same."""
    return text.str.normalize("NFC").str.replace_all("\u00a0", " ", literal=True)


def _may_be_grouped(values: Floats) -> bool:
    """Whether points could be separating thousands: 0.5 or 1.2345 anywhere rules it out."""
    size = np.abs(values)
    is_in_range = ((size >= 1) | (size == 0)) & (size < 1000)
    return bool(is_in_range.all() and (size.round(3) == size).all())


def unreadable(title: str, error: Exception) -> InputError:
    reason = getattr(error, "strerror", None) or " ".join(str(error).split())[:200]
    return InputError(
        f"{title} cannot be read: {reason!r}. Give a workbook, Parquet, a .npy file of numbers, "
        "or CSV or TSV with its quotes in pairs, and end its name to match."
    )
