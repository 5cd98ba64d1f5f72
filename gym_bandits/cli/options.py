"""Options that several commands share."""

import contextlib
import functools
import inspect
import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, cast

from cyclopts import Parameter, Token

from gym_bandits.core import checks
from gym_bandits.core.specs import parse_spec
from gym_bandits.envs.models.instances import ARMS_READ
from gym_bandits.errors import InputError
from gym_bandits.report.formats import plain
from gym_bandits.sim.jobs import RunError
from gym_bandits.study.benchmark import benchmark
from gym_bandits.study.settings import Setting, described, settings_of
from gym_bandits.study.study import BenchmarkError

CONNECT_SECONDS = 10
# Every command has these in one order, and describes them so unless its docstring does.
_FIRST = {
    "study": "A TOML file that lists the environments and agents. Options override its settings.",
    "env": 'Environments, such as "Bandit-Bernoulli-v0(n_arms=5)". LABEL=SPEC gives one a label.',
    "agent": 'Agents, such as ucb1, "epsilon-greedy(epsilon=0.05)" or Ours=my_file.py:MyAgent.',
}
_LAST = dict.fromkeys(settings_of(benchmark), "") | {
    "plot": "A .png, .pdf or .svg file for the plot.",
    "math": "In plots, set what a label has between dollar signs as maths.",
    "scheduler": "The address of a Dask scheduler, whose workers then play the runs.",
    "format": "A table for people, or JSON or CSV for programs.",
}


def _count(_: Any, tokens: Sequence[Token]) -> int:
    """A whole number, such as 1e6 or 1_000_000. The parser's own rule would round 2.5."""
    text = tokens[0].value
    for number in (int, float):
        with contextlib.suppress(ValueError):
            return checks.integer("", number(text))
    raise ValueError(f"Give a whole number that is not negative, not {checks.brief(text)}.")


def _counts(hint: Any, tokens: Sequence[Token]) -> list[int]:
    return [_count(hint, [token]) for token in tokens]


def _path(_: Any, tokens: Sequence[Token]) -> Path:
    """A shell leaves the ~ in --out=~/results, and an unset variable would mean this folder."""
    if not tokens[0].value:
        raise ValueError("It is empty. Give a path.")
    return checks.expanded_path(tokens[0].value)


_SEVERAL = Parameter(consume_multiple=True, negative=(), json_list=False)
Count = Annotated[int | None, Parameter(converter=_count, allow_leading_hyphen=True)]
Counts = Annotated[list[int] | None, _SEVERAL, Parameter(converter=_counts)]
Specs = Annotated[list[str] | None, _SEVERAL]
GivenPath = Annotated[Path, Parameter(converter=_path)]
Flag = Annotated[bool, Parameter(negative=())]
OptionalPath = Annotated[Path | None, Parameter(converter=_path)]
Format = Literal["table", "json", "csv"]
Command = TypeVar("Command", bound=Callable[..., Any])
_OPTION_TYPES: dict[type, Any] = {
    int: Count,
    bool: Annotated[bool | None, Parameter(negative=())],
    Path: OptionalPath,
}


def with_options(settings: dict[str, Setting]) -> Callable[[Command], Command]:
    """A decorator that replaces a command's `**options` with one for each setting, None by default.

    It keeps those that the command declares itself, and shows the arms that it reads from files.
    """

    def decorate(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        options = {option.name: option for option in own}
        texts = _FIRST | _LAST | {name: s.help for name, s in settings.items() if s.help}
        texts |= described(command)
        for name, (kind, _) in settings.items():
            hint = _OPTION_TYPES.get(kind, kind | None)
            options.setdefault(name, own[-1].replace(name=name, default=None, annotation=hint))
        for name, option in options.items():
            declared: Any = OptionalPath if option.annotation == Path | None else option.annotation
            hint = Annotated[declared, Parameter(help=texts.get(name))]
            options[name] = option.replace(annotation=hint)
            command.__annotations__[name] = hint
        order = [*_FIRST, *(name for name in options if name not in _LAST), *_LAST]
        vars(command)["__signature__"] = inspect.Signature(
            sorted(options.values(), key=lambda option: (option.kind, order.index(option.name)))
        )
        return cast(Command, _arms_shown()(_failure_explained(command)))

    return decorate


def _failure_explained(command: Any) -> Any:
    """An agent's failure gives a message and the exit status 1."""

    @functools.wraps(command)
    def explained(*arguments: Any, **options: Any) -> Any:
        try:
            return command(*arguments, **options)
        except (BenchmarkError, RunError) as error:
            text = f"Failed in {error}" if isinstance(error, RunError) else str(error)
            for line in text.splitlines():
                note(line)
            return 1

    return explained


@contextlib.contextmanager
def _arms_shown() -> Iterator[None]:
    """Print each file's arms once, though a command may build its environment many times."""
    show = functools.cache(lambda text: print(text, file=sys.stderr))

    def divert(record: logging.LogRecord) -> bool:
        show(record.getMessage())
        return False

    with contextlib.ExitStack() as stack:
        stack.callback(ARMS_READ.setLevel, ARMS_READ.level)
        stack.callback(ARMS_READ.removeFilter, divert)
        ARMS_READ.setLevel(logging.DEBUG)
        ARMS_READ.addFilter(divert)
        yield


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were typed, so that the function's own defaults hold for the others."""
    return {name: value for name, value in options.items() if value is not None}


def labelled(specs: list[str] | None) -> list[Any] | None:
    """The entries of a study, where `LABEL=SPEC` gives one a label."""
    return specs and list(map(entry, specs))


def entry(text: str) -> Any:
    """A spec, or `{label: spec}`. Both may hold equals signs, so each sign is tried in turn."""
    for at in (-1, *(at for at, char in enumerate(text) if char == "=")):
        label, spec = text[: max(at, 0)].strip(), text[at + 1 :].strip()
        with contextlib.suppress(InputError):
            name = parse_spec(spec)[0]
            is_name = "=" not in name or os.path.isfile(name.rpartition(":")[0])  # noqa: PTH113
            if name and is_name and label.count("(") == label.count(")"):
                return {label: spec} if label else spec
    return text


def note(text: str) -> None:
    print(plain(text), file=sys.stderr)


@contextlib.contextmanager
def cluster_at(address: str | None) -> Iterator[Any]:
    """A Dask client, or None without an address."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask: pip install "gymnasium-bandits[dask]".') from None
    if not address.strip():
        raise InputError("--scheduler is empty. Give an address such as tcp://HOST:8786.")
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address!r} ({error}). Check that one runs there."
        ) from None
    with client:
        yield client
