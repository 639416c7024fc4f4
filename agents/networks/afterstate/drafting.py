"""The policy of a game with a draft. Its facts omit the pool, so it reads a position at the next roll."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gamenight.agents.analysis import win_shares
from gamenight.agents.networks.afterstate.expectimax import SHARPNESS, Expectimax
from gamenight.agents.networks.afterstate.playing import play_to_chance
from gamenight.agents.networks.decisions import PAYOFF
from gamenight.agents.networks.sampling import best_rows, shortfalls
from gamenight.envs import GamenightError, Views
from gamenight.envs.core.positions import Positions
from gamenight.envs.support.arrays import Floats

BREADTH = 16  # picks that it follows up in play, unless its config says; in training, more games teach more
MOST_BREADTH = 256
_FEW_ACTIONS = 25


def breadth_of(name: str, config: Mapping[str, Any]) -> int:
    breadth = config.get("breadth", BREADTH)
    if type(breadth) is not int or not 0 <= breadth <= MOST_BREADTH:
        raise GamenightError(f"{name} is damaged: its breadth is not a whole number from 0 to {MOST_BREADTH}")
    return breadth


class Drafting(Expectimax):
    def payoffs(self, views: Views) -> tuple[Floats, Floats]:
        """The best action is played out to the next roll, and so are all where there are few.

        Any other lies as far below the best as it is rated, times the payoff's part in such ratings.
        """
        counts = np.diff(views.offsets)
        owners = np.arange(len(views)).repeat(counts)
        scores, _ = self.rate_all(views)
        best = best_rows(scores, views.offsets)
        rows = np.union1d(best, np.flatnonzero(counts[owners] <= _FEW_ACTIONS))
        after, seats = views.positions.take(owners[rows]), views.seats[owners[rows]]
        played_out = play_to_chance(self, views.games, after, seats, views.legal_actions[rows])[:, PAYOFF]
        now = played_out[np.searchsorted(rows, best)]

        lost = shortfalls(scores, views.offsets) / SHARPNESS * self._payoffs_part(views)[owners]
        after_each = np.maximum(now[owners, 0] + lost, -1 / (views.positions.players[owners] - 1))
        after_each[rows] = played_out[:, 0]
        return after_each, now

    def _payoffs_part(self, views: Views) -> Floats:
        """Of the differences between each view's actions. The rest is the margin's."""
        quick = self.with_breadth(0)
        both, payoff = (
            np.add.reduceat(shortfalls(one.rate_all(views)[0], views.offsets), views.offsets[:-1])
            for one in (quick, quick.for_winning())
        )
        part: Floats = np.divide(payoff, both, out=np.zeros_like(both), where=both < 0).clip(0, 1)
        return part

    def shares_at_next_roll(self, positions: Positions) -> Floats:
        """Win shares by [position, seat], from where quick play would be by then."""
        game, rows = self.game, np.arange(len(positions.records))
        values = play_to_chance(self.with_breadth(0), [game], positions.take(rows), np.zeros_like(rows))
        return win_shares(values[:, PAYOFF, : game.players], np.array(game.players))
