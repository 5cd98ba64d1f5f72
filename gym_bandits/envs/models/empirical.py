"""Fixed arms made from users' data."""

import logging
from collections.abc import Mapping
from math import inf
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.checks import Floats
from gym_bandits.core.seeding import randint
from gym_bandits.envs.models.families import Categorical
from gym_bandits.envs.models.instances import ARMS_READ, range_of, report_arms
from gym_bandits.envs.models.stochastic import Bernoulli, Stochastic
from gym_bandits.errors import InputError
from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.memory import constant
from gym_bandits.maths.samplers import beta
from gym_bandits.maths.winning import beta_wins

_MOST_ARMS_COMPARED = 100  # before a command runs; more would keep it waiting


def counts(
    path: Any,
    successes: str | int | None = None,
    trials: str | int | None = None,
    where: Mapping[str | int, object] | None = None,
    arm: str | int | None = None,
    *,
    ratings: Mapping[str | int, float] | None = None,
    resample: bool = False,
    horizon: int | None = None,
    shuffle: bool = False,
) -> Stochastic:
    """An A/B test's counts as arms: each arm is Bernoulli, with mean successes / trials.

    `path` is a text file, a workbook, a Parquet file or a data frame. `successes` and `trials` name
    its columns, and `arm` one that holds the arms' names. Rows that share a name are summed.
    `where={column: value}` picks the rows.

    In place of successes and trials, `ratings={column: reward}` names a column of counts for each
    level of a rating. An arm then pays each reward as often as it got that rating.

    `resample` draws each episode's rates from their posterior under a uniform prior:
    Beta(1 + successes, 1 + failures), or Dirichlet(1 + counts) for ratings.

    Regret: against the episode's best rate. Without `resample`, observed rates are taken as exact.
    """
    from gym_bandits.data.datasets import arm_counts

    options: dict[str, Any] = {"horizon": horizon, "shuffle": shuffle}
    resample = checks.flag("resample", resample)
    bandit: Stochastic
    if ratings is None and successes is not None and trials is not None:
        table, names = arm_counts(path, [successes, trials], where, arm)
        won, sizes = table.T
        if resample:
            bandit = PosteriorBernoulli(won, sizes, **options)
        else:
            bandit = Bernoulli(won / sizes, **options)
    elif isinstance(ratings, Mapping) and len(ratings) > 1 and successes is None is trials:
        values = checks.array("The rewards in ratings", list(ratings.values()))
        table, names = arm_counts(path, list(ratings), where, arm, levels=True)
        sizes = table.sum(axis=1)
        if resample:
            bandit = PosteriorCategorical(table, values, **options)
        else:
            bandit = Categorical(table / sizes[:, None], values, **options)
    else:
        raise InputError(
            "Give either successes= and trials=, or ratings= with two or more columns and their "
            'rewards, as in {"bad": 0, "good": 1}.'
        )
    bandit.arm_names = names
    remark = "; each run draws the means from their posterior" if resample else ""
    report_arms(path, names, bandit.means, sizes, remark)
    if isinstance(bandit, PosteriorBernoulli) and ARMS_READ.isEnabledFor(logging.DEBUG):
        _report_likely_best(bandit)
    return bandit


def _report_likely_best(bandit: "PosteriorBernoulli") -> None:
    if 1 < bandit.n_arms <= _MOST_ARMS_COMPARED:
        chances, names = bandit.best_arm_probabilities(), bandit.arm_names
        shown = (
            f"{checks.brief(names[j]) if names else f'arm {j}'} {chances[j]:.1%}"
            for j in np.argsort(-chances, kind="stable")[:4]
        )
        ARMS_READ.debug(f"  Most likely to be the best: {', '.join(shown)}")


@compiled
class PosteriorBernoulli(Bernoulli):
    """Each episode draws arm j's mean from Beta(1 + won[j], 1 + tried[j] − won[j])."""

    def __init__(self, won: Floats, tried: Floats, **options: Any) -> None:
        super().__init__(won / tried, **options)
        self.resample = True
        self.a, self.b = constant(1 + won), constant(1 + tried - won)

    def draw_means(self) -> None:
        for arm in range(self.n_arms):
            self.means[arm] = beta(self.rng, self.a[arm], self.b[arm])

    def best_arm_probabilities(self) -> Floats:
        """Each arm's posterior probability of having the highest rate."""
        return beta_wins(self.a, self.b)


@compiled
class PosteriorCategorical(Categorical):
    """Each episode draws arm j's probabilities from Dirichlet(1 + observed[j])."""

    def __init__(self, observed: Floats, values: Floats, **options: Any) -> None:
        super().__init__(observed / observed.sum(axis=1, keepdims=True), values, **options)
        self.resample = True
        self.concentration = constant(1 + observed)

    def _draw_weight(self, arm: int, place: int) -> float:
        return float(self.rng.standard_gamma(self.concentration[arm, place]))


@compiled
class Logged(Stochastic):
    """A log as arms: each arm pays one of its own logged rewards, drawn with replacement.

    `path` is a text file, a workbook, a Parquet file or a data frame, with a row for each pull.
    `arm` and `reward` name its columns, and `where={column: value}` picks the rows. The reward
    range is the log's, unless `reward_range` gives a wider one.

    Regret: against the best logged mean, which is taken as exact.
    """

    support = (-inf, inf)
    _draws_alike = True

    def __init__(
        self,
        path: Any,
        arm: str | int,
        reward: str | int,
        where: Mapping[str | int, object] | None = None,
        *,
        reward_range: tuple[float, float] | None = None,
        horizon: int | None = None,
        shuffle: bool = False,
    ) -> None:
        from gym_bandits.data.datasets import logged_rewards

        rewards, starts, names = logged_rewards(path, arm, reward, where)
        low, high = rewards.min(), rewards.max()
        means = np.add.reduceat(rewards, starts[:-1]) / np.diff(starts)
        super().__init__(means.clip(low, high), horizon=horizon, shuffle=shuffle)
        self._set_reward_range(range_of(low, high, reward_range))
        self.arm_names = names
        self.rewards, self.starts = constant(rewards), constant(starts)
        report_arms(path, names, self.means, np.diff(starts))

    def reward(self, arm: int) -> float:
        first = self.starts[arm]
        return float(self.rewards[first + randint(self.rng, self.starts[arm + 1] - first)])
