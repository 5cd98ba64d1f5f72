"""Which attributes a user's code may assign, and which belong to the classes that it extends."""

import functools
from types import FunctionType
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.specs import keywords
from gym_bandits.errors import InputError
from gym_bandits.jit.inspection import (
    built_in_base,
    definition_of,
    is_ours,
    users_members,
    users_methods,
    uses_in,
)
from gym_bandits.jit.layout import PACKED_REF, is_marked


@functools.cache
def _internal_names(base: type) -> frozenset[str]:
    """The private methods and attributes of one of our classes."""
    members = [item for cls in base.__mro__[:-1] for item in vars(cls).items()]
    methods = [member for _, member in members if isinstance(member, FunctionType)]
    names = {name for name, _ in members} | {use.name for use in uses_in(methods) if use.assigns}
    return frozenset(name for name in names if name[0] == "_" and name[1] != "_")


@functools.lru_cache(1024)
def _fixed_parameters(cls: type) -> frozenset[str]:
    """Those of the built-in agent that it extends, and from which that works out other values."""
    base: Any = built_in_base(cls)
    if not hasattr(base, "_adjustable"):
        return frozenset()
    root = [each for each in base.__mro__ if "_adjustable" in vars(each)][-1]
    return frozenset(keywords(base)[0].keys() - keywords(root)[0].keys() - set(base._adjustable))


def _fixed(cls: type, name: str, place: str = " ") -> InputError:
    base = built_in_base(cls).__name__
    return InputError(
        f"{name} cannot be changed, since {base} has worked other values out from it.{place}"
        f"Build a new {cls.__name__} instead."
    )


def vet_assignment(obj: Any, name: str, value: Any) -> Any:
    """The value to store when code outside this library assigns an attribute."""
    cls: type = type(obj)
    if not (is_ours(cls) or name in _fixed_parameters(cls)):
        return value
    if name in getattr(cls, "_adjustable", ()):
        return checks.number(name, value, 0)
    is_set = name in vars(obj) or name in getattr(vars(obj).get(PACKED_REF), "cells", ())
    if is_set and not hasattr(cls, name):
        if callable(value) or not np.array_equal(getattr(obj, name), value):
            raise _fixed(cls, name)
        return getattr(obj, name)
    return value


@functools.lru_cache(1024)
def check_names(cls: type) -> None:
    """Refuse a user's class that would change, by accident, what its base classes rely on."""
    base = built_in_base(cls)
    clashes = [
        (name, definition_of(member))
        for name, member in users_members(cls).items()
        if isinstance(member, FunctionType) and member.__name__ == name and not is_ours(member)
    ]
    stores = [use for use in uses_in(users_methods(cls)) if use.assigns and use.on_self]
    for name, place in clashes + [(use.name, use.place) for use in stores]:
        if name in _internal_names(base):
            raise InputError(f"{base.__name__} uses {name} itself.{place}Give yours another name.")
    for use in uses_in(users_methods(cls, but=["__init__"])):
        if use.assigns and use.on_self and use.name in {"n_arms", *_fixed_parameters(cls)}:
            raise _fixed(cls, use.name, use.place)


def assignment_of(cls: type, name: str) -> str:
    """Where a user's class assigns the attribute, for a message."""
    uses = uses_in(users_methods(cls))
    return next((use.place for use in uses if use.assigns and use.name == name), " ")


def check_sizes(obj: Any, n_arms: int, names: tuple[str, ...], remedy: str) -> None:
    """Refuse an object whose `n_arms` or arrays no longer fit what its base class built."""
    for name in ("n_arms", *names):
        value = getattr(obj, name, None)
        if name == "n_arms":
            fits, wanted = isinstance(value, int | np.integer) and value == n_arms, f"{n_arms:,}"
        else:
            allowed = (np.ndarray,) if is_marked(obj) else (np.ndarray, list)
            fits = isinstance(value, allowed) and np.shape(value) == (n_arms,)
            wanted = f"a NumPy array of {n_arms:,} numbers"
        if not fits:
            raise InputError(
                f"{type(obj).__name__}.{name} is {checks.brief(value)}, but it was built for "
                f"{n_arms:,} arms, so that must be {wanted}."
                f"{assignment_of(type(obj), name)}{remedy}"
            )
