"""The expert's estimate of a sheet's final score."""

from typing import NamedTuple

import numpy as np

from gamenight.envs.kit import Floats, compiled, has, size
from gamenight.envs.pick_a_pen.grid import cell_of, cells, empty_in, length
from gamenight.envs.pick_a_pen.options import PickAPenOptions
from gamenight.envs.pick_a_pen.position import FIRST_COLUMN, MAX_LINES, NUMBERS, PENS, Setup, Sheet
from gamenight.envs.pick_a_pen.sheets import (
    ALL_COLOURS,
    ALL_COLOURS_POINTS,
    FREE_SUM,
    barred,
    bonus_points,
    colour_sum,
    fitting_pens,
    live_in,
)

from . import outlooks
from .outlooks import Offers


class Tuning(NamedTuple):
    # Level 1
    clean_offers: Offers = Offers(1.66, 14.08, 0.22)
    harmless_offers: Offers = Offers(28.99, 1.58, 3.3)
    narrowing: float = 0.98  # of a cell's room, for each empty neighbour
    cell_points: float = 0.34  # a clean cell's, besides those in proportion to its mean free number
    number_weight: float = 0.51
    loss_weight: float = 0.52  # of the mean live number in a cell's lines, if it must clash
    # Level 2
    row_offers: Offers = Offers(5.52, 0.79, 1.9)
    column_offers: Offers = Offers(8.51, 1.01, 1.53)
    tick_failure: float = 0.76  # for each open line to spare
    led_failure: float = 0.75  # the same for a colour that leads an open line, as a share of it
    second_colour: float = 0.1
    # Level 3
    number_offers: Offers = Offers(2.35, 1.68)
    colour_offers: Offers = Offers(2.19, 1.49)
    freedom: float = 0.05
    row_weight: float = 1.08  # against a column's, on what is not yet scored


_TUNED = Tuning()


class Tables(NamedTuple):
    """Three axes each, whatever the level, so that one compiled expert serves all three."""

    first: Floats
    second: Floats
    tuning: Tuning


def tables_for(options: PickAPenOptions, tuning: Tuning = _TUNED) -> Tables:
    count, lengths = options.rows * options.columns, (options.columns, options.rows)
    if options.level == 1:
        first, second = (
            outlooks.misses(count, o, tuning.narrowing) for o in (tuning.clean_offers, tuning.harmless_offers)
        )
    elif options.level == 2:
        offers = (tuning.row_offers, tuning.column_offers)[:: 1 if options.columns >= options.rows else -1]
        first, second = (outlooks.open_lines(count, *side) for side in zip(lengths, offers, strict=True))
    else:
        first, second = (_runs_table(side, tuning) for side in lengths)
    return Tables(first, second, tuning)


def _runs_table(cells_in_line: int, tuning: Tuning) -> Floats:
    """By [numbers or colours, the line's cells as digits, an empty or a full sheet]."""
    table = np.zeros((2, (NUMBERS + 1) ** cells_in_line, 2))
    for kind, (symbols, offers) in enumerate([(NUMBERS, tuning.number_offers), (PENS, tuning.colour_offers)]):
        for stage in range(2):
            expected = outlooks.runs(cells_in_line, symbols, offers[stage], tuning.freedom)
            table[kind, : len(expected), stage] = expected
    return table


@compiled
def _level_1(sheet: Sheet, setup: Setup, tables: Tables) -> float:
    tuning, empty, expected = tables.tuning, cells(setup) - sheet.filled, 0.0
    for row in range(setup.rows):
        across = live_in(sheet, setup, row)
        for column in range(setup.columns):
            if sheet.number[row, column] == 0:
                down = live_in(sheet, setup, FIRST_COLUMN + column)
                numbers, colours = barred(sheet, row, column)
                neighbours = empty_in(sheet, setup, row) + empty_in(sheet, setup, FIRST_COLUMN + column) - 2
                clean = 1 - tables.first[empty, neighbours, fitting_pens(numbers, colours)]
                mean_number = FREE_SUM[numbers] / max(1, NUMBERS - size(numbers))
                harmless = fitting_pens(across[0] | down[0], across[1] | down[1])
                at_stake = (across[2] + down[2]) / max(1, across[3] + down[3])
                expected += clean * (tuning.cell_points + tuning.number_weight * mean_number)
                expected -= tables.second[empty, neighbours, harmless] * tuning.loss_weight * at_stake
    return expected


@compiled
def _level_2(sheet: Sheet, setup: Setup, tables: Tables) -> float:
    tuning, empty, expected = tables.tuning, cells(setup) - sheet.filled, 0.0
    still_open = led = 0
    for line in range(MAX_LINES):
        if length(setup, line) and not sheet.closed[line]:
            best = second = leader = 0
            for colour in range(PENS):
                if has(sheet.colours_in[line], colour):
                    points = colour_sum(sheet, setup, line, colour)
                    leader = 1 << colour if points > best else leader
                    best, second = max(best, points), max(second, min(best, points))
            table = tables.first if line < FIRST_COLUMN else tables.second
            expected += table[empty, sheet.numbers_in[line], best] + tuning.second_colour * second
            still_open += 1
            led |= leader
    missing = ALL_COLOURS & ~sheet.ticked
    spare = min(still_open, 2 * empty) - size(missing)
    if spare >= 0:
        failure = tuning.tick_failure ** (spare + 1)
        chance = (1 - failure) ** size(missing & ~led) * (1 - failure * tuning.led_failure) ** size(
            missing & led
        )
        expected += ALL_COLOURS_POINTS * chance
    return expected


@compiled
def _level_3(sheet: Sheet, setup: Setup, tables: Tables) -> float:
    late, expected = sheet.filled / cells(setup), 0.0
    for line in range(MAX_LINES):
        if empty_in(sheet, setup, line):
            numbers = colours = 0
            for index in range(length(setup, line)):
                row, column = cell_of(line, index)
                numbers = numbers * (NUMBERS + 1) + sheet.number[row, column]
                colours = colours * (PENS + 1) + (sheet.number[row, column] != 0) + sheet.colour[row, column]
            table = tables.first if line < FIRST_COLUMN else tables.second
            number_run = (1 - late) * table[0, numbers, 0] + late * table[0, numbers, 1]
            colour_run = (1 - late) * table[1, colours, 0] + late * table[1, colours, 1]
            weight = tables.tuning.row_weight if line < FIRST_COLUMN else 1.0
            expected += weight * (number_run * colour_run - sheet.box[line])
    return expected


@compiled
def _bonus_chance(sheet: Sheet, setup: Setup) -> float:
    chance = 1.0
    for line in range(FIRST_COLUMN if setup.level == 1 else MAX_LINES):
        if length(setup, line) and not sheet.box[line]:
            chance *= 0.0 if sheet.closed[line] else 1 - 0.4 ** empty_in(sheet, setup, line)
    return chance


@compiled
def appraise(sheet: Sheet, setup: Setup, tables: Tables) -> float:
    if setup.level == 1:
        to_come = _level_1(sheet, setup, tables)
    else:
        to_come = _level_2(sheet, setup, tables) if setup.level == 2 else _level_3(sheet, setup, tables)
    return (
        sheet.points + to_come + (bonus_points(setup) * _bonus_chance(sheet, setup) if setup.bonus else 0.0)
    )
