"""Compiling a user's function so that it raises where Numba would silently differ from Python.

Python's integers never overflow, and its arithmetic and `math` raise where machine code gives an
infinity, a NaN or 0. NumPy's scalars do give those, so they are left alone. Each error names the
user's line, as do Numba's own, such as an index out of bounds.
"""

import math
import operator
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir as llvm
from numba.core import cgutils, errors, ir, types
from numba.core.compiler_machinery import register_pass

from gym_bandits.jit.inspection import is_ours, source_line
from gym_bandits.jit.numba.array_guards import ArrayGuards
from gym_bandits.jit.numba.pipeline import Compiler, Lowering

_OVERFLOWING = {operator.add: "sadd", operator.sub: "ssub", operator.mul: "smul"}
_DIVISIONS = (operator.truediv, operator.floordiv, operator.mod)
_TO_INTEGER = (int, round, math.floor, math.ceil, math.trunc)
_TOO_LARGE = "An integer passes 2**63, the limit in compiled code. Use a float."


class _Lower(ArrayGuards):
    def init(self) -> None:
        super().init()
        self.name, self.is_raising = self.func_ir.func_id.func.__code__.co_name, False
        self.context.__class__ = _with_places(type(self.context), self)

    def lower_inst(self, inst: Any) -> None:
        self.is_raising = isinstance(inst, ir.Raise | ir.StaticRaise | ir.DynamicRaise)
        if isinstance(inst, ir.SetAttr):
            self.check_owner(inst.target, inst.attr)
        elif isinstance(inst, ir.SetItem | ir.StaticSetItem):
            self.check_array(inst.target)
            self.guard_index(inst.target, inst.index)
            self.guard_stored(inst.target, inst.value)
        super().lower_inst(inst)

    def lower_expr(self, resty: Any, expr: Any) -> Any:
        if expr.op in ("getitem", "static_getitem"):
            self.guard_index(expr.value, expr.index)
        elif expr.op == "inplace_binop":
            self.guard_broadcast(expr.rhs, expr.lhs)
        return super().lower_expr(resty, expr)

    def lower_binop(self, resty: Any, expr: Any, op: Any) -> Any:
        kinds = [types.unliteral(kind) for kind in self.fndesc.calltypes[expr].args]
        if op in (*_OVERFLOWING, operator.pow):
            self.guard_narrow_types(op, expr.lhs, expr.rhs)
        if not all(kind in (types.int64, types.float64) for kind in kinds):
            return super().lower_binop(resty, expr, op)
        left, right = map(self.value_as, (expr.lhs, expr.rhs), kinds)
        are_pythons = self.is_pythons(expr.lhs) and self.is_pythons(expr.rhs)
        if op in _DIVISIONS and are_pythons:
            is_zero = cgutils.is_scalar_zero(self.builder, right)
            self.fail_if(is_zero, ZeroDivisionError, "Division by zero.")
        elif kinds == [types.int64] * 2:
            self.guard_integers(op, left, right)
        result = super().lower_binop(resty, expr, op)
        if op is operator.pow and are_pythons and resty == types.float64:
            self.guard_range("A power", [expr.lhs, expr.rhs], result)
        return result

    def guard_narrow_types(self, op: Any, *operands: Any) -> None:
        """NumPy keeps a boolean or a small integer in its own type, where Numba widens it."""
        kinds = [types.unliteral(self.typeof(operand.name)) for operand in operands]
        numpys = {kind for kind, v in zip(kinds, operands, strict=True) if not self.is_pythons(v)}
        if len(numpys) != 1 or not all(isinstance(k, types.Integer | types.Boolean) for k in kinds):
            return
        (kind,), is_boolean = numpys, kinds == [types.boolean] * 2
        if is_boolean or (isinstance(kind, types.Integer) and kind != types.int64):
            left, right = (self.value_as(operand, types.float64) for operand in operands)
            steps = {operator.add: "fadd", operator.sub: "fsub", operator.mul: "fmul"}
            step = getattr(self.builder, steps[op]) if op in steps else partial(self.call, "pow")
            low, high = (0, 1) if is_boolean else (kind.minval, kind.maxval)
            self.guard_limits(step(left, right), low, high, kind)

    def guard_integers(self, op: Any, left: Any, right: Any) -> None:
        builder = self.builder
        if op in _OVERFLOWING:
            checked = getattr(builder, f"{_OVERFLOWING[op]}_with_overflow")(left, right)
            self.fail_if(builder.extract_value(checked, 1), OverflowError, _TOO_LARGE)
        elif op in (operator.pow, operator.lshift, operator.rshift):
            remedy = "An integer's power or shift is negative. Use a float, as in 2.0 ** -k."
            self.fail_if(cgutils.is_neg_int(builder, right), ValueError, remedy)
            base, size = (builder.sitofp(value, llvm.DoubleType()) for value in (left, right))
            if op is operator.pow:
                size = self.call("pow", base, size)
            else:
                size = self.call("pow", base.type(2), size)
                size = builder.fmul(size, base) if op is operator.lshift else size
            self.fail_if(builder.not_(self.is_under(size, 2.0**63)), OverflowError, _TOO_LARGE)

    def lower_call(self, resty: Any, expr: Any) -> Any:
        function = getattr(self.typeof(expr.func.name), "typing_key", None)
        callee = self.definition(expr.func)
        if _uses_global_generator(function):
            raise errors.TypingError("the global generator ignores seed=", loc=self.loc)
        if getattr(callee, "attr", None) in ("fill", "sort"):
            self.check_array(callee.value)
        if isinstance(function, np.ufunc) and len(expr.args) > function.nin:
            for operand in expr.args[: function.nin]:
                self.guard_broadcast(operand, expr.args[-1])
        floats = [arg for arg in expr.args if isinstance(self.typeof(arg.name), types.Float)]
        if floats and len(expr.args) == 1 and any(function is cast for cast in _TO_INTEGER):
            fits = self.is_under(self.value_as(floats[0], types.float64), 2.0**63)
            message = "A NaN, an infinity or a float past 2**63 cannot become an integer."
            self.fail_if(self.builder.not_(fits), ValueError, message)
        result = super().lower_call(resty, expr)
        name = getattr(callee, "attr", None) or getattr(function, "__name__", "")
        if name in ("argsort", "argpartition") and "kind" not in dict(expr.kws):
            is_method = isinstance(self.typeof(expr.func.name), types.BoundFunction)
            self.guard_ties(callee.value if is_method else expr.args[0])
        # An index's NaN is caught later, and a test here would stop the scan being vectorised.
        is_exempt = function is math.sqrt and self.name == "index"
        is_math = getattr(function, "__module__", "") == "math"
        if is_math and resty == types.float64 and not is_exempt:
            self.guard_range(f"math.{function.__name__}", expr.args, result)  # type: ignore[union-attr]
        return result

    def guard_range(self, what: str, arguments: Any, result: Any) -> None:
        """Python raises if finite numbers give one that is not."""
        broken = self.builder.not_(self.is_under(result, math.inf))
        for argument in arguments:
            finite = self.is_under(self.value_as(argument, types.float64), math.inf)
            broken = self.builder.and_(broken, finite)
        self.fail_if(broken, ValueError, f"{what} overflowed, or has no value for this input.")

    def is_pythons(self, var: Any, seen: frozenset[str] = frozenset()) -> bool:
        """Whether the variable may hold a Python number, and is not known to be one of NumPy's."""
        return var.name in seen or all(
            self.gives_pythons(value, seen | {var.name})
            for value in self.func_ir._definitions[var.name]
        )

    def gives_pythons(self, value: Any, seen: frozenset[str]) -> bool:
        if isinstance(value, ir.Var):
            return self.is_pythons(value, seen)
        if not isinstance(value, ir.Expr):  # an argument, a constant or a global
            return not isinstance(getattr(value, "value", None), np.generic | np.ndarray)
        if value.op == "getattr":
            return not isinstance(self.typeof(value.value.name), types.BaseTuple)
        if value.op == "call":
            kind = self.typeof(value.func.name)
            function = getattr(kind, "typing_key", None)
            if any(function is keeps_type for keeps_type in (min, max, abs, sum)):
                return all(self.is_pythons(arg, seen) for arg in value.args)
            is_draw = isinstance(getattr(kind, "this", None), types.NumPyRandomGeneratorType)
            is_own = isinstance(kind, types.Dispatcher) or hasattr(kind, "owner")
            return is_draw or is_own or getattr(function, "__module__", "") in ("builtins", "math")
        arrays = (isinstance(self.typeof(var.name), types.Array) for var in value.list_vars())
        return not any(arrays) and all(self.is_pythons(var, seen) for var in value.list_vars())

    def check_owner(self, owner: Any, name: str) -> None:
        kind = self.typeof(owner.name)
        for member in getattr(kind, "members", [kind]):
            cls: Any = getattr(member, "cls", object)
            is_built_in = is_ours(cls) and hasattr(cls, "_adjustable")
            if (name == "n_arms" and hasattr(cls, "_bound_names")) or (
                is_built_in and (name not in cls._adjustable or cls._index_reads(name))
            ):
                message = f"{cls.__name__} would not notice a change to its {name}"
                raise errors.TypingError(message, loc=self.loc)

    def check_array(self, array: Any) -> None:
        source = self.definition(array)
        if getattr(source, "op", None) == "getattr":
            self.check_owner(source.value, source.attr)

    def definition(self, var: Any) -> Any:
        try:
            return self.func_ir.get_definition(var)
        except KeyError:  # it has several
            return None


def _uses_global_generator(function: Any) -> bool:
    owner = type(getattr(function, "__self__", None))
    modules = (str(getattr(each, "__module__", "")) for each in (function, owner))
    return any(name in ("random", "_random") or name.startswith("numpy.random") for name in modules)


def _with_places(context_class: Any, lower: _Lower) -> type:
    """A context whose errors end with the line that is being compiled."""

    def call_conv(context: Any) -> Any:
        convention = context_class.call_conv.fget(context)
        plain = convention.return_user_exc

        def placed(builder: Any, error: Any, words: Any = None, *more: Any, **named: Any) -> None:
            if builder is lower.builder and words and not lower.is_raising:
                code = lower.func_ir.func_id.func.__code__
                line = source_line(code.co_filename, lower.loc.line, code.co_name)
                words = (f"{words[0]}{line}",)
            plain(builder, error, words, *more, **named)

        convention.return_user_exc = placed
        return convention

    return type(context_class.__name__, (context_class,), {"call_conv": property(call_conv)})


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(Lowering):
    _name = "gym_bandits_guarded_lowering"
    lowering_class = _Lower


class GuardedCompiler(Compiler):
    """The guards need to see Python's own built-in functions, and a user may use any pass."""

    lowering, skipped, builtins, draws = _Lowering, (), {}, {}
