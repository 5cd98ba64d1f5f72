"""Study files: `benchmark`'s arguments as TOML, with labels, grids and runs for each agent."""

import itertools
import math
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model, model_validator

from gym_bandits.core import checks
from gym_bandits.core.specs import parse_spec, write_spec
from gym_bandits.errors import InputError
from gym_bandits.study.benchmark import benchmark
from gym_bandits.study.limits import check_pairs
from gym_bandits.study.settings import settings_of

MAX_GRID = 10_000


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _Env(_Table):
    name: str
    label: str | None = None
    arguments: dict[str, Any] = {}
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}

    @property
    def points(self) -> int:
        return math.prod(map(len, self.grid.values()))

    @model_validator(mode="before")
    @classmethod
    def _from_spec(cls, entry: Any) -> Any:
        return {"name": entry} if isinstance(entry, str) else entry


class _Agent(_Env):
    runs: Any = None


class _Entries(_Table):
    envs: list[_Env] = []
    agents: list[_Agent] = []
    runs: int | float | None = None  # an agent's own runs go in its table


# Values other than text are checked where `benchmark`'s are. Workers depend on the machine.
_SETTINGS: dict[str, Any] = {
    name: (str | None if setting.kind in (str, Path) else Any, None)
    for name, setting in settings_of(benchmark).items()
    if name not in ("runs", "workers")
}
_File = create_model("_File", __base__=_Entries, **_SETTINGS)


def read_study_file(path: Path) -> dict[str, Any]:
    """Arguments for `study_of`. Paths in them are relative to the file's folder."""
    try:
        file = _File.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        settings = file.model_dump(exclude={"envs", "agents"}, exclude_none=True)
        # Before the grids are written out. A suite has at least one of either.
        check_pairs(*(sum(t.points for t in tables) or 1 for tables in (file.envs, file.agents)))
        envs, agents = _expand("envs", file.envs), _expand("agents", file.agents)
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}. Check the path.") from None
    except ValidationError as error:
        raise InputError(f"In {str(path)!r}, {_explain(error)}") from None
    except RecursionError:
        raise InputError(f"In {str(path)!r}, brackets nest too deeply. Close them.") from None
    except ValueError as error:
        raise InputError(f"In {str(path)!r}: {error}") from None
    if own := {label: table.runs for label, (_, table) in agents.items() if table.runs is not None}:
        settings |= {"runs": own, "other_runs": file.runs}
    return settings | {
        "envs": {label: entry for label, (entry, _) in envs.items()} or None,
        "agents": {label: entry for label, (entry, _) in agents.items()} or None,
    }


def _explain(error: ValidationError) -> str:
    # A misspelt key also leaves the right one missing, and the misspelling is the cause.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    where, model = "at the top level", _File
    keys = fault["loc"]
    if len(keys) > 1 and isinstance(keys[1], int):
        where, keys = f"[[{keys[0]}]] number {keys[1] + 1}", keys[2:]
        model = _Agent if fault["loc"][0] == "agents" else _Env  # type: ignore[assignment]
    if fault["type"] == "extra_forbidden":
        hint = "" if model is _File else " Parameters go in arguments = { ... }."
        return f"{where}: {checks.unknown('key', keys[0], model.model_fields)}{hint}"
    message = "Give a name in quotes, or a table" if fault["type"] == "model_type" else fault["msg"]
    key = ".".join(map(str, keys[: 1 if model is _File else 2]))
    return f"{where}: {key + ': ' if key else ''}{message}."


def _expand(kind: str, entries: list[Any]) -> dict[str, tuple[Any, Any]]:
    """By label, what to build and the table that it came from."""
    found: dict[str, tuple[Any, Any]] = {}
    for number, entry in enumerate(entries, 1):
        try:
            for label, built in _grid(entry):
                if label in found:
                    raise InputError(f"{label!r} is listed twice. Remove or relabel one.")
                found[label] = built, entry
        except InputError as error:
            raise InputError(f"[[{kind}]] number {number}: {error}") from None
    return found


def _grid(entry: _Env) -> Iterator[tuple[str, Any]]:
    name, inline = parse_spec(entry.name)
    keys = [*inline, *entry.arguments, *entry.grid]
    for key in (key for key in keys if keys.count(key) > 1):
        raise InputError(f"{key} is given twice. Keep it in one of name, arguments and grid.")
    if entry.points > MAX_GRID:
        raise InputError(f"The grid has {entry.points:,} points, past the limit of {MAX_GRID:,}.")
    for values in itertools.product(*entry.grid.values()):
        point = dict(zip(entry.grid, values, strict=True))
        arguments = inline | entry.arguments | point
        if entry.label is None:
            label = write_spec(name, arguments, repr)  # in full: points may differ only at the end
        else:
            unnamed = {key: point[key] for key in point if f"{{{key}}}" not in entry.label}
            label = write_spec(_filled(entry.label, arguments), unnamed, repr)
        yield label, (name, arguments) if arguments else name


def _filled(label: str, arguments: dict[str, Any]) -> str:
    """Braces that name no argument stay, as LaTeX's would have to."""
    return re.sub(r"\{(\w+)\}", lambda match: str(arguments.get(match[1], match[0])), label)
