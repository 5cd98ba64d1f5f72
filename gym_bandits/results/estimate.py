"""Means with standard errors, and intervals that allow for skew."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gym_bandits.core.checks import Floats

CONFIDENCE = 0.95


def error_terms(samples: Floats) -> Floats:
    """Each run's part in the mean's error: their squares sum to its variance. NaN for one run."""
    runs = len(samples)
    scale = np.sqrt(runs * (runs - 1.0)) if runs > 1 else np.nan
    terms: Floats = (samples - samples.mean(axis=0)) / scale
    return terms


def add_by_run(*terms: Floats) -> Floats:
    """The error terms of a sum. Run r's parts may be correlated, so they are added first."""
    total = np.zeros(max(map(len, terms)))
    for part in terms:
        total[: len(part)] += part
    return total


@dataclass(frozen=True)
class Estimate:
    """An estimated mean, or an array of them. The error of a single run is NaN."""

    mean: Any
    stderr: Any
    skew: Any  # of the estimate, not of a single run
    freedom: float

    @classmethod
    def from_terms(cls, mean: Any, terms: Floats, freedom: float) -> Self:
        stderr = np.sqrt((terms * terms).sum(axis=0))
        standard = terms / np.where(stderr > 0, stderr, 1)
        return cls(mean, stderr, (standard * standard * standard).sum(axis=0), freedom)

    @classmethod
    def of(cls, samples: Floats) -> Self:
        """The mean over the first axis."""
        return cls.from_terms(samples.mean(axis=0), error_terms(samples), len(samples) - 1)

    @classmethod
    def of_unpaired_difference(cls, first: Floats, second: Floats) -> Self:
        """The difference of two independent means, with Welch's degrees of freedom."""
        sides = error_terms(first), -error_terms(second)
        variances = np.array([side @ side for side in sides])
        freedoms = np.array([len(first), len(second)]) - 1
        freedom = float(freedoms.min())
        if variances.sum() > 0:
            freedom = 1 / float(((variances / variances.sum()) ** 2 / freedoms).sum())
        return cls.from_terms(first.mean() - second.mean(), np.concatenate(sides), freedom)

    def interval(self, confidence: float = CONFIDENCE) -> tuple[Any, Any]:
        """Student's interval, stretched on the side of the long tail.

        A sample that is short of lock-ins understates the mean and the variance together. So, as
        in Wilson's interval, a mean d standard errors away is judged by the variance it implies,
        stderr² (1 + skew·d): the end solves d² = q² (1 + skew·d), for Student's quantile q.
        """
        from scipy.special import stdtrit

        quantile = -stdtrit(self.freedom, (1 - confidence) / 2)
        shift = quantile * self.skew / 2
        stretch = np.abs(shift) + np.hypot(1, shift)
        half_width = quantile * self.stderr
        return (
            self.mean - half_width * np.where(shift < 0, stretch, 1),
            self.mean + half_width * np.where(shift > 0, stretch, 1),
        )

    def cells(self, name: str, confidence: float = CONFIDENCE) -> dict[str, Any]:
        """A table's cells: the mean under `name`, then `stderr`, `low` and `high`."""
        values = map(float, (self.mean, self.stderr, *self.interval(confidence)))
        return dict(zip((name, "stderr", "low", "high"), values, strict=True))


def exact_interval(events: int, runs: int) -> tuple[float, float]:
    """Clopper and Pearson's interval for a probability, which holds at 0 events too."""
    from scipy.special import betaincinv

    tail = (1 - CONFIDENCE) / 2
    low = betaincinv(events, runs - events + 1, tail) if events else 0.0
    high = betaincinv(events + 1, runs - events, 1 - tail) if events < runs else 1.0
    return float(low), float(high)
