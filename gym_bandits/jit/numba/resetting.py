"""The compiled version of `primitives.copy_state`."""

from typing import Any

from numba.core import cgutils, types
from numba.extending import intrinsic

from gym_bandits.jit.numba.generator import WORD, word_at
from gym_bandits.jit.numba.lists import ObjectList, follow, for_each_member, length_of, row_of


@intrinsic
def copy_state(typing_context: Any, target: Any, source: Any) -> Any:
    def lower(context: Any, builder: Any, sig: Any, args: Any) -> None:
        _copy(context, builder, target, *args)

    return (types.none(target, source), lower) if target == source else None


def _copy(context: Any, builder: Any, owner: Any, *bases: Any) -> None:
    for name, field in owner.fields.items():
        kind, get = owner.type_of(name), context.get_getattr(owner, name)
        new, old = (get(context, builder, owner, base, name) for base in bases)
        if isinstance(kind, types.Number | types.Boolean):
            cells = [word_at(builder, base, field.word) for base in bases]
            builder.store(builder.load(cells[1]), cells[0])
        elif isinstance(kind, types.Array) and kind.mutable:
            _copy_array(context, builder, kind, new, old)
        elif isinstance(kind, ObjectList):
            _copy_items(context, builder, kind, new, old)
        elif isinstance(kind, type(owner)):
            _copy(context, builder, kind, new, old)


def _copy_array(context: Any, builder: Any, kind: Any, new: Any, old: Any) -> None:
    target, source = (context.make_array(kind)(context, builder, array) for array in (new, old))
    shape = cgutils.unpack_tuple(builder, target.shape)
    with cgutils.loop_nest(builder, shape, WORD) as at:
        cells = [cgutils.get_item_pointer(context, builder, kind, a, at) for a in (target, source)]
        builder.store(builder.load(cells[1]), cells[0])


def _copy_items(context: Any, builder: Any, kind: Any, new: Any, old: Any) -> None:
    with cgutils.for_range(builder, length_of(builder, new)) as loop:
        rows = [row_of(builder, items, loop.index) for items in (new, old)]
        pair = [follow(builder, row) for row in rows]
        for_each_member(builder, kind.variant, rows[0], lambda m: _copy(context, builder, m, *pair))
