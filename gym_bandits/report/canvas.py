"""A figure's panels, with labels and legends that fit."""

import functools
import io
import math
import threading
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.mathtext import MathTextParser
from matplotlib.text import Text
from matplotlib.ticker import EngFormatter
from matplotlib.transforms import ScaledTranslation

from gym_bandits.core import checks
from gym_bandits.errors import InputError
from gym_bandits.report.formats import COLUMN_WIDTH, MATHS, PAGE_WIDTH, short_name
from gym_bandits.report.saving.recording import RecordingCanvas
from gym_bandits.report.style import Place, size_in_inches, style_axes, wrap

FONT, SMALL_FONT = 8, 7  # points, as printed
CHARACTERS = 16  # of a label in the small font, in an inch
LINE_HEIGHT = 0.13  # inches for a line of a label
NARROWEST_PANEL = 1.6  # inches
_THOUSANDS = EngFormatter(sep="")
Entries = list[tuple[Line2D, str]]  # of a legend


class Chart(Figure):
    """A figure that a notebook shows once, with or without pyplot."""

    def _repr_mimebundle_(self, **_: Any) -> dict[str, bytes]:
        if self.canvas.manager and "inline" in matplotlib.get_backend():
            from matplotlib import pyplot

            pyplot.close(self)  # or else the notebook shows it again at the end of the cell
        self.savefig(image := io.BytesIO(), format="png")
        return {"image/png": image.getvalue()}


class Canvas:
    """The panels of one plot. Labels are text, but for what `maths` lets through."""

    def __init__(self, panels: int, maths: bool, place: Place, most_across: int = 4) -> None:
        self.maths, self.is_own = maths, place.ax is None
        self.axes: list[Axes]
        if self.is_own:
            width = place.width or (COLUMN_WIDTH if panels == 1 else PAGE_WIDTH)
            room = min(most_across, max(1, int(width / NARROWEST_PANEL)))
            self.down = math.ceil(panels / room)
            across = math.ceil(panels / self.down)
            self.figure = _new_figure(width, self.down * _panel_height(width / across), place)
            grid = self.figure.add_gridspec(self.down, across)
            self.axes = [self.figure.add_subplot(grid[n]) for n in range(panels)]
            self.panel_width = width / across
        else:
            self.axes = _given_axes(place.ax, panels)
            self.figure = self.axes[0].figure.figure
            self.panel_width = size_in_inches(self.axes[0])[0] + 0.3
        vars(self.figure)["savefig"] = functools.partial(_savefig, self.figure)

    def write(self, text: Text, label: str, inches: float) -> None:
        """Set a label, folded to about this width."""
        characters = int(CHARACTERS * inches * SMALL_FONT / float(text.get_fontsize()))
        parts = MATHS.split(wrap(label, max(12, characters), self.maths))
        has_maths = self.maths and len(parts) > 1
        if has_maths:
            parts[::2] = (part.replace("$", r"\$") for part in parts[::2])
            for formula in parts[1::2]:
                _check_maths(formula)
        text.set(text="".join(parts), parse_math=has_maths, usetex=False)

    def label(self, axes: Axes, x: str, y: str, title: str, span: float = 1) -> None:
        """Style a panel and name its axes. The title may be as wide as `span` panels."""
        style_axes(axes, "", "")
        axes.xaxis.set_major_formatter(_short)
        heading = axes.set_title("", loc="left", fontsize=SMALL_FONT if self.is_own else "medium")
        if self.is_own:
            for axis in (axes.xaxis, axes.yaxis):
                axis.label.set_fontsize(FONT)
                axis.get_offset_text().set_fontsize(SMALL_FONT)
            axes.tick_params(labelsize=SMALL_FONT, length=2, pad=2)
        self.write(axes.xaxis.label, x, self.panel_width)
        self.write(axes.yaxis.label, y, 1.2 * size_in_inches(axes)[1])
        self.write(heading, short_name(title), span * self.panel_width - 0.5)

    def label_rows(self, axes: Axes, x: str, labels: Sequence[str], title: str) -> None:
        """Label a panel that has a row for each agent, and make room for the rows."""
        share = min(0.45, max(map(len, labels)) / CHARACTERS / self.panel_width)  # of its width
        self.label(axes, x, "", title, span=1 - share)
        texts = self.name_ticks(axes.yaxis, labels, 0.45 * self.panel_width)
        axes.set_ylim(-0.7, len(labels) - 0.3)
        row = 0.04 + LINE_HEIGHT * max(text.count("\n") + 1 for text in texts)
        if self.is_own:
            others = 0 if axes is self.axes[0] else self.figure.get_figheight()
            self.figure.set_figheight(max(self.down * (0.9 + row * len(labels)), others))

    def name_ticks(self, axis: Axis, labels: Sequence[str], inches: float) -> list[str]:
        axis.set_ticks(range(len(labels)))
        ticks = axis.get_majorticklabels()
        for text, label in zip(ticks, labels, strict=True):
            self.write(text, label, inches)
        axis.set_ticklabels(texts := [text.get_text() for text in ticks])
        return texts

    def legend_each(self, panels: Sequence[Entries]) -> Figure:
        """The figure with a legend for each panel: inside a user's, or else below it."""
        lines = 0
        for axes, entries in zip(self.axes, panels, strict=True):
            look: dict[str, Any] = _LEGEND | {"framealpha": 0.7, "edgecolor": "none"}
            if self.is_own:
                below = axes.transAxes + ScaledTranslation(0, -0.33, self.figure.dpi_scale_trans)
                look |= {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
            if entries:
                legend = axes.legend(*_blank(entries), **look)
                self._fill(legend, entries, self.panel_width - 0.7)
                lines = max(lines, sum(text.get_text().count("\n") + 1 for text in legend.texts))
        if self.is_own:
            self._grow(self.down * lines * LINE_HEIGHT)
        return self.figure

    def finish(self, entries: Entries) -> Figure:
        """The figure with its legend: inside a user's last panel, or else below all of them."""
        if not (entries and self.is_own):
            return self.legend_each([entries * (axes is self.axes[-1]) for axes in self.axes])
        width = self.figure.get_figwidth()
        columns = self._legend_columns([label for _, label in entries], width)
        legend = self.figure.legend(
            *_blank(entries), **_LEGEND, loc="outside lower center", frameon=False, ncols=columns
        )
        self._fill(legend, entries, width - 0.6)
        self._grow(legend.get_window_extent().height / self.figure.dpi)
        return self.figure

    def _legend_columns(self, labels: Sequence[str], width: float) -> int:
        """The most columns that fit, found without the cost of making a legend for each."""
        text, widths = Text(fontsize=SMALL_FONT, figure=self.figure), []
        for label in labels:
            self.write(text, label, width - 0.6)
            widths.append(text.get_window_extent().width / self.figure.dpi)
        settings, em = matplotlib.rcParams, SMALL_FONT / 72
        handle = em * (_LEGEND["handlelength"] + settings["legend.handletextpad"])
        gap, border = em * _LEGEND["columnspacing"], em * settings["legend.borderpad"]
        # Unless it is recorded, text is a few per cent wider in some formats than it measures here.
        room = width * (0.99 if isinstance(self.figure.canvas, RecordingCanvas) else 0.95)
        for columns in range(min(len(labels), int(width / 0.8) + 1), 1, -1):
            needed = sum(part.max() + handle + gap for part in np.array_split(widths, columns))
            if needed - gap + 2 * border <= room:
                return columns
        return 1

    def _grow(self, inches: float) -> None:
        """Add this height, and that of the titles' extra lines, so that the panels keep theirs."""
        titles = self.down * max(axes.get_title("left").count("\n") for axes in self.axes)
        self.figure.set_figheight(self.figure.get_figheight() + inches + titles * LINE_HEIGHT)

    def _fill(self, legend: Legend, entries: Entries, inches: float) -> None:
        for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
            self.write(text, label, inches)


_LEGEND: dict[str, Any] = {
    "fontsize": SMALL_FONT,
    "handlelength": 2.8,
    "labelspacing": 0.3,
    "columnspacing": 1.2,
}


def _blank(entries: Entries) -> tuple[list[Line2D], list[str]]:
    # Labels are set afterwards: Matplotlib may drop one that starts with an underscore.
    return [line for line, _ in entries], ["?"] * len(entries)


def _panel_height(width: float) -> float:
    return min(0.9 + 0.41 * width, 3.2)


def _new_figure(width: float, height: float, place: Place) -> Figure:
    settings: dict[str, Any] = {"figsize": (width, height), "dpi": 200, "layout": "constrained"}
    if place.recorder:
        return RecordingCanvas(Figure(**settings), place.recorder).figure
    # A window can be made on the main thread only.
    if not place.in_pyplot or threading.current_thread() is not threading.main_thread():
        return Chart(**settings)
    from matplotlib import pyplot

    return pyplot.figure(FigureClass=Chart, **settings)


def _given_axes(ax: Any, panels: int) -> list[Axes]:
    axes = np.ravel(np.array(ax, object)).tolist()
    if not axes or not all(isinstance(each, Axes) for each in axes):
        raise InputError(f"ax must be Matplotlib axes, or a list of them, not {checks.brief(ax)}.")
    if len(axes) != panels:
        raise InputError(
            f"This plot has {panels} panels, but ax has {len(axes)}. Give axes for each panel, or "
            "choose one panel with env=."
        )
    return list(axes)


def _check_maths(formula: str) -> None:
    try:
        MathTextParser("path").parse(formula)
    except ValueError as error:
        raise InputError(
            f"Matplotlib cannot set the maths {formula}: {str(error).splitlines()[-1]}. Change the "
            "label, or leave out math=True to keep it as text."
        ) from None


def _savefig(figure: Figure, fname: Any, **options: Any) -> None:
    """Save with TrueType fonts, since publishers refuse Matplotlib's default, Type 3."""
    # PdfPages writes its fonts later, by the settings of that time, and the two must agree.
    is_shared = type(fname).__name__ == "PdfPages"
    with matplotlib.rc_context({} if is_shared else {"pdf.fonttype": 42, "ps.fonttype": 42}):
        type(figure).savefig(figure, fname, **options)


def _short(value: float, _: Any) -> str:
    return _THOUSANDS(value) if abs(value) >= 1000 else f"{value:g}".replace("-", "−")
