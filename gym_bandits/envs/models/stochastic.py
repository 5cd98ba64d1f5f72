"""Bandits whose arms pay independent draws from fixed distributions."""

from math import inf
from typing import ClassVar, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from gym_bandits.core import checks
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.checks import Floats
from gym_bandits.envs.models.instances import instance_stream
from gym_bandits.envs.models.priors import NormalPrior, UniformPrior, prior_named
from gym_bandits.errors import InputError
from gym_bandits.jit.compiling import compiled

DEFAULT_ARMS = 10
MAX_SIGNAL_TO_NOISE = 1e120  # divergences hold its square, and are multiplied by pulls


class Instance(TypedDict, total=False):
    n_arms: int | None
    prior: str | None
    instance_seed: int | None
    resample: bool
    horizon: int | None
    shuffle: bool


class Stochastic(Bandit):
    """Arms given by `means`, or else `n_arms` of them drawn from the `prior`.

    `instance_seed` fixes that draw, unless `resample` repeats it in every episode.
    """

    support: ClassVar[tuple[float, float]] = (0.0, 1.0)
    _default_prior: ClassVar[type[UniformPrior | NormalPrior]] = UniformPrior

    def __init__(
        self,
        means: ArrayLike | None = None,
        *,
        n_arms: int | None = None,
        prior: str | None = None,
        instance_seed: int | None = None,
        resample: bool = False,
        horizon: int | None = None,
        shuffle: bool = False,
    ) -> None:
        self.resample = checks.flag("resample", resample)
        if n_arms is not None:
            n_arms = checks.integer("n_arms", n_arms, 1, checks.MAX_ARMS)
        self._mean_prior = (
            self._default_prior() if prior is None else prior_named(prior, self.support)
        )
        if means is None:
            self.rng = instance_stream(instance_seed)
            means = [self.random_mean() for _ in range(n_arms or DEFAULT_ARMS)]
        elif resample or instance_seed is not None:
            raise InputError("means= fixes the arms: leave out resample= and instance_seed=.")
        elif prior is not None:
            raise InputError("means= fixes the arms: leave out either it or prior=.")
        means = checks.array("means", means)
        if n_arms not in (None, len(means)):
            raise InputError(f"n_arms is {n_arms}, but there are {len(means)} means. Give one.")
        super().__init__(means, reward_range=self.support, horizon=horizon, shuffle=shuffle)

    def random_mean(self) -> float:
        return self._mean_prior.draw(self.rng)

    def start(self) -> None:
        if self.resample:
            self.draw_means()

    def draw_means(self) -> None:
        for arm in range(self.n_arms):
            self.means[arm] = self.random_mean()

    def per_arm(self, name: str, value: ArrayLike, low: float, high: float = 1e100) -> Floats:
        """A parameter given as one number, or as one for each arm."""
        if not isinstance(value, list | tuple | np.ndarray) or getattr(value, "ndim", 1) == 0:
            return np.full(self.n_arms, checks.number(name, value, low, high))
        values = checks.array(name, value, low, high)
        if len(values) != self.n_arms:
            raise InputError(f"{name} must be one number or {self.n_arms}, not {len(values)}.")
        return values


@compiled
class Bernoulli(Stochastic):
    """Each arm pays 1 with probability its mean, and else 0. Random means are U(0, 1)."""

    _draws_alike = _pays_in_range = True

    def reward(self, arm: int) -> float:
        return float(self.rng.random() < self.means[arm])


@compiled
class Gaussian(Stochastic):
    """Each arm pays N(mean, std²), with one `std` or one per arm. Random means are N(0, 1)."""

    support = (-inf, inf)
    _default_prior = NormalPrior
    _draws_alike = True

    def __init__(
        self, means: ArrayLike | None = None, std: ArrayLike = 1.0, **instance: Unpack[Instance]
    ) -> None:
        super().__init__(means, **instance)
        self.std = self.per_arm("std", std, 1e-100)
        self.family, self.noise_scale = "gaussian", float(self.std.max())
        if (largest := np.abs(self.means).max()) > MAX_SIGNAL_TO_NOISE * self.noise_scale:
            raise InputError(
                f"With a mean of size {largest:g}, std must be at least "
                f"{largest / MAX_SIGNAL_TO_NOISE:g}, or divergences overflow. Raise it."
            )

    def reward(self, arm: int) -> float:
        return float(self.means[arm] + self.std[arm] * self.rng.standard_normal())
