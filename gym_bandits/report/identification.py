"""What `identify` returns, and the short form of it that a terminal and a notebook show."""

import html
import sys
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import polars as pl

from gym_bandits.errors import InputError
from gym_bandits.report.digest import gaps
from gym_bandits.report.formats import cells, plain, show, to_html
from gym_bandits.results.identification import IdentificationTables, Identified

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_WEIGHTS = 10


class Digest(NamedTuple):
    title: str
    table: pl.DataFrame
    theory: list[str]


class IdentificationResults(IdentificationTables):
    """A study of best-arm identification: Polars tables, a plot and a report."""

    def plot(self, *, env: str | None = None) -> "Figure":
        """A panel for each environment: runs stopped against pulls, or a budget's error rates."""
        if not self.records:
            raise InputError("No agent has results to plot. See `missing`.")
        from gym_bandits.report.identification_plots import plot_identification

        return plot_identification(self, self.envs if env is None else [env])

    def report(self, dir: str | PathLike[str]) -> Path:
        """Write report.html, figures/ and tables/ into a folder, and return the page's path."""
        from gym_bandits.report.identification_page import write_report

        return write_report(self, Path(dir))

    def digests(self) -> list[Digest]:
        """For each environment, the columns of its summary that matter most."""
        summary = self.summary()
        return [_digest(summary.filter(env=env), [*self.on(env).values()]) for env in self.envs]

    def caveats(self) -> list[str]:
        """A line for each pair that has unstopped runs, or is missing."""
        return [
            plain(
                f"Unstopped: {r.agent} on {r.env}: {(~r.stopped).sum():,} of {r.runs:,} runs met "
                f"max_pulls = {r.limit:,}. They enter at that figure, so its pulls are understated."
            )
            for r in self.records
            if not r.stopped.all()
        ] + gaps(cast(Any, self))

    def show(self, format: str = "table") -> None:
        """Print the summary. Beside JSON or CSV, the caveats go to standard error."""
        from gym_bandits.report.terminal import render_frame

        if format != "table":
            render_frame(self.summary(), format)
        for digest in self.digests() if format == "table" else ():
            render_frame(digest.table, title=digest.title)
            print(*digest.theory, "", sep="\n")
        for line in self.caveats():
            print(line, file=sys.stdout if format == "table" else sys.stderr)

    def __repr__(self) -> str:
        lines = [f"IdentificationResults(environments={len(self.envs)}, agents={len(self.agents)})"]
        for title, table, theory in self.digests():
            columns = [
                [format(cell, f"{'>' if n else '<'}{max(map(len, column))}") for cell in column]
                for n, column in enumerate(zip(*cells(table), strict=True))
            ]
            lines += ["", title, *map("  ".join, zip(*columns, strict=True)), *theory]
        return "\n".join(lines + self.caveats())

    def _repr_html_(self) -> str:
        def paragraphs(lines: list[str]) -> str:
            return "".join(f"<p>{html.escape(line)}</p>" for line in lines)

        body = "".join(
            f"<h4>{html.escape(title)}</h4>{to_html(table)}{paragraphs(theory)}"
            for title, table, theory in self.digests()
        )
        return (
            f'<div class="tex2jax_ignore mathjax_ignore">{body}{paragraphs(self.caveats())}</div>'
        )


def _digest(rows: pl.DataFrame, records: list[Identified]) -> Digest:
    first, deltas = records[0], {record.delta for record in records}
    names = {"agent": "agent", "runs": "runs"}
    if first.delta is None:
        setting = f"budget = {first.limit:,}"
        names |= {"error_rate": "error", "error_low": "low", "error_high": "high"}
        names |= {"simple_regret": "simple regret", "simple_regret_stderr": "stderr"}
    else:
        setting = f"δ = {first.delta:g}" if len(deltas) == 1 else "each agent's own δ"
        names |= {"pulls": "pulls", "stderr": "stderr", "q90": "q90", "error_rate": "error"}
        names |= {"error_high": "at most", "unstopped": "unstopped"}
        if len(deltas) > 1:
            names |= {"delta": "δ", "lower_bound": "bound"}
    theory = []
    if known := first.complexity:
        theory = [f"Characteristic time T* = {show(known.characteristic_time)}."]
        if known.lower_bound is not None and len(deltas) == 1:
            theory[0] += f" Lower bound on mean pulls: {show(known.lower_bound)}."
        if len(known.weights) <= MOST_WEIGHTS:
            theory.append(f"Optimal weights: {', '.join(f'{w:.3f}' for w in known.weights)}.")
    label = pl.when("pretrained").then(pl.col("agent") + " (pretrained)").otherwise("agent")
    rows = rows.sort("pretrained", maintain_order=True).with_columns(agent=label)
    return Digest(f"{plain(first.env)}, {setting}", rows.select(list(names)).rename(names), theory)
