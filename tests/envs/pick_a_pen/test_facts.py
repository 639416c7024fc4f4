"""The facts that a learned value reads, and level 3's tables of lines."""

from itertools import groupby, product

import numpy as np
import pytest

from gamenight.envs import load_game
from gamenight.envs.compiler.jit import kernel
from gamenight.envs.contract import CHECKS
from gamenight.envs.pick_a_pen.facts.shapes import BASE, line_tables


def longest(cells):
    return max((len(list(run)) for cell, run in groupby(cells) if cell), default=1)


def points(numbers, colours):
    runs = longest(numbers), longest(colours)
    return runs[0] * runs[1] * (min(runs) >= 2)


def test_a_cells_stake_is_what_its_best_number_would_gain():
    first, rank, wanted, _, stakes = line_tables(4)
    seen = set()
    for line in product([(0, 0), *product((1, 2, 6), (1, 5))], repeat=4):
        numbers, colours = zip(*line, strict=True)
        codes = [int(np.polyval(cells, BASE)) for cells in (numbers, colours)]
        for place in (place for place in range(4) if not numbers[place]):
            tried = {number: (*numbers[:place], number, *numbers[place + 1 :]) for number in range(1, 7)}
            gain = max(points(one, colours) for one in tried.values()) - points(numbers, colours)
            stake = stakes[first[codes[0]] + rank[codes[1]]] >> 6 * place & 7
            seen.add(stake)
            assert (stake > 2) == (gain > 0)
            if gain:
                assert stake == 2 + min(3, gain // 2)
                assert (
                    points(tried[wanted[codes[0]] >> 3 * place & 7], colours)
                    == points(numbers, colours) + gain
                )
    assert seen == set(range(6))


@pytest.mark.bounds
@pytest.mark.parametrize("level", [1, 2, 3])
def test_facts_name_no_colour_and_no_place(level):
    game = load_game("pick_a_pen", level=level)
    facts = game.facts
    describe = facts.describe

    @kernel
    def describe_into(position, setup, ids, amounts):
        describe(position[0], setup[0], ids, amounts)

    def described(takes):
        state = game.new_state()
        for pen, number, row, column in takes:
            state.position["pens"], state.position["player"] = number, state.position["turn"]
            state.apply((pen * game.settings.rows + row) * game.settings.columns + column)
            if state.position["scorable"]:
                state.apply(state.legal_actions()[0])
        ids, amounts = np.zeros((2, facts.slots), np.int32), np.ones((2, facts.slots), np.float32)
        describe_into(state.position, game.setup, ids, amounts)
        return [sorted(row) for row in ids.tolist()]

    takes = [(0, 3, 0, 0), (1, 2, 1, 1), (0, 4, 0, 1), (2, 2, 1, 2), (3, 4, 1, 1), (1, 6, 3, 0)]
    flipped = [(4 - pen, number, game.settings.rows - 1 - row, column) for pen, number, row, column in takes]
    assert described(takes) == described(flipped) != described([*takes[:-1], (1, 2, 1, 0)])


@pytest.mark.slow
@pytest.mark.parametrize(("level", "rows", "columns"), [(1, 6, 6), (2, 6, 6), (3, 6, 2)])
def test_facts_fit_the_largest_sheets_and_the_bonus(level, rows, columns):
    game = load_game("pick_a_pen", level=level, rows=rows, columns=columns, players=4, bonus=True)
    CHECKS["facts_are_in_range_and_alike_by_either_route"](game)
