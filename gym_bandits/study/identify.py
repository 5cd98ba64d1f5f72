"""`identify`: a study whose objective is to name the best arm."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from math import inf
from os import PathLike
from typing import Any

import numpy as np

from gym_bandits.agents.base.stopping import StoppingAgent
from gym_bandits.agents.baselines.uniform import Uniform
from gym_bandits.core import checks
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.recipe import Recipe
from gym_bandits.core.specs import keywords
from gym_bandits.errors import InputError, UnsuitableError
from gym_bandits.jit.compiling import compiled
from gym_bandits.maths.selection import argmax_by_fraction
from gym_bandits.maths.thresholds import clean_delta
from gym_bandits.report.view import Results
from gym_bandits.sim.choice import job_for
from gym_bandits.sim.jobs import Job, Rules
from gym_bandits.sim.loop import StepsUntilDone
from gym_bandits.sim.recorders import MostPulledArm, RecommendedArm, RecommendedArmWhenDone
from gym_bandits.study.benchmark import with_defaults
from gym_bandits.study.entries import bandits, recipes
from gym_bandits.study.study import Study

DEFAULT_MAX_PULLS = 1_000_000


def identify(
    envs: Any,
    agents: Any,
    *,
    delta: float | None = None,
    budget: int | None = None,
    epsilon: float | None = None,
    max_pulls: int | None = None,
    runs: int | Mapping[str, int] | None = None,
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
            until its agent is `done`. Give either this or a budget.
        budget: Fixed budget: the pulls in a run. An agent without `recommend` names the arm that
            it pulled most, but `uniform` names its best sample mean.
        epsilon: Any arm whose mean is within this of the best is a right answer, so that a run
            can stop on tied arms. It is in the rewards' units, and 0 by default.
        max_pulls: At a fixed confidence, the pulls after which a run is cut off and reported as
            unstopped. By default, a million.
        runs: Runs of each pair. By default, 1,000 if it is compiled and else 100. In Python, it
            may be a dict from an agent's label to its runs.
    """
    return identification_of(**locals()).run(executor)


def identification_of(envs: Any, agents: Any, **given: Any) -> Study:
    """The study that `identify`'s arguments describe, checked but not yet run."""
    settings = with_defaults({**given, "checkpoints": ()})
    delta, budget, epsilon, max_pulls = map(given.get, ("delta", "budget", "epsilon", "max_pulls"))
    if (delta is None) == (budget is None):
        raise InputError(
            "Give either delta, to stop at a confidence, or budget, to stop after so many pulls."
        )
    if delta is None:
        if max_pulls is not None:
            raise InputError("budget already limits the pulls. Leave max_pulls out.")
        limit = checks.rounds("budget", budget)
        about: dict[str, Any] = {"budget": limit}
    else:
        limit = DEFAULT_MAX_PULLS if max_pulls is None else max_pulls
        delta, limit = clean_delta(delta), checks.rounds("max_pulls", limit)
        about = {"delta": delta, "max_pulls": limit}
    epsilon = 0.0 if epsilon is None else checks.number("epsilon", epsilon, 0)
    if epsilon:
        about["epsilon"] = epsilon
    players = recipes(agents)
    built = _fixed_bandits(list(envs) if isinstance(envs, Iterator) else envs, limit, len(players))
    study = Study(built, players, settings, MostPulledArm, about, partial(_job, delta, epsilon))
    if epsilon:
        for pair in study.jobs:  # T* and its bound are for the one best arm
            pair.facts.update(epsilon=epsilon, complexity=None)
    return study


def _fixed_bandits(envs: Any, limit: int | None, agents: int) -> dict[str, Bandit]:
    try:
        built = bandits(envs, limit, agents)
    except InputError:
        if limit is not None:  # a table that is too short may also change, which matters more
            _fixed_bandits(envs, None, agents)
        raise
    for env, bandit in built.items():
        if bandit._means_may_change():
            raise UnsuitableError(
                f"The means of {env} change from round to round, or may under its wrappers, so it "
                "has no one best arm to identify. Choose fixed arms, or measure regret instead."
            )
    return built


def _job(delta: float | None, epsilon: float, recipe: Recipe, bandit: Bandit, rules: Rules) -> Job:
    """A job whose recorder and stepper suit the agent. `delta` is None for a fixed budget."""
    factory, told = recipe.factory, dict[str, Any]()
    if delta is not None and "delta" in keywords(factory)[0]:
        told["delta"] = delta
    elif delta is None and isinstance(factory, type) and issubclass(factory, StoppingAgent):
        if "stop" not in keywords(factory)[0]:
            raise InputError(f"On a budget, {recipe.name} must take stop=, and pass it on.")
        told["stop"] = False  # so that it uses the whole budget
    if delta is not None and epsilon and "epsilon" in keywords(factory)[0]:
        told["epsilon"] = epsilon
    recipe = replace(recipe, arguments=told | recipe.arguments)
    _check(delta, recipe, agent := recipe.build(bandit, 0))
    if delta is not None:
        _check_epsilon(epsilon, recipe, agent)
    if hasattr(agent, "done"):
        rules = replace(rules, recorder=RecommendedArmWhenDone, stepper=StepsUntilDone)
    elif hasattr(agent, "recommend"):
        rules = replace(rules, recorder=RecommendedArm)
    elif isinstance(agent, Uniform):
        rules = replace(rules, recorder=BestSampleMean)
    return job_for(recipe, bandit, rules)


@compiled
class BestSampleMean(RecommendedArm):
    """The answer of uniform sampling, as in papers. Its most pulled arm would be a random one."""

    def answer(self, agent: Any, bandit: Any, run: int) -> int:
        scores = np.empty(agent.n_arms)
        for action in range(agent.n_arms):
            scores[action] = agent.means[action] if agent.counts[action] else -inf
        return int(bandit._arm_of_action[argmax_by_fraction(scores, self.tie_breaks[run])])


def _check(delta: float | None, recipe: Recipe, agent: Any) -> None:
    stops = hasattr(agent, "done")
    if delta is not None and not stops:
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
    own = getattr(agent, "delta", delta)
    if delta is not None and own != recipe.arguments.get("delta", delta):
        raise InputError(
            f"{recipe.name} builds an agent with delta={checks.brief(own)}, not {delta}. "
            "Let it accept the keyword delta=, and pass that on."
        )


def _check_epsilon(epsilon: float, recipe: Recipe, agent: Any) -> None:
    """Errors are counted by the study's ε, so an agent that stops must aim at that very goal."""
    if epsilon and "epsilon" not in recipe.arguments:
        raise UnsuitableError(
            "It takes no epsilon, so it would not stop on tied arms. Let it accept the keyword "
            "epsilon= and stop on any arm within that of the best, or leave epsilon out."
        )
    if isinstance(agent, StoppingAgent):
        own = agent._goal_epsilon
    else:  # without a goal, its `epsilon` may be something else
        own = epsilon and getattr(agent, "epsilon", recipe.arguments["epsilon"])
    if own != epsilon:
        raise InputError(
            f"{recipe.name} stops with epsilon={checks.brief(own)}, but the study's is {epsilon}. "
            "Give epsilon to the study alone, and let a constructor of your own pass it on."
        )
