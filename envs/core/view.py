"""What a seat may know: of one game (`View`), or of many at once (`Views`)."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import TYPE_CHECKING, overload

import numpy as np
from numpy.typing import DTypeLike

from gamenight.envs.core.batch_kernels import batch_kernels
from gamenight.envs.core.drawings import as_svg, drawing_of
from gamenight.envs.core.encoder import observation_dtype
from gamenight.envs.core.history import Lines, UnreadHistory
from gamenight.envs.core.positions import Positions
from gamenight.envs.core.state_kernels import move_buffer
from gamenight.envs.core.streams import streams_from
from gamenight.envs.support.arrays import Floats, Ints, Records
from gamenight.envs.support.errors import GamenightError, quote
from gamenight.envs.support.lazy import lazy

if TYPE_CHECKING:
    from gamenight.envs.core.game import Game
    from gamenight.envs.core.move_log import Histories
    from gamenight.envs.core.state import State

    KeptHistories = Histories | UnreadHistory | list[Lines]

NO_GAME = -1  # the id of a position that is only being thought about
_INT8 = np.dtype(np.int8)  # NumPy takes this quicker than the type
_FIRST = np.zeros(1, np.int64)


class Views(Sequence["View"]):
    """Many games of one variant, each as one seat knows it. This is what a batched agent is given."""

    def __init__(
        self,
        seats: Ints,
        legal_actions: Ints,
        offsets: Ints,
        games: Sequence["Game"],
        positions: Positions,
        game_ids: Ints | None = None,
        histories: "KeptHistories | None" = None,
    ) -> None:
        """The positions are already concealed. Kernels trust these arrays, so a reader is given copies."""
        self._seats = seats
        self._legal = legal_actions
        self._offsets = offsets
        self.games = games
        self.positions = positions
        self._game_ids = np.full(len(seats), NO_GAME) if game_ids is None else game_ids
        self._histories = histories

    @lazy
    def game_ids(self) -> Ints:
        """Each view's `game_id`."""
        return self._game_ids.copy()

    @lazy
    def seats(self) -> Ints:
        """Whose view each is."""
        return self._seats.copy()

    @lazy
    def legal_actions(self) -> Ints:
        """Those of all the games, end to end."""
        return self._legal.copy()

    @lazy
    def offsets(self) -> Ints:
        """Game i's legal actions lie from `offsets[i]` up to `offsets[i + 1]`."""
        return self._offsets.copy()

    @property
    def game(self) -> "Game":
        """One of the games. They may differ in player count, but not in their spaces."""
        return self.games[0]

    def observations(self, encoder: str = "features", dtype: DTypeLike = "float32") -> Floats:
        layout, dtype = self.game.encoder(encoder), observation_dtype(dtype)
        out = np.empty((len(self), layout.size), dtype)
        layout.writers[dtype](np.arange(len(self)), *self.positions, self._seats, out)
        return out

    def action_features(self) -> Floats:
        """A row for each of `legal_actions`."""
        layout = self.game.action_encoder
        out = np.empty((len(self._legal), layout.size), np.float32)
        games = np.arange(len(self))
        layout.write(games, *self.positions, self._legal, self._offsets, out)
        return out

    def untouched(self) -> "Views":
        """The same views, without whatever a reader has written into these."""
        packed = (self._seats, self._legal, self._offsets)
        return Views(*packed, self.games, self.positions, self._game_ids, self._histories)

    def _selected(self, rows: Ints) -> "Views":
        counts = np.diff(self._offsets)[rows]
        offsets = np.concatenate([[0], np.cumsum(counts)])
        legal = self._legal[np.repeat(self._offsets[rows] - offsets[:-1], counts) + np.arange(offsets[-1])]
        kept = (self.positions.take(rows), self._game_ids[rows], self._histories_at(rows.tolist()))
        return Views(self._seats[rows], legal, offsets, self.games, *kept)

    def _histories_at(self, rows: list[int]) -> "KeptHistories | None":
        if isinstance(self._histories, list):
            return [self._histories[row] for row in rows]
        return self._histories and self._histories.take(rows)

    def __len__(self) -> int:
        return len(self._seats)

    @overload
    def __getitem__(self, index: int) -> "View": ...

    @overload
    def __getitem__(self, index: slice) -> "Views": ...

    def __getitem__(self, index: int | slice) -> "View | Views":
        if isinstance(index, slice):
            return self._selected(np.arange(len(self))[index])
        index = range(len(self))[index]
        game = self.games[self.positions.setup_of[index]]
        position, seat = self.positions.records[index : index + 1], int(self._seats[index])
        return View(game, position, seat, self._histories_at([index]), game_id=int(self._game_ids[index]))

    def __iter__(self) -> Iterator["View"]:
        return (self[index] for index in range(len(self)))


def concealed_for(seats: Ints, game: "Game", positions: Positions) -> Positions:
    """A copy, without what those seats cannot know."""
    records = np.empty_like(positions.records)
    batch_kernels(game.definition.rules).snapshot(np.arange(len(seats)), *positions, seats, records)
    return positions._replace(records=records)


def movers_views(
    games: Sequence["Game"],
    positions: Positions,
    game_ids: Ints | None = None,
    histories: list[Lines] | None = None,
) -> Views:
    """Positions that were kept, as the seats to move in them know them."""
    game, seats = games[0], positions.records["player"].astype(np.int64)
    concealed = concealed_for(seats, game, positions)
    legal, offsets = move_buffer(len(seats) * game.num_actions), np.zeros(len(seats) + 1, np.int64)
    batch_kernels(game.definition.rules).list_legal(*concealed, legal, offsets)
    return Views(seats, legal[: offsets[-1]].copy(), offsets, games, concealed, game_ids, histories)


class View:
    """A snapshot. It holds a copy of the position with everything that the seat cannot know erased."""

    def __init__(
        self,
        game: "Game",
        position: Records | bytearray,
        seat: int,
        histories: "KeptHistories | None" = None,
        encoder: str = "features",
        game_id: int = NO_GAME,
        dtype: DTypeLike = "float32",
    ) -> None:
        """`histories` has one row, which is this view's."""
        self.game = game
        self._data = bytearray(position if isinstance(position, bytearray) else position.tobytes())
        self.player = game.kernels.conceal(self._data, game.setup, seat)
        self._seat = seat
        self._game_id = game_id
        self._histories = histories
        self._encoder = "features" if encoder == "features" else game.encoder(encoder).kind
        self._dtype = observation_dtype(dtype)

    @property
    def _position(self) -> Records:
        return np.frombuffer(self._data, self.game.position_dtype)

    @property
    def seat(self) -> int:
        """Whose view it is."""
        return self._seat

    @property
    def game_id(self) -> int:
        """The same throughout a game, and different in every other. It says nothing of the game's seed."""
        return self._game_id

    @property
    def history(self) -> Lines:
        """Every move as this seat saw it. If those were not kept, it raises."""
        if self._histories is None:
            raise GamenightError(
                "this view's history was not kept: give your agent or encoder wants_history = True, or your "
                "BatchEnv history=True; a sample of a game with secrets has only its own seat's"
            )
        if not isinstance(self._histories, list):
            self._histories = [self._histories[0]]
        return self._histories[0]

    @property
    def legal_actions(self) -> list[int]:
        """Sorted ids; empty unless this seat is to decide."""
        game = self.game
        return (
            game.kernels.legal(self._data, game.setup, game.move_limit) if self.player == self._seat else []
        )

    @lazy
    def observation(self) -> Floats:
        game = self.game
        return game.encoders[self._encoder].encode_one(self._data, game.setup, self._seat, self._dtype)

    @lazy
    def action_mask(self) -> Ints:
        game = self.game
        if self.player != self._seat:
            return np.zeros(game.num_actions, np.int8)
        mask = np.empty(game.num_actions, _INT8)
        game.kernels.flag(self._data, game.setup, mask)
        return mask

    @lazy
    def action_features(self) -> Floats:
        """A row for every action id; those of illegal actions are zero."""
        rows = np.zeros((self.game.num_actions, self.game.action_encoder.size), np.float32)
        rows[self.batched._legal] = self.batched.action_features()
        return rows

    @lazy
    def text(self) -> str:
        """The position alone, without its history."""
        return self.game.definition.text(self._position[0], self.game.setup[0], self.seat)

    def encode(self, encoder: str, dtype: DTypeLike = "float32") -> Floats:
        """The observation by another encoder."""
        layout = self.game.encoder(encoder)
        return layout.encode_one(self._data, self.game.setup, self._seat, observation_dtype(dtype))

    def describe(self, action: int) -> str:
        """The notation of one of this seat's legal actions."""
        if self.player != self.seat:
            raise GamenightError(f"seat {self.seat} is not to move, so it has no action {quote(action)}")
        return self._as_state(self._data, None).describe(action)

    def sample(self, rng: np.random.Generator) -> "State":
        """A state that agrees with all this seat knows now. It is no posterior over what the others did.

        It keeps this seat's history. In a game with secrets, the other seats have none to read.
        """
        if not isinstance(rng, np.random.Generator):
            raise GamenightError(f"rng must come from numpy.random.default_rng(), not {quote(rng)}")
        position = self._data.copy()
        stream = streams_from(rng.integers(2**63, size=1))
        self.game.kernels.sample(position, self.game.setup, self.seat, stream)
        return self._as_state(position, None if self._histories is None else self.history)

    def _as_state(self, position: bytearray, history: Lines | None) -> "State":
        from gamenight.envs.core.state import State  # which imports this module

        is_public = self.game.definition.recount is None
        lines = [history if is_public or seat == self.seat else None for seat in range(self.game.players)]
        return State(self.game, np.frombuffer(position, self.game.position_dtype), lines)

    @lazy
    def batched(self) -> Views:
        """This view alone as `Views`, so that `act` can call `act_batch`."""
        game, legal = self.game, np.array(self.legal_actions, np.int32)
        seats = np.array([self.seat])
        positions = Positions(self._position, game.setup, _FIRST)
        offsets, ids = np.array([0, len(legal)]), np.array([self._game_id])
        return Views(seats, legal, offsets, [game], positions, ids, self._histories)

    def __repr__(self) -> str:
        return f"<View of {self.game.name} for seat {self.seat}>"

    def _repr_svg_(self) -> str | None:
        history = () if self._histories is None else self.history
        drawing = drawing_of(self.game, self._position[0], self.seat, history)
        return None if drawing is None else as_svg(drawing)

    def _repr_html_(self) -> str | None:
        return None if self.game.is_drawn else f"<pre>{escape(self.text)}</pre>"
