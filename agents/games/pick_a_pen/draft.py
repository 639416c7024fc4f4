"""Finding each pen's best cell on every sheet, then playing out the draft of the pens on the table."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gamenight.envs.kit import Floats, Ints, Records, compiled, dtype_of, has, seat_after, size
from gamenight.envs.pick_a_pen.draft import picks_left
from gamenight.envs.pick_a_pen.grid import SCORING_CHOICES, split_take, takes
from gamenight.envs.pick_a_pen.position import MAX_PLAYERS, PENS, Position, Setup, Sheet
from gamenight.envs.pick_a_pen.sheets import score_through, write

_SHEET = dtype_of(Sheet)
_BEHIND = 0.01  # points by which a move that was not followed up stays behind those that were

Plan = Callable[[Position, Setup, Ints, Floats, Any, int], None]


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


@compiled
def _best_without(action_values: Floats, second_thoughts: Floats) -> int:
    best = -1
    for index in range(len(action_values)):
        if np.isnan(second_thoughts[index]) and (best < 0 or action_values[index] > action_values[best]):
            best = index
    return best


def drafter(appraise: Callable[[Sheet, Setup, Any], float]) -> Plan:
    """A player that goes by `appraise(sheet, setup, tables)`, an estimate of a sheet's final score.

    It takes each pen's gain to be what it is now. Only for its `breadth` best moves does it ask how the
    pens that it may yet get would fit the sheet that the move leaves.
    """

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
    ) -> tuple[float, int]:
        """The sheet's value, and the lines that are best scored by choice."""
        trial[0] = sheet
        scorable = write(trial[0], setup, row, column, number, pen)
        best, chosen = appraise(trial[0], setup, tables), 0
        for lines in range(1, SCORING_CHOICES):
            if lines & scorable == lines:
                value = after_scoring(trial[0], setup, row, column, lines, tables, trial)
                if value > best:
                    best, chosen = value, lines
        return best, chosen

    @compiled
    def best_cell(sheet: Sheet, setup: Setup, number: int, pen: int, tables: Any, trial: Records) -> float:
        best = -np.inf
        for row in range(setup.rows):
            for column in range(setup.columns):
                if sheet.number[row, column] == 0:
                    best = max(best, after_writing(sheet, setup, row, column, number, pen, tables, trial)[0])
        return best

    @compiled
    def follow_up(
        position: Position, setup: Setup, action: int, gains: Floats, picks: int, tables: Any, trial: Records
    ) -> float:
        """A move's value, with the mover's gains found anew on the sheet that it leaves."""
        pen, row, column = split_take(setup, action)
        own, on_table = position.sheets[position.turn], 1 << pen
        value, lines = after_writing(own, setup, row, column, position.pens[pen], pen, tables, trial)
        trial[2] = trial[0]
        if lines:
            score_through(trial[2], setup, row, column, lines)
        for other in range(PENS):
            if other != pen and position.pens[other]:
                on_table |= 1 << other
                gains[0, other] = (
                    best_cell(trial[2], setup, position.pens[other], other, tables, trial) - value
                )
        return float(value + _draft(gains, on_table, picks, setup.players)[on_table ^ 1 << pen, 0])

    @compiled
    def plan(
        position: Position, setup: Setup, actions: Ints, action_values: Floats, tables: Any, breadth: int
    ) -> None:
        own, trial = position.sheets[position.turn], np.empty(3, _SHEET)
        if position.scorable:
            for index in range(len(actions)):
                lines = actions[index] - takes(setup)
                action_values[index] = after_scoring(
                    own, setup, position.row, position.column, lines, tables, trial
                )
            return
        gains, on_table = np.full((MAX_PLAYERS, PENS), -np.inf), 0
        for index in range(len(actions)):
            pen, row, column = split_take(setup, actions[index])
            action_values[index] = after_writing(
                own, setup, row, column, position.pens[pen], pen, tables, trial
            )[0]
            gains[0, pen] = max(gains[0, pen], action_values[index])
            on_table |= 1 << pen
        picks = picks_left(position, setup)
        for place in range(1, min(picks, setup.players)):
            sheet = position.sheets[seat_after(position.turn, place, setup.players)]
            for pen in range(PENS):
                if has(on_table, pen):
                    gains[place, pen] = best_cell(sheet, setup, position.pens[pen], pen, tables, trial)
        # Whatever order the pens go in, each seat takes as many, so a sheet's value serves as a pen's gain.
        totals = _draft(gains, on_table, picks, setup.players)
        for index in range(len(actions)):
            action_values[index] += totals[on_table ^ 1 << split_take(setup, actions[index])[0], 0]
        if breadth and picks > setup.players:
            second_thoughts, least, change = np.full(len(actions), np.nan), np.inf, np.inf
            for _ in range(min(breadth, len(actions))):
                best = _best_without(action_values, second_thoughts)
                second_thoughts[best] = follow_up(position, setup, actions[best], gains, picks, tables, trial)
                least = min(least, second_thoughts[best])
                change = least - action_values[best] - _BEHIND
            for index in range(len(actions)):
                thought = second_thoughts[index]
                action_values[index] = action_values[index] + change if np.isnan(thought) else thought

    return plan
