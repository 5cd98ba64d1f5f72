"""Non-parametric Thompson sampling."""

from typing import Unpack

import numpy as np

from gym_bandits.agents.base.history import HistoryAgent
from gym_bandits.agents.parts.dirichlet import DirichletMeans
from gym_bandits.agents.parts.opening import Opening
from gym_bandits.agents.parts.thinning import ThinnedSampler
from gym_bandits.core.agent import Setting
from gym_bandits.jit.compiling import compiled
from gym_bandits.maths.posteriors import BetaPosterior


@compiled
class NPTS(HistoryAgent):
    """Thompson sampling that uses the whole shape of each arm's rewards.

    Rule: to each arm's rewards add one more, the upper bound 1. Average them with weights drawn
    from Dirichlet(1, …, 1), and pull the arm with the largest average.

    Paper: Riou & Honda (2020), Bandit algorithms based on Thompson sampling for bounded reward
    distributions.

    Assumes: fixed arms with bounded rewards. It keeps every reward, so it takes a horizon of at
    most 5,000,000 and refuses to go past it.

    Guarantee: regret / ln T tends to Σ Δ / K_inf, the least possible over all bounded arms.

    >>> agent = NPTS(n_arms=2, horizon=100, seed=0)
    >>> agent.observe(0, 0.9)
    >>> agent.act()  # arm 1 holds nothing but the upper bound
    1
    """

    families = ("bernoulli",)

    def __init__(self, n_arms: int, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, **setting)
        self.histories = DirichletMeans(self.n_arms, self.horizon)
        self.flaws = np.zeros(self.n_arms, np.int64)  # rewards under 1
        self.flawless = Opening(self.n_arms)
        # While every reward is 0 or 1, an average is Beta(ones + 1, zeros), which is far cheaper.
        self.binary = True
        self.posterior = BetaPosterior(self.n_arms)
        self.posterior.weights -= 1
        self.sampler = ThinnedSampler(self.n_arms)

    def choose(self) -> int:
        arm = self.flawless.due(self.flaws, self.rng)  # its average is 1, whatever the weights
        if arm >= 0:
            return arm
        if self.binary:
            return self.sampler.best(self.posterior, self.rng)
        return self.histories.best(self.rng)

    def learn(self, arm: int, reward: float) -> None:
        self.histories.add(arm, reward)
        self.flaws[arm] += int(reward < 1)
        self.binary = self.binary and reward * (1 - reward) == 0
        if self.binary:
            self.posterior.add(arm, 1, reward)
            self.sampler.changed(self.posterior, arm)
