"""What `benchmark`, `identify` and `load` return."""

import html
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gym_bandits.core import checks
from gym_bandits.errors import InputError
from gym_bandits.report.formats import COLUMN_WIDTH, cells, clean_width, to_html
from gym_bandits.report.overview import Overview, caveats, key, overviews
from gym_bandits.report.paper import paper_table
from gym_bandits.report.terminal import render_table
from gym_bandits.results.estimate import CONFIDENCE
from gym_bandits.results.merging import merge
from gym_bandits.results.store import folder_path, writing
from gym_bandits.results.tables import Tables

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Labels = str | Iterable[str] | Mapping[str, str] | None


class Results(Tables):
    """A study's results: Polars tables, plots and a report."""

    def select(
        self, *, envs: Labels = None, agents: Labels = None, math: bool | None = None
    ) -> "Results":
        """Only these environments and agents, in this order. A dict maps labels to new ones.

        With `math=True`, plots and LaTeX set what a label has between dollar signs as maths.
        """
        on, who = _chosen("environment", envs, self.envs), _chosen("agent", agents, self.agents)
        records = [
            replace(self.record(env, agent), env=on[env], agent=who[agent])
            for env in on
            for agent in who
            if agent in self.on(env)
        ]
        missing = [
            replace(gap, env=on.get(gap.env, gap.env), agent=who.get(gap.agent, gap.agent))
            for gap in self.missing
            if (envs is None or gap.env in on) and (agents is None or gap.agent in who)
        ]
        study = dict(self.study)
        for kind, chosen in ("environments", on), ("parameters", who):
            if old := study.get(kind):
                study[kind] = {new: old[label] for label, new in chosen.items() if label in old}
        math = self.math if math is None else math
        return Results(records, missing, study, self.objective, math)

    def merge(self, *others: "Results") -> "Results":
        """These results and the others as one study.

        A label that stands for different things gains the setting that tells them apart, such as
        the horizon. A pair that two of them hold must have the same runs, and keeps the longer.
        """
        for other in others:
            if not isinstance(other, Results):
                raise InputError(f"Only Results can be merged, not {checks.brief(other)}.")
        return Results(*merge([self, *others]), self.objective, self.math) if others else self

    def plot(
        self,
        metric: str | None = None,
        *,
        x: str | Sequence[str] | None = None,
        tail: bool = False,
        per_pull: bool = False,
        env: str | None = None,
        ax: Any = None,
        width: float | None = None,
        bands: bool = True,
        bounds: bool = False,
        fit: bool = True,
        log_x: bool | None = None,
        log_y: bool | None = None,
    ) -> "Figure":
        """A figure with a panel for each environment: by default, its metric against time.

        For `identify`, the default is the share of runs stopped against pulls, or a budget's
        error rates.

        Args:
            metric: A measure, such as "reward" or "regret_q99", in place of each `rank_by`.
            x: A parameter that varies, or several, to plot the final measure against.
            tail: Whether to plot the share of runs that end at least as badly as each value.
            per_pull: Against time, show the mean of the pulls since the previous checkpoint.
                Otherwise, divide each total by the horizon.
            env: The one panel to draw, by its environment's label.
            ax: Matplotlib axes to draw on, or a list with one for each panel.
            width: A new figure's, in inches. By default 3.25 for one panel, and 5.5 for more.
            bands: Whether to show pointwise 95% intervals.
            bounds: Whether to add what theory says of mean regret against time.
            fit: With `x`, whether to fit a power law.
            log_x: Whether that axis is logarithmic. By default, only with `x`.
            log_y: Likewise. By default, only with `x` or `tail`.
        """
        flags = {"bands": bands, "bounds": bounds, "fit": fit, "log_x": log_x, "log_y": log_y}
        flags = {name: checks.flag(name, on) for name, on in flags.items() if on is not None}
        if not self.records:
            raise InputError("There is nothing to plot: no agent has results. See `missing`.")
        if checks.flag("tail", tail) + (x is not None) + bool(bounds) > 1:
            raise InputError("x, tail and bounds are for different plots. Give one of them.")
        is_of_curves = metric or per_pull or bounds or log_x or log_y or not bands
        if self.objective == "identification" and is_of_curves and not tail and x is None:
            raise InputError(
                "A study of identification has no curves. Give plot() only env=, ax= or width=, "
                "or else add x= or tail=."
            )
        from gym_bandits.report import plots, style, sweep_plots

        options, measures = plots.Options(**flags), self._measures(metric, per_pull)  # type: ignore[arg-type]
        place = style.Place.checked(ax, width)
        if x is not None:
            names = x if isinstance(x, list | tuple) and x else [x]
            sweeps = [s for name in names for s in self._parameters(measures).checked_sweeps(name)]
            titles = _one_or_all(env, [sweep.env for sweep in sweeps])
            sweeps = [sweep for sweep in sweeps if sweep.env in titles]
            return sweep_plots.plot_sweeps(self, sweeps, measures, options, place)
        measures = {label: measures[label] for label in _one_or_all(env, list(measures))}
        if tail:
            if any(measure.statistic for measure in measures.values()):
                raise InputError("A tail plot shows every quantile. Name just a metric.")
            return plots.plot_tails(self, measures, options, place)
        if self.objective == "identification":
            return plots.plot_identification(self, list(measures), place)
        return plots.plot_curves(self, [(*panel, options) for panel in measures.items()], place)

    def latex(
        self,
        metric: str | None = None,
        confidence: float = CONFIDENCE,
        *,
        per_pull: bool = False,
        width: float = COLUMN_WIDTH,
    ) -> str:
        """A booktabs table of agents against environments: estimate ± standard error, best in bold.

        Environments that do not fit in `width` inches go in further tabulars below.
        """
        return paper_table(self, metric, confidence, per_pull, clean_width(width))

    def report(self, dir: str | PathLike[str]) -> Path:
        """Write report.html, figures/ and tables/ into a folder, and return the page's path."""
        from gym_bandits.report.page import write_report

        with writing(folder := folder_path(dir)):
            return write_report(self, folder)

    def digests(self) -> list[Overview]:
        """What printing shows of each environment: a `title`, a `table` and lines of `theory`."""
        return overviews(self)

    def caveats(self) -> list[str]:
        """A line for each pair that is missing, has unstopped runs, or is not ranked."""
        return caveats(self)

    def show(self, format: str = "table") -> None:
        """Print the summary. Beside "json" or "csv", the caveats go to standard error."""
        render_table(self, format)

    def __repr__(self) -> str:
        lines = [f"Results(environments={len(self.envs)}, agents={len(self.agents)})"]
        for title, frame, theory in (shown := overviews(self)):
            rows = cells(frame)
            first, *rest = (max(map(len, column)) for column in zip(*rows, strict=True))
            table = ["  ".join([r[0].ljust(first), *map(str.rjust, r[1:], rest)]) for r in rows]
            lines += ["", title, *table, *theory]
        return "\n".join([*lines, "", *key(shown), *caveats(self)]).rstrip()

    def _repr_html_(self) -> str:
        parts = []
        for title, frame, theory in (shown := overviews(self)):
            parts += [_tag("h4", title), to_html(frame), *(_tag("p", line) for line in theory)]
        parts.append(_tag("small", " ".join(key(shown))))
        parts += [_tag("p", line) for line in caveats(self)]
        # The classes keep a notebook's MathJax away from labels with dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _one_or_all(env: str | None, known: list[str]) -> list[str]:
    return known if env is None else [checks.one_of("environment", env, known)]


def _tag(name: str, text: str) -> str:
    return f"<{name}>{html.escape(text)}</{name}>"


def _chosen(kind: str, labels: Labels, known: list[str]) -> dict[str, str]:
    """Each chosen label, and what it becomes."""
    labels = known if labels is None else [labels] if isinstance(labels, str) else labels
    listed = list(labels) if isinstance(labels, Iterable) else None
    if listed is None or (known and not listed):
        raise InputError(f"Give at least one {kind}'s label, not {checks.brief(labels)}.")
    old = [str(checks.one_of(kind, label, known)) for label in listed]
    new = {label: str(labels[label]) if isinstance(labels, Mapping) else label for label in old}
    if len(set(new.values())) < len(new):
        raise InputError(f"Two {kind}s would have one label. Give each its own.")
    return new
