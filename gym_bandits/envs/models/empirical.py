"""Fixed arms made from users' data."""

from collections.abc import Mapping
from math import inf
from typing import Any

import numpy as np

from gym_bandits.core.seeding import randint
from gym_bandits.envs.models.instances import range_of
from gym_bandits.envs.models.stochastic import Bernoulli, Stochastic
from gym_bandits.jit.compiling import compiled
from gym_bandits.jit.memory import constant


def counts(
    path: Any,
    successes: str | int,
    trials: str | int,
    where: Mapping[str | int, object] | None = None,
    arm: str | int | None = None,
    *,
    horizon: int | None = None,
    shuffle: bool = False,
) -> Bernoulli:
    """An A/B test replayed: each row's totals become a Bernoulli arm, with mean successes / trials.

    `path` is a CSV, TSV or Parquet file, or a data frame. `successes` and `trials` name its
    columns, and `arm` one that holds the arms' names. `where={column: value}` picks the rows.

    Regret: against the best observed rate, which is taken as exact.
    """
    from gym_bandits.data.datasets import arm_counts

    won, tried, names = arm_counts(path, successes, trials, where, arm)
    bandit = Bernoulli(won / tried, horizon=horizon, shuffle=shuffle)
    bandit.arm_names = names
    return bandit


@compiled
class Logged(Stochastic):
    """A log replayed: each arm pays one of its own logged rewards, drawn with replacement.

    `path` is a CSV, TSV or Parquet file, or a data frame, with a row for each pull. `arm` and
    `reward` name its columns, and `where={column: value}` picks the rows. The reward range is the
    log's, unless `reward_range` gives a wider one.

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

    def reward(self, arm: int) -> float:
        first = self.starts[arm]
        return float(self.rewards[first + randint(self.rng, self.starts[arm + 1] - first)])
