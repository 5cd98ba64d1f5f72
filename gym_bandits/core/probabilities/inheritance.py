"""Deciding which formula an agent's class has: its own, one that it may inherit, or none.

A built-in formula describes one way of choosing. A subclass loses it if it chooses in another way,
or if the formula would call a method of its own that draws at random or changes the agent.
"""

from types import FunctionType
from typing import Any

from gym_bandits.core.probabilities import methods
from gym_bandits.core.seeding import GENERATOR_TYPES
from gym_bandits.jit.inspection import (
    globals_in,
    instructions,
    is_ours,
    names_in,
    nested_code,
    python_function,
    users_functions,
    users_methods,
    uses_in,
)

ONE, ALL, RULE = "probability", "probabilities", "_rule_probabilities"
_EFFECTS = {name for kind in GENERATOR_TYPES for name in dir(kind) if name[0] != "_"} - {"power"}
_EFFECTS |= {"rvs", "act", "observe", "next", "append", "pop", "popleft"}
_STORES = {"STORE_ATTR", "STORE_SUBSCR", "STORE_SLICE", "STORE_GLOBAL"}


def settle_probabilities(cls: Any, root: Any) -> bool:
    """Give a new subclass of `root` the methods that it lacks. Returns whether they answer."""
    cls._given_methods = ()
    owner = _writer(cls, ONE, ALL, RULE)
    knows = not is_ours(owner) or (owner is not root and _still_holds(cls, owner))
    if not knows:
        uses = uses_in(users_methods(cls))
        knows = any(use.name == ALL and use.assigns and use.on_self for use in uses)
        chosen = {ONE: methods.one_from_all if knows else root.probability, ALL: root.probabilities}
    elif _writes(owner, RULE):
        chosen = {ONE: methods.one_by_rule, ALL: methods.all_by_rule}
        chosen["_compiled_forms"] = methods.COMPILED_FORMS  # so that its hash covers their code
        chosen["_rule_probability"] = vars(owner).get("_rule_probability", methods.one_of_rule)
    else:
        chosen = {ONE: methods.one_from_all, ALL: root.probabilities}
        for name in chosen:
            writer = _writer(cls, name)
            if writer is owner or not is_ours(writer):
                chosen[name] = getattr(writer, name)
    cls._formula_needs_choice = knows and _may_need_choice(cls, owner, chosen[ONE])
    if knows:
        chosen["_weighting_probability"] = chosen[ONE]
    for name, method in chosen.items():
        if getattr(cls, name, None) is not method:
            setattr(cls, name, method)
            cls._given_methods += (name,)
    return knows


def _writes(cls: type, name: str) -> bool:
    return name in vars(cls) and name not in vars(cls).get("_given_methods", ())


def _writer(cls: type, *names: str) -> type:
    """The nearest class whose body has one of these members."""
    return next(base for base in cls.__mro__ if any(_writes(base, name) for name in names))


def _still_holds(cls: type, owner: type) -> bool:
    """Whether the formula that `owner` wrote is right for `cls`, and harmless to call."""
    formula = methods_reached(cls, {name for name in (ONE, ALL, RULE) if _writes(owner, name)})
    nearer = cls.__mro__[: cls.__mro__.index(owner)]
    choosing = methods_reached(cls, {"act", "choose"}).keys() - formula.keys()
    if any(_writes(base, name) for base in nearer for name in choosing):
        return False
    called = [function for versions in formula.values() for function in versions]
    if any("rng" in function.__code__.co_names for function in called):
        return False
    return not any(_may_have_effects(each, each in called) for each in users_functions(called))


def _may_need_choice(cls: type, owner: type, one: Any) -> bool:
    """Whether a user's formula may read what `choose` stored, or a base agent that it played."""
    if is_ours(owner) and one is not methods.one_from_all:
        return False
    reached = methods_reached(cls, {"act", "choose"})
    only_chooses = reached.keys() - methods_reached(cls, {ONE, ALL}).keys()
    functions = users_functions(function for name in only_chooses for function in reached[name])
    return any(_stores(each) or "act" in names_in(each.__code__) for each in functions)


def _stores(function: FunctionType) -> bool:
    parts = nested_code(function.__code__)
    return any(step.opname in _STORES for part in parts for step in instructions(part))


def _may_have_effects(function: FunctionType, is_method: bool) -> bool:
    """Whether it seems to draw at random or to store something. A false alarm is the safe error."""
    code, uses = function.__code__, uses_in([function])
    names = {*globals_in(code), *(use.name for use in uses if not (is_method and use.on_self))}
    return "rng" in names_in(code) or bool(names & _EFFECTS) or _stores(function)


def methods_reached(cls: type, names: set[str]) -> dict[str, list[FunctionType]]:
    """These methods and those that they may call, each with the parents' versions that it calls."""
    found: dict[str, list[FunctionType]] = {}
    while names:
        name = names.pop()
        members = (vars(base)[name] for base in cls.__mro__ if _writes(base, name))
        for function in filter(None, map(python_function, members)):
            found.setdefault(name, []).append(function)
            names |= {use.name for use in uses_in([function]) if use.on_self} - found.keys()
            if name not in names_in(function.__code__):
                break
    return found
