"""An object's attributes, packed into one block of memory that compiled code works on.

Numbers and generators move into the block. Arrays stay where they are, so views of them and other
references to them go on working. `Block.image` adds the arrays too. An image holds no pointer into
itself, so copying it copies the whole state: that is how a run restarts, and how a vector
environment holds many bandits.
"""

import functools
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_bandits.errors import InputError
from gym_bandits.jit.inspection import is_ours
from gym_bandits.jit.layout import PACKED_REF, RNG_WORDS, Array, Layout, Objects, layout_of
from gym_bandits.jit.memory import aligned_words, spans_of, whole_lines


class Address(int):
    """A block's address, which keeps the block's memory alive."""

    memory: tuple[Any, ...]


class PackedRef:
    """Where one packed object lives."""

    def __init__(self, block: "Block", layout: Layout, word: int) -> None:
        self.block, self.layout = block, layout
        self.cells: dict[str, tuple[Any, int]] = {}  # numbers and generators, by name
        self.originals: dict[str, Any] = {}  # generators and lists, to be put back
        self.address = Address(block.words.ctypes.data + 8 * word)
        self.address.memory = block.words, block.arrays

    def read(self, name: str) -> Any:
        kind, word = self.cells[name]
        if kind is not np.random.Generator:
            return kind((self.block.floats if kind is float else self.block.words).item(word))
        *state, has_uint32, uinteger = self.block.words[word : word + RNG_WORDS].view(np.uint64)
        self.originals[name].bit_generator.state = {
            "bit_generator": "SFC64",
            "state": {"state": np.array(state)},
            "has_uint32": int(has_uint32),
            "uinteger": int(uinteger),
        }
        return self.originals[name]

    def write(self, name: str, value: Any) -> None:
        kind, word = self.cells[name]
        if kind is np.random.Generator:
            self.originals[name], state = value, value.bit_generator.state
            words = [*state["state"]["state"].tolist(), state["has_uint32"], state["uinteger"]]
            self.block.words[word : word + RNG_WORDS].view(np.uint64)[:] = words
        else:
            (self.block.floats if kind is float else self.block.words)[word] = value


class Block:
    """Packs an object and its parts."""

    def __init__(self, root: object, layout: Layout) -> None:
        self.members: dict[int, tuple[object, Layout, int]] = {}  # with their first words, by id
        self.arrays: list[tuple[NDArray[Any], Array, int]] = []  # with their fields' words
        self._lists: list[tuple[str, list[object], Objects, int]] = []
        self._names: dict[int, str] = {}
        self._place(root, layout, 0)
        end, tables = layout.size, []
        while self._lists:
            # A private list only names objects that have a place of their own.
            self._lists.sort(key=lambda entry: entry[0].startswith("_"))
            _, items, kind, word = self._lists.pop(0)
            tables.append((items, kind, word, end))
            end += 2 * len(items)
            for item in items:
                if id(item) not in self.members:
                    self._place(item, layout_of(item), end)
                    end += self.members[id(item)][1].size
        self.words = aligned_words(whole_lines(end + 1))
        self.floats = self.words.view(np.float64)
        for table in tables:
            self._pack_list(*table)
        for member in self.members.values():
            self._pack(*member)
        # NumPy refuses to resize an array that has a weak reference.
        self._pins = [weakref.ref(array) for array, _, _ in self.arrays]

    def _place(self, member: object, layout: Layout, start: int) -> None:
        unpack(member)
        self.members[id(member)] = member, layout, start
        for name, kind, word in layout.fields:
            value = vars(member)[name]
            if isinstance(kind, Array):
                self.arrays.append((value, kind, start + word))
            elif isinstance(kind, Objects):
                self._lists.append((name, value, kind, start + word))
            elif kind not in (bool, int, float):
                self._claim(value, f"{layout.cls.__name__}.{name}")
                if isinstance(kind, Layout):
                    self._place(value, kind, start + word)

    def _claim(self, part: object, name: str) -> None:
        other = self._names.get(id(part), "an item of a list" if id(part) in self.members else None)
        if other:
            raise InputError(
                f"{other} and {name} are one object, and compiled code would make them two. "
                "Keep one of them, and pass it to the methods that need it."
            )
        self._names[id(part)] = name

    def _pack_list(self, items: list[object], kind: Objects, word: int, table: int) -> None:
        self.words[word : word + 2] = table - word, len(items)
        for row, item in zip(range(table, len(self.words), 2), items, strict=False):
            _, layout, start = self.members[id(item)]
            self.words[row : row + 2] = start - row, kind.layouts.index(layout)

    def _pack(self, member: object, layout: Layout, start: int) -> None:
        state = vars(member)
        state[PACKED_REF] = ref = PackedRef(self, layout, start)
        closed = closes_arrays(layout.cls)
        for name, kind, offset in layout.fields:
            word, value = start + offset, state[name]
            if isinstance(kind, Array):
                origin = 0 if kind.shared else self.words.ctypes.data + 8 * word
                header = [value.ctypes.data - origin, *value.shape]
                header += () if kind.contiguous else value.strides
                self.words[word : word + len(header)] = header
                if closed:
                    value.flags.writeable = False
            elif isinstance(kind, Objects):  # a tuple, since compiled code would miss a change
                ref.originals[name], state[name] = value, tuple(value)
            elif not isinstance(kind, Layout):
                ref.cells[name] = kind, word
                ref.write(name, state.pop(name))

    def release(self) -> None:
        """Make the members ordinary Python objects again."""
        for member, _, _ in self.members.values():
            ref = vars(member).pop(PACKED_REF)
            vars(member).update(ref.originals | {name: ref.read(name) for name in ref.cells})
            unpack(member)

    @functools.cached_property
    def _image_plan(self) -> tuple[list[tuple[NDArray[np.uint8], int]], dict[int, int], int]:
        """Where each span of array memory goes, in bytes; each field's new address; the size."""
        own = [(array, word) for array, kind, word in self.arrays if not kind.shared]
        read_only = {id(array) for array, kind, _ in self.arrays if kind.read_only}
        shifts: dict[int, int] = {}
        copies, end = [], len(self.words)
        for span in spans_of(array for array, _ in own):
            shifts |= {id(array): 8 * end - span.start for array in span.arrays}
            memory = span.bytes()
            memory.flags.writeable = not read_only.issuperset(map(id, span.arrays))
            copies.append((memory, 8 * end))
            end += whole_lines(-(-(span.end - span.start) // 8))
        return copies, {word: a.ctypes.data + shifts[id(a)] - 8 * word for a, word in own}, end

    def image(self) -> NDArray[np.int64]:
        """The whole state, arrays included."""
        copies, addresses, size = self._image_plan
        image = aligned_words(size)
        image[: len(self.words)] = self.words
        image[list(addresses)] = list(addresses.values())
        for memory, at in copies:
            image.view(np.uint8)[at : at + len(memory)] = memory
        return image

    def restorer(self, image: NDArray[np.int64]) -> list[tuple[NDArray[Any], NDArray[Any]]]:
        """The targets and sources of the copies that put the objects in an image's state."""
        copies, addresses, _ = self._image_plan
        header = image[: len(self.words)].copy()
        header[list(addresses)] = self.words[list(addresses)]
        data = image.view(np.uint8)
        arrays = [(own, data[at : at + len(own)]) for own, at in copies if own.flags.writeable]
        return [(self.words, header), *arrays]

    def restore(self, image: NDArray[np.int64]) -> None:
        for target, source in self.restorer(image):
            target[...] = source

    def shared_addresses(self) -> Iterator[tuple[int, int]]:
        """The words that point outside an image, and their values in this process."""
        return ((word, self.words[word]) for _, kind, word in self.arrays if kind.shared)


def closes_arrays(cls: type) -> bool:
    """Whether Python may only read them. A built-in agent or bandit would not notice a change."""
    return is_ours(cls) and hasattr(cls, "_vet_assignment")


def unpack(obj: object) -> None:
    """Leave the object with the attributes that it would have if it had never been called."""
    if ref := vars(obj).get(PACKED_REF):
        ref.block.release()
    for name in getattr(obj, "_bound_names", ()):
        vars(obj).pop(name, None)


def packed(obj: object, layout: Layout | None = None) -> PackedRef:
    if PACKED_REF not in vars(obj):
        Block(obj, layout or layout_of(obj))
    ref: PackedRef = vars(obj)[PACKED_REF]
    return ref


def attributes_of(obj: object) -> dict[str, Any]:
    unpack(obj)
    return vars(obj)
