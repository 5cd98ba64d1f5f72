"""The generator as a user's code sees it: it checks parameters, and draws for whole arrays.

Numba's samplers take single numbers, and give nonsense or never return where NumPy raises.
"""

from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload_method, register_jitable, register_model

from gym_bandits.jit.numba.generator import GENERATOR, Generator


class CheckedGenerator(Generator):
    def __init__(self) -> None:
        types.Type.__init__(self, "CheckedPackedGenerator")


CHECKED_GENERATOR = CheckedGenerator()
register_model(CheckedGenerator)(models.OpaqueModel)


@intrinsic
def _plain(typing_context: Any, rng: Any) -> Any:
    return GENERATOR(rng), lambda context, builder, sig, args: args[0]


@register_jitable
def _beta(rng: Any, a: float, b: float) -> Any:
    if not (a > 0 and b > 0):
        raise ValueError("rng.beta needs a > 0 and b > 0.")
    return _plain(rng).beta(float(a), float(b))


@register_jitable
def _gamma(rng: Any, shape: float, scale: float) -> Any:
    if not (shape >= 0 and scale >= 0):
        raise ValueError("rng.gamma needs a shape and a scale of at least 0.")
    return _plain(rng).gamma(float(shape), float(scale))


@register_jitable
def _normal(rng: Any, loc: float, scale: float) -> Any:
    if scale < 0:
        raise ValueError("rng.normal needs a scale of at least 0.")
    return _plain(rng).normal(float(loc), float(scale))


@register_jitable
def _exponential(rng: Any, scale: float, unused: float) -> Any:
    if scale < 0:
        raise ValueError("rng.exponential needs a scale of at least 0.")
    return _plain(rng).exponential(float(scale))


def _drawing(draw: Any, first: Any, second: Any, size: Any) -> Any:
    """A function of (rng, first, second, size) that draws in the order that NumPy does."""

    @register_jitable
    def fill(rng: Any, first: Any, second: Any, draws: Any) -> Any:
        firsts, seconds = np.broadcast_to(first, draws.shape), np.broadcast_to(second, draws.shape)
        for at in np.ndindex(draws.shape):
            draws[at] = draw(rng, firsts[at], seconds[at])
        return draws

    if not cgutils.is_nonelike(size):
        return register_jitable(lambda rng, one, two, size: fill(rng, one, two, np.empty(size)))
    if isinstance(first, types.Array) or isinstance(second, types.Array):
        return register_jitable(lambda rng, one, two, size: fill(rng, one, two, 1.0 * one + two))
    return register_jitable(lambda rng, one, two, size: draw(rng, one, two))


@overload_method(CheckedGenerator, "beta", strict=False)
def _betas(rng: Any, a: Any, b: Any, size: Any = None) -> Any:
    draw = _drawing(_beta, a, b, size)
    return lambda rng, a, b, size=None: draw(rng, a, b, size)


@overload_method(CheckedGenerator, "gamma", strict=False)
def _gammas(rng: Any, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
    draw = _drawing(_gamma, shape, scale, size)
    return lambda rng, shape, scale=1.0, size=None: draw(rng, shape, scale, size)


@overload_method(CheckedGenerator, "normal", strict=False)
def _normals(rng: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    draw = _drawing(_normal, loc, scale, size)
    return lambda rng, loc=0.0, scale=1.0, size=None: draw(rng, loc, scale, size)


@overload_method(CheckedGenerator, "exponential", strict=False)
def _exponentials(rng: Any, scale: Any = 1.0, size: Any = None) -> Any:
    draw = _drawing(_exponential, scale, 0.0, size)
    return lambda rng, scale=1.0, size=None: draw(rng, scale, 0.0, size)


@overload_method(CheckedGenerator, "binomial", strict=False)
def _binomial(rng: Any, n: Any, p: Any, size: Any = None) -> Any:
    def draw(rng: Any, n: Any, p: Any, size: Any = None) -> Any:
        if n < 0 or not 0 <= p <= 1:
            raise ValueError("rng.binomial needs n >= 0 and p in [0, 1].")
        return _plain(rng).binomial(n, p, size)

    return draw
