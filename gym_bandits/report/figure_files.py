"""Write a report's figures in every format, on several processes if there are many."""

import contextlib
import functools
import signal
import tempfile
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import loky
import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, fontManager

from gym_bandits.processes import new_pool, rare_collections
from gym_bandits.report.formats import PAGE_WIDTH
from gym_bandits.report.saving.fonts import SmallFonts
from gym_bandits.report.saving.recording import DPI, Recorder, Recording, outline
from gym_bandits.report.style import FORMATS, Place, save_as

FIGURES_PER_PROCESS = 16  # with fewer, starting a process costs about as much as it saves
MOST_PROCESSES = 8
# A figure with a layout engine is drawn twice when it is saved.
_NO_LAYOUT: dict[Any, Any] = {"figure.autolayout": False, "figure.constrained_layout.use": False}
# A recording has had the user's cropping already.
_PLAYBACK: dict[Any, Any] = {"savefig.bbox": None, "pdf.fonttype": 42}


class Plot(NamedTuple):
    """A figure that is yet to be drawn."""

    draw: Callable[[Place], Figure]
    width: float | None = PAGE_WIDTH


class Writer:
    """Writes figures, and keeps what they can share: fonts, and sizes and shapes of text."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self._folder, self._recorder, self._fonts = folder, Recorder(), SmallFonts(scratch)
        self._outline = functools.lru_cache(4096)(outline)

    def write(self, name: str, plot: Plot) -> None:
        figure = plot.draw(Place(width=plot.width, recorder=self._recorder))
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        with matplotlib.rc_context(_NO_LAYOUT):
            figure.set_layout_engine(None)
            copy = Figure(frameon=False)
        figure.savefig(copy, format="recording", dpi=DPI)  # type: ignore[arg-type]
        (recording,) = copy.findobj(Recording)
        small = functools.cache(functools.partial(self._fonts.like, text=recording.text))
        with matplotlib.rc_context(_PLAYBACK | _NO_LAYOUT):
            for format in FORMATS:
                recording.font_for = small if format == "pdf" else None
                recording.outline_of = self._outline if format == "png" else None
                save_as(copy, self._folder / f"{name}.{format}", format)


@contextlib.contextmanager
def writing_figures(plots: Mapping[str, Plot], folder: Path) -> Iterator[None]:
    """A context at whose end each plot is written. Other processes may start on them meanwhile.

    They work from the last plot back, so the first should be those that are costly to send.
    """
    folder.mkdir(parents=True, exist_ok=True)
    # Windows cannot remove a font that Matplotlib still has open.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, rare_collections():
        folders = folder.absolute(), Path(scratch)
        with _offered(plots, folders) as offers:
            yield
            writer = Writer(*folders)
            for name, plot in plots.items():
                # What failed elsewhere is tried here, where an error of its own is raised as usual.
                if name not in offers or offers[name].cancel() or offers[name].exception():
                    writer.write(name, plot)


@contextlib.contextmanager
def _offered(
    plots: Mapping[str, Plot], folders: tuple[Path, Path]
) -> Iterator[dict[str, Future[None]]]:
    """A future for each plot, which can be cancelled until another process takes it."""
    others = min(loky.cpu_count(), MOST_PROCESSES, len(plots) // FIGURES_PER_PROCESS) - 1
    settings = {key: matplotlib.rcParams[key] for key in matplotlib.rcParams if key != "backend"}
    given = folders, settings, fontManager.ttflist
    if not (pool := new_pool(others, initializer=_start_worker, initargs=given)):
        yield {}
        return
    # The pool would queue more than is fair. This way each worker has one plot in reserve.
    senders = ThreadPoolExecutor(2 * others)

    def send(name: str) -> None:
        pool.submit(_write_in_worker, name, plots[name]).result()

    try:
        yield {name: senders.submit(send, name) for name in reversed(list(plots))}
    finally:
        senders.shutdown(wait=False, cancel_futures=True)
        pool.shutdown(kill_workers=True)
        senders.shutdown()


_worker: Writer


def _start_worker(
    folders: tuple[Path, Path], settings: dict[Any, Any], fonts: list[FontEntry]
) -> None:
    global _worker
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops it
    matplotlib.rcParams.update(settings)
    fontManager.ttflist = fonts  # with any that the user added
    _worker = Writer(*folders)


def _write_in_worker(name: str, plot: Plot) -> None:
    with rare_collections():
        _worker.write(name, plot)
