"""Conjugate posteriors over each arm's mean."""

from math import inf, log, pi, sqrt
from typing import ClassVar

import numpy as np

from gym_bandits.core import checks
from gym_bandits.errors import InputError
from gym_bandits.jit.compiling import compiled
from gym_bandits.maths import families
from gym_bandits.maths.binomial import log_peak_mass


class Posterior:
    """A density proportional to exp(−weight · KL(mode, x)) for each arm, KL being `family`'s.

    A reward adds 1 to the arm's weight and itself to the arm's total; the mode is their ratio.
    """

    family: families.Family
    _compiled: ClassVar[bool] = False

    def __init__(self, n_arms: int, weight: float, total: float) -> None:
        self.weights = np.full(n_arms, weight)
        self.totals = np.full(n_arms, total)
        self.improper = False  # whether each arm needs a pull before it can be sampled

    def update(self, arm: int, reward: float, rng: np.random.Generator) -> None:
        self.add(arm, 1, reward)

    def add(self, arm: int, pulls: int, total: float) -> None:
        self.weights[arm] += pulls
        self.totals[arm] += total

    def mode(self, arm: int) -> float:
        return float(self.totals[arm] / self.weights[arm]) if self.weights[arm] > 0 else 0.5

    def sample(self, arm: int, rng: np.random.Generator) -> float:
        raise NotImplementedError

    def mean(self, arm: int) -> float:
        raise NotImplementedError

    def variance(self, arm: int) -> float:
        raise NotImplementedError

    def is_log_concave(self, arm: int) -> bool:
        """Whether the sampler may bound this arm's tails. It then needs `log_peak`."""
        return False

    def log_peak(self, weight: float, mode: float) -> float:
        """The log of the density at its mode."""
        return inf


def prior_pair(prior: tuple[float, float], form: str) -> tuple[float, float]:
    values = checks.array("prior", prior).tolist()
    if len(values) != 2:
        raise InputError(f"prior must be {form}, not {checks.brief(prior)}.")
    return values[0], values[1]


@compiled
class BetaPosterior(Posterior):
    """Beta(a + successes, b + failures). A reward r in (0, 1) is a success with probability r."""

    def __init__(self, n_arms: int, prior: tuple[float, float] | None = None) -> None:
        a, b = (1.0, 1.0) if prior is None else prior_pair(prior, "the Beta's (a, b)")
        a, b = (checks.number("Each of the prior's (a, b)", value, 1e-6, 1e12) for value in (a, b))
        super().__init__(n_arms, a + b - 2, a - 1)
        self.family = families.Bernoulli()

    def update(self, arm: int, reward: float, rng: np.random.Generator) -> None:
        if reward * (1 - reward) > 0:
            reward = float(rng.random() < reward)
        self.add(arm, 1, reward)

    def shapes(self, arm: int) -> tuple[float, float]:
        return self.totals[arm] + 1, self.weights[arm] - self.totals[arm] + 1

    def sample(self, arm: int, rng: np.random.Generator) -> float:
        a, b = self.shapes(arm)
        return rng.random() if a == 1 and b == 1 else rng.beta(a, b)

    def mean(self, arm: int) -> float:
        a, b = self.shapes(arm)
        return a / (a + b)

    def variance(self, arm: int) -> float:
        a, b = self.shapes(arm)
        return a * b / ((a + b) ** 2 * (a + b + 1))

    def is_log_concave(self, arm: int) -> bool:
        return bool(0 <= self.totals[arm] <= self.weights[arm])

    def log_peak(self, weight: float, mode: float) -> float:
        return log(weight + 1) + log_peak_mass(weight, mode)


@compiled
class GaussianPosterior(Posterior):
    """For known noise `std`. The prior is flat, or N(mean, std²) given as (mean, std)."""

    def __init__(self, n_arms: int, std: float, prior: tuple[float, float] | None = None) -> None:
        mean, weight = 0.0, 0.0
        if prior is not None:
            mean, spread = prior_pair(prior, "the Gaussian's (mean, std)")
            weight = checks.positive("(noise_scale / the prior's std)²", _ratio(std, spread) ** 2)
        super().__init__(n_arms, weight, weight * mean)
        self.improper = prior is None
        self.std = std
        self.family = families.Gaussian(std)

    def sample(self, arm: int, rng: np.random.Generator) -> float:
        return self.mean(arm) + sqrt(self.variance(arm)) * rng.standard_normal()

    def mean(self, arm: int) -> float:
        return self.mode(arm) if self.weights[arm] > 0 else 0.0

    def variance(self, arm: int) -> float:
        return float(self.std**2 / self.weights[arm]) if self.weights[arm] > 0 else inf

    def is_log_concave(self, arm: int) -> bool:
        return bool(self.weights[arm] > 0)

    def log_peak(self, weight: float, mode: float) -> float:
        return 0.5 * log(weight / (2 * pi)) - log(self.std)


def _ratio(std: float, spread: float) -> float:
    return min(std / checks.positive("The prior's std", spread), 1e100)
