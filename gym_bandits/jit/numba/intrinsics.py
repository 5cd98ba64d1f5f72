"""The compiled versions of `jit.primitives`, in portable LLVM."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from gym_bandits.jit import primitives
from gym_bandits.jit.numba.generator import reseed
from gym_bandits.jit.numba.resetting import copy_state
from gym_bandits.jit.numba.vectors import (
    call,
    hint_loop,
    row_products,
    shuffle,
    spread,
    stretch,
    sweep_rows,
)
from gym_bandits.jit.primitives import WIDTH

BIT, MASK, WORD, DOUBLE = ir.IntType(1), ir.IntType(WIDTH), ir.IntType(64), ir.DoubleType()
DOUBLES = ir.VectorType(DOUBLE, WIDTH)
_PLACES = ir.Constant(ir.VectorType(WORD, WIDTH), list(range(WIDTH)))


def _count(builder: Any, flags: Any) -> Any:
    return call(builder, "llvm.ctpop.i64", builder.zext(builder.bitcast(flags, MASK), WORD))


def _doubles_at(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    cell = stretch(context, builder, kind, array, start, WORD(WIDTH))
    return builder.bitcast(cell, DOUBLES.as_pointer())


@intrinsic
def _move(typing_context: Any, source: Any, start: Any, target: Any, to: Any, count: Any) -> Any:
    def lower(context: Any, builder: Any, sig: Any, args: Any) -> None:
        origin = stretch(context, builder, source, args[0], args[1], args[4])
        goal = stretch(context, builder, target, args[2], args[3], args[4])
        cgutils.raw_memmove(builder, goal, origin, args[4], WORD(source.dtype.bitwidth // 8))

    return types.none(source, types.int64, target, types.int64, types.int64), lower


@intrinsic
def _are_identical(typing_context: Any, one: Any, other: Any) -> Any:
    def lower(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        count = context.make_array(one)(context, builder, args[0]).nitems
        starts = (
            stretch(context, builder, *array, WORD(0), count)
            for array in zip(sig.args, args, strict=True)
        )
        size = builder.mul(count, WORD(one.dtype.bitwidth // 8))
        given = [*(builder.bitcast(start, cgutils.voidptr_t) for start in starts), size]
        signature = ir.FunctionType(ir.IntType(32), [value.type for value in given])
        memcmp = cgutils.get_or_insert_function(builder.module, signature, "memcmp")
        return cgutils.is_scalar_zero(builder, builder.call(memcmp, given))

    return types.boolean(one, other), lower


@intrinsic
def _square(typing_context: Any, x: Any) -> Any:
    def lower(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.fmul(args[0], args[0])

    return types.float64(types.float64), lower


@intrinsic
def _unlikely(typing_context: Any, condition: Any) -> Any:
    def lower(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return call(builder, "llvm.expect.i1", args[0], BIT(0))

    return types.boolean(types.boolean), lower


@intrinsic
def _at_offset(typing_context: Any, obj: Any, words: Any) -> Any:
    def lower(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.gep(args[0], [builder.mul(args[1], WORD(8))])

    return obj(obj, types.int64), lower


@intrinsic
def _count_at_most(typing_context: Any, values: Any, start: Any, limit: Any) -> Any:
    def lower(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        row = builder.load(_doubles_at(context, builder, values, *args[:2]), align=8)
        return _count(builder, builder.fcmp_ordered("<=", row, spread(builder, args[2])))

    return types.int64(values, types.int64, types.float64), lower


@intrinsic
def _add_after(typing_context: Any, values: Any, start: Any, place: Any, amount: Any) -> Any:
    def lower(context: Any, builder: Any, sig: Any, args: Any) -> None:
        address = _doubles_at(context, builder, values, *args[:2])
        after = builder.icmp_signed(">", _PLACES, spread(builder, args[2]))
        row = builder.load(address, align=8)
        added = builder.fadd(row, spread(builder, args[3]))
        builder.store(builder.select(after, added, row), address, align=8)

    return types.none(values, types.int64, types.int64, types.float64), lower


@intrinsic
def _top_of(typing_context: Any, score: Any, start: Any, count: Any, argument: Any) -> Any:
    scoring = score.get_call_type(typing_context, (types.int64, types.float64), {})

    def lower(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        owner, start, count, argument = args
        # Telling LLVM that the object may be read early, and that no i is negative, lets it use
        # plain vector loads. `score` must be the calling function's first argument.
        readable = context.call_conv.get_arguments(builder.function)[0].attributes
        readable.dereferenceable, readable.align = 8 * score.owner.size, 8
        context.active_code_library.optimises_alone = True
        start = builder.and_(start, WORD(2**31 - 1))
        scores = cgutils.alloca_once(builder, DOUBLES)
        with cgutils.for_range(builder, WORD(WIDTH)) as loop:
            value = cgutils.alloca_once_value(builder, DOUBLE(-np.inf))
            with builder.if_then(builder.icmp_signed("<", loop.index, count)):
                given = [owner, builder.add(start, loop.index), argument]
                result = context.get_function(score, scoring)(builder, given)
                builder.store(
                    context.cast(builder, result, scoring.return_type, types.float64), value
                )
            cell = builder.gep(builder.bitcast(scores, DOUBLE.as_pointer()), [loop.index])
            builder.store(builder.load(value), cell)
            latch = builder.block
        # LLVM would unroll it. Naming a vector width would make it print a remark when it cannot.
        twice = ["llvm.loop.interleave.count", ir.IntType(32)(2)]
        hint_loop(latch.terminator, twice, ["llvm.loop.unroll.disable"])
        top = row = builder.load(scores)
        while (half := top.type.count // 2) > 0:
            low, high = (shuffle(builder, top, [*range(at, at + half)]) for at in (0, half))
            top = builder.select(builder.fcmp_ordered(">", low, high), low, high)
        top = builder.extract_element(top, WORD(0))
        reach = builder.fcmp_ordered("==", row, spread(builder, top))
        unused = builder.sub(WORD(64), call(builder, "llvm.smin.i64", count, WORD(WIDTH)))
        mask = builder.and_(
            builder.zext(builder.bitcast(reach, MASK), WORD), builder.lshr(WORD(-1), unused)
        )
        invalid = builder.bitcast(builder.fcmp_unordered("uno", row, row), MASK)
        with cgutils.if_unlikely(builder, builder.icmp_unsigned("!=", invalid, MASK(0))):
            context.call_conv.return_user_exc(builder, ValueError, (primitives.NAN_INDEX,))
        tied = call(builder, "llvm.ctpop.i64", mask)
        return context.make_tuple(builder, sig.return_type, [top, tied, mask])

    result = types.Tuple([types.float64, types.int64, types.int64])
    return result(score, types.int64, types.int64, types.float64), lower


@intrinsic
def _nth_bit(typing_context: Any, mask: Any, n: Any) -> Any:
    def lower(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        mask, n = (spread(builder, builder.trunc(arg, MASK)) for arg in args)
        prefixes = ir.Constant(mask.type, [(2 << place) - 1 for place in range(WIDTH)])
        seen = call(builder, f"llvm.ctpop.v{WIDTH}i{WIDTH}", builder.and_(mask, prefixes))
        first = call(builder, "llvm.cttz.i64", args[0], BIT(0))
        later = _count(builder, builder.icmp_unsigned("<=", seen, n))
        return builder.select(builder.icmp_signed("==", args[1], WORD(0)), first, later)

    return types.int64(types.int64, types.int64), lower


INTRINSICS: dict[Any, Any] = {
    primitives.add_after: _add_after,
    primitives.are_identical: _are_identical,
    primitives.copy_state: copy_state,
    primitives.count_at_most: _count_at_most,
    primitives.move: _move,
    primitives.nth_bit: _nth_bit,
    primitives.unlikely: _unlikely,
    primitives.reseed: reseed,
    primitives.row_products: row_products,
    primitives.square: _square,
    primitives.sweep_rows: sweep_rows,
    primitives.at_offset: _at_offset,
    primitives.top_of: _top_of,
}
