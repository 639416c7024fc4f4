"""The actions of a batch's games. A game is replayed from them only when its history is read."""

import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gamenight.envs.compiler.jit import kernel
from gamenight.envs.core.batch_kernels import LAST, Episode
from gamenight.envs.core.fields import dtype_of
from gamenight.envs.core.state import State
from gamenight.envs.core.streams import STREAM
from gamenight.envs.support.arrays import Ints, Records
from gamenight.envs.support.errors import GamenightError

if TYPE_CHECKING:
    from gamenight.envs.core.game import Game

ROOM = 128  # steps that fit in a new log


class _Replay(NamedTuple):
    number: int
    length: int
    state: State
    stream: Records


class _Replays(dict[int, _Replay]):
    """How far each environment's game has been replayed, so that the next read goes on from there."""


class MoveLog:
    """The batch's kernel writes the arrays, so they agree with the games even after Ctrl-C.

    It only ever appends to an environment's row, game after game. A full log is replaced, not cleared, so a
    view can keep its history without a copy.
    """

    def __init__(self, games: Sequence["Game"], setup_of: Ints, keeps_actions: bool) -> None:
        self.actions: Ints = np.zeros((len(setup_of), int(keeps_actions)), np.int32)
        self.episodes = np.zeros(len(setup_of), dtype_of(Episode))
        self.finished = np.zeros(len(setup_of), dtype_of(Episode))
        self._games = games
        self._setup_of = setup_of
        self._room = 0
        self._replays = _Replays()

    def make_room(self) -> None:
        """For one more action in every row."""
        if not self._room:
            lengths = self.episodes["length"]
            # A game that has ended can be read until the first move of the next.
            kept = np.minimum(np.where(lengths, lengths, self.finished["length"]), self.actions[:, LAST])
            self.actions = self._latest(kept, kept.max() + ROOM)
            self._room = ROOM
        self._room -= 1

    def snapshot(self, envs: Ints, finished: bool = False) -> "Snapshot":
        """Of the present games, or of the last `finished` ones if nobody has moved since."""
        episodes = (self.finished if finished else self.episodes).take(envs)
        lasts = self.actions[:, LAST].take(envs)
        replays = weakref.ref(self._replays)  # a view must not lead to a state
        return Snapshot(self._games, self._setup_of, envs, episodes, self.actions, lasts, replays)

    def present_actions(self, longest: int) -> Ints:
        """A row for each present game, from its first action, padded to `longest`."""
        return self._latest(self.episodes["length"].copy(), longest)[:, 1:]

    def load(self, episodes: Records, actions: Ints) -> None:
        """The reverse of `present_actions`."""
        self.episodes[:] = episodes
        self.actions = np.column_stack([episodes["length"].astype(np.int32), actions])
        self._room = 0
        self._replays = _Replays()

    def _latest(self, counts: Ints, width: int) -> Ints:
        if counts.max() > width:
            raise GamenightError(f"a game of {self._games[0].name} has outlasted its max_decisions")
        log = np.zeros((len(counts), 1 + width), np.int32)
        _copy_latest(self.actions, counts, log)
        return log


@kernel
def _copy_latest(old: Ints, counts: Ints, new: Ints) -> None:
    for row in range(len(counts)):
        new[row, LAST] = counts[row]
        for column in range(1, 1 + counts[row]):
            new[row, column] = old[row, old[row, LAST] - counts[row] + column]


class Snapshot(NamedTuple):
    """Some games of a log, as they were at one step."""

    games: Sequence["Game"]
    setup_of: Ints
    envs: Ints
    episodes: Records
    actions: Ints
    lasts: Ints
    replays: "weakref.ref[_Replays]"

    @contextmanager
    def replayed(self, row: int) -> Iterator[State]:
        """The state is only lent, and only for reading."""
        env, last = int(self.envs[row]), int(self.lasts[row])
        number, origin, length = self.episodes[row].tolist()
        replays = self.replays()
        replay = None if replays is None else replays.pop(env, None)
        if replay is None or replay.number != number or replay.length > length:
            start = self.games[self.setup_of[env]].new_state()
            replay = _Replay(number, 0, start, np.array([origin], np.uint64).view(STREAM))
            replay.state.advance(replay.stream)
        for action in self.actions[env, last + 1 - (length - replay.length) : last + 1].tolist():
            replay.state.advance(replay.stream, action)
        yield replay.state
        if replays is not None:
            replays[env] = replay._replace(length=length)


class Histories:
    """What one seat has seen of each game in a snapshot, by row."""

    __slots__ = ("_rows", "_seats", "_snapshot")

    def __init__(self, snapshot: Snapshot, seats: Ints, rows: Sequence[int] | None = None) -> None:
        self._snapshot = snapshot
        self._seats = seats
        self._rows = range(len(seats)) if rows is None else rows

    def __getitem__(self, index: int) -> tuple[str, ...]:
        row = self._rows[index]
        with self._snapshot.replayed(row) as state:
            return state.known_history(int(self._seats[row]))

    def take(self, indices: Sequence[int]) -> "Histories":
        return Histories(self._snapshot, self._seats, [self._rows[index] for index in indices])

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy gets the words alone, since the log holds every seat's secrets."""
        return list, ([self[index] for index in range(len(self._rows))],)
