"""Study files: `benchmark`'s arguments as TOML, with labels, grids and runs for each agent."""

import math
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model, model_validator

from gym_bandits.core import checks
from gym_bandits.core.specs import parse_spec, write_spec
from gym_bandits.data.reader import open_text
from gym_bandits.errors import InputError
from gym_bandits.study.benchmark import benchmark
from gym_bandits.study.grids import filled, grid_points
from gym_bandits.study.identify import identify
from gym_bandits.study.limits import check_pairs
from gym_bandits.study.settings import settings_of
from gym_bandits.study.tune import tune


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    @model_validator(mode="before")
    @classmethod
    def _keys_as_spelt_here(cls, table: Any) -> Any:
        """`Learner-Runs` is `learner_runs`. A spec in place of a table is its name."""
        if not isinstance(table, dict):
            return {"name": table} if isinstance(table, str) else table
        spelt: dict[str, Any] = {}
        for key, value in table.items():
            name = key.strip().lower().replace("-", "_").replace(" ", "_")
            if name in spelt:
                raise ValueError(f"{name!r} is given twice. Keep one")
            spelt[name if name in cls.model_fields else key] = value
        return spelt


class _Env(_Table):
    name: str
    label: str | None = None
    arguments: dict[str, Any] = {}
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}

    @property
    def points(self) -> int:
        return math.prod(map(len, self.grid.values()))


class _Agent(_Env):
    runs: Any = None


class _Entries(_Table):
    envs: list[_Env] = []
    agents: list[_Agent] = []
    runs: int | float | None = None  # an agent's own runs go in its table


def _fields(function: Any) -> dict[str, Any]:
    """The function checks the values other than text. Workers depend on the machine."""
    return {
        name: (str | None if setting.kind in (str, Path) else Any, None)
        for name, setting in settings_of(function).items()
        if name not in ("runs", "grid", "held_out", "workers")
    }


_File = create_model("_File", __base__=_Entries, **_fields(benchmark))
_IdentifyingFile = create_model("_IdentifyingFile", __base__=_Entries, **_fields(identify))
_TuningFile = create_model(
    "_TuningFile", __base__=_File, held_out=(list[_Env], []), **_fields(tune)
)


def read_study_file(path: Path, tuning: bool = False, identifying: bool = False) -> dict[str, Any]:
    """Arguments for `study_of`, `tune` or `identify`. Paths are relative to the file's folder."""
    model = _TuningFile if tuning else _IdentifyingFile if identifying else _File
    try:
        with open_text(path) as text:
            file = model.model_validate(tomllib.loads(text.read()))
        lists = {kind: value for kind, value in file if kind in ("envs", "held_out", "agents")}
        settings = file.model_dump(exclude=set(lists), exclude_none=True)
        # Before the grids are written out. A suite has at least one of either.
        sizes = {kind: sum(t.points for t in tables) or 1 for kind, tables in lists.items()}
        check_pairs(max(sizes["envs"], sizes.get("held_out", 1)), sizes["agents"])
        found = {k: _expand(k, tables, tuning and k == "agents") for k, tables in lists.items()}
    except (OSError, EOFError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {str(path)!r}: {reason}. Check the path.") from None
    except ValidationError as error:
        raise InputError(f"In {str(path)!r}, {_explain(error, model)}") from None
    except RecursionError:
        raise InputError(f"In {str(path)!r}, brackets nest too deeply. Close them.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{str(path)!r} is not valid TOML: {error}.") from None
    except ValueError as error:
        raise InputError(f"In {str(path)!r}: {error}") from None
    agents = {label: table for label, (_, table) in found["agents"].items()}
    if tuning:
        settings["grid"] = {label: table.grid for label, table in agents.items()}
    if own := {label: table.runs for label, table in agents.items() if table.runs is not None}:
        settings |= {"runs": own, "other_runs": file.runs}
    return settings | {
        kind: {label: entry for label, (entry, _) in entries.items()} or None
        for kind, entries in found.items()
    }


def _explain(error: ValidationError, file: type[_Table]) -> str:
    # A misspelt key also leaves the right one missing, and the misspelling is the cause.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    where, model = "at the top level", file
    keys = fault["loc"]
    if len(keys) > 1 and isinstance(keys[1], int):
        where, keys = f"[[{keys[0]}]] number {keys[1] + 1}", keys[2:]
        model = _Agent if fault["loc"][0] == "agents" else _Env
    if fault["type"] == "extra_forbidden":
        hint = "" if model is file else " Parameters go in arguments = { ... }."
        return f"{where}: {checks.unknown('key', keys[0], model.model_fields)}{hint}"
    message = "Give a name in quotes, or a table" if fault["type"] == "model_type" else fault["msg"]
    message = message.removeprefix("Value error, ")
    key = ".".join(map(str, keys[: 1 if model is file else 2]))
    return f"{where}: {key + ': ' if key else ''}{message}."


def _expand(kind: str, entries: list[Any], keep_grids: bool) -> dict[str, tuple[Any, Any]]:
    """By label, what to build and the table that it came from."""
    found: dict[str, tuple[Any, Any]] = {}
    for number, entry in enumerate(entries, 1):
        try:
            for label, built in _grid(entry, keep_grids):
                if label in found:
                    raise InputError(f"{label!r} is listed twice. Remove or relabel one.")
                found[label] = built, entry
        except InputError as error:
            raise InputError(f"[[{kind}]] number {number}: {error}") from None
    return found


def _grid(entry: _Env, keep_grid: bool) -> Iterator[tuple[str, Any]]:
    name, inline = parse_spec(entry.name)
    keys = [*inline, *entry.arguments, *entry.grid]
    for key in (key for key in keys if keys.count(key) > 1):
        raise InputError(f"{key} is given twice. Keep it in one of name, arguments and grid.")
    for point in grid_points({} if keep_grid else entry.grid):
        arguments = inline | entry.arguments | point
        if not entry.label:
            label = write_spec(name, arguments, repr)  # in full: points may differ only at the end
        else:
            unnamed = {key: point[key] for key in point if f"{{{key}}}" not in entry.label}
            label = write_spec(filled(entry.label, arguments), unnamed, repr)
        yield label, (name, arguments) if arguments else name
