"""Draw a figure once, and play the strokes back in each format.

Most of the time of `savefig` goes on placing ticks, text and legends, which is the same work for
every format. This is a Matplotlib back end that keeps the outcome of that work.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import FigureCanvasBase, GraphicsContextBase, RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, Bbox

DPI = 72  # so that a recording is in points


class Stroke(NamedTuple):
    kind: str
    gc: GraphicsContextBase
    details: tuple[Any, ...]


class Recorder(RendererBase):
    """Matplotlib remembers a renderer's sizes of text, so one should serve many figures."""

    def __init__(self) -> None:
        super().__init__()
        self.strokes: list[Stroke] = []

    def flipy(self) -> bool:
        return False

    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> Any:
        return text_to_path.get_text_width_height_descent(s, prop, ismath)  # as in PDF and SVG

    def draw_path(self, gc: Any, path: Any, transform: Any, rgbFace: Any = None) -> None:
        self._keep("path", gc, path, transform.get_matrix().copy(), rgbFace)

    def draw_markers(
        self,
        gc: Any,
        marker_path: Any,
        marker_trans: Any,
        path: Any,
        trans: Any,
        rgbFace: Any = None,
    ) -> None:
        matrices = marker_trans.get_matrix().copy(), trans.get_matrix().copy()
        self._keep("markers", gc, marker_path, path, *matrices, rgbFace)

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: Any,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        self._keep("text", gc, x, y, s, prop, angle, ismath)

    def draw_tex(
        self, gc: Any, x: float, y: float, s: str, prop: Any, angle: float, *, mtext: Any = None
    ) -> None:
        self._keep("text", gc, x, y, s, prop, angle, "TeX")

    def _keep(self, kind: str, gc: GraphicsContextBase, *details: Any) -> None:
        kept = self.new_gc()
        kept.copy_properties(gc)  # the caller may change its own for the next stroke
        if clip := gc.get_clip_rectangle():
            kept.set_clip_rectangle(clip.frozen())
        self.strokes.append(Stroke(kind, kept, details))


class Recording(Artist):
    """The strokes of a figure, as the only artist of a blank one."""

    def __init__(self, strokes: list[Stroke]) -> None:
        super().__init__()
        self.strokes = strokes
        # Each format may have a quicker way with text.
        self.font_for: Callable[[FontProperties], FontProperties] | None = None
        self.outline_of: Callable[[FontProperties, str], Path] | None = None

    @property
    def text(self) -> str:
        """Its characters, without those of maths."""
        texts = (stroke.details for stroke in self.strokes if stroke.kind == "text")
        return "".join({c for _, _, text, _, _, ismath in texts if not ismath for c in text})

    def draw(self, renderer: Any) -> None:
        zoom = renderer.points_to_pixels(1)
        scale = Affine2D().scale(zoom).get_matrix()
        for kind, recorded, details in self.strokes:
            gc = renderer.new_gc()
            gc.copy_properties(recorded)
            if zoom != 1 and (clip := recorded.get_clip_rectangle()):
                gc.set_clip_rectangle(Bbox(zoom * clip.get_points()))
            if kind == "path":
                path, matrix, face = details
                renderer.draw_path(gc, path, Affine2D(scale @ matrix), face)
            elif kind == "markers":
                marker, path, size, matrix, face = details
                size, matrix = Affine2D(scale @ size), Affine2D(scale @ matrix)
                renderer.draw_markers(gc, marker, size, path, matrix, face)
            else:
                self._write(renderer, gc, zoom, *details)
            gc.restore()

    def _write(self, renderer: Any, gc: Any, zoom: float, *details: Any) -> None:
        x, y, text, font, angle, ismath = details
        if self.outline_of and not ismath:
            gc.set_linewidth(0)
            gc.set_snap(False)
            place = Affine2D().rotate_deg(angle).translate(x, y).scale(zoom)
            renderer.draw_path(gc, self.outline_of(font, text), place, gc.get_rgb())
            return
        x, y = zoom * x, zoom * y
        if renderer.flipy():
            y = renderer.get_canvas_width_height()[1] - y
        if ismath == "TeX":
            renderer.draw_tex(gc, x, y, text, font, angle)
        else:
            font = self.font_for(font) if self.font_for and not ismath else font
            renderer.draw_text(gc, x, y, text, font, angle, ismath)


def outline(font: FontProperties, text: str) -> Path:
    """The text's shape, in points."""
    vertices, codes = text_to_path.get_text_path(font, text)
    scale = font.get_size_in_points() / text_to_path.FONT_SCALE
    return Path(scale * np.reshape(vertices, (-1, 2)), codes)


class RecordingCanvas(FigureCanvasBase):
    def __init__(self, figure: Figure, recorder: Recorder) -> None:
        super().__init__(figure)
        self._recorder = recorder
        figure.set_dpi(DPI)

    def get_renderer(self) -> Recorder:
        return self._recorder

    def print_recording(self, copy: Figure, **_: Any) -> None:
        """What `savefig(copy, format="recording")` calls: make a blank figure look like this."""
        self._recorder.strokes = []
        self.figure.draw(self._recorder)
        copy.set_size_inches(self.figure.bbox.width / DPI, self.figure.bbox.height / DPI)
        copy.add_artist(Recording(self._recorder.strokes))
