"""Checking a user's compiled class against the same class in plain Python, before trusting it."""

import contextlib
import copy
import functools
import io
import itertools
import sysconfig
import traceback
import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gym_bandits.jit.block import attributes_of
from gym_bandits.jit.compiling import (
    RUNS_AS,
    interpreted,
    is_compiled,
    say_runs_as_python,
    use_python,
)
from gym_bandits.jit.fingerprint import fingerprint
from gym_bandits.jit.inspection import definition_of, is_ours, source_line, users_methods
from gym_bandits.jit.layout import Layout, Objects, layout_of
from gym_bandits.jit.native import can_compile, working_time

Script = Callable[[Any], Iterator[Any]]  # compiles at once, and then plays round by round
ROUNDS = 300  # after one for each arm
SECONDS = 0.15  # of processor time, for the run in Python
TOLERANCE = 1e-4  # NumPy and compiled code round sums differently, most of all in float32
MOST_SETTINGS = 8  # a class is tried with so many sets of parameters, and later ones follow these
_LIBRARIES = Path(__file__).parents[1], Path(np.__file__).parent, Path(sysconfig.get_path("stdlib"))
_failures: dict[Hashable, dict[Hashable, str | None]] = {}  # by use and code, then by parameters


def users_classes(*objects: object) -> list[type]:
    """The classes that we did not write, among those of compiled objects and their parts."""
    layouts = (part for obj in objects for part in layout_of(obj).with_parts())
    return list(dict.fromkeys(layout.cls for layout in layouts if not is_ours(layout.cls)))


def passes(use: Hashable, objects: Sequence[object], trial: Callable[[], str | None]) -> bool:
    """Whether the objects may run compiled. `trial` says why not, and is run once for a class."""
    if not (classes := users_classes(*objects)):
        return True
    if not can_compile():
        return False
    known = _failures.setdefault((use, *map(layout_of, objects), *map(fingerprint, classes)), {})
    parameters = repr([_parameters(obj) for obj in objects])
    if parameters not in known and len(known) < MOST_SETTINGS:
        with quietly():
            known[parameters] = trial()
    if reason := known.get(parameters, next(filter(None, known.values()), None)):
        say_runs_as_python(" or ".join(cls.__name__ for cls in classes), reason)
    return reason is None


def _parameters(obj: object) -> list[Any]:
    fields = layout_of(obj).fields
    return [getattr(obj, n) for n, kind, _ in fields if kind in (bool, int, float) and n[0] != "_"]


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """What a copy prints or warns of is not the user's own run."""
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        yield


@contextlib.contextmanager
def helpers_as_python(classes: Sequence[type]) -> Iterator[None]:
    """Run `numba.njit` helpers as Python. Compiled, they would keep their first globals."""
    with contextlib.ExitStack() as undo:
        for function in (method for cls in classes for method in users_methods(cls)):
            names = function.__globals__
            for name in function.__code__.co_names:
                if hasattr(type(names.get(name)), "typeof_pyval"):
                    undo.callback(names.__setitem__, name, names[name])
                    names[name] = names[name].py_func
        yield


def try_out(obj: Any, script: Script) -> None:
    """Settle whether an object's own methods run compiled."""
    if RUNS_AS in vars(obj) or not is_compiled(obj):
        return
    if not passes(script, [obj], functools.partial(failure_of, obj, script)):
        use_python(obj)


def failure_of(obj: Any, script: Script) -> str | None:
    fast = use_compiled(copy.deepcopy(obj))
    return compare(interpreted(obj), script, script(fast), lambda: fast)


def use_compiled(obj: Any) -> Any:
    """Have it run compiled with no trial."""
    vars(obj)[RUNS_AS] = "compiled"
    return obj


def compare(
    plain: Any, script: Script, compiled_rounds: Iterator[Any], played: Callable[[], object]
) -> str | None:
    """How compiled rounds, and the object that they leave, differ from the script's in Python."""
    expected, deadline = [], working_time() + SECONDS
    try:
        with helpers_as_python(users_classes(plain)):
            for outcome in itertools.islice(script(plain), plain.n_arms + ROUNDS):
                expected.append(outcome)
                if working_time() > deadline:
                    break
    except Exception as error:
        return python_failure(error)
    try:
        seen = list(itertools.islice(compiled_rounds, len(expected)))
    except Exception as error:
        return compiled_failure(error)
    return disagreement([(plain, played())], _close(expected, seen, TOLERANCE))


def python_failure(error: Exception) -> str:
    return f"in a short trial as Python it raised {describe(error)}{users_line(error)}"


def compiled_failure(error: Exception) -> str:
    return f"in a short trial that Python passes, compiled code raised {describe(error)}"


def describe(error: BaseException) -> str:
    words = " ".join(map(str, error.args)).rstrip(".")
    stop = "" if words.endswith("\n") else "."  # it may end with a line of code
    return f"{type(error).__name__}{': ' if words else ''}{words}{stop}"


def users_line(error: BaseException) -> str:
    """The user's line that is nearest to where the error was raised, if there is one."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        library = next((folder for folder in _LIBRARIES if path.is_relative_to(folder)), None)
        # Installed packages lie inside the standard library's folder on some systems.
        is_users = not library or "site-packages" in path.relative_to(library).parts
        if is_users and path.suffix != ".pyx":
            return source_line(frame.filename, frame.lineno or 0, frame.name)
    return ""


def disagreement(pairs: Sequence[tuple[object, object]], same_results: bool = True) -> str | None:
    """How the objects that a run left in Python differ from those that it left compiled."""
    names = [name for pair in pairs if (name := first_difference(*pair, TOLERANCE))]
    if same_results and not names:
        return None
    found = f"leaves another value in {names[0]}" if names else "gives other results"
    classes = users_classes(*(fast for _, fast in pairs))
    methods = [method for cls in classes for method in users_methods(cls, but=["__init__"])]
    return (
        f"in a short trial, compiled code {found} than Python does."
        f"{''.join(map(definition_of, methods[:1])) or ' '}"
        "Look for ties that depend on how a sum is rounded, and for float32"
    )


def first_difference(one: object, other: object, tolerance: float = 0.0) -> str | None:
    """An attribute that compiled code can see, and in which two objects differ."""
    if type(one) is not type(other):
        return type(one).__name__
    lefts, rights = attributes_of(one), attributes_of(other)
    for name, kind, _ in layout_of(other).fields:
        left, right = lefts.get(name), rights[name]
        if left is right:
            continue
        if left is None or (isinstance(kind, Objects) and len(left) != len(right)):
            return f"{type(one).__name__}.{name}"
        if isinstance(kind, Layout | Objects):
            parts = [(left, right)] if isinstance(kind, Layout) else zip(left, right, strict=True)
            for inner in filter(None, (first_difference(a, b, tolerance) for a, b in parts)):
                return inner
        elif not _close(left, right, tolerance):
            return f"{type(one).__name__}.{name}"
    return None


def _close(left: Any, right: Any, tolerance: float) -> bool:
    if isinstance(right, np.random.Generator):
        return repr(left.bit_generator.state) == repr(right.bit_generator.state)
    left, right = np.asarray(left), np.asarray(right)
    if left.shape != right.shape or "O" in (left.dtype.kind, right.dtype.kind):
        return False
    if np.array_equal(left, right, equal_nan=True):
        return True
    floor = tolerance * 1e-6  # for a difference of large numbers that should be 0
    inexact = right.dtype.kind == "f"
    return inexact and bool(np.allclose(left, right, tolerance, floor, equal_nan=True))
