"""Ridge regressions that take one observation at a time.

With V = λI + Σ w x xᵀ, each keeps its estimate θ and a lower triangle S with SᵀS = V⁻¹. Then
xᵀV⁻¹x = |Sx|² costs half a product and is never negative, and Sᵀz is a draw from N(0, V⁻¹). The
update is Carlson's square-root filter. It loses half as many digits as one of V⁻¹ itself, so
collinear or badly scaled features do no harm.

Vectors are padded with zeros to whole blocks. A triangle is stored as square tiles, in the order
in which they are read.
"""

from math import sqrt
from typing import Any

import numpy as np

from gym_bandits.errors import UnsuitableError
from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.primitives import BLOCK, row_products, sweep_rows, unlikely

MAX_BYTES = 1e9


def padded(size: int) -> int:
    return size + -size % BLOCK


def block_start(first_row: int) -> int:
    """Where a block of rows starts in a triangle."""
    return first_row * (first_row + BLOCK) >> 1


def cell(row: Any, column: Any) -> Any:
    """Where a number is in a triangle."""
    within = (row & (BLOCK - 1)) * BLOCK + (column & (BLOCK - 1))
    return block_start(row & -BLOCK) + (column & -BLOCK) * BLOCK + within


@compiled
class LeastSquares:
    """`n_models` regressions on `dim` features. Each x is one of `n_rows` rows of `features`."""

    def __init__(self, n_models: int, n_rows: int, dim: int, ridge: float) -> None:
        self.dim, self.size = dim, padded(dim)
        self.triangle = block_start(self.size)
        if (taken := 8 * n_models * (self.triangle + self.size)) > MAX_BYTES:
            raise UnsuitableError(
                f"Least squares on {dim:,} features for {n_models:,} model{'s' * (n_models > 1)} "
                f"would take {taken / 1e9:,.1f} GB, past the limit of {MAX_BYTES / 1e9:.0f}. Use "
                "fewer features, such as the first principal components."
            )
        self.features = np.zeros(padded(n_rows) * dim + BLOCK)
        self.estimates = np.zeros(padded(n_models) * self.size)
        self.factors = np.zeros(n_models * self.triangle)
        self.factors.reshape(n_models, -1)[:, cell(np.arange(dim), np.arange(dim))] = ridge**-0.5
        self.updates, self.bound_due = np.zeros(n_models, np.int64), np.full(n_models, dim)
        self.spreads = np.full(n_models, ridge**-0.5)  # upper bounds on √(V⁻¹'s top eigenvalue)
        self.whitened = np.zeros(self.size)  # Sx
        self.direction = np.zeros(self.size)  # V⁻¹x before the latest update, or the latest draw

    def variance(self, model: int, row: int) -> float:
        """xᵀV⁻¹x."""
        total, start, x = 0.0, model * self.triangle, row * self.dim
        for first in range(0, self.size, BLOCK):
            rows = start + block_start(first), BLOCK, BLOCK * BLOCK, first + BLOCK
            total += row_products(self.factors, rows, self.features, x, self.whitened, first)
        return total

    def update(self, model: int, row: int, error: float, weight: float) -> float:
        """Add weight · x xᵀ to V, and then error · V⁻¹x to θ. Returns xᵀV⁻¹x from before."""
        variance = self.variance(model, row)
        step, start = error / self.sweep(model, weight), max(model * self.size, 0)
        for i in range(self.size):
            self.estimates[start + i] += step * self.direction[i]
        self.updates[model] += 1
        if unlikely(self.updates[model] >= self.bound_due[model]):
            self.bound_spread(model)
        return variance

    def draw(self, model: int, scale: float, rng: np.random.Generator) -> None:
        """Put a draw from N(θ, scale² V⁻¹) in `direction`."""
        for j in range(self.dim):
            self.whitened[j] = rng.standard_normal()
        self.sweep(model, 0.0)
        start = max(model * self.size, 0)
        for i in range(self.size):
            self.direction[i] = self.estimates[start + i] + scale * self.direction[i]

    def sweep(self, model: int, weight: float) -> float:
        """Put Sᵀ `whitened` in `direction`, and update S. Returns 1 + weight · |`whitened`|²."""
        total = 1.0
        for first in range(0, self.size, BLOCK):
            at = model * self.triangle + block_start(first)
            total = sweep_rows(
                self.factors, at, first, self.whitened, weight, total, self.direction
            )
        return total

    def bound_spread(self, model: int) -> None:
        """Tighten `spreads`: no eigenvalue of SᵀS exceeds the largest row sum of |S|ᵀ|S|.

        V⁻¹ only shrinks, so the bound stays true after later updates.
        """
        self.bound_due[model] += 1 + self.updates[model] // 2
        sums, start = self.whitened, model * self.triangle
        for j in range(self.dim):
            length = sums[j] = 0.0
            for i in range(j + 1):
                length += abs(self.factors[start + cell(j, i)])
            for i in range(j + 1):
                sums[i] += length * abs(self.factors[start + cell(j, i)])
        self.spreads[model] = min(self.spreads[model], sqrt(max(sums)))
