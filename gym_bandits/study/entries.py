"""The environments and agents that users list, each turned into a label and a way to build it."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import gymnasium as gym
import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.recipe import Recipe
from gym_bandits.core.specs import parse_spec, write_spec
from gym_bandits.envs.adapter import EPISODES, BanditEnv, bandit_env, build_bandit
from gym_bandits.envs.external import REWARD_KEYS, External
from gym_bandits.envs.models.distributions import describe, holds_distributions
from gym_bandits.envs.outer import is_honoured, layers, pulls_offered
from gym_bandits.envs.registration import ENTRY_POINT
from gym_bandits.errors import InputError
from gym_bandits.rl.frozen import is_frozen
from gym_bandits.study.limits import check_pairs, memory_explained
from gym_bandits.study.made_envs import shown_bandit
from gym_bandits.study.storage.identity import identity

Built = TypeVar("Built")


def make_agent(
    agent: Any,
    env: gym.Env[Any, Any],
    seed: int | None = None,
    *,
    horizon: int | None = None,
    reward_range: tuple[float, float] | None = None,
    family: str | None = None,
    noise_scale: float | None = None,
) -> Any:
    """An agent for any environment with discrete actions, told what it offers through its wrappers.

    `agent` is a spec such as "epsilon-greedy(epsilon=0.05)", a class or a factory. The keywords
    replace what the environment declares. Rewards that it does not declare, or that a wrapper may
    change, count as unbounded until they are stated, here or in the spec.
    """
    recipe = Recipe.of(agent)
    if not isinstance(env, gym.Env):
        raise InputError(f"{checks.brief(env)} is not an environment. Give the result of gym.make.")
    given: dict[str, Any] = dict(zip(REWARD_KEYS, (reward_range, family, noise_scale), strict=True))
    given = {k: v for k, v in (given | {"horizon": horizon}).items() if v is not None}
    for key in given.keys() & recipe.arguments.keys():
        raise InputError(f"{key}= is given both to make_agent and in {recipe.label}. Keep one.")
    offered = External(env, horizon=given.pop("horizon", None))
    if not isinstance(env.observation_space, gym.spaces.Box) or (
        offered._context_shape != env.observation_space.shape
    ):
        offered._context_shape = None  # the caller's loop does not flatten observations
    if is_frozen(recipe.factory) and getattr(env.unwrapped, "context_shape", ()) is None:
        offered._context_shape = None  # it rebuilds what a wrapper shows from its own pulls
    # As with what an environment declares, an agent is told only what it names.
    told = {key: value for key, value in given.items() if key in recipe.named}
    return replace(recipe, arguments=recipe.arguments | told).build(offered, seed)


def recipes(agents: Any) -> dict[str, Recipe]:
    def read(agent: Any) -> tuple[str, Recipe]:
        recipe = Recipe.of(agent)
        return recipe.label, recipe

    return _labelled("agents", agents, read)


class Bandits(dict[str, Bandit]):
    """Bandits by label, with the `arguments` that each was given."""

    arguments: dict[str, dict[str, Any]]


@memory_explained()
def bandits(envs: Any, horizon: int | None, agents: int) -> Bandits:
    """A `horizon` replaces the environments' own. They are counted before any is built."""

    def read(env: Any) -> tuple[str, tuple[Any, dict[str, Any], Any]]:
        name, model, arguments = _model(env)
        shown = (_shown_arguments(model) if isinstance(model, gym.Env) else {}) | arguments
        return write_spec(name, shown), (model, arguments, shown)

    entries = _labelled("envs", [envs] if holds_distributions(envs) else envs, read)
    check_pairs(len(entries), agents)
    built = Bandits()
    for label, (model, arguments, _) in entries.items():
        with _faults_explained(label):
            built[label] = _build(model, arguments, horizon)
    built.arguments = {label: entry[2] for label, entry in entries.items()}
    if horizon is not None:
        _check_distinct(built, {label: entry[2].get("horizon") for label, entry in entries.items()})
    return built


@contextlib.contextmanager
def _faults_explained(name: str) -> Iterator[None]:
    """Another's constructor may raise anything."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"Cannot make {name}: {type(error).__name__}: {error}. Check it and its arguments."
        ) from error


def _build(model: Any, arguments: dict[str, Any], horizon: int | None) -> Bandit:
    is_made = isinstance(model, gym.Env)
    arguments = {key: value for key, value in arguments.items() if key != "render_mode"}
    is_ours = is_made and isinstance(model.unwrapped, BanditEnv)
    episode = arguments.pop("episode", bandit_env(model).episode if is_ours else "horizon")
    if horizon is not None:
        arguments["horizon"] = horizon
    bandit = shown_bandit(model, arguments) if is_made else build_bandit(model, arguments)
    if checks.one_of("episode", episode, EPISODES) == "pull":
        bandit._episode_kind = episode
    return bandit


def _check_distinct(built: dict[str, Bandit], own_horizons: dict[str, Any]) -> None:
    """Refuse a sweep of horizons that the study's own horizon has undone."""
    if len(set(map(repr, own_horizons.values()))) == 1:
        return
    first: dict[str, str] = {}
    for label, bandit in built.items():
        twin = first.setdefault(identity(bandit).digest, label)
        if own_horizons[twin] != own_horizons[label]:
            raise InputError(
                f"{twin!r} and {label!r} differ only in their horizon, but the study sets "
                f"every horizon to {bandit.horizon:,}. Keep one of them, or leave out the "
                "study's own horizon."
            )


def _shown_arguments(env: gym.Env[Any, Any]) -> dict[str, Any]:
    inner, limit = env.unwrapped, pulls_offered(env)
    if not isinstance(inner, BanditEnv):
        return dict(inner.spec.kwargs) if inner.spec else {}
    return inner.arguments | ({"max_episode_steps": limit} if limit < inner.horizon else {})


def _by_id(name: str, arguments: dict[str, Any]) -> tuple[str, Any, dict[str, Any]]:
    spec: Any = gym.registry.get(name)
    module, _, unqualified = name.rpartition(":")
    if spec is None and re.search(r"-v\d+$", unqualified) and module:
        spec = name  # Gymnasium imports the module, which registers the id
    elif spec is None:
        return name, arguments.pop("model", name), arguments
    elif spec.entry_point == ENTRY_POINT and not (
        spec.max_episode_steps or spec.additional_wrappers
    ):
        arguments = {**spec.kwargs, **arguments}
        return name, arguments.pop("model", name), arguments
    # Only Gymnasium knows all that such an id stands for.
    is_ours = getattr(spec, "entry_point", None) == ENTRY_POINT
    stated = {} if is_ours else {key: arguments.pop(key) for key in REWARD_KEYS if key in arguments}
    with _faults_explained(name):
        return name, gym.make(spec, **arguments), stated


def _name_of(env: gym.Env[Any, Any]) -> str:
    """Its id or class, after those of any wrappers that are really applied."""
    inner = env.unwrapped
    own = _model(inner.model)[0] if isinstance(inner, BanditEnv) else type(inner).__name__
    wrappers = [
        type(layer).__name__
        for layer in layers(env)
        if layer is not inner and not is_honoured(layer)
    ]
    return " of ".join([*wrappers, inner.spec.id if inner.spec else own])


def _model(env: Any, more: Mapping[str, Any] = {}) -> tuple[str, Any, dict[str, Any]]:
    """A name; a model and its arguments, or a made environment and the changes to its own."""
    match env:
        case str():
            name, arguments = parse_spec(env)
            return _by_id(name.removeprefix("gym_bandits:"), {**arguments, **more})
        case gym.Env():
            return _name_of(env), env, {**more}
        case functools.partial(args=()):
            return _model(env.func, {**env.keywords, **more})
        case tuple([first, dict() as arguments]) | list([first, dict() as arguments]):
            return _model(first, {**arguments, **more})
        case _ if holds_distributions(env):
            shown = [*map(describe, env[:4]), *(["..."] if len(env) > 4 else [])]
            return f"[{', '.join(shown)}]", env, {**more}
        case _ if isinstance(env, Bandit) or callable(env):
            return getattr(env, "__name__", type(env).__name__), env, {**more}
    raise InputError(
        f"{checks.brief(env)} is not an environment. Give an id such as "
        '"Bandit-Bernoulli-v0", the result of gym.make, a Bandit subclass, or a list of frozen '
        "scipy.stats distributions."
    )


def as_given(kind: str, entries: Any) -> list[Any]:
    """Each entry without its label, in the order of `recipes` or `bandits`."""
    entries = [entries] if holds_distributions(entries) else entries
    return list(_labelled(kind, entries, lambda entry: ("", entry)).values())


def _labelled(
    kind: str, entries: Any, read: Callable[[Any], tuple[str, Built]]
) -> dict[str, Built]:
    """One entry, a list, or a dict from label to entry; a list may hold such dicts."""
    is_pair = isinstance(entries, tuple) and len(entries) == 2 and isinstance(entries[1], dict)
    if is_pair or isinstance(entries, str | Mapping) or not np.iterable(entries):
        entries = [entries]
    found: dict[str, Built] = {}
    for group in entries:
        for given, entry in group.items() if isinstance(group, Mapping) else [(None, group)]:
            label, built = read(entry)
            if given is not None or isinstance(entry, str):
                label = entry.strip() if given is None else str(given)
                label = label.encode(errors="backslashreplace").decode()  # Parquet needs UTF-8
                if label in found:
                    raise InputError(f"{label!r} is listed twice among the {kind}. Remove one.")
            twins = (f"{label} #{n}" if n > 1 else label for n in range(1, len(found) + 2))
            found[next(twin for twin in twins if twin not in found)] = built
    if not found:
        raise InputError(f"{kind} is empty. List at least one.")
    return found
