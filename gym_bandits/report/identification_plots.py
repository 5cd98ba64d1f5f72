"""When fixed-confidence runs stop, and how often fixed-budget runs err."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gym_bandits.report.style import (
    LITERAL,
    Chart,
    add_legend,
    line_style,
    style_axes,
    text_height,
    wrap,
)
from gym_bandits.results.identification import IdentificationTables, Identified, exact_interval

MOST_STEPS = 500


def plot_identification(results: IdentificationTables, envs: Sequence[str]) -> Figure:
    height = max(3.6, 1.4 + 1.2 * text_height(results.agents))
    figure = Chart(figsize=(9.5, height * len(envs)), layout="constrained")
    for env, axes in zip(envs, figure.subplots(len(envs), squeeze=False)[:, 0], strict=True):
        records = list(results.on(env).values())
        draw = _draw_errors if records[0].delta is None else _draw_stops
        draw(axes, records, results.agents)
    return figure


def _draw_stops(axes: Axes, records: list[Identified], agents: list[str]) -> None:
    """A curve that ends under 1 has runs that met the cap."""
    entries, end = [], max(record.values("pulls").max() for record in records)
    for record in sorted(records, key=lambda record: record.values("pulls").mean()):
        times = np.sort(record.values("pulls")[record.stopped])
        kept = np.linspace(0, len(times) - 1, min(len(times), MOST_STEPS)).round().astype(int)
        x = np.r_[record.values("pulls").min(), times[kept], end]
        y = np.r_[0, kept + 1, len(times)] / record.runs
        style = line_style(agents.index(record.agent))
        (line,) = axes.step(x, y, where="post", markevery=[len(x) // 2, -1], **style)
        entries.append((line, record.agent))
    bounds = {record.complexity and record.complexity.lower_bound for record in records}
    if len(bounds) == 1 and (bound := bounds.pop()):
        line = axes.axvline(bound, linestyle=":", color="0.5", linewidth=2)
        entries.append((line, "lower bound on the mean"))
    if 0 < 5 * min(record.values("pulls").min() for record in records) < end:
        axes.set_xscale("log")
    axes.set_ylim(-0.03, 1.03)
    style_axes(axes, "pulls", "share of runs stopped", records[0].env)
    if axes.get_xscale() == "log":
        axes.xaxis.set_major_formatter("{x:,.0f}")
    add_legend(axes, entries)


def _draw_errors(axes: Axes, records: list[Identified], agents: list[str]) -> None:
    records = sorted(records, key=lambda record: record.correct.mean())
    for y, record in enumerate(records):
        style, errors = line_style(agents.index(record.agent)), int((~record.correct).sum())
        axes.hlines(y, *exact_interval(errors, record.runs), color=style["color"])
        axes.plot(errors / record.runs, y, clip_on=False, **style)
    labels = [wrap(record.agent) for record in records]
    axes.set_yticks(range(len(records)), labels, fontsize=8.5, **LITERAL)
    axes.set(xlim=(0, None), ylim=(-0.7, len(records) - 0.3))
    style_axes(axes, f"error rate after {records[0].limit:,} pulls", "", records[0].env)
