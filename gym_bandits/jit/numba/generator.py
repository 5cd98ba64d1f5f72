"""NumPy's SFC64 generator, with its state in an object's block.

Our generator type derives from Numba's, so Numba's ports of NumPy's samplers serve it unchanged.
Only the source of bits differs: it is inlined instead of called.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.np.random import distributions, generator_core, random_methods

from gym_bandits.jit import primitives

WORD = ir.IntType(64)
_INLINED = {"forceinline": True}


class Generator(types.NumPyRandomGeneratorType):
    def __init__(self) -> None:
        types.Type.__init__(self, "PackedGenerator")


class Bits(types.Type):
    def __init__(self) -> None:
        super().__init__("PackedBits")


GENERATOR, BITS = Generator(), Bits()
extending.register_model(Generator)(extending.models.OpaqueModel)
extending.register_model(Bits)(extending.models.OpaqueModel)


def word_at(builder: Any, base: Any, index: int) -> Any:
    return builder.gep(builder.bitcast(base, WORD.as_pointer()), [WORD(index)], inbounds=True)


def _step(builder: Any, a: Any, b: Any, c: Any, counter: Any) -> tuple[Any, list[Any]]:
    """One step of Chris Doty-Humphrey's SFC64: the output, and the next state."""
    output = builder.add(builder.add(a, b), counter)
    rotated = builder.or_(builder.shl(c, WORD(24)), builder.lshr(c, WORD(40)))
    return output, [
        builder.xor(b, builder.lshr(b, WORD(11))),
        builder.add(c, builder.shl(c, WORD(3))),
        builder.add(rotated, output),
        builder.add(counter, WORD(1)),
    ]


def _store(builder: Any, base: Any, words: list[Any]) -> None:
    for index, word in enumerate(words):
        builder.store(word, word_at(builder, base, index))


def _draw(builder: Any, base: Any) -> Any:
    output, state = _step(builder, *(builder.load(word_at(builder, base, i)) for i in range(4)))
    _store(builder, base, state)
    return output


@extending.intrinsic
def bits_of(typing_context: Any, rng: Any) -> Any:
    return BITS(rng), lambda context, builder, sig, args: args[0]


@extending.intrinsic
def _uint64(typing_context: Any, bits: Any) -> Any:
    return types.uint64(bits), lambda context, builder, sig, args: _draw(builder, args[0])


@extending.intrinsic
def _double(typing_context: Any, bits: Any) -> Any:
    def lower(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        top = builder.sitofp(builder.lshr(_draw(builder, args[0]), WORD(11)), ir.DoubleType())
        return builder.fmul(top, ir.DoubleType()(2.0**-53))

    return types.float64(bits), lower


@extending.intrinsic
def _uint32(typing_context: Any, bits: Any) -> Any:
    def lower(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        held, spare = word_at(builder, args[0], 4), word_at(builder, args[0], 5)
        result = cgutils.alloca_once_value(builder, builder.load(spare))
        empty = builder.icmp_unsigned("==", builder.load(held), WORD(0))
        with builder.if_then(empty):
            output = _draw(builder, args[0])
            builder.store(output, result)
            builder.store(builder.lshr(output, WORD(32)), spare)
        builder.store(builder.zext(empty, WORD), held)
        return builder.trunc(builder.load(result), ir.IntType(32))

    return types.uint32(bits), lower


@extending.intrinsic
def reseed(typing_context: Any, rng: Any, seed: Any, role: Any, part: Any) -> Any:
    def lower(context: Any, builder: Any, sig: Any, args: Any) -> None:
        state = [*args[1:], WORD(1)]
        for _ in range(primitives.SFC64_WARM_UP):
            _, state = _step(builder, *state)
        _store(builder, args[0], [*state, WORD(0), WORD(0)])

    return types.none(rng, types.int64, types.int64, types.int64), lower


def _supply(function: Any, source: Any) -> None:
    @extending.overload(function, jit_options=_INLINED, strict=False)
    def compiled_version(bitgen: Any) -> Any:
        return (lambda bitgen: source(bitgen)) if bitgen == BITS else None


_supply(generator_core.next_uint64, _uint64)
_supply(generator_core.next_uint32, _uint32)
_supply(generator_core.next_double, _double)
# What these methods come to when they are given no arguments. Calling it directly compiles sooner.
PLAIN_DRAWS = {
    "random": _double,
    "standard_exponential": distributions.random_standard_exponential,
    "standard_normal": distributions.random_standard_normal,
}


@extending.overload_attribute(Generator, "bit_generator", jit_options=_INLINED, strict=False)
def _bit_generator(rng: Any) -> Any:
    return lambda rng: bits_of(rng)


@extending.overload_method(Generator, "integers", strict=False)
def _integers(rng: Any, low: Any, high: Any = None) -> Any:
    """Numba's own insists on both ends."""
    if cgutils.is_nonelike(high):
        return lambda rng, low, high=None: rng.integers(0, low)

    def between(rng: Any, low: Any, high: Any = None) -> Any:
        if not 0 < high - low < 2**32:
            raise ValueError("rng.integers needs 0 < high - low < 2**32")
        if high - low == 1:
            return np.int64(low)
        largest = np.uint32(high - low - 1)
        return low + np.int64(random_methods.buffered_bounded_lemire_uint32(bits_of(rng), largest))

    return between
