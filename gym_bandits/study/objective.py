"""What a study measures: which jobs play, what a run leaves behind, and what is made of it."""

import contextlib
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from gym_bandits.core import checks
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.recipe import Recipe
from gym_bandits.core.registry import locate
from gym_bandits.jit.compiling import Copies
from gym_bandits.results.record import CURVES
from gym_bandits.rl.frozen import is_frozen
from gym_bandits.sim.choice import job_for
from gym_bandits.sim.jobs import Job, Rules
from gym_bandits.sim.recorders import Chunk
from gym_bandits.study.guarantees import bound_for, lai_robbins_for

Facts = dict[str, Any]
Columns = dict[str, NDArray[Any]]
_OPENINGS = 32  # two arms drawn anew keep their order this often once in two billion times

# By the name in a store's manifest. A manifest never says what to import.
OBJECTIVES = {
    "regret": "gym_bandits.study.objective:Regret",
    "identification": "gym_bandits.study.identify:Identification",
}


class Objective:
    """A chunk is what `Job.play` returns: a NamedTuple of per-run arrays, and `seconds`.

    Stored results are read by an objective built with no arguments, so only `job` and `facts` may
    use its settings. Settings that change a run belong in the job's dataclass fields.
    """

    name: ClassVar[str]

    def job(self, recipe: Recipe, bandit: Bandit, rules: Rules) -> Job:
        """Raises UnsuitableError for a pair that makes no sense."""
        raise NotImplementedError

    def facts(self, job: Any) -> Facts:
        """All that `empty` and `record` need to know of a pair, as strict JSON."""
        raise NotImplementedError

    def empty(self, facts: Facts, runs: int) -> Any:
        """A chunk of zeros."""
        raise NotImplementedError

    def columns(self, chunk: Any) -> Columns:
        """Views of all the chunk's arrays, each with a number or a row for each run."""
        return {name: values for name, values in chunk._asdict().items() if name != "seconds"}

    def extras(self, facts: Facts, columns: Columns) -> Columns:
        """More columns for the Parquet files, for those who read them without this library."""
        return {}


def objective_named(name: str) -> Objective:
    objective: Objective = locate(OBJECTIVES[checks.one_of("objective", name, OBJECTIVES)])()
    return objective


class Regret(Objective):
    name = "regret"

    def job(self, recipe: Recipe, bandit: Bandit, rules: Rules) -> Job:
        return job_for(recipe, bandit, rules)

    def facts(self, job: Job) -> Facts:
        bound = bound_for(job)
        return {
            "t": list(job.rules.checkpoints),
            "n_arms": job.bandit.n_arms,
            "arm_names": job.bandit.arm_names,
            "bound": bound and {"name": bound.name, "values": list(map(_finite, bound.values))},
            "lai_robbins": _finite(lai_robbins_for(job.bandit)),
            "leap": job.leaps,
            "pretrained": is_pretrained(job),
        }

    def empty(self, facts: Facts, runs: int) -> Chunk:
        curves = np.zeros((len(CURVES), runs, len(facts["t"])))
        return Chunk(curves, np.zeros((runs, facts["n_arms"]), np.int64), 0.0)

    def columns(self, chunk: Chunk) -> Columns:
        curves = zip(CURVES, chunk.curves, strict=True)
        return {f"{name}_curve": curve for name, curve in curves} | {"pulls": chunk.pulls}

    def extras(self, facts: Facts, columns: Columns) -> Columns:
        finals = {name: columns[f"{name}_curve"][:, -1] for name in CURVES}
        return finals | {"t": np.tile(facts["t"], (len(columns["pulls"]), 1))}


def is_pretrained(job: Job) -> bool:
    """Whether the agent is a frozen model, on a bandit whose runs all begin with one best action.

    A model keeps no record of what it was trained on, so any such model may know the answer.
    """
    if not is_frozen(job.recipe.factory) or job.bandit.shuffle:
        return False
    copies, openings = Copies(job.bandit), set()
    for seed in range(_OPENINGS):
        bandit = copies.fresh()
        with contextlib.suppress(Exception):  # the runs will report it, with its place
            bandit._bound_begin(seed, 0)
        means = bandit._coming_means()
        openings.add((means == means.max()).tobytes())
        if len(openings) > 1:
            return False
    return True


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and np.isfinite(value) else None
