"""Who sits where in each game of a match, so that no seat and no neighbour favours anyone."""

from typing import NamedTuple

import numpy as np

from gamenight.envs import Game
from gamenight.envs.support.arrays import Ints
from gamenight.envs.support.errors import whole_number

MAX_GAMES = 10**8


class Seating(NamedTuple):
    """A round is one chance seed. Its games turn the table, so that each place has each seat once."""

    players: tuple[int, ...]  # who has each place, as an index into the match's players
    is_mixed: bool = False  # otherwise the first player is alone against a table of the second

    @classmethod
    def lone(cls, game: Game) -> "Seating":
        """The first player against a table of the second."""
        return cls((0, *[1] * (game.players - 1)))

    @property
    def followed(self) -> list[int]:
        """The places whose results are kept: one for each player, or only that of a lone one among many."""
        if len(self.players) > 2 and not self.is_mixed:
            return [0]
        return [self.players.index(player) for player in range(len(set(self.players)))]

    @property
    def orders(self) -> Ints:
        """The places clockwise from place 0, for each round in turn.

        This is a Williams design: each of the others sits at each distance equally often, and directly after
        each other one equally often.
        """
        others = len(self.players) - 1
        if not self.is_mixed:
            return np.arange(others + 1)[None]
        first = [(step + 1) // 2 * (1 if step % 2 else -1) for step in range(others)]
        square = 1 + np.add.outer(np.arange(others), first) % others
        rows = np.vstack([square, square[:, ::-1]]) if others % 2 else square
        return np.column_stack([np.zeros(len(rows), np.int64), rows])

    def rounds_for(self, games: int) -> int:
        """Enough for so many games, and for each order equally often."""
        orders = len(self.orders)
        return -(-whole_number("games", games, 1, MAX_GAMES) // (len(self.players) * orders)) * orders

    def places(self, rounds: range) -> Ints:
        """By [game, seat]."""
        seats, orders = np.arange(len(self.players)), self.orders
        turned = (seats - seats[:, None]) % len(seats)
        places: Ints = orders[np.array(rounds) % len(orders)][:, turned]
        return places.reshape(-1, len(seats))
