"""Penk!'s observations. Sheets are listed clockwise from the observer's own."""

import numpy as np

from gamenight.envs.kit import (
    TERMINAL,
    Encoding,
    Floats,
    Record,
    compiled,
    feature,
    fraction,
    seat_after,
    size,
    steps_to,
)

from .dice import SHOWING
from .marks import MARKABLE
from .options import PenkOptions
from .outlook import cells_to_close, lead, outlook_of
from .position import CELLS, DICE, FACES, MAX_PLAYERS, REROLLS, SIDE, Position, Setup
from .sheets import ALL_CELLS, ROWS, closed_columns, value_of


class Raw(Record):
    seated: Floats = feature("1 for each seat in play.", MAX_PLAYERS)
    turn: Floats = feature("Whose turn it is, one-hot; zeros once the game is over.", MAX_PLAYERS)
    first: Floats = feature("Who began the game, one-hot.", MAX_PLAYERS)
    row_values: Floats = feature("Each row's value / the largest.", SIDE)
    rerolls_left: Floats = feature("Rerolls left this turn, one-hot from 0.", REROLLS + 1)
    dice: Floats = feature("How many dice show each face / 6; jollies last.", FACES)
    marked: Floats = feature("1 for each marked cell, by face and then by count.", MAX_PLAYERS, SIDE, SIDE)
    clear: Floats = feature("1 for each clear cell, likewise.", MAX_PLAYERS, SIDE, SIDE)


class Features(Raw):
    lead: float = feature("0.5 + the observer's lead over the best other score / 10 top cells, clipped.")
    last_round: float = feature("1 once some sheet has two closed columns.")
    markable: Floats = feature("The share of each row that the dice could mark for the mover.", SIDE)
    score: Floats = feature("Each score / a full sheet's.", MAX_PLAYERS)
    ceiling: Floats = feature("Each score if all clear cells were marked / a full sheet's.", MAX_PLAYERS)
    one_short: Floats = feature(
        "The marked value in lines that have two marks and can get three / half a full score, clipped.",
        MAX_PLAYERS,
    )
    two_short: Floats = feature("The same for lines that have one mark.", MAX_PLAYERS)
    unlocked: Floats = feature("The same for the clear value in lines with two marks or more.", MAX_PLAYERS)
    filled: Floats = feature("The share of each sheet's cells that are not clear.", MAX_PLAYERS)
    closed: Floats = feature("Each sheet's columns with no clear cell / 2, clipped.", MAX_PLAYERS)
    to_close: Floats = feature("The clear cells in each sheet's two fullest columns / 10.", MAX_PLAYERS)
    clear_in_row: Floats = feature("The share of each row that is clear.", MAX_PLAYERS, SIDE)


@compiled
def _spread(cells: int, out: Floats) -> None:
    flat = out.flat
    for cell in range(CELLS):
        flat[cell] = np.int32(cells) & np.int32(1 << cell) != 0


@compiled
def _raw(position: Position, setup: Setup, seat: int, out: Raw) -> None:
    out.turn[steps_to(seat, position.turn, setup.players)] = position.player != TERMINAL
    out.first[steps_to(seat, 0, setup.players)] = 1
    out.rerolls_left[position.rerolls_left] = 1
    for row in range(SIDE):
        out.row_values[row] = setup.row_values[row] / setup.top_value
    for face in range(FACES):
        out.dice[face] = fraction(SHOWING[position.hand, face], DICE)
    for place in range(setup.players):
        out.seated[place] = 1
        sheet = position.sheets[seat_after(seat, place, setup.players)]
        _spread(sheet.marked, out.marked[place])
        _spread(sheet.clear, out.clear[place])


@compiled
def _features(position: Position, setup: Setup, seat: int, out: Features) -> None:
    _raw(position, setup, seat, out)
    out.lead = 0.5 + lead(position, setup, seat) / 2
    out.last_round = position.last_round
    markable = MARKABLE[position.hand] & position.sheets[position.turn].clear
    for row in range(SIDE):
        out.markable[row] = fraction(size(markable & ROWS[row]), SIDE)
    per_half = 1 / value_of(ALL_CELLS, setup)  # a full sheet scores every cell twice
    for place in range(setup.players):
        sheet = position.sheets[seat_after(seat, place, setup.players)]
        outlook = outlook_of(sheet, setup)
        out.score[place] = sheet.points * per_half / 2
        out.ceiling[place] = outlook.ceiling * per_half / 2
        out.one_short[place] = min(1.0, outlook.one_short * per_half)
        out.two_short[place] = min(1.0, outlook.two_short * per_half)
        out.unlocked[place] = min(1.0, outlook.unlocked * per_half)
        out.filled[place] = fraction(CELLS - size(sheet.clear), CELLS)
        out.closed[place] = fraction(closed_columns(sheet.clear), 2)
        out.to_close[place] = fraction(cells_to_close(sheet.clear), 2 * SIDE)
        for row in range(SIDE):
            out.clear_in_row[place, row] = fraction(size(sheet.clear & ROWS[row]), SIDE)


def encoders(options: PenkOptions) -> dict[str, Encoding]:
    return {"features": Encoding(0, Features, _features), "raw": Encoding(0, Raw, _raw)}
