"""Whether a review's chances of winning came true."""

from dataclasses import dataclass

import numpy as np

from gamenight.envs.support.arrays import Floats

TOLERANCE = 0.05
_DECILES = 10
_FEWEST_GAMES = 30  # in a decile, to say that it is right
_FEWEST_FOR_AN_ERROR = 10  # games, from which a standard error can be trusted
_SURE = 2.8  # standard errors: 95% over all ten deciles


@dataclass(frozen=True)
class Decile:
    games: int  # in which a chance fell into it
    chance: float  # the mean of those chances
    win_share: float  # what the seats with those chances won
    error: float  # the standard error of the gap, with a game as one sample


@dataclass(frozen=True)
class Calibration:
    calibrated: bool  # every decile came true within 5 points
    verdict: str  # in words
    deciles: tuple[Decile, ...]  # but for empty ones


class CalibrationSums:
    def __init__(self) -> None:
        self._sums = np.zeros((7, _DECILES))

    def add(self, chances: Floats, shares: Floats) -> None:
        """One finished game: the chances by [decision, seat], and what each seat won."""
        deciles = np.minimum(chances * _DECILES, _DECILES - 1).astype(int).ravel()
        count, said, gap = (
            np.bincount(deciles, weights.ravel(), _DECILES)
            for weights in (np.ones_like(chances), chances, shares - chances)
        )
        self._sums += np.array([count > 0, count, said, gap, count**2, count * gap, gap**2])

    def result(self) -> Calibration:
        games, count, said, gap, count_squares, products, gap_squares = self._sums[:, self._sums[0] > 0]
        gaps = gap / count
        spread = np.maximum(gap_squares - 2 * gaps * products + gaps**2 * count_squares, 0)
        # One imagined coin flip keeps a few games that all ended alike from looking certain.
        errors = np.sqrt(spread / count**2 + 0.25 / games**2)
        rows = zip(
            games.astype(int).tolist(), (said / count).tolist(), gaps.tolist(), errors.tolist(), strict=True
        )
        deciles = tuple(Decile(games, chance, chance + gap, error) for games, chance, gap, error in rows)
        is_off = np.abs(gaps) > TOLERANCE
        if len(gaps) and not is_off.any() and games.min() >= _FEWEST_GAMES:
            return Calibration(
                True, "In these games, the chances of winning are calibrated within 5 points.", deciles
            )
        if (sure := is_off & (np.abs(gaps) > _SURE * errors) & (games >= _FEWEST_FOR_AN_ERROR)).any():
            worst = deciles[int(np.argmax(np.abs(gaps) * sure))]
            verdict = (
                f"In these games, the chances of winning are not calibrated: seats that were given "
                f"{worst.chance:.0%} won {worst.win_share:.0%}."
            )
        else:
            verdict = (
                "The chances of winning are not shown to be calibrated: these are too few games to tell."
            )
        return Calibration(False, verdict, deciles)
