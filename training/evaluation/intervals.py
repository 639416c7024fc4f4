"""95% intervals for win shares, in which each chance seed counts as one sample."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, stdtrit

from gamenight.envs.support.arrays import Floats, Ints

# Seeds are dealt into this many groups. A group's sums are one independent sample of all matches at once.
GROUPS = 128


@dataclass
class Shares:
    """Running sums of samples whose true mean is in [0, 1]."""

    count: int = 0
    total: float = 0.0
    squares: float = 0.0

    def add(self, samples: Floats) -> None:
        self.count += len(samples)
        self.total += float(samples.sum())
        self.squares += float((samples**2).sum())

    def __add__(self, other: "Shares") -> "Shares":
        return Shares(self.count + other.count, self.total + other.total, self.squares + other.squares)

    @property
    def mean(self) -> float:
        return min(1.0, max(0.0, self.total / self.count))

    @property
    def spread(self) -> float:
        """The sum of the squared distances from the mean."""
        return max(0.0, self.squares - self.total**2 / self.count)

    def ci95(self, caution: float = 1.0) -> tuple[float, float]:
        """Clopper and Pearson's interval, for as many coin flips as would give the variance seen.

        Playing every seat on one seed cancels some luck, so a seed is worth more than one flip. Adding
        `caution` to both sums of squares keeps that credit modest while few seeds go against the trend.
        """
        mean = self.mean
        flips = self.count * (self.count * mean * (1 - mean) + caution) / (self.spread + caution)
        heads, tails = flips * mean, flips * (1 - mean)
        low = betaincinv(heads, tails + 1, 0.025) if heads > 0 else 0.0
        high = betaincinv(heads + 1, tails, 0.975) if tails > 0 else 1.0
        return float(low), float(high)


def by_group(seeds: Ints, *columns: Floats) -> Floats:
    """Each group's sums of the columns, which have a row for each seed."""
    rows = np.column_stack(columns)
    sums = np.zeros((GROUPS, rows.shape[1]))
    np.add.at(sums, seeds % GROUPS, rows)
    return sums


def errors_to_95(groups: int) -> float:
    """The half-width of an interval, in standard errors estimated from so many groups."""
    freedom = max(1, groups - 1)
    return float(stdtrit(freedom, 0.975) * np.sqrt(groups / freedom))


def grouped_means(counts: Floats, totals: Floats) -> tuple[float, float, float]:
    """A share and its interval, from each group's samples. One imagined coin flip keeps the width above 0."""
    mean = float(totals.sum() / counts.sum())
    error = float(np.sqrt(((totals - mean * counts) ** 2).sum() + 0.25) / counts.sum())
    reach = error * errors_to_95(int(np.count_nonzero(counts)))
    return mean, max(0.0, mean - reach), min(1.0, mean + reach)
