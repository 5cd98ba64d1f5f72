"""Choosing between computing every index and keeping a ranking. Both find the same arms."""

from math import log

import numpy as np

from gym_bandits.core.checks import Ints
from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.primitives import WIDTH, not_inlined, unlikely

WINDOW = 256


@compiled
class ScanSwitch:
    """Tells whether to scan: while a few arms take turns, one vector operation is cheaper."""

    def __init__(self, n_arms: int) -> None:
        self.scanning = n_arms <= WIDTH
        self.log_t = 0.0  # current while scanning
        self.review_at = WINDOW if self.scanning else 2**62
        self.old_counts = np.zeros(min(n_arms, WIDTH), np.int64)

    def keeps_scanning(self, t: int, counts: Ints) -> bool:
        if unlikely(t >= self.review_at):
            self.review(t, counts)
        elif self.scanning:
            # ln t − ln(t − 1) = 2 atanh(y). From t = WINDOW on, three terms reach full precision.
            y = 1 / (2 * t - 1)
            step = y * (2 + y * y * (2 / 3 + y * y * (2 / 5)))
            self.log_t = log(t) if unlikely(t < WINDOW) else self.log_t + step
        return self.scanning

    @not_inlined
    def review(self, t: int, counts: Ints) -> None:
        most = pulls = 0
        for arm in range(len(counts)):
            recent = counts[arm] - self.old_counts[arm]
            most, pulls = max(most, recent), pulls + recent
            self.old_counts[arm] = counts[arm]
        self.scanning = most < 0.9 * pulls
        self.review_at, self.log_t = t + WINDOW, log(t)
