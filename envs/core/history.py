"""A state's moves, and what each seat has seen of them, which is put into words only when it is read."""

import threading
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gamenight.envs.support.arrays import Records

if TYPE_CHECKING:
    from gamenight.envs.core.game import Game

Lines = tuple[str, ...]

_WORDING = threading.RLock()  # clones in several threads share their past


class History(NamedTuple):
    """As a pickled state holds it: each seat's lines up to some move."""

    position: Records  # after those moves
    moves: int
    lines: tuple[Lines, ...]
    partial: frozenset[int] = frozenset()  # the seats whose earlier lines were not kept


class Past:
    """A run of moves, after the `earlier` ones. Clones and views share these links, so they copy no moves.

    Only a state's latest link takes more moves, and nobody else is given that one.
    """

    __slots__ = ("_added", "_lines", "_position", "earlier", "is_fork", "moves")

    def __init__(self, earlier: "Past | None") -> None:
        self.earlier = earlier
        self.moves: list[int] = []
        self.is_fork = False  # several links follow it
        self._added: Sequence[Sequence[str]] | None = None  # by seat, once it is in words
        self._position = b""  # after its moves, while a later link may need it
        self._lines: tuple[Lines, ...] | None = None  # by seat, from the start, if it was the last to be read

    @classmethod
    def first(cls, position: bytes, lines: tuple[Lines, ...], moves: Sequence[int] = ()) -> "Past":
        past = cls(None)
        past.moves += moves
        past.is_fork = True
        past._added = lines
        past._position = position
        return past

    def all_moves(self) -> list[int]:
        return list(chain.from_iterable(link.moves for link in self._links()))

    def stored(self, game: "Game", partial: frozenset[int]) -> History:
        first = self._links()[0]
        position = np.frombuffer(bytearray(first._position), game.position_dtype)
        return History(position, len(first.moves), first.lines(game), partial)

    def lines(self, game: "Game") -> tuple[Lines, ...]:
        """Each seat's history."""
        with _WORDING:
            if self._lines is None:
                links = self._links(up_to_lines=True)
                parts = [links[0]._lines or links[0]._worded(game), *(one._worded(game) for one in links[1:])]
                self._lines = tuple(tuple(chain.from_iterable(seat)) for seat in zip(*parts, strict=True))
                if links[0] is not self:
                    links[0]._lines = None  # or memory would grow with the square of the moves
            return self._lines

    def _links(self, up_to_lines: bool = False) -> list["Past"]:
        links = [self]
        while links[-1].earlier and not (up_to_lines and links[-1]._lines):
            links.append(links[-1].earlier)
        return links[::-1]

    def _worded(self, game: "Game") -> Sequence[Sequence[str]]:
        """The earlier link is in words already."""
        if self._added is not None:
            return self._added
        assert self.earlier is not None
        describe, recount, setup = game.definition.describe, game.definition.recount, game.setup[0]
        added: list[list[str]] = [[] for _ in range(game.players if recount else 1)]
        after = bytearray(self.earlier._position)
        record = np.frombuffer(after, game.position_dtype)[0]
        for move in self.moves:
            before = np.frombuffer(bytearray(after), game.position_dtype)[0]
            game.kernels.play(after, game.setup, move, 0)
            for seat, lines in enumerate(added):
                lines += (
                    recount(before, setup, move, record, seat) if recount else [describe(before, setup, move)]
                )
        self._position = bytes(after)
        self._added = added if recount else added * game.players
        if not self.earlier.is_fork:
            self.earlier._position = b""
        return self._added


class UnreadHistory:
    """One seat's, as a view's only row."""

    __slots__ = ("_game", "_past", "_seat")

    def __init__(self, game: "Game", past: Past, seat: int) -> None:
        self._game = game
        self._past = past
        self._seat = seat

    def __getitem__(self, index: int) -> Lines:
        return self._past.lines(self._game)[self._seat]

    def take(self, indices: Sequence[int]) -> "UnreadHistory":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy gets the words alone, since the moves hold every seat's secrets."""
        return list, ([self[0]],)
