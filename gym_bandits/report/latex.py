"""Text and tables that pdflatex compiles with the booktabs package alone, and that fit a width."""

import functools
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from gym_bandits.report.formats import MATHS, cells, fold, numeric

POINTS = 72.27  # in an inch
TEXT_WIDTH = 4.5  # inches: an indented line of the article class
MOST_LINES = 36  # of one tabular, which cannot break across pages
_PADDING, _LETTER = 12, 5  # points between two columns, and of an average letter
_FOLDS = (48, 32, 24, 16, 12, 8)  # characters in a line of a label; under 16 only to fit at all

_GREEK = (
    "α alpha β beta γ gamma δ delta ε varepsilon ϵ epsilon ζ zeta η eta θ theta ϑ vartheta ι iota "
    "κ kappa λ lambda μ mu µ mu ν nu ξ xi π pi ρ rho σ sigma ς varsigma τ tau υ upsilon φ varphi "
    "ϕ phi χ chi ψ psi ω omega Γ Gamma Δ Delta Θ Theta Λ Lambda Ξ Xi Π Pi Σ Sigma Φ Phi Ψ Psi "
    "Ω Omega ≤ leq ≥ geq ≠ neq ≈ approx ∼ sim ∝ propto ± pm × times ÷ div · cdot √ surd ∞ infty "
    "∈ in → rightarrow ← leftarrow ℓ ell † dagger"
)
_SYMBOLS = (
    {char: "\\" + char for char in "&%$#_{}"}
    | {char: "{" + char + "}" for char in "[]*"}  # after a row's end these would be its options
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"}
    | {"`": "{`}", "−": "$-$", "\xa0": "~"}
    | {char: f"$\\{name}$" for char, name in re.findall(r"(\S) ([a-zA-Z]+)", _GREEK)}
    | {char: f"$^{{{sign}}}$" for char, sign in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-", strict=True)}
    | {char: f"$_{digit}$" for digit, char in enumerate("₀₁₂₃₄₅₆₇₈₉")}
    | {char: char for char in "ßøØæÆœŒłŁ–—‘’“”…°€£"}
)
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
# Widths in points of 10-point Computer Modern, rounded up. Times is narrower.
_WIDTHS = {
    char: width
    for chars, width in {
        "{}$^": 0, "il.,:;!'|[]": 2.8, "fj -~": 3.4, "rstI()": 4, "cez0123456789agoJ/*": 5.2,
        "bdhknpquvxyS_": 5.6, "m%w": 8.4, "MW": 10.3,
    }.items()
    for char in chars
}  # fmt: skip


class Column(NamedTuple):
    heading: str
    cells: list[str]
    is_text: bool  # or else its cells are LaTeX already, and are set flush right


@functools.lru_cache(4096)
def latex_text(text: str, maths: bool = False) -> str:
    """The text as LaTeX that prints it. With `maths`, what lies between dollar signs is kept."""
    parts = MATHS.split(text) if maths else [text]
    parts[::2] = (
        re.sub(r"-(?=-)", "-{}", "".join(map(_character, unicodedata.normalize("NFC", part))))
        for part in parts[::2]
    )
    parts[1::2] = (
        re.sub(r"[^\0-\x7f]", lambda char: _in_maths(_character(char[0])), part)
        for part in parts[1::2]
    )
    return re.sub(r"^-(?=\d)", "$-$", "".join(parts))


def _character(char: str) -> str:
    if char in _SYMBOLS or char.isascii():
        return _SYMBOLS.get(char, char)
    parts = unicodedata.normalize("NFD", char)
    if parts[0].isascii() and parts[0].isalpha() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1]]}{{{parts[0]}}}"
    # XeLaTeX and LuaLaTeX can take any character. pdflatex stops at this one, so it gets a number.
    return rf"\ifdefined\Umathchar {char}\else{{[}}U+{ord(char):04X}{{]}}\fi{{}}"


def _in_maths(latex: str) -> str:
    return latex[1:-1] + " " if latex[0] == "$" else rf"\mbox{{{latex}}}"


def tabulars(columns: Sequence[Column], keys: int, inches: float, maths: bool = False) -> str:
    """One tabular, or several that repeat the first `keys` columns if one would be too large."""

    def length(line: str) -> float:
        return _width(latex_text(line, maths)) / _LETTER

    @functools.cache
    def lines_of(text: str, limit: int) -> list[str]:
        first, *rest = (latex_text(line, maths) for line in fold(text, limit, maths, length))
        return [first, *(f"~~{line}" for line in rest)]  # indented, so that rows can be told apart

    def layout(limit: int) -> tuple[tuple[float, bool, int], int, list[list[int]]]:
        widths = []
        for heading, body, is_text in columns:
            lines = [line for text in {heading, *body * is_text} for line in lines_of(text, limit)]
            widths.append(_PADDING + max(map(_width, {*lines, *body * (not is_text)})))
        blocks, excess = _blocks(widths, keys, inches * POINTS + _PADDING)
        return (excess, limit < 16, len(blocks)), -limit, blocks

    _, limit, blocks = min(map(layout, _FOLDS))
    tables = []
    for block in blocks:
        shown = [columns[place] for place in block]
        sides = "".join("l" if column.is_text else "r" for column in shown)
        header = [lines_of(column.heading, -limit) for column in shown]
        body = ([lines_of(c, -limit) if col.is_text else [c] for c in col.cells] for col in shown)
        for rows in _pages(list(zip(*body, strict=True))):
            lines = [
                rf"\begin{{tabular}}{{@{{}}{sides}@{{}}}}",
                r"\toprule",
                _row(header, sides, "b"),
            ]
            lines += [r"\midrule", *(_row(row, sides, "t") for row in rows), r"\bottomrule"]
            tables.append("\n".join([*lines, r"\end{tabular}", ""]))
    return "\\par\\medskip\n".join(tables)


@functools.lru_cache(2**16)
def _width(latex: str) -> float:
    """An estimate in points, which errs on the wide side."""
    printed = re.sub(r"\\ifdefined.*?\\else|\\(textbf|underline|phantom|fi)\b", "", latex)
    printed = re.sub(r"\\[a-zA-Z]+|\\[${}]", "X", printed).replace("\\", "")
    return sum(_WIDTHS.get(char, 7.9) for char in printed) * (1.15 if r"\textbf" in latex else 1)


def _blocks(widths: list[float], keys: int, room: float) -> tuple[list[list[int]], float]:
    """The columns of each tabular, in as few and even blocks as fit, and the excess width."""

    def filled(most: int) -> list[list[int]]:
        blocks = [list(range(keys))]
        for place in range(keys, len(widths)):
            width, count = sum(widths[p] for p in [*blocks[-1], place]), len(blocks[-1]) - keys
            if count and (width > room or count == most):
                blocks.append(list(range(keys)))
            blocks[-1].append(place)
        return blocks

    greedy = filled(len(widths))
    blocks = min(filled(math.ceil((len(widths) - keys) / len(greedy))), greedy, key=len)
    return blocks, max(0, *(sum(widths[place] for place in block) - room for block in blocks))


def _pages(rows: list[tuple[list[str], ...]]) -> Iterator[list[tuple[list[str], ...]]]:
    start = lines = 0
    for place, row in enumerate(rows):
        height = max(map(len, row))
        if lines and lines + height > MOST_LINES:
            yield rows[start:place]
            start, lines = place, 0
        lines += height
    yield rows[start:]


def _row(row: Sequence[list[str]], sides: str, anchor: str) -> str:
    def cell(lines: list[str], side: str) -> str:
        text = r"\\".join(lines)
        return (
            rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"
            if lines[1:]
            else text
        )

    return " & ".join(map(cell, row, sides)) + r" \\"


def to_latex(frame: pl.DataFrame, maths: bool = False) -> str:
    """Any frame, in tabulars that fit a page. Each repeats the columns that label a row."""
    keys = [name for name in frame.columns if name in ("env", "agent", "other", "arm")]
    frame = frame.select(*keys, pl.exclude(keys))
    columns = [
        Column(heading, list(map(latex_text, body)) if is_number else body, not is_number)
        for (heading, *body), is_number in zip(
            zip(*cells(frame), strict=True), numeric(frame), strict=True
        )
    ]
    return tabulars(columns, len(keys), TEXT_WIDTH, maths)
