"""Arrays that share memory, and memory aligned for vector operations."""

import ctypes
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

LINE = 8  # words in a cache line


class Constant(np.ndarray[Any, Any]):
    """A read-only array that copies of its owner share."""

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return constant, (np.asarray(self),)

    def __array_wrap__(self, result: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return result[()] if return_scalar else result


def constant(values: NDArray[Any]) -> NDArray[Any]:
    """Mark a table that never changes, so that no run or environment copies it."""
    view = np.ascontiguousarray(values).view(Constant)
    view.flags.writeable = False
    return view


class Span(NamedTuple):
    """A stretch of memory, and the arrays that lie in it."""

    start: int
    end: int
    arrays: list[NDArray[Any]]

    def bytes(self) -> NDArray[np.uint8]:
        """The memory itself. It is valid while the arrays live."""
        raw = (ctypes.c_uint8 * (self.end - self.start)).from_address(self.start)
        return np.ctypeslib.as_array(raw)


def spans_of(arrays: Iterable[NDArray[Any]]) -> list[Span]:
    """The arrays, grouped where they overlap, in the order given. A span starts on a word."""
    distinct = {id(array): array for array in arrays}
    spans: list[Span] = []
    for (start, end), key in sorted((byte_bounds(array), key) for key, array in distinct.items()):
        if spans and start < spans[-1].end:
            spans[-1] = spans[-1]._replace(end=max(end, spans[-1].end))
            spans[-1].arrays.append(distinct[key])
        else:
            spans.append(Span(start - start % 8, max(start, end), [distinct[key]]))
    order = {key: place for place, key in enumerate(distinct)}
    return sorted(spans, key=lambda span: min(order[id(array)] for array in span.arrays))


def whole_lines(words: int) -> int:
    return words + -words % LINE


def aligned_copies(image: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    rows = aligned_words(count * len(image)).reshape(count, -1)
    rows[:] = image
    return rows


def aligned_words(count: int) -> NDArray[np.int64]:
    """Zeros that start on a cache line, so that no vector operation straddles two."""
    spare = np.zeros(count + LINE, np.int64)
    start = -(spare.ctypes.data // 8) % LINE
    return spare[start : start + count]
