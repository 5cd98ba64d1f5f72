"""What a study keeps of one agent on one environment."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_bandits.core import checks
from gym_bandits.core.checks import Floats, Ints
from gym_bandits.errors import InputError

Facts = dict[str, Any]  # strict JSON, as in a store's manifest
Columns = dict[str, NDArray[Any]]  # each has a row for each run

CURVE = "_curve"  # ends the name of a column that has a value for each checkpoint
REGRETS = ("regret", "dynamic_regret")
CURVES = (*REGRETS, "reward", "optimal_pulls")
HONEST = "honest_regret"  # only where an adversary lies about the arms
ERROR_RATE = "error_rate"  # of identification: 1 for a run that stopped on a wrong arm
HIGHER_IS_BETTER = ("reward", "optimal_pulls")
_ABSENT_FACTS = {"leap": False, "pretrained": False, "lai_robbins": None, "plans_ahead": False}


@dataclass(frozen=True)
class RegretBound:
    """A theorem's upper bound on expected regret at each checkpoint, or NaN where it has none."""

    name: str
    values: Floats


@dataclass(frozen=True)
class Record:
    """Runs 0, 1, … of one agent on one environment. docs/format.md lists the columns and facts.

    Each column and fact is also an attribute, such as `pulls`: runs × arms, in the environment's
    own order even where runs shuffle it.
    """

    env: str
    agent: str
    facts: Facts
    columns: Columns

    def __getattr__(self, name: str) -> Any:
        own = vars(self)  # empty while it is unpickled
        known = _ABSENT_FACTS | own.get("facts", {}) | own.get("columns", {})
        if name not in known:
            raise AttributeError(f"This record has no column or fact named {name!r}.")
        return known[name]

    @property
    def runs(self) -> int:
        return len(self.pulls)

    @property
    def seconds(self) -> float:
        """The processor time spent simulating all the runs. NaN if any was not timed."""
        return float(self.columns["seconds"].sum())

    @cached_property
    def t(self) -> Ints:
        """The checkpoints, rising. The last is the horizon."""
        return np.array(self.__getattr__("t"))

    @property
    def arm_names(self) -> tuple[str, ...] | None:
        return tuple(self.facts.get("arm_names") or ()) or None

    @property
    def bound(self) -> RegretBound | None:
        bound = self.facts.get("bound")
        return RegretBound(bound["name"], np.array(bound["values"], float)) if bound else None

    @property
    def useful_bound(self) -> RegretBound | None:
        """The bound, with NaN where even the worst play would keep to it."""
        if (bound := self.bound) is None:
            return None
        gap = self.facts.get("largest_gap")
        is_useful = bound.values < self.t * (np.inf if gap is None else gap)
        values = np.where(is_useful, bound.values, np.nan)
        return RegretBound(bound.name, values) if is_useful.any() else None

    @property
    def metrics(self) -> list[str]:
        """The names that `values` takes."""
        stored = [
            name.removesuffix(CURVE)
            for name, values in self.columns.items()
            if (values.ndim == 1 or name.endswith(CURVE))
            and name not in ("seconds", "recommended", "done")
        ]
        return [*stored, "pulls", *[ERROR_RATE] * ("simple_regret" in stored)]

    @property
    def rank_by(self) -> str:
        """The default metric: the bandit's own if it was recorded, and otherwise the first."""
        declared = "pulls" if self.facts.get("delta") else self.facts.get("rank_by", "regret")
        return declared if declared in self.metrics else self.metrics[0]

    def has_curve(self, metric: str) -> bool:
        return metric + CURVE in self.columns

    def values(self, metric: str) -> Floats:
        """A metric's value at the end of each run."""
        if checks.one_of("metric", metric, self.metrics) == "pulls":
            return np.asarray(self.pulls.sum(axis=1, dtype=float))
        if metric == ERROR_RATE:
            return np.asarray(self.stopped & ~self.correct, float)
        final = self.curve(metric)[:, -1] if self.has_curve(metric) else self.columns[metric]
        return np.asarray(final, float)

    @property
    def worst_run(self) -> int:
        """The number of the run that did worst by `rank_by`."""
        values = self.values(self.rank_by)
        return int(values.argmin() if self.rank_by in HIGHER_IS_BETTER else values.argmax())

    def curve(self, metric: str) -> Floats:
        """A metric's running total, as runs × checkpoints."""
        if not self.has_curve(checks.one_of("metric", metric, self.metrics)):
            raise InputError(f"The metric {metric!r} has one value for each run, and no curve.")
        return self.columns[metric + CURVE]

    @property
    def curves(self) -> Floats:
        """A copy of all the curves, as metrics × runs × checkpoints."""
        return np.stack([self.curve(name) for name in self.metrics if self.has_curve(name)])

    @property
    def stopped(self) -> NDArray[np.bool_]:
        """For each run of `identify`, whether it ended without being cut off at `max_pulls`."""
        return np.asarray(self.done | (self.delta is None))

    @property
    def correct(self) -> NDArray[np.bool_]:
        """For each run of `identify`, whether it stopped within ε of the best arm."""
        allowed = self.facts.get("epsilon", 0) * (1 + 1e-9)  # as 0.8 − 0.7 rounds to over 0.1
        return np.where(self.simple_regret <= allowed, self.stopped, False)


@dataclass(frozen=True)
class Missing:
    """A pair that was skipped as unsuitable, failed, or is short of runs in a store."""

    env: str
    agent: str
    reason: str
    failed: bool = False
    unfinished: bool = False

    @property
    def status(self) -> str:
        return "Failed" if self.failed else "Unfinished" if self.unfinished else "Skipped"
