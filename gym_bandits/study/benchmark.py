"""`benchmark` and `load`."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

import numpy as np

from gym_bandits.errors import InputError
from gym_bandits.report.view import Results
from gym_bandits.results.store import Store
from gym_bandits.sim.recorders import Recorder, RegretCurves
from gym_bandits.study.entries import bandits, recipes
from gym_bandits.study.limits import memory_explained
from gym_bandits.study.storage.resuming import read_study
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
    """Play every agent on every environment. In run r, all get the same random numbers.

    Args:
        envs: Specs such as "Bandit-Bernoulli-v0(means=[0.9, 0.8])", made environments or `Bandit`
            classes: a list, or a dict from label to these.
        agents: Specs such as "epsilon-greedy(epsilon=0.05)", classes, factories, SB3
            algorithms or trained models, or functions that train on an `env`; likewise.
        suite: A suite from `gym-bandits list`, in place of the environments. Its baselines join
            the agents.
        horizon: Pulls in a run. By default, each environment's own.
        runs: Runs of each pair. By default, 1,000 if it is compiled and else 100, or the suite's
            own. In Python, it may be a dict from an agent's label to its runs.
        learner_runs: Runs of each RL learner, which is far slower. By default, at most 10.
        seed: Fixes every result, whatever the workers and the other agents. By default, 0.
        workers: Cores to use. By default, all.
        checkpoints: Roughly how many points of each curve to keep. By default, up to 64. In
            Python, it may list the rounds.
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
    return study_of(**locals()).run(executor)


@memory_explained()
def load(folder: str | PathLike[str] | Iterable[str | PathLike[str]]) -> Results:
    """The results of the latest study in a folder that `out=` wrote. Runs none of its code.

    The studies of a list of folders become one, as by `Results.merge`.
    """
    folders: Any = (
        [folder] if isinstance(folder, str | bytes) or not np.iterable(folder) else folder
    )
    studies = [read_study(Store(each)) for each in folders]
    if not studies:
        raise InputError("There is no folder to load. List at least one.")
    return studies[0].merge(*studies[1:])


def with_defaults(given: Mapping[str, Any]) -> dict[str, Any]:
    """All of `benchmark`'s keywords. One that is absent or None gets its default."""
    defaults = benchmark.__kwdefaults__ or {}
    return defaults | {name: value for name, value in given.items() if value is not None}


def study_of(
    envs: Any = None, agents: Any = None, recorder: type[Recorder] = RegretCurves, **given: Any
) -> Study:
    """The study that `benchmark`'s arguments describe, checked but not yet run."""
    settings = with_defaults(given)
    horizon = settings["horizon"]
    if settings["suite"] is None:
        for kind, entries in {"environments": envs, "agents": agents}.items():
            if entries is None:
                raise InputError(f"The study has no {kind}. Name at least one, or a suite.")
        players = recipes(agents)
        return Study(bandits(envs, horizon, len(players)), players, settings, recorder)
    suite = suite_named(settings["suite"])
    if envs is not None:
        raise InputError("A suite has its own environments. Leave out either it or yours.")
    players = suite.agents
    for label, recipe in ({} if agents is None else recipes(agents)).items():
        if players.setdefault(label, recipe) != recipe:
            raise InputError(f"{label!r} is a baseline of {suite.name}. Relabel your agent.")
    settings.setdefault("other_runs", suite.runs)
    if settings["learner_runs"] is None and settings["runs"] is None:
        settings["learner_runs"] = suite.learner_runs
    # With another horizon it is no longer the suite that others have run.
    about = {"suite": suite.name if horizon is None else f"{suite.name} at another horizon"}
    about |= {"scoring": suite.scoring} if suite.scoring else {}
    return Study(bandits(suite.envs, horizon, len(players)), players, settings, recorder, about)
