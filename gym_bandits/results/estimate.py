"""Means, quantiles and tail means with standard errors, and intervals that allow for skew."""

import bisect
import functools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from gym_bandits.core.checks import Floats

CONFIDENCE = 0.95
FEWEST_IN_TAIL = 10  # runs, below which a tail mean's spread says too little


@dataclass(frozen=True)
class Estimate:
    """An estimate, or an array of them. An error that the runs cannot show is NaN."""

    mean: Any
    terms: Floats  # each run's part in the error: their squares sum to the variance
    freedom: float
    exact_ends: Callable[[float], tuple[Any, Any]] | None = None  # from a confidence

    @functools.cached_property
    def stderr(self) -> Any:
        return np.sqrt((self.terms * self.terms).sum(axis=0))

    @property
    def skew(self) -> Any:
        """Of the estimate, not of a single run."""
        standard = self.terms / np.where(self.stderr > 0, self.stderr, 1)
        return (standard * standard * standard).sum(axis=0)

    @classmethod
    def of(cls, samples: Floats) -> Self:
        """The mean over the first axis."""
        runs, mean = len(samples), samples.mean(axis=0)
        scale = np.sqrt(runs * (runs - 1.0)) if runs > 1 else np.nan
        return cls(mean, (samples - mean) / scale, runs - 1)

    @classmethod
    def of_share(cls, happened: Floats) -> Self:
        """The share of runs that have a 1, with an interval that holds when none has."""
        ends = functools.partial(exact_interval, happened.sum(), len(happened))
        return replace(cls.of(happened), exact_ends=ends)

    @classmethod
    def of_tail(cls, samples: Floats, share: float, upper: bool = True) -> Self:
        """The mean of the highest `share` of the runs, or of the lowest.

        It is the mean over all runs of q + (x − q)⁺ / share, where the tail starts at q
        (Rockafellar and Uryasev). If rare failures happen to fill the tail, its spread understates
        the error. So the error is widened until two of them reach as low as they would with q at
        the low end of its own interval.
        """
        sign, in_tail = 1 if upper else -1, round(share * len(samples), 6)
        ordered = np.sort(losses := sign * samples, axis=0)
        earliest = np.fmax(_quantile_interval(ordered, 1 - share, CONFIDENCE)[0], ordered[0])
        own, early = (
            cls.of(start + np.maximum(losses - start, 0) / share)
            for start in (ordered[-max(math.ceil(in_tail), 1)], earliest)
        )
        needed = early.stderr - (early.mean - own.mean) / 2
        widened = early.terms * needed / np.where(early.stderr > 0, early.stderr, 1)
        terms = np.where(needed > own.stderr, widened, own.terms)
        terms *= sign if in_tail >= FEWEST_IN_TAIL else np.nan
        return cls(sign * own.mean, terms, max(in_tail - 1, 1))

    @classmethod
    def of_quantile(cls, samples: Floats, level: float) -> Self:
        """The interval lies between two of the runs, and holds for any distribution.

        The standard error is that of a normal estimate with a 95% interval as wide.
        """
        ends = functools.partial(_quantile_interval, np.sort(samples, axis=0), level)
        low, high = ends(CONFIDENCE)
        ranks = samples.argsort(axis=0, kind="stable").argsort(axis=0)
        is_above = cls.of((ranks > level * (len(samples) - 1)).astype(float))
        terms = is_above.terms / is_above.stderr * (high - low) / (2 * 1.96)
        return cls(np.quantile(samples, level, axis=0), terms, len(samples) - 1, ends)

    @classmethod
    def combined(cls, value: float, slopes: Iterable[tuple[float, Self]]) -> Self:
        """A function of several estimates, given its slope in each (the delta method).

        Run r's parts may be correlated, so they are added before they are squared.
        """
        slopes = list(slopes)
        terms = np.zeros(max(len(part.terms) for _, part in slopes))
        for slope, part in slopes:
            terms[: len(part.terms)] += slope * part.terms
        return cls(value, terms, min(part.freedom for _, part in slopes))

    def minus(self, other: Self, paired: bool) -> Self:
        """A difference. Independent estimates get Welch's degrees of freedom."""
        both = self.combined(self.mean - other.mean, [(1, self), (-1, other)])
        if self.exact_ends:
            return replace(both, exact_ends=functools.partial(_difference_interval, self, other))
        if paired:
            return both
        variances, freedom = np.array([self.stderr, other.stderr]) ** 2, both.freedom
        if variances.sum() > 0:
            shares = variances / variances.sum()
            freedom = 1 / float((shares**2 / [self.freedom, other.freedom]).sum())
        return replace(both, terms=np.concatenate([self.terms, -other.terms]), freedom=freedom)

    def interval(self, confidence: float = CONFIDENCE) -> tuple[Any, Any]:
        """Student's interval, stretched on the side of the long tail.

        A sample that is short of lock-ins understates the mean and the variance together. So, as
        in Wilson's interval, a mean d standard errors away is judged by the variance it implies,
        stderr² (1 + skew·d): the end solves d² = q² (1 + skew·d), for Student's quantile q.
        """
        if self.exact_ends:
            return self.exact_ends(confidence)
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


def _quantile_interval(ordered: Floats, level: float, confidence: float) -> tuple[Any, Any]:
    """The count of runs below a quantile is binomial. An end that lies beyond the runs is NaN."""
    from scipy.special import bdtr

    runs, miss = len(ordered), (1 - confidence) / 2
    low, high = (
        bisect.bisect_left(range(runs), chance, key=lambda count: float(bdtr(count, runs, level)))
        for chance in (miss, 1 - miss)
    )
    unknown = ordered[0] * np.nan
    return ordered[low - 1] if low else unknown, ordered[high] if high < runs else unknown


def _difference_interval(first: Estimate, second: Estimate, confidence: float) -> tuple[Any, Any]:
    """From two intervals that hold at once, however the estimates depend on each other."""
    (low, high), (least, most) = (side.interval((1 + confidence) / 2) for side in (first, second))
    return low - most, high - least


def exact_interval(events: Any, runs: int, confidence: float = CONFIDENCE) -> tuple[Any, Any]:
    """Clopper and Pearson's interval for a probability, which holds at 0 events too."""
    from scipy.special import betaincinv

    tail = (1 - confidence) / 2
    low = np.where(events > 0, betaincinv(events, runs - events + 1, tail), 0.0)
    high = np.where(events < runs, betaincinv(events + 1, runs - events, 1 - tail), 1.0)
    return low[()], high[()]
