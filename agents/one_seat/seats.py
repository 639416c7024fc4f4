"""Where the learner sits in each game of a batch."""

import numpy as np

from gamenight.envs import GamenightError
from gamenight.envs.compiler.jit import kernel
from gamenight.envs.core.streams import below, derive_seeds, streams_from
from gamenight.envs.support.arrays import Flags, Ints, Records
from gamenight.envs.support.errors import as_integer, quote

_SEATING = 0x5EA7 << 48  # sets a game's stream of seats apart from its stream of chance


class LearnerSeats:
    def __init__(self, seat: object, players: Ints) -> None:
        """`seat` is a number, or "random" for a new draw in each game."""
        self._players = players
        self._is_random = seat is None or (isinstance(seat, str) and seat.strip().lower() == "random")
        number = 0 if self._is_random else as_integer(seat)
        if number is None or not 0 <= number < players.min():
            raise GamenightError(
                f'seat must be "random" or a whole number from 0 to {players.min() - 1}, not {quote(seat)}'
            )
        self.current = np.full(len(players), number)
        self.streams = streams_from(self.current)

    def seed_all(self, seed: int) -> None:
        self.streams = streams_from(derive_seeds(seed, "seats", len(self.current)))

    def seed_each(self, where: Flags, seeds: Ints) -> None:
        self.streams[where] = streams_from(seeds[where] ^ np.uint64(_SEATING))

    def draw(self, where: Flags) -> None:
        if self._is_random:
            _draw_seats(np.flatnonzero(where), self.streams, self._players, self.current)


@kernel
def _draw_seats(games: Ints, streams: Records, players: Ints, seats: Ints) -> None:
    for game in games:
        seats[game] = below(streams[game], players[game])
