"""The conjugate posterior of every reward family, with its quantiles."""

from math import inf, log, sqrt
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.agent import Agent, Setting
from gym_bandits.errors import InputError, UnsuitableError
from gym_bandits.jit.compiling import compiled
from gym_bandits.maths import families
from gym_bandits.maths.binomial import stirling_remainder
from gym_bandits.maths.divergences import poisson_kl
from gym_bandits.maths.posteriors import (
    BetaPosterior,
    GaussianPosterior,
    Posterior,
    prior_pair,
)
from gym_bandits.maths.special import (
    beta_quantile,
    gamma_quantile,
    inverse_gamma_quantile,
    normal_quantile,
    student_quantile,
)

FAMILIES = ("bernoulli", "gaussian", "poisson", "exponential")
LEAST_TIME = 1e-100  # stands for a sum of exponential rewards that is 0


class Conjugate(Posterior):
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
class Beta(BetaPosterior, Conjugate):
    def quantile(self, arm: int, tail: float) -> float:
        a, b = self.shapes(arm)
        return beta_quantile(a, b, tail)

    def minorant(self, arm: int) -> tuple[float, float]:
        weight = self.weights[arm] + 1
        return (self.totals[arm] / weight if weight > 0 else -1.0), weight


@compiled
class Normal(GaussianPosterior, Conjugate):
    def quantile(self, arm: int, tail: float) -> float:
        if self.weights[arm] <= 0:
            return inf
        return self.mean(arm) + sqrt(self.variance(arm)) * normal_quantile(tail)

    def minorant(self, arm: int) -> tuple[float, float]:
        return self.mean(arm), self.weights[arm] / self.std**2


@compiled
class Gamma(Conjugate):
    """For Poisson rewards: Gamma(shape + sum, rate + n). By default Jeffreys' prior, (½, 0)."""

    def __init__(self, n_arms: int, prior: Any = None) -> None:
        shape, rate = (0.5, 0.0) if prior is None else _shape_and_rate(prior)
        super().__init__(n_arms, rate, shape - 1)
        self.improper = prior is None
        self.family = families.Poisson()

    def sample(self, arm: int, rng: np.random.Generator) -> float:
        return float(rng.standard_gamma(self.totals[arm] + 1) / self.weights[arm])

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
        return float(gamma_quantile(self.totals[arm] + 1, tail) / self.weights[arm])

    def minorant(self, arm: int) -> tuple[float, float]:
        return self.mode(arm), self.weights[arm]


@compiled
class NegatedPoisson(families.Family):
    lowest = -inf
    highest = 0.0

    def divergence(self, p: float, q: float) -> float:
        return poisson_kl(-p, -q)

    def variance(self, mean: float) -> float:
        return -mean


@compiled
class NegatedRate(Conjugate):
    """For exponential rewards: 1/mean is Gamma(shape + n, rate + sum), by default from (0, 0).

    `sample`, `mean` and `variance` describe −1/mean. It ranks the arms as the mean does, but its
    density is log-concave, so that it can be thinned. `quantile` is of the mean itself.
    """

    def __init__(self, n_arms: int, prior: Any = None) -> None:
        shape, rate = (0.0, 0.0) if prior is None else _shape_and_rate(prior)
        super().__init__(n_arms, rate, 1 - shape)
        self.improper = prior is None
        self.family = NegatedPoisson()

    def add(self, arm: int, pulls: int, total: float) -> None:
        self.weights[arm] += total
        self.totals[arm] -= pulls

    def shape_and_rate(self, arm: int) -> tuple[float, float]:
        return 1 - self.totals[arm], max(self.weights[arm], LEAST_TIME)

    def sample(self, arm: int, rng: np.random.Generator) -> float:
        shape, rate = self.shape_and_rate(arm)
        return -rng.standard_gamma(shape) / rate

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
        return rate * inverse_gamma_quantile(shape, tail) if shape > 0 else inf

    def minorant(self, arm: int) -> tuple[float, float]:
        shape, rate = self.shape_and_rate(arm)
        return rate / shape, shape


@compiled
class Student(Conjugate):
    """For Gaussian rewards of unknown variance: Student's t, from a normal-inverse-gamma prior.

    The prior is (mean, its weight in pulls, the variance's shape, the variance's scale). By default
    it is flat in the mean and in σ, which leaves n − 2 degrees of freedom.
    """

    def __init__(self, n_arms: int, prior: Any = None) -> None:
        mean, weight, shape, scale = (0.0, 0.0, -1.0, 0.0) if prior is None else _four(prior)
        super().__init__(n_arms, weight, weight * mean)
        self.improper = prior is None
        self.freedoms = np.full(n_arms, 2 * shape)
        self.scatters = np.full(n_arms, 2 * scale)  # plus the squared deviations
        self.family = families.Gaussian()

    def opening_pulls(self) -> int:
        return 3 * self.improper

    def add(self, arm: int, pulls: int, total: float) -> None:
        """One pull at a time: a total says nothing of the variance."""
        weight = self.weights[arm]
        self.scatters[arm] += weight / (weight + 1) * (total - self.mode(arm)) ** 2
        self.freedoms[arm] += 1
        super().add(arm, 1, total)

    def squared_scale(self, arm: int) -> float:
        return float(self.scatters[arm] / (self.freedoms[arm] * self.weights[arm]))

    def sample(self, arm: int, rng: np.random.Generator) -> float:
        freedom = float(self.freedoms[arm])
        if freedom <= 0:
            return inf
        return self.mode(arm) + sqrt(self.squared_scale(arm)) * rng.standard_t(freedom)

    def mean(self, arm: int) -> float:
        return self.mode(arm) if self.weights[arm] > 0 else 0.0

    def variance(self, arm: int) -> float:
        freedom = float(self.freedoms[arm])
        return self.squared_scale(arm) * freedom / (freedom - 2) if freedom > 2 else inf

    def is_log_concave(self, arm: int) -> bool:
        """Never truly, but the sampler may set its threshold by any arm with a finite variance."""
        return bool(self.freedoms[arm] > 2)

    def quantile(self, arm: int, tail: float) -> float:
        if self.freedoms[arm] <= 0:
            return inf
        deviate = student_quantile(self.freedoms[arm], tail)
        return self.mode(arm) + sqrt(self.squared_scale(arm)) * deviate

    def minorant(self, arm: int) -> tuple[float, float]:
        squared_scale = self.squared_scale(arm)
        return self.mode(arm), 1 / squared_scale if squared_scale > 1e-300 else inf


def _shape_and_rate(prior: Any) -> tuple[float, float]:
    shape, rate = prior_pair(prior, "the Gamma's (shape, rate)")
    shape = checks.number("The prior's shape", shape, 1e-6, 1e12)
    return shape, checks.number("The prior's rate", rate, 1e-12, 1e12)


def _four(prior: Any) -> tuple[float, float, float, float]:
    values = checks.array("prior", prior).tolist()
    if len(values) != 4:
        raise InputError(
            "With learn_variance=True, prior must be (mean, its weight in pulls, the variance's "
            f"shape, the variance's scale), not {checks.brief(prior)}."
        )
    return (
        values[0],
        checks.number("The prior's weight", values[1], 1e-12, 1e12),
        checks.number("The prior's shape", values[2], 0.5, 1e12),
        checks.positive("The prior's scale", values[3]),
    )


def modelled(setting: Setting, prior: Any, learn_variance: bool) -> Setting:
    """The setting, with any rewards taken as Gaussian if their variance is to be learnt."""
    if not checks.flag("learn_variance", learn_variance):
        return setting
    ends = setting.get("reward_range")
    bounded = ends is not None and np.isfinite(checks.interval("reward_range", ends)).all()
    if prior is None and (bounded or setting.get("family") in ("bernoulli", "poisson")):
        raise UnsuitableError(
            "Bounded and Poisson rewards can repeat, and learn_variance=True would then take an "
            "arm's variance for 0. Leave it out, or give prior=(mean, weight, shape, scale)."
        )
    return {**setting, "family": "gaussian"}


def conjugate(agent: Agent, prior: Any, learn_variance: bool) -> Conjugate:
    """The posterior for the agent's rewards."""
    if learn_variance:
        return Student(agent.n_arms, prior)
    if agent.family == "gaussian":
        return Normal(agent.n_arms, agent.noise_scale, prior)
    kinds = {"bernoulli": Beta, "poisson": Gamma, "exponential": NegatedRate}
    posterior: Conjugate = kinds[agent.family](agent.n_arms, prior)
    return posterior
