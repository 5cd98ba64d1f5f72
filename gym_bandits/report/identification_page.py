"""The report of an identification study: one offline page, with figures and tables beside it."""

import base64
import json
from pathlib import Path
from typing import Any

import jinja2
import polars as pl

from gym_bandits.errors import InputError
from gym_bandits.report.formats import to_html, write_tables
from gym_bandits.report.grids import MOST_ARMS
from gym_bandits.report.identification import Digest, IdentificationResults
from gym_bandits.report.style import save_figure


def write_report(results: IdentificationResults, folder: Path) -> Path:
    try:
        return _write(results, folder)
    except OSError as error:
        raise InputError(
            f"Cannot write the report in {str(folder)!r}: {error.strerror}. Choose another folder."
        ) from None


def _write(results: IdentificationResults, folder: Path) -> Path:
    metric = "pulls" if any(record.delta for record in results.records) else "simple_regret"
    arms, differences = results.pulls(), results.compare(metric)
    tables = {"summary": results.summary(), "pulls": arms, f"compare-{metric}": differences}
    for name, frame in tables.items():
        write_tables(frame, folder / "tables", name)

    def section(number: int, env: str, digest: Digest) -> dict[str, Any]:
        svg = save_figure(results.plot(env=env), folder / "figures", f"{number:02}-identification")
        on_env = arms.filter(env=env).drop("env")
        totals = on_env.group_by("arm", maintain_order=True).agg(pl.sum("pulls"))
        shown = totals.top_k(MOST_ARMS, by=["pulls", "arm"], reverse=[False, True])
        return {
            "digest": digest,
            "figure": base64.b64encode(svg.read_bytes()).decode(),
            "differences": differences.filter(env=env).drop("env", "resolved"),
            "arms": on_env.filter(pl.col("arm").is_in(shown["arm"].to_list())).drop("arm"),
            "omitted": totals.height - shown.height,
        }

    loader = jinja2.PackageLoader("gym_bandits.report", ".")
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    templates.filters["table"] = to_html
    parts = enumerate(zip(results.envs, results.digests(), strict=True), 1)
    page = templates.get_template("identification.html.jinja").render(
        sections=[section(number, *part) for number, part in parts],
        metric=metric.replace("_", " "),
        caveats=results.caveats(),
        study=json.dumps(results.study, indent=2, ensure_ascii=False, default=str),
    )
    (path := folder / "report.html").write_text(page, encoding="utf-8")
    return path
