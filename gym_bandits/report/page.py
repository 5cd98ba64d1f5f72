"""The report: one HTML page that works offline, with its figures and tables as files beside it."""

import base64
import json
import re
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import polars as pl

from gym_bandits.report import plots
from gym_bandits.report.figure_files import Plot, writing_figures
from gym_bandits.report.formats import plain, to_csv, to_html, to_markdown
from gym_bandits.report.grids import comparison_grid, pulls_grid, score_grid
from gym_bandits.report.latex import to_latex
from gym_bandits.report.overview import (
    caveats,
    informative,
    meaning,
    metrics_of,
    overview,
    with_rank_range,
)
from gym_bandits.report.paper import paper_table
from gym_bandits.report.sweep_plots import plot_sweeps
from gym_bandits.results.measures import Measure
from gym_bandits.results.record import ERROR_RATE, REGRETS
from gym_bandits.results.sweeps import Sweep
from gym_bandits.results.tables import Tables

# A linear panel shows the gaps between agents; only a logarithmic one has room for the bounds.
PANELS = (plots.Options(zoom=True), plots.Options(bounds=True, log_x=True, log_y=True, zoom=True))
FEWEST_POINTS = 3  # of a sweep of environments; fewer are more likely a suite's accident
# By objective, the columns of the summary that the page adds to its rankings.
DETAILS = {
    "regret": "median q90 q99 worst optimal_share reward ns_per_pull bound bound_name",
    "identification": "success_rate error_low error_high simple_regret q10 median q90 q99 worst",
}


def write_report(results: Tables, folder: Path) -> Path:
    metrics = list(dict.fromkeys(m for env in results.envs for m in metrics_of(results, env)))
    swept = _env_sweeps(results)
    figures = _study_plots(results, metrics, swept)
    drawn = {env: _env_plots(results, env) for env in results.envs}
    for env, by_metric in drawn.items():
        for metric, kinds in by_metric.items():
            figures |= {_figure_name(results, env, metric, k): plot for k, plot in kinds.items()}
    with writing_figures(figures, folder / "figures"):
        tables = _tables(results, metrics, swept)
        _write_tables(results, metrics, tables, folder / "tables")
        sections = [_section(results, env, tables, drawn[env]) for env in results.envs]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("gym_bandits.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"table": to_html, "plain": plain, "embedded": partial(_embedded, folder)}
    page = templates.get_template("page.html.jinja").render(
        agents=results.agents,
        objective=results.objective,
        suite=results.study.get("suite"),
        lacks_uniform=results.objective == "regret" and not results._baseline,
        caveats=caveats(results),
        board=_board(results, tables) if "leaderboard" in tables else None,
        sweeps=[{"x": x, "figure": _scaling(x), "table": tables[_scaling(x)]} for x in swept],
        sections=sections,
        study=json.dumps(results.study, indent=2, ensure_ascii=False, default=str),
    )
    path = folder / "report.html"
    path.write_text(page, encoding="utf-8")
    return path


def _tables(results: Tables, metrics: list[str], swept: Iterable[str]) -> dict[str, pl.DataFrame]:
    """Every table that is exported, by file name."""
    tables = {"summary": results.summary(), "pulls": results.pulls()}
    for metric in metrics:
        tables[f"ranking-{metric}"] = results.ranking(metric)
        tables[f"compare-{metric}"] = results.compare(metric)
        if metric in REGRETS:
            tables[f"growth-{metric}"] = results.growth(metric)
    if results._has_scores:
        tables |= {"scores": results.scores(), "leaderboard": results.leaderboard()}
    for x in swept:
        tables[_scaling(x)] = results.scaling(x).filter(pl.col("points") >= FEWEST_POINTS)
    return tables


def _write_tables(
    results: Tables, metrics: list[str], tables: dict[str, pl.DataFrame], folder: Path
) -> None:
    shown = metrics + [ERROR_RATE] * _is_on_budget(results)
    texts = {f"paper-{metric}.tex": paper_table(results, metric) for metric in shown}
    for name, frame in tables.items():
        texts |= {f"{name}.csv": to_csv(frame), f"{name}.md": to_markdown(frame)}
        texts[f"{name}.tex"] = to_latex(frame, results.math)
    folder.mkdir(exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8", newline="")


def _is_on_budget(results: Tables) -> bool:
    return any("limit" in record.facts and record.delta is None for record in results.records)


def _embedded(folder: Path, name: str) -> str:
    """A figure as the page holds it."""
    svg = (folder / "figures" / f"{name}.svg").read_bytes()
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def _file_name(text: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", text.lower()))[:40]


def _scaling(x: str) -> str:
    return f"scaling-{_file_name(x)}"


def _figure_name(results: Tables, env: str, metric: str, kind: str) -> str:
    return f"{results.envs.index(env) + 1:02}-{_file_name(env)}-{metric}-{kind}"


def _env_sweeps(results: Tables) -> dict[str, list[Sweep]]:
    """The sweeps of each number that environments vary."""
    varying = results._parameters()
    found = {
        x: [s for s in varying.sweeps(x) if s.is_numeric and len(s.values) >= FEWEST_POINTS]
        for x in varying.of_envs
    }
    return {x: sweeps for x, sweeps in found.items() if sweeps}


def _study_plots(
    results: Tables, metrics: list[str], swept: dict[str, list[Sweep]]
) -> dict[str, Plot]:
    """The figures that span environments, by file name."""
    drawn = {}
    for metric in metrics:
        panels = [(*panel, PANELS[0]) for panel in results._measures(metric).items()]
        if len(results.envs) > 1 and any(record.has_curve(metric) for record in results.records):
            draw = partial(plots.plot_curves, results, panels)
            drawn[f"paper-{metric}"] = Plot(draw, width=None, spans_study=True)
    for x, sweeps in swept.items():
        draw = partial(plot_sweeps, results, sweeps, results._measures(None), plots.Options())
        drawn[_scaling(x)] = Plot(draw, spans_study=True)
    return drawn


class _OneEnv(Tables):
    """All that a process needs to plot one environment. Agents keep their places, and so styles."""

    def __init__(self, results: Tables, env: str) -> None:
        records = list(results.on(env).values())
        super().__init__(records, (), results.study, results.objective, results.math)
        self._agents = results.agents

    @property
    def agents(self) -> list[str]:
        return self._agents


def _env_plots(study: Tables, env: str) -> dict[str, dict[str, Plot]]:
    """One environment's figures, by metric and kind."""
    results, identifies = _OneEnv(study, env), study.objective == "identification"
    varying = study._parameters([env])
    sweeps = {x: found for x in varying.of_agents if (found := varying.sweeps(x))}

    def kinds(metric: str) -> dict[str, Plot]:
        drawn, measure = {}, Measure(metric)
        if results.records[0].has_curve(metric):
            panels = [(env, measure, options) for options in PANELS[: 1 + (metric in REGRETS)]]
            drawn["curves"] = partial(plots.plot_curves, results, panels)
        if identifies:
            drawn["identification"] = partial(plots.plot_identification, results, [env])
        else:
            drawn["final"] = partial(plots.plot_distributions, results, env, measure)
        if metric == results.rank_by(env) and not identifies:
            drawn["tail"] = partial(plots.plot_tails, results, {env: measure}, plots.Options())
        for x, found in sweeps.items():
            draw = partial(plot_sweeps, results, found, {env: measure}, plots.Options(fit=False))
            drawn[f"sensitivity-{_file_name(x)}"] = draw
        return {kind: Plot(draw) for kind, draw in drawn.items()}

    return {metric: kinds(metric) for metric in metrics_of(results, env)}


def _board(results: Tables, tables: dict[str, pl.DataFrame]) -> dict[str, Any]:
    board = tables["leaderboard"]
    return {
        "table": with_rank_range(board).drop("missing"),
        "by_worst": results.ranks_by_worst,
        "grid": score_grid(board["agent"].to_list(), results, tables["scores"]),
    }


def _section(
    results: Tables, env: str, tables: dict[str, pl.DataFrame], figures: Mapping[str, Iterable[str]]
) -> dict[str, Any]:
    """What the page shows of one environment, given the kinds of figure for each metric."""

    def rows(table: str) -> pl.DataFrame:
        return tables[table].filter(pl.col("env") == env).drop("env")

    def view(metric: str) -> dict[str, Any]:
        ranking, pairs = rows(f"ranking-{metric}"), rows(f"compare-{metric}")
        ranked, apart = ranking.drop_nulls("rank"), ranking.filter(pl.col("rank").is_null())
        measure = Measure(metric)
        return {
            "metric": measure.words,
            "higher_is_better": measure.higher_is_better,
            "meaning": meaning(metric),
            "ranking": with_rank_range(ranked),
            "pretrained": informative(apart),
            "comparisons": comparison_grid(ranked["agent"].to_list(), pairs),
            "growth": informative(rows(f"growth-{metric}")) if metric in REGRETS else None,
            "figures": {kind: _figure_name(results, env, metric, kind) for kind in figures[metric]},
        }

    summary, arms = rows("summary"), rows("pulls")
    details = DETAILS.get(results.objective, "").split() or summary.columns[1:]
    if results.objective == "regret" and summary["leap"].any():
        details.append("leap")
    if _is_on_budget(results):
        details = []  # every run on a budget has the same pulls, and the overview has the errors
    pulls = pulls_grid(arms)
    return {
        "env": env,
        "overview": overview(results, env, tables["summary"].filter(env=env)),
        "views": [view(metric) for metric in figures],
        "details": informative(summary.select("agent", *details)),
        "pulls": pulls,
        "arms": informative(arms.filter(pl.col("name").is_in(pulls.columns)).drop("arm")),
    }
