"""Python's built-in functions on numbers, as a few instructions each.

Numba compiles a whole function for each use of its own versions, and lacks `float(True)`.
"""

import operator
from typing import Any

from numba.core import types
from numba.extending import intrinsic

_NUMBERS = (types.Boolean, types.Integer, types.Float)


def _cast(given: Any, wanted: Any) -> Any:
    def lower(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return context.cast(builder, args[0], given, wanted)

    return wanted(given), lower


@intrinsic(prefer_literal=True)
def widen_booleans(typing_context: Any, value: Any) -> Any:
    return _cast(value, types.int64 if isinstance(value, types.Boolean) else value)


@intrinsic
def _int(typing_context: Any, value: Any) -> Any:
    return _cast(value, types.int64) if isinstance(value, _NUMBERS) else None


@intrinsic
def _float(typing_context: Any, value: Any) -> Any:
    return _cast(value, types.float64) if isinstance(value, _NUMBERS) else None


def _choosing(is_better: Any) -> Any:
    """As in Python, the first is kept unless the second is better. That settles NaN."""

    @intrinsic
    def choose(typing_context: Any, first: Any, second: Any) -> Any:
        kind = typing_context.unify_types(first, second)

        def lower(context: Any, builder: Any, sig: Any, args: Any) -> Any:
            compare = context.get_function(is_better, types.boolean(kind, kind))
            return builder.select(compare(builder, args[::-1]), args[1], args[0])

        return (kind(kind, kind), lower) if isinstance(kind, _NUMBERS) else None

    return choose


# By function and number of arguments.
SHORT_BUILTINS = {
    (int, 1): _int,
    (float, 1): _float,
    (min, 2): _choosing(operator.lt),
    (max, 2): _choosing(operator.gt),
}
