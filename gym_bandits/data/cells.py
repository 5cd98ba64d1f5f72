"""What the text in a spreadsheet's cell means: a number, a date, a gap or a word."""

import polars as pl

_GAPS = ["", "-", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf"]
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"(?i)^(\d{4}-\d\d|\d{4}-?[qw]\d\d?|\d\d?:\d\d.*|\d{8}T\d+.*"
    r"|(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d))([ T,].*)?"
    rf"|(\d\d?\.?[ -])?{_MONTH}[ -]\d.*)$"
)


def as_numbers(text: pl.Series, decimal: str) -> pl.Series:
    """Each cell's value if `decimal` ("." or ",") is the decimal mark; null where it has none."""
    group = "[,' ’\u00a0\u202f]" if decimal == "." else "[.' ’\u00a0\u202f]"
    whole = rf"([1-9][0-9]{{0,2}}({group}[0-9]{{3}})+|[0-9]*)"
    cell = pl.first().str.replace("−", "-", literal=True)
    digits = cell.str.replace_all(rf"{group}|\s|%", "").str.replace(decimal, ".", literal=True)
    value = digits.cast(pl.Float64, strict=False)
    reading = (
        pl.when(cell.str.contains(rf"^[+-]?{whole}([{decimal}][0-9]*)?([eE][+-]?[0-9]+)?\s?%?$"))
        .then(pl.when(cell.str.ends_with("%")).then(value / 100).otherwise(value))
        .when(cell.str.contains("(?i)^(true|false)$"))
        .then(cell.str.contains("(?i)true").cast(pl.Float64))
    )
    return text.to_frame().select(reading).to_series()


def are_numbers(text: pl.Series) -> pl.Series:
    return as_numbers(text, ".").is_not_null() | as_numbers(text, ",").is_not_null()


def are_dates(text: pl.Series) -> pl.Series:
    return text.str.contains(_DATE).fill_null(False)


def are_words(text: pl.Series) -> pl.Series:
    gaps = text.fill_null("").str.to_lowercase().is_in(_GAPS)
    return ~(are_numbers(text) | are_dates(text) | gaps)
