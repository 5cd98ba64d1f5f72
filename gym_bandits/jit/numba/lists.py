"""Lists of compiled objects, which may be of several classes.

An item of a mixed list is a `Variant`: a pointer to its row in the list's table. Each use of it
branches on the row's tag.
"""

import operator
from collections.abc import Callable
from typing import Any

from numba import extending
from numba.core import cgutils, errors, types, typing
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global

from gym_bandits.jit.numba.generator import WORD, word_at


class Variant(types.Type):
    def __init__(self, members: tuple[Any, ...]) -> None:
        self.members = members
        super().__init__(f"OneOf({', '.join(map(str, members))})")


class VariantMethod(types.Callable):
    def __init__(self, owner: Variant, method: str) -> None:
        self.owner, self.method = owner, method
        super().__init__(f"{owner}.{method}")

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        methods = (context.resolve_getattr(member, self.method) for member in self.owner.members)
        found = [method.get_call_type(context, args, kws) for method in methods]
        if not found:  # the list is empty, so the call is never made
            return typing.signature(types.none, *args, recvr=self)
        result = context.unify_types(*(each.return_type for each in found))
        if result is None or any(each.args != found[0].args for each in found):
            raise errors.TypingError(f"the list's items differ in the form of {self.method}()")
        return found[0].replace(return_type=result, recvr=self)

    def get_call_signatures(self) -> Any:
        return (), True

    def get_impl_key(self, sig: Any) -> Any:
        return VariantMethod


class ObjectList(types.IterableType):
    """A pointer to the field that holds the distance to the table, and its length."""

    def __init__(self, members: tuple[Any, ...]) -> None:
        self.variant = Variant(members)
        self.item = members[0] if len(members) == 1 else self.variant
        super().__init__(f"ListOf({self.variant})")

    @property
    def iterator_type(self) -> Any:
        return ListIterator(self)


class ListIterator(types.SimpleIteratorType):
    def __init__(self, items: ObjectList) -> None:
        self.items = items
        super().__init__(f"iter({items})", items.item)


for _type in (Variant, VariantMethod, ObjectList):
    extending.register_model(_type)(extending.models.OpaqueModel)


@extending.register_model(ListIterator)
class _IteratorModel(extending.models.StructModel):
    def __init__(self, manager: Any, kind: ListIterator) -> None:
        members = [("items", kind.items), ("place", types.EphemeralPointer(types.int64))]
        super().__init__(manager, kind, members)


def length_of(builder: Any, items: Any) -> Any:
    return builder.load(word_at(builder, items, 1))


def follow(builder: Any, cell: Any, more: Any = None) -> Any:
    """The address that lies as many words on as the cell says."""
    first = word_at(builder, cell, 0)
    distance = builder.load(first) if more is None else builder.add(builder.load(first), more)
    return builder.bitcast(builder.gep(first, [distance]), cgutils.voidptr_t)


def row_of(builder: Any, items: Any, place: Any) -> Any:
    return follow(builder, items, builder.mul(place, WORD(2)))


def _item(builder: Any, kind: ObjectList, items: Any, place: Any) -> Any:
    row = row_of(builder, items, place)
    return row if kind.item is kind.variant else follow(builder, row)


def for_each_member(builder: Any, variant: Variant, row: Any, act: Callable[[Any], None]) -> None:
    """Call `act` with each type that the row may hold, in a branch that is taken if it does."""
    tag = builder.load(word_at(builder, row, 1))
    for place, member in enumerate(variant.members):
        with builder.if_then(builder.icmp_signed("==", tag, WORD(place))):
            act(member)


def _branch(
    context: Any, builder: Any, variant: Variant, row: Any, kind: Any, value_for: Any
) -> Any:
    result = cgutils.alloca_once(builder, context.get_value_type(kind), zfill=True)

    def store(member: Any) -> None:
        value, own_kind = value_for(member, follow(builder, row))
        builder.store(context.cast(builder, value, own_kind, kind), result)

    for_each_member(builder, variant, row, store)
    return builder.load(result)


@extending.infer_getattr
class _Attributes(AttributeTemplate):
    key = Variant

    def generic_resolve(self, owner: Variant, name: str) -> Any:
        kinds = [self.context.resolve_getattr(member, name) for member in owner.members]
        if all(isinstance(kind, types.Callable) for kind in kinds):
            return VariantMethod(owner, name)
        if (common := self.context.unify_types(*kinds)) is None:
            raise errors.TypingError(f"the list's items hold different kinds of thing in {name}")
        return common


@extending.lower_getattr_generic(Variant)
def _get(context: Any, builder: Any, owner: Variant, row: Any, name: str) -> Any:
    resolve = context.typing_context.resolve_getattr
    if isinstance(common := resolve(owner, name), VariantMethod):
        return row

    def value_for(member: Any, base: Any) -> tuple[Any, Any]:
        value = context.get_getattr(member, name)(context, builder, member, base, name)
        return value, resolve(member, name)

    return _branch(context, builder, owner, row, common, value_for)


@extending.lower_builtin(VariantMethod, VariantMethod, types.VarArg(types.Any))
def _call(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    called = sig.args[0]

    def value_for(member: Any, base: Any) -> tuple[Any, Any]:
        method = context.typing_context.resolve_getattr(member, called.method)
        own = method.get_call_type(context.typing_context, sig.args[1:], {})
        return context.get_function(method, own)(builder, [base, *args[1:]]), own.return_type

    return _branch(context, builder, called.owner, args[0], sig.return_type, value_for)


@infer_global(len)
class _Length(AbstractTemplate):
    def generic(self, args: Any, kws: Any) -> Any:
        return types.int64(*args) if args and isinstance(args[0], ObjectList) else None


@extending.lower_builtin(len, ObjectList)
def _length(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return length_of(builder, args[0])


@infer_global(operator.getitem)
class _GetItem(AbstractTemplate):
    def generic(self, args: Any, kws: Any) -> Any:
        fits = isinstance(args[0], ObjectList) and isinstance(args[1], types.Integer)
        return typing.signature(args[0].item, args[0], types.int64) if fits else None


@extending.lower_builtin(operator.getitem, ObjectList, types.Integer)
def _get_item(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    (items, place), length = args, length_of(builder, args[0])
    place = builder.select(cgutils.is_neg_int(builder, place), builder.add(place, length), place)
    with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", place, length)):
        context.call_conv.return_user_exc(builder, IndexError, ("list index out of range",))
    return _item(builder, sig.args[0], items, place)


@extending.lower_builtin("getiter", ObjectList)
def _iterate(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    iterator = context.make_helper(builder, sig.return_type)
    iterator.items, iterator.place = args[0], cgutils.alloca_once_value(builder, WORD(0))
    return iterator._getvalue()


@extending.lower_builtin("iternext", ListIterator)
@iternext_impl(RefType.UNTRACKED)
def _next(context: Any, builder: Any, sig: Any, args: Any, result: Any) -> None:
    iterator = context.make_helper(builder, sig.args[0], args[0])
    place = builder.load(iterator.place)
    is_valid = builder.icmp_signed("<", place, length_of(builder, iterator.items))
    result.set_valid(is_valid)
    with builder.if_then(is_valid):
        result.yield_(_item(builder, sig.args[0].items, iterator.items, place))
        builder.store(builder.add(place, WORD(1)), iterator.place)
