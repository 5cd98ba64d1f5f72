"""The conjugate posterior over each arm's mean, for every reward family."""

from math import inf, log, pi, sqrt
from typing import Any, ClassVar

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.checks import Floats
from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.primitives import square
from gym_bandits.maths import samplers, special, winning
from gym_bandits.maths.divergences import poisson_kl
from gym_bandits.maths.exponential_families import Bernoulli, ExponentialFamily, Gaussian, Poisson
from gym_bandits.maths.priors import beta_prior, gamma_prior, prior_numbers, student_prior
from gym_bandits.maths.special import log_peak_mass, stirling_remainder

LEAST_TIME = 1e-100  # stands for a sum of exponential rewards that is 0


class Posterior:
    """A density proportional to exp(−weight · KL(mode, x)) for each arm, KL being `family`'s.

    A reward adds 1 to the arm's weight and itself to the arm's total; the mode is their ratio.
    """

    family: ExponentialFamily
    _compiled: ClassVar[bool] = False

    def __init__(self, n_arms: int, weight: float, total: float, improper: bool) -> None:
        self.weights = np.full(n_arms, weight)
        self.totals = np.full(n_arms, total)
        self.improper = improper  # whether each arm needs a pull before it can be sampled

    def update(self, arm: int, reward: float, rng: np.random.Generator) -> None:
        self.add(arm, 1, reward)

    def add(self, arm: int, pulls: int, total: float) -> None:
        self.weights[arm] += pulls
        self.totals[arm] += total

    def mode(self, arm: int) -> float:
        return float(self.totals[arm] / self.weights[arm]) if self.weights[arm] > 0 else 0.5

    def sample(self, arm: int, rng: np.random.Generator) -> float:
        raise NotImplementedError

    def win_chances(self) -> Floats:
        """Each arm's chance of having the largest `sample`, once each has a reward if need be."""
        raise NotImplementedError

    def mean(self, arm: int) -> float:
        """By default the mode, as for a symmetric density."""
        return self.mode(arm) if self.weights[arm] > 0 else 0.0

    def variance(self, arm: int) -> float:
        raise NotImplementedError

    def is_log_concave(self, arm: int) -> bool:
        """Whether the sampler may bound this arm's tails. It then needs `log_peak`."""
        return False

    def log_peak(self, weight: float, mode: float) -> float:
        """The log of the density at its mode."""
        return inf

    def opening_pulls(self) -> int:
        """How many rewards make an arm's posterior proper."""
        return int(self.improper)

    def quantile(self, arm: int, tail: float) -> float:
        """What the arm's mean exceeds with probability `tail` ≤ ½. Infinite while improper."""
        raise NotImplementedError

    def minorant(self, arm: int) -> tuple[float, float]:
        """A centre and a weight w with P(mean > x) ≥ P(N(0, 1) > √(2 w KL(centre, x))) above it.

        KL is the rewards' divergence, with σ = 1 if they are Gaussian. In terms of that signed
        root the posterior is a normal density times an increasing function, as in Zubkov & Serov
        (2013), A complete proof of universal inequalities for the distribution function of the
        binomial law. A centre outside the family's means promises nothing.
        """
        raise NotImplementedError


@compiled
class BetaPosterior(Posterior):
    """Beta(a + successes, b + failures). A reward r in (0, 1) is a success with probability r."""

    def __init__(self, n_arms: int, prior: tuple[float, float] | None = None) -> None:
        a, b = beta_prior(prior)
        super().__init__(n_arms, a + b - 2, a - 1, improper=False)
        self.family = Bernoulli()

    def update(self, arm: int, reward: float, rng: np.random.Generator) -> None:
        if reward * (1 - reward) > 0:
            reward = float(rng.random() < reward)
        self.add(arm, 1, reward)

    def shapes(self, arm: int) -> tuple[float, float]:
        return self.totals[arm] + 1, self.weights[arm] - self.totals[arm] + 1

    def sample(self, arm: int, rng: np.random.Generator) -> float:
        a, b = self.shapes(arm)
        return rng.random() if a == 1 and b == 1 else samplers.beta(rng, a, b)

    def win_chances(self) -> Floats:
        return winning.beta_wins(self.totals + 1, self.weights - self.totals + 1)

    def mean(self, arm: int) -> float:
        a, b = self.shapes(arm)
        return a / (a + b)

    def variance(self, arm: int) -> float:
        a, b = self.shapes(arm)
        return a * b / (square(a + b) * (a + b + 1))

    def is_log_concave(self, arm: int) -> bool:
        return bool(0 <= self.totals[arm] <= self.weights[arm])

    def log_peak(self, weight: float, mode: float) -> float:
        return log(weight + 1) + log_peak_mass(weight, mode)

    def quantile(self, arm: int, tail: float) -> float:
        a, b = self.shapes(arm)
        return special.beta_quantile(a, b, tail)

    def minorant(self, arm: int) -> tuple[float, float]:
        weight = self.weights[arm] + 1
        return (self.totals[arm] / weight if weight > 0 else -1.0), weight


@compiled
class GaussianPosterior(Posterior):
    """For known noise `std`. The prior is flat, or N(mean, std²) given as (mean, std)."""

    def __init__(self, n_arms: int, std: float, prior: tuple[float, float] | None = None) -> None:
        mean, weight = 0.0, 0.0
        if prior is not None:
            mean, spread = prior_numbers(prior, 2, "the Gaussian's (mean, std)")
            ratio = min(std / checks.positive("The prior's std", spread), 1e100)
            weight = checks.positive("(noise_scale / the prior's std)²", ratio**2)
        super().__init__(n_arms, weight, weight * mean, improper=prior is None)
        self.std = std
        self.family = Gaussian(std)

    def sample(self, arm: int, rng: np.random.Generator) -> float:
        return self.mean(arm) + sqrt(self.variance(arm)) * rng.standard_normal()

    def win_chances(self) -> Floats:
        return winning.normal_wins(self.totals / self.weights, self.std / np.sqrt(self.weights))

    def variance(self, arm: int) -> float:
        return float(square(self.std) / self.weights[arm]) if self.weights[arm] > 0 else inf

    def is_log_concave(self, arm: int) -> bool:
        return bool(self.weights[arm] > 0)

    def log_peak(self, weight: float, mode: float) -> float:
        return 0.5 * log(weight / (2 * pi)) - log(self.std)

    def quantile(self, arm: int, tail: float) -> float:
        if self.weights[arm] <= 0:
            return inf
        return self.mean(arm) + sqrt(self.variance(arm)) * special.normal_quantile(tail)

    def minorant(self, arm: int) -> tuple[float, float]:
        return self.mean(arm), self.weights[arm] / square(self.std)


@compiled
class GammaPosterior(Posterior):
    """For Poisson rewards: Gamma(shape + sum, rate + n). By default Jeffreys' prior, (½, 0)."""

    def __init__(self, n_arms: int, prior: Any = None) -> None:
        shape, rate = (0.5, 0.0) if prior is None else gamma_prior(prior)
        super().__init__(n_arms, rate, shape - 1, improper=prior is None)
        self.family = Poisson()

    def sample(self, arm: int, rng: np.random.Generator) -> float:
        return float(rng.standard_gamma(self.totals[arm] + 1) / self.weights[arm])

    def win_chances(self) -> Floats:
        return winning.gamma_wins(self.totals + 1, self.weights, False)

    def mean(self, arm: int) -> float:
        return float((self.totals[arm] + 1) / self.weights[arm]) if self.weights[arm] > 0 else inf

    def variance(self, arm: int) -> float:
        return float(self.mean(arm) / self.weights[arm]) if self.weights[arm] > 0 else inf

    def is_log_concave(self, arm: int) -> bool:
        return bool(self.totals[arm] >= 0 and self.weights[arm] > 0)

    def log_peak(self, weight: float, mode: float) -> float:
        return log(weight) - stirling_remainder(weight * mode)

    def quantile(self, arm: int, tail: float) -> float:
        if self.weights[arm] <= 0:
            return inf
        return float(special.gamma_quantile(self.totals[arm] + 1, tail) / self.weights[arm])

    def minorant(self, arm: int) -> tuple[float, float]:
        return self.mode(arm), self.weights[arm]


@compiled
class NegatedPoisson(ExponentialFamily):
    lowest = -inf
    highest = 0.0

    def divergence(self, p: float, q: float) -> float:
        return poisson_kl(-p, -q)

    def variance(self, mean: float) -> float:
        return -mean


@compiled
class RatePosterior(Posterior):
    """For exponential rewards: 1/mean is Gamma(shape + n, rate + sum), by default from (0, 0).

    `sample`, `mean` and `variance` describe −1/mean. It ranks the arms as the mean does, but its
    density is log-concave, so that it can be thinned. `quantile` is of the mean itself.
    """

    def __init__(self, n_arms: int, prior: Any = None) -> None:
        shape, rate = (0.0, 0.0) if prior is None else gamma_prior(prior)
        super().__init__(n_arms, rate, 1 - shape, improper=prior is None)
        self.family = NegatedPoisson()

    def add(self, arm: int, pulls: int, total: float) -> None:
        self.weights[arm] += total
        self.totals[arm] -= pulls

    def shape_and_rate(self, arm: int) -> tuple[float, float]:
        return 1 - self.totals[arm], max(self.weights[arm], LEAST_TIME)

    def sample(self, arm: int, rng: np.random.Generator) -> float:
        shape, rate = self.shape_and_rate(arm)
        return -rng.standard_gamma(shape) / rate

    def win_chances(self) -> Floats:
        return winning.gamma_wins(1 - self.totals, np.maximum(self.weights, LEAST_TIME), True)

    def mean(self, arm: int) -> float:
        shape, rate = self.shape_and_rate(arm)
        return -shape / rate

    def variance(self, arm: int) -> float:
        return -self.mean(arm) / self.shape_and_rate(arm)[1]

    def is_log_concave(self, arm: int) -> bool:
        return bool(self.totals[arm] <= 0 and self.weights[arm] >= LEAST_TIME)

    def log_peak(self, weight: float, mode: float) -> float:
        return log(weight) - stirling_remainder(-weight * mode)

    def quantile(self, arm: int, tail: float) -> float:
        shape, rate = self.shape_and_rate(arm)
        return rate * special.inverse_gamma_quantile(shape, tail) if shape > 0 else inf

    def minorant(self, arm: int) -> tuple[float, float]:
        shape, rate = self.shape_and_rate(arm)
        return rate / shape, shape


@compiled
class StudentPosterior(Posterior):
    """For Gaussian rewards of unknown variance: Student's t, from a normal-inverse-gamma prior.

    The prior is (mean, its weight in pulls, the variance's shape, the variance's scale). By default
    it is flat in the mean and in σ, which leaves n − 2 degrees of freedom.
    """

    def __init__(self, n_arms: int, prior: Any = None) -> None:
        mean, weight, shape, scale = (
            (0.0, 0.0, -1.0, 0.0) if prior is None else student_prior(prior)
        )
        super().__init__(n_arms, weight, weight * mean, improper=prior is None)
        self.freedoms = np.full(n_arms, 2 * shape)
        self.scatters = np.full(n_arms, 2 * scale)  # plus the squared deviations
        self.family = Gaussian()

    def opening_pulls(self) -> int:
        return 3 * self.improper

    def add(self, arm: int, pulls: int, total: float) -> None:
        """One pull at a time: a total says nothing of the variance."""
        weight = self.weights[arm]
        self.scatters[arm] += weight / (weight + 1) * square(total - self.mode(arm))
        self.freedoms[arm] += 1
        super().add(arm, 1, total)

    def squared_scale(self, arm: int) -> float:
        return float(self.scatters[arm] / (self.freedoms[arm] * self.weights[arm]))

    def sample(self, arm: int, rng: np.random.Generator) -> float:
        freedom = float(self.freedoms[arm])
        if freedom <= 0:
            return inf
        return self.mode(arm) + sqrt(self.squared_scale(arm)) * rng.standard_t(freedom)

    def win_chances(self) -> Floats:
        spreads = np.sqrt(self.scatters / self.weights)
        return winning.student_wins(self.totals / self.weights, spreads, self.freedoms)

    def variance(self, arm: int) -> float:
        freedom = float(self.freedoms[arm])
        return self.squared_scale(arm) * freedom / (freedom - 2) if freedom > 2 else inf

    def is_log_concave(self, arm: int) -> bool:
        """Whether the variance is finite: all that the sampler needs to set its threshold."""
        return bool(self.freedoms[arm] > 2)

    def quantile(self, arm: int, tail: float) -> float:
        if self.freedoms[arm] <= 0:
            return inf
        deviate = special.student_quantile(self.freedoms[arm], tail)
        return self.mode(arm) + sqrt(self.squared_scale(arm)) * deviate

    def minorant(self, arm: int) -> tuple[float, float]:
        squared_scale = self.squared_scale(arm)
        return self.mode(arm), 1 / squared_scale if squared_scale > 1e-300 else inf
