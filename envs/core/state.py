"""One game in progress, with all its secrets."""

import copy
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from gamenight.envs.core.definition import CHANCE, TERMINAL
from gamenight.envs.core.fields import copy_of, field_bytes
from gamenight.envs.core.game_ids import new_game_id, reserve
from gamenight.envs.core.history import History
from gamenight.envs.core.state_kernels import MOST_DRAWS, NO_ACTION, move_buffer
from gamenight.envs.core.view import View
from gamenight.envs.support.arrays import Ints, Records
from gamenight.envs.support.errors import (
    GamenightError,
    IllegalMoveError,
    as_integer,
    is_move,
    listing,
    quote,
    whole_number,
)

if TYPE_CHECKING:
    from gamenight.envs.core.game import Game


class State:
    """Chance is a move like any other, so a state holds no generator and a list of moves replays a game.

    Two states are equal if they are of equal games and hold the same position, whichever moves led there.
    """

    def __init__(
        self, game: "Game", position: Records, lines: Sequence[tuple[str, ...] | None] | None = None
    ) -> None:
        """`lines` is each seat's history up to here, or None for a seat whose history was not kept."""
        lines = lines or [()] * game.players
        partial = frozenset(seat for seat, kept in enumerate(lines) if kept is None)
        self.game = game
        self.game_id = new_game_id()
        self._position = position
        self._player = int(position["player"][0])
        self._moves: list[int] = []
        self._history = History(copy_of(position), 0, tuple(kept or () for kept in lines), partial)
        self._known_choices: list[int] | None = None
        self._known_mask: Ints | None = None  # never written to again, so clones share it

    @property
    def player(self) -> int:
        """The seat to decide; -1 when chance is to move, and -2 once the game is over."""
        return self._player

    @property
    def is_chance(self) -> bool:
        return self._player == CHANCE

    @property
    def is_terminal(self) -> bool:
        return self._player == TERMINAL

    @property
    def is_capped(self) -> bool:
        """Whether the game ended at a limit on its length that the rulebook does not have."""
        return self._results()[2]

    @property
    def moves(self) -> tuple[str, ...]:
        """Every move in notation, chance's and secret ones too. If those were not kept, it raises."""
        replayed, moves = self.game.new_state(), []
        with suppress(IllegalMoveError):
            for move in self._moves:
                moves.append(replayed.describe(move))
                replayed.apply_unchecked(move)
            if replayed == self:
                return tuple(moves)
        raise GamenightError(
            "this state lacks its earlier moves, as do samples and those of a batch without history"
        )

    def legal_actions(self) -> list[int]:
        """Sorted ids; empty unless a seat is to decide."""
        return self._choices().copy() if self._player >= 0 else []

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """Each possible outcome's id and probability; empty unless chance is to move."""
        weights = self._choices() if self.is_chance else []
        total = sum(weights)
        return [(outcome, weight / total) for outcome, weight in enumerate(weights) if weight]

    def describe(self, move: int | str) -> str:
        """The notation of a legal action or a possible outcome, in this position."""
        return self.notation(self.identify(move))

    def apply(self, move: int | str) -> None:
        """Plays a move, given by id or notation. `IllegalMoveError` leaves the state unchanged."""
        self.apply_unchecked(self.identify(move))

    def clone(self) -> "State":
        twin = object.__new__(State)
        twin.__dict__.update(self.__dict__, _position=copy_of(self._position), _moves=self._moves.copy())
        return twin

    def scores(self) -> list[int]:
        """Each seat's score as things stand."""
        return self._results()[0]

    def payoffs(self) -> list[float]:
        """Zero-sum, with 1 for a sole winner; all 0 until the game is over."""
        return self._results()[1]

    def view(self, seat: int, encoder: str = "features") -> View:
        """All that `seat` may know now, as a snapshot with no path back to this state."""
        seat = whole_number("the seat", seat, 0, self.game.players - 1)
        histories = None if seat in self._history.partial else [self.known_history(seat)]
        return View(self.game, self._position, seat, histories, encoder, self.game_id)

    # The inner interface, for the library's other folders. It checks nothing.

    @property
    def position(self) -> Records:
        """The record itself, in an array of length 1."""
        return self._position

    @property
    def move_ids(self) -> list[int]:
        """The moves since this state was made."""
        return self._moves

    def known_history(self, seat: int) -> tuple[str, ...]:
        """The seat's history, as far back as it was kept."""
        self._history = self._history.extended(self.game, self._moves)
        return self._history.lines[seat]

    def _choices(self) -> list[int]:
        """The legal actions, or at a chance move every outcome's weight."""
        if self._known_choices is None:
            game = self.game
            out = move_buffer(game.definition.num_outcomes if self.is_chance else game.num_actions)
            self._known_choices = out[: game.kernels.choices(self._position, game.setup, out)].tolist()
        return self._known_choices

    def notation(self, move: int) -> str:
        return self.game.definition.describe(self._position[0], self.game.setup[0], move)

    def identify(self, move: object) -> int:
        if self._player == TERMINAL:
            raise IllegalMoveError(f"cannot play {quote(move)}: the game is over")
        number, mask = None if isinstance(move, str) else as_integer(move), self._known_mask
        if number is not None and mask is not None and 0 <= number < len(mask) and mask[number]:
            return number
        possible = self._choices()
        if self._player == CHANCE:
            possible = [outcome for outcome, weight in enumerate(possible) if weight]
        if isinstance(move, str):
            words = move.casefold().split()
            number = next((m for m in possible if self.notation(m).casefold().split() == words), None)
        if number is not None and number in possible:
            return number
        mover = "chance" if self.is_chance else f"seat {self._player}"
        fault = f"is not legal for {mover} here" if is_move(move) else "is neither an integer id nor notation"
        choices = listing(f"{option} ({self.notation(option)})" for option in possible)
        raise IllegalMoveError(
            f"move {quote(move if number is None else number)} {fault}; choose from {choices}"
        )

    def apply_unchecked(self, move: int) -> None:
        self._player = self.game.kernels.play(self._position, self.game.setup, move)
        self._moves.append(move)
        self._known_choices = self._known_mask = None

    def advance(self, stream: Records, action: int = NO_ACTION) -> None:
        """Plays a legal action, if given, then chance from `stream`, with the draws that a batch makes."""
        game, moves = self.game, self._moves
        while action != NO_ACTION or self._player == CHANCE:
            room = np.empty(MOST_DRAWS + game.num_actions + game.definition.num_outcomes, np.int32)
            mask = np.empty(game.num_actions, np.int8)
            self._player, draws = game.kernels.move_on(self._position, game.setup, stream, action, room, mask)
            if action != NO_ACTION:
                moves.append(action)
            if draws:
                moves += room[:draws].tolist()
            action, self._known_choices = NO_ACTION, None
            self._known_mask = mask if self._player >= 0 else None

    def legal_mask(self) -> Ints:
        """Of the seat to decide, and only for reading."""
        if self._known_mask is None:
            self._known_mask = np.zeros(self.game.num_actions, np.int8)
            self._known_mask[self.legal_actions()] = 1
        return self._known_mask

    def _results(self) -> tuple[list[int], list[float], bool]:
        scores, payoffs = np.zeros(self.game.players, np.int32), np.zeros(self.game.players)
        capped = self.game.kernels.results(self._position, self.game.setup, scores, payoffs)
        return scores.tolist(), payoffs.tolist(), capped

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, State):
            return NotImplemented
        return field_bytes(self._position) == field_bytes(other._position) and self.game == other.game

    def __hash__(self) -> int:
        """It changes with every move, so a dict's key must be a clone that is left alone."""
        return hash(field_bytes(self._position))

    __copy__ = clone

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A state that 0.1.0 stored has no id."""
        vars(self).update({"game_id": new_game_id()} | state)
        reserve(self.game_id)

    def __deepcopy__(self, memo: object) -> "State":
        return copy.copy(self)

    def __repr__(self) -> str:
        mover = {CHANCE: "chance to move", TERMINAL: "over"}.get(self._player, f"seat {self._player} to move")
        return f"<State of {self.game.name} after {len(self._moves)} moves: {mover}>"
