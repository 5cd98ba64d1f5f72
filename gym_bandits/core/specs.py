"""Specs: a name with optional literal keyword arguments, parsed and never evaluated."""

import ast
import functools
import inspect
import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from gym_bandits.core import checks
from gym_bandits.errors import InputError
from gym_bandits.jit.inspection import is_ours


class _Infinity(ast.NodeTransformer):
    """Reads `inf`, which ranges need and `repr` writes, but for which Python has no literal."""

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(math.inf) if node.id == "inf" else node


def parse_spec(spec: str) -> tuple[str, dict[str, Any]]:
    """
    >>> parse_spec("epsilon-greedy(epsilon=0.05)")
    ('epsilon-greedy', {'epsilon': 0.05})
    """
    # A folder's name may hold brackets too, as in "agents (old)/mine.py:Agent(c=1)".
    path = found[0] if (found := re.match(r"""[^"'=]*\.py:""", spec)) else ""
    name, bracket, rest = spec[len(path) :].rstrip().partition("(")
    name = (path + name).strip()
    if not bracket:
        return name, {}
    problem = f"Cannot read {checks.brief(spec)}"
    try:
        call = ast.parse("f(" + rest.replace("\\", "\\\\"), mode="eval").body  # \ is for paths
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        call = None
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
        raise InputError(f"{problem}. Write it as name(key=value, ...), with text in quotes.")
    keys = [keyword.arg for keyword in call.keywords]
    if call.args or None in keys or len(set(keys)) < len(keys):
        raise InputError(f"{problem}. Give each argument its name, once, as in key=value.")
    arguments = {}
    for keyword in call.keywords:
        try:
            arguments[str(keyword.arg)] = ast.literal_eval(_Infinity().visit(keyword.value))
        except (ValueError, TypeError, RecursionError, OverflowError):
            raise InputError(
                f"{problem}: {keyword.arg}= must be a plain number, list, dict, True, False, None "
                "or text in quotes. Nothing is computed."
            ) from None
    return name, arguments


def write_spec(name: str, arguments: Mapping[str, Any], show: Any = checks.brief) -> str:
    listed = ", ".join(f"{key}={show(value)}" for key, value in arguments.items())
    return f"{name}({listed})" if listed else name


def keywords(factory: Callable[..., Any]) -> tuple[Mapping[str, inspect.Parameter], bool]:
    """The keywords that a class or function names, and whether it takes any other.

    A class that collects `**keywords` is taken to pass them on to its base class.
    """
    # A study asks ten times for each pair. A user's class may be edited in between, in a notebook.
    return (_our_keywords if isinstance(factory, type) and is_ours(factory) else _keywords)(factory)


def _keywords(factory: Callable[..., Any]) -> tuple[Mapping[str, inspect.Parameter], bool]:
    makers = [factory]
    if isinstance(factory, type):
        makers = [cls for cls in factory.__mro__[:-1] if "__init__" in vars(cls)]
    named: dict[str, inspect.Parameter] = {}
    for maker in makers:
        try:
            parameters = inspect.signature(maker).parameters.values()
        except ValueError:  # written in C, as some base classes and extension types are
            return named, True
        for parameter in parameters:
            if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                inherited = parameter.replace(default=None)
                named.setdefault(parameter.name, parameter if maker is makers[0] else inherited)
        if all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters):
            return named, False
    return named, bool(makers)


_our_keywords: Callable[[Any], Any] = functools.cache(_keywords)


def check_keywords(owner: str, factory: Callable[..., Any], given: Iterable[str]) -> None:
    """Refuse a call with a misspelt or missing keyword."""
    named, takes_any = keywords(factory)
    given = list(given)
    for key in given:
        if key not in named and not takes_any:
            raise checks.unknown(f"parameter of {owner}:", key, named)
    for key, parameter in named.items():
        if parameter.default is parameter.empty and key not in given:
            raise InputError(f"{owner} needs {key}=.")
