"""Any of SciPy's distributions as an arm."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.bandit import Bandit
from gym_bandits.core.checks import Floats
from gym_bandits.core.seeding import ROUND
from gym_bandits.envs.models.instances import range_of
from gym_bandits.errors import InputError
from gym_bandits.jit.primitives import reseed

BLOCK = 1024  # rounds drawn at once: a call to SciPy costs as much as a thousand draws


def is_distribution(value: object) -> bool:
    return hasattr(value, "mean") and (hasattr(value, "rvs") or hasattr(value, "icdf"))


def holds_distributions(value: object) -> bool:
    return isinstance(value, list | tuple) and any(map(is_distribution, value))


def describe(arm: Any) -> str:
    """The distribution as its user wrote it, such as norm(0, scale=2)."""
    if not hasattr(arm, "dist"):
        return getattr(arm, "name", None) or checks.brief(arm)
    named = [f"{key}={checks.brief(value)}" for key, value in arm.kwds.items()]
    return f"{arm.dist.name}({', '.join([*map(checks.brief, arm.args), *named])})"


class _Shared(tuple[Any, ...]):
    """Distributions never change, and are slow to copy."""

    def __deepcopy__(self, memo: Any) -> Self:
        return self


class Distributions(Bandit):
    """Arms that pay draws from frozen `scipy.stats` distributions, each with a finite mean.

    The reward range spans their supports. Agents are told the family if all arms are `norm`,
    all `poisson` or all `expon`.

    >>> from scipy import stats
    >>> bandit = Distributions([stats.uniform(0, 1), stats.binom(4, 0.25)])
    >>> bandit.means.tolist(), bandit.reward_range
    ([0.5, 1.0], (0.0, 4.0))
    """

    _draws_alike = True

    def __init__(
        self, arms: Sequence[Any], *, horizon: int | None = None, shuffle: bool = False
    ) -> None:
        means, lows, highs = zip(*map(_mean_and_support, arms), strict=True)
        reward_range = range_of(min(lows), max(highs))
        super().__init__(list(means), reward_range=reward_range, horizon=horizon, shuffle=shuffle)
        self.arms = _Shared(arms)
        kinds = {describe(arm).partition("(")[0] for arm in arms}
        if kinds <= {"norm", "Normal", "StandardNormal"}:
            self.family, self.noise_scale = "gaussian", max(map(_deviation, arms))
        elif kinds in ({"poisson"}, {"expon"}) and not any(lows):
            self.family = "poisson" if kinds == {"poisson"} else "exponential"
        self.block = 0
        self.drawn: dict[int, Floats] = {}

    def reward(self, arm: int) -> float:
        block, place = divmod(self.t, BLOCK)
        if block != self.block:
            self.block, self.drawn = block, {}
        if arm not in self.drawn:
            # A stream for each arm and block, so that a reward does not depend on earlier pulls.
            reseed(self.rng, self._noise_seed, ROUND, block * self.n_arms + arm)
            self.drawn[arm] = _draw(self.arms[arm], self.rng)
        return self.drawn[arm].item(place)


def _mean_and_support(arm: Any) -> tuple[float, float, float]:
    try:
        mean, (low, high) = np.asarray(arm.mean()).item(), arm.support()
    except (AttributeError, TypeError, ValueError):
        raise InputError(
            f"{describe(arm)} is not a distribution of one number. Give each arm a frozen one "
            "with single parameters, such as scipy.stats.beta(2, 5)."
        ) from None
    if not np.isfinite(mean):
        raise InputError(
            f"{describe(arm)} has no finite mean, so regret is undefined. Check its parameters."
        )
    return mean, float(low), float(high)


def _deviation(arm: Any) -> float:
    return float(arm.std() if hasattr(arm, "rvs") else arm.standard_deviation())


def _draw(arm: Any, rng: np.random.Generator) -> Floats:
    old = hasattr(arm, "rvs")  # SciPy has two interfaces
    draws = arm.rvs(size=BLOCK, random_state=rng) if old else arm.sample(BLOCK, rng=rng)
    return np.asarray(draws, np.float64)
