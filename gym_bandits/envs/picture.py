"""A scene as an RGB frame: the arms' means above, and their pulls below."""

import functools
from math import isfinite
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from gym_bandits.core.checks import Floats
from gym_bandits.envs.scene import Scene

WIDTH, HEIGHT = 640, 400  # multiples of 16, as video encoders want
LEFT, RIGHT = 64, 624
MEANS_TOP, MEANS_BOTTOM, PULLS_TOP, PULLS_BOTTOM = 66, 216, 262, 342
INK, FAINT, SEEN, TRUE = "#222222", "#dddddd", "#0072b2", "#d55e00"


@functools.cache
def _font(size: int) -> Any:
    """Matplotlib's font, since Pillow's own has no letters beyond ASCII."""
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), size)


def picture(scene: Scene) -> NDArray[np.uint8]:
    image = Image.new("RGB", (WIDTH, HEIGHT), "white")
    pen = ImageDraw.Draw(image)

    def write(x: float, y: float, text: str, anchor: str, colour: str = INK) -> None:
        pen.text((x, y), text, colour, _font(11), anchor)

    def rule(y: float, label: str) -> None:
        pen.line((LEFT, y, RIGHT, y), FAINT)
        write(LEFT - 6, y, label, "rm")

    shown = scene.shown
    means, observed, pulls = scene.means[shown], scene.observed[shown], scene.pulls[shown]
    low, high = _limits(means, observed, scene.bandit.reward_range)
    most, slot = max(pulls.max(), 1), (RIGHT - LEFT) / len(shown)
    half, radius = min(0.38 * slot, 40), min(0.3 * slot, 5)

    def height(value: float) -> float:
        return MEANS_BOTTOM - (MEANS_BOTTOM - MEANS_TOP) * (value - low) / (high - low)

    fitting = (size for size in (13, 11) if _font(size).getlength(scene.headline) < RIGHT - 16)
    pen.text((16, 20), scene.headline, INK, _font(next(fitting, 9)), "lm")
    pen.ellipse((LEFT, 42, LEFT + 10, 52), SEEN)
    write(LEFT + 16, 47, "observed mean", "lm", SEEN)
    pen.line((LEFT + 126, 47, LEFT + 146, 47), TRUE, 3)
    write(LEFT + 152, 47, "true mean now, hidden from the agent", "lm", TRUE)
    write(LEFT, PULLS_TOP - 26, "pulls", "lm", SEEN)
    for value in np.linspace(low, high, 5):
        rule(height(value), f"{value:.3g}")
    rule(PULLS_TOP, f"{most:,.0f}")
    rule(PULLS_BOTTOM, "0")

    for place in range(len(shown)):
        x, y = LEFT + slot * (place + 0.5), height(means[place])
        pen.line((x - half, y, x + half, y), TRUE, 3)
        if pulls[place]:
            seen = height(observed[place])
            pen.line((x, y, x, seen), SEEN)
            pen.ellipse((x - radius, seen - radius, x + radius, seen + radius), SEEN)
            top = PULLS_BOTTOM - (PULLS_BOTTOM - PULLS_TOP) * pulls[place] / most
            pen.rectangle((x - half, top, x + half, PULLS_BOTTOM), SEEN)
            if _font(11).getlength(count := f"{pulls[place]:,.0f}") < slot:
                write(x, top - 8, count, "mm")
    _name_arms(image, [scene.name(action) for action in shown], slot)
    return np.array(image)


def _name_arms(image: Image.Image, names: list[str], slot: float) -> None:
    """Under the bars, and turned on their side if that gives them the room that they lack."""
    font, depth = _font(11), HEIGHT - PULLS_BOTTOM - 8
    turned = slot < depth and max(font.getlength(name[:80]) for name in names) > slot - 4
    room = depth if turned else int(slot) - 4
    for place, name in enumerate(names):
        shortened = (name[:80], *(name[:length] + ".." for length in range(80, -1, -1)))
        text = next((text for text in shortened if font.getlength(text) <= room), "")
        label = Image.new("RGB", (room, 15), "white")
        x, anchor = (room, "rm") if turned else (room / 2, "mm")
        ImageDraw.Draw(label).text((x, 7), text, INK, font, anchor)
        label = label.rotate(90 * turned, expand=True)
        image.paste(label, (round(LEFT + slot * (place + 0.5) - label.width / 2), PULLS_BOTTOM + 5))


def _limits(
    means: Floats, observed: Floats, reward_range: tuple[float, float]
) -> tuple[float, float]:
    """The whole range keeps a video's axis still, but would flatten means such as click rates."""
    low, high = reward_range
    if isfinite(high - low) and np.ptp(means) >= (high - low) / 20:
        return low, high
    values = np.concatenate([means, observed])
    least, most = np.nanmin(values), np.nanmax(values)
    margin = max((most - least) / 10, abs(most) / 1000) or 0.5
    return max(low, least - margin), min(high, most + margin)
