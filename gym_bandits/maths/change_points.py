"""The generalised likelihood ratio test for a change in the mean of rewards in [0, 1].

Split n rewards after the first s, whose total is S. The statistic is convex in the point (s, S), so
its largest value is at a corner of the convex hull of those points. A point that falls inside the
hull never returns to it, and a steady arm leaves about ln n corners on each side, so testing every
split costs O(log n). The pruning is that of Romano, Eckley, Fearnhead & Rigaill (2023), Fast online
changepoint detection via functional pruning CUSUM statistics.
"""

import numpy as np

from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.primitives import unlikely
from gym_bandits.maths.divergences import bernoulli_kl

CORNERS = 64  # on each side. Only a smooth, noiseless drift has more, and then half are dropped


@compiled
class ChangeDetector:
    """Each arm's hull, from (0, 0): its upper side in row 2·arm, and its lower in the next."""

    def __init__(self, n_arms: int) -> None:
        self.counts = np.zeros((2 * n_arms, CORNERS))
        self.totals = np.zeros((2 * n_arms, CORNERS))
        self.last = np.zeros(2 * n_arms, np.int64)

    def clear(self, arm: int) -> None:
        self.last[2 * arm] = self.last[2 * arm + 1] = 0

    def add(self, arm: int, count: float, total: float) -> None:
        """Note the arm's count and total after one more reward."""
        self.extend(2 * arm, 1.0, count, total)
        self.extend(2 * arm + 1, -1.0, count, total)

    def extend(self, row: int, side: float, count: float, total: float) -> None:
        last = self.last[row]
        while last > 0:
            run = self.counts[row, last] - self.counts[row, last - 1]
            rise = self.totals[row, last] - self.totals[row, last - 1]
            turn = rise * (count - self.counts[row, last]) - run * (total - self.totals[row, last])
            if side * turn > 0:
                break
            last -= 1
        if unlikely(last == CORNERS - 1):
            last //= 2
            for place in range(1, last + 1):
                self.counts[row, place] = self.counts[row, 2 * place + 1]
                self.totals[row, place] = self.totals[row, 2 * place + 1]
        self.last[row] = last + 1
        self.counts[row, last + 1], self.totals[row, last + 1] = count, total

    def reaches(self, arm: int, threshold: float) -> bool:
        """Whether s kl(mean before, mean) + (n − s) kl(mean after, mean) reaches it for some s."""
        end = self.last[2 * arm]
        count, total = self.counts[2 * arm, end], self.totals[2 * arm, end]
        mean = total / count
        # kl(p, q) ≤ (p − q)² / (q (1 − q)) clears most corners without a logarithm.
        clearance = threshold * mean * (1 - mean) / count
        if clearance <= 0:
            return False
        for row in range(2 * arm, 2 * arm + 2):
            for place in range(1, self.last[row]):
                early, late = self.counts[row, place], count - self.counts[row, place]
                part = self.totals[row, place]
                if unlikely((part - early * mean) ** 2 >= clearance * early * late):
                    statistic = early * bernoulli_kl(part / early, mean)
                    if statistic + late * bernoulli_kl((total - part) / late, mean) >= threshold:
                        return True
        return False
