"""`gym-bandits identify`."""

from pathlib import Path
from typing import Any

from gym_bandits.cli.options import Format, Specs, cluster_at, labelled, with_options
from gym_bandits.cli.run import gathered
from gym_bandits.errors import InputError
from gym_bandits.study.benchmark import benchmark
from gym_bandits.study.identify import identification_of, identify
from gym_bandits.study.settings import settings_of
from gym_bandits.study.study import BenchmarkError


@with_options(settings_of(identify, benchmark))
def run(
    study: Path | None = None,
    /,
    *,
    env: Specs = None,
    agent: Specs = None,
    out: Path | None = None,
    scheduler: str | None = None,
    format: Format = "table",
    **options: Any,
) -> int:
    """Have every agent name the best arm, and print its pulls and errors.

    Args:
        env: Environments with fixed arms, such as "Bandit-Bernoulli-v0(means=[0.5, 0.4])".
        agent: Agents, such as track-and-stop, ab-test or sequential-halving.
    """
    options |= {"envs": labelled(env), "agents": labelled(agent), "out": out and out.absolute()}
    with gathered(study, options, identifying=True) as settings, cluster_at(scheduler) as executor:
        if not (settings.get("envs") and settings.get("agents")):
            raise InputError("Give --env and --agent, or a study file that lists envs and agents.")
        try:
            results = identification_of(**settings).run(executor)
        except BenchmarkError as error:
            results = error.results
    results.show(format)
    return int(any(missing.failed for missing in results.missing))
