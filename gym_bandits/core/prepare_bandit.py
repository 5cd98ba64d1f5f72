"""Making a bandit ready to play: checking it, and turning off shortcuts that may not hold."""

import functools
from collections.abc import Iterator
from types import FunctionType
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.ownership import check_names, check_sizes
from gym_bandits.core.seeding import GENERATOR_TYPES, OWN_GENERATOR, stream
from gym_bandits.errors import InputError
from gym_bandits.jit.compiling import is_compiled, say_runs_as_python, use_python
from gym_bandits.jit.copying import reachable
from gym_bandits.jit.inspection import built_in_base, is_ours
from gym_bandits.jit.layout import field_type_of
from gym_bandits.jit.primitives import reseed
from gym_bandits.jit.trial import try_out

_BEFORE_PLAY = ("start", "random_mean", "draw_means")  # no shortcut depends on these methods


def make_playable(name: str, bandit: Any) -> None:
    """Check the bandit, and make it ready for copies of it to be played."""
    if not hasattr(type(bandit), "_play_round"):
        raise InputError(f"{name} must be a subclass of gym_bandits.Bandit.")
    if not hasattr(bandit, "_arm_of_action"):
        raise InputError(f"{name}.__init__ must call super().__init__(means, **options).")
    if _is_inherited(bandit, "reward"):
        raise InputError(f"{name} needs a method reward(arm) that draws the round's reward.")
    if bandit.t:
        raise InputError(f"This {name} has already been played. Give a new one, or its class.")
    if not is_ours(type(bandit)):
        _check_attributes(bandit)
        _reseed_own_generators(bandit)
    _check_shortcuts(bandit)


def before_first_call(bandit: Any) -> None:
    if not is_ours(type(bandit)):
        _check_sizes(bandit)
    try_out(bandit, pull_arms_in_turn)


def _is_inherited(bandit: object, method: str) -> bool:
    """Whether it is `Bandit`'s own, which does nothing."""
    function = getattr(getattr(bandit, method), "__func__", None)
    return function is not None and is_ours(function) and function.__qualname__[:7] == "Bandit."


def _check_sizes(bandit: Any) -> None:
    remedy = "Pass all the means to super().__init__, and give your own array another name."
    check_sizes(bandit, len(bandit._arm_of_action), ("means", "counts"), remedy)


def _check_attributes(bandit: Any) -> None:
    """A subclass may have set any of these after the base class checked them."""
    check_names(bandit.__class__)
    if isinstance(bandit.means, list | tuple):
        bandit.means = checks.array("means", bandit.means)
    _check_sizes(bandit)
    bandit.horizon = checks.rounds("horizon", bandit.horizon)
    checks.one_of("rank_by", bandit.rank_by, ("regret", "dynamic_regret", "reward"))
    bandit.shuffle = checks.flag("shuffle", bandit.shuffle)
    bandit._set_reward_range(bandit.reward_range)
    bandit._pays_in_range = False  # the range may no longer be its base class's
    checks.array("means", bandit.means, *bandit.reward_range)
    if not isinstance(bandit.rng, np.random.Generator) or field_type_of(bandit.rng) is None:
        bandit.rng = stream(0, OWN_GENERATOR)  # each episode reseeds it


def _check_shortcuts(bandit: Any) -> None:
    base = built_in_base(type(bandit))
    for name in dir(base):
        ours = getattr(base, name)
        is_method = isinstance(ours, FunctionType) and name[0] != "_" and name not in _BEFORE_PLAY
        if is_method and getattr(getattr(bandit, name), "__func__", None) is not ours:
            bandit._settles_itself = _is_inherited(bandit, "advance")
            bandit._draws_alike = bandit._pays_in_range = False
            if _is_inherited(bandit, "_coming_means"):  # a table keeps no `means`
                bandit._watches_means, bandit._watched_means = True, bandit.means.astype(float)
            return


def _reseed_own_generators(bandit: Any) -> None:
    """Every episode is played on a copy, so a generator of its own would repeat itself."""
    shadow = getattr(bandit, "shadow", None)  # that adversary reseeds its agent itself
    own = [each for each in generators_in(bandit, shadow) if each is not bandit.rng]
    if is_compiled(bandit):
        if not any(map(field_type_of, own)):
            return  # compiled code cannot draw from them
        say_runs_as_python(type(bandit).__name__, "it holds an agent or a second generator")
        use_python(bandit)
    if own:
        bandit._begin_episode = functools.partial(_begin_episode, bandit, own)


def generators_in(holder: object, but: object = None) -> list[Any]:
    values = (value for _, _, value in reachable(holder, lambda value: value is but))
    return list(
        {id(value): value for value in values if isinstance(value, GENERATOR_TYPES)}.values()
    )


def reseed_all(generators: list[Any], seed: int, episode: int) -> None:
    for place, generator in enumerate(generators):
        reseed(generator, seed, OWN_GENERATOR + place, episode)


def _begin_episode(bandit: Any, generators: list[Any], seed: int, episode: int) -> None:
    reseed_all(generators, seed, episode)
    type(bandit)._begin_episode(bandit, seed, episode)


def pull_arms_in_turn(bandit: Any) -> Iterator[float]:
    return arms_in_turn(bandit, bandit._bound_begin, bandit._bound_play)


def arms_in_turn(bandit: Any, begin: Any, play: Any) -> Iterator[float]:
    """The rewards of the rest of an episode."""
    n_arms, played = bandit.n_arms, bandit.t
    if played == 0:
        begin(0, 0)
    for t in range(bandit.horizon - played):
        yield play((t + t // 7) % n_arms)
