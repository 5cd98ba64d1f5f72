"""Checks of what an author promises by writing `grows_with` or `@compiled`."""

import itertools
from math import log, nan

import numpy as np

from gym_bandits.bench.candidate import Candidate, Fault, Trial, parting, play, raised
from gym_bandits.bench.conduct import short_trials
from gym_bandits.core.bases.index import Arm, IndexAgent
from gym_bandits.core.checks import InputError
from gym_bandits.core.compiling import same_state

ROUNDING = 1e-9  # relative; an index found by iteration is no more exact


def _falls(before: float, after: float) -> bool:
    return after < before and not np.isclose(after, before, rtol=ROUNDING, atol=ROUNDING)


def _check_directions(agent: IndexAgent) -> None:
    def index_at(point: dict[str, float]) -> float:
        arm = Arm(
            0, round(1 / point["1/count"], 0), point["mean"], nan if agent._is_monotone else 0.04
        )
        return agent.index(arm, log(point["t"]))

    grid: dict[str, list[float]] = {
        "t": [15, 50, 150],
        "mean": [0.05, 0.3, 0.5, 0.7, 0.95],
        "1/count": [1 / 15, 1 / 5, 1 / 2, 1],
    }
    for name, values in itertools.product(agent.grows_with, itertools.product(*grid.values())):
        point = dict(zip(grid, values, strict=True))
        for larger in (value for value in grid[name] if value > point[name]):
            if _falls(before := index_at(point), after := index_at({**point, name: larger})):
                raise Fault(
                    f"Its index falls from {before:.4g} to {after:.4g} as {name} grows from "
                    f"{point[name]:.3g} to {larger:.3g}. Remove {name!r} from grows_with."
                )


def _check_lazy_choices(agent: IndexAgent, trial: Trial) -> None:
    lazy_choice = agent._top_index_arm

    def _top_index_arm() -> int:
        arm, indices = lazy_choice(), agent.indices
        if _falls(indices.max(), indices[arm]):
            raise Fault(
                f"With {trial}, the lazy search chose an index of {indices[arm]:.6g} in round "
                f"{agent.t + 1}, when the largest was {indices.max():.6g}. Remove 't' from "
                "grows_with: it promises an index that never falls as t grows, and reads nothing "
                "that changes but log_t and the arm's count, mean and variance, nor its number."
            )
        return arm

    vars(agent)["_top_index_arm"] = _top_index_arm
    list(play(agent, trial))


def index_promise(candidate: Candidate) -> str:
    for trial in short_trials(candidate)[-3:] if candidate.sample._is_lazy else ():
        _check_lazy_choices(candidate.build(trial), trial)
    try:
        _check_directions(candidate.build(candidate.usual))
    except (ArithmeticError, ValueError) as error:
        raise Fault(f"For an arm with a mean inside (0, 1), its index {raised(error)}") from error
    return ", ".join(candidate.sample.grows_with)


def restarting(candidate: Candidate) -> str:
    for seed in range(1, 21):
        agent = candidate.construct(candidate.usual)
        agent._begin_run(seed)
        if not same_state(agent, candidate.construct(candidate.vary(seed=seed))):
            raise Fault(
                "__init__ draws from self.rng or otherwise uses the seed, so a benchmark cannot "
                "copy one agent for all runs, and must drive each from Python, far more slowly. "
                "Make the draw in the first call of choose(), and only pass the seed on."
            )
    return "it does not depend on the seed"


def compiling(candidate: Candidate) -> str:
    agent = candidate.construct(candidate.usual)
    try:
        _ = agent._bound_act, agent._bound_observe
    except InputError as error:
        raise Fault(str(error)) from error
    candidate.as_python = False
    return "its indexing stays in range, and it compiles"


def agreement(candidate: Candidate) -> str:
    """One run may part over a tie that rounding broke. A real difference shows in more."""
    trials, parted = short_trials(candidate), []
    for trial in trials:
        candidate.as_python = True
        expected = candidate.pulls(trial)
        candidate.as_python = False
        if t := parting(expected, candidate.pulls(trial)):
            parted.append(f"round {t} with {trial}")
    if len(parted) > 1:
        raise Fault(
            f"Compiled and as Python, it pulls different arms in {len(parted)} of {len(trials)} "
            f"runs, as in {parted[0]}. Compiled integers wrap at 2**63, globals and class "
            "attributes are frozen, and sorting or summing may settle near-ties otherwise: use "
            "floats for large numbers, and keep what changes on self."
        )
    return f"the same pulls as in Python in {len(trials) - len(parted)} of {len(trials)} runs"
