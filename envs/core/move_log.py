"""The actions of a batch's games, from which any of them can be replayed with its whole history."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gamenight.envs.core.fields import Record, dtype_of, field
from gamenight.envs.core.state import State
from gamenight.envs.core.streams import STREAM
from gamenight.envs.support.arrays import Records
from gamenight.envs.support.errors import GamenightError

if TYPE_CHECKING:
    from gamenight.envs.core.game import Game


class Episode(Record):
    number: int = field(np.int64)  # how many games its environment has begun
    origin: np.uint64 = field(np.uint64)  # the stream's counter before its first roll
    length: int = field(np.int64)  # in decisions


class _Replay(NamedTuple):
    number: int
    length: int
    state: State
    stream: Records


class MoveLog:
    """The batch's kernel writes the arrays, so they agree with the games even after Ctrl-C."""

    def __init__(self, count: int, longest: int) -> None:
        self.actions = np.zeros((count, longest), np.int32)
        self.episodes = np.zeros(count, dtype_of(Episode))
        self.finished = np.zeros(count, dtype_of(Episode))
        self.replays: dict[int, _Replay] = {}

    def replayed(self, game: "Game", index: int, finished: bool = False) -> State:
        """The present game, or the last `finished` one if nobody has moved since. Only for reading."""
        number, origin, length = (self.finished if finished else self.episodes)[index].tolist()
        if length > self.actions.shape[1]:
            raise GamenightError(f"a game of {game.name} has outlasted its max_decisions")
        replay = self.replays.pop(index, None)
        if replay is None or replay.number != number:
            replay = _Replay(number, 0, game.new_state(), np.array([origin], np.uint64).view(STREAM))
            replay.state.advance(replay.stream)
        for action in self.actions[index, replay.length : length].tolist():
            replay.state.advance(replay.stream, action)
        self.replays[index] = replay._replace(length=length)
        return replay.state
