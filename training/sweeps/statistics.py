"""Means, intervals and differences in which each training seed counts as one sample."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from gamenight.envs.support.arrays import Floats

LEVEL = 0.05
_LEAST_SPREAD = 1e-9


class Sample(NamedTuple):
    """One setting's win shares against one opponent."""

    mean: float
    spread: float  # the standard deviation
    seeds: int

    @classmethod
    def of(cls, shares: Sequence[float], intervals: Sequence[Sequence[float]]) -> "Sample":
        """Seeds differ at least by the luck of their matches, even if a few happen to agree."""
        luck = np.mean([high - low for low, high in intervals]) / (2 * stats.norm.ppf(1 - LEVEL / 2))
        spread = np.std(shares, ddof=1) if len(shares) > 1 else 0.0
        return cls(float(np.mean(shares)), float(max(spread, luck, _LEAST_SPREAD)), len(shares))

    @property
    def variance_of_mean(self) -> float:
        return self.spread**2 / self.seeds

    def ci95(self) -> tuple[float, float] | None:
        """Student's. One seed has none."""
        if self.seeds < 2:
            return None
        low, high = stats.t.interval(1 - LEVEL, self.seeds - 1, self.mean, self.variance_of_mean**0.5)
        return max(0.0, float(low)), min(1.0, float(high))


class Contrast(NamedTuple):
    ci95: tuple[float, float] | None = None
    p_value: float | None = None
    adjusted_p_value: float | None = None

    @property
    def is_clear(self) -> bool:
        return self.adjusted_p_value is not None and self.adjusted_p_value < LEVEL


def contrasts(pairs: Sequence[tuple[Sample, Sample]]) -> list[Contrast]:
    """Welch's test of each first less its second, with Benjamini and Hochberg's allowance for many tests."""
    tested = {index: _welch(*pair) for index, pair in enumerate(pairs) if min(one.seeds for one in pair) > 1}
    adjusted: Any = (
        stats.false_discovery_control([p_value for _, p_value in tested.values()]) if tested else []
    )
    found = {
        index: Contrast(*tested[index], float(p))
        for index, p in zip(tested, np.atleast_1d(adjusted), strict=True)
    }
    return [found.get(index, Contrast()) for index in range(len(pairs))]


def _welch(first: Sample, second: Sample) -> tuple[tuple[float, float], float]:
    variance = first.variance_of_mean + second.variance_of_mean
    freedom = variance**2 / sum(one.variance_of_mean**2 / (one.seeds - 1) for one in (first, second))
    low, high = stats.t.interval(1 - LEVEL, freedom, first.mean - second.mean, variance**0.5)
    p_value = stats.ttest_ind_from_stats(*first, *second, equal_var=False).pvalue
    return (max(-1.0, float(low)), min(1.0, float(high))), float(p_value)


class Band(NamedTuple):
    x: Floats
    mean: Floats
    low: Floats
    high: Floats


def band(curves: Sequence[tuple[Sequence[float], Sequence[float]]]) -> Band:
    """The mean of some seeds' curves, with its 95% interval, over the range that they all cover.

    It is taken at the points of the curve that ends first. Others are interpolated, if they lack those.
    """
    shortest = min(curves, key=lambda curve: (curve[0][-1], len(curve[0])))[0]
    first = min(max(x[0] for x, _ in curves), shortest[-1])
    points = np.unique(np.clip(np.asarray(shortest, np.float64), first, None))
    shares = np.array([np.interp(points, x, y) for x, y in curves])
    mean, reach = shares.mean(0), np.zeros(len(points))
    if len(curves) > 1:
        reach = stats.t.ppf(1 - LEVEL / 2, len(curves) - 1) * stats.sem(shares)
    return Band(points, mean, np.maximum(mean - reach, 0), np.minimum(mean + reach, 1))
