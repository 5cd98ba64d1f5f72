"""Fixed confidence: sample until one arm is shown to beat every other."""

from math import inf
from typing import Unpack

from gym_bandits.agents.base.identifying import IdentifyingAgent
from gym_bandits.core import checks
from gym_bandits.core.agent import Setting
from gym_bandits.maths.exponential_families import family_named
from gym_bandits.maths.selection import Opening
from gym_bandits.maths.thresholds import Threshold, clean_delta


class Confidence(Setting, total=False):
    """What every fixed-confidence agent accepts."""

    delta: float
    threshold: str
    stop: bool


class StoppingAgent(IdentifyingAgent):
    """Chernoff's stopping rule. A subclass writes `explore`, which runs once all arms are tried.

    `done` turns true when the best sample mean `beats` every rival. That answer is final: from
    then on `recommend` and `act` return that arm. With `stop=False` the agent explores for ever.
    """

    families = ("bernoulli", "gaussian")

    def __init__(
        self,
        n_arms: int,
        *,
        delta: float = 0.05,
        threshold: str = "proved",
        stop: bool = True,
        **setting: Unpack[Setting],
    ) -> None:
        super().__init__(n_arms, **setting)
        self.delta, self.threshold = clean_delta(delta), threshold
        self.stop = checks.flag("stop", stop)
        self.level = Threshold(threshold, self.family, self.n_arms, self.delta)
        self.kl = family_named(self.family, self.noise_scale)
        self.opening = Opening(self.n_arms)
        self.untried = self.n_arms
        self.done = self.n_arms == 1
        # For the stopping rule alone: `leader` breaks ties by position, as tied arms cannot stop.
        self.leader = 0
        self.unbeaten_rival = 0  # the last one found, which most likely still is unbeaten

    def explore(self) -> int:
        """The sampling rule."""
        raise NotImplementedError

    def beats(self, arm: int, rival: int, level: float) -> bool:
        """Whether the log-likelihood ratio of "`arm` is better" to "it is not" exceeds `level`."""
        high, low = self.means[arm], self.means[rival]
        pooled = (self.sums[arm] + self.sums[rival]) / (self.counts[arm] + self.counts[rival])
        if not low < pooled < high:
            return False
        evidence = self.counts[arm] * self.kl.divergence(high, pooled)
        return bool(evidence + self.counts[rival] * self.kl.divergence(low, pooled) > level)

    def choose(self) -> int:
        if self.done:
            return self.leader
        return self.opening.next_arm(self.counts, self.rng) if self.untried else self.explore()

    def recommendation_score(self, arm: int) -> float:
        if self.done:
            return 0.0 if arm == self.leader else -inf
        return super().recommendation_score(arm)

    def learn(self, arm: int, reward: float) -> None:
        is_new = self.counts[arm] == 1
        if is_new:
            self.untried -= 1
        if self.done or self.untried or not self.stop:
            return
        if is_new or arm == self.leader:
            for other in range(self.n_arms):
                if self.means[other] > self.means[self.leader]:
                    self.leader = other
        elif self.means[arm] > self.means[self.leader]:
            self.leader = arm
        self.done = self.leader_beats_all()

    def leader_beats_all(self) -> bool:
        level = self.level.at(self.t)
        for _ in range(self.n_arms):
            rival = self.unbeaten_rival
            if rival != self.leader and not self.beats(self.leader, rival, level):
                return False
            self.unbeaten_rival = (rival + 1) % self.n_arms
        return True
