"""Agents that pull the arm with the largest index."""

from math import inf, log
from typing import Any, ClassVar, Literal, Unpack

import numpy as np

from gym_bandits.agents.parts.index_promise import Arm as Arm
from gym_bandits.agents.parts.index_promise import breach_of, reads_of_index
from gym_bandits.agents.parts.ranking import Ranking
from gym_bandits.agents.parts.scan_switch import ScanSwitch
from gym_bandits.agents.parts.ties import argmax_chance, argmax_chances, is_opening, opening_chances
from gym_bandits.core import checks
from gym_bandits.core.agent import RANGES, Agent, Setting, derived
from gym_bandits.core.checks import Floats
from gym_bandits.core.ownership import vet_assignment
from gym_bandits.errors import warn_once
from gym_bandits.jit.block import unpack
from gym_bandits.jit.compiling import watched_setattr
from gym_bandits.jit.inspection import is_ours
from gym_bandits.jit.primitives import WIDTH, square, unlikely
from gym_bandits.maths.selection import Opening, argmax

Search = Literal["scan", "lazy", "costly"]


class IndexAgent(Agent):
    """Pulls each arm once, then the one with the largest `index`. Ties are broken at random.

    By default every index is computed in every round. A class makes that far cheaper by stating
    which of "t", "mean" and "1/count" its index `grows_with` (or at least never falls with):

    - "t" promises also that the index uses nothing that changes but `log_t` and the arm's count,
      mean and variance, and that arms alike in these have one index. Few indices are then computed.
    - All three promise that it ignores the variance too. Whole stretches then need no index.

    A subclass does not inherit the promise, since it may have changed the formula. A promise is
    checked before it is used, and ignored if it is false.

    With "t", the class keyword `search` changes only the speed. "scan", the default, suits plain
    arithmetic on arms that take turns; "lazy" an index whose best arm seldom changes; and "costly"
    one that is worth an extra evaluation to skip many later ones.
    """

    families: ClassVar[tuple[str, ...]] = ("bernoulli", "gaussian")
    grows_with: ClassVar[tuple[str, ...]] = ()
    _has_opening: ClassVar[bool] = True  # if not, an arm starts with a finite `_unplayed_index`
    # Derived from `search`, `grows_with` and the methods, as constants for compiled code.
    _scans_well: ClassVar[bool] = True
    _index_is_costly: ClassVar[bool] = False
    _is_lazy: bool = False
    _is_monotone: bool = False
    _keeps_counts: ClassVar[bool] = True  # nothing but `_count_pulls` changes the statistics

    def __init_subclass__(cls, search: Search | None = None, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        declared = vars(cls).get("grows_with", ())
        cls.grows_with = (declared,) if isinstance(declared, str) else tuple(declared)
        for name in cls.grows_with:
            checks.one_of("grows_with", name, ("t", "mean", "1/count"))
        cls._is_lazy, cls._is_monotone = "t" in cls.grows_with, len(set(cls.grows_with)) == 3
        if search is not None:
            checks.one_of("search", search, ("scan", "lazy", "costly"))
            cls._scans_well, cls._index_is_costly = search == "scan", search == "costly"
        cls._keeps_counts = cls.learn is Agent.learn and cls.choose is IndexAgent.choose
        if cls._is_lazy and cls.__setattr__ is object.__setattr__:
            cls.__setattr__ = watched_setattr  # type: ignore[method-assign]

    def __init__(self, n_arms: int, **setting: Unpack[Setting]) -> None:
        super().__init__(n_arms, **setting)
        self._unplayed_index = inf
        self._lowest_mean = RANGES[self.family][0]
        self._squares_origin = 0.0  # so that a large offset in the rewards costs no digits
        self._squared_deviations = np.zeros(self.n_arms)
        self._opening_round = Opening(self.n_arms)
        self._lazy_ranking = Ranking(self.n_arms)
        self._scan_switch = ScanSwitch(self.n_arms)

    def index(self, arm: Arm, log_t: float) -> float:
        """The index of an arm that has been pulled, when t rewards have been observed."""
        raise NotImplementedError

    @derived
    def indices(self) -> Floats:
        log_t = log(max(self.t, 1))
        return np.array([self._index_of(arm, log_t) for arm in range(self.n_arms)])

    def choose(self) -> int:
        return self._top_index_arm()

    def _rule_probabilities(self) -> Floats:
        if self._opening_round_applies():
            return opening_chances(self._opening_round, self.counts)
        return argmax_chances(self._index_of, self.n_arms, self._choosing_log_t())

    def _rule_probability(self, arm: int) -> float:
        if unlikely(self._opening_round_applies()):
            return float(opening_chances(self._opening_round, self.counts)[arm])
        if self._is_scanning():
            return argmax_chance(self._scanned_index, self.n_arms, self._choosing_log_t(), arm)
        if self._lazy_ranking.has_sole_leader(self):
            return float(arm == self._lazy_ranking.leader)
        return argmax_chance(self._index_of, self.n_arms, self._choosing_log_t(), arm)

    def _opening_round_applies(self) -> bool:
        """A ranking needs no opening, as the index of an unplayed arm is infinite."""
        uses_it = self._has_opening and self._is_scanning()
        return uses_it and is_opening(self._opening_round, self.counts)

    def _choosing_log_t(self) -> float:
        """ln t, rounded as `choose` has it, so that the same arms tie."""
        return self._scan_switch.log_t if self._is_scanning() else log(max(self.t, 1))

    def _check_promises(self) -> None:
        if self._is_lazy and (breach := breach_of(self)):
            part = "grows_with" if breach.promise == "t" else "All of grows_with but 't'"
            name = type(self).__name__
            warn_once(f"{part} is ignored for {name}, which is slower but right. {breach.reason}")
            self._is_lazy, self._is_monotone = breach.promise != "t", False
            self._scan_switch.log_t = log(max(self.t, 1))

    @classmethod
    def _index_reads(cls, name: str) -> bool:
        return name in cls.index.__code__.co_names or name in (u.name for u in reads_of_index(cls))

    def _vet_assignment(self, name: str, value: Any) -> Any:
        value = vet_assignment(self, name, value)
        if self._is_lazy and "_lazy_ranking" in vars(self) and self._index_reads(name):
            self._lazy_ranking.invalidate_all()
            if not is_ours(type(self)):
                unpack(self)  # and so its promise is checked again
        return value

    def _is_branch_free(self) -> bool:
        return not self._is_lazy or (self._scans_well and self.n_arms <= WIDTH)

    def _is_scanning(self) -> bool:
        return not self._is_lazy or (self._scans_well and self._scan_switch.scanning)

    def _top_index_arm(self) -> int:
        if self._is_scanning():
            return self._scan_indices()
        return self._lazy_ranking.best(self)

    def _scan_indices(self) -> int:
        arm = self._opening_round.next_arm(self.counts, self.rng) if self._has_opening else -1
        if unlikely(arm >= 0):
            return arm
        return argmax(self._scanned_index, self.n_arms, self._scan_switch.log_t, self.rng)

    def _scanned_index(self, arm: int, log_t: float) -> float:
        if not (self._has_opening and self._keeps_counts):
            return self._index_of(arm, log_t)
        return self._index_if(arm, self.means[arm], float(self.counts[arm]), log_t)

    def hold(self, arm: int, limit: int) -> int:
        if not self._is_monotone or self._is_scanning():
            return 1
        return self._lazy_ranking.hold(self, arm, limit)

    def _count_pulls(self, arm: int, pulls: int, total: float) -> None:
        super()._count_pulls(arm, pulls, total)
        if not self._is_monotone:
            if self.t == 1 and self._lowest_mean < 0:
                self._squares_origin = total
            if not self._keeps_counts and self.counts[arm] == 1:  # a subclass may have restarted it
                self._squared_deviations[arm] = 0.0
            self._squared_deviations[arm] += square(total - self._squares_origin)
        if not self._is_lazy:
            self._scan_switch.log_t = log(self.t)
        elif self._scans_well and self._scan_switch.keeps_scanning(self.t, self.counts):
            self._lazy_ranking.invalidate_all()
        else:
            self._lazy_ranking.invalidate(self, arm)

    def _index_of(self, arm: int, log_t: float) -> float:
        if unlikely(self.counts[arm] == 0):
            return self._unplayed_index
        return self._index_if(arm, self.means[arm], float(self.counts[arm]), log_t)

    def _index_if(self, arm: int, mean: float, count: float, log_t: float) -> float:
        variance = np.nan
        if not self._is_monotone:
            mean_square = self._squared_deviations[arm] / count
            variance = max(mean_square - square(mean - self._squares_origin), 0.0)
        return self.index(Arm(arm, count, mean, variance), log_t)

    def _arms_are_alike(self, arm: int, other: int) -> bool:
        same: bool = self.counts[arm] == self.counts[other] and self.means[arm] == self.means[other]
        return same and self._squared_deviations[arm] == self._squared_deviations[other]
