"""Each tool from Python and as a command, at a usual size and at ten times that, on all cores."""

import tempfile
from pathlib import Path
from typing import Any

from logs import made_up
from timing import Rows, figure, python, seconds

import gym_bandits

COMMAND = ("-c", "from gym_bandits.cli import main; main()")
ARMS = "Bandit-Bernoulli-v0(n_arms=7, instance_seed=5)"
CONTEXTS = "Bandit-Contextual-v0(n_arms=7, dim=12)"
GRID = {"epsilon": [0.01, 0.03, 0.1, 0.3]}


def calls(scale: int, folder: Path) -> dict[str, tuple[str, Any, str]]:
    """By title: the function's name, its arguments, and the same as a command."""
    horizon, runs, log = 2000 * scale, 100 * scale, str(folder / "log.parquet")
    made_up(10**5 * scale, 7).write_parquet(log)
    sized, out = {"horizon": horizon}, str(folder / "trace.parquet")
    return {
        "`linucb` with contexts, 100 runs of 2,000 pulls": (
            "benchmark",
            ((CONTEXTS, "linucb"), sized | {"runs": 100, "progress": False}),
            f"run|--env|{CONTEXTS}|--agent|linucb|--runs|100|--horizon|{horizon}",
        ),
        "`identify` by `track-and-stop`, 100 runs": (
            "identify",
            ((ARMS, "track-and-stop"), {"runs": runs, "delta": 0.05, "progress": False}),
            f"identify|--env|{ARMS}|--agent|track-and-stop|--runs|{runs}|--delta|0.05",
        ),
        "`tune`, four values at 2,000 pulls": (
            "tune",
            ((ARMS, "epsilon-greedy"), sized | {"grid": GRID, "progress": False}),
            f"tune|--env|{ARMS}|--agent|epsilon-greedy|--horizon|{horizon}"
            f"|--grid|epsilon={GRID['epsilon']}",
        ),
        "`attack` on `ucb1`, 2,000 pulls": (
            "attack",
            (("ucb1",), sized),
            f"attack|ucb1|--horizon|{horizon}",
        ),
        "`trace` of `ucb1`, 100 runs of 2,000 pulls": (
            "trace",
            ((ARMS, "ucb1"), sized | {"runs": 100, "out": out}),
            f"trace|--env|{ARMS}|--agent|ucb1|--runs|100|--horizon|{horizon}|--out|{out}",
        ),
        "`trace` of `thompson`, 10 runs of 2,000 pulls": (
            "trace",
            ((ARMS, "thompson"), sized | {"runs": 10, "out": out}),
            f"trace|--env|{ARMS}|--agent|thompson|--runs|10|--horizon|{horizon}|--out|{out}",
        ),
        "`estimate`, 10⁵ rows": (
            "estimate",
            ((log, "uniform"), {}),
            f"estimate|{log}|--policy|uniform",
        ),
        "`replay` of `thompson`, 10⁵ rows": (
            "replay",
            ((log, "thompson"), {"progress": False}),
            f"replay|{log}|--agent|thompson",
        ),
    }


def timed(name: str, call: Any, command: str) -> list[str]:
    def from_python() -> None:
        getattr(gym_bandits, name)(*call[0], **call[1])

    cells = []
    for way in from_python, from_python, lambda: python(*COMMAND, *command.split("|")):
        cells.append(figure(seconds(way, 1)))
        if out := call[1].get("out"):
            Path(out).unlink()
    return cells[1:]  # the first loads the compiled code


def tools() -> Rows:
    yield ["Seconds", "Python", "Command", "10× larger: Python", "Command"]
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        usual, larger = calls(1, Path(small)), calls(10, Path(large))
        for title in usual:
            yield [title, *timed(*usual[title]), *timed(*larger[title])]
