"""The finite-horizon Gittins index."""

from math import inf
from typing import Unpack

import numpy as np

from gym_bandits.agents.base.beta_prior import CoinAgent
from gym_bandits.agents.base.limits import within_limit
from gym_bandits.agents.parts.opening import Opening
from gym_bandits.core.agent import Setting
from gym_bandits.core.checks import Floats
from gym_bandits.jit.compiling import compiled
from gym_bandits.maths.planning import cell, gittins_table
from gym_bandits.maths.selection import keep_best

MAX_HORIZON = 300  # building the table takes time in proportion to its fifth power


@compiled
class Gittins(CoinAgent):
    """Value each arm by the sure reward that one would give up to try it.

    Rule: pull the arm with the largest E[reward until τ] / E[τ], maximised over the stopping times
    τ from 1 to the rounds left. Past the horizon, that is the posterior mean. The prior is uniform,
    or Beta `prior=(a, b)`; a reward r in (0, 1) counts as a success with probability r.

    Paper: Niño-Mora (2011), Computing a classic index for finite-horizon bandits; and Lattimore
    (2016), Regret analysis of the finite-horizon Gittins index strategy for multi-armed bandits.

    Assumes: fixed arms with bounded rewards, and a known horizon of at most 300.

    Guarantee: none is known for Bernoulli arms. It is close to Bayes-optimal, but not exactly so.

    >>> agent = Gittins(n_arms=2, horizon=3, seed=0)
    >>> agent.observe(0, 0.0)
    >>> agent.indices.round(3).tolist(), agent.act()  # (½ + ½·⅔) / (1 + ½) for the new arm
    ([0.375, 0.556], 1)
    """

    needs_horizon = True

    def __init__(
        self, n_arms: int, prior: tuple[float, float] | None = None, **setting: Unpack[Setting]
    ) -> None:
        super().__init__(n_arms, prior, **setting)
        within_limit(self, "rounds", self.horizon, MAX_HORIZON, "bayes-ucb")
        self.table = gittins_table(self.horizon, self.a, self.b)
        # Arms that were never pulled share one index, so a round's cost does not grow with them.
        self.opening = Opening(self.n_arms)
        self.tried = np.zeros(self.n_arms, np.int64)
        self.n_tried = 0

    def index(self, count: int, successes: int) -> float:
        if self.t >= self.horizon:
            return (self.a + successes) / (self.a + self.b + count)
        return float(self.table[cell(self.t, count, successes)])

    @property
    def indices(self) -> Floats:
        return np.array(list(map(self.index, self.counts.tolist(), self.successes.tolist())))

    def choose(self) -> int:
        untried = self.n_arms - self.n_tried
        best = -1, self.index(0, 0) if untried else -inf, untried
        for place in range(self.n_tried):
            arm = self.tried[place]
            index = self.index(self.counts[arm], self.successes[arm])
            best = keep_best(self.rng, best, arm, index, 1)
        return int(best[0]) if best[0] >= 0 else self.opening.due(self.counts, self.rng)

    def learn(self, arm: int, reward: float) -> None:
        super().learn(arm, reward)
        if self.counts[arm] == 1:
            self.tried[self.n_tried] = arm
            self.n_tried += 1
