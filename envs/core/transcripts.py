"""Whole games as the ids of their moves, chance's too, and every position that they pass through."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from gamenight.envs.compiler.jit import kernel
from gamenight.envs.core.definition import CHANCE, Rules
from gamenight.envs.core.game import Game
from gamenight.envs.core.positions import Positions
from gamenight.envs.core.state_kernels import move_buffer
from gamenight.envs.core.streams import streams_from, weighted
from gamenight.envs.support.arrays import Ints, Records

END = -1  # the move of a game's last row
_ROWS_AT_ONCE = 2**13


class Transcripts(NamedTuple):
    """A row for each position, and the move that was made there. Game i's rows begin at `offsets[i]`."""

    game: Game
    records: Records
    moves: Ints
    offsets: Ints

    def positions(self, rows: Ints) -> Positions:
        """A copy of those rows, with their secrets."""
        return Positions(self.records.take(rows), self.game.setup, np.zeros_like(rows))


def transcript_of(game: Game, moves: Sequence[int]) -> Transcripts:
    """Of one game, whose moves are known to be legal."""
    return _replayed(game, np.array([*moves, END], np.int32), np.array([0, len(moves) + 1]))


def transcripts_of(game: Game, seeds: Ints, actions: Ints, lengths: Ints) -> Iterator[Transcripts]:
    """Of games that a batch played, a few at a time. `actions` is by [game, decision]."""
    list_moves = _kernels(game.definition.rules).list_moves
    weights, offsets = move_buffer(game.definition.num_outcomes), np.zeros(len(seeds) + 1, np.int64)
    given = (np.zeros(2, game.position_dtype), game.setup, actions, lengths, weights, offsets)
    list_moves(streams_from(seeds), *given, move_buffer(0))  # only to count them
    moves = move_buffer(offsets[-1])
    list_moves(streams_from(seeds), *given, moves)
    first = 0
    while first < len(seeds):
        last = min(len(seeds), int(np.searchsorted(offsets, offsets[first] + _ROWS_AT_ONCE)))
        part = offsets[first : last + 1]
        yield _replayed(game, moves[part[0] : part[-1]], part - part[0])
        first = last


def _replayed(game: Game, moves: Ints, offsets: Ints) -> Transcripts:
    records = np.zeros(len(moves), game.position_dtype)
    _kernels(game.definition.rules).replay(game.setup, moves, offsets, records)
    return Transcripts(game, records, moves, offsets)


class _Kernels(NamedTuple):
    list_moves: Callable[..., None]
    replay: Callable[[Records, Ints, Ints, Records], None]


@cache
def _kernels(rules: Rules) -> _Kernels:
    start, apply_action = rules.start, rules.apply_action
    outcome_weights, apply_outcome = rules.outcome_weights, rules.apply_outcome

    @kernel
    def list_moves(
        streams: Records,
        blanks: Records,
        setups: Records,
        actions: Ints,
        lengths: Ints,
        weights: Ints,
        offsets: Ints,
        moves: Ints,
    ) -> None:
        position, setup, row = blanks[1], setups[0], 0
        for game in range(len(streams)):
            blanks[1] = blanks[0]
            start(position, setup)
            decided, move = 0, 0
            while move != END:
                if position.player == CHANCE:
                    move = weighted(streams[game], weights, outcome_weights(position, setup, weights))
                    apply_outcome(position, setup, move)
                elif decided < lengths[game]:
                    move = actions[game, decided]
                    apply_action(position, setup, move)
                    decided += 1
                else:
                    move = END
                if len(moves):
                    moves[row] = move
                row += 1
            offsets[game + 1] = row

    @kernel
    def replay(setups: Records, moves: Ints, offsets: Ints, records: Records) -> None:
        for game in range(len(offsets) - 1):
            start(records[offsets[game]], setups[0])
            for row in range(offsets[game], offsets[game + 1] - 1):
                records[row + 1] = records[row]
                if records[row].player == CHANCE:
                    apply_outcome(records[row + 1], setups[0], moves[row])
                else:
                    apply_action(records[row + 1], setups[0], moves[row])

    return _Kernels(list_moves, replay)
