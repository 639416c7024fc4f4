"""A 95% confidence sequence for a mean share: an interval that holds however often it is looked at.

It bets against each possible mean, and rules out those against which the stake has grown 40 times, which
Ville's inequality allows the true one at most once in 40 on each side. The bets' growth is bounded from two
sums, by the inequality of Fan, Grama and Liu: log(1 + b x) >= b x - psi(b) x**2, for x >= -1.
"""

import numpy as np
from scipy.optimize import brentq

from gamenight.training.evaluation.intervals import Shares

# Small bets settle close matches, and large ones end the rest early.
_BETS = np.array([0.015, 0.04, 0.1, 0.2, 0.35, 0.6])
_PSI = -np.log1p(-_BETS) - _BETS
_ENOUGH = np.log(40 * len(_BETS))
_EDGE = 1e-6


def confidence_sequence(shares: Shares) -> tuple[float, float]:
    """Exact for samples in [0, 1]."""
    count, total, squares = shares.count, shares.total, shares.squares
    return _lower_bound(shares), 1 - _lower_bound(Shares(count, count - total, count - 2 * total + squares))


def _lower_bound(shares: Shares) -> float:
    def evidence(mean: float) -> float:
        """Above 0 once the true mean is known to be higher."""
        lead = shares.total / shares.count - mean
        gains, squares = shares.count * lead / mean, (shares.spread + shares.count * lead**2) / mean**2
        # The inequality is loose for large gains, so the bets against a low mean are scaled down.
        scale = min(1.0, mean / (1 - mean))
        return float(np.logaddexp.reduce(_BETS * scale * gains - _PSI * scale**2 * squares) - _ENOUGH)

    if shares.mean <= _EDGE or evidence(_EDGE) <= 0:
        return 0.0
    return float(brentq(evidence, _EDGE, min(shares.mean, 1 - _EDGE)))
