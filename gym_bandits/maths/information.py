"""What a pull of each Bernoulli arm costs, and what it reveals about which arm is the best.

Both are integrals over the best arm's mean x. They are taken on a grid that is even in arcsin √x,
where a Beta posterior of weight n has the width 1 / (2√n) wherever it lies.
"""

from math import ceil, exp, pi, sqrt

import numpy as np

from gym_bandits.core.checks import Floats
from gym_bandits.jit.compiling import compiled
from gym_bandits.maths.divergences import bernoulli_kl

POINTS_PER_ROOT = 8  # 2.5 points to the standard deviation of the narrowest posterior
FEWEST_POINTS = 128
NEGLIGIBLE = -30.0  # the log of a density, against its peak


@compiled
class Information:
    def __init__(self, n_arms: int, a: float, b: float, most_pulls: int) -> None:
        size = max(ceil(POINTS_PER_ROOT * sqrt(a + b + most_pulls)), FEWEST_POINTS)
        angles = (np.arange(size) + 0.5) * pi / (2 * size)
        self.points = np.sin(angles) ** 2
        self.log_wins, self.log_losses = np.log(self.points), 2 * np.log(np.cos(angles))
        # For each arm's mean θ, at the points x from `starts` on:
        self.starts = np.zeros(n_arms, np.int64)
        self.ends = np.zeros(n_arms, np.int64)  # from here on, the density is negligible
        self.cdfs = np.zeros((n_arms, size))
        self.hazards = np.zeros((n_arms, size))  # P(θ = x | θ ≤ x)
        self.shortfalls = np.zeros((n_arms, size))  # E[x − θ | θ ≤ x]
        self.all_below = np.zeros(size)
        self.masses = np.zeros(size)
        self.chances = np.zeros(n_arms)  # of being the best
        self.expected = np.zeros((n_arms, n_arms))  # E[θⱼ | arm i is the best]
        self.regrets = np.zeros(n_arms)
        self.gains = np.zeros(n_arms)  # the mutual information of the reward and the best arm
        self.set_posterior(0, a, b)
        for per_arm in (self.starts, self.ends, self.cdfs, self.hazards, self.shortfalls):
            per_arm[1:] = per_arm[0]

    def set_posterior(self, arm: int, a: float, b: float) -> None:
        """Tabulate Beta(a, b). Shapes of at least ½ give the density in the angle one peak."""
        size, wins, losses = len(self.points), a - 0.5, b - 0.5
        peak = -np.inf
        for i in range(size):
            self.masses[i] = wins * self.log_wins[i] + losses * self.log_losses[i]
            peak = max(peak, self.masses[i])
        start, end, total = 0, size, 0.0
        while self.masses[start] - peak < NEGLIGIBLE:
            start += 1
        while self.masses[end - 1] - peak < NEGLIGIBLE:
            end -= 1
        for i in range(start, end):
            self.masses[i] = exp(self.masses[i] - peak)
            total += self.masses[i]
        below = moment = 0.0
        for i in range(start, end):
            x, mass = self.points[i], self.masses[i] / total
            cdf = below + mass / 2
            self.cdfs[arm, i], self.hazards[arm, i] = cdf, mass / cdf
            self.shortfalls[arm, i] = (x * below - moment) / cdf
            below, moment = below + mass, moment + mass * x
        for i in range(end, size):
            self.cdfs[arm, i], self.shortfalls[arm, i] = 1.0, self.points[i] - moment
        self.starts[arm], self.ends[arm] = start, end

    def assess(self) -> None:
        """Bring `chances`, `regrets` and `gains` up to date."""
        n_arms, start, end = len(self.gains), 0, 0
        for arm in range(n_arms):
            start, end = max(start, self.starts[arm]), max(end, self.ends[arm])
            self.regrets[arm] = 0.0
        for i in range(start, end):
            self.all_below[i] = 1.0
        for arm in range(n_arms):
            for i in range(start, end):
                self.all_below[i] *= self.cdfs[arm, i]
        total = 0.0
        for best in range(n_arms):
            total += self.condition_on_best(best, start, self.ends[best])
        for arm in range(n_arms):
            self.chances[arm] /= total
            self.regrets[arm] /= total
        for arm in range(n_arms):
            self.gains[arm] = self.gain(arm)

    def condition_on_best(self, best: int, start: int, end: int) -> float:
        chance = top = 0.0
        for i in range(start, end):
            self.masses[i] = self.hazards[best, i] * self.all_below[i]
            chance += self.masses[i]
            top += self.masses[i] * self.points[i]
        self.chances[best] = chance
        if chance > 0:
            for arm in range(len(self.gains)):
                # A sum of shortfalls keeps its precision when a regret is tiny.
                lost = 0.0 if arm == best else _dot(self.masses, self.shortfalls, arm, start, end)
                self.regrets[arm] += lost
                self.expected[best, arm] = (top - lost) / chance
        return chance

    def gain(self, arm: int) -> float:
        mean = gain = 0.0
        for best in range(len(self.gains)):
            mean += self.chances[best] * self.expected[best, arm]
        for best in range(len(self.gains)):
            if self.chances[best] > 0:
                gain += self.chances[best] * bernoulli_kl(self.expected[best, arm], mean)
        return gain


def _dot(weights: Floats, rows: Floats, row: int, start: int, end: int) -> float:
    """The dot product, in four sums, which the processor overlaps."""
    first = second = third = fourth = 0.0
    start, row = max(start, 0), max(row, 0)  # shows the compiler that no index is negative
    for group in range((end - start) // 4):
        i = start + 4 * group
        first += weights[i] * rows[row, i]
        second += weights[i + 1] * rows[row, i + 1]
        third += weights[i + 2] * rows[row, i + 2]
        fourth += weights[i + 3] * rows[row, i + 3]
    for i in range(end - (end - start) % 4, end):
        first += weights[i] * rows[row, i]
    return first + second + third + fourth
