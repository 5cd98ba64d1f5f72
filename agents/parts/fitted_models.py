"""Models of the rewards that Torch or scikit-learn fits. Each library is imported only on use.

As with the linear models, a vector gives each arm its own model, and a matrix gives one for all.
"""

import importlib.util
import itertools
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.checks import Floats
from gym_bandits.core.contexts.agent import ContextualAgent
from gym_bandits.core.registry import locate
from gym_bandits.core.seeding import randint
from gym_bandits.errors import InputError

GROWTH = 1.2  # a regressor is refitted when its rewards have grown by this factor
FEW = 100  # a regressor may refuse fewer examples than this


def _require(module: str, package: str, user: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise InputError(f"{user} needs {package}. Install it with: pip install {package}")


class Examples:
    """Each model's latest `buffer_size` inputs and rewards."""

    def __init__(self, agent: ContextualAgent, buffer_size: int) -> None:
        self.is_shared = agent.context_kind != "vector"
        self.n_models = 1 if self.is_shared else agent.n_arms
        self.buffer_size = checks.integer("buffer_size", buffer_size, 1)
        self.tables = [np.zeros((0, agent.dim + 1)) for _ in range(self.n_models)]
        self.seen = [0] * self.n_models

    def input_of(self, context: Floats, arm: int) -> tuple[int, Floats]:
        """The arm's model, and what that is given."""
        return (0, context[arm]) if self.is_shared else (arm, context)

    def add(self, context: Floats, arm: int, reward: float) -> None:
        model, x = self.input_of(context, arm)
        table, place = self.tables[model], self.seen[model] % self.buffer_size
        if place == len(table):
            rows = min(2 * place + 1, self.buffer_size)
            self.tables[model] = table = np.resize(table, (rows, len(x) + 1))
        table[place, :-1], table[place, -1] = x, reward
        self.seen[model] += 1

    def of(self, model: int) -> tuple[Floats, Floats]:
        table = self.tables[model][: self.seen[model]]
        return table[:, :-1].copy(), table[:, -1].copy()

    def __iter__(self) -> Iterator[tuple[Floats, Floats]]:
        return map(self.of, range(self.n_models))


class Network:
    """Hidden ReLU layers, and an output for each model. It draws only from its own generator."""

    def __init__(self, dim: int, hidden: Sequence[int], n_models: int, seed: int) -> None:
        _require("torch", "torch", "neural-linear")
        import torch

        self.generator = torch.Generator().manual_seed(seed)

        def drawn(inputs: int, *shape: int) -> Any:
            unit = torch.rand(shape, generator=self.generator, dtype=torch.float64)
            return ((2 * unit - 1) / inputs**0.5).requires_grad_()

        sizes = list(itertools.pairwise([dim, *hidden, n_models]))
        checks.integer("The number of weights", sum(a * b for a, b in sizes), 1, 100_000_000)
        self.layers = [(drawn(a, a, b), drawn(a, b)) for a, b in sizes]

    def last_hidden(self, x: Any) -> Any:
        for weights, biases in self.layers[:-1]:
            x = (x @ weights + biases).relu()
        return x

    def features(self, inputs: Floats) -> Floats:
        import torch

        with torch.no_grad():
            return self.last_hidden(torch.tensor(inputs)).numpy()  # type: ignore[no-any-return]

    def train(self, examples: Examples, steps: int, batch_size: int, rate: float) -> None:
        """Adam on the squared error. Rewards are standardised, so that one rate suits any unit."""
        import torch

        inputs, paid = zip(*examples, strict=True)
        models = torch.tensor(np.repeat(range(len(paid)), [len(each) for each in paid]))
        rewards, x = np.concatenate(paid), torch.tensor(np.concatenate(inputs))
        targets = torch.tensor((rewards - rewards.mean()) / (rewards.std() or 1.0))
        optimiser = torch.optim.Adam(itertools.chain(*self.layers), rate)
        weights, biases = self.layers[-1]
        with torch.enable_grad():
            for _ in range(steps):
                rows = torch.randint(len(x), (batch_size,), generator=self.generator)
                outputs = self.last_hidden(x[rows]) @ weights + biases
                errors = outputs.gather(1, models[rows, None])[:, 0] - targets[rows]
                errors.square().mean().backward()
                optimiser.step()
                optimiser.zero_grad()


class Regressors:
    """Clones of a scikit-learn regressor, in the place of a `LinearAgent`'s least squares.

    One with `partial_fit` takes each reward at once. Any other is refitted on `Examples`. Until a
    model is fitted, it predicts the mean of its rewards, or 0.
    """

    _compiled = False  # so its agent runs as Python

    def __init__(self, agent: ContextualAgent, regressor: Any, buffer_size: int) -> None:
        self.examples, self.rng = Examples(agent, buffer_size), agent.rng
        self.prototype = _unfitted(regressor)
        self.is_online = hasattr(self.prototype, "partial_fit")
        self.models: list[Any] = [None] * self.examples.n_models
        self.refit_at = [1.0] * self.examples.n_models
        self.context, self.predicted = np.zeros(agent.context_shape), np.zeros(agent.n_arms)
        self.stale: set[int] = set()  # the models whose `predicted` is out of date
        self.try_out(agent.dim)

    def try_out(self, dim: int) -> None:
        """scikit-learn checks its parameters only when it fits."""
        rng, rows = np.random.default_rng(0), min(FEW, self.examples.buffer_size)
        x, rewards = rng.random((rows, dim)), rng.random(rows)
        try:
            with warnings.catch_warnings(action="ignore"):
                if self.is_online:
                    self.clone(rng).partial_fit(x[:1], rewards[:1])
                else:
                    self.fitted(x, rewards, rng)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"regressor={checks.brief(self.prototype)} cannot learn from made-up contexts: "
                f"{error} Check its parameters, and buffer_size."
            ) from error

    def clone(self, rng: np.random.Generator) -> Any:
        """Every `random_state` is replaced, those inside a pipeline too."""
        from sklearn.base import clone

        model = clone(self.prototype)
        names = [key for key in model.get_params() if key.split("__")[-1] == "random_state"]
        return model.set_params(**{name: randint(rng, 2**31) for name in names})

    def fitted(self, x: Floats, rewards: Floats, rng: np.random.Generator) -> Any:
        model = self.clone(rng).fit(x, rewards)
        model.predict(x[:1])  # nearest neighbours raise only here if there are too few examples
        return model

    def show(self, values: Floats) -> None:
        self.context = values.reshape(self.context.shape).copy()
        self.stale = {model for model, fit in enumerate(self.models) if fit is not None}

    def model_of(self, arm: int) -> int:
        return self.examples.input_of(self.context, arm)[0]

    def arms_of(self, model: int) -> slice:
        return slice(None) if self.examples.is_shared else slice(model, model + 1)

    def predict(self) -> None:
        for model in list(self.stale):
            self.prediction(model)

    def prediction(self, arm: int) -> float:
        if (model := self.model_of(arm)) in self.stale:
            values = np.ravel(self.models[model].predict(np.array(self.context, ndmin=2)))
            if not np.isfinite(values).all():
                raise InputError(
                    "The regressor predicted a NaN or an infinity. Rescale the contexts, or lower "
                    "its learning rate."
                )
            self.predicted[self.arms_of(model)] = values
            self.stale.remove(model)
        return float(self.predicted[arm])

    def update(self, arm: int, error: float, weight: float) -> float:
        reward, (model, x) = self.prediction(arm) + error, self.examples.input_of(self.context, arm)
        if self.is_online:
            if self.models[model] is None:
                self.models[model] = self.clone(self.rng)
            self.models[model].partial_fit(np.array([x]), [reward])
            self.stale.add(model)
        else:
            self.examples.add(self.context, arm, reward)
            if self.examples.seen[model] >= self.refit_at[model]:
                self.refit(model)
        return 0.0

    def refit(self, model: int) -> None:
        seen, (x, rewards) = self.examples.seen[model], self.examples.of(model)
        self.refit_at[model] = GROWTH * seen
        try:
            self.models[model] = self.fitted(x, rewards, self.rng)
            self.stale.add(model)
        except ValueError:
            if seen >= FEW or self.models[model] is not None:
                raise
            self.predicted[self.arms_of(model)] = rewards.mean()


def _unfitted(regressor: Any) -> Any:
    """A clone of an instance, or what a class or a `module:Class` builds."""
    _require("sklearn", "scikit-learn", "regressor=")
    from sklearn.base import BaseEstimator, clone, is_regressor

    found = locate(regressor) if isinstance(regressor, str) and ":" in regressor else regressor
    try:
        found = found() if callable(found) else found
    except TypeError as error:
        raise InputError(f"Cannot build the regressor: {error}. Give an instance.") from error
    if not (isinstance(found, BaseEstimator) and is_regressor(found)):
        raise InputError(
            f"regressor must be a scikit-learn regressor, not {checks.brief(regressor)}. Give an "
            "instance, or a name such as 'sklearn.linear_model:SGDRegressor'."
        )
    return clone(found)
