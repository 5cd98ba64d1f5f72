"""Write a report's figures in every format, on several processes if there are many."""

import contextlib
import functools
import signal
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import loky
import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, fontManager

from gym_bandits.processes import rare_collections, sharing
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
    spans_study: bool = False  # so it needs every record, and is too costly to send to a worker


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
    """A context at whose end each plot is written. Other processes may start on them meanwhile."""
    folder.mkdir(parents=True, exist_ok=True)
    others = min(loky.cpu_count(), MOST_PROCESSES, len(plots) // FIGURES_PER_PROCESS) - 1
    settings = {key: matplotlib.rcParams[key] for key in matplotlib.rcParams if key != "backend"}
    # Windows cannot remove a font that Matplotlib still has open.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, rare_collections():
        folders = folder.absolute(), Path(scratch)
        writer = Writer(*folders)
        with sharing(
            [name for name, plot in plots.items() if not plot.spans_study],
            lambda name: writer.write(name, plots[name]),
            lambda name: functools.partial(_write_in_worker, name, plots[name]),
            others,
            tasks_per_worker=2,  # so that none waits for its next plot
            initializer=_start_worker,
            initargs=(folders, settings, fontManager.ttflist),
        ):
            yield
            for name, plot in plots.items():
                if plot.spans_study:
                    writer.write(name, plot)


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
