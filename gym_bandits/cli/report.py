"""`gym-bandits report`."""

from pathlib import Path

from gym_bandits.cli.options import note
from gym_bandits.errors import InputError
from gym_bandits.study.benchmark import load


def report(folder: Path, /, *, out: Path | None = None) -> None:
    """Write one HTML page, figures and tables for a stored study, and print the page's path.

    Args:
        folder: A folder that --out wrote. Its study may still be running.
        out: Where to write them. By default, in that folder.
    """
    results = load(folder)
    for line in results.caveats():
        note(line)
    if not results.records:
        raise InputError(f"{str(folder)!r} has no finished runs to report. Run its study again.")
    print(results.report(out or folder))
