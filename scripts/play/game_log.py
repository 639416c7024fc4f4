"""A game with who made each move, and what a seat has seen of it."""

from collections.abc import Sequence
from typing import NamedTuple

from gamenight.envs import Game, GamenightError, State
from gamenight.envs.core.records import HUMAN
from gamenight.envs.pictures.positions import position_legend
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
        self.decisions: list[State] = []  # the state before each
        self._credited: list[str] = []

    def play(self, move: int) -> None:
        state, notation = self.state, self.state.notation(move)
        self.moves.append(notation)
        self._credited.append(notation if state.is_chance else f"seat {state.player}: {notation}")
        if not state.is_chance:
            self.decisions.append(state.clone())
        state.apply_unchecked(move)

    def history(self, state: State, seat: int | None) -> Sequence[str]:
        """Up to the present state, or one of `decisions`. None sees everything."""
        is_public = state.game.definition.recount is None  # then its history is the moves, without the movers
        if seat is None or is_public:
            return self._credited[: len(state.move_ids)]
        return state.known_history(seat)

    def snapshot(self, seat: int | None) -> Snapshot:
        state = self.state
        return Snapshot(
            state.known_text(seat), tuple(self.history(state, seat)), position_legend(state, seat)
        )


def is_human(name: str) -> bool:
    return name.strip().lower() == HUMAN


def chosen_seat(text: str, players: int) -> int | None:
    """`all` is None."""
    seats = {str(seat): seat for seat in range(players)} | {"all": None}
    if text.strip().lower() not in seats:
        raise GamenightError(f"there is no seat {quote(text)}; the seats are 0 to {players - 1}")
    return seats[text.strip().lower()]
