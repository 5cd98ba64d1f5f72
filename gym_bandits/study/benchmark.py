"""`benchmark` and `load`."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

from gym_bandits.core import checks
from gym_bandits.errors import InputError
from gym_bandits.report.view import Results
from gym_bandits.results.store import Store
from gym_bandits.study.entries import bandits, recipes
from gym_bandits.study.limits import memory_explained
from gym_bandits.study.resuming import read_study
from gym_bandits.study.study import Study
from gym_bandits.study.suites import suite_named


def benchmark(
    envs: Any = None,
    agents: Any = None,
    *,
    suite: str | None = None,
    horizon: int | None = None,
    runs: int | Mapping[str, int] | None = None,
    learner_runs: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    checkpoints: int | Iterable[int] | None = None,
    delay: int = 0,
    batch: int = 1,
    leap: bool = False,
    out: str | PathLike[str] | None = None,
    executor: Any = None,
    progress: bool = True,
) -> Results:
    """Play every agent on every environment. In run r, all agents meet the same luck.

    Args:
        envs: Specs such as "Bandit-Bernoulli-v0(means=[0.9, 0.8])", made environments or `Bandit`
            classes: a list, or a dict from label to these.
        agents: Specs such as "epsilon-greedy(epsilon=0.05)", classes, factories, SB3
            algorithms or trained models, or functions that train on an `env`; likewise.
        suite: A suite's name, in place of `envs`. Its baselines join the `agents`.
        horizon: Pulls in a run. By default, each environment's own.
        runs: Runs of each pair, or a dict from an agent's label to its runs. By default, 100 or
            the suite's own.
        learner_runs: Runs of each RL learner, which is far slower. By default, at most 10.
        seed: Fixes every result, whatever the workers and the other agents.
        workers: Cores to use. By default, all.
        checkpoints: The rounds at which curves are kept, or roughly how many. By default, up to 64.
        delay: Each reward arrives this many pulls late.
        batch: Rewards arrive together, after every so many pulls.
        leap: Where possible, skip over rounds in which the agent is sure of its arm.
        out: A folder that keeps the runs as they finish. Those that still hold are reused.
        executor: A `concurrent.futures.Executor` or a Dask client, to play the runs.
        progress: Whether to show progress on standard error.

    Raises:
        InputError: Before any work, if something is misspelt, out of range or unsuitable. Also if
            `out` cannot be written.
        BenchmarkError: After the other agents have finished, if one of them failed.
    """
    study = study_of(
        envs,
        agents,
        suite=suite,
        horizon=horizon,
        runs=runs,
        learner_runs=learner_runs,
        seed=seed,
        checkpoints=checkpoints,
        delay=delay,
        batch=batch,
        leap=leap,
    )
    results: Results = study.run(worker_count(workers), progress, out, executor)
    return results


@memory_explained()
def load(folder: str | PathLike[str]) -> Results:
    """The results of the latest study in a folder that `out=` wrote. Runs none of its code."""
    return read_study(Store(folder))


def study_of(
    envs: Any = None,
    agents: Any = None,
    *,
    suite: str | None = None,
    horizon: int | None = None,
    **settings: Any,
) -> Study:
    """`settings` are those of `Study`, with None for its default or the suite's."""
    settings = {key: value for key, value in settings.items() if value is not None}
    if suite is None:
        for kind, given in {"environments": envs, "agents": agents}.items():
            if given is None:
                raise InputError(f"The study has no {kind}. Name at least one, or a suite.")
        players = recipes(agents)
        return Study(bandits(envs, horizon, len(players)), players, **settings)
    chosen = suite_named(suite)
    if envs is not None:
        raise InputError("A suite has its own environments. Leave out either it or yours.")
    players = recipes(chosen.agents)
    for label, recipe in ({} if agents is None else recipes(agents)).items():
        if players.setdefault(label, recipe) != recipe:
            raise InputError(f"{label!r} is a baseline of {chosen.name}. Relabel your agent.")
    defaults: dict[str, Any] = {"runs": chosen.runs, "other_runs": chosen.runs}
    # With another horizon it is no longer the suite that others have run.
    about = {"suite": chosen.name if horizon is None else f"{chosen.name} at another horizon"}
    return Study(
        bandits(chosen.envs, horizon, len(players)),
        players,
        skip_unsuitable=True,
        about=about,
        **(defaults | settings),
    )


def worker_count(workers: int | None) -> int:
    if workers is None:
        import loky

        return int(loky.cpu_count())
    return checks.integer("workers", workers, 1, 4096)
