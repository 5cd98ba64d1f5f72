"""Rewrite the results in docs/reproduction.md from a fresh run. Takes `--full`."""

import argparse
import textwrap
from pathlib import Path

import polars as pl

from gym_bandits.report.formats import to_markdown
from gym_bandits.reproduce import catalogue
from gym_bandits.reproduce.runner import Runner

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reproduction.md"
HEADING = "## Results\n"  # all that follows it is generated
PICTURED = ("auer", "sutton-barto", "garivier-cappe")


def section(name, rows):
    table = catalogue.for_reading(rows).insert_column(2, rows["runs"])
    table.insert_column(table.width - 1, rows["tolerance"])
    parts = [f"### `{name}`", f"{catalogue.title(name)}.", to_markdown(table).rstrip()]
    parts += [textwrap.fill(f"**Not reproduced.** {why}", 100) for why in catalogue.findings(rows)]
    if name in PICTURED:
        parts.append(f"![{catalogue.title(name)}](images/theory-{name}.png)")
    return "\n\n".join(parts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="use the papers' numbers of runs")
    full = parser.parse_args().full
    runner = Runner("full" if full else "default", progress=True)
    results = {name: catalogue.reproduce(name, runner) for name in catalogue.EXPERIMENTS}
    command = "gym-bandits reproduce" + " --full" * full
    parts = [f"From `{command}`, with seed 0. {catalogue.tally(pl.concat(results.values()))}"]
    parts += [section(name, rows) for name, rows in results.items()]
    introduction = PAGE.read_text(encoding="utf-8").partition(HEADING)[0]
    PAGE.write_text(f"{introduction}{HEADING}\n" + "\n\n".join(parts) + "\n", encoding="utf-8")
    print(parts[0])


if __name__ == "__main__":
    main()
