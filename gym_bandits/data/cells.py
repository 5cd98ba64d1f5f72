"""What the text in a spreadsheet's cell means: a number, a date, a gap or a word."""

import numpy as np
import polars as pl

from gym_bandits.core.checks import Floats

GAP, NUMBER = "", "#"  # two of the `shapes`
BLANKS = ["", "-", "--", "–", "—"]
TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
CURRENCY = r"([A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|kr\.?|zł|Kč)"
_GAPS = [*BLANKS, "na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf"]
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"(?i)^(\d{4}-\d\d|\d{4}-?[qw]\d\d?|\d\d?:\d\d.*|\d{8}T\d+.*"
    r"|(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d))([ T,].*)?"
    rf"|(\d\d?\.?[ -])?{_MONTH}[ -]\d.*)$"
)


def as_numbers(text: pl.Series) -> Floats:
    """2 × cells: the values if the decimal mark is a point, and if it is a comma; or NaN."""
    bare = pl.first().str.replace("−", "-", literal=True)
    bare = bare.str.replace(rf"^([-+(]?){CURRENCY}\s?|\s?{CURRENCY}(\)?)$", "$1$4")
    bare = bare.str.replace(r"^\((.+)\)$", "-$1")  # accountants write −5 as (5)
    values = text.to_frame().lazy().select(bare).select(point=_value("."), comma=_value(","))
    return values.collect(engine="streaming").to_numpy().T


def _value(decimal: str) -> pl.Expr:
    group = "[,' ’\u00a0\u202f]" if decimal == "." else "[.' ’\u00a0\u202f]"
    whole = rf"([1-9][0-9]{{0,2}}({group}[0-9]{{3}})+|[0-9]*)"
    cell = pl.first()
    digits = cell.str.replace_all(rf"{group}|\s|%", "").str.replace(decimal, ".", literal=True)
    value = digits.cast(pl.Float64, strict=False)
    return (
        pl.when(cell.str.contains(rf"^[+-]?{whole}([{decimal}][0-9]*)?([eE][+-]?[0-9]+)?\s?%?$"))
        .then(pl.when(cell.str.ends_with("%")).then(value / 100).otherwise(value))
        .otherwise(cell.str.to_lowercase().replace_strict(TRUTHS, default=None))
    )


def are_numbers(text: pl.Series) -> pl.Series:
    return pl.Series(~np.isnan(np.fmax(*as_numbers(text))))


def are_dates(text: pl.Series) -> pl.Series:
    return text.str.contains(_DATE)


def shapes(text: pl.Series) -> pl.Series:
    """What like cells share: GAP, NUMBER for numbers and dates, or "Page @" for "Page B"."""
    words = text.str.replace_all(r"\d+|\b[A-Za-z]\b", "@")
    words = words.set(are_numbers(text) | are_dates(text), NUMBER)
    return words.set(text.str.to_lowercase().is_in(_GAPS), GAP)


def are_words(text: pl.Series) -> pl.Series:
    return ~shapes(text).is_in([GAP, NUMBER])
