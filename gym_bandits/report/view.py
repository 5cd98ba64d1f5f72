"""What `benchmark`, `identify` and `load` return."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from gym_bandits.core import checks
from gym_bandits.errors import InputError
from gym_bandits.report.formats import cells, to_html
from gym_bandits.report.overview import Overview, caveats, overviews
from gym_bandits.report.paper import paper_table
from gym_bandits.report.terminal import render_table
from gym_bandits.results.estimate import CONFIDENCE
from gym_bandits.results.store import writing
from gym_bandits.results.tables import Tables

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Labels = str | Sequence[str] | Mapping[str, str] | None


class Results(Tables):
    """A study's results: Polars tables, plots and a report."""

    def select(self, *, envs: Labels = None, agents: Labels = None) -> "Results":
        """Only these environments and agents, in this order. A dict maps labels to new ones."""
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
        old = self.study.get("parameters", {})
        parameters = {label: old[agent] for agent, label in who.items() if agent in old}
        return Results(records, missing, self.study | {"parameters": parameters}, self.objective)

    def plot(
        self,
        metric: str | None = None,
        *,
        env: str | None = None,
        bands: bool = True,
        bounds: bool = False,
        log_x: bool = False,
        log_y: bool = False,
    ) -> "Figure":
        """A figure with a panel for each environment, or for the one named.

        For `benchmark`, it shows a metric's mean against time with pointwise 95% bands: by
        default, each environment's `rank_by`. For `identify`, it shows the share of runs stopped
        against pulls, or a budget's error rates, and takes only `env`.
        """
        flags = {"bands": bands, "bounds": bounds, "log_x": log_x, "log_y": log_y}
        flags = {name: checks.flag(name, value) for name, value in flags.items()}
        if not self.records:
            raise InputError("There is nothing to plot: no agent has results. See `missing`.")
        from gym_bandits.report import plots

        options, envs = plots.CurveOptions(**flags), self.envs if env is None else [env]
        if self.objective == "identification":
            if metric or options != plots.CurveOptions():
                raise InputError("A study of identification has no curves. Give plot() only env=.")
            return plots.plot_identification(self, envs)
        if len(envs) > 1:
            return plots.plot_all_curves(self, metric, options)
        return plots.plot_curves(self, envs[0], metric or self.rank_by(envs[0]), [options])

    def latex(self, metric: str | None = None, confidence: float = CONFIDENCE) -> str:
        """A booktabs table of agents against environments: mean ± standard error, best in bold."""
        return paper_table(self, metric, confidence)

    def report(self, dir: str | PathLike[str]) -> Path:
        """Write report.html, figures/ and tables/ into a folder, and return the page's path."""
        from gym_bandits.report.page import write_report

        with writing(folder := Path(dir)):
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
        for title, frame, theory in overviews(self):
            rows = cells(frame)
            first, *rest = (max(map(len, column)) for column in zip(*rows, strict=True))
            table = ["  ".join([r[0].ljust(first), *map(str.rjust, r[1:], rest)]) for r in rows]
            lines += ["", title, *table, *theory]
        return "\n".join(lines + caveats(self))

    def _repr_html_(self) -> str:
        parts = []
        for title, frame, theory in overviews(self):
            parts += [_tag("h4", title), to_html(frame), *(_tag("p", line) for line in theory)]
        parts += [_tag("p", line) for line in caveats(self)]
        # The classes keep a notebook's MathJax away from labels with dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _tag(name: str, text: str) -> str:
    return f"<{name}>{html.escape(text)}</{name}>"


def _chosen(kind: str, labels: Labels, known: list[str]) -> dict[str, str]:
    """Each chosen label, and what it becomes."""
    labels = known if labels is None else [labels] if isinstance(labels, str) else labels
    if not isinstance(labels, Sequence | Mapping) or (known and not labels):
        raise InputError(f"Give at least one {kind}'s label, not {checks.brief(labels)}.")
    old = [checks.one_of(kind, label, known) for label in labels]
    new = {label: str(labels[label]) if isinstance(labels, Mapping) else label for label in old}
    if len(set(new.values())) < len(new):
        raise InputError(f"Two {kind}s would have one label. Give each its own.")
    return new
