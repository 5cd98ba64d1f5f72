"""Track-and-Stop's optimal weights for many arms, from a few divergences for each distinct mean.

A weight depends on an arm only through its mean. So arms with equal means form a group, whose term
of F (see `maths/allocation.py`) is computed once and multiplied by its size. If no mean has
changed, neither has any weight.

Otherwise Newton's method runs on all the equations at once, from the last solution. They have one
root, and the method converges quadratically: once a step moves nothing by more than 10⁻⁴ of itself,
the error is about 10⁻⁸, which is the tolerance of `solve_weights`. That slower, bracketed method
takes over if the steps do not settle, and when the best mean is tied.
"""

from math import inf, sqrt

import numpy as np

from gym_bandits.core.checks import Floats
from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.primitives import WIDTH
from gym_bandits.maths.allocation import solve_weights
from gym_bandits.maths.exponential_families import ExponentialFamily

_LAST_STEP = 1e-4
_MAX_STEPS = 20
_NEAR_TIE = 1e-9  # relative to the best mean


@compiled
class WeightSolver:
    def solve(self, family: ExponentialFamily, means: Floats, weights: Floats) -> None:
        """Bring the optimal `weights` up to date."""
        solve_weights(family, means, weights)


@compiled
class GroupedSolver(WeightSolver):
    def __init__(self, n_arms: int) -> None:
        self.seen = np.zeros(n_arms)  # the means of the last solution
        self.is_solved = False
        self.group_of = np.zeros(n_arms, np.uint32)
        self.n_groups = 1
        # For each group:
        self.means = np.zeros(n_arms)
        self.sizes = np.full(n_arms, n_arms)
        self.shares = np.zeros(n_arms)  # its pooling share
        self.rates = np.zeros(n_arms)  # the slope of its share in the evidence
        self.shifts = np.zeros(n_arms)  # what its share lacks at the current evidence
        # Its last share, times (its gap / the least gap)². Gaussian arms all have the same.
        self.guesses = np.full(n_arms, 0.3)

    def solve(self, family: ExponentialFamily, means: Floats, weights: Floats) -> None:
        for arm in range(len(means)):
            if means[arm] != self.seen[arm]:
                self.regroup(arm, means[arm])
        if not (self.is_solved or self.solve_groups(family, weights)):
            for arm in range(len(means)):
                weights[arm] = 0.0  # from one first guess, equal means get the very same weight
            solve_weights(family, means, weights)
        self.is_solved = True

    def regroup(self, arm: int, mean: float) -> None:
        old, new = self.group_of[arm], 0
        while new < self.n_groups and self.means[new] != mean:
            new += 1
        self.seen[arm], self.is_solved = mean, False
        if new == self.n_groups:
            if self.sizes[old] == 1:
                self.means[old] = mean
                return
            self.means[new], self.sizes[new], self.guesses[new] = mean, 0, self.guesses[old]
            self.n_groups += 1
        self.group_of[arm] = new
        self.sizes[new] += 1
        self.sizes[old] -= 1
        if self.sizes[old] == 0:
            self.n_groups = last = self.n_groups - 1
            self.means[old], self.sizes[old] = self.means[last], self.sizes[last]
            self.guesses[old] = self.guesses[last]
            for other in range(len(self.seen)):
                self.group_of[other] = old if self.group_of[other] == last else self.group_of[other]

    def solve_groups(self, family: ExponentialFamily, weights: Floats) -> bool:
        """Whether Newton's method has found the weights."""
        best, second = 0, -1
        for group in range(1, self.n_groups):
            if self.means[group] > self.means[best]:
                best, second = group, best
            elif second < 0 or self.means[group] > self.means[second]:
                second = group
        top = self.means[best]
        gap = top - self.means[second]
        if self.sizes[best] > 1 or gap <= _NEAR_TIE * abs(top):
            return False
        for group in range(self.n_groups):
            closeness = gap / max(top - self.means[group], gap)
            self.shares[group] = min(self.guesses[group] * closeness * closeness, 0.7)
        share = self.shares[second]
        evidence = family.divergence(top, top - share * gap)
        evidence += share / (1 - share) * family.divergence(self.means[second], top - share * gap)
        for _ in range(_MAX_STEPS):
            if not 1e-100 < evidence < 1e100:
                break
            evidence, step = self.newton_step(family, best, evidence)
            if step <= _LAST_STEP:
                self.finish(best, gap, weights)
                self.guesses[best] = self.guesses[second]  # for when the two change places
                return True
        for group in range(self.n_groups):
            self.guesses[group] = 0.3
        return False

    def newton_step(
        self, family: ExponentialFamily, best: int, evidence: float
    ) -> tuple[float, float]:
        """Move `shares`. Returns the new evidence, and the largest relative step."""
        top, balance, slope = self.means[best], 0.0, 0.0
        for group in range(self.n_groups):
            if group == best:
                continue
            share, mean = self.shares[group], self.means[group]
            gap, rest = top - mean, 1 - share
            pooled = top - share * gap
            from_top, from_rival = family.divergence(top, pooled), family.divergence(mean, pooled)
            variance = family.variance(pooled)
            if not (1e-100 < from_rival < 1e100 and variance > 0):
                return inf, inf
            reached, inverse = from_top + share / rest * from_rival, 1 / from_rival
            rate = rest * rest * inverse
            term_slope = gap * gap / variance * inverse * (reached * inverse) * rest * rate
            balance += self.sizes[group] * (from_top * inverse + (evidence - reached) * term_slope)
            slope += self.sizes[group] * evidence * term_slope
            self.rates[group], self.shifts[group] = rate, (evidence - reached) * rate
        if not slope > 0:
            return inf, inf
        shrink = 1 + 2 * balance * (sqrt(balance) - 1) / slope if balance > 0 else 0.5
        change = evidence / min(max(shrink, 0.5), 4.0) - evidence
        largest = abs(change) / evidence
        for group in range(self.n_groups):
            if group != best:
                share, step = self.shares[group], self.shifts[group] + change * self.rates[group]
                largest = max(largest, abs(step) / (share * (1 - share)))
                self.shares[group] = min(max(share + step, share / 8), (1 + share) / 2)
        return evidence + change, largest

    def finish(self, best: int, gap: float, weights: Floats) -> None:
        total = 0.0
        for group in range(self.n_groups):
            share, distance = self.shares[group], (self.means[best] - self.means[group]) / gap
            self.guesses[group] = share * distance * distance
            self.rates[group] = 1.0 if group == best else share / (1 - share)
            total += self.sizes[group] * self.rates[group]
        scale = 1 / total
        for arm in range(len(weights)):
            weights[arm] = scale * self.rates[self.group_of[arm]]


def weight_solver(n_arms: int) -> WeightSolver:
    return GroupedSolver(n_arms) if n_arms > WIDTH else WeightSolver()
