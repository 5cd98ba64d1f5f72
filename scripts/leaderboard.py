"""Run the suites, and write their leaderboards as Markdown.

python scripts/leaderboard.py [--suite NAME ...] [--runs N] [--store DIR] [--page FILE]
"""

import argparse
from pathlib import Path

import polars as pl

import gym_bandits
from gym_bandits.report.formats import show, to_markdown
from gym_bandits.report.overview import with_rank_range
from gym_bandits.study.suites import LATEST, suite_named
from gym_bandits.study.suites.suite import Suite

INTRODUCTION = """\
# Leaderboard

To place your own agent in a table, run `gym-bandits run --suite NAME --agent mine.py:Mine`.
`python scripts/leaderboard.py` writes this page from the [suites](studies.md#suites).

Each environment has a column of [scores](results.md#scores): 0 is uniform play, and 1 is pulling
the best arm of every round. `score` is their mean. An agent that is unsuitable for one environment
has no mean and no rank. The adversarial suite is scored differently, as its section says.

`python scripts/game_suites.py` plays agents that stop learning on each suite. None of them wins,
though a LinUCB that stops after 30% of the pulls would be third on the contextual one. An agent
that [cheats its shadow](attack.md#the-adversarial-suite) does win the adversarial one. The problems
are public, so an agent can also be fitted to them: [tune](tuning.md) on others, and
[attack](attack.md) what you publish.
"""


def markdown(table: pl.DataFrame) -> str:
    """With at most four decimals, so that a score near 0 looks like one."""

    def shown(value: float) -> str:
        return f"{value:z.4f}" if 0 < abs(value) < 0.1 else show(value)

    texts = table.with_columns(pl.col(pl.Float64).map_elements(shown, return_dtype=pl.String))
    header, _, *rows = to_markdown(texts).splitlines(keepends=True)
    return "".join([header, to_markdown(table.clear()).splitlines(keepends=True)[1], *rows])


def section(suite: Suite, results: gym_bandits.Results) -> str:
    by_env = results.scores().pivot("env", index="agent", values="score")
    board = with_rank_range(results.leaderboard()).select(
        "rank", "agent", "score", "stderr", "possible ranks"
    )
    table = board.join(by_env, on="agent", how="left", maintain_order="left")
    table = table.with_columns(pl.col("possible ranks").str.replace(", not resolved", ""))
    counts = " or ".join(f"{runs:,}" for runs in results.summary()["runs"].unique().sort())
    method = f"{counts} runs of each pair, with seed {results.study['seed']}."
    if results.ranks_by_worst:
        method += " Each figure is mean regret ÷ √(KT), and `score` is the worst. Lower is better."
    return f"## {suite.name}\n\n{suite.about} {method}\n\n{markdown(table)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--suite", nargs="+", default=list(LATEST))
    parser.add_argument("--runs", type=int, help="in place of each suite's own")
    parser.add_argument("--store", type=Path, help="keep the runs here, and resume from them")
    parser.add_argument(
        "--page", type=Path, default=Path(__file__).parents[1] / "docs" / "leaderboard.md"
    )
    options = parser.parse_args()
    # The sections of suites that are not run again stay as they are.
    old = options.page.read_text(encoding="utf-8") if options.page.exists() else ""
    found = {part.split()[0]: f"## {part.strip()}\n" for part in old.split("\n## ")[1:]}
    sections = {suite.name: found.get(suite.name, "") for suite in LATEST.values()}
    for suite in [suite_named(name) for name in options.suite]:
        out = options.store and options.store / suite.name
        results = gym_bandits.benchmark(suite=suite.name, runs=options.runs, out=out)
        sections[suite.name] = section(suite, results)
    parts = [INTRODUCTION, *filter(None, sections.values())]
    options.page.write_text("\n".join(parts), encoding="utf-8")
    print(options.page)


if __name__ == "__main__":
    main()
