"""Taking luck out of a win share. Luck has the mean 0, so it serves as a control variate."""

from typing import NamedTuple

import numpy as np

from gamenight.envs.support.arrays import Floats, Ints
from gamenight.training.evaluation.intervals import Shares, by_group

_FEWEST_SEEDS = 4  # to fit a weight to
_GREATEST_WEIGHT = 2.0
_LEAST_SPREAD = 0.1


class Adjusted(NamedTuple):
    shares: Shares
    totals: Floats  # by group
    left: float  # how much of the plain shares' variance, taken to be all while there are few seeds

    def ci95(self) -> tuple[float, float]:
        return self.shares.ci95(caution=self.left)


def luck_sums(seeds: Ints, shares: Floats, luck: Floats) -> Floats:
    return by_group(seeds, luck, luck**2, luck * shares)


def without_luck(plain: Shares, groups: Floats, luck: Floats) -> Adjusted:
    """Each seed's share, less its luck times a weight. `groups` has their counts, and the sums of shares.

    The weight is the slope of share on luck: near 1 for good values, and near 0 where luck decides nothing,
    as against a far weaker agent. Each group's is fitted to the other groups alone, so it adds no bias.
    """
    own = np.column_stack([groups[:, :2], luck])
    count, shares, lucks, squares, products = (own.sum(0) - own).T
    covariance, variance = count * products - shares * lucks, count * squares - lucks**2
    is_known = (count >= _FEWEST_SEEDS) & (variance > 1e-9 * count**2)
    weights = np.divide(covariance, variance, out=np.zeros(len(own)), where=is_known)
    weights = weights.round(9).clip(0, _GREATEST_WEIGHT)
    totals = groups[:, 1] - weights * luck[:, 0]
    change = float((weights**2 * luck[:, 1] - 2 * weights * luck[:, 2]).sum())
    adjusted = Shares(plain.count, float(totals.sum()), plain.squares + change)
    left = min(1.0, (adjusted.spread + _LEAST_SPREAD) / (plain.spread + _LEAST_SPREAD))
    return Adjusted(adjusted, totals, left)
