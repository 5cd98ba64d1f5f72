"""The report: one HTML page that works offline, with its figures and tables as files beside it."""

import base64
import json
import re
from pathlib import Path
from typing import Any

import jinja2
import polars as pl
from matplotlib.figure import Figure

from gym_bandits.report import plots
from gym_bandits.report.formats import plain, to_html, words, write_tables
from gym_bandits.report.grids import comparison_grid, pulls_grid, score_grid
from gym_bandits.report.overview import caveats, informative, metrics_of, overview, with_rank_range
from gym_bandits.report.paper import paper_table
from gym_bandits.report.style import save_figure
from gym_bandits.results.estimate import CONFIDENCE
from gym_bandits.results.record import HIGHER_IS_BETTER, REGRETS
from gym_bandits.results.scores import BASELINE
from gym_bandits.results.sweeps import find_sweeps
from gym_bandits.results.tables import Tables

# A linear panel shows the gaps between agents; only a logarithmic one has room for the bounds.
PANELS = (
    plots.CurveOptions(zoom=True),
    plots.CurveOptions(bounds=True, log_x=True, log_y=True, zoom=True),
)
# By objective, the columns of the summary that the page adds to its rankings.
DETAILS = {
    "regret": "median q90 q99 worst optimal_share reward ns_per_pull bound bound_name",
    "identification": "success_rate error_low error_high simple_regret q10 median q90 q99 worst",
}


def write_report(results: Tables, folder: Path) -> Path:
    metrics = list(dict.fromkeys(m for env in results.envs for m in metrics_of(results, env)))
    tables = _tables(results, metrics)
    for name, frame in tables.items():
        write_tables(frame, folder / "tables", name)
    for metric in metrics:
        latex = paper_table(results, metric, CONFIDENCE)
        (folder / "tables" / f"paper-{metric}.tex").write_text(latex, encoding="utf-8")
        if len(results.envs) > 1 and results.records[0].has_curve(metric):
            figure = plots.plot_all_curves(results, metric, PANELS[0])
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
        objective=results.objective,
        caveats=caveats(results),
        board=_board(results, tables) if "leaderboard" in tables else None,
        sections=[_section(results, env, tables, folder / "figures") for env in results.envs],
        study=json.dumps(results.study, indent=2, ensure_ascii=False, default=str),
    )
    path = folder / "report.html"
    path.write_text(page, encoding="utf-8")
    return path


def _tables(results: Tables, metrics: list[str]) -> dict[str, pl.DataFrame]:
    """Every table that is exported, by file name."""
    tables = {"summary": results.summary(), "pulls": results.pulls()}
    for metric in metrics:
        tables[f"ranking-{metric}"] = results.ranking(metric)
        tables[f"compare-{metric}"] = results.compare(metric)
        if metric in REGRETS:
            tables[f"growth-{metric}"] = results.growth(metric)
    if results.objective == "regret" and BASELINE in results.agents:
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
    records, identifies = list(results.on(env).values()), results.objective == "identification"
    sweeps = find_sweeps(records, results.study.get("parameters", {}))

    def rows(table: str) -> pl.DataFrame:
        return tables[table].filter(pl.col("env") == env).drop("env")

    def embed(name: str, figure: Figure) -> str:
        svg = save_figure(figure, figures, f"{stem}-{name}").read_bytes()
        return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()

    def view(metric: str) -> dict[str, Any]:
        ranking, pairs = rows(f"ranking-{metric}"), rows(f"compare-{metric}")
        ranked, apart = ranking.drop_nulls("rank"), ranking.filter(pl.col("rank").is_null())
        drawn = {}
        if records[0].has_curve(metric):
            panels = PANELS if metric in REGRETS else PANELS[:1]
            drawn["curves"] = plots.plot_curves(results, env, metric, panels)
        if identifies:
            drawn["identification"] = plots.plot_identification(results, [env])
        else:
            drawn["final"] = plots.plot_distributions(results, env, metric)
        if sweeps:
            drawn["sensitivity"] = plots.plot_sensitivity(env, metric, sweeps)
        return {
            "metric": words(metric),
            "higher_is_better": metric in HIGHER_IS_BETTER,
            "ranking": with_rank_range(ranked),
            "pretrained": informative(apart),
            "comparisons": comparison_grid(ranked["agent"].to_list(), pairs),
            "growth": informative(rows(f"growth-{metric}")) if metric in REGRETS else None,
            "figures": {kind: embed(f"{metric}-{kind}", figure) for kind, figure in drawn.items()},
        }

    summary, arms = rows("summary"), rows("pulls")
    details = DETAILS.get(results.objective, "").split() or summary.columns[1:]
    if results.objective == "regret" and summary["leap"].any():
        details.append("leap")
    pulls = pulls_grid(arms)
    return {
        "env": env,
        "overview": overview(results, env, tables["summary"].filter(env=env)),
        "views": [view(metric) for metric in metrics_of(results, env)],
        "details": informative(summary.select("agent", *details)),
        "pulls": pulls,
        "arms": informative(arms.filter(pl.col("name").is_in(pulls.columns)).drop("arm")),
    }
