"""Teaching Numba our objects: each is a bare pointer to its block, with fields and methods."""

import functools
import inspect
from types import FunctionType
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, from_dtype, typeof
from numba.core import cgutils, errors, types
from numba.core.typing.templates import AttributeTemplate

from gym_bandits.jit.cache import version_of
from gym_bandits.jit.inspection import is_ours, users_members, users_methods, uses_in
from gym_bandits.jit.layout import Array, FieldType, Layout, Objects
from gym_bandits.jit.numba.functions import helper
from gym_bandits.jit.numba.generator import GENERATOR, WORD, word_at
from gym_bandits.jit.numba.lists import ObjectList
from gym_bandits.jit.numba.samplers import CHECKED_GENERATOR

_SCALARS: dict[Any, Any] = {bool: types.boolean, int: types.int64, float: types.float64}
_known: dict[str, "Object"] = {}


class Object(types.Type):
    """If it is `checked`, all its methods and its parts' check their indexing."""

    def __init__(self, layout: Layout, checked: bool) -> None:
        self.cls, self.size, self.checked = layout.cls, layout.size, checked
        self.version = f"{version_of(layout)}_{checked:d}"
        self.fields = {field.name: field for field in layout.fields}
        self.field_types: dict[str, Any] = {}
        super().__init__(f"{layout.cls.__name__}_{self.version}")

    def __reduce__(self) -> tuple[Any, ...]:
        return _object_named, (self.name,)

    def method(self, function: FunctionType) -> Any:
        return types.Dispatcher(helper(function, self.checked, self.cls, self.version))

    def type_of(self, name: str) -> Any:
        if name not in self.field_types:
            self.field_types[name] = numba_type(self.fields[name].kind, self.checked)
        return self.field_types[name]

    def member(self, name: str) -> Any:
        """The attribute of its class. For a `LazyMethod`, the method that it binds."""
        member = inspect.getattr_static(self.cls, name, None)
        return self.member(member.binds) if hasattr(member, "binds") else member


def may_disturb(layout: Layout) -> bool:
    """Whether it has a user's code that could put our arrays or indices in a wrong state.

    An index that only reads numbers cannot, so the scan of such a class keeps its full speed.
    """
    cls = layout.cls
    if is_ours(cls):
        return False
    numbers = {name for name, kind, _ in layout.fields if kind in _SCALARS}
    others = {name for name, _, _ in layout.fields} - numbers
    ours = {name for base in cls.__mro__ if is_ours(base) for name in vars(base)}
    replaced = {
        name for name, member in users_members(cls).items() if name[0] != "_" and callable(member)
    }
    return bool(
        not hasattr(cls, "_is_lazy")
        or replaced & ours - {"index"}
        or {name for name in others if name[0] != "_"} - {"counts", "sums", "means", "rng"}
        or any(
            use.assigns or (use.name in others | ours and use.name != "index")
            for use in uses_in(users_methods(cls, but=["__init__"]))
        )
    )


def _object_named(name: str) -> Object:
    return _known[name]


class Method(types.Callable):
    """A method with its object, which is all that it holds at run time."""

    def __init__(self, owner: Object, function: FunctionType) -> None:
        self.owner, self.target = owner, owner.method(function)
        super().__init__(f"{owner}.{function.__qualname__}")

    @property
    def key(self) -> Any:
        return self.owner, self.target

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        args = (self.owner, *map(types.unliteral, args))
        return self.target.get_call_type(context, args, kws).as_method()

    def get_call_signatures(self) -> Any:
        return (), True

    def get_impl_key(self, sig: Any) -> Any:
        return self.target.get_impl_key(sig)


extending.register_model(Object)(extending.models.OpaqueModel)
extending.register_model(Method)(extending.models.OpaqueModel)


def numba_type(kind: FieldType | None, checked: bool = False) -> Any:
    if isinstance(kind, Array):
        order = "C" if kind.contiguous else "A"
        return types.Array(from_dtype(kind.dtype), kind.ndim, order, readonly=kind.read_only)
    if isinstance(kind, Objects):
        return ObjectList(tuple(numba_type(layout, checked) for layout in kind.layouts))
    if kind is np.random.Generator:
        return CHECKED_GENERATOR if checked else GENERATOR
    if not isinstance(kind, Layout):
        return {**_SCALARS, None: types.none}[kind]
    made = Object(kind, checked or may_disturb(kind))
    return _known.setdefault(made.name, made)


@extending.unbox(Object)
def _unbox(typ: Object, address: Any, c: Any) -> Any:
    return extending.NativeValue(c.pyapi.long_as_voidptr(address))


@extending.infer_getattr
class _Attributes(AttributeTemplate):
    key = Object

    def generic_resolve(self, owner: Object, name: str) -> Any:
        if name in owner.fields:
            return owner.type_of(name)
        member = owner.member(name)
        if isinstance(member, FunctionType):
            return Method(owner, member)
        if hasattr(member, "fget"):
            return _getter(self.context, owner, member)[1].return_type
        if isinstance(member, bool | int | float):
            return typeof(member)
        raise errors.TypingError(
            f"{owner.cls.__name__}.{name} is not a number, a NumPy array of numbers, or a compiled "
            "object or list of them, that __init__ has set"
        )


def _getter(typing_context: Any, owner: Object, member: Any) -> tuple[Any, Any]:
    target = owner.method(member.fget)
    return target, target.get_call_type(typing_context, (owner,), {})


@extending.lower_getattr_generic(Object)
def _get(context: Any, builder: Any, owner: Object, base: Any, name: str) -> Any:
    if name not in owner.fields:
        member = owner.member(name)
        if isinstance(member, FunctionType):
            return base
        if hasattr(member, "fget"):
            getter = _getter(context.typing_context, owner, member)
            return context.get_function(*getter)(builder, [base])
        return context.get_constant(typeof(member), member)
    _, kind, word = owner.fields[name]
    cell = word_at(builder, base, word)
    if isinstance(kind, Array):
        return _array(context, builder, kind, cell)
    if isinstance(kind, Layout | Objects) or kind is np.random.Generator:
        return builder.bitcast(cell, cgutils.voidptr_t)
    if kind is float:
        return builder.load(builder.bitcast(cell, ir.DoubleType().as_pointer()))
    value = builder.load(cell)
    return builder.icmp_signed("!=", value, WORD(0)) if kind is bool else value


def _array(context: Any, builder: Any, kind: Array, cell: Any) -> Any:
    """An array over the block's memory. It has no owner, so it costs no reference counting."""
    count = 1 + kind.ndim * (1 if kind.contiguous else 2)
    header = [builder.load(word_at(builder, cell, i)) for i in range(count)]
    for load in header:  # every image is whole before any compiled code is given it
        load.set_metadata("invariant.load", builder.module.add_metadata([]))
    address, shape, strides = header[0], header[1 : 1 + kind.ndim], header[1 + kind.ndim :]
    model = context.data_model_manager[numba_type(kind)]
    pointer = context.get_value_type(model.get_type("data"))
    if kind.shared:
        data = builder.inttoptr(address, pointer)
    else:
        data = builder.gep(builder.bitcast(cell, cgutils.voidptr_t), [address])
    itemsize = WORD(kind.dtype.itemsize)
    if kind.contiguous:
        strides = [itemsize]
        for length in reversed(shape[1:]):
            strides.insert(0, builder.mul(strides[0], length))
    members = {
        "nitems": functools.reduce(builder.mul, shape),
        "itemsize": itemsize,
        "data": builder.bitcast(data, pointer),
        "shape": cgutils.pack_array(builder, shape),
        "strides": cgutils.pack_array(builder, strides),
    }
    array = ir.Constant(model.get_value_type(), None)  # `populate_array` would take more code
    for name, value in members.items():
        array = model.set(builder, array, value, name)
    return array


@extending.lower_setattr_generic(Object)
def _set(context: Any, builder: Any, sig: Any, args: Any, name: str) -> None:
    (owner, given), (base, value) = sig.args, args
    where = f"{owner.cls.__name__}.{name}"
    if name not in owner.fields:
        raise errors.TypingError(f"{where} changes, so it must be an attribute that __init__ sets")
    _, kind, word = owner.fields[name]
    cell = word_at(builder, base, word)
    if isinstance(kind, Array):
        # `self.array += x` ends by assigning the array to itself. Nothing else can be allowed.
        new = context.make_array(given)(context, builder, value)
        old = context.make_array(numba_type(kind))(
            context, builder, _array(context, builder, kind, cell)
        )
        moved = builder.icmp_unsigned("!=", new.data, old.data)
        for axis in range(kind.ndim):
            for ours, theirs in ((old.shape, new.shape), (old.strides, new.strides)):
                sizes = (builder.extract_value(each, axis) for each in (ours, theirs))
                moved = builder.or_(moved, builder.icmp_signed("!=", *sizes))
        with cgutils.if_unlikely(builder, moved):
            remedy = f"Compiled code cannot replace {where}; write self.{name}[:] = ... instead."
            context.call_conv.return_user_exc(builder, ValueError, (remedy,))
        return
    if kind not in _SCALARS:
        raise errors.TypingError(f"compiled code cannot replace {where}")
    widths = [types.Boolean, types.Integer, types.Float][: list(_SCALARS).index(kind) + 1]
    if not isinstance(given, tuple(widths)):
        raise errors.TypingError(
            f"{where} starts as {kind.__name__}, which cannot hold a {given}; "
            "start it as a float, such as 0.0"
        )
    value = context.cast(builder, value, given, types.float64 if kind is float else types.int64)
    builder.store(value, builder.bitcast(cell, value.type.as_pointer()))
