"""The report: one HTML page that works offline, with its figures and tables as files beside it."""

import base64
import json
import re
from pathlib import Path
from typing import Any

import jinja2
import polars as pl
from matplotlib.figure import Figure

from gym_bandits.errors import InputError
from gym_bandits.report.digest import gaps, metrics_of, with_rank_range
from gym_bandits.report.formats import plain, to_html, write_tables
from gym_bandits.report.grids import comparison_grid, pulls_grid, score_grid
from gym_bandits.report.paper import paper_table
from gym_bandits.report.plots import (
    CurveOptions,
    plot_curves,
    plot_distributions,
    plot_overview,
    plot_sensitivity,
)
from gym_bandits.report.style import save_figure
from gym_bandits.results.estimate import CONFIDENCE
from gym_bandits.results.scores import BASELINE
from gym_bandits.results.sweeps import find_sweeps
from gym_bandits.results.tables import METRICS, Tables

# A linear panel shows the gaps between agents; only a logarithmic one has room for the bounds.
PANELS = (CurveOptions(zoom=True), CurveOptions(bounds=True, log_x=True, log_y=True, zoom=True))


def write_report(results: Tables, folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write a report in {str(folder)!r}: {error.strerror}. Choose another folder."
        ) from None
    tables = _tables(results)
    for name, frame in tables.items():
        write_tables(frame, folder / "tables", name)
    for metric in _metrics(results):
        latex = paper_table(results, metric, CONFIDENCE)
        (folder / "tables" / f"paper-{metric}.tex").write_text(latex, encoding="utf-8")
        if len(results.envs) > 1:
            figure = plot_overview(results, metric, PANELS[0])
            save_figure(figure, folder / "figures", f"paper-{metric}")
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("gym_bandits.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"table": to_html, "plain": plain}
    page = templates.get_template("page.html.jinja").render(
        agents=results.agents,
        gaps=gaps(results),
        board=_board(results, tables) if "leaderboard" in tables else None,
        sections=[_section(results, env, tables, folder / "figures") for env in results.envs],
        study=json.dumps(results.study, indent=2, ensure_ascii=False, default=str),
    )
    path = folder / "report.html"
    path.write_text(page, encoding="utf-8")
    return path


def _metrics(results: Tables) -> list[str]:
    used = {metric for env in results.envs for metric in metrics_of(results, env)}
    return sorted(used, key=METRICS.index)


def _tables(results: Tables) -> dict[str, pl.DataFrame]:
    """Every table that is exported, by file name."""
    tables = {"summary": results.summary(), "pulls": results.pulls()}
    for metric in _metrics(results):
        for method in (results.ranking, results.compare, results.growth):
            tables[f"{method.__name__}-{metric}"] = method(metric)
    if BASELINE in results.agents:
        tables |= {"scores": results.scores(), "leaderboard": results.leaderboard()}
    return tables


def _board(results: Tables, tables: dict[str, pl.DataFrame]) -> dict[str, Any]:
    board = tables["leaderboard"]
    return {
        "table": with_rank_range(board).drop("missing"),
        "grid": score_grid(board["agent"].to_list(), results.envs, tables["scores"]),
    }


def _section(
    results: Tables, env: str, tables: dict[str, pl.DataFrame], figures: Path
) -> dict[str, Any]:
    """What the page shows of one environment. Its figures are saved on the way."""
    number = results.envs.index(env) + 1
    stem = f"{number:02}-" + "-".join(re.findall("[a-z0-9]+", env.lower()))[:40]
    sweeps = find_sweeps(results.on(env).values(), results.study.get("parameters", {}))

    def rows(table: str) -> pl.DataFrame:
        return tables[table].filter(pl.col("env") == env).drop("env")

    def embed(name: str, figure: Figure) -> str:
        svg = save_figure(figure, figures, f"{stem}-{name}").read_bytes()
        return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()

    def view(metric: str) -> dict[str, Any]:
        ranking, pairs = rows(f"ranking-{metric}"), rows(f"compare-{metric}")
        ranked, apart = ranking.drop_nulls("rank"), ranking.filter(pl.col("rank").is_null())
        return {
            "metric": metric.replace("_", " "),
            "ranking": with_rank_range(ranked),
            "pretrained": _informative(apart),
            "comparisons": comparison_grid(ranked["agent"].to_list(), pairs),
            "growth": _informative(rows(f"growth-{metric}")),
            "curves": embed(f"{metric}-curves", plot_curves(results, env, metric, PANELS)),
            "spread": embed(f"{metric}-final", plot_distributions(results, env, metric)),
            "sensitivity": sweeps
            and embed(f"{metric}-sensitivity", plot_sensitivity(env, metric, sweeps)),
        }

    summary = rows("summary")
    details = "agent median q90 q99 worst optimal_share reward ns_per_pull bound bound_name"
    return {
        "env": env,
        "horizon": summary["horizon"].max(),
        "views": [view(metric) for metric in metrics_of(results, env)],
        "details": _informative(summary.select(details.split())),
        "pulls": pulls_grid(tables["pulls"].filter(pl.col("env") == env)),
    }


def _informative(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.select(column.name for column in frame if column.is_not_null().any())
