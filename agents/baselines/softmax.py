"""Softmax, or Boltzmann, exploration."""

from typing import Unpack

from gym_bandits.agents.base import Agent, ExponentialWeights, Setting, checks, compiled
from gym_bandits.maths.selection import Opening


@compiled
class Softmax(Agent):
    """Explore the arms that look nearly best more than those that look bad.

    Rule: pull each arm once, in random order. Then pull an arm with probability proportional to
    exp(mean / temperature). Given `initial`, there are no such first pulls: an arm that has not
    been pulled counts as having that mean. Both parameters are on the scale of `means`.

    Paper: Sutton & Barto (1998), Reinforcement Learning: An Introduction, section 2.3.

    Assumes: fixed arms with any rewards.

    Guarantee: none better than linear, since every arm keeps a fixed share of the pulls.

    >>> agent = Softmax(n_arms=2, temperature=0.5, seed=0)
    >>> agent.observe(0, 0.0)
    >>> agent.observe(1, 1.0)
    >>> agent.probabilities.round(4).tolist()  # 1 : e²
    [0.1192, 0.8808]
    """

    def __init__(
        self,
        n_arms: int,
        temperature: float = 0.1,
        initial: float | None = None,
        **setting: Unpack[Setting],
    ) -> None:
        super().__init__(n_arms, **setting)
        self.temperature = checks.positive("temperature", temperature)
        self.initial = None if initial is None else checks.number("initial", initial)
        self.opening = Opening(self.n_arms)
        self.untried = self.n_arms if initial is None else 0  # arms that the opening has yet to see
        self.weights = ExponentialWeights(self.n_arms, 1 / self.temperature, self.initial or 0.0)

    def probability(self, arm: int) -> float:
        if self.untried:
            return 1 / self.untried if self.counts[arm] == 0 else 0.0
        return self.weights.share(arm)

    def choose(self) -> int:
        if self.untried:
            return self.opening.next_arm(self.counts, self.rng)
        return self.weights.draw(self.rng)

    def learn(self, arm: int, reward: float) -> None:
        if self.untried:
            self.weights.scores[arm] = self.means[arm]
            self.untried -= int(self.counts[arm] == 1)
            if self.untried == 0:
                self.weights.set_rate(self.weights.rate)
        else:
            self.weights.set(arm, self.means[arm])
