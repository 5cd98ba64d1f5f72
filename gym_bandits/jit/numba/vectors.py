"""LLVM's vectors, and the compiled versions of the matrix operations in `jit.primitives`."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from gym_bandits.jit.numba.generator import WORD
from gym_bandits.jit.primitives import BLOCK, WIDTH

_BLOCK = ir.VectorType(ir.DoubleType(), BLOCK)
_POINTER, _ZEROS = _BLOCK.as_pointer(), ir.Constant(_BLOCK, None)


def call(builder: Any, name: str, *args: Any) -> Any:
    """An LLVM intrinsic whose result has the type of its first argument."""
    signature = ir.FunctionType(args[0].type, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def hint_loop(back_edge: Any, *hints: list[Any]) -> None:
    module = back_edge.module
    nodes = [*map(module.add_metadata, hints)]
    loop = ir.MDValue(module, nodes, name=str(len(module.metadata)))
    loop.operands = (loop, *nodes)  # a loop's description starts with itself
    back_edge.set_metadata("llvm.loop", loop)


def shuffle(builder: Any, vector: Any, places: list[int], second: Any = None) -> Any:
    order = ir.Constant(ir.VectorType(ir.IntType(32), len(places)), places)
    return builder.shuffle_vector(vector, vector if second is None else second, order)


def spread(builder: Any, value: Any, width: int = WIDTH) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, width), ir.Undefined)
    return shuffle(builder, builder.insert_element(empty, value, WORD(0)), [0] * width)


def stretch(context: Any, builder: Any, kind: Any, array: Any, start: Any, count: Any) -> Any:
    """The address of `count` items from `start` on."""
    array = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for end in (start, count, builder.add(start, count)):
            cgutils.do_boundscheck(context, builder, end, builder.add(array.nitems, WORD(1)))
    return builder.gep(array.data, [start])


def _load(builder: Any, address: Any, place: Any) -> Any:
    return builder.load(builder.bitcast(builder.gep(address, [place]), _POINTER), align=8)


def _store(builder: Any, block: Any, address: Any, place: Any) -> None:
    builder.store(block, builder.bitcast(builder.gep(address, [place]), _POINTER), align=8)


def _sums(builder: Any, vectors: list[Any]) -> Any:
    """The sum of each of BLOCK vectors, as one vector. Each step halves all the sums' terms."""
    while (half := len(vectors) // 2) > 0:
        lows = [place for place in range(2 * BLOCK) if not place & half]
        vectors = [
            builder.fadd(*(shuffle(builder, one, [p + h for p in lows], other) for h in (0, half)))
            for one, other in zip(vectors[::2], vectors[1::2], strict=True)
        ]
    return vectors[0]


@intrinsic
def row_products(
    typing_context: Any, matrix: Any, rows: Any, vector: Any, start: Any, out: Any, to: Any
) -> Any:
    def lower(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        first, stride, step, length = cgutils.unpack_tuple(builder, args[1])
        blocks = builder.udiv(length, WORD(BLOCK))
        last = builder.mul(stride, WORD(BLOCK - 1)), builder.mul(step, builder.sub(blocks, WORD(1)))
        span = builder.add(builder.add(*last), WORD(BLOCK))
        cells = stretch(context, builder, matrix, args[0], first, span)
        values = stretch(context, builder, vector, args[2], args[3], length)

        def terms(block: Any) -> list[Any]:
            x = _load(builder, values, builder.mul(block, WORD(BLOCK)))
            top = builder.gep(cells, [builder.mul(block, step)])
            places = (builder.mul(stride, WORD(row)) for row in range(BLOCK))
            return [builder.fmul(_load(builder, top, place), x) for place in places]

        totals = [cgutils.alloca_once_value(builder, term) for term in terms(WORD(0))]
        with cgutils.for_range(builder, blocks, start=WORD(1)) as loop:
            for total, term in zip(totals, terms(loop.index), strict=True):
                builder.store(builder.fadd(builder.load(total), term), total)
        products = _sums(builder, [builder.load(total) for total in totals])
        target = stretch(context, builder, out, args[4], args[5], WORD(BLOCK))
        _store(builder, products, target, WORD(0))
        squares = builder.fmul(products, products)
        while (half := squares.type.count // 2) > 0:
            halves = (shuffle(builder, squares, [*range(at, at + half)]) for at in (0, half))
            squares = builder.fadd(*halves)
        return builder.extract_element(squares, WORD(0))

    whole = types.int64
    return types.float64(matrix, types.UniTuple(whole, 4), vector, whole, out, whole), lower


@intrinsic
def sweep_rows(
    typing_context: Any,
    tiles: Any,
    start: Any,
    first: Any,
    whitened: Any,
    weight: Any,
    total: Any,
    sums: Any,
) -> Any:
    def lower(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        end = builder.add(args[2], WORD(BLOCK))
        cells = stretch(context, builder, tiles, args[0], args[1], builder.mul(end, WORD(BLOCK)))
        f = _load(builder, stretch(context, builder, whitened, args[3], WORD(0), end), args[2])
        running = stretch(context, builder, sums, args[6], WORD(0), end)
        weighted = builder.fmul(spread(builder, args[4], BLOCK), f)
        steps, after, total = builder.fmul(weighted, f), _ZEROS, args[5]
        for row in range(BLOCK):
            total = builder.fadd(total, builder.extract_element(steps, WORD(row)))
            after = builder.insert_element(after, total, WORD(row))
        before = shuffle(
            builder, after, [BLOCK, *range(BLOCK - 1)], spread(builder, args[5], BLOCK)
        )
        root = call(builder, f"llvm.sqrt.v{BLOCK}f64", builder.fmul(before, after))
        factors = builder.fdiv(before, root), builder.fdiv(weighted, root), f
        by_row = [[shuffle(builder, v, [row] * BLOCK) for v in factors] for row in range(BLOCK)]
        _store(builder, _ZEROS, running, args[2])
        with cgutils.for_range_slice(builder, WORD(0), end, WORD(BLOCK)) as (column, _):
            tile = builder.gep(cells, [builder.mul(column, WORD(BLOCK))])
            above = _load(builder, running, column)
            for row, (keep, mix, own) in enumerate(by_row):
                old = _load(builder, tile, WORD(BLOCK * row))
                new = builder.fsub(builder.fmul(keep, old), builder.fmul(mix, above))
                _store(builder, new, tile, WORD(BLOCK * row))
                above = builder.fadd(above, builder.fmul(own, old))
            _store(builder, above, running, column)
        return total

    whole, real = types.int64, types.float64
    return real(tiles, whole, whole, whitened, real, real, sums), lower
