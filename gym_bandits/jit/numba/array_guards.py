"""Checks that NumPy makes on arrays and Numba does not, for `guards` to put in a user's code."""

from typing import Any

import numpy as np
from numba.core import cgutils, errors, ir, types

from gym_bandits.jit.numba.pipeline import Lower


class ArrayGuards(Lower):
    def guard_index(self, array: Any, index: Any) -> None:
        if isinstance(self.typeof(array.name), types.NumpyFlatType):
            raise errors.TypingError(".flat has no bounds check, so use .reshape(-1)", loc=self.loc)
        if self.shape_of(index) and self.typeof(index.name).dtype == types.boolean:
            for sizes in zip(self.shape_of(array), self.shape_of(index), strict=False):
                differ = self.builder.icmp_signed("!=", *sizes)
                self.fail_if(differ, IndexError, "A boolean index must be as long as its array.")

    def guard_stored(self, array: Any, value: Any) -> None:
        cell, kind = getattr(self.typeof(array.name), "dtype", None), self.typeof(value.name)
        is_number = isinstance(kind, types.Integer | types.Float)
        if isinstance(cell, types.Integer) and is_number and types.unliteral(kind) != cell:
            number = self.value_as(value, types.float64)
            self.guard_limits(number, cell.minval - 0.99, cell.maxval + 0.99, cell)

    def guard_limits(self, number: Any, low: float, high: float, kind: Any) -> None:
        under = self.builder.fcmp_unordered("<", number, number.type(float(low)))
        over = self.builder.fcmp_ordered(">", number, number.type(float(high)))
        message = f"The value does not fit NumPy's {kind}. Use int() or a wider type."
        self.fail_if(self.builder.or_(under, over), OverflowError, message)

    def guard_broadcast(self, operand: Any, result: Any) -> None:
        """For an operation that writes into an existing array."""
        shapes = (reversed(self.shape_of(array)) for array in (operand, result))
        for size, room in zip(*shapes, strict=False):
            differs = (self.builder.icmp_signed("!=", size, fit) for fit in (room, size.type(1)))
            self.fail_if(self.builder.and_(*differs), ValueError, "The arrays differ in shape.")

    def guard_ties(self, array: Any) -> None:
        check = types.boolean(self.typeof(array.name))
        tied = self.context.compile_internal(
            self.builder, _has_ties, check, [self.loadvar(array.name)]
        )
        message = (
            "Equal values are sorted in another order than NumPy's. "
            'Use np.argsort(values, kind="mergesort"), or gym_bandits.random_argmax.'
        )
        self.fail_if(tied, ValueError, message)

    def shape_of(self, var: Any) -> list[Any]:
        """The sizes of an array, or none for anything else."""
        kind: Any = self.typeof(var.name) if isinstance(var, ir.Var) else None
        if not isinstance(kind, types.Array):
            return []
        array = self.context.make_array(kind)(self.context, self.builder, self.loadvar(var.name))
        return list(cgutils.unpack_tuple(self.builder, array.shape))

    def value_as(self, var: Any, kind: Any) -> Any:
        return self.context.cast(self.builder, self.loadvar(var.name), self.typeof(var.name), kind)

    def call(self, name: str, *args: Any) -> Any:
        function = self.module.declare_intrinsic(f"llvm.{name}", [args[0].type])
        return self.builder.call(function, args)

    def is_under(self, value: Any, size: float) -> Any:
        return self.builder.fcmp_ordered("<", self.call("fabs", value), value.type(size))

    def fail_if(self, condition: Any, error: type[Exception], message: str) -> None:
        with cgutils.if_unlikely(self.builder, condition):
            self.context.call_conv.return_user_exc(self.builder, error, (message,))


def _has_ties(values: Any) -> bool:
    ordered = np.sort(values.ravel())
    return bool((ordered[1:] == ordered[:-1]).any())
