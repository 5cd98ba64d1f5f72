"""`gym-bandits trace`."""

from typing import Any

from gym_bandits.cli.options import Counts, Format, Specs, entry, given, note, with_options
from gym_bandits.errors import InputError
from gym_bandits.report.terminal import render_frame
from gym_bandits.study.benchmark import benchmark
from gym_bandits.study.settings import settings_of
from gym_bandits.study.trace import trace


@with_options(settings_of(trace, benchmark))
def run(
    *,
    env: str,
    agent: str,
    run: Counts = None,
    watch: Specs = None,
    propensities: bool = True,
    format: Format = "table",
    **options: Any,
) -> None:
    """Print every pull of some runs of a benchmark, or write them to a Parquet file or a picture.

    Args:
        env: An environment, such as "Bandit-Bernoulli-v0(n_arms=5)".
        agent: An agent, such as ucb1 or my_file.py:MyAgent.
        run: The runs' numbers, from 0, in place of --runs.
        watch: The agent's attributes to show too, such as indices; or env.means.
        propensities: Whether to work out each pull's probability, which can be slow.
    """
    options = given(options)
    if run and options.setdefault("runs", run) is not run:
        raise InputError("--run and --runs exclude each other. Give one.")
    pair = env if "suite" in options else entry(env), entry(agent)  # a suite's labels hold =
    pulls = trace(*pair, watch=watch or (), propensities=propensities, **options)
    files = {"Pulls": options.get("out"), "Plot": options.get("plot")}
    for kind, path in given(files).items():
        note(f"{kind}: {path}")
    if not given(files):
        render_frame(pulls, format)
