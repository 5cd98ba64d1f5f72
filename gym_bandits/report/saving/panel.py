"""Axes that are quick to lay out."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.transforms import Bbox


class FinalPanel(Axes):
    """Axes that nobody changes once their layout has begun."""

    _margins: tuple[Any, Any] = (None, None)  # the ticks, and the room that text took with them

    def get_tightbbox(self, *args: Any, **options: Any) -> Bbox | None:
        """Layout asks twice, in case its first round changes the ticks. Most often it does not."""
        if not options.get("for_layout_only"):
            return super().get_tightbbox(*args, **options)
        ticks = [list(axis.get_majorticklocs()) for axis in (self.xaxis, self.yaxis)]
        if ticks != self._margins[0]:
            self.spines[:].set_in_layout(False)  # their ticks end within the labels
            if not (box := super().get_tightbbox(*args, **options)):
                return None
            self._margins = ticks, box.get_points() - self.bbox.get_points()
        return Bbox(self.bbox.get_points() + self._margins[1])

    def set_title(self, *args: Any, **options: Any) -> Any:
        """Matplotlib's search for a height is slow, and is needed only to avoid an offset."""
        if not _may_have_offset(self.yaxis):
            options.setdefault("y", 1.0)
        return super().set_title(*args, **options)


def _may_have_offset(axis: Axis) -> bool:
    """Whether a note such as 1e6 may stand at the axis's end."""
    formatter = axis.get_major_formatter()
    for ticks in axis.get_view_interval(), axis.get_majorticklocs():
        formatter.set_locs(list(ticks))
        if formatter.get_offset():
            return True
    return False
