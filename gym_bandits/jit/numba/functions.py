"""Turning plain functions into Numba's, without touching the originals."""

import ast
import dis
import functools
import inspect
import sys
import textwrap
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba

from gym_bandits.errors import InputError
from gym_bandits.jit.fingerprint import fingerprint
from gym_bandits.jit.inspection import is_ours, names_in, package_of, python_function
from gym_bandits.jit.numba.guards import GuardedCompiler
from gym_bandits.jit.numba.intrinsics import INTRINSICS
from gym_bandits.jit.numba.pipeline import Compiler

_NUMBA_KNOWS = {"numba", "numpy", "scipy", *sys.stdlib_module_names}
_helpers: dict[tuple[FunctionType, type | None, str], Any] = {}


def options(function: FunctionType, checked: bool) -> dict[str, Any]:
    """Our own indexing is tested, so it is `checked` only where a user's code may disturb it."""
    usual = {"error_model": "numpy", "no_cfunc_wrapper": True}
    if is_ours(function):
        return usual | {"boundscheck": checked, "pipeline_class": Compiler}
    return usual | {"boundscheck": True, "pipeline_class": GuardedCompiler}


def helper(
    function: FunctionType, checked: bool, cls: type | None = None, version: str = ""
) -> Any:
    """The function, or the method of `cls`, for compiled code to call."""
    if is_ours(function):
        function = vars(function).get("compiled_as", function)
    version = version or f"{fingerprint(function)}_{checked:d}"
    key = function, cls, version
    if key not in _helpers:
        # Methods without loops are always inlined. LLVM decides for the others.
        loops = any("BACKWARD" in step.opname for step in dis.get_instructions(function))
        clone = rebuild(function, checked, cls, version)
        _helpers[key] = numba.njit(
            clone,
            forceinline=vars(function).get("inlined", not loops),
            no_cpython_wrapper=True,
            **options(function, checked),
        )
        link(clone, checked or not is_ours(function))
    return _helpers[key]


def rebuild(function: FunctionType, checked: bool, cls: type | None, version: str) -> FunctionType:
    """A copy with its own globals, named so that no other version's symbol can stand in."""
    code, namespace = function.__code__, dict(function.__globals__)
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    if cls is not None and "super" in code.co_names and "__class__" in cells:
        namespace.update({name: cell.cell_contents for name, cell in cells.items()})
        code = _without_super(function, namespace, checked, cls, version)
    closure = tuple(CellType(cells[name].cell_contents) for name in code.co_freevars)
    clone = FunctionType(code, namespace, function.__name__, function.__defaults__, closure)
    clone.__kwdefaults__ = function.__kwdefaults__
    vars(clone).update(vars(function))
    clone.__qualname__ = f"{function.__name__}_{version}"
    return clone


def link(clone: FunctionType, checked: bool) -> None:
    """Point the copy at compiled versions of the functions that it calls."""
    names = names_in(clone.__code__)
    for name in names & clone.__globals__.keys():
        clone.__globals__[name] = _callable_from_numba(clone.__globals__[name], names, checked)
    for cell in clone.__closure__ or ():
        cell.cell_contents = _callable_from_numba(cell.cell_contents, names, checked)


def _callable_from_numba(value: Any, names: set[str], checked: bool) -> Any:
    """A `numba.njit` helper is compiled afresh too: it has no guards, and may hold old globals."""
    if isinstance(value, ModuleType):
        if value.__name__.partition(".")[0] in _NUMBA_KNOWS:
            return value
        clone = ModuleType(value.__name__)
        for name in filter(functools.partial(hasattr, value), names):
            member = _callable_from_numba(getattr(value, name), names - {name}, checked)
            setattr(clone, name, member)
        return clone
    function = python_function(value) if callable(value) and not inspect.ismethod(value) else None
    if function is None or package_of(function) in ("numpy", "numba"):
        return value
    return INTRINSICS[function] if function in INTRINSICS else helper(function, checked)


def _without_super(
    function: FunctionType, namespace: dict[str, Any], checked: bool, cls: type, version: str
) -> CodeType:
    """Rewrite `super().method(…)`, which Numba lacks, as `super_method(self, …)`."""
    try:
        lines, first_line = inspect.getsourcelines(function)
    except OSError:
        raise InputError(
            f"Cannot compile {function.__qualname__}: super() needs the method's source. "
            "Define the class in a file or a notebook, or remove @compiled."
        ) from None
    try:
        in_class = ast.parse("class _:\n" + textwrap.indent(textwrap.dedent("".join(lines)), " "))
        unchanged = _gist(_inner(_inner(compile(in_class, "", "exec")))) == _gist(function.__code__)
    except (SyntaxError, IndexError):
        unchanged = False
    if not unchanged:
        raise InputError(
            f"Cannot compile {function.__qualname__}: {function.__code__.co_filename} has been "
            "edited since it was imported. Reload it, or restart Python."
        )
    tree = ast.increment_lineno(ast.parse(textwrap.dedent("".join(lines))), first_line - 1)
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Attribute(value=ast.Call(func=ast.Name(id="super")), attr=name)):
                parent = getattr(super(namespace["__class__"], cls), name)
                own_version = f"{version}_{fingerprint(parent)}"
                namespace[f"super_{name}"] = helper(parent, checked, cls, own_version)
                node.func = ast.copy_location(ast.Name(f"super_{name}", ast.Load()), node)
                own = ast.Name(function.__code__.co_varnames[0], ast.Load())
                node.args.insert(0, ast.copy_location(own, node))
    return _inner(compile(tree, function.__code__.co_filename, "exec"))


def _inner(code: CodeType) -> CodeType:
    """The code of the last thing that it defines."""
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)][-1]


def _gist(code: CodeType) -> list[tuple[str, Any]]:
    """The bytecode, less what depends on the code around the function."""
    gist = []
    for step in dis.get_instructions(code):
        if step.opname not in ("COPY_FREE_VARS", "EXTENDED_ARG", "PUSH_NULL"):
            name = step.opname.replace("METHOD", "ATTR").replace("DEREF", "GLOBAL")
            value = _gist(step.argval) if isinstance(step.argval, CodeType) else step.argval
            gist.append((name, None if step.opcode in dis.hasjrel else value))
    return gist
