"""`gym-bandits report`."""

from gym_bandits.cli.options import Flag, GivenPath, OptionalPath, note
from gym_bandits.errors import InputError
from gym_bandits.study.benchmark import load


def report(
    folder: GivenPath, /, *more: GivenPath, out: OptionalPath = None, math: Flag = False
) -> None:
    """Write one HTML page, figures and tables for a stored study, and print the page's path.

    Args:
        folder: A folder that --out wrote. Its study may still be running.
        more: Other such folders, whose studies join it. They need --out.
        out: Where to write them. By default, in that folder.
        math: In figures and LaTeX, set what a label has between dollar signs as maths.
    """
    if more and out is None:
        raise InputError(
            "A report of several studies belongs to none of their folders. Give --out."
        )
    results = load([folder, *more])
    results.math = math
    for line in results.caveats():
        note(line)
    if not results.records:
        raise InputError(f"{str(folder)!r} has no finished runs to report. Run its study again.")
    print(results.report(out or folder))
