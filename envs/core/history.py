"""What each seat has seen of a game's moves."""

from typing import TYPE_CHECKING, NamedTuple

from gamenight.envs.core.fields import copy_of
from gamenight.envs.support.arrays import Records

if TYPE_CHECKING:
    from gamenight.envs.core.game import Game


class History(NamedTuple):
    """Each seat's lines up to some move. Immutable, so clones share it, and only extended when asked for."""

    position: Records  # after those moves
    moves: int
    lines: tuple[tuple[str, ...], ...]
    partial: frozenset[int] = frozenset()  # the seats whose earlier lines were not kept

    def extended(self, game: "Game", moves: list[int]) -> "History":
        if self.moves == len(moves):
            return self
        describe, recount, setup = game.definition.describe, game.definition.recount, game.setup[0]
        added: list[list[str]] = [[] for _ in self.lines]
        after = self.position
        for move in moves[self.moves :]:
            before, after = after, copy_of(after)
            game.kernels.play(after, game.setup, move)
            public = None if recount else [describe(before[0], setup, move)]
            for seat, lines in enumerate(added):
                lines += recount(before[0], setup, move, after[0], seat) if recount else public or []
        lines_now = tuple((*old, *new) for old, new in zip(self.lines, added, strict=True))
        return History(after, len(moves), lines_now, self.partial)
