"""What an agent can say of a position, besides its move."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from gamenight.agents.agent import BatchAgent
from gamenight.envs import GamenightError, View, Views
from gamenight.envs.support.arrays import Floats, Ints


class Analysis(NamedTuple):
    """How often an agent plays each legal action, the mover's win share after each, and each seat's now.

    For `Views`, the first two are packed as `legal_actions` is, and `values` is by [view, seat]. A win share
    is None where the agent has no estimate of it.
    """

    probs: Floats
    action_values: Floats | None
    values: Floats | None


class AnalyzingAgent(BatchAgent):
    def analyze(self, view: View | Views) -> Analysis:
        """It changes nothing in the agent, so it can be asked before any move."""
        if not isinstance(view, Views):
            probs, action_values, values = self.analyze(self._as_views(view))
            return Analysis(probs, action_values, None if values is None else values[0])
        self._check_game(view)
        if not np.diff(view.offsets).all():
            raise GamenightError("a seat is not to move in these views, so it has no action to analyze")
        return self.analysis_of(view.untouched()) if len(view) else Analysis(np.zeros(0), None, None)

    @abstractmethod
    def analysis_of(self, views: Views) -> Analysis: ...


def win_shares(payoffs: Floats, players: Ints) -> Floats:
    """A critic's estimate may lie outside what is possible."""
    shares: Floats = np.clip((payoffs.astype(np.float64) * (players - 1) + 1) / players, 0, 1)
    return shares


def seat_shares(payoffs: Floats, views: Views) -> Floats:
    """From payoffs by [view, seat from the mover] to win shares by [view, seat], which sum to 1."""
    seats = np.arange(max(game.players for game in views.games))
    players = views.positions.players[:, None]
    by_seat = np.take_along_axis(payoffs, (seats - views.seats[:, None]) % players, 1)
    shares = np.maximum(win_shares(by_seat, players), 1e-12) * (seats < players)
    normalised: Floats = shares / shares.sum(1, keepdims=True)
    return normalised
