"""Curves, final distributions, parameter sensitivity, stopping times and error rates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from gym_bandits.report.formats import plain, words
from gym_bandits.report.style import (
    COLOURS,
    LITERAL,
    TITLE_WIDTH,
    Chart,
    add_legend,
    line_style,
    style_axes,
    text_height,
    wrap,
)
from gym_bandits.results.estimate import Estimate, exact_interval
from gym_bandits.results.record import HIGHER_IS_BETTER, REGRETS, Record
from gym_bandits.results.scores import BASELINE
from gym_bandits.results.sweeps import Sweep
from gym_bandits.results.tables import Tables

LAI_ROBBINS = "Lai-Robbins rate (asymptotic)"
LEGEND_WIDTH = 140  # characters across a figure
MOST_STEPS = 500


@dataclass(frozen=True)
class CurveOptions:
    bands: bool = True
    bounds: bool = False
    log_x: bool = False
    log_y: bool = False
    zoom: bool = False  # on what tells the agents apart


def plot_curves(results: Tables, env: str, metric: str, columns: Sequence[CurveOptions]) -> Figure:
    """A row of panels for one environment, with a legend in the order that the curves end."""
    figure = Chart(layout="constrained")
    (row,) = figure.subplots(1, len(columns), squeeze=False)
    for axes, options in zip(row, columns, strict=True):
        entries = _draw_curves(axes, results, env, metric, options)
        _style_curves(axes, metric, env if axes is row[0] else "")
    add_legend(row[-1], entries)
    height = max(4.8, 1 + text_height([label for _, label in entries]))
    figure.set_size_inches(5.5 + 4 * len(columns), height)
    return figure


def plot_all_curves(results: Tables, metric: str | None, options: CurveOptions) -> Figure:
    """A panel for each environment in a grid that fits a page, above one legend."""
    count = len(results.envs)
    across = 2 if count in (2, 4) else 3
    down = math.ceil(count / across)
    figure = Chart(layout="constrained")
    lines: dict[str, Line2D] = {}
    for number, env in enumerate(results.envs, 1):
        axes, name = figure.add_subplot(down, across, number), metric or results.rank_by(env)
        lines |= {label: line for line, label in _draw_curves(axes, results, env, name, options)}
        _style_curves(axes, name, env, title_width=100 // across)
    labels = list(dict.fromkeys([*map(_label, results.records), *lines]))
    longest = max(len(line) for label in labels for line in wrap(label).splitlines())
    columns = min(len(labels), LEGEND_WIDTH // (longest + 12))
    add_legend(figure, [(lines[label], label) for label in labels], columns)
    figure.set_size_inches(10, 0.4 + (9 / across - 0.3) * down + text_height(labels) / columns)
    return figure


def _label(record: Record) -> str:
    return f"{record.agent} (pretrained)" if record.pretrained else record.agent


def _style_curves(axes: Axes, metric: str, title: str, title_width: int = TITLE_WIDTH) -> None:
    style_axes(axes, "pulls, t", words(metric), title, title_width)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def _draw_curves(
    axes: Axes, results: Tables, env: str, metric: str, options: CurveOptions
) -> list[tuple[Line2D, str]]:
    records = sorted(results.on(env).values(), key=lambda r: -r.values(metric).mean())
    agents = results.agents
    entries, theory = [], []
    positive = False
    for record in records:
        position = agents.index(record.agent)
        style = line_style(position)
        estimate = Estimate.of(record.curve(metric))
        positive |= bool((estimate.mean > 0).any())
        # Staggered markers keep curves that coincide apart.
        spacing = (0.04 + 0.031 * (position % 8), 0.25) if len(record.t) > 8 else 1
        (line,) = axes.plot(record.t, estimate.mean, markevery=spacing, **style)
        line.set_label(plain(_label(record)))
        entries.append((line, _label(record)))
        if options.bands and record.runs > 1:
            low, high = estimate.interval()
            axes.fill_between(record.t, low, high, color=style["color"], alpha=0.15, linewidth=0)
        bound = record.bound if options.bounds else None
        # The theorems bound regret; they cover dynamic regret only where it is the same thing.
        is_regret = bound and np.allclose(record.curve(metric), record.curve("regret"))
        if bound and is_regret and np.isfinite(bound.values).any():
            style |= {"linestyle": ":", "markevery": [-1], "markerfacecolor": "white"}
            (line,) = axes.plot(record.t, bound.values, **style)
            theory.append((line, f"bound for {record.agent}: {bound.name}"))
    rated = next((r for r in records if r.lai_robbins and np.isfinite(r.lai_robbins)), None)
    if options.bounds and rated and metric in REGRETS:
        t = rated.t[rated.t > 1]
        (line,) = axes.plot(t, rated.lai_robbins * np.log(t), ":", color="0.5", linewidth=2.5)
        theory.append((line, LAI_ROBBINS))
    if options.log_x:
        axes.set_xscale("log")
    if options.log_y and positive:
        axes.set_yscale("log")
    if options.zoom:
        _zoom(axes, records, metric)
    return entries + theory


def _zoom(axes: Axes, records: Sequence[Record], metric: str) -> None:
    """Crop the opening pulls from a log axis, and uniform play's climb from a linear one."""
    means = {record.agent: record.curve(metric).mean(axis=0) for record in records}
    if axes.get_yscale() == "log":
        ends = [mean[-1] for mean in means.values() if mean[-1] > 0]
        bottom, top = axes.get_ylim()
        bottom = max(bottom, min(ends, default=0) / 10)
        axes.set_ylim(bottom, top)
        horizon = max(record.t[-1] for record in records)
        entry = min(record.t[(means[record.agent] >= bottom).argmax()] for record in records)
        axes.set_xlim(max(0.9, horizon / 1000, entry / 2), horizon * 1.2)
    elif (baseline := means.pop(BASELINE, None)) is not None and means:
        top = max(mean.max() for mean in means.values())
        bottom = min(0, *(mean.min() for mean in means.values()))
        if 0 < 2 * top < baseline.max():
            axes.set_ylim(bottom - 0.03 * (top - bottom), 1.2 * top)


def plot_distributions(results: Tables, env: str, metric: str) -> Figure:
    """Each agent's final values: quartiles, the 1% to 99% range, the mean and the worst run."""
    finals = {_label(record): record.values(metric) for record in results.on(env).values()}
    higher = metric in HIGHER_IS_BETTER
    agents = sorted(finals, key=lambda agent: finals[agent].mean(), reverse=not higher)
    levels = [0.01, 0.25, 0.5, 0.75, 0.99, 0 if higher else 1]
    q1, q25, median, q75, q99, worst = np.array([np.quantile(finals[a], levels) for a in agents]).T
    height = 1.4 + 1.1 * len(agents) * max(text_height([agent]) for agent in agents)
    figure = Chart(figsize=(10, max(height, 2.2)), layout="constrained")
    axes = figure.subplots()
    y = np.arange(len(agents))
    axes.hlines(y, q1, q99, color=COLOURS[0], linewidth=1, label="1% to 99%")
    axes.hlines(y, q25, q75, color=COLOURS[5], linewidth=8, label="quartiles")
    axes.plot(median, y, "|", color="black", markersize=9, label="median")
    axes.plot([finals[a].mean() for a in agents], y, "o", color="black", ms=3.5, label="mean")
    axes.plot(worst, y, "x", color=COLOURS[1], label="worst run")
    if q1.min() > 0 and worst.max() > 30 * median.min():
        axes.set_xscale("log")
    axes.set_yticks(y, [wrap(agent) for agent in agents], fontsize=8.5, **LITERAL)
    axes.set_ylim(-0.7, len(agents) - 0.3)
    style_axes(axes, f"{words(metric)} at the end of a run", "", env)
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=8.5)
    return figure


def plot_sensitivity(env: str, metric: str, sweeps: Sequence[Sweep]) -> Figure:
    """The final mean against each argument that varies, with 95% intervals."""
    panels: dict[str, list[Sweep]] = {}
    for sweep in sweeps:
        panels.setdefault(sweep.parameter, []).append(sweep)
    height = max(2.8, *(1 + text_height([s.label for s in group]) for group in panels.values()))
    figure = Chart(figsize=(9, height * len(panels)), layout="constrained")
    column = figure.subplots(len(panels), squeeze=False)[:, 0]
    for axes, (parameter, group) in zip(column, panels.items(), strict=True):
        values = [value for sweep in group for value in sweep.values]
        numeric = all(type(value) in (int, float) for value in values)
        names = list(dict.fromkeys(map(str, values)))
        entries = []
        for position, sweep in enumerate(group):
            x = np.array(sweep.values if numeric else [names.index(str(v)) for v in sweep.values])
            finals = [Estimate.of(record.values(metric)) for record in sweep.records]
            points = np.array([(final.mean, *final.interval()) for final in finals])
            style = line_style(position) | ({} if numeric else {"linestyle": "none"})
            (line,) = axes.plot(np.sort(x), points[x.argsort(), 0], **style)
            axes.vlines(x, points[:, 1], points[:, 2], color=style["color"])
            entries.append((line, sweep.label))
        if not numeric:
            axes.set_xticks(range(len(names)), [wrap(name, 16) for name in names], **LITERAL)
        elif 0 < 20 * min(values) <= max(values):
            axes.set_xscale("log")
        style_axes(axes, parameter, f"{words(metric)} at the end of a run", env)
        add_legend(axes, entries)
    return figure


def plot_identification(results: Tables, envs: Sequence[str]) -> Figure:
    """A panel for each environment: when runs stop, or how often they err within a budget."""
    height = max(3.6, 1.4 + 1.2 * text_height(results.agents))
    figure = Chart(figsize=(9.5, height * len(envs)), layout="constrained")
    for env, axes in zip(envs, figure.subplots(len(envs), squeeze=False)[:, 0], strict=True):
        records = list(results.on(env).values())
        draw = _draw_errors if records[0].delta is None else _draw_stops
        draw(axes, records, results.agents)
    return figure


def _draw_stops(axes: Axes, records: list[Record], agents: list[str]) -> None:
    """Draw the share of runs stopped. A curve that ends under 1 has runs that met the cap."""
    entries, end = [], max(record.values("pulls").max() for record in records)
    for record in sorted(records, key=lambda record: record.values("pulls").mean()):
        times = np.sort(record.values("pulls")[record.stopped])
        kept = np.linspace(0, len(times) - 1, min(len(times), MOST_STEPS)).round().astype(int)
        x = np.r_[record.values("pulls").min(), times[kept], end]
        y = np.r_[0, kept + 1, len(times)] / record.runs
        style = line_style(agents.index(record.agent))
        (line,) = axes.step(x, y, where="post", markevery=[len(x) // 2, -1], **style)
        entries.append((line, _label(record)))
    bounds = {record.complexity and record.complexity["lower_bound"] for record in records}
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


def _draw_errors(axes: Axes, records: list[Record], agents: list[str]) -> None:
    records = sorted(records, key=lambda record: record.correct.mean())
    for y, record in enumerate(records):
        style, errors = line_style(agents.index(record.agent)), int((~record.correct).sum())
        axes.hlines(y, *exact_interval(errors, record.runs), color=style["color"])
        axes.plot(errors / record.runs, y, clip_on=False, **style)
    labels = [wrap(_label(record)) for record in records]
    axes.set_yticks(range(len(records)), labels, fontsize=8.5, **LITERAL)
    axes.set(xlim=(0, None), ylim=(-0.7, len(records) - 0.3))
    style_axes(axes, f"error rate after {records[0].limit:,} pulls", "", records[0].env)
