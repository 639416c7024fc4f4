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
BySeat = tuple[Lines, ...]

_WORDING = threading.RLock()  # clones in several threads share their past


class History(NamedTuple):
    """As a pickled state holds it: each seat's lines up to some move."""

    position: Records  # after those moves
    moves: int
    lines: BySeat
    partial: frozenset[int] = frozenset()  # the seats whose earlier lines were not kept


class Past:
    """A run of moves, after the `earlier` ones. Clones and views share these links, so they copy no moves.

    Moves are only ever added, and not to a link that another follows.
    """

    __slots__ = ("_added", "_last_read", "_worded", "earlier", "moves")

    def __init__(self, earlier: "Past | None") -> None:
        self.earlier = earlier
        self.moves: list[int] = []
        self._added: list[BySeat] = []  # each move's lines
        self._worded = 0, b""  # how many moves are in words, and the position after them
        self._last_read: tuple[int, BySeat] | None = None  # the whole histories after so many moves

    @classmethod
    def first(cls, position: bytes, lines: BySeat, moves: Sequence[int] = ()) -> "Past":
        """It is in words already, and takes no more moves."""
        past = cls(None)
        past.moves += moves
        past._worded = len(moves), position
        past._last_read = len(moves), lines
        return past

    def all_moves(self) -> list[int]:
        return list(chain.from_iterable(link.moves for link in self._links()))

    def stored(self, game: "Game", partial: frozenset[int]) -> History:
        first = self._links()[0]
        count, position = first._worded
        return History(
            np.frombuffer(bytearray(position), game.position_dtype), count, first.lines(game, count), partial
        )

    def lines(self, game: "Game", count: int) -> BySeat:
        """Each seat's history after so many of this link's moves."""
        link = self
        while not count and (earlier := link.earlier):
            link, count = earlier, len(earlier.moves)
        with _WORDING:
            return link._read(game, count)

    def _read(self, game: "Game", count: int) -> BySeat:
        path = [(self, count)]
        while (start := path[-1][0]._last_read) is None or start[0] > path[-1][1]:
            earlier = path[-1][0].earlier
            assert earlier is not None
            path.append((earlier, len(earlier.moves)))
        origin, (done, lines), added = path[-1][0], start, list[BySeat]()
        for link, wanted in reversed(path):
            link._put_into_words(game, wanted)
            added += link._added[done:wanted]
            done = 0
        if added:
            lines = tuple(
                old + tuple(chain.from_iterable(new)) for old, *new in zip(lines, *added, strict=True)
            )
        if origin.earlier:
            origin._last_read = None  # or memory could grow with the square of the moves
        self._last_read = count, lines
        return lines

    def _links(self) -> list["Past"]:
        links = [self]
        while links[-1].earlier:
            links.append(links[-1].earlier)
        return links[::-1]

    def _put_into_words(self, game: "Game", count: int) -> None:
        """The earlier link is in words already."""
        done, position = self._worded
        if self.earlier is None or (position and done >= count):
            return
        describe, recount, setup = game.definition.describe, game.definition.recount, game.setup[0]
        after, added = bytearray(position or self.earlier._worded[1]), list[BySeat]()
        record = np.frombuffer(after, game.position_dtype)[0]
        for move in self.moves[done:count]:
            before = np.frombuffer(bytearray(after), game.position_dtype)[0]
            game.kernels.play(after, game.setup, move, 0)
            if recount:
                added.append(
                    tuple(tuple(recount(before, setup, move, record, seat)) for seat in range(game.players))
                )
            else:
                added.append(((describe(before, setup, move),),) * game.players)
        self._added[done:] = added
        self._worded = count, bytes(after)


class UnreadHistory:
    """One seat's up to now, as a view's only row."""

    __slots__ = ("_count", "_game", "_past", "_seat")

    def __init__(self, game: "Game", past: Past, seat: int) -> None:
        self._game = game
        self._past = past
        self._count = len(past.moves)
        self._seat = seat

    def __getitem__(self, index: int) -> Lines:
        return self._past.lines(self._game, self._count)[self._seat]

    def take(self, indices: Sequence[int]) -> "UnreadHistory":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy gets the words alone, since the moves hold every seat's secrets."""
        return list, ([self[0]],)
