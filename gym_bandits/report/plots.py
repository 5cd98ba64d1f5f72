"""Curves against time, tails, final distributions, stopping times and error rates."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gym_bandits.report.canvas import Canvas, Entries
from gym_bandits.report.formats import plain
from gym_bandits.report.style import COLOURS, Place, line_style
from gym_bandits.results.estimate import exact_interval
from gym_bandits.results.measures import Measure
from gym_bandits.results.record import REGRETS, Record
from gym_bandits.results.tables import Tables

LAI_ROBBINS = "Lai-Robbins rate (asymptotic)"
MOST_STEPS = 500
HEADROOM = 6  # on a linear axis, theory may rise to so many times the highest curve
_RATE: dict[str, Any] = {"color": "0.5", "linewidth": 2, "linestyle": ":"}
BAND: dict[str, Any] = {"alpha": 0.15, "linewidth": 0}


@dataclass(frozen=True)
class Options:
    bands: bool = True
    bounds: bool = False
    fit: bool = True
    log_x: bool | None = None  # None leaves it to the plot
    log_y: bool | None = None
    zoom: bool = False  # whether to crop the axes to where the agents differ


def label_of(record: Record) -> str:
    return f"{record.agent} (pretrained)" if record.pretrained else record.agent


def shared_legend(panels: Sequence[Entries], order: Iterable[str]) -> Entries:
    """One panel's entries as they are, or each label of several once, in this order."""
    if len(panels) == 1:
        return panels[0]
    lines = {label: line for entries in panels for line, label in entries}
    return [(lines[label], label) for label in dict.fromkeys([*order, *lines]) if label in lines]


def _style(results: Tables, record: Record, points: int) -> dict[str, Any]:
    """The agent's line, with staggered markers that keep curves which coincide apart."""
    position = results.agents.index(record.agent)
    spacing = (0.04 + 0.031 * (position % 8), 0.25) if points > 8 else 1
    return line_style(position) | {"markevery": spacing, "label": plain(label_of(record))}


def plot_curves(
    results: Tables, panels: Sequence[tuple[str, Measure, Options]], place: Place
) -> Figure:
    """A measure against time, in a panel for each environment given."""
    canvas, legends = Canvas(len(panels), results.math, place), []
    is_one_env = len({env for env, _, _ in panels}) == 1  # so one title and one legend will do
    for axes, (env, measure, options) in zip(canvas.axes, panels, strict=True):
        legends.append(draw_curves(axes, results, env, measure, options))
        title = "" if is_one_env and legends[1:] else env
        canvas.label(axes, "pulls, t", measure.words, title, len(panels) if is_one_env else 1)
    if is_one_env:
        legends = legends[-1:]
    return canvas.finish(shared_legend(legends, map(label_of, results.records)))


def draw_curves(
    axes: Axes, results: Tables, env: str, measure: Measure, options: Options
) -> Entries:
    """Returns the lines in the order that they end, and then theory's."""
    curves, is_empty = {}, not axes.has_data()
    for agent, record in results.on(env).items():
        estimate = measure.curve(record)
        curves[agent] = record, estimate.mean, estimate.interval() if options.bands else ()
    drawn, entries = sorted(curves.values(), key=lambda curve: -curve[1][-1]), []
    for record, mean, band in drawn:
        style = _style(results, record, len(record.t))
        entries.append((axes.plot(record.t, mean, **style)[0], label_of(record)))
        if band and record.runs > 1:
            axes.fill_between(record.t, *band, color=style["color"], **BAND)
    highest = max(mean.max() for _, mean, _ in drawn)
    if options.log_x:
        axes.set_xscale("log")
    if options.log_y and highest > 0:
        axes.set_yscale("log")
    if options.bounds and measure == Measure(measure.metric) and measure.metric in REGRETS:
        top = HEADROOM * highest if highest > 0 and not options.log_y else np.inf
        entries += _draw_theory(axes, results, [record for record, *_ in drawn], measure, top)
    if is_empty and all(record.curve(measure.metric).min() >= 0 for record, *_ in drawn):
        bottom, top = axes.get_ylim()  # the bands of a few runs may dip where no run did
        axes.set_ylim(max(bottom, -0.05 * top), top, auto=None)
    if options.zoom:
        _zoom(
            axes, {record.agent: (record.t, mean) for record, mean, _ in drawn}, results._baseline
        )
    return entries


def _draw_theory(
    axes: Axes, results: Tables, records: Sequence[Record], measure: Measure, top: float
) -> Entries:
    """Draw the bounds and the rate, without letting them raise the axis above `top`."""
    curves = []
    for record in records:
        # The theorems bound regret; they cover dynamic regret only where it is the same thing.
        bound = record.useful_bound
        if bound and np.allclose(record.curve(measure.metric), record.curve("regret")):
            style = line_style(results.agents.index(record.agent))
            style.update(linestyle=":", markevery=[-1], markerfacecolor="white")
            curves.append(
                (record.t, bound.values, style, f"bound for {record.agent}: {bound.name}")
            )
    if rated := next((r for r in records if r.lai_robbins and r.t[-1] > 1), None):
        t = rated.t[rated.t > 1]
        curves.append((t, rated.lai_robbins * np.log(t), _RATE, LAI_ROBBINS))
    entries, (low, high) = [], axes.get_ylim()
    for t, values, style, label in curves:
        (line,) = axes.plot(t, values, **style)
        entries.append((line, label + " (off the scale)" * bool(np.nanmin(values) > top)))
        if np.nanmin(values) <= top:
            high = max(high, 1.05 * min(np.nanmax(values), top))
    if curves and top < np.inf:
        axes.set_ylim(min(low, -0.03 * high), high)
    return entries


def _zoom(axes: Axes, curves: dict[str, tuple[Any, Any]], uniform: str | None) -> None:
    """Crop the opening pulls from a log axis, and uniform play's climb from a linear one."""
    if axes.get_yscale() == "log":
        ends = [mean[-1] for _, mean in curves.values() if mean[-1] > 0]
        bottom, top = axes.get_ylim()
        bottom = max(bottom, min(ends, default=0) / 10)
        axes.set_ylim(bottom, top)
        horizon = max(t[-1] for t, _ in curves.values())
        entry = min(t[(mean >= bottom).argmax()] for t, mean in curves.values())
        axes.set_xlim(max(0.9, horizon / 1000, entry / 2), horizon * 1.2)
    elif uniform and (baseline := curves.pop(uniform, None)) and curves:
        top = max(mean.max() for _, mean in curves.values())
        bottom = min(0, *(mean.min() for _, mean in curves.values()))
        if 0 < 2 * top < baseline[1].max():
            axes.set_ylim(bottom - 0.03 * (top - bottom), 1.2 * top)


def plot_tails(
    results: Tables, measures: Mapping[str, Measure], options: Options, place: Place
) -> Figure:
    """The share of runs that end at least as badly as each value, down to the one worst run."""
    canvas, legends = Canvas(len(measures), results.math, place), []
    for axes, (env, measure) in zip(canvas.axes, measures.items(), strict=True):
        sign, entries = -1 if measure.higher_is_better else 1, []
        finals = [(record, sign * measure.values(record)) for record in results.on(env).values()]
        for record, losses in sorted(finals, key=lambda final: -final[1].max()):
            values, counts = np.unique(losses, return_counts=True)
            as_bad = counts[::-1].cumsum()[::-1]
            # Every one of the worst runs, and ever fewer of the others.
            kept = len(values) - np.unique(
                np.geomspace(1, len(values), MOST_STEPS).round().astype(int)
            )
            x, as_bad = sign * values[kept[::-1]], as_bad[kept[::-1]]
            style = _style(results, record, 0)
            style.update(markevery=[-1], drawstyle="steps-pre")
            entries.append((axes.plot(x, as_bad / record.runs, **style)[0], label_of(record)))
            if options.bands:
                band = exact_interval(as_bad, record.runs)
                axes.fill_between(x, *band, step="pre", color=style["color"], **BAND)
        is_positive = all((sign * losses > 0).all() for _, losses in finals)
        axes.set_xscale("log" if options.log_x and is_positive else "linear")
        if options.log_y is not False:
            axes.set_yscale("log")
            axes.set_ylim(0.6 / max(record.runs for record, _ in finals), 1.3)
        relation = "≤" if measure.higher_is_better else "≥"
        canvas.label(axes, f"final {measure.words}, x", f"share of runs {relation} x", env)
        legends.append(entries)
    return canvas.finish(shared_legend(legends, map(label_of, results.records)))


def plot_distributions(results: Tables, env: str, measure: Measure, place: Place) -> Figure:
    """Each agent's final values: quartiles, the 1% to 99% range, the mean and the worst run."""
    finals = {label_of(record): measure.values(record) for record in results.on(env).values()}
    higher = measure.higher_is_better
    agents = sorted(finals, key=lambda agent: finals[agent].mean(), reverse=not higher)
    levels = [0.01, 0.25, 0.5, 0.75, 0.99, 0 if higher else 1]
    q1, q25, median, q75, q99, worst = np.array([np.quantile(finals[a], levels) for a in agents]).T
    canvas = Canvas(1, results.math, place)
    (axes,), y = canvas.axes, np.arange(len(agents))
    marks: dict[str, Any] = {
        "1% to 99%": axes.hlines(y, q1, q99, color=COLOURS[0], linewidth=1),
        "quartiles": axes.hlines(y, q25, q75, color=COLOURS[5], linewidth=6),
        "median": axes.plot(median, y, "|", color="black", markersize=7)[0],
        "mean": axes.plot([finals[a].mean() for a in agents], y, "o", color="black", ms=2.5)[0],
        "worst run": axes.plot(worst, y, "x", color=COLOURS[1], markersize=4)[0],
    }
    if q1.min() > 0 and worst.max() > 30 * median.min():
        axes.set_xscale("log")
    canvas.label_rows(axes, f"final {measure.words}", agents, env)
    return canvas.finish([(mark, label) for label, mark in marks.items()])


def plot_identification(results: Tables, envs: Sequence[str], place: Place) -> Figure:
    """A panel for each environment: when runs stop, or how often they err within a budget."""
    canvas, legends = Canvas(len(envs), results.math, place, most_across=2), []
    for env, axes in zip(envs, canvas.axes, strict=True):
        records = list(results.on(env).values())
        draw = _draw_errors if records[0].delta is None else _draw_stops
        legends.append(draw(canvas, axes, records, results.agents))
    return canvas.finish(shared_legend(legends, map(label_of, results.records)))


def _draw_stops(canvas: Canvas, axes: Axes, records: list[Record], agents: list[str]) -> Entries:
    """Draw the share of runs stopped. A curve that ends under 1 has runs that met the cap."""
    entries, end = [], max(record.values("pulls").max() for record in records)
    for record in sorted(records, key=lambda record: record.values("pulls").mean()):
        times = np.sort(record.values("pulls")[record.stopped])
        kept = np.linspace(0, len(times) - 1, min(len(times), MOST_STEPS)).round().astype(int)
        x = np.r_[record.values("pulls").min(), times[kept], end]
        y = np.r_[0, kept + 1, len(times)] / record.runs
        style = line_style(agents.index(record.agent))
        (line,) = axes.step(x, y, where="post", markevery=[len(x) // 2, -1], **style)
        entries.append((line, label_of(record)))
    bounds = {record.complexity and record.complexity["lower_bound"] for record in records}
    if len(bounds) == 1 and (bound := bounds.pop()):
        line = axes.axvline(bound, linestyle=":", color="0.5", linewidth=2)
        entries.append((line, "lower bound on the mean"))
    if 0 < 5 * min(record.values("pulls").min() for record in records) < end:
        axes.set_xscale("log")
    axes.set_ylim(-0.03, 1.03)
    canvas.label(axes, "pulls", "share of runs stopped", records[0].env)
    return entries


def _draw_errors(canvas: Canvas, axes: Axes, records: list[Record], agents: list[str]) -> Entries:
    records = sorted(records, key=lambda record: record.correct.mean())
    for y, record in enumerate(records):
        style, errors = line_style(agents.index(record.agent)), int((~record.correct).sum())
        axes.hlines(y, *exact_interval(errors, record.runs), color=style["color"])
        axes.plot(errors / record.runs, y, clip_on=False, **style)
    axes.set_xlim(0, None)
    x = f"error rate after {records[0].limit:,} pulls"
    canvas.label_rows(axes, x, list(map(label_of, records)), records[0].env)
    return []
