"""What a seat may know: of one game (`View`), or of many at once (`Views`)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gamenight.envs.core.batch_kernels import batch_kernels
from gamenight.envs.core.errors import GamenightError, quote
from gamenight.envs.core.fields import Floats, Ints, Records, copy_of
from gamenight.envs.core.state_kernels import move_buffer
from gamenight.envs.core.streams import streams_from

if TYPE_CHECKING:
    from gamenight.envs.core.game import Game
    from gamenight.envs.core.state import State

_FIRST = np.zeros(1, np.int64)


@dataclass(frozen=True, eq=False)
class Views(Sequence["View"]):
    """Many games of one variant, each as one seat knows it. This is what a batched agent is given."""

    seats: Ints
    legal_actions: Ints  # of all the games, end to end
    offsets: Ints  # game i's lie from offsets[i] up to offsets[i + 1]
    _games: Sequence["Game"]
    _setups: Records
    _setup_of: Ints
    _positions: Records  # already concealed
    _histories: Sequence[tuple[str, ...]] | None = None

    @property
    def game(self) -> "Game":
        """One of the games. They may differ in player count, but not in their spaces."""
        return self._games[0]

    def observations(self, encoder: str = "features") -> Floats:
        layout = self.game.encoder(encoder)
        out = np.empty((len(self), layout.size), np.float32)
        layout._write(np.arange(len(self)), self._positions, self._setups, self._setup_of, self.seats, out)
        return out

    def action_features(self) -> Floats:
        """A row for each of `legal_actions`."""
        layout = self.game.action_encoder
        out = np.empty((len(self.legal_actions), layout.size), np.float32)
        games = np.arange(len(self))
        layout._write(
            games, self._positions, self._setups, self._setup_of, self.legal_actions, self.offsets, out
        )
        return out

    def __len__(self) -> int:
        return len(self.seats)

    def __getitem__(self, index: int) -> "View":  # type: ignore[override]
        index = range(len(self))[index]
        history = () if self._histories is None else self._histories[index]
        game = self._games[self._setup_of[index]]
        return View(game, self._positions[index : index + 1], int(self.seats[index]), history)

    def __iter__(self) -> Iterator["View"]:
        return (self[index] for index in range(len(self)))


class View:
    """A snapshot. It holds a copy of the position with everything that the seat cannot know erased."""

    def __init__(
        self, game: "Game", position: Records, seat: int, history: tuple[str, ...], encoder: str = "features"
    ) -> None:
        self.game = game
        self.seat = seat
        self.player = int(position["player"][0])
        self.history = history
        self._encoder = game.encoder(encoder).name
        self._position = np.empty_like(position)
        snapshot = batch_kernels(game._definition.rules).snapshot
        snapshot(_FIRST, position, game._setup, _FIRST, np.array([seat]), self._position)

    @property
    def legal_actions(self) -> list[int]:
        """Sorted ids; empty unless this seat is to decide."""
        actions: list[int] = self._batched.legal_actions.tolist()
        return actions

    @cached_property
    def observation(self) -> Floats:
        return self.encode(self._encoder)

    @cached_property
    def action_mask(self) -> Ints:
        mask = np.zeros(self.game.num_actions, np.int8)
        mask[self._batched.legal_actions] = 1
        return mask

    @cached_property
    def action_features(self) -> Floats:
        """A row for every action id; those of illegal actions are zero."""
        rows = np.zeros((self.game.num_actions, self.game.action_encoder.size), np.float32)
        rows[self._batched.legal_actions] = self._batched.action_features()
        return rows

    @cached_property
    def text(self) -> str:
        """The position alone, without its history."""
        return self.game._definition.text(self._position[0], self.game._setup[0], self.seat)

    def encode(self, encoder: str) -> Floats:
        """The observation by another encoder."""
        observation: Floats = self._batched.observations(encoder)[0]
        return observation

    def describe(self, action: int) -> str:
        """The notation of one of this seat's legal actions."""
        if self.player != self.seat:
            raise GamenightError(f"seat {self.seat} is not to move, so it has no action {quote(action)}")
        return self._as_state(copy_of(self._position)).describe(action)

    def sample(self, rng: np.random.Generator) -> "State":
        """A state that agrees with all this seat knows now. It is no posterior over what the others did.

        It keeps this seat's history; the other seats' begin empty.
        """
        if not isinstance(rng, np.random.Generator):
            raise GamenightError(f"rng must come from numpy.random.default_rng(), not {quote(rng)}")
        position = copy_of(self._position)
        stream = streams_from(rng.integers(2**63, size=1))
        self.game._kernels.sample(position, self.game._setup, self.seat, stream)
        return self._as_state(position)

    def _as_state(self, position: Records) -> "State":
        from gamenight.envs.core.state import State  # which imports this module

        lines = tuple(self.history if seat == self.seat else () for seat in range(self.game.players))
        return State(self.game, position, lines)

    @cached_property
    def _batched(self) -> Views:
        game = self.game
        legal = move_buffer(game.num_actions)
        count = game._kernels.choices(self._position, game._setup, legal) if self.player == self.seat else 0
        seats, offsets = np.array([self.seat]), np.array([0, count])
        return Views(
            seats, legal[:count], offsets, [game], game._setup, _FIRST, self._position, [self.history]
        )

    def __repr__(self) -> str:
        return f"<View of {self.game.name} for seat {self.seat}>"
