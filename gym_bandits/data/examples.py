"""Users' labelled data as rows of features, each with a class."""

import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from gym_bandits.core import checks
from gym_bandits.core.checks import Floats, Ints, brief
from gym_bandits.core.contexts.kinds import MAX_VALUE
from gym_bandits.data import cells, reader, table_shape
from gym_bandits.data.columns import Column, DataTable
from gym_bandits.data.datasets import Names, Where, coded, listed_if_any
from gym_bandits.errors import InputError

SCALES = ("standard", "unit", "none")
FEW_ROWS = 20  # in fewer, a column's values may well all differ


class Examples(NamedTuple):
    features: Floats
    names: Names
    is_number: Any  # for each feature; the others stand for a value of a column of text
    classes: Ints
    class_names: Names

    def scaled(self, scale: str, intercept: bool) -> Floats:
        rows = np.ones((len(self.features), len(self.names) + intercept))
        own = rows[:, : len(self.names)]
        own[:] = self.features
        if scale == "standard":
            own -= own[0] * self.is_number  # so that a constant column becomes exactly 0
            own -= own.mean(axis=0) * self.is_number
            spread = np.sqrt(np.einsum("ij,ij->j", own, own) / len(own))
            own /= np.where(self.is_number & (spread > 0), spread, 1)
        elif scale == "unit":
            lengths = np.sqrt(np.einsum("ij,ij->i", own, own))
            own /= np.where(lengths > 0, lengths, 1)[:, None]
        return rows


def from_table(source: Any, label: Column | None, ignore: Any, where: Where) -> Examples:
    ignored = listed_if_any(ignore)
    table = reader.read(source, [*ignored, *([] if label is None else [label])]).where(where)
    if label is None:
        shown = ", ".join(map(brief, table.names[-20:])) if table.has_header else "0, 1, and so on"
        raise InputError(f"{table.title}: give label=, the column of classes. It has {shown}.")
    target = table.find(label)
    left_out = {target, *map(table.find, ignored), *_blank_columns(table)}
    columns = [j for j in range(len(table.names)) if j not in left_out]
    return from_columns(table, columns, *_classes(table, target))


def from_arrays(features: Any, labels: Any, ignore: Any) -> Examples:
    given = np.asarray(labels, object)
    if given.ndim != 1:
        raise InputError(f"labels must be a list with a class for each row, not {brief(labels)}.")
    texts = ["" if value is None else str(value) for value in given.tolist()]
    found = _classes(reader.read(pl.DataFrame({"labels": texts}, {"labels": pl.String})), 0)
    if reader.is_tabular(features):
        table = reader.read(features)
        ignored = listed_if_any(ignore)
        left_out = set(map(table.find, ignored))
        data = from_columns(
            table, [j for j in range(len(table.names)) if j not in left_out], *found
        )
    elif np.size(ignore):
        raise InputError("ignore= is for a file or a frame. Leave those columns out of the array.")
    else:
        values = checks.array("features", features, -MAX_VALUE, MAX_VALUE, ndim=2)
        names = tuple(map(str, range(values.shape[1])))
        data = Examples(values, names, np.ones(len(names), bool), *found)
    if len(data.features) != len(given):
        raise InputError(
            f"features has {len(data.features):,} rows, but labels has {len(given):,}. Give one "
            "label for each row."
        )
    return data


def _blank_columns(table: DataTable) -> list[int]:
    """The columns that have neither a name nor a value."""
    unnamed = [j for j, name in enumerate(table.names) if not name]
    empty = table.collect(table.rows.select((table.text(j) == "").all() for j in unnamed))
    return [j for j in unnamed if empty[str(j)].item()]


def _classes(table: DataTable, column: int) -> tuple[Ints, Names]:
    text = table.collect(table.rows.select(table.text(column))).to_series()
    lower = text.str.to_lowercase()
    missing = lower.is_in(["", "nan", "n/a", "#n/a", "<na>"])
    doubtful = lower.is_in(["na", "null", "?"])  # among words, these may be classes
    if (doubtful | text.cast(pl.Float64, strict=False).is_not_null()).all():
        missing |= doubtful
    if missing.any():
        raise table.fault(
            missing.arg_true()[0], column, "is no label. Fill it in, or remove the row."
        )
    classes, names = _categories(table, column, table.labels(column))
    if len(names) < 2 or FEW_ROWS <= len(classes) < 2 * len(names):
        raise InputError(
            f"{table.title}, {table.label(column)} has {len(names):,} different labels in "
            f"{len(classes):,} rows. Choose a column of at least two classes that rows share."
        )
    return classes, names


def _categories(table: DataTable, column: int, labels: pl.Series) -> tuple[Ints, Names]:
    codes, names = coded(labels)
    first: dict[str, str] = {}
    for name in (n for n in names if len(n) > 1 or n.isdigit()):  # letters may differ only in case
        key = " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())
        key = re.sub(r"^(-?\d+)\.0+$", r"\1", key)
        if (other := first.setdefault(key, name)) != name:
            raise InputError(
                f"{table.title}, {table.label(column)} has {brief(other)} and {brief(name)}. "
                "Spell them alike."
            )
    return codes.astype(np.int64), names


def from_columns(
    table: DataTable, columns: list[int], classes: Ints, class_names: Names
) -> Examples:
    if not columns:
        raise InputError(f"{table.title} has no column of features beside the labels.")
    texts = text_columns(table, columns)
    numeric = [j for j in columns if j not in texts]
    numbers = table.numbers(numeric, limit=MAX_VALUE) if numeric else np.zeros((len(classes), 0))
    for j, values in zip(numeric, numbers.T, strict=True):
        _refuse_numbered_rows(table, j, values)
    coded_texts = {j: _categories(table, j, text.cast(pl.Categorical)) for j, text in texts.items()}
    width = len(numeric) + sum(len(values) for _, values in coded_texts.values())
    n_rows = len(numbers) if numeric else len(next(iter(texts.values())))
    reader.check_size(f"With a column for each value of its text, {table.title}", n_rows, width)
    features, is_number = np.zeros((n_rows, width)), np.zeros(width, bool)
    names: list[str] = []
    for j in columns:
        name = table.names[j] or str(j)
        if j in coded_texts:
            codes, values = coded_texts[j]
            features[np.arange(n_rows), len(names) + codes] = 1
            names += [f"{name}={value}" for value in values]
        else:
            is_number[len(names)] = True
            names.append(name)
    if numeric:
        features[:, is_number] = numbers
    return Examples(features, tuple(names), is_number, classes, class_names)


def text_columns(table: DataTable, columns: list[int]) -> dict[int, pl.Series]:
    """Those with more words and dates than numbers. In the others, a word is a fault."""
    schema = table.rows.collect_schema()
    unparsed = table.rows.select(
        table.text(j).cast(pl.Float64, strict=False).is_null().any()
        for j in columns
        if not schema[str(j)].is_numeric()
    )
    found = {}
    for flag in table.collect(unparsed):
        if flag.item():
            j = int(flag.name)
            text = table.collect(table.rows.select(table.text(j).str.normalize("NFC"))).to_series()
            values, counts = text.value_counts(name="count").get_columns()
            is_text = cells.are_words(values) | cells.are_dates(values)
            is_text |= values.str.to_lowercase().is_in(["yes", "no"])  # they may stand by "maybe"
            is_number = cells.are_numbers(values) & ~is_text
            if counts.filter(is_text).sum() > counts.filter(is_number).sum():
                if FEW_ROWS <= len(text) < 2 * len(values):
                    raise _id_column(table, j, f"has {len(values):,} values in {len(text):,} rows")
                found[j] = text
    return found


def _refuse_numbered_rows(table: DataTable, column: int, values: Floats) -> None:
    """A row's number gives its class away if the file is sorted."""
    name = table.names[column]
    is_named = table.has_header and table_shape.is_index_name(name)
    counts_rows = len(values) >= FEW_ROWS and np.ptp(values) == len(values) - 1
    is_suspect = (is_named or counts_rows) and (values == np.floor(values)).all()
    if is_suspect and len(np.unique(values)) == len(values) > 2:
        raise _id_column(table, column, "has another whole number in every row")


def _id_column(table: DataTable, column: int, sign: str) -> InputError:
    return InputError(
        f"{table.title}, {table.label(column)} {sign}, so it names the rows and cannot be learnt "
        f"from. Pass ignore=[{table.names[column] or column!r}], or drop it from a log's context=."
    )
