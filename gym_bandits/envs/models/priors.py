"""The distributions from which random means are drawn."""

from math import inf

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.specs import check_keywords, parse_spec
from gym_bandits.errors import InputError
from gym_bandits.jit.compiling import compiled
from gym_bandits.maths.samplers import beta

LARGEST = 1e12  # so that no draw passes a reward model's own limits on its means


@compiled
class UniformPrior:
    def __init__(self, low: float = 0.0, high: float = 1.0) -> None:
        self.low = checks.number("The prior's low", low, -LARGEST, LARGEST)
        self.high = checks.number("The prior's high", high, self.low, LARGEST)

    def draw(self, rng: np.random.Generator) -> float:
        return self.low + (self.high - self.low) * rng.random()


@compiled
class BetaPrior:
    low, high = 0.0, 1.0

    def __init__(self, a: float, b: float) -> None:
        self.a = checks.number("The prior's a", a, 1e-3, LARGEST)
        self.b = checks.number("The prior's b", b, 1e-3, LARGEST)

    def draw(self, rng: np.random.Generator) -> float:
        return beta(rng, self.a, self.b)


@compiled
class NormalPrior:
    low, high = -inf, inf

    def __init__(self, mean: float = 0.0, std: float = 1.0) -> None:
        self.mean = checks.number("The prior's mean", mean, -LARGEST, LARGEST)
        self.std = checks.number("The prior's std", std, 0, LARGEST)

    def draw(self, rng: np.random.Generator) -> float:
        return self.mean + self.std * rng.standard_normal()


Prior = UniformPrior | BetaPrior | NormalPrior
PRIORS: dict[str, type[Prior]] = {"uniform": UniformPrior, "beta": BetaPrior, "normal": NormalPrior}


def prior_named(spec: str, support: tuple[float, float]) -> Prior:
    """The prior that a spec names. All its draws must lie in `support`."""
    if not isinstance(spec, str):
        raise InputError(
            f"prior must be text such as 'beta(a=1, b=9)', 'uniform(low=0.4, high=0.6)' or "
            f"'normal(mean=4, std=1)', not {checks.brief(spec)}."
        )
    name, arguments = parse_spec(spec)
    cls = PRIORS[checks.one_of("prior", name, PRIORS)]
    check_keywords(f"the {name} prior", cls, arguments)
    prior = cls(**arguments)
    if prior.low < support[0] or prior.high > support[1]:
        raise InputError(
            f"The prior {checks.brief(spec)} can draw means outside [{support[0]:g}, "
            f"{support[1]:g}], which these arms cannot have. Choose a beta or a narrower uniform."
        )
    return prior
