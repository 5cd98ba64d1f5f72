"""Reading a user's class: which functions it runs, and which attributes they touch."""

import dis
import functools
import inspect
import itertools
import linecache
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

_LOAD_GLOBAL = dis.opmap["LOAD_GLOBAL"]
_ATTRIBUTE_OPS = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "STORE_ATTR")
_LIBRARIES = ("gym_bandits", "numba", "numpy", "scipy")


def package_of(code: type | FunctionType | ModuleType) -> str:
    # A function's own `__module__` would follow `functools.wraps`.
    if isinstance(code, type):
        return str(code.__module__).partition(".")[0]
    return str(getattr(code, "__globals__", vars(code)).get("__name__")).partition(".")[0]


def is_ours(code: type | FunctionType) -> bool:
    return package_of(code) == "gym_bandits"


def built_in_base(cls: type) -> type:
    """The nearest of our classes that it extends."""
    return next(filter(is_ours, cls.__mro__), object)


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """The code, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def instructions(code: CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]


def names_in(code: CodeType) -> set[str]:
    """The global and attribute names that the code uses."""
    return {name for part in nested_code(code) for name in part.co_names}


@functools.lru_cache(4096)
def globals_in(code: CodeType) -> tuple[str, ...]:
    """The global names alone: a script's variable `c` has nothing to do with `self.c`."""
    names, high = set(), 0
    for part in nested_code(code):
        for operation, byte in zip(part.co_code[::2], part.co_code[1::2], strict=True):  # not dis,
            if operation == _LOAD_GLOBAL:  # which is slow
                names.add(part.co_names[(high | byte) >> 1])
            high = (high | byte) << 8 if operation == dis.EXTENDED_ARG else 0
    return tuple(sorted(names))


def reads_arguments(method: FunctionType) -> bool:
    """Whether it uses any argument but `self`."""
    code = method.__code__
    given = set(inspect.signature(method).parameters) - set(code.co_varnames[:1])
    loads = (step.argval for step in instructions(code) if "LOAD_FAST" in step.opname)
    return not given.isdisjoint([*code.co_cellvars, *itertools.chain(*map(_as_tuple, loads))])


def _as_tuple(names: str | tuple[str, ...]) -> tuple[str, ...]:
    return names if isinstance(names, tuple) else (names,)


def python_function(member: Any) -> FunctionType | None:
    """The function behind a method, a property or a `numba.njit`."""
    for holder in ("fget", "__func__", "py_func"):
        if hasattr(type(member), holder) or holder in getattr(member, "__dict__", ()):
            member = getattr(member, holder)
    return member if isinstance(member, FunctionType) else None


def users_functions(members: Iterable[Any]) -> list[FunctionType]:
    """Those of the members that a user wrote, and the plain functions that they call."""
    waiting, found = list(members), []
    for function in filter(None, map(python_function, waiting)):
        if function not in found and package_of(function) not in _LIBRARIES:
            found.append(function)
            waiting += map(function.__globals__.get, globals_in(function.__code__))
    return found


def calls_itself(function: FunctionType) -> bool:
    """Whether a user's function is recursive, directly or through others."""
    callers = users_functions([function])
    called = (each.__globals__.get(name) for each in callers for name in globals_in(each.__code__))
    return function in map(python_function, called)


def body_of(owner: type | ModuleType) -> dict[str, Any]:
    """Its members, less the function in which Python 3.14 keeps its annotations."""
    return {name: each for name, each in vars(owner).items() if not name.startswith("__annotat")}


def users_members(cls: type) -> dict[str, Any]:
    """What users wrote in the bodies of the class and its bases, by name."""
    bases = (base for base in reversed(cls.__mro__[:-1]) if not is_ours(base))
    return {name: member for base in bases for name, member in body_of(base).items()}


def users_methods(cls: type, *, but: Iterable[str] = ()) -> list[FunctionType]:
    """A user's methods, overridden ones included, and the functions that they call."""
    members = (body_of(base).items() for base in cls.__mro__[:-1] if not is_ours(base))
    return users_functions(m for name, m in itertools.chain(*members) if name not in but)


def names_read(cls: type, but: type) -> set[str]:
    """The attributes that a class's methods read, other than those of the base class `but`."""
    bases = (base for base in cls.__mro__ if is_ours(base) and not issubclass(but, base))
    ours = filter(None, (python_function(m) for base in bases for m in vars(base).values()))
    theirs = {use.name for use in uses_in(users_methods(cls)) if not use.assigns}
    return theirs.union(*(names_in(method.__code__) for method in ours))


class Use(NamedTuple):
    """One reading or assignment of an attribute."""

    name: str
    assigns: bool
    on_self: bool  # or on `super()`
    code: CodeType
    line: int

    @property
    def place(self) -> str:
        return source_line(self.code.co_filename, self.line, self.code.co_name)


def source_line(file: str, line: int, function: str) -> str:
    """A place in a user's code, as a line of its own in a message."""
    source = linecache.getline(file, line).strip()
    return f"\n  {file}, line {line}, in {function}{': ' if source else ''}{source}\n"


def definition_of(function: FunctionType) -> str:
    code = function.__code__
    return source_line(code.co_filename, code.co_firstlineno, code.co_name)


def uses_in(functions: Iterable[FunctionType]) -> list[Use]:
    return [use for f in functions for use in _uses(f.__code__, f.__code__.co_filename)]


@functools.lru_cache(4096)
def _uses(whole: CodeType, file: str) -> list[Use]:  # code from two files may compare equal
    found = []
    for code in nested_code(whole):
        steps = instructions(code)
        receivers: dict[str, bool] = {}
        for at, step in enumerate(steps):
            if step.opname in _ATTRIBUTE_OPS:
                on_self = "SUPER" in step.opname or _is_self(steps[max(at - 4, 0) : at], whole)
                if steps[at - 1].opname == "SWAP":  # the end of `x.name += y`, whose start had x
                    on_self = receivers.get(step.argval, False)
                receivers[step.argval] = on_self
                line = (step.positions and step.positions.lineno) or code.co_firstlineno
                found.append(Use(step.argval, step.opname == "STORE_ATTR", on_self, code, line))
    return found


def _is_self(steps: list[dis.Instruction], method: CodeType) -> bool:
    """Whether the steps end by loading the method's first argument, or by calling `super()`."""
    *earlier, last = (step for step in steps if step.opname not in ("COPY", "PRECALL"))
    if last.opname == "CALL":
        return bool(earlier) and earlier[-1].argval == "super"
    loaded = last.argval[-1] if isinstance(last.argval, tuple) and last.argval else last.argval
    return (
        last.opname.startswith(("LOAD_FAST", "LOAD_DEREF")) and (loaded,) == method.co_varnames[:1]
    )
