"""Agents that model rewards as linear in the context, by ridge regression."""

from math import sqrt
from typing import Unpack

import numpy as np

from gym_bandits.agents.parts.linear_models import ModelPerArm, SharedModel
from gym_bandits.agents.parts.ties import argmax_chances
from gym_bandits.core import checks
from gym_bandits.core.agent import derived
from gym_bandits.core.checks import Floats
from gym_bandits.core.contexts.agent import ContextSetting, ContextualAgent
from gym_bandits.core.probabilities.methods import one_by_rule
from gym_bandits.errors import InputError, NoProbabilityError
from gym_bandits.jit.primitives import square
from gym_bandits.maths.winning import normal_wins

MAX_POINTS = 2000
JITTER = 1e-10  # added to a kernel's diagonal, as a share of it, so that points may coincide


class LinearSetting(ContextSetting, total=False):
    """What every linear agent accepts."""

    intercept: bool


class LinearAgent(ContextualAgent):
    """Keeps θ = V⁻¹ Σ reward · x, with V = `ridge` · I + Σ x xᵀ. A subclass writes `choose`.

    On a vector, x is the context and each arm has a model. On a matrix, x is the arm's row and
    all arms share one model. `intercept` appends a 1 to x.
    """

    def __init__(
        self,
        n_arms: int,
        ridge: float = 1.0,
        *,
        intercept: bool = False,
        **setting: Unpack[ContextSetting],
    ) -> None:
        super().__init__(n_arms, **setting)
        self.ridge = checks.number("ridge", ridge, 1e-50, 1e50)
        self.intercept = checks.flag("intercept", intercept)
        self._linear_models = self._new_models()
        self.n_models = self._linear_models.n_models

    def _new_models(self) -> ModelPerArm | SharedModel:
        kind = ModelPerArm if self.context_kind == "vector" else SharedModel
        return kind(self.n_arms, self.dim, self.intercept, self.ridge)

    def _take_context(self, values: Floats) -> None:
        self._linear_models.show(values)

    def probabilities_for(self, obs: object) -> Floats:
        models = self._linear_models
        if not isinstance(models, SharedModel):
            return super().probabilities_for(obs)
        # Another context would stop the tracking of widths, and later ties would break otherwise.
        tracking = models.features_repeat, models.is_tracking
        try:
            return super().probabilities_for(obs)
        finally:
            models.features_repeat, models.is_tracking = tracking

    @derived
    def theta(self) -> Floats:
        """A copy of the estimates, with a row for each model."""
        fits = self._linear_models.fits
        return fits.estimates.reshape(-1, fits.size)[: self.n_models, : fits.dim].copy()

    def model_of(self, arm: int) -> int:
        return self._linear_models.model_of(arm)

    def predictions(self) -> Floats:
        """Each arm's x·θ in the present context. The next call reuses the array."""
        self._linear_models.predict()
        return self._linear_models.predicted[: self.n_arms]

    def prediction(self, arm: int) -> float:
        """The arm's x·θ."""
        return self._linear_models.prediction(self._valid_arm(arm))

    def width(self, arm: int) -> float:
        """The arm's √(xᵀV⁻¹x)."""
        return self._linear_models.width(self._valid_arm(arm))

    def learn(self, arm: int, reward: float) -> None:
        """Fit the arm's model to the reward. A subclass's own `learn` must call this."""
        self.fit(arm, reward - self.prediction(arm), 1.0)

    def fit(self, arm: int, error: float, weight: float) -> float:
        """Add weight · x xᵀ to V, and then error · V⁻¹x to θ. Returns xᵀV⁻¹x from before."""
        if not (weight >= 0 and abs(error) <= 1e200):
            raise ValueError("fit() needs a finite error, and a weight of at least 0.")
        return self._linear_models.update(self._valid_arm(arm), float(error), float(weight))

    def _valid_arm(self, arm: int) -> int:
        if not 0 <= arm < self.n_arms:
            raise IndexError("An arm must be an integer from 0 to n_arms - 1, not", arm)
        return int(arm)


class OptimisticLinearAgent(LinearAgent):
    """Pulls the arm with the largest x·θ + `radius` · √(xᵀV⁻¹x), at random among ties."""

    def radius(self, model: int) -> float:
        raise NotImplementedError

    @derived
    def indices(self) -> Floats:
        bonuses = [self.radius(self.model_of(arm)) * self.width(arm) for arm in range(self.n_arms)]
        return np.add(self.predictions(), bonuses)

    def choose(self) -> int:
        self._set_radii()
        return self._linear_models.best_score(self.rng)

    def _rule_probabilities(self) -> Floats:
        self._set_radii()
        self._linear_models.predict()
        return argmax_chances(self._linear_models.final_score, self.n_arms, 0.0)

    def _set_radii(self) -> None:
        for model in range(self.n_models):
            self._linear_models.multipliers[model] = self.radius(model)


class SamplingLinearAgent(LinearAgent):
    """Draws each model's θ from N(θ, `deviation`² V⁻¹), and pulls the arm with the largest x·θ."""

    def _new_models(self) -> ModelPerArm | SharedModel:
        models = super()._new_models()
        if models.n_models < self.n_arms and type(self).probability is one_by_rule:
            self._knows_probability = False
        return models

    def deviation(self, model: int) -> float:
        raise NotImplementedError

    def choose(self) -> int:
        for model in range(self.n_models):
            self._linear_models.multipliers[model] = self.deviation(model)
        return self._linear_models.best_draw(self.rng)

    def _rule_probabilities(self) -> Floats:
        deviations = self._independent_widths()
        for arm in range(self.n_arms):
            deviations[arm] *= abs(self.deviation(arm))
        return normal_wins(self.predictions(), deviations)

    def _independent_widths(self) -> Floats:
        if self.n_models < self.n_arms:
            raise NoProbabilityError(
                "This agent has no formula for its probabilities when its arms share one model, as "
                "their draws are then correlated. Give it one vector for all arms, or choose "
                "squarecb, linear-greedy or linucb."
            )
        widths = np.empty(self.n_arms)
        for arm in range(self.n_arms):
            widths[arm] = self.width(arm)
        return widths


class KernelAgent(OptimisticLinearAgent):
    """A Gaussian process on the arms' fixed points, whose prior covariance is `kernel`.

    That is a linear model, in which x is the arm's row of the kernel matrix's Cholesky factor and
    `ridge` is the noise variance. A posterior standard deviation is √ridge times the width.
    """

    contexts = ("fixed",)

    def kernel(self, squared_distance: float) -> float:
        raise NotImplementedError

    def _new_models(self) -> SharedModel:
        if self.intercept or self.ridge != 1:
            raise InputError(
                "A Gaussian process takes no intercept= or ridge=. Set its kernel or noise_scale=."
            )
        self.ridge = min(max(square(self.noise_scale), 1e-20), 1e50)
        checks.within_limit(self, "arms", self.n_arms, MAX_POINTS, "linucb")
        return SharedModel(self.n_arms, self.n_arms, False, self.ridge)

    def _take_context(self, values: Floats) -> None:
        if self._has_context:
            raise InputError(
                "This agent needs arms whose features never change. Build a new one for new arms, "
                "or choose another, such as linucb."
            )
        factor, size, dim = self._linear_models.fits.features, self.n_arms, self.dim
        for arm in range(size):
            for other in range(arm + 1):
                distance = 0.0
                for i in range(dim):
                    distance += square(values[arm * dim + i] - values[other * dim + i])
                rest = self.kernel(distance)
                jitter = JITTER * rest
                for i in range(other):
                    rest -= factor[arm * size + i] * factor[other * size + i]
                if other < arm:
                    factor[arm * size + other] = rest / factor[other * size + other]
                else:
                    factor[arm * size + arm] = sqrt(max(rest, 0.0) + jitter)
