"""A trap that `attack` found, beside the regret that it causes."""

import numpy as np
from matplotlib.figure import Figure

from gym_bandits.core.specs import parse_spec
from gym_bandits.report.canvas import Canvas
from gym_bandits.report.plots import Options, draw_curves
from gym_bandits.report.style import Place, line_style
from gym_bandits.results.measures import Measure
from gym_bandits.results.tables import Tables


def plot_trap(env: str, results: Tables, place: Place) -> Figure:
    trap, [record] = parse_spec(env)[1], results.records
    canvas = Canvas(2, False, place)
    left, right = canvas.axes
    rows = np.atleast_2d(trap["means"])
    t = np.array([0, *trap.get("changes", []), trap["horizon"]]) + 1
    others = "a third arm" if rows.shape[1] == 3 else f"{rows.shape[1] - 2:,} other arms"
    entries = []
    for arm, name in zip(range(rows.shape[1]), ("one arm", "another", others), strict=False):
        # Each is thinner than the one before, so that equal means hide none.
        style = line_style(arm + 1)
        style.update(marker="", linewidth=2.6 - 0.9 * arm)
        entries.append(
            (left.step(t, rows[[*range(len(rows)), -1], arm], where="post", **style)[0], name)
        )
    if len(rows) > 1 and np.diff(t)[0] < 0.02 * t[-1]:
        left.set_xscale("log")
    left.set_ylim(-0.05, 1.05)
    canvas.label(left, "pulls, t", "mean reward", "The trap")
    entries += draw_curves(right, results, record.env, Measure("regret"), Options(bounds=True))
    canvas.label(right, "pulls, t", "regret", record.agent)
    return canvas.finish(entries)
