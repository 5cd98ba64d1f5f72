"""A measure against a parameter."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gym_bandits.report.canvas import Canvas, Entries
from gym_bandits.report.plots import Options, label_of, shared_legend
from gym_bandits.report.style import Place, line_style
from gym_bandits.results.measures import Measure
from gym_bandits.results.sweeps import PowerLaw, Sweep
from gym_bandits.results.tables import Tables

POOR_FIT = 0.25  # a power law that misses a point by more than this share
_AXES = {"n_arms": "arms, K", "horizon": "horizon, T", "gap": "gap, Δ"}


def plot_sweeps(
    results: Tables,
    sweeps: Sequence[Sweep],
    measures: Mapping[str, Measure],
    options: Options,
    place: Place,
) -> Figure:
    """A line for each sweep, in a panel for each environment or family of environments."""
    panels: dict[str, list[Sweep]] = {}
    for sweep in sweeps:
        panels.setdefault(sweep.env, []).append(sweep)
    canvas, legends = Canvas(len(panels), results.math, place, 2 if options.fit else 4), []
    # A sweep of an agent's parameter takes one style, however many points it has.
    later_points = {r.agent for s in sweeps for r in s.records} - {
        s.records[0].agent for s in sweeps
    }
    styled = [agent for agent in results.agents if agent not in later_points]
    for axes, (title, group) in zip(canvas.axes, panels.items(), strict=True):
        measure = measures[group[0].records[0].env]
        values = [value for sweep in group for value in sweep.values]
        names = [] if all(s.is_numeric for s in group) else list(dict.fromkeys(map(str, values)))
        parameters = list(dict.fromkeys(sweep.parameter for sweep in group))
        entries = []
        for sweep in sorted(group, key=lambda s: -measure.final(s.records[-1]).mean):
            style = line_style(styled.index(sweep.records[0].agent))
            line, law = _draw(axes, style, sweep, measure, names, options)
            label = f"{sweep.agent}: {sweep.parameter}" if parameters[1:] else sweep.agent
            if sweep.records[0].pretrained:
                label += " (pretrained)"
            entries.append((line, f"{label}, exponent {_exponent(law)}" if law else label))
        entries += _draw_unswept(axes, results, group, measure, styled)
        heights = np.concatenate([line.get_ydata() for line, _ in entries])
        is_positive = not names and min(values) > 0
        if is_positive and options.log_x is not False:
            axes.set_xscale("log")
        if heights.min() > 0 and (is_positive if options.log_y is None else options.log_y):
            axes.set_yscale("log")
        x = " / ".join(_AXES.get(name, name) for name in parameters)
        x += " (the gap varies too)" * any(sweep.gap_varies for sweep in group)
        canvas.label(axes, x, measure.words, title)
        if names:
            canvas.name_ticks(axes.xaxis, names, canvas.panel_width / len(names))
        legends.append(entries)
    if options.fit and len(panels) > 1:  # each panel has its own exponents
        return canvas.legend_each(legends)
    return canvas.finish(shared_legend(legends, (sweep.agent for sweep in sweeps)))


def _draw(
    axes: Axes,
    style: dict[str, Any],
    sweep: Sweep,
    measure: Measure,
    names: list[str],
    options: Options,
) -> tuple[Any, PowerLaw | None]:
    """Draw the points, their 95% intervals and the fit. `names` places values that are text."""
    x = np.array(
        [names.index(str(value)) for value in sweep.values] if names else sweep.values, float
    )
    finals = map(measure.final, sweep.records)
    mean, low, high = np.array([(final.mean, *final.interval()) for final in finals]).T
    if names:
        style["linestyle"] = "none"
    (line,) = axes.plot(x, mean, **style)
    if options.bands:
        axes.vlines(x, low, high, color=style["color"], linewidth=1)
    law = sweep.fit(measure) if options.fit and not names else None
    if law:
        axes.plot(x, law.values, ":", color=style["color"], linewidth=0.9)
    return line, law


def _draw_unswept(
    axes: Axes, results: Tables, group: list[Sweep], measure: Measure, styled: list[str]
) -> Entries:
    """Beside sweeps of agents' parameters, a level line for each agent that is in no sweep."""
    envs = {record.env for sweep in group for record in sweep.records}
    if len(envs) > 1:
        return []
    varying = results._parameters(envs)
    swept = {r.agent for x in varying.of_agents for s in varying.sweeps(x) for r in s.records}
    entries = []
    for record in varying.records:
        if record.agent not in swept:
            style = line_style(styled.index(record.agent))
            style.update(marker="", linestyle="--")
            entries.append((axes.axhline(measure.final(record).mean, **style), label_of(record)))
    return entries


def _exponent(law: PowerLaw) -> str:
    mean, error = law.exponent.mean, law.exponent.stderr
    places = 2 if not error < 0.005 else 3
    text = f"{mean:z.{places}f}".replace("-", "−")
    if error > 0:
        text += f" ± {max(error, 10**-places):.{places}f}"
    return text.replace(" ", "\N{NO-BREAK SPACE}") + " (poor fit)" * (law.misfit > POOR_FIT)
