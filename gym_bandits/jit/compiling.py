"""Opting a class in to compilation, and calling its compiled methods. Loads Numba only on use."""

import copy
import dataclasses
import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np

from gym_bandits.errors import InputError, warn_once
from gym_bandits.jit.block import Block, packed, unpack
from gym_bandits.jit.cache import EntryPoint
from gym_bandits.jit.copying import Copyable, reachable
from gym_bandits.jit.inspection import is_ours
from gym_bandits.jit.layout import (
    PACKED_REF,
    FieldType,
    field_type_of,
    is_marked,
    layout_of,
)
from gym_bandits.jit.memory import Constant
from gym_bandits.jit.native import can_compile, native
from gym_bandits.jit.warm_up import WarmingMethod, allowance_for, can_warm_up

Class = TypeVar("Class", bound=type)
State = TypeVar("State")
RUNS_AS = "_runs_as"  # an attribute that, once that is settled, holds "python" or "compiled"
_NUMBERS = (int, np.integer, np.floating, np.bool_)
_DATA = (int, float, str, np.ndarray)


def compiled(cls: Class) -> Class:
    """Run this class's methods as machine code. Subclasses opt in for themselves.

    `__init__` stays Python. The other methods may use the numbers, NumPy arrays and compiled
    objects that it stored on `self`, class constants, `self.rng`, `super()`, plain functions, and
    the parts of `math` and NumPy that Numba supports.
    """
    hooks = {"__getattr__": _read, "__setattr__": watched_setattr}
    if not cls.__dictoffset__:
        raise InputError(f"{cls.__name__} has __slots__. Remove them, or remove @compiled.")
    for name in () if dataclasses.is_dataclass(cls) else (*hooks, "__getattribute__"):
        if getattr(cls, name, None) not in (hooks.get(name), getattr(object, name, None)):
            raise InputError(
                f"Compiled code would skip {cls.__name__}.{name}. Remove it, or remove @compiled."
            )
    own = {} if issubclass(cls, Copyable) else {"__reduce_ex__": Copyable.__reduce_ex__}
    for name, value in {"_compiled": True, **hooks, **own}.items():
        setattr(cls, name, value)
    return cls


def _read(self: object, name: str) -> Any:
    ref = vars(self).get(PACKED_REF)
    if ref is None or name not in ref.cells:
        return object.__getattribute__(self, name)
    if ref.cells[name][0] is np.random.Generator:
        # NumPy must own the state while Python draws from it.
        ref.block.release()
        return vars(self)[name]
    return ref.read(name)


def watched_setattr(self: Any, name: str, value: Any) -> None:
    """Assign in the block if there is one. The object may vet what a user's code assigns."""
    if name[0] != "_" and hasattr(type(self), "_vet_assignment"):
        caller = sys._getframe(1).f_globals.get("__name__", "")
        if not caller.startswith("gym_bandits."):
            value = self._vet_assignment(name, value)
            if callable(value) and is_ours(type(self)):
                unpack(self)
    state = self.__dict__
    if PACKED_REF in state:
        ref, kind = state[PACKED_REF], field_type_of(value)
        is_size = name in ("n_arms", "horizon")
        if kind in (bool, int, float) and ref.cells.get(name, (None,))[0] is kind and not is_size:
            return ref.write(name, value)  # type: ignore[no-any-return]
        ref.block.release()  # and so it is checked again before its next call
    elif type(value) is not type(state.get(name)) and isinstance(value, _NUMBERS):
        value = _as_in_block(value, state.get(name)) if is_ours(type(self)) else value
    object.__setattr__(self, name, value)


def _as_in_block(number: Any, old: Any) -> Any:
    """Our classes must keep their attributes' types while they run as Python."""
    if type(old) is float:
        return float(number)
    return number.item() if isinstance(number, np.generic) else number


def _parts(obj: object) -> Iterator[tuple[str, object]]:
    """The attributes, and the items of lists, that compiled code would call."""
    objects = [item for item in vars(obj).items() if not isinstance(item[1], _DATA)]
    for name, value in sorted(objects, key=lambda item: item[0][0] == "_"):
        listed = type(value) in (list, tuple) and any(hasattr(v, "_compiled") for v in value[:100])
        for item in value if listed else [value]:
            if listed or hasattr(type(item), "_compiled") or hasattr(type(item), "observe"):
                yield name, item


def obstacle(obj: object, holders: tuple[int, ...] = ()) -> str | None:
    """Why the object must run as Python, or None if it need not."""
    cls = type(obj)
    if not is_marked(obj):
        return f"{cls.__name__} is not marked @compiled"
    if PACKED_REF in vars(obj):  # any change that matters here would have unpacked it
        return None
    if vars(obj).get(RUNS_AS) == "python":
        return f"{cls.__name__} runs as Python"
    if id(obj) in holders:
        return f"a part of {cls.__name__} refers back to it"
    for name, part in _parts(obj):
        if reason := obstacle(part, (*holders, id(obj))):
            return f"it holds self.{name}, and {reason}"
    for name, value in vars(obj).items():
        if callable(value) and name[0] != "_" and callable(getattr(cls, name, None)):
            return f"its {name}() was replaced on the instance"
        if name == "rng" and field_type_of(value) is None:
            return "it replaces self.rng. Keep the one that the base class makes from seed="
    return None


def is_compiled(obj: object) -> bool:
    return obstacle(obj) is None


def say_runs_as_python(name: str, reason: str) -> None:
    text = f"{name} is marked @compiled, but runs as Python, far more slowly: {reason}"
    warn_once(text.strip() if text[-1] in ".\n" else text + ".")


def use_python(obj: State) -> State:
    """Make the object and its parts run as plain Python from now on."""
    unpack(obj)
    for part in [obj, *(value for _, _, value in reachable(obj) if is_marked(value))]:
        unpack(part)
        vars(part)[RUNS_AS] = "python"
        _open_arrays(part)
    return obj


def _open_arrays(obj: object) -> None:
    if is_marked(obj) and is_ours(type(obj)):
        for value in vars(obj).values():
            if isinstance(value, np.ndarray) and not isinstance(value, Constant):
                value.flags.writeable = True


def interpreted(obj: State) -> State:
    """A copy whose methods run as plain Python: slow, but open to a debugger."""
    return use_python(copy.deepcopy(obj))


def bind(obj: object, method: str, *kinds: FieldType, name: str = "") -> Callable[..., Any]:
    """`obj.method`, compiled if `obj` is. If it is to be kept as `name`, it may warm up first."""
    plain: Callable[..., Any] = getattr(obj, method)
    if reason := obstacle(obj):
        if is_marked(obj) and RUNS_AS not in vars(obj):
            if not is_ours(type(obj)) or "replaced" in reason:
                say_runs_as_python(type(obj).__name__, reason)
            _open_arrays(obj)
        return plain
    layout = layout_of(obj)
    entry = EntryPoint(getattr(type(obj), method), (layout, *kinds))
    is_unsettled = name and PACKED_REF not in vars(obj) and RUNS_AS not in vars(obj)
    if is_unsettled and (allowance := allowance_for(entry)) and can_warm_up(obj, layout):
        return WarmingMethod(obj, name, plain, allowance)
    if not can_compile():
        use_python(obj)
        return plain
    return functools.partial(native(entry), packed(obj, layout).address)


class LazyMethod:
    """A class attribute that turns into `bind(self, method, *kinds)` when first used.

    `before` is called on the object first, unless it is already in use.
    """

    def __init__(self, before: Callable[[Any], object], method: str, *kinds: FieldType) -> None:
        self.before, self.binds, self.kinds = before, method, kinds

    def __set_name__(self, owner: Any, name: str) -> None:
        self.name = name
        owner._bound_names = (*getattr(owner, "_bound_names", ()), name)

    def __get__(self, obj: Any, owner: type) -> Callable[..., Any]:
        if obj is None:
            return self  # type: ignore[return-value]
        if vars(obj).keys().isdisjoint((PACKED_REF, *obj._bound_names)):
            self.before(obj)
        call = bind(obj, self.binds, *self.kinds, name=self.name)
        vars(obj)[self.name] = call
        return call


class Copies(Generic[State]):
    """Fresh copies of a prototype, one after another. Compiled ones reuse the same memory."""

    def __init__(self, prototype: State) -> None:
        self.prototype = prototype
        self._live: State | None = None
        self._block: Block | None = None
        self._restorer: list[tuple[Any, Any]] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Copies, (self.prototype,)

    def fresh(self) -> State:
        """A copy in the prototype's state. The previous copy must not be used again."""
        ref = None if self._live is None else vars(self._live).get(PACKED_REF)
        if self._live is not None and ref and ref.block is self._block:
            for target, source in self._restorer:
                target[...] = source
            return self._live
        self._live = live = copy.deepcopy(self.prototype)
        # Its first use settles how it runs.
        bound = [getattr(live, name) for name in getattr(live, "_bound_names", ())[:1]]
        if is_compiled(live) and WarmingMethod not in map(type, bound):
            self._block = packed(live).block
            self._restorer = self._block.restorer(self._block.image())
        return live
