"""What a player has seen of each arm, beside the truth: as text or as a picture."""

import numpy as np
from numpy.typing import NDArray

from gym_bandits.envs.scene import Scene

Frame = str | NDArray[np.uint8]
_BAR = 30


def render(scene: Scene, mode: str) -> Frame:
    if mode == "ansi":
        return _text(scene)
    from gym_bandits.envs.picture import picture

    return picture(scene)


def _text(scene: Scene) -> str:
    names = {action: scene.name(action)[:24] for action in scene.shown}
    width, most = max(map(len, ["arm", *names.values()])), max(scene.pulls.max(), 1)
    lines = [scene.headline, f"{'arm':<{width}} {'true mean':>10} {'observed':>10} {'pulls':>10}"]
    observed = scene.observed
    for action, name in names.items():
        pulls = scene.pulls[action]
        seen = f"{observed[action]:.4g}" if pulls else "-"
        row = f"{name:<{width}} {scene.means[action]:>10.4g} {seen:>10} {pulls:>10,.0f}"
        lines.append(f"{row} {'#' * round(_BAR * pulls / most)}".rstrip())
    return "\n".join(lines) + "\n"
