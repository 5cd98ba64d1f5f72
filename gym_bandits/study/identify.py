"""`identify`: a study whose objective is to name the best arm."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import inf
from os import PathLike
from typing import Any

import numpy as np

from gym_bandits import theory
from gym_bandits.agents.base.stopping import StoppingAgent
from gym_bandits.core import checks
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.recipe import Recipe
from gym_bandits.core.specs import keywords
from gym_bandits.envs.models.stochastic import Bernoulli, Gaussian
from gym_bandits.errors import InputError, UnsuitableError
from gym_bandits.maths.thresholds import clean_delta
from gym_bandits.report.view import Results
from gym_bandits.sim.choice import job_for
from gym_bandits.sim.jobs import Job, Rules
from gym_bandits.sim.loop import StepsUntilDone
from gym_bandits.sim.recorders import (
    MostPulledArm,
    RecommendedArm,
    RecommendedArmWhenDone,
    Verdicts,
)
from gym_bandits.study.benchmark import worker_count
from gym_bandits.study.entries import bandits, recipes
from gym_bandits.study.objective import Facts, Objective, is_pretrained
from gym_bandits.study.study import DEFAULT_RUNS, Study

DEFAULT_MAX_PULLS = 1_000_000


def identify(
    envs: Any,
    agents: Any,
    *,
    delta: float | None = None,
    budget: int | None = None,
    max_pulls: int | None = None,
    runs: int | Mapping[str, int] = DEFAULT_RUNS,
    learner_runs: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    out: str | PathLike[str] | None = None,
    executor: Any = None,
    progress: bool = True,
) -> Results:
    """Have every agent name the best arm of every environment. Give `delta` or `budget`.

    The other arguments, and the errors, are those of `benchmark`.

    Args:
        delta: Fixed confidence: the chance of a wrong answer that agents may take. A run lasts
            until its agent is `done`.
        budget: Fixed budget: the pulls in a run. An agent without `recommend` names the arm that
            it pulled most.
        max_pulls: With `delta`, the pulls after which a run is cut off and reported as unstopped.
            By default, a million.
    """
    if (delta is None) == (budget is None):
        raise InputError(
            "Give either delta, to stop at a confidence, or budget, to stop after so many pulls."
        )
    if delta is None:
        if max_pulls is not None:
            raise InputError("budget already limits the pulls. Leave max_pulls out.")
        limit = checks.integer("budget", budget, 1, checks.MAX_HORIZON)
        about: dict[str, Any] = {"budget": limit}
    else:
        limit = DEFAULT_MAX_PULLS if max_pulls is None else max_pulls
        delta, limit = clean_delta(delta), checks.integer("max_pulls", limit, 1, checks.MAX_HORIZON)
        about = {"delta": delta, "max_pulls": limit}
    players = recipes(agents)
    study = Study(
        _fixed_bandits(list(envs) if isinstance(envs, Iterator) else envs, limit, len(players)),
        players,
        runs=runs,
        learner_runs=learner_runs,
        seed=seed,
        checkpoints=(),
        objective=Identification(delta),
        about=about,
    )
    results: Results = study.run(worker_count(workers), progress, out, executor)
    return results


def _fixed_bandits(envs: Any, limit: int | None, agents: int) -> dict[str, Bandit]:
    try:
        built = bandits(envs, limit, agents)
    except InputError:
        if limit is not None:  # a table that is too short has a deeper fault, which comes first
            _fixed_bandits(envs, None, agents)
        raise
    for env, bandit in built.items():
        if type(bandit).advance is not Bandit.advance:
            raise UnsuitableError(
                f"The means of {env} change from round to round, so it has no one best arm to "
                "identify. Choose an environment with fixed arms, or measure regret instead."
            )
    return built


@dataclass(frozen=True)
class Identification(Objective):
    name = "identification"

    delta: float | None = None  # None for a fixed budget

    def job(self, recipe: Recipe, bandit: Bandit, rules: Rules) -> Job:
        told: dict[str, Any] = {}
        if self.delta is not None and "delta" in keywords(recipe.factory)[0]:
            told["delta"] = self.delta
        elif isinstance(recipe.factory, type) and issubclass(recipe.factory, StoppingAgent):
            told["stop"] = False  # a budget is there to be spent
        recipe = replace(recipe, arguments=told | recipe.arguments)
        self._check(recipe, agent := recipe.build(bandit, 0))
        if hasattr(agent, "done"):
            rules = replace(rules, recorder=RecommendedArmWhenDone, stepper=StepsUntilDone)
        else:
            recorder = RecommendedArm if hasattr(agent, "recommend") else MostPulledArm
            rules = replace(rules, recorder=recorder)
        return job_for(recipe, bandit, rules)

    def _check(self, recipe: Recipe, agent: Any) -> None:
        stops = hasattr(agent, "done")
        if self.delta is not None and not stops:
            raise UnsuitableError(
                "It has no `done`, so it never stops by itself. Give budget instead of delta, or "
                "choose an agent that stops, such as track-and-stop."
            )
        recommends = callable(getattr(agent, "recommend", None))
        if stops and not (recommends and isinstance(agent.done, bool | np.bool_)):
            raise InputError(
                f"{recipe.name}.done must be True or False, as an attribute or a property, and "
                "needs a method recommend() beside it."
            )
        own = getattr(agent, "delta", self.delta)
        if self.delta is not None and own != recipe.arguments.get("delta", self.delta):
            raise InputError(
                f"{recipe.name} builds an agent with delta={checks.brief(own)}, not {self.delta}. "
                "Let it accept the keyword delta=, and pass that on."
            )

    def facts(self, job: Job) -> Facts:
        delta = self.delta and clean_delta(job.recipe.arguments.get("delta", self.delta))
        return {
            "n_arms": job.bandit.n_arms,
            "arm_names": job.bandit.arm_names,
            "limit": job.bandit.horizon,
            "delta": delta,
            "complexity": _complexity(job.bandit, delta),
            "pretrained": is_pretrained(job),
        }

    def empty(self, facts: Facts, runs: int) -> Verdicts:
        pulls = np.zeros((runs, facts["n_arms"]), np.int64)
        return Verdicts(pulls, np.zeros(runs, np.int64), np.zeros(runs), np.zeros(runs, bool), 0.0)


def _complexity(bandit: Any, delta: float | None) -> Facts | None:
    """The theorem is for one instance of one family, with one best arm."""
    stds = np.unique(getattr(bandit, "std", 1.0))
    if type(bandit) not in (Bernoulli, Gaussian) or bandit.resample or len(stds) > 1:
        return None
    model = bandit.family or "bernoulli", stds[0]
    time = float(theory.characteristic_time(bandit.means, *model))
    if not time < inf:
        return None
    bound = delta and float(theory.identification_lower_bound(bandit.means, delta, *model))
    return {
        "characteristic_time": time,
        "weights": theory.optimal_weights(bandit.means, *model).tolist(),
        "lower_bound": bound if bound != inf else None,
    }
