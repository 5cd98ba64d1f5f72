"""A study's folder: a JSON manifest, and Parquet files that are written once and never changed.

manifest.json               the latest study
runs/KEY-FIRST-SUM.parquet  its runs: of the pair KEY, from run FIRST on, with the checksum SUM
earlier/runs/               runs that the latest study does not ask for
earlier/study-N/            an earlier manifest, with the plots and report made from it
"""

import contextlib
import errno
import io
import itertools
import json
import os
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gym_bandits.core import checks
from gym_bandits.core.checks import Ints
from gym_bandits.errors import InputError
from gym_bandits.results.record import CURVE, CURVES, HONEST, Columns, Record

FORMAT, VERSION = "gym-bandits study", 1
MANIFEST, PLOT = "manifest.json", "regret.png"
DERIVED = (PLOT, "report.html", "figures", "tables")
# The columns of a benchmark's files, after the labels.
_SCHEMA: dict[str, Any] = {
    "run": pl.Int64,
    **dict.fromkeys(CURVES, pl.Float64),
    "t": pl.List(pl.Int64),
    **{name + CURVE: pl.List(pl.Float64) for name in CURVES},
    "pulls": pl.List(pl.Int64),
    "seconds": pl.Float64,
    HONEST: pl.Float64,
    HONEST + CURVE: pl.List(pl.Float64),
}
# How network file systems refuse flock. filelock itself handles ENOSYS, as on Lustre.
_NO_LOCKS = (errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP)
_RUN_FILE = re.compile(r"([0-9a-f]{24}-[0-9a-f]{8})-\d+-[0-9a-f]{8}\.parquet")


class Store:
    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = folder_path(folder).absolute()
        self.current, self.earlier = self.folder / "runs", self.folder / "earlier" / "runs"

    def manifest(self) -> dict[str, Any]:
        path = self.folder / MANIFEST
        try:
            manifest = json.loads(path.read_bytes())
        except OSError as error:
            raise InputError(
                f"Cannot read {str(path)!r}: {error.strerror}. Give a folder that --out wrote."
            ) from None
        except (ValueError, RecursionError):
            manifest = None
        if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
            raise InputError(
                f"{str(path)!r} is not a study's manifest, or is damaged. Choose another folder, "
                "or restore it from a copy."
            )
        if manifest.get("format_version") != VERSION:
            raise InputError(
                f"{str(path)!r} has format version {checks.brief(manifest.get('format_version'))}, "
                f"but this release reads {VERSION}. Upgrade, or choose another folder."
            )
        if manifest.pop("checksum", None) != _checksum(json.dumps(manifest).encode()):
            raise InputError(
                f"{str(path)!r} is damaged or was edited: its checksum does not match. "
                "Restore it from a copy, or run the study again in another folder."
            )
        return manifest

    def files(self) -> dict[str, list[Path]]:
        """The files of runs, current and earlier, by key."""
        found: dict[str, list[Path]] = {}
        for path in sorted([*self.current.glob("*.parquet"), *self.earlier.glob("*.parquet")]):
            if match := _RUN_FILE.fullmatch(path.name):
                found.setdefault(match[1], []).append(path)
        return found

    def read(self, path: Path) -> Columns:
        """`run` and the recorder's columns, without those that `write_runs` derives from them."""
        try:
            content = path.read_bytes()
            # Parquet would read a flipped bit as another number.
            if not path.stem.endswith(_checksum(content)):
                raise OSError("its checksum does not match")
            stored = pl.read_parquet_schema(io.BytesIO(content))
            derived = {"env", "agent", "t"} | {name for name in stored if name + CURVE in stored}
            names = [name for name in stored if name not in derived]
            return {
                s.name: (s.list.to_array(len(s[0])) if s.dtype == pl.List else s).to_numpy()
                for s in pl.read_parquet(content, columns=names)
                if not s.has_nulls()
            }
        except (OSError, pl.exceptions.PolarsError) as error:
            raise InputError(
                f"Cannot read {str(path)!r}: {str(error).splitlines()[0]}. "
                "Remove it, and run the study again to replace it."
            ) from None

    @contextlib.contextmanager
    def locked(self, say: Callable[[str], None]) -> Iterator[None]:
        """A context that holds the write lock. The system frees it if its holder is killed.

        Without flock the lock is a file, which only its holder's machine can tell is stale.
        """
        import filelock

        def acquired(lock: filelock.BaseFileLock) -> filelock.BaseFileLock:
            try:
                lock.acquire(blocking=False)
            except filelock.Timeout:
                say(f"Waiting for another command to finish with {str(self.folder)!r}.")
                lock.acquire()
            return lock

        with self._writing():
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                lock = acquired(filelock.FileLock(self.folder / ".lock", is_singleton=True))
            except OSError as error:
                if error.errno not in _NO_LOCKS:
                    raise
                lock = acquired(filelock.SoftFileLock(self.folder / ".held", is_singleton=True))
        try:
            self._refuse_foreign_files()
            yield
        finally:
            lock.release()

    def _refuse_foreign_files(self) -> None:
        if (self.folder / MANIFEST).exists():
            self.manifest()
            return
        for name in ("runs", "earlier", *DERIVED):
            if (self.folder / name).exists():
                raise InputError(
                    f"{str(self.folder)!r} holds {name!r} but no {MANIFEST}, so a study would mix "
                    "with other files there. Choose another folder."
                )

    def begin(self, manifest: Mapping[str, Any]) -> list[str]:
        """Make this study the current one. Returns the keys whose runs were set aside.

        Readers look for runs in both folders, so a crash between any two steps loses nothing.
        """
        keys, files = {pair["key"] for pair in manifest["pairs"]}, self.files()
        set_aside = []
        with self._writing():
            for key in files.keys() - keys:
                for path in (path for path in files[key] if path.parent == self.current):
                    _move(path, self.earlier)
                    set_aside.append(key)
            if (self.folder / MANIFEST).exists():
                self._archive_unless(manifest)
            self.write_manifest(manifest)
            for key in files.keys() & keys:
                for path in (path for path in files[key] if path.parent == self.earlier):
                    _move(path, self.current)
        return set_aside

    def _archive_unless(self, manifest: Mapping[str, Any]) -> None:
        old, new = (
            [(pair["key"], pair["runs"]) for pair in study["pairs"]]
            for study in (self.manifest(), manifest)
        )
        if old == new:
            return
        names = (self.earlier.with_name(f"study-{number}") for number in itertools.count(1))
        archive = next(name for name in names if not name.exists())
        self.write(archive / MANIFEST, (self.folder / MANIFEST).read_bytes())
        for name in DERIVED:
            if (self.folder / name).exists():
                _move(self.folder / name, archive)

    def write_manifest(self, manifest: Mapping[str, Any]) -> None:
        whole = {"format": FORMAT, "format_version": VERSION, **manifest}
        whole["checksum"] = _checksum(json.dumps(whole).encode())
        text = json.dumps(whole, indent=1, allow_nan=False)
        # Lists of numbers go on one line, so that the rest can be read.
        text = re.sub(r"\[\n[-+\d\s.,enul]+\]", lambda match: "".join(match[0].split()), text)
        self.write(self.folder / MANIFEST, f"{text}\n".encode())

    def write_runs(self, key: str, record: Record, runs: Ints) -> None:
        """Write one file. Curves get their final values and `t` beside them, for other readers.

        All files have one schema: rows become lists, and a metric that is absent is null.
        """
        own = {name: values[runs] for name, values in record.columns.items()}
        finals = {n.removesuffix(CURVE): own[n][:, -1] for n in own if n.endswith(CURVE)}
        checkpoints = {"t": np.tile(record.t, (len(runs), 1))} if finals else {}
        columns = {"run": runs} | finals | checkpoints | own
        series = (pl.Series(name, np.ascontiguousarray(values)) for name, values in columns.items())
        frame = pl.DataFrame([s.arr.to_list() if s.dtype == pl.Array else s for s in series])
        labels = pl.lit(record.env).alias("env"), pl.lit(record.agent).alias("agent")
        frame = frame.select(*labels, pl.all())
        if "reward" in finals:
            nulls = (pl.lit(None, kind).alias(n) for n, kind in _SCHEMA.items() if n not in columns)
            frame = frame.with_columns(nulls).select(
                "env", "agent", *_SCHEMA, pl.exclude("env", "agent", *_SCHEMA)
            )
        buffer = io.BytesIO()
        frame.write_parquet(buffer, compression="zstd", compression_level=1, statistics=False)
        content = buffer.getvalue()
        name = f"{key}-{runs[0]:09}-{_checksum(content)}.parquet"
        self.write(self.current / name, content)

    def write(self, path: Path, content: bytes) -> None:
        """Write a file so that it appears whole or not at all."""
        partial = self.folder / ".partial"
        with self._writing():
            try:
                with partial.open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                path.parent.mkdir(parents=True, exist_ok=True)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)

    def _writing(self) -> contextlib.AbstractContextManager[None]:
        remedy = "Put that right and run the same command to resume, or choose another folder."
        return writing(self.folder, remedy)


def folder_path(folder: object) -> Path:
    if not isinstance(folder, str | PathLike) or not folder or "\0" in str(folder):
        raise InputError(f"A study's folder must be a path, not {checks.brief(folder)}.")
    return checks.expanded_path(folder)


@contextlib.contextmanager
def writing(path: Path, remedy: str = "Choose another folder.") -> Iterator[None]:
    """A context in which a failure to write raises an `InputError` that names the path."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {str(path)!r}: {error.strerror}. {remedy}") from None


def _checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"


def _move(path: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    path.replace(folder / path.name)  # on Windows, `rename` refuses a name that is taken
