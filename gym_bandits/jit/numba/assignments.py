"""Showing `objects` the true type of a value that compiled code assigns to an attribute.

Numba casts the value to the attribute's type first, and has no hook to prevent it. After
`self.total = 0`, `self.total += 0.5` would then add nothing, without a word.
"""

from typing import Any

from numba.core import registry, types

from gym_bandits.jit.numba.objects import Object

_SCALARS = (types.Boolean, types.Integer, types.Float)


def refuse_narrowing() -> None:
    context = registry.cpu_target.typing_context
    resolve = context.resolve_setattr

    def resolve_setattr(target: Any, name: str, value: Any) -> Any:
        signature = resolve(target, name, value)
        scalar = isinstance(target, Object) and isinstance(signature.args[1], _SCALARS)
        return types.none(target, value) if scalar and isinstance(value, _SCALARS) else signature

    context.resolve_setattr = resolve_setattr
