"""Turning Numba's long report into the author's line, one reason and a remedy."""

import dis
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import FunctionType

from gym_bandits.jit.inspection import source_line, users_functions, users_methods
from gym_bandits.jit.layout import Layout

Place = tuple[FunctionType, int]

# The methods that a base class leaves to the author, and whose value it needs.
_ANSWERING = ("choose", "index", "reward")
_LOAD_NONE = ("LOAD_CONST", None)
_RESTART = "To start a base agent afresh, wrap it in gym_bandits.Resettable and call reset()"
_REMEDIES = {
    r"that __init__ has set": "Lists, dicts, text and None stay in Python: use an array of fixed "
    "size or a flag, and give every attribute its first value in __init__",
    r"scipy|numpy\.ufunc": "SciPy cannot be called from compiled code: use math, or fill a table "
    "in __init__",
    r"global generator": "Draw from self.rng",
    r"^rng\.\w+\(\) cannot": "Of the distributions, only beta, exponential, gamma and normal take "
    "arrays: loop over the arms, and draw for one at a time",
    r"PackedGenerator": "Build that draw from gym_bandits.weighted_draw(weights, self.rng), "
    "rng.random(), rng.integers(n) or a named distribution",
    r"would not notice|cannot replace": _RESTART,
    r"Untyped global name.*<class": "Compiled code cannot name a class. Call a parent's method by "
    f"super(). {_RESTART}",
    r"IMPORT_NAME": "Move the import to the top of the file",
    r"NameError": "Define or import that name",
    r"\bnone\b": "Look for a function that lacks a `return`",
}


def explain(report: str, entry: FunctionType, layouts: Iterable[Layout]) -> str:
    """Why `entry` did not compile for objects with these layouts."""
    report = re.sub(r"\x1b\[[0-9;]*m", "", report)
    classes = [part.cls for layout in layouts for part in layout.with_parts()]
    methods = (method for cls in classes for method in users_methods(cls, but=["__init__"]))
    functions = users_functions([entry, *methods])
    reason = _reason(report)
    place = _reported_place(report, functions)
    remedy = next(
        (text for key, text in _REMEDIES.items() if re.search(key, reason)), "Change that"
    )
    # Numba gives no line for these slips.
    if undefined := re.search(r"NameError: name '(\w+)'", reason):
        place = next(_uses(undefined[1], functions), place)
    elif "cannot be determined" in reason and (walrus := next(_walruses(functions), None)):
        place, reason = walrus, "Numba cannot follow a value through := or a = b = value"
        remedy = "Assign it in a statement of its own"
    elif place is None and (silent := next(_without_answer(classes), None)):
        cls, method = silent
        if method in functions:
            place = method, method.__code__.co_firstlineno
            reason, remedy = f"{method.__name__}() returns nothing", "End it with a `return`"
        else:
            reason, remedy = f"{cls.__name__} has no {method.__name__}() of its own", "Write one"
    line = source_line(place[0].__code__.co_filename, place[1], place[0].__name__) if place else " "
    return f"{reason}.{line}{remedy}; or remove @compiled to run as plain Python."


def _reason(report: str) -> str:
    # A fault in an index comes wrapped in a report on the machinery that called it.
    inner = re.split(r"Intrinsic in function.*?specific error:\s+\w+:", report, flags=re.S)[-1]
    lines = (line.strip() for line in inner.splitlines())
    reason, *rest = [line for line in lines if line and not line.startswith("Failed in")] or [""]
    if "Resolution failure" in reason and (draw := re.search(r"'(\w+)'\) for \w*PackedGen", inner)):
        return f"rng.{draw[1]}() cannot take these arguments in compiled code"
    if reason.startswith("No implementation of function") and rest:
        return f"Numba has no {rest[0].removeprefix('>>> ')}"
    return reason.partition(". Raised from")[0].rstrip(".")


def _reported_place(report: str, functions: list[FunctionType]) -> Place | None:
    """The innermost of the report's places that lies in one of the functions."""
    for match in re.finditer(r'File "(.+?)", line (\d+)|(?: at|from) (.+) \((\d+)\)', report):
        file, line = filter(None, match.groups())
        for function in functions:
            code = function.__code__
            lines = {number for _, _, number in code.co_lines()}
            if Path(code.co_filename).name == Path(file).name and int(line) in lines:
                return function, int(line)
    return None


def _steps(function: FunctionType) -> Iterator[tuple[dis.Instruction, dis.Instruction, Place]]:
    """Each instruction, with the one before it and its place."""
    for before, step in itertools.pairwise(dis.get_instructions(function)):
        line = step.positions.lineno if step.positions else None
        yield before, step, (function, line or function.__code__.co_firstlineno)


def _uses(name: str, functions: list[FunctionType]) -> Iterator[Place]:
    for _, step, place in itertools.chain.from_iterable(map(_steps, functions)):
        if step.opname == "LOAD_GLOBAL" and step.argval == name:
            yield place


def _walruses(functions: list[FunctionType]) -> Iterator[Place]:
    for before, step, place in itertools.chain.from_iterable(map(_steps, functions)):
        if before.opname == "COPY" and step.opname.startswith("STORE_FAST"):
            yield place


def _without_answer(classes: list[type]) -> Iterator[tuple[type, FunctionType]]:
    """Methods that must give a value, but only raise or return None."""
    for cls, name in itertools.product(classes, _ANSWERING):
        if isinstance(method := getattr(cls, name, None), FunctionType) and not any(
            (step.opname == "RETURN_CONST" and step.argval is not None)
            or (step.opname == "RETURN_VALUE" and (before.opname, before.argval) != _LOAD_NONE)
            for before, step, _ in _steps(method)
        ):
            yield cls, method
