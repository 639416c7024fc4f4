"""A game with who made each move, and what a seat has seen of it."""

from collections.abc import Sequence
from typing import NamedTuple

from gamenight.envs import Game, GamenightError
from gamenight.envs.core.records import HUMAN
from gamenight.envs.pictures.positions import position_legend, position_text
from gamenight.envs.support.errors import quote


class Snapshot(NamedTuple):
    """All that a screen is drawn from."""

    board: str
    history: Sequence[str]
    legend: Sequence[str]


class GameLog:
    def __init__(self, game: Game) -> None:
        self.state = game.new_state()
        self.moves: list[str] = []
        self._credited: list[str] = []

    def play(self, move: int) -> None:
        state, notation = self.state, self.state.notation(move)
        self.moves.append(notation)
        self._credited.append(notation if state.is_chance else f"seat {state.player}: {notation}")
        state.apply_unchecked(move)

    def snapshot(self, seat: int | None) -> Snapshot:
        """None sees everything."""
        legend = position_legend(self.state, seat)
        if seat is None:
            return Snapshot(position_text(self.state, None), tuple(self._credited), legend)
        view = self.state.view(seat)
        is_public = view.game.definition.recount is None  # then its history is the moves, without the movers
        return Snapshot(view.text, tuple(self._credited) if is_public else view.history, legend)


def is_human(name: str) -> bool:
    return name.strip().lower() == HUMAN


def chosen_seat(text: str, players: int) -> int | None:
    """`all` is None."""
    seats = {str(seat): seat for seat in range(players)} | {"all": None}
    if text.strip().lower() not in seats:
        raise GamenightError(f"there is no seat {quote(text)}; the seats are 0 to {players - 1}")
    return seats[text.strip().lower()]
