"""The pulls of a few runs against time."""

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gym_bandits.report.canvas import Canvas, Entries
from gym_bandits.report.style import Place, line_style

MOST_LINES = 10  # of a watched array


def plot_trace(pulls: pl.DataFrame, metric: str, watched: list[str]) -> Figure:
    """Rows of panels for each run: its arms, its metric, and the numbers that were watched."""
    if metric == "reward":
        pulls = pulls.with_columns(pl.col("reward").cum_sum().over("run"))
    names = [metric, *(name for name in watched if _is_drawable(pulls[name]))]
    runs = pulls.partition_by("run")
    across = 2 if len(names) in (1, 3) else 3
    spare = -(1 + len(names)) % across  # so that each run starts a row
    canvas = Canvas(len(runs) * (1 + len(names) + spare), False, Place(), across)
    panels = iter(canvas.axes)
    entries: Entries = []
    for run in runs:
        t, title, axes = run["t"].to_numpy(), f"run {run['run'][0]}", next(panels)
        axes.plot(t, run["arm"], "|", color="0.2", markersize=4, rasterized=True)
        canvas.label(axes, "pulls, t", "arm", title)
        axes.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        for name, axes in zip(names, panels, strict=False):
            values = run[name].to_numpy().astype(float).reshape(len(t), -1)
            lines = [
                axes.plot(t, line, **line_style(place))[0]
                for place, line in enumerate(np.where(np.isfinite(values), values, np.nan).T)
            ]
            for line in lines:
                line.set_marker("")
            if len(lines) == 1:
                lines[0].set_color("0.2")
            elif len(lines) > len(entries):
                prefix = name * (sum(pulls[each].dtype == pl.Array for each in names) == 1)
                entries = [(line, f"{prefix}[{place}]") for place, line in enumerate(lines)]
            canvas.label(axes, "pulls, t", name.replace("_", " "), title)
        for _ in range(spare):
            next(panels).set_visible(False)
    return canvas.finish(entries)


def _is_drawable(column: pl.Series) -> bool:
    if not isinstance(kind := column.dtype, pl.Array):
        return kind.is_numeric()
    return kind.inner.is_numeric() and kind.size <= MOST_LINES
