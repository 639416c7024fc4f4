"""Finding each pen's best cell on every sheet, then playing out the draft of the pens on the table."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gamenight.agents.baseline import Rate
from gamenight.envs.core.bits import has, size
from gamenight.envs.core.fields import Floats, Ints, Records, dtype_of
from gamenight.envs.core.jit import compiled
from gamenight.envs.core.seats import seat_after
from gamenight.envs.core.streams import Stream
from gamenight.envs.pick_a_pen.position import (
    MAX_PLAYERS,
    PENS,
    SCORING_CHOICES,
    Position,
    Setup,
    Sheet,
    cells,
    split_take,
    takes,
)
from gamenight.envs.pick_a_pen.rules import pens_left
from gamenight.envs.pick_a_pen.sheets import score_through, write

_SHEET = dtype_of(Sheet)


@compiled
def _draft(gains: Floats, on_table: int, picks: int, players: int) -> Floats:
    """For each set of pens left: what each seat, counted from the mover, then gains over the others."""
    totals = np.zeros((1 << PENS, MAX_PLAYERS))
    for left in range(1, 1 << PENS):
        taken = size(on_table) - size(left)
        if left & ~on_table or taken >= picks:
            continue
        place, best = taken % players, -np.inf
        for pen in range(PENS):
            if has(left, pen) and gains[place, pen] + totals[left ^ 1 << pen, place] > best:
                best = gains[place, pen] + totals[left ^ 1 << pen, place]
                for seat in range(players):
                    share = 1.0 if seat == place else -1 / (players - 1)
                    totals[left, seat] = totals[left ^ 1 << pen, seat] + share * gains[place, pen]
    return totals


def drafter(appraise: Callable[[Sheet, Setup, Any], float]) -> Rate:
    """A player that goes by `appraise(sheet, setup, tables)`, an estimate of a sheet's final score."""

    @compiled
    def after_scoring(
        sheet: Sheet, setup: Setup, row: int, column: int, lines: int, tables: Any, trial: Records
    ) -> float:
        trial[1] = sheet
        score_through(trial[1], setup, row, column, lines)
        return appraise(trial[1], setup, tables)

    @compiled
    def after_writing(
        sheet: Sheet, setup: Setup, row: int, column: int, number: int, pen: int, tables: Any, trial: Records
    ) -> float:
        trial[0] = sheet
        scorable = write(trial[0], setup, row, column, number, pen)
        best = appraise(trial[0], setup, tables)
        for lines in range(1, SCORING_CHOICES):
            if lines & scorable == lines:
                best = max(best, after_scoring(trial[0], setup, row, column, lines, tables, trial))
        return best

    @compiled
    def best_cell(sheet: Sheet, setup: Setup, number: int, pen: int, tables: Any, trial: Records) -> float:
        best = -np.inf
        for row in range(setup.rows):
            for column in range(setup.columns):
                if sheet.number[row, column] == 0:
                    best = max(best, after_writing(sheet, setup, row, column, number, pen, tables, trial))
        return best

    @compiled
    def rate(
        position: Position, setup: Setup, actions: Ints, worth: Floats, tables: Any, stream: Stream
    ) -> None:
        own, trial = position.sheets[position.turn], np.empty(2, _SHEET)
        if position.scorable:
            for index in range(len(actions)):
                lines = actions[index] - takes(setup)
                worth[index] = after_scoring(own, setup, position.row, position.column, lines, tables, trial)
            return
        gains, on_table = np.full((MAX_PLAYERS, PENS), -np.inf), 0
        for index in range(len(actions)):
            pen, row, column = split_take(setup, actions[index])
            worth[index] = after_writing(own, setup, row, column, position.pens[pen], pen, tables, trial)
            gains[0, pen] = max(gains[0, pen], worth[index])
            on_table |= 1 << pen
        picks = min(pens_left(position), (cells(setup) - own.filled) * setup.players - position.turn)
        for place in range(1, min(picks, setup.players)):
            sheet = position.sheets[seat_after(position.turn, place, setup.players)]
            for pen in range(PENS):
                if has(on_table, pen):
                    gains[place, pen] = best_cell(sheet, setup, position.pens[pen], pen, tables, trial)
        # Whatever order the pens go in, each seat takes as many, so a sheet's worth serves as a pen's gain.
        totals = _draft(gains, on_table, picks, setup.players)
        for index in range(len(actions)):
            worth[index] += totals[on_table ^ 1 << split_take(setup, actions[index])[0], 0]

    return rate
