"""The records that hold a game of Code Omega."""

from collections.abc import Sequence

import numpy as np

from gamenight.envs.kit import BasePosition, BaseSetup, Ints, Record, field

from .components import BOARDS, CODES, MAX_PIECES, MAX_PLAYERS, MAX_ROWS, STRIPS, TRACKS

# What is going on. Seats decide while RACING and ADVANCING; the rest is chance.
PHASES = 6
DRAWING, CODING, RACING, RANKING, ROLLING, ADVANCING = range(PHASES)


class Racer(Record):
    board: int = field(np.int8)  # UNSEEN until drawn, and in every view
    offsets: Ints = field(np.int8, MAX_ROWS)  # the column in which each row begins
    strips: Ints = field(np.int8, MAX_ROWS)  # the code, in alphabetical order
    laid: Ints = field(np.int8, MAX_ROWS)  # each row's piece, or EMPTY
    move: int = field(np.int8)  # chosen in this tick and not yet shown, or NO_MOVE
    rank: int = field(np.int8)  # from 1, once it has finished
    dice: int = field(np.int8)  # won in this round and not yet rolled
    markers: Ints = field(np.int8, TRACKS)


class Position(BasePosition):
    phase: int = field(np.int8)
    turn: int = field(np.int8)  # the seat that is drawing or rolling
    code: int = field(np.int8)
    racing: int = field(np.int8)  # seats, as bits
    tied: int = field(np.int8)  # seats that finished in the last tick and have no rank yet, as bits
    ranked: int = field(np.int8)
    wilds: int = field(np.int8)  # rolled and not yet placed
    pile: int = field(np.int8)  # how many boards are left in it
    ticks: int = field(np.int16)  # completed in this race
    rounds: int = field(np.int16)  # completed
    drawn: int = field(np.int64)  # the boards out of the pile, as bits; 0 in every view
    racers: Sequence[Racer] = field(Racer, MAX_PLAYERS)


class Setup(BaseSetup):
    rows: int = field(np.int8)
    track_length: int = field(np.int8)
    is_open: bool = field(np.bool_)  # whether reaching a track's last space ends the game
    timer: int = field(np.int16)
    most_rounds: int = field(np.int16)
    blacks: Ints = field(np.int16, STRIPS, 2)  # each strip's black segments as bits: as named, then turned
    # Actions below `done` lay a piece; those above it advance a marker.
    done: int = field(np.int8)
    lays: Ints = field(np.int8, MAX_ROWS * MAX_PIECES, 2)  # each laying action's row and piece
    offsets: Ints = field(np.int8, BOARDS, MAX_ROWS)
    codes: Ints = field(np.int8, BOARDS, CODES, MAX_ROWS)
