"""The types of an object's attributes, and their places in the block that compiled code reads."""

from typing import Any, NamedTuple

import numpy as np

from gym_bandits.jit.inspection import is_ours
from gym_bandits.jit.memory import Constant

PACKED_REF = "_packed_ref"  # the attribute through which a packed object finds its block
RNG_WORDS = 6  # SFC64's four, and NumPy's buffered half of an output
_DTYPES = frozenset(map(np.dtype, "? i1 i2 i4 i8 u1 u2 u4 u8 f4 f8".split()))  # noqa: SIM905


class Array(NamedTuple):
    """Stored as the data's address, the shape and, unless it is contiguous, the strides.

    The address is relative to the field, unless the array is a constant that copies share.
    """

    dtype: np.dtype[Any]
    ndim: int
    shared: bool = False
    read_only: bool = False
    contiguous: bool = True


class Objects(NamedTuple):
    """A list of compiled objects, stored as the distance to a table and the table's length.

    A row of the table holds the distance to an object, and the place of its layout in `layouts`.
    """

    layouts: tuple["Layout", ...]


class Field(NamedTuple):
    name: str
    kind: "FieldType"
    word: int


class Layout(NamedTuple):
    """All that compiled code depends on: a class and its attributes' types, never their sizes."""

    cls: type
    fields: tuple[Field, ...]
    size: int

    def with_parts(self) -> list["Layout"]:
        """This layout, and those of all the objects inside it."""
        found = [self]
        for _, kind, _ in self.fields:
            for part in kind.layouts if isinstance(kind, Objects) else [kind]:
                found += part.with_parts() if isinstance(part, Layout) else []
        return found


FieldType = type | Array | Objects | Layout  # the type is bool, int, float or np.random.Generator


def is_marked(value: object) -> bool:
    """Whether its own class has `@compiled`."""
    return "_compiled" in vars(type(value)) and vars(type(value))["_compiled"]


def field_type_of(value: object) -> FieldType | None:
    """How compiled code holds the value; None if it cannot, and the value stays Python's."""
    if isinstance(value, bool | np.bool_):
        return bool
    if isinstance(value, int | np.integer):
        return int if -(2**63) <= value < 2**63 else None
    if isinstance(value, float | np.floating):
        return float
    if isinstance(value, np.ndarray):
        return _array_kind(value)
    if isinstance(value, np.random.Generator) and isinstance(value.bit_generator, np.random.SFC64):
        return np.random.Generator
    if (type(value) is tuple or (type(value) is list and value)) and all(map(is_marked, value)):
        return Objects(tuple(dict.fromkeys(map(layout_of, value))))
    return layout_of(value) if is_marked(value) else None


def _array_kind(array: Any) -> Array | None:
    plain = type(array) in (np.ndarray, np.memmap, Constant)  # a masked array has its own rules
    if not (plain and array.dtype in _DTYPES and array.ndim and array.flags.aligned):
        return None
    read_only = not array.flags.writeable
    shared = read_only and type(array) is not np.ndarray
    return Array(array.dtype, array.ndim, shared, read_only, array.flags.c_contiguous)


def layout_of(obj: object) -> Layout:
    if ref := vars(obj).get(PACKED_REF):
        layout: Layout = ref.layout
        return layout
    fields, size, ours = [], 0, is_ours(type(obj))
    for name, value in sorted(vars(obj).items()):
        kind = field_type_of(value)
        if ours and isinstance(kind, Array) and kind.read_only != kind.shared:
            kind = kind._replace(read_only=False)  # it is closed to Python only
        if kind is not None:
            fields.append(Field(name, kind, size))
            size += _words_of(kind)
    return Layout(type(obj), tuple(fields), size)


def _words_of(kind: FieldType) -> int:
    if isinstance(kind, Layout):
        return kind.size
    if isinstance(kind, Array):
        return 1 + kind.ndim * (1 if kind.contiguous else 2)
    return 2 if isinstance(kind, Objects) else RNG_WORDS if kind is np.random.Generator else 1
