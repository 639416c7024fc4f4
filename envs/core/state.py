"""One game in progress, with all its secrets."""

import copy
from collections.abc import Sequence
from contextlib import suppress
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from gamenight.envs.core.definition import CHANCE, TERMINAL
from gamenight.envs.core.drawings import Drawing, as_svg, drawing_of
from gamenight.envs.core.fields import field_bytes
from gamenight.envs.core.game_ids import new_game_id, reserve
from gamenight.envs.core.history import Past, UnreadHistory
from gamenight.envs.core.state_kernels import ILLEGAL, NO_ACTION, even_outcomes
from gamenight.envs.core.view import View
from gamenight.envs.support.arrays import Floats, Ints, Records
from gamenight.envs.support.errors import (
    GamenightError,
    IllegalMoveError,
    as_integer,
    is_move,
    listing,
    quote,
    whole_number,
)
from gamenight.envs.support.lazy import lazy

if TYPE_CHECKING:
    from gamenight.envs.core.game import Game

_IDS = frozenset({int, np.int32, np.int64})  # the usual types of an id, which need no closer look


class State:
    """Chance is a move like any other, so a state holds no generator and a list of moves replays a game.

    Two states are equal if they are of equal games and hold the same position, whichever moves led there.
    """

    def __init__(
        self, game: "Game", position: Records, lines: Sequence[tuple[str, ...] | None] | None = None
    ) -> None:
        """`lines` is each seat's history up to here, or None for a seat whose history was not kept."""
        lines = lines or [()] * game.players
        self.game = game
        self.game_id = new_game_id()
        self._data = bytearray(position.tobytes())
        self._player = int(position["player"][0])
        self._past = Past(Past.first(bytes(self._data), tuple(kept or () for kept in lines)))
        self._partial = frozenset(seat for seat, kept in enumerate(lines) if kept is None)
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
            for move in self.move_ids:
                moves.append(replayed.describe(move))
                replayed.apply_unchecked(move)
            if replayed == self:
                return tuple(moves)
        raise GamenightError(
            "this state lacks its earlier moves, as do samples and those of a batch without history"
        )

    def legal_actions(self) -> list[int]:
        """Sorted ids; empty unless a seat is to decide."""
        game = self.game
        return game.kernels.legal(self._data, game.setup, game.move_limit) if self._player >= 0 else []

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """Each possible outcome's id and probability; empty unless chance is to move."""
        if self._player != CHANCE:
            return []
        game = self.game
        count, uneven = game.kernels.outcomes(self._data, game.setup, game.move_limit)
        return uneven or even_outcomes(count).copy()

    def describe(self, move: int | str) -> str:
        """The notation of a legal action or a possible outcome, in this position."""
        return self.notation(self.identify(move))

    def apply(self, move: int | str) -> None:
        """Plays a move, given by id or notation. `IllegalMoveError` leaves the state unchanged."""
        game, player = self.game, ILLEGAL
        if type(move) in _IDS and 0 <= move < game.move_limit:  # type: ignore[operator]
            player = game.kernels.play(self._data, game.setup, number := int(move), game.move_limit)
        if player == ILLEGAL:
            self.apply_unchecked(self.identify(move))
            return
        self._player = player
        self._past.moves.append(number)
        self._known_mask = None

    def clone(self) -> "State":
        twin = object.__new__(State)
        latest = self._past  # read once: other threads may be cloning this state too
        if latest.moves:
            self._past = Past(latest)
        twin.game = self.game
        twin.game_id = self.game_id
        twin._data = self._data.copy()
        twin._player = self._player
        twin._past = Past(latest if latest.moves else latest.earlier)
        twin._partial = self._partial
        twin._known_mask = self._known_mask
        return twin

    def scores(self) -> list[int]:
        """Each seat's score as things stand."""
        return self._results()[0]

    def payoffs(self) -> list[float]:
        """Zero-sum, with 1 for a sole winner; all 0 until the game is over."""
        return self._results()[1]

    def view(self, seat: int, encoder: str = "features", dtype: DTypeLike = "float32") -> View:
        """All that `seat` may know now, as a snapshot. `encoder` and `dtype` are for its `observation`."""
        game = self.game
        if type(seat) is not int or not 0 <= seat < game.players:
            seat = whole_number("the seat", seat, 0, game.players - 1)
        history = None if seat in self._partial else UnreadHistory(game, self._past, seat)
        return View(game, self._data, seat, history, encoder, self.game_id, dtype)

    # The inner interface, for the library's other folders. It checks nothing.

    @lazy
    def position(self) -> Records:
        """The record itself, in an array of length 1."""
        return np.frombuffer(self._data, self.game.position_dtype)

    def encoded(self, seat: int, encoder: str, dtype: np.dtype[Any]) -> Floats:
        """What `view(seat).encode(encoder, dtype)` gives, in one call to compiled code."""
        return self.game.encoder(encoder).encode_one(self._data, self.game.setup, seat, dtype)

    @property
    def move_ids(self) -> list[int]:
        """The moves since this state was made."""
        return self._past.all_moves()

    def known_history(self, seat: int) -> tuple[str, ...]:
        """The seat's history, as far back as it was kept."""
        return UnreadHistory(self.game, self._past, seat)[0]

    def known_position(self, seat: int | None) -> Any:
        """The record, concealed for the seat. Here and in the next two, None sees every secret."""
        return self.position[0] if seat is None else self.view(seat).batched.positions.records[0]

    def known_text(self, seat: int | None) -> str:
        game = self.game
        if seat is None and game.definition.open_text:
            return game.definition.open_text(self.position[0], game.setup[0])
        seats = range(game.players) if seat is None and game.has_secrets else [seat or 0]
        return "\n\n".join(self.view(one).text for one in seats)

    def known_drawing(self, seat: int | None, narrow: bool = False) -> Drawing | None:
        return drawing_of(self.game, self.known_position(seat), seat, self.known_history(seat or 0), narrow)

    def draw(self, stream: Records) -> int:
        """An outcome of chance, without playing it."""
        return self.game.kernels.draw(self._data, self.game.setup, stream, self.game.move_limit)

    def notation(self, move: int) -> str:
        return self.game.definition.describe(self.position[0], self.game.setup[0], move)

    def identify(self, move: object) -> int:
        if self._player == TERMINAL:
            raise IllegalMoveError(f"cannot play {quote(move)}: the game is over")
        number, mask = None if isinstance(move, str) else as_integer(move), self._known_mask
        if number is not None and mask is not None and 0 <= number < len(mask) and mask[number]:
            return number
        possible = self.legal_actions() or [outcome for outcome, _ in self.chance_outcomes()]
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
        self._player = self.game.kernels.play(self._data, self.game.setup, move, 0)
        self._past.moves.append(move)
        self._known_mask = None

    def advance(self, stream: Records, action: int = NO_ACTION) -> None:
        """Plays a legal action, if given, then chance from `stream`, with the draws that a batch makes."""
        game = self.game
        while action != NO_ACTION or self._player == CHANCE:
            mask = np.empty(game.num_actions, np.int8)
            self._player, moves = game.kernels.move_on(
                self._data, game.setup, stream, action, game.move_limit, mask
            )
            self._past.moves += moves
            action = NO_ACTION
            self._known_mask = mask if self._player >= 0 else None

    def legal_mask(self) -> Ints:
        """Of the seat to decide, and only for reading."""
        if self._known_mask is None:
            self._known_mask = np.zeros(self.game.num_actions, np.int8)
            self._known_mask[self.legal_actions()] = 1
        return self._known_mask

    def _results(self) -> tuple[list[int], list[float], bool]:
        scores, payoffs = np.zeros(self.game.players, np.int32), np.zeros(self.game.players)
        capped = self.game.kernels.results(self._data, self.game.setup, scores, payoffs)
        return scores.tolist(), payoffs.tolist(), capped

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, State):
            return NotImplemented
        return field_bytes(self.position) == field_bytes(other.position) and self.game == other.game

    def __hash__(self) -> int:
        """It changes with every move, so a dict's key must be a clone that is left alone."""
        return hash(field_bytes(self.position))

    __copy__ = clone

    def __getstate__(self) -> dict[str, Any]:
        """As 0.1.0 stored it, and with its id."""
        history = self._past.stored(self.game, self._partial)
        stored = {"_position": self.position, "_moves": self.move_ids, "_history": history}
        return {"game": self.game, "game_id": self.game_id} | stored

    def __setstate__(self, state: dict[str, Any]) -> None:
        history, moves = state["_history"], state["_moves"]
        State.__init__(self, state["game"], state["_position"])
        self.game_id = state.get("game_id", self.game_id)
        reserve(self.game_id)
        self._past = Past(Past.first(history.position.tobytes(), history.lines, moves[: history.moves]))
        self._past.moves += moves[history.moves :]
        self._partial = history.partial

    def __deepcopy__(self, memo: object) -> "State":
        return copy.copy(self)

    def __repr__(self) -> str:
        mover = {CHANCE: "chance to move", TERMINAL: "over"}.get(self._player, f"seat {self._player} to move")
        return f"<State of {self.game.name} after {len(self.move_ids)} moves: {mover}>"

    def _repr_svg_(self) -> str | None:
        drawing = self.known_drawing(None)
        return None if drawing is None else as_svg(drawing)

    def _repr_html_(self) -> str | None:
        return None if self.game.is_drawn else f"<pre>{escape(self.known_text(None))}</pre>"
