"""Recorders: what is written down of each run. Each fills arrays that have a row for each run."""

from math import inf
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_bandits.core.checks import Floats, Ints
from gym_bandits.jit.compiling import compiled
from gym_bandits.results.record import CURVES


class Chunk(NamedTuple):
    """The fields of a `Record` that grow with the runs."""

    curves: Floats
    pulls: Ints
    seconds: float


class Verdicts(NamedTuple):
    """The fields of an `Identified` that grow with the runs."""

    pulls: Ints
    recommended: Ints
    simple_regret: Floats
    done: NDArray[np.bool_]
    seconds: float


class Recorder:
    reads_agent: ClassVar[bool] = False

    def __init__(self, seeds: Ints, checkpoints: int, n_arms: int) -> None:
        self.pulls = np.zeros((len(seeds), n_arms), np.int64)

    def record(self, agent: Any, bandit: Any, run: int, checkpoint: int) -> None:
        raise NotImplementedError

    def record_pulls(self, bandit: Any, run: int) -> None:
        for arm in range(bandit.n_arms):
            self.pulls[run, arm] = bandit.counts[arm]

    def chunk(self, seconds: float) -> Any:
        raise NotImplementedError


@compiled
class RegretCurves(Recorder):
    def __init__(self, seeds: Ints, checkpoints: int, n_arms: int) -> None:
        super().__init__(seeds, checkpoints, n_arms)
        self.curves = np.zeros((len(CURVES), len(seeds), checkpoints))

    def record(self, agent: Any, bandit: Any, run: int, checkpoint: int) -> None:
        curves = self.curves
        regret, dynamic_regret, optimal_pulls = bandit._regrets()
        curves[0, run, checkpoint], curves[1, run, checkpoint] = regret, dynamic_regret
        curves[2, run, checkpoint] = bandit._reward_so_far
        curves[3, run, checkpoint] = optimal_pulls
        if checkpoint == curves.shape[2] - 1:
            self.record_pulls(bandit, run)

    def chunk(self, seconds: float) -> Any:
        return Chunk(self.curves, self.pulls, seconds)


@compiled
class MostPulledArm(Recorder):
    """The answer of an agent that only minimises regret."""

    def __init__(self, seeds: Ints, checkpoints: int, n_arms: int) -> None:
        super().__init__(seeds, checkpoints, n_arms)
        self.recommended, self.simple_regret = np.zeros(len(seeds), np.int64), np.zeros(len(seeds))
        self.done = np.zeros(len(seeds), np.bool_)
        self.tie_breaks = seeds[:, 1] / 2**32  # uniform, and the run's own

    def record(self, agent: Any, bandit: Any, run: int, checkpoint: int) -> None:
        self.record_pulls(bandit, run)
        arm, means, best = self.answer(agent, bandit, run), bandit._coming_means(), -inf
        for mean in means:
            best = max(best, mean)
        self.recommended[run], self.simple_regret[run] = arm, best - means[arm]

    def answer(self, agent: Any, bandit: Any, run: int) -> int:
        most = tied = 0
        for count in bandit.counts:
            most, tied = max(most, count), 1 if count > most else tied + (count == most)
        arm, to_pass = -1, int(self.tie_breaks[run] * tied)
        while to_pass >= 0:
            arm += 1
            to_pass -= int(bandit.counts[arm] == most)
        return arm

    def chunk(self, seconds: float) -> Any:
        return Verdicts(self.pulls, self.recommended, self.simple_regret, self.done, seconds)


@compiled
class RecommendedArm(MostPulledArm):
    reads_agent = True

    def answer(self, agent: Any, bandit: Any, run: int) -> int:
        action = agent.recommend()
        if not 0 <= action < bandit.n_arms:
            raise ValueError("recommend() must return an arm from 0 to n_arms - 1, not", action)
        return int(bandit._arm_of_action[action])


@compiled
class RecommendedArmWhenDone(RecommendedArm):
    def record(self, agent: Any, bandit: Any, run: int, checkpoint: int) -> None:
        self.done[run] = agent.done
        super().record(agent, bandit, run, checkpoint)
