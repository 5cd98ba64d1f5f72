"""The progress bar and other notes, on standard error."""

import contextlib
import datetime
import importlib
import logging
import threading
import time
from collections.abc import Callable, Iterator

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from gym_bandits.errors import LOG
from gym_bandits.report.formats import plain

LONG_SECONDS = 3600.0
MEASURED_AFTER_SECONDS = 3.0
YEAR_SECONDS = 365.25 * 86400


class Display(logging.Handler):
    """Shows what is being compiled, and then the share done and the time left."""

    def __init__(self) -> None:
        super().__init__(logging.INFO)
        self.console = Console(stderr=True)
        self.start = time.perf_counter()
        self.seconds_left: Callable[[], float] | None = None
        self._announced = 0.0
        self._next_look = MEASURED_AFTER_SECONDS

    def say(self, note: str) -> None:
        """Print a note, even where progress is not shown."""
        self.console.print(Text(plain(note)), soft_wrap=True)

    def follow(self, seconds_left: Callable[[], float]) -> None:
        """Call just before the work starts."""
        self.start, self.seconds_left = time.perf_counter(), seconds_left
        self._next_look = MEASURED_AFTER_SECONDS
        if (guess := seconds_left()) > LONG_SECONDS:
            self._announce("At a first guess", guess)

    def tick(self) -> None:
        """Print a note if measurements show a long study, or that an estimate was far out."""
        spent = time.perf_counter() - self.start
        if self.seconds_left is None or spent < self._next_look:
            return
        self._next_look = 2 * spent
        whole = spent + self.seconds_left()
        is_long = max(whole, self._announced) > LONG_SECONDS
        if is_long and not whole / 2 < self._announced < whole * 2:
            self._announce("At its speed so far", whole)

    def _announce(self, basis: str, seconds: float) -> None:
        self._announced = seconds
        self.say(f"{basis}, this study will take about {roughly(seconds)}. Ctrl-C stops it.")

    def emit(self, record: logging.LogRecord) -> None:
        self.console.print(Text(record.getMessage(), "dim"))

    def render(self) -> RenderableType:
        if self.seconds_left is None:
            return Text()
        spent, left = time.perf_counter() - self.start, self.seconds_left()
        row = Table.grid(padding=(0, 1))
        bar = ProgressBar(total=spent + left, completed=spent, width=40)
        clock = datetime.timedelta(seconds=round(min(left, 1e12)))
        row.add_row("Simulating", bar, f"{spent / (spent + left):.0%}", f"{clock} left")
        return row


def roughly(seconds: float) -> str:
    units = {"years": YEAR_SECONDS, "days": 86400, "hours": 3600}
    unit = next((name for name, size in units.items() if seconds >= 2 * size), "minutes")
    return f"{max(seconds / units.get(unit, 60), 2):,.0f} {unit}"


@contextlib.contextmanager
def _notebook_bar(handler: Display) -> Iterator[None]:
    """One output, rewritten in place. Rich's live display would need ipywidgets."""
    output = importlib.import_module("IPython.display").display(Text(), display_id=True)
    done = threading.Event()

    def refresh() -> None:
        while not done.wait(0.5):
            output.update(handler.render())

    thread = threading.Thread(target=refresh, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        output.update(Text())


@contextlib.contextmanager
def display(shown: bool) -> Iterator[Display]:
    """A `Display`, whose bar is drawn only on a terminal or in a notebook."""
    handler = Display()
    with contextlib.ExitStack() as stack:
        if shown:
            stack.callback(LOG.setLevel, LOG.level)
            stack.callback(LOG.removeHandler, handler)
            LOG.setLevel(logging.INFO)
            LOG.addHandler(handler)
        if shown and handler.console.is_jupyter:
            stack.enter_context(_notebook_bar(handler))
        elif shown and handler.console.is_interactive:
            live = Live(
                console=handler.console,
                get_renderable=handler.render,
                transient=True,
                redirect_stdout=False,
            )
            stack.enter_context(live)
        yield handler
