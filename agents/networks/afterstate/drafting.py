"""The policy of a game with a draft. Its facts omit the pool, so it reads a position at the next roll."""

import numpy as np

from gamenight.agents.analysis import win_shares
from gamenight.agents.networks.afterstate.expectimax import SHARPNESS, Expectimax
from gamenight.agents.networks.afterstate.playing import play_to_chance
from gamenight.agents.networks.decisions import PAYOFF
from gamenight.agents.networks.sampling import best_rows, shortfalls
from gamenight.envs import Views
from gamenight.envs.core.positions import Positions
from gamenight.envs.support.arrays import Floats

BREADTH = 6  # picks that it follows up in play; in training, more games teach more


class Drafting(Expectimax):
    def payoffs(self, views: Views) -> tuple[Floats, Floats]:
        """Each action lies as far below the best as it is rated, times the payoff's part in those ratings."""
        offsets, counts = views.offsets, np.diff(views.offsets)
        scores, _ = self.rate_all(views)
        after, best = views.positions.take(np.arange(len(views))), best_rows(scores, offsets)
        now = play_to_chance(self, views.games, after, views.seats, views.legal_actions[best])[:, PAYOFF]

        quick = self.with_breadth(0)
        of_both, of_payoff = (
            shortfalls(one.rate_all(views)[0], offsets) for one in (quick, quick.for_winning())
        )
        both_sum, payoff_sum = (np.add.reduceat(one, offsets[:-1]) for one in (of_both, of_payoff))
        part = np.divide(payoff_sum, both_sum, out=np.zeros_like(both_sum), where=both_sum < 0).clip(0, 1)
        lost = shortfalls(scores, offsets) / SHARPNESS * part.repeat(counts)
        least = -1 / (views.positions.players.repeat(counts) - 1)
        return np.maximum(now[:, 0].repeat(counts) + lost, least), now

    def shares_at_next_roll(self, positions: Positions) -> Floats:
        """Win shares by [position, seat], from where quick play would be by then."""
        game, rows = self.game, np.arange(len(positions.records))
        values = play_to_chance(self.with_breadth(0), [game], positions.take(rows), np.zeros_like(rows))
        return win_shares(values[:, PAYOFF, : game.players], np.array(game.players))
