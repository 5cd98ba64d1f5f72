"""What a pull of each Bernoulli arm costs, and what it reveals about which arm is the best.

Both are integrals over the best arm's mean x. They are taken on a grid that is even in arcsin √x,
where a Beta posterior of weight n has the width 1 / (2√n) wherever it lies.

Most pulls go to arms with narrow posteriors, and most of the grid lies above those, under the other
arms' long tails. Above its posterior, an arm has the distribution function 1, no chance of being
the best, and a shortfall of x less its mean. So the sums above a `cut` are kept while only arms
that lie under it change: such a change moves one shortfall, by the same amount at every x.
"""

from math import ceil, exp, pi, sqrt

import numpy as np

from gym_bandits.core.checks import Floats
from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.primitives import BLOCK, non_negative, row_products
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
        self.peaks = np.zeros(n_arms, np.int64)
        self.ends = np.zeros(n_arms, np.int64)  # from here on, the density is negligible
        self.filled = np.zeros(n_arms, np.int64)  # the tables are out of date from here on
        self.means = np.zeros(n_arms)
        self.cdfs = np.zeros((n_arms, size))
        self.hazards = np.zeros((n_arms, size))  # P(θ = x | θ ≤ x)
        # E[x − θ | θ ≤ x]. Two more rows hold 1 and x. It is flat and padded, for `row_products`.
        rows, self.stride = BLOCK * ceil((n_arms + 2) / BLOCK), size + BLOCK
        self.shortfalls = np.zeros(rows * self.stride)
        self.all_below = np.zeros(size)
        self.masses = np.zeros(self.stride)
        # Row i sums, where arm i is the best: each arm's shortfall, then 1, then x.
        self.under_cut = np.zeros((n_arms, n_arms + 2))
        self.over_cut = np.zeros((n_arms, n_arms + 2))
        self.products = np.zeros(rows)
        self.cut = 0
        self.changed_end = 0  # the highest end, old or new, of the arms changed since `assess`
        self.waste = 0  # points that a lower cut would have saved
        self.chances = np.zeros(n_arms)  # of being the best
        self.expected = np.zeros((n_arms, n_arms))  # E[θⱼ | arm i is the best]
        self.regrets = np.zeros(n_arms)
        self.gains = np.zeros(n_arms)  # the mutual information of the reward and the best arm
        self.set_posterior(0, a, b)
        tables = self.cdfs, self.hazards, self.shortfalls.reshape(rows, -1)
        for per_arm in (self.starts, self.peaks, self.ends, self.filled, self.means, *tables):
            per_arm[1:n_arms] = per_arm[0]
        tables[-1][n_arms : n_arms + 2, :size] = np.ones(size), self.points

    def set_posterior(self, arm: int, a: float, b: float) -> None:
        """Tabulate Beta(a, b). Shapes of at least ½ give the density in the angle one peak."""
        size, top = len(self.points), self.peaks[arm]
        while top > 0 and self.log_density(top - 1, a, b) > self.log_density(top, a, b):
            top -= 1
        while top + 1 < size and self.log_density(top + 1, a, b) > self.log_density(top, a, b):
            top += 1
        peak, start, end, total = self.log_density(top, a, b), top, top + 1, 0.0
        while start > 0 and self.log_density(start - 1, a, b) - peak >= NEGLIGIBLE:
            start -= 1
        while end < size and self.log_density(end, a, b) - peak >= NEGLIGIBLE:
            end += 1
        for i in range(start, end):
            self.masses[i] = exp(self.log_density(i, a, b) - peak)
            total += self.masses[i]
        below = moment = 0.0
        for i in range(start, end):
            x, mass = self.points[i], self.masses[i] / total
            cdf = below + mass / 2
            self.cdfs[arm, i], self.hazards[arm, i] = cdf, mass / cdf
            self.shortfalls[arm * self.stride + i] = (x * below - moment) / cdf
            below, moment = below + mass, moment + mass * x
        self.changed_end = max(self.changed_end, self.ends[arm], end)
        self.starts[arm], self.peaks[arm], self.means[arm] = start, top, moment
        self.ends[arm] = self.filled[arm] = end

    def log_density(self, i: int, a: float, b: float) -> float:
        return float((a - 0.5) * self.log_wins[i] + (b - 0.5) * self.log_losses[i])

    def assess(self) -> None:
        """Bring `chances`, `regrets` and `gains` up to date."""
        n_arms, start, end = len(self.gains), 0, 0
        for arm in range(n_arms):
            start, end = max(start, self.starts[arm]), max(end, self.ends[arm])
            self.regrets[arm] = 0.0
        lowest_cut = max(self.changed_end, start)
        self.waste += max(self.cut - lowest_cut - BLOCK, 0)
        if lowest_cut > self.cut or self.waste > end - lowest_cut:
            self.cut, self.waste = min(lowest_cut + BLOCK // 2, len(self.points)), 0
            self.integrate(self.cut, end, self.over_cut)
        self.integrate(start, min(self.cut, end), self.under_cut)
        self.changed_end, total = 0, 0.0
        for best in range(n_arms):
            total += self.condition_on_best(best)
        for arm in range(n_arms):
            self.chances[arm] /= total
            self.regrets[arm] /= total
        for arm in range(n_arms):
            self.gains[arm] = self.gain(arm)

    def integrate(self, start: int, end: int, sums: Floats) -> None:
        n_arms, start, end = len(self.gains), non_negative(start), non_negative(end)
        for i in range(start, end):
            self.all_below[i] = 1.0
        for arm in range(n_arms):
            for i in range(self.filled[arm], end):
                self.shortfalls[arm * self.stride + i] = self.points[i] - self.means[arm]
            self.filled[arm] = max(self.filled[arm], end)
            last = max(min(self.ends[arm], end), start)
            below, cdfs = self.all_below[start:last], self.cdfs[arm, start:last]
            for i in range(len(below)):
                below[i] *= cdfs[i]
        for best in range(n_arms):
            last = max(min(self.ends[best], end), start)
            masses, hazards = self.masses[start:last], self.hazards[best, start:last]
            below = self.all_below[start:last]
            for i in range(len(masses)):
                masses[i] = hazards[i] * below[i]
            for i in range(last, last + BLOCK):
                self.masses[i] = 0.0
            length = BLOCK * ((last - start + BLOCK - 1) // BLOCK)
            for first in range(0, n_arms + 2 if length else 0, BLOCK):
                rows = first * self.stride + start, self.stride, BLOCK, length
                row_products(self.shortfalls, rows, self.masses, start, self.products, first)
            for row in range(n_arms + 2):
                sums[best, row] = self.products[row] if length else 0.0

    def condition_on_best(self, best: int) -> float:
        n_arms = len(self.gains)
        high_chance, high_top = self.over_cut[best, n_arms], self.over_cut[best, n_arms + 1]
        chance: float = self.under_cut[best, n_arms] + high_chance
        top = self.under_cut[best, n_arms + 1] + high_top
        self.chances[best] = chance
        if chance > 0:
            for arm in range(n_arms):
                is_under = self.ends[arm] <= self.cut
                high = high_top - high_chance * self.means[arm]
                high = high if is_under else self.over_cut[best, arm]
                # A sum of shortfalls keeps its precision when a regret is tiny.
                lost = 0.0 if arm == best else self.under_cut[best, arm] + high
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
