"""Tests for a change in the mean of an arm's rewards, which lie in [0, 1]."""

import numpy as np

from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.primitives import square, unlikely
from gym_bandits.maths.divergences import bernoulli_kl

CORNERS = 64  # on each side. Only a smooth, noiseless drift has more, and then half are dropped


@compiled
class ChangeDetector:
    """The generalised likelihood ratio test.

    Split n rewards after the first s, whose total is S. The statistic is convex in the point
    (s, S), so its largest value is at a corner of the convex hull of those points. A point that
    falls inside the hull never returns to it, and a steady arm leaves about ln n corners on each
    side, so testing every split costs O(log n). The pruning is that of Romano, Eckley, Fearnhead &
    Rigaill (2023), Fast online changepoint detection via functional pruning CUSUM statistics.

    Each arm's hull starts from (0, 0). Its upper side is in row 2·arm, and its lower in the next.
    """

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
                if unlikely(square(part - early * mean) >= clearance * early * late):
                    statistic = early * bernoulli_kl(part / early, mean)
                    if statistic + late * bernoulli_kl((total - part) / late, mean) >= threshold:
                        return True
        return False


@compiled
class HalfWindows:
    """Compares the two halves of each arm's last `length` rewards, in constant time."""

    def __init__(self, n_arms: int, length: int) -> None:
        self.length = length
        # The arm's total after n rewards is in column n modulo the width.
        self.totals = np.zeros((n_arms, length + 1))

    def clear(self, arm: int) -> None:
        self.totals[arm, 0] = 0.0

    def add(self, arm: int, count: int, total: float) -> float:
        """Note the arm's count and total after one more reward.

        Returns the difference between the halves' sums, or 0 until the window is full.
        """
        width = self.length + 1
        self.totals[arm, count % width] = total
        if count < self.length:
            return 0.0
        start = self.totals[arm, (count - self.length) % width]
        middle = self.totals[arm, (count - self.length // 2) % width]
        return float(abs((total - middle) - (middle - start)))


@compiled
class CUSUM:
    """Page's two-sided test, against the mean of each arm's first `warm_up` rewards."""

    def __init__(self, n_arms: int, warm_up: int, drift: float) -> None:
        self.warm_up, self.drift = warm_up, drift
        self.references = np.zeros(n_arms)
        self.rises = np.zeros(n_arms)
        self.falls = np.zeros(n_arms)

    def add(self, arm: int, count: int, mean: float, reward: float) -> float:
        """Note a reward, and the arm's count and mean with it. Returns the higher walk."""
        if count <= self.warm_up:
            self.references[arm], self.rises[arm], self.falls[arm] = mean, 0.0, 0.0
            return 0.0
        excess = reward - self.references[arm]
        self.rises[arm] = max(self.rises[arm] + excess - self.drift, 0.0)
        self.falls[arm] = max(self.falls[arm] - excess - self.drift, 0.0)
        return float(max(self.rises[arm], self.falls[arm]))
