"""The folder of machine code. A file's name is a hash of its code, and one of its compiler."""

import contextlib
import functools
import hashlib
import os
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from gym_bandits.jit.fingerprint import fingerprint
from gym_bandits.jit.inspection import is_ours
from gym_bandits.jit.layout import FieldType, Layout, Objects

MAX_BYTES = 300e6  # about 3,000 entry points
_HASH = "[0-9a-f]" * 24
_described = functools.cache(repr)  # NumPy is slow to name a dtype
_CHECKSUM = hashlib.sha256().digest_size


class EntryPoint(NamedTuple):
    """A function to call from Python, with its arguments' types. It is given objects' addresses."""

    function: Callable[..., Any]
    kinds: tuple[FieldType | None, ...]
    nogil: bool = False

    @property
    def layouts(self) -> tuple[Layout, ...]:
        return tuple(kind for kind in self.kinds if isinstance(kind, Layout))

    @property
    def is_built_in(self) -> bool:
        """Whether we wrote the classes of all its objects and their parts."""
        return all(is_ours(part.cls) for layout in self.layouts for part in layout.with_parts())

    def version(self) -> str:
        kinds = [*map(version_of, self.kinds)]
        return short_hash(_machinery(), fingerprint(self.function), kinds, self.nogil)


def short_hash(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:24]


def version_of(kind: FieldType | None) -> str:
    """Differs between any two kinds that need different machine code."""
    if isinstance(kind, Objects):
        return repr([*map(version_of, kind.layouts)])
    if not isinstance(kind, Layout):
        return _described(kind)
    fields = [(name, version_of(part)) for name, part, _ in kind.fields]
    return short_hash(kind.cls.__module__, fingerprint(kind.cls), fields)


@functools.cache
def _machinery() -> str:
    here = Path(__file__).parent
    files = [
        *here.glob("numba/*.py"),
        *(here / f"{n}.py" for n in ("block", "layout", "primitives")),
    ]
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()


def folder() -> Path:
    return Path(os.environ.get("GYM_BANDITS_CACHE") or platformdirs.user_cache_dir("gym_bandits"))


def may_hold(version: str) -> bool:
    """Whether some compiler has stored it. Telling which would mean importing Numba."""
    with contextlib.suppress(OSError):
        return any(name.startswith(version) for name in os.listdir(folder()))  # noqa: PTH208
    return False


def path_of(version: str, compiler: str) -> Path:
    return folder() / f"{version}-{compiler}.code"


def read(path: Path) -> bytes | None:
    """None if the file is missing or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)  # so that it is pruned last
    code = stored[_CHECKSUM:]
    return code if hashlib.sha256(code).digest() == stored[:_CHECKSUM] else None


def write(path: Path, code: bytes) -> None:
    """If the folder is read-only or full, each process compiles for itself."""
    draft = path.with_suffix(f".{secrets.token_hex(8)}.code")  # a stray one is pruned too
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(hashlib.sha256(code).digest() + code)
        draft.replace(path)
        _prune(path.parent)


def _prune(folder: Path) -> None:
    """Delete the files that were used longest ago, until the rest fit."""
    files = {file: file.stat() for file in folder.glob(f"{_HASH}-{_HASH}*.code")}
    kept = 0
    for file in sorted(files, key=lambda file: -files[file].st_mtime):
        kept += files[file].st_size
        if kept > MAX_BYTES:
            file.unlink(missing_ok=True)
