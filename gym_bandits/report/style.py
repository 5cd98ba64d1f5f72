"""How figures look, and how they are saved."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator

from gym_bandits.report.formats import fold, plain

# Okabe and Ito's colours for the colour-blind, less their yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "osD^vPX*<>h"
DASHES = ("-", (0, (5, 1.5)), (0, (6, 1.5, 1.5, 1.5)))  # dots are kept for theory
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
LINE_HEIGHT = 0.19  # inches for a line of small text
TITLE_WIDTH = 60  # characters
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"dpi": 150, "pil_kwargs": {"compress_level": 3}},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}


class Chart(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def line_style(position: int) -> dict[str, Any]:
    """An agent's line style. No two of 77 agents share both colour and marker."""
    return {
        "color": COLOURS[position % len(COLOURS)],
        "marker": MARKERS[position % len(MARKERS)],
        "linestyle": DASHES[position // len(COLOURS) % len(DASHES)],
        "linewidth": 1.4,
        "markersize": 5,
    }


def wrap(label: str, width: int = 44) -> str:
    """A label on at most three lines. A longer one keeps its end, where arguments differ."""
    lines = fold(plain(label), width)
    return "\n".join(lines if len(lines) <= 3 else [lines[0], lines[1] + " …", lines[-1]])


def text_height(labels: Sequence[str]) -> float:
    return LINE_HEIGHT * sum(wrap(label).count("\n") + 1 for label in labels)


def style_axes(axes: Axes, x: str, y: str, title: str = "", title_width: int = TITLE_WIDTH) -> None:
    axes.set_xlabel(wrap(x), **LITERAL)
    axes.set_ylabel(y)
    axes.set_title(wrap(title, title_width), loc="left", fontsize=10, **LITERAL)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "log":
            low, high = axis.get_view_interval()
            axis.set_major_locator(LogLocator(subs=(1,) if high > 300 * low else (1, 2, 5)))
            axis.set_major_formatter("{x:,g}")
    axes.minorticks_off()


def add_legend(
    owner: Axes | Figure, entries: Sequence[tuple[Line2D, str]], columns: int = 1
) -> None:
    """Add a legend beside a panel, or below a whole figure."""
    beside = {"loc": "upper left", "bbox_to_anchor": (1.01, 1)}
    place: dict[str, Any] = beside if isinstance(owner, Axes) else {"loc": "outside lower center"}
    # Labels are set afterwards: Matplotlib may drop one that starts with an underscore.
    legend = owner.legend(
        [line for line, _ in entries],
        ["?"] * len(entries),
        **place,
        ncols=columns,
        frameon=False,
        fontsize=8.5,
        handlelength=3.5,
        labelspacing=0.4,
    )
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=wrap(label), **LITERAL)


def save_as(figure: Figure, target: Path | io.BytesIO, format: str) -> None:
    # Publishers refuse Type 3 fonts; fixed ids and no dates make the files reproducible.
    with matplotlib.rc_context({"pdf.fonttype": 42, "svg.hashsalt": "gym_bandits"}):
        figure.savefig(target, format=format, **_SAVING[format])


def save_figure(figure: Figure, folder: Path, name: str) -> Path:
    """Write name.png, name.pdf and name.svg, and return the last."""
    folder.mkdir(parents=True, exist_ok=True)
    if engine := figure.get_layout_engine():  # lay out once, not once for each format
        engine.execute(figure)
        figure.set_layout_engine(None)
    for format in _SAVING:
        save_as(figure, folder / f"{name}.{format}", format)
    return folder / f"{name}.svg"
