"""The ways to give a fixed policy or a model's predictions, each as a number for every arm."""

import contextlib
import copy
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import polars as pl

from gym_bandits.core import checks
from gym_bandits.core.checks import Floats, brief
from gym_bandits.core.plain import OBSERVATION
from gym_bandits.data.logs import Log, Rows, arm_name
from gym_bandits.errors import InputError

ByArm = Callable[[Rows], Floats]  # gives rows × arms, or one row that holds for all
REMEMBERED = 10_000  # contexts


def policy_of(policy: Any, log: Log) -> tuple[ByArm, Log]:
    """The policy's probabilities, and the log with its arms in their order."""
    if isinstance(policy, str):
        if policy != "uniform":
            raise InputError(
                f'The policy must be "uniform", probabilities, a function or a trained agent, not '
                f"{brief(policy)}. To let a new agent learn on the log, use replay."
            )
        return table_of("policy", np.full(len(log.names), 1 / len(log.names)), log), log
    if isinstance(policy, type):
        raise InputError(f"Give a trained {policy.__name__}, not its class; or use replay.")
    if hasattr(policy, "act"):
        if isinstance(n_arms := getattr(policy, "n_arms", None), int):
            log = log.with_numbered_arms(n_arms)
        return _answers(_agent_function(policy, log), log.contexts, log)
    if callable(policy):
        return _answers(policy, log.context_cells(), log, draws=True)
    log = _with_arms_of("policy", policy, log)
    return table_of("policy", policy, log, may_omit=True), log


def predictions_of(predictions: Any, log: Log) -> ByArm:
    """A model's expected rewards, for a log whose arms the policy has settled."""
    if not isinstance(_by_name(predictions), Mapping):
        numbered = _with_arms_of("predictions", predictions, log)
        if numbered.names != log.names:
            raise InputError("The predictions and the policy have other arms. List them in arms=.")
    return table_of("predictions", predictions, log)


def _with_arms_of(name: str, given: Any, log: Log) -> Log:
    if isinstance(given := _by_name(given), Mapping):
        return log.with_named_arms(given)
    return log.with_numbered_arms(_numbers(name, given).shape[-1])


def table_of(name: str, given: Any, log: Log, may_omit: bool = False) -> ByArm:
    """From a number for each arm, a row of those for each row, or a dict from arm to either.

    If `may_omit`, an arm that the dict leaves out gets 0.
    """
    if isinstance(given := _by_name(given), Mapping):
        by_name = {arm_name(arm): value for arm, value in given.items()}
        if not may_omit and (lacking := [arm for arm in log.names if arm not in by_name]):
            raise InputError(f"{name} has nothing for the arm {brief(lacking[0])}. List every arm.")
        columns = [
            log.numbers(value) if isinstance(value, str) else _numbers(name, np.atleast_1d(value))
            for value in (by_name.get(arm, 0.0) for arm in log.names)
        ]
        if {column.shape for column in columns} - {(1,), (len(log),)}:
            raise InputError(f"Each arm of {name} needs one number, or one for each of the rows.")
        given = np.column_stack(np.broadcast_arrays(*columns))
    table = np.atleast_2d(_numbers(name, given))
    if table.shape not in ((1, len(log.names)), (len(log), len(log.names))):
        raise InputError(
            f"{name} has the shape {table.shape}, but the log has {len(log):,} chosen rows and "
            f"{len(log.names):,} arms. Give a number for each arm, or a row of those for each row."
        )
    return (lambda rows: table) if len(table) == 1 else table.__getitem__


def _by_name(given: Any) -> Any:
    """A frame's columns, and a pandas series' index, name their arms."""
    if isinstance(given, pl.DataFrame):
        return given.to_dict()
    return dict(given.items()) if hasattr(given, "iloc") else given


def _numbers(name: str, given: Any) -> Floats:
    """Without a copy, as a row for each of millions is large. Their use checks the values."""
    is_ready = isinstance(given, np.ndarray) and given.dtype.kind in "fiub" and given.size
    if is_ready and given.ndim in (1, 2):
        return given  # type: ignore[no-any-return]
    try:
        is_table = np.ndim(given) == 2
    except ValueError:
        is_table = True
    return checks.array(name, given, ndim=1 + is_table)


def _agent_function(agent: Any, log: Log) -> Callable[[Any], Any]:
    """Its probabilities if it knows them, and else its choice. Either is asked of a copy."""
    agent = copy.deepcopy(agent)
    if getattr(agent, "context_shape", None) and log.contexts is None:
        raise InputError("This agent uses contexts. Name their columns with context=.")

    def ask(method: Any) -> Callable[[Any], Any]:
        return lambda context: method(context if context.size else OBSERVATION)

    with contextlib.suppress(AttributeError):  # a NoProbabilityError too
        agent.probabilities_for(OBSERVATION if log.contexts is None else log.contexts[0])
        return ask(agent.probabilities_for)
    if log.arms_are_stated:
        return ask(lambda obs: log.names[checks.arm(agent.act(obs), len(log.names))])
    return ask(agent.act)  # its numbers must then be the log's names


def _answers(
    function: Callable[[Any], Any], contexts: Any, log: Log, draws: bool = False
) -> tuple[ByArm, Log]:
    """From a function of one context, which returns probabilities or an arm.

    Probabilities are remembered for each context. An arm is not, since it may have been drawn at
    random. If the function `draws`, neither are probabilities that are all on one arm.
    """
    contexts = np.zeros((len(log), 0)) if contexts is None else contexts
    has_choice = len(log.names) > 1

    def answer_at(index: int) -> Any:
        answer = _by_name(function(contexts[index].copy()))
        if isinstance(answer, np.ndarray) and answer.size == 1 and has_choice:
            answer = answer.item()  # as a classifier's predict gives it
        return int(answer) if isinstance(answer, bool | np.bool_) else answer

    try:
        first = answer_at(0)
    except (IndexError, ValueError) as error:
        if contexts.size or isinstance(error, InputError):
            raise
        raise InputError(
            f"The policy failed on an empty context: {error}. Name its columns with context=."
        ) from error
    if isinstance(first, Mapping) or np.ndim(first):
        log = _with_arms_of("The policy's answer", first, log)
    places = {name: place for place, name in enumerate(log.names)}
    # If any name is a number, as in arms=[1, 2, 3], an answer of 1 must be a name.
    has_numbers = any(name.lstrip("-").isdecimal() for name in log.names)
    takes_numbers = log.arms_are_stated and not has_numbers
    hint = "" if has_numbers else " To number the arms, give arms=."
    known: dict[tuple[Any, ...], Floats] = {}

    def chances(index: int) -> Floats:
        if (key := tuple(contexts[index].flat)) in known:
            return known[key]
        answer = answer_at(index)
        if isinstance(answer, Mapping) or np.ndim(answer):
            row = table_of("The policy's answer", answer, log, may_omit=True)(slice(1))[0]
            found: Floats = row.astype(float)
            may_be_drawn = draws and np.count_nonzero(found) == 1
            if len(known) < REMEMBERED and not may_be_drawn:
                known[key] = found
            return found
        name = arm_name(answer)
        if takes_numbers and isinstance(answer, int | np.integer):
            name = log.names[checks.arm(answer, len(log.names))]
        if name not in places:
            raise InputError(
                f"{log.place(index)}: the policy chose {brief(answer)}, which is no arm of the "
                f"log. {checks.unknown('arm', name, places)}{hint}"
            )
        return np.eye(1, len(places), places[name]).ravel()

    if not contexts.size and (constant := chances(0)) is known.get(()):
        return table_of("policy", constant, log), log
    indices = np.arange(len(log))
    return lambda rows: np.array([chances(index) for index in indices[rows].tolist()]), log
