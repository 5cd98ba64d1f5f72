"""Checks of what an author promises by writing `grows_with`, `leaps` or `@compiled`."""

import numpy as np

from gym_bandits.agents.base.index import IndexAgent
from gym_bandits.agents.parts.index_promise import ROUNDING, breach_of
from gym_bandits.checker.behaviour import short_scenarios
from gym_bandits.checker.candidate import Candidate, CheckFailure, Scenario, first_divergence, play
from gym_bandits.core.prepare_agent import trial_failure
from gym_bandits.core.restarting import seed_dependence
from gym_bandits.errors import InputError
from gym_bandits.jit.compiling import obstacle
from gym_bandits.jit.inspection import is_ours
from gym_bandits.sim.leaps import leap_obstacle


def _check_lazy_choices(agent: IndexAgent, scenario: Scenario) -> None:
    lazy_choice = agent._top_index_arm

    def checked_choice() -> int:
        arm, indices = lazy_choice(), IndexAgent.indices.fget(agent)  # type: ignore[attr-defined]
        if not np.isclose(indices[arm], indices.max(), rtol=ROUNDING, atol=ROUNDING):
            raise CheckFailure(
                f"With {scenario}, the lazy search chose an index of {indices[arm]:.6g} in round "
                f"{agent.t + 1}, when the largest was {indices.max():.6g}. Remove 't' from "
                "grows_with: it promises an index that never falls as t grows, and reads nothing "
                "that changes but log_t and the arm's count, mean and variance, nor its number."
            )
        return arm

    vars(agent)["_top_index_arm"] = checked_choice
    list(play(agent, scenario))


def index_promise(candidate: Candidate) -> str:
    sample = candidate.sample
    if breach := None if is_ours(type(sample)) else breach_of(sample):
        if breach.is_proved:
            raise CheckFailure(breach.reason)
        return f"it cannot be shown, so it is ignored. {' '.join(breach.reason.split())}"
    for scenario in short_scenarios(candidate)[-3:] if sample._is_lazy else ():
        _check_lazy_choices(candidate.build(scenario), scenario)
    return ", ".join(sample.grows_with)


def leaping(candidate: Candidate) -> str:
    if reason := leap_obstacle(candidate.construct(candidate.usual)):
        raise CheckFailure(f"It cannot leap: {reason} Fix that, or remove `leaps`.")
    return "the rounds that it promises are those that it plays"


def restarting(candidate: Candidate) -> str:
    def build(seed: int) -> object:
        return candidate.construct(candidate.vary(seed=seed))

    if reason := seed_dependence(build(0), build):
        raise CheckFailure(f"A benchmark must drive it from Python, far more slowly: {reason}.")
    return "it does not depend on the seed"


def compiling(candidate: Candidate) -> str:
    if reason := obstacle(candidate.sample):
        raise CheckFailure(f"It is marked @compiled, but runs as Python: {reason}.")
    try:
        agent = candidate.build(candidate.usual, as_python=False)
        _ = agent._bound_act, agent._bound_observe
    except InputError as error:
        raise CheckFailure(str(error)) from error
    return "its indexing stays in range, and it compiles"


def agreement(candidate: Candidate) -> str:
    """Rounding may break a tie otherwise in one run. A real difference shows in several."""
    if reason := trial_failure(candidate.construct(candidate.usual)):
        raise CheckFailure(f"It runs as Python: {reason.strip()}")
    scenarios, splits = short_scenarios(candidate), []
    for scenario in scenarios:
        expected, seen = (
            list(play(candidate.build(scenario, way), scenario)) for way in (True, False)
        )
        if t := first_divergence(expected, seen):
            splits.append(f"round {t} with {scenario}")
    if len(splits) > 1:
        raise CheckFailure(
            f"Compiled and as Python, it pulls different arms in {len(splits)} of {len(scenarios)} "
            f"runs, as in {splits[0]}. Sorting or summing may settle near-ties otherwise."
        )
    candidate.as_python = False
    return f"the same pulls as in Python in {len(scenarios) - len(splits)} of {len(scenarios)} runs"
