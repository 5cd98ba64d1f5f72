"""Options that several commands share."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

from cyclopts import Parameter, Token

from gym_bandits.core import checks
from gym_bandits.errors import InputError
from gym_bandits.report.formats import plain

CONNECT_SECONDS = 10


def _count(_: Any, tokens: Sequence[Token]) -> int:
    """Takes 1e6 and 1_000_000. The parser's own rule would round 2.5."""
    text = tokens[0].value
    for number in (int, float):
        with contextlib.suppress(ValueError):
            return checks.integer("", number(text))
    raise ValueError(f"Give a whole number that is not negative, not {checks.brief(text)}.")


Count = Annotated[int | None, Parameter(converter=_count, allow_leading_hyphen=True)]
Specs = Annotated[list[str] | None, Parameter(consume_multiple=True, negative=(), json_list=False)]
Format = Literal["table", "json", "csv"]


def note(text: str) -> None:
    print(plain(text), file=sys.stderr)


@contextlib.contextmanager
def cluster_at(address: str) -> Iterator[Any]:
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
