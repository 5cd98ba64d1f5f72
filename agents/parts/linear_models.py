"""Linear models of the arms' rewards, which find the best score while computing few widths.

A score is x·θ + m √(xᵀV⁻¹x). A width is at most |x| times the model's spread, so only arms whose
bounds reach the best score so far need theirs. While the arms' features stay the same, an update
lowers each squared width by (x·u)² / (1 + xᵀV⁻¹x), with u = V⁻¹x: O(Kd) in place of O(Kd²).
"""

from math import inf, sqrt

import numpy as np

from gym_bandits.core.checks import Floats
from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.primitives import BLOCK, move, row_products, unlikely
from gym_bandits.maths.least_squares import LeastSquares, padded
from gym_bandits.maths.selection import argmax, keep_best

ROUNDING = 1 + 1e-9  # keeps a bound above the width that is computed
REFRESH_SHARE = 1e-4  # a squared width that has fallen to this share is computed afresh


class LinearModels:
    """`multipliers` has a number for each model, which the agent sets before it asks for an arm."""

    _compiled = False

    def __init__(self, n_arms: int, n_rows: int, dim: int, intercept: bool, ridge: float) -> None:
        self.n_arms, self.n_rows, self.dim = n_arms, n_rows, dim
        self.n_models = n_arms // n_rows
        self.fits = LeastSquares(self.n_models, n_rows, dim + intercept, ridge)
        if intercept:
            self.fits.features[dim : n_rows * (dim + 1) : dim + 1] = 1.0
        self.multipliers = np.zeros(self.n_models)
        self.predicted, self.scores = np.zeros(padded(n_arms)), np.zeros(padded(n_arms))

    def model_of(self, arm: int) -> int:
        raise NotImplementedError

    def row_of(self, arm: int) -> int:
        raise NotImplementedError

    def predict_block(self, first: int) -> None:
        raise NotImplementedError

    def show(self, values: Floats) -> None:
        if self.fits.dim == self.dim:
            move(values, 0, self.fits.features, 0, len(values))
        else:
            for row in range(self.n_rows):
                move(values, row * self.dim, self.fits.features, row * self.fits.dim, self.dim)

    def predict(self) -> None:
        for first in range(0, self.n_arms, BLOCK):
            self.predict_block(first)

    def prediction(self, arm: int) -> float:
        self.predict_block(arm & -BLOCK)
        return float(self.predicted[arm])

    def width(self, arm: int) -> float:
        return sqrt(self.fits.variance(self.model_of(arm), self.row_of(arm)))

    def update(self, arm: int, error: float, weight: float) -> float:
        return self.fits.update(self.model_of(arm), self.row_of(arm), error, weight)

    def length(self, row: int) -> float:
        """|x|, rounded up."""
        total, start = 0.0, max(row * self.fits.dim, 0)
        for i in range(self.fits.dim):
            total += self.fits.features[start + i] * self.fits.features[start + i]
        return ROUNDING * sqrt(total)

    def best_within_bounds(self, rng: np.random.Generator) -> int:
        """The arm with the largest score. `scores` holds upper bounds."""
        first, top = 0, -inf
        for arm in range(self.n_arms):
            first, top = (arm, self.scores[arm]) if self.scores[arm] > top else (first, top)
        best = first, self.score(first), 1
        for arm in range(self.n_arms):
            if self.scores[arm] >= best[1] and arm != first:
                best = keep_best(rng, best, arm, self.score(arm), 1)
        return best[0]

    def final_score(self, arm: int, unused: float) -> float:
        """After `predict`: the score as `best_score` rounds it, so that the same arms tie."""
        return self.score(arm)

    def score(self, arm: int) -> float:
        return float(self.predicted[arm] + self.multipliers[self.model_of(arm)] * self.width(arm))


@compiled
class ModelPerArm(LinearModels):
    """For one vector that all arms share."""

    def __init__(self, n_arms: int, dim: int, intercept: bool, ridge: float) -> None:
        super().__init__(n_arms, 1, dim, intercept, ridge)

    def model_of(self, arm: int) -> int:
        return arm

    def row_of(self, arm: int) -> int:
        return 0

    def predict_block(self, first: int) -> None:
        fits = self.fits
        rows = first * fits.size, fits.size, BLOCK, fits.size
        row_products(fits.estimates, rows, fits.features, 0, self.predicted, first)

    def best_score(self, rng: np.random.Generator) -> int:
        self.predict()
        length = self.length(0)
        for arm in range(self.n_arms):
            most = max(self.multipliers[arm], 0.0) * length * self.fits.spreads[arm]
            self.scores[arm] = self.predicted[arm] + most
        return self.best_within_bounds(rng)

    def best_draw(self, rng: np.random.Generator) -> int:
        """The arms share no model, so x·θ for a drawn θ is one independent normal for each."""
        for arm in range(self.n_arms):
            self.multipliers[arm] *= rng.standard_normal()
        return self.best_score(rng)


@compiled
class SharedModel(LinearModels):
    """For a row of features for each arm."""

    def __init__(self, n_arms: int, dim: int, intercept: bool, ridge: float) -> None:
        super().__init__(n_arms, n_arms, dim, intercept, ridge)
        self.features_repeat = self.is_tracking = False
        self.variances, self.floors = np.zeros(n_arms), np.zeros(n_arms)  # while it is tracking

    def model_of(self, arm: int) -> int:
        return 0

    def row_of(self, arm: int) -> int:
        return arm

    def show(self, values: Floats) -> None:
        super().show(values)
        self.features_repeat = self.is_tracking = False

    def predict_block(self, first: int) -> None:
        self.multiply(first, self.fits.estimates, self.predicted)

    def multiply(self, first: int, vector: Floats, out: Floats) -> None:
        rows = first * self.fits.dim, self.fits.dim, BLOCK, self.fits.size
        row_products(self.fits.features, rows, vector, 0, out, first)

    def project_direction(self) -> None:
        for first in range(0, self.n_arms, BLOCK):
            self.multiply(first, self.fits.direction, self.scores)

    def best_score(self, rng: np.random.Generator) -> int:
        self.predict()
        if not self.features_repeat:
            most = self.multipliers[0] * self.fits.spreads[0]
            for arm in range(self.n_arms):
                self.scores[arm] = self.predicted[arm] + most * self.length(arm)
            return self.best_within_bounds(rng)
        if unlikely(not self.is_tracking):
            self.is_tracking = True
            self.refresh(inf)
        return argmax(self.tracked_score, self.n_arms, self.multipliers[0], rng)

    def final_score(self, arm: int, unused: float) -> float:
        return self.tracked_score(arm, self.multipliers[0]) if self.is_tracking else self.score(arm)

    def tracked_score(self, arm: int, multiplier: float) -> float:
        return float(self.predicted[arm] + multiplier * sqrt(self.variances[arm]))

    def best_draw(self, rng: np.random.Generator) -> int:
        self.fits.draw(0, self.multipliers[0], rng)
        self.project_direction()
        return argmax(self.drawn_score, self.n_arms, 0.0, rng)

    def drawn_score(self, arm: int, unused: float) -> float:
        return float(self.scores[arm])

    def update(self, arm: int, error: float, weight: float) -> float:
        variance = self.fits.update(0, arm, error, weight)
        self.features_repeat = True
        if self.is_tracking:
            self.project_direction()
            shrink, cancelled = weight / (1 + weight * variance), 0
            for other in range(self.n_arms):
                self.variances[other] -= shrink * self.scores[other] * self.scores[other]
                cancelled += self.variances[other] < self.floors[other]
            if unlikely(cancelled):
                self.refresh(0.0)
        return variance

    def refresh(self, margin: float) -> None:
        """Compute afresh each squared width that is not this far above its floor."""
        for arm in range(self.n_arms):
            if self.variances[arm] < self.floors[arm] + margin:
                self.variances[arm] = self.fits.variance(0, arm)
                self.floors[arm] = REFRESH_SHARE * self.variances[arm]
