"""Non-parametric Thompson sampling."""

from typing import Unpack

from gym_bandits.agents.base import DirichletAverages, HistoryAgent, Setting, compiled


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
        self.averages = DirichletAverages(self.n_arms, self.horizon)

    def choose(self) -> int:
        return self.averages.best(self.rng)

    def learn(self, arm: int, reward: float) -> None:
        self.averages.add(arm, reward)
