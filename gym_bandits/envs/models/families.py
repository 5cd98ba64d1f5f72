"""More distributions for fixed arms. Each is set by its mean, as `Bernoulli` is."""

from math import exp, inf
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from gym_bandits.core import checks
from gym_bandits.core.checks import Floats
from gym_bandits.envs.models.instances import instance_stream, range_of
from gym_bandits.envs.models.stochastic import Instance, Stochastic
from gym_bandits.errors import InputError
from gym_bandits.jit.compiling import compiled
from gym_bandits.maths.samplers import beta

MAX_POISSON_MEAN = 1e12  # the sampler's acceptance test loses its digits far beyond this


@compiled
class Beta(Stochastic):
    """Each arm pays Beta(cμ, c(1 − μ)), with mean μ and variance μ(1 − μ) / (c + 1).

    `concentration` is c, one for all arms or one for each. Random means are U(0, 1).
    """

    def __init__(
        self,
        means: ArrayLike | None = None,
        concentration: ArrayLike = 4.0,
        **instance: Unpack[Instance],
    ) -> None:
        super().__init__(means, **instance)
        self.concentration = self.per_arm("concentration", concentration, 1e-3)

    def reward(self, arm: int) -> float:
        mean, total = float(self.means[arm]), self.concentration[arm]
        if not 1e-50 < mean < 1:  # the distribution is a point, or as good as one
            return mean
        return beta(self.rng, total * mean, total * (1 - mean))


@compiled
class Uniform(Stochastic):
    """Each arm pays uniformly from an interval centred on its mean, which lies in [0, 1].

    By default that is the widest such interval inside [0, 1]. A `width`, one for all arms or one
    for each, replaces it, and widens the reward range by half the largest on either side. Random
    means are U(0, 1).
    """

    _draws_alike = True

    def __init__(
        self,
        means: ArrayLike | None = None,
        width: ArrayLike | None = None,
        **instance: Unpack[Instance],
    ) -> None:
        super().__init__(means, **instance)
        self.widest = width is None
        self.reach = self.per_arm("width", 0 if width is None else width, 0) / 2
        self._set_reward_range((0 - self.reach.max(), 1 + self.reach.max()))

    def reward(self, arm: int) -> float:
        mean = self.means[arm]
        reach = min(mean, 1 - mean) if self.widest else self.reach[arm]
        return float(mean + reach * (2 * self.rng.random() - 1))


@compiled
class Exponential(Stochastic):
    """Each arm pays an exponential draw with its mean, not its rate. Random means are U(0, 1)."""

    support = (0.0, inf)
    _draws_alike = True

    def __init__(self, means: ArrayLike | None = None, **instance: Unpack[Instance]) -> None:
        super().__init__(means, **instance)
        checks.array("means", self.means, 1 / checks.MAX_MAGNITUDE)
        self.family = "exponential"

    def reward(self, arm: int) -> float:
        return float(self.means[arm] * self.rng.standard_exponential())


@compiled
class Poisson(Stochastic):
    """Each arm pays a Poisson count with its mean. Random means are U(0, 1)."""

    support = (0.0, inf)

    def __init__(self, means: ArrayLike | None = None, **instance: Unpack[Instance]) -> None:
        super().__init__(means, **instance)
        checks.array("means", self.means, 0, MAX_POISSON_MEAN)
        self.family = "poisson"

    def reward(self, arm: int) -> float:
        return float(self.rng.poisson(self.means[arm]))


@compiled
class Pareto(Stochastic):
    """Heavy tails: an arm pays more than x with probability (s / x)^α, from s = μ(α − 1) / α on.

    `shape` is α > 1, one for all arms or one for each. Moments of order α and above are infinite,
    so α ≤ 2 has no variance. Random means are U(0, 1).
    """

    support = (0.0, inf)
    _draws_alike = True

    def __init__(
        self, means: ArrayLike | None = None, shape: ArrayLike = 2.5, **instance: Unpack[Instance]
    ) -> None:
        super().__init__(means, **instance)
        self.shape = self.per_arm("shape", shape, 0)
        if self.shape.min() <= 1:
            raise InputError(f"shape must exceed 1 for a finite mean, not {self.shape.min():g}.")

    def reward(self, arm: int) -> float:
        shape = self.shape[arm]
        least = self.means[arm] * (shape - 1) / shape
        return float(least * exp(self.rng.standard_exponential() / shape))


@compiled
class Categorical(Stochastic):
    """Each arm pays one of the same `values`, by its own row of `probabilities`.

    `values` are evenly spaced over [0, 1] by default, and five unless `probabilities` has another
    width. Without `probabilities`, each row is drawn uniformly from the simplex.

    >>> Categorical(probabilities=[[0.5, 0.5, 0], [0, 0, 1]], values=[0, 10, 3]).means.tolist()
    [5.0, 3.0]
    """

    support = (-inf, inf)
    _draws_alike = True

    def __init__(
        self,
        probabilities: ArrayLike | None = None,
        values: ArrayLike | None = None,
        *,
        n_arms: int | None = None,
        instance_seed: int | None = None,
        resample: bool = False,
        horizon: int | None = None,
        shuffle: bool = False,
    ) -> None:
        rows = None if probabilities is None else _distributions(probabilities)
        if values is None:
            values = np.linspace(0, 1, 5 if rows is None else rows.shape[1])
        self.values = checks.array("values", values)
        if rows is not None:
            if resample or instance_seed is not None:
                raise InputError(
                    "probabilities= fixes the arms: leave out resample= and instance_seed=."
                )
            if rows.shape[1] != len(self.values) or n_arms not in (None, len(rows)):
                raise InputError(
                    f"probabilities has {len(rows)} rows of {rows.shape[1]}, but needs a row for "
                    f"each of {n_arms or len(rows)} arms, with one for each of {len(self.values)} "
                    "values."
                )
            n_arms = len(rows)
        super().__init__(n_arms=n_arms, resample=resample, horizon=horizon, shuffle=shuffle)
        self._set_reward_range(range_of(self.values.min(), self.values.max()))
        if rows is None:
            shape = self.n_arms, len(self.values)
            checks.integer("Arms × values", shape[0] * shape[1], 1, checks.MAX_TABLE_CELLS)
            rows = instance_stream(instance_seed).standard_exponential(shape)
        totals = rows.cumsum(axis=1)
        self.cumulative = totals / totals[:, -1:]
        self.means = (rows @ self.values / totals[:, -1]).clip(*self.reward_range)

    def start(self) -> None:
        if self.resample:
            for arm in range(self.n_arms):
                self.draw_arm(arm)

    def draw_arm(self, arm: int) -> None:
        total = worth = 0.0
        for place in range(len(self.values)):
            weight = self._draw_weight(arm, place)
            total, worth = total + weight, worth + weight * self.values[place]
            self.cumulative[arm, place] = total
        for place in range(len(self.values)):
            self.cumulative[arm, place] /= total
        self.means[arm] = worth / total

    def _draw_weight(self, arm: int, place: int) -> float:
        """Exponential weights, once normalised, are uniform on the simplex."""
        return self.rng.standard_exponential()

    def reward(self, arm: int) -> float:
        draw, first, last = self.rng.random(), 0, len(self.values) - 1
        while first < last:
            middle = (first + last) // 2
            if draw < self.cumulative[arm, middle]:
                last = middle
            else:
                first = middle + 1
        return float(self.values[first])


def _distributions(probabilities: ArrayLike) -> Floats:
    rows = checks.array("probabilities", probabilities, 0, 1, ndim=2)
    arm = int(np.abs(rows.sum(axis=1) - 1).argmax())
    if abs(rows[arm].sum() - 1) > 1e-6:
        raise InputError(f"probabilities[{arm}] sums to {rows[arm].sum():.7g}. It must sum to 1.")
    return rows
