"""What agents are compared by: a metric's mean, quantile or tail mean, in total or per pull."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.checks import Floats
from gym_bandits.errors import InputError
from gym_bandits.results.estimate import Estimate
from gym_bandits.results.record import ERROR_RATE, HIGHER_IS_BETTER, Record

_NAME = re.compile(r"(?:(.+)_)?(median|(?:q|tail)(?:[1-9]\d?(?:\.\d+)?|0\.\d*[1-9]))")
_PER_PULL = "_per_pull"


@dataclass(frozen=True)
class Measure:
    """`statistic` is empty for the mean, or like "median", "q99" or "tail95"."""

    metric: str
    statistic: str = ""
    per_pull: bool = False

    @classmethod
    def named(cls, name: str | None, own: str, known: Sequence[str], per_pull: bool) -> Self:
        """From a name such as "reward" or "regret_q99". `own` is the metric if it names none.

        >>> Measure.named("tail95", "regret", ["regret"], per_pull=False).words
        'regret, mean of worst 5%'
        """
        metric, statistic = own if name is None else name, ""
        per_pull = checks.flag("per_pull", per_pull)
        if isinstance(metric, str) and metric not in known:
            per_pull |= metric.endswith(_PER_PULL)
            if match := _NAME.fullmatch(metric := metric.removesuffix(_PER_PULL)):
                metric, statistic = match[1] or own, match[2]
        if not isinstance(metric, str) or metric not in known:
            raise InputError(
                f"{checks.unknown('metric', name, known)} For a quantile or a tail mean, add an "
                "ending such as _median, _q99 or _tail95."
            )
        return cls(metric, statistic, per_pull)

    @property
    def name(self) -> str:
        return "_".join(filter(None, (self.metric, self.statistic))) + _PER_PULL * self.per_pull

    @property
    def words(self) -> str:
        """Its name on an axis or in a heading."""
        text = self.metric.replace("_", " ") + " per pull" * self.per_pull
        if self.statistic.startswith("tail"):
            return f"{text}, mean of worst {100 - self._percent:g}%"
        if self.is_quantile and self.statistic != "median":
            return f"{text}, {self._percent:g}% quantile"
        return f"median {text}" if self.statistic else text

    @property
    def higher_is_better(self) -> bool:
        return self.metric in HIGHER_IS_BETTER

    @property
    def is_quantile(self) -> bool:
        return self.statistic.startswith(("q", "median"))

    @property
    def _percent(self) -> float:
        return 50 if self.statistic == "median" else float(re.sub("[a-z]", "", self.statistic))

    def values(self, record: Record) -> Floats:
        """Each run's final value. Per pull, that is its total over the horizon."""
        if self.per_pull:
            totals: Floats = record.curve(self.metric)[:, -1] / record.t[-1]
            return totals
        return record.values(self.metric)

    def final(self, record: Record, runs: int | None = None) -> Estimate:
        """The estimate from the first `runs` runs, or from all."""
        return self.of(self.values(record)[:runs])

    def curve(self, record: Record) -> Estimate:
        """The estimate at each checkpoint. Per pull, it covers the pulls since the one before."""
        values = record.curve(self.metric)
        if self.per_pull:
            values = np.diff(values, prepend=0) / np.diff(record.t, prepend=0)
        return self.of(values)

    def of(self, samples: Floats) -> Estimate:
        if not self.statistic:
            return (Estimate.of_share if self.metric == ERROR_RATE else Estimate.of)(samples)
        if self.is_quantile:
            return Estimate.of_quantile(samples, self._percent / 100)
        return Estimate.of_tail(samples, 1 - self._percent / 100, not self.higher_is_better)
