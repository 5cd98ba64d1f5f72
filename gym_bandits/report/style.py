"""How lines and axes look, where a figure goes, and how it is saved."""

import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from gym_bandits.core.checks import Floats
from gym_bandits.errors import InputError
from gym_bandits.report.formats import clean_width, fold, plain
from gym_bandits.report.saving.recording import Recorder

# Okabe and Ito's colours for the colour-blind, less their yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "osD^vPX*<>h"
DASHES = ("-", (0, (5, 1.5)), (0, (6, 1.5, 1.5, 1.5)))  # dots are kept for theory
_LOG_TICKS = {8: (1, 2, 3, 5, 7), 3: (1, 2, 5), 2: (1, 3)}  # by the labels that a decade can hold
FORMATS: dict[str, dict[str, Any]] = {
    "png": {"dpi": 200, "pil_kwargs": {"compress_level": 3}},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}


class _LogTicks(LogLocator):
    """Without the ticks beyond the view, which cost as much to make as those that are shown."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        ticks, (low, high) = np.array(super().tick_values(vmin, vmax)), sorted((vmin, vmax))
        return ticks[(0.999 * low <= ticks) & (ticks <= 1.001 * high)]


@dataclass(frozen=True)
class Place:
    """Where a plot goes: on a user's axes, or in a new figure that is `width` inches wide."""

    ax: Any = None
    width: float | None = None
    in_pyplot: bool = False
    recorder: Recorder | None = None  # for a figure that is only to be saved

    @classmethod
    def checked(cls, ax: Any, width: Any) -> "Place":
        """From a user's keywords."""
        if ax is not None and width is not None:
            raise InputError("width is for a new figure. Leave out either it or ax.")
        inches = None if width is None else clean_width(width)
        return cls(ax, inches, in_pyplot=True)


def line_style(position: int) -> dict[str, Any]:
    """An agent's line style. No two of 77 agents share both colour and marker."""
    return {
        "color": COLOURS[position % len(COLOURS)],
        "marker": MARKERS[position % len(MARKERS)],
        "linestyle": DASHES[position // len(COLOURS) % len(DASHES)],
        "linewidth": 1.1,
        "markersize": 3.5,
    }


def wrap(label: str, width: int, maths: bool = False) -> str:
    """A label on at most three lines. A longer one keeps its end, where arguments differ."""

    def printed(line: str) -> int:
        return len(re.sub("[${}^_]", "", re.sub(r"\\[a-zA-Z]+", "x", line)))

    lines = fold(plain(label), width, maths, printed if maths and "$" in label else len)
    return "\n".join(lines if len(lines) <= 3 else [lines[0], lines[1] + " …", lines[-1]])


def style_axes(axes: Axes, x: str, y: str, title: str = "") -> None:
    axes.set(xlabel=x, ylabel=y, axisbelow=True)
    axes.set_title(wrap(title, 60), loc="left", fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92")
    for axis, inches in zip((axes.xaxis, axes.yaxis), size_in_inches(axes) * [1, 2], strict=True):
        if axis.get_scale() == "log":
            decades = np.ptp(np.log10(axis.get_view_interval()))
            room = 2.8 * inches / decades  # for so many labels in a decade
            subs = next((subs for least, subs in _LOG_TICKS.items() if room >= least), (1,))
            axis.set_major_locator(_LogTicks(subs=subs) if decades > 0.8 else MaxNLocator(4))
            axis.set_major_formatter("{x:,g}")
    axes.minorticks_off()


def size_in_inches(axes: Axes) -> Floats:
    return np.array([pixels / axes.figure.dpi for pixels in axes.bbox.size])


def save_as(figure: Figure, target: Path | io.BytesIO, format: str) -> None:
    # Fixed ids and no dates make the files reproducible.
    with matplotlib.rc_context({"svg.hashsalt": "gym_bandits"}):
        figure.savefig(target, format=format, **FORMATS[format])
