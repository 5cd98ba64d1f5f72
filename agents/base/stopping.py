"""Fixed confidence: sample until one arm is shown to beat every other."""

from math import inf
from typing import Any, ClassVar, Unpack

import numpy as np

from gym_bandits.agents.base.identifying import IdentifyingAgent
from gym_bandits.agents.parts.identification.rivals import RivalScan, cheapest_rival
from gym_bandits.agents.parts.identification.weights import weight_solver
from gym_bandits.agents.parts.ranking import Ranking
from gym_bandits.core import checks
from gym_bandits.core.agent import Setting
from gym_bandits.core.checks import Floats
from gym_bandits.errors import UnsuitableError
from gym_bandits.jit.primitives import WIDTH
from gym_bandits.maths.exponential_families import family_named
from gym_bandits.maths.selection import Opening, argmax, argmax_by_fraction, draw_next, swap
from gym_bandits.maths.thresholds import (
    Sample,
    Threshold,
    clean_delta,
    log_likelihood_ratio,
    mixture_for,
)

_LOOKS = 256  # the mixture is costly, so it is tested about once in every t / 256 pulls


class Confidence(Setting, total=False):
    """What every fixed-confidence agent accepts."""

    delta: float
    epsilon: float
    threshold: str | None
    stop: bool


class StoppingAgent(IdentifyingAgent):
    """A stopping rule. A subclass writes `explore`, which runs once all arms are tried.

    `done` turns true when the best sample mean `beats` every rival. That answer is final: from
    then on `recommend` and `act` return that arm. With `stop=False` the agent explores for ever.
    With `epsilon`, in the rewards' units, any arm within ε of the best is a right answer.
    """

    families = ("bernoulli", "gaussian")
    # The first is the default.
    _threshold_names: ClassVar[tuple[str, ...]] = ("mixture", "proved", "heuristic")

    def __init__(
        self,
        n_arms: int,
        *,
        delta: float = 0.05,
        epsilon: float = 0.0,
        threshold: str | None = None,
        stop: bool = True,
        **setting: Unpack[Setting],
    ) -> None:
        super().__init__(n_arms, **setting)
        self.delta, self.threshold = clean_delta(delta), self._clean_threshold(threshold)
        # Not named `epsilon`, which a subclass may well use for its share of exploration.
        self._goal_epsilon = self._clean_epsilon(epsilon)
        self._scaled_epsilon = self._goal_epsilon / self._reward_span
        self.stop = checks.flag("stop", stop)
        self.level = Threshold(self.threshold, self.family, self.n_arms, self.delta)
        self._uses_mixture, self._next_look = self.threshold == "mixture", 0
        self._mixture = mixture_for(self.family, self.level.base, self.scale)
        self.kl = family_named(self.family, self.noise_scale)
        self.opening = Opening(self.n_arms)
        self.untried = self.n_arms
        self.done = self.n_arms == 1
        # For the stopping rule alone: without ε tied arms cannot stop, so any of them may lead.
        self.leader = 0
        self._others_mean_bound = inf  # no arm but the leader has a larger mean
        self.unbeaten_rival = 0  # the last one found; it is tested first
        self._bounds_costs = self.n_arms > WIDTH and not self._overrides("transportation_cost")
        self._last_cheapest = 0

    def _overrides(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(StoppingAgent, method)

    def _clean_threshold(self, name: str | None) -> str:
        # The mixture's low level would void the guarantee of any other statistic.
        is_own = any(map(self._overrides, ("beats", "nearly_beats", "leader_beats_all")))
        names = [each for each in self._threshold_names if not (is_own and each == "mixture")]
        return checks.one_of("threshold", names[0] if name is None else name, names)

    def _clean_epsilon(self, epsilon: float) -> float:
        span = self._reward_span if self.family == "bernoulli" else checks.MAX_MAGNITUDE
        epsilon = checks.number("epsilon", epsilon, 0, span, ends="[)")
        if epsilon and self._overrides("beats"):
            raise UnsuitableError(
                f"{type(self).__name__}.beats is not told epsilon. Write "
                "nearly_beats(arm, rival, level, epsilon) instead, or leave epsilon out."
            )
        return epsilon

    def explore(self) -> int:
        """The sampling rule."""
        raise NotImplementedError

    def beats(self, arm: int, rival: int, level: float) -> bool:
        """Whether the evidence that `arm` is better, or at most ε worse, exceeds `level`."""
        return self.nearly_beats(arm, rival, level, self._scaled_epsilon)

    def nearly_beats(self, arm: int, rival: int, level: float, epsilon: float) -> bool:
        """The same for a given ε, on the scale of `means`."""
        one, other = self._sample_of(arm), self._sample_of(rival)
        # No mixture exceeds the best likelihood, so the cheap test comes first.
        if not log_likelihood_ratio(self.kl, one, other, epsilon) > level:
            return False
        return not self._uses_mixture or self._mixture.exceeds(one, other, epsilon, level)

    def transportation_cost(self, arm: int, rival: int) -> float:
        """Chernoff's statistic: the log-likelihood ratio of "`arm` is at most ε worse"."""
        one, other = self._sample_of(arm), self._sample_of(rival)
        return log_likelihood_ratio(self.kl, one, other, self._scaled_epsilon)

    def cheapest_rival(self, arm: int) -> int:
        """The other arm with the least `transportation_cost`, at random among ties."""
        if not self._bounds_costs:
            return argmax(self._closeness_to, self.n_arms, float(arm), self.rng)
        guess = self._last_cheapest if self._last_cheapest != arm else (arm + 1) % self.n_arms
        self._last_cheapest = cheapest_rival(self, arm, guess)
        return self._last_cheapest

    def _closeness_to(self, rival: int, arm: float) -> float:
        return -inf if rival == arm else -self.transportation_cost(int(arm), rival)

    def _sample_of(self, arm: int) -> Sample:
        return Sample(self.means[arm], self.counts[arm])

    def _pulls_to_skip(self) -> int:
        return self.t // _LOOKS if self._uses_mixture else 0

    def _level_now(self) -> float:
        return self.level.at(self.t)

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
        if arm != self.leader:
            lower = min(self.means[arm], self.means[self.leader])
            self._others_mean_bound = max(self._others_mean_bound, lower)
        if is_new or (arm == self.leader and self.means[arm] < self._others_mean_bound):
            self._find_best_mean()
        elif self.means[arm] > self.means[self.leader]:
            self.leader = arm
        if self.t >= self._next_look:
            self._next_look = self.t + 1 + self._pulls_to_skip()
            if self._scaled_epsilon > 0 and self.means[self.leader] <= self._others_mean_bound:
                self.leader = argmax_by_fraction(self.means, self.tie_break)
            self.done = self.leader_beats_all()

    def _find_best_mean(self) -> None:
        first, top, second = self.leader, self.means[self.leader], -inf
        for arm in range(self.n_arms):
            mean = self.means[arm]
            if mean > second and arm != first:
                second = min(mean, top)
                if mean > top:
                    self.leader, top = arm, mean
        self._others_mean_bound = second

    def leader_beats_all(self) -> bool:
        level = self._level_now()
        for _ in range(self.n_arms):
            rival = self.unbeaten_rival
            if rival != self.leader and not self.beats(self.leader, rival, level):
                return False
            self.unbeaten_rival = (rival + 1) % self.n_arms
        return True


class TrackingAgent(StoppingAgent):
    """Holds `weights`: the shares of pulls that would be optimal if the sample means were true."""

    def __init__(self, n_arms: int, **confidence: Unpack[Confidence]) -> None:
        super().__init__(n_arms, **confidence)
        self.weights, self._shifted_by_epsilon = np.zeros(self.n_arms), np.zeros(self.n_arms)
        self._weight_solver = weight_solver(self.n_arms)

    def update_weights(self) -> None:
        self._weight_solver.solve(self.kl, self.shifted_means(), self.weights)

    def shifted_means(self) -> Floats:
        """The sample means, with the best one ε further ahead."""
        if self._scaled_epsilon == 0:
            return self.means
        best, half = self.means.argmax(), self._scaled_epsilon / 2
        for arm in range(self.n_arms):
            mean = self.means[arm] + (half if arm == best else -half)
            self._shifted_by_epsilon[arm] = min(max(mean, self.kl.lowest), self.kl.highest)
        return self._shifted_by_epsilon


class IntervalAgent(StoppingAgent):
    """Gives each arm an `upper` bound, and finds the `highest_rival` of the arm named `best`.

    The class keyword `lazy` promises that `upper` reads only the arm's mean and count, and never
    falls as the level rises. The level never falls as t grows, so `Ranking` can then search many
    arms, with −∞ for the index of `best`. A subclass does not inherit the promise.
    """

    _promises_laziness: ClassVar[bool] = False
    _index_is_costly: ClassVar[bool] = False
    _is_monotone, _lowest_mean = False, -inf

    def __init_subclass__(cls, lazy: bool = False, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls._promises_laziness = lazy

    def __init__(self, n_arms: int, **confidence: Unpack[Confidence]) -> None:
        super().__init__(n_arms, **confidence)
        self.best = self._left_out_arm = 0
        is_lazy = self._promises_laziness and self.n_arms > WIDTH
        self._rival_search = Ranking(self.n_arms) if is_lazy else RivalScan()

    def upper(self, arm: int, level: float) -> float:
        raise NotImplementedError

    def highest_rival(self) -> int:
        """The arm, other than `best`, with the largest `upper` now. Ties are broken at random."""
        if self.best != self._left_out_arm:
            self._rival_search.invalidate(self, self._left_out_arm)
            self._rival_search.invalidate(self, self.best)
            self._left_out_arm = self.best
        return int(self._rival_search.best(self))

    def rival_upper(self, arm: int, level: float) -> float:
        return -inf if arm == self.best else self.upper(arm, level)

    def learn(self, arm: int, reward: float) -> None:
        super().learn(arm, reward)
        if arm != self._left_out_arm and not (self.untried or self.done):
            self._rival_search.invalidate(self, arm)

    def _index_of(self, arm: int, log_t: float) -> float:
        return self.rival_upper(arm, self.level.at_log(log_t))

    def _index_if(self, arm: int, mean: float, count: float, log_t: float) -> float:
        return -inf  # nothing is promised of other statistics

    def _arms_are_alike(self, arm: int, other: int) -> bool:
        same: bool = self.counts[arm] == self.counts[other] and self.means[arm] == self.means[other]
        return same and (arm == self.best) == (other == self.best)


class RacingAgent(StoppingAgent):
    """Pulls the active arms in rounds, and after a round drops those that the leader beats.

    Only an arm that is shown to be worse is dropped, even with ε. Otherwise a chain of near ties
    could lead far from the best arm. With `stop=False` it still drops arms.
    """

    def __init__(self, n_arms: int, **confidence: Unpack[Confidence]) -> None:
        super().__init__(n_arms, **confidence)
        self.order = np.arange(self.n_arms)  # the active arms first
        self.is_active = np.ones(self.n_arms, np.bool_)
        self.n_active, self.n_waiting = self.n_arms, 0

    def explore(self) -> int:
        self.n_waiting = (self.n_waiting if self.n_waiting else self.n_active) - 1
        return draw_next(self.rng, self.order, self.n_waiting + 1)

    def recommendation_score(self, arm: int) -> float:
        return super().recommendation_score(arm) if self.is_active[arm] else -inf

    def learn(self, arm: int, reward: float) -> None:
        self.untried -= int(self.counts[arm] == 1)
        if self.done or self.untried or self.t < self._next_look:
            return
        self.leader = self.order[0]  # each round shuffles the order, so ties fall at random
        for place in range(1, self.n_active):
            if self.means[self.order[place]] > self.means[self.leader]:
                self.leader = self.order[place]
        level, is_settled = self._level_now(), self.stop
        for place in range(self.n_active - 1, -1, -1):
            rival = self.order[place]
            if rival == self.leader:
                continue
            if self.nearly_beats(self.leader, rival, level, 0.0):
                self.drop(place)
            elif is_settled:
                is_settled = self._scaled_epsilon > 0 and self.beats(self.leader, rival, level)
        self.done = is_settled
        self._next_look = self.t + self.n_active * (1 + self._pulls_to_skip() // self.n_active)

    def drop(self, place: int) -> None:
        self.is_active[self.order[place]] = False
        self.n_active, self.n_waiting = self.n_active - 1, 0
        swap(self.order, place, self.n_active)
