"""ε-greedy, with a fixed or a decaying ε, and with sample means or a constant step size."""

from typing import Unpack

import numpy as np

from gym_bandits.agents.base import Arm, GreedyAgent, Setting, checks, compiled, square


@compiled
class EpsilonGreedy(GreedyAgent):
    """Mostly the best arm so far, sometimes any arm.

    Rule: with probability ε pull an arm uniformly from all K, else the best sample mean. An arm
    that has not been pulled counts as having the mean `initial`, on the scale of `means`. For a
    constant step size in place of sample means, see constant-step-greedy.

    Paper: Sutton & Barto (2018), Reinforcement Learning: An Introduction, section 2.2.

    Assumes: fixed arms with any rewards.

    Guarantee: none better than linear. Regret is at least ε T times the average gap.

    >>> agent = EpsilonGreedy(n_arms=2, epsilon=0.1, seed=0)
    >>> agent.observe(1, 1.0)
    >>> agent.probabilities.round(2).tolist()
    [0.05, 0.95]
    """

    grows_with = ("t", "mean", "1/count")
    _adjustable = ("epsilon",)

    def __init__(
        self, n_arms: int, epsilon: float = 0.1, initial: float = 0.0, **setting: Unpack[Setting]
    ) -> None:
        super().__init__(n_arms, initial, **setting)
        self.epsilon = checks.number("epsilon", epsilon, 0, 1)

    def exploration(self) -> float:
        return self.epsilon


@compiled
class ConstantStepGreedy(EpsilonGreedy):
    """ε-greedy with a constant step size, so that recent rewards count for more.

    Rule: with probability ε pull an arm uniformly from all K, else the largest estimate Q. Then
    add α (reward − Q) to that arm's Q. Each Q starts at `initial`, on the scale of `means`. A high
    one is an optimistic start, whose weight after n pulls is (1 − α)ⁿ.

    Paper: Sutton & Barto (2018), Reinforcement Learning: An Introduction, sections 2.5 and 2.6.

    Assumes: any rewards, from arms that may drift.

    Guarantee: none better than linear, since the estimates never settle.

    >>> agent = ConstantStepGreedy(n_arms=2, epsilon=0, alpha=0.1, initial=5, seed=0)
    >>> agent.observe(0, 1.0)
    >>> agent.estimates.tolist(), agent.act()
    ([4.6, 5.0], 1)
    """

    def __init__(
        self,
        n_arms: int,
        epsilon: float = 0.1,
        alpha: float = 0.1,
        initial: float = 0.0,
        **setting: Unpack[Setting],
    ) -> None:
        super().__init__(n_arms, epsilon, initial, **setting)
        self.alpha = checks.number("alpha", alpha, 0, 1, ends="(]")
        self.estimates = np.full(self.n_arms, float(initial))

    def index(self, arm: Arm, log_t: float) -> float:
        return float(self.estimates[arm.number])

    def learn(self, arm: int, reward: float) -> None:
        self.estimates[arm] += self.alpha * (reward - self.estimates[arm])


@compiled
class DecayingEpsilonGreedy(GreedyAgent):
    """ε_n-greedy: exploration that fades like 1/n.

    Rule: in round n, explore with probability min(1, cK / (d² n)). The paper tunes c for each
    problem, and finds no value that suits them all.

    Paper: Auer, Cesa-Bianchi & Fischer (2002), Finite-time analysis of the multiarmed bandit
    problem, figure 3.

    Assumes: fixed arms, and a known lower bound d on the gaps.

    Guarantee: for rewards in [0, 1], c > 5 and d at most the smallest gap, a suboptimal arm is
    pulled in round n with probability at most c / (d² n) + o(1/n). The default c = 0.15 does not
    meet that condition; `c=6` does.

    >>> agent = DecayingEpsilonGreedy(n_arms=2, c=1, d=0.5, seed=0)
    >>> for _ in range(79):
    ...     agent.observe(0, 1.0)
    >>> agent.exploration()
    0.1
    """

    grows_with = ("t", "mean", "1/count")
    leaps = True

    def __init__(
        self, n_arms: int, c: float = 0.15, d: float = 0.1, **setting: Unpack[Setting]
    ) -> None:
        super().__init__(n_arms, 0.0, **setting)
        self.c = checks.positive("c", c)
        self.d = checks.number("d", d, 1e-100, 1, ends="[)")

    def exploration(self) -> float:
        return min(1.0, self.c * self.n_arms / (square(self.d) * (self.t + 1)))
