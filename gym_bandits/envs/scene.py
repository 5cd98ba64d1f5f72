"""What a frame of a rendered environment shows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_bandits.core.bandit import Bandit
from gym_bandits.core.checks import Floats

MAX_SHOWN = 36


class Scene(NamedTuple):
    """One moment of an episode. The arrays are by action."""

    bandit: Bandit
    means: Floats
    order: NDArray[Any]
    pulls: NDArray[Any]
    sums: Floats
    regrets: Any  # against the best arm, and dynamic

    @property
    def shown(self) -> list[int]:
        """The most pulled actions, in their own order."""
        return sorted(np.argsort(-self.pulls, kind="stable")[:MAX_SHOWN].tolist())

    @property
    def observed(self) -> Floats:
        return self.sums / np.where(self.pulls > 0, self.pulls, np.nan)

    def name(self, action: int) -> str:
        names = self.bandit.arm_names
        name = str(names[self.order[action]] if names else action)
        return "".join(letter if letter.isprintable() else "?" for letter in name)

    @property
    def headline(self) -> str:
        regret, dynamic = (f"{value:,.2f}" for value in self.regrets)
        parts = [f"round {self.pulls.sum():,.0f} of {self.bandit.horizon:,}", f"regret {regret}"]
        if dynamic != regret:
            parts.append(f"dynamic regret {dynamic}")
        if len(self.pulls) > MAX_SHOWN:
            parts.append(f"the {MAX_SHOWN} most pulled of {len(self.pulls):,} arms")
        return "   ".join(parts)
