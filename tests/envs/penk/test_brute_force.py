"""Penk! against a referee written straight from the rulebook, which hands out the dice one by one."""

import random
from functools import cache
from itertools import combinations, product

import pytest

from tests.envs.penk.penk_scenes import ROLLS, after, cells_of, roll
from tests.scenes import offered

ONE_TO_FIVE = range(1, 6)
COLUMNS = [{(count, face) for count in ONE_TO_FIVE} for face in ONE_TO_FIVE]
LINES = COLUMNS + [{(count, face) for face in ONE_TO_FIVE} for count in ONE_TO_FIVE]


def parts(dice):
    return [part for size in range(6) for part in combinations(range(len(dice)), size)]


@cache
def markings(dice):
    """Every set of cells that the dice can fill on an empty sheet, by its notation."""
    groups = []
    for part in parts(dice):
        numbers = [dice[die] for die in part if dice[die] != "J"]
        if len(set(numbers)) == 1 and len(part) - len(numbers) <= 1:
            groups.append(((len(part), int(numbers[0])), set(part)))
    found, chosen = set(), {(frozenset(), frozenset())}
    for _ in range(3):
        chosen = {
            (cells | {cell}, used | part)
            for (cells, used), (cell, part) in product(chosen, groups)
            if cell not in cells and not used & part
        }
        found |= {cells for cells, _ in chosen}
    return {"mark " + " ".join(f"{count}x{face}" for count, face in sorted(cells)): cells for cells in found}


@cache
def keeps(dice):
    return {"keep " + (" ".join(dice[die] for die in part) or "none") for part in parts(dice)}


class Referee:
    def __init__(self, players, values):
        self.values, self.turn = values, 0
        self.marked = [set() for _ in range(players)]
        self.clear = [set(product(ONE_TO_FIVE, ONE_TO_FIVE)) for _ in range(players)]

    def stops(self, dice):
        clear = self.clear[self.turn]
        marks = {mark for mark, cells in markings(dice).items() if cells <= clear}
        return marks or {f"strike {face}" for _, face in clear}

    def stop(self, move):
        if move.startswith("strike"):
            self.clear[self.turn] -= COLUMNS[int(move[-1]) - 1]
        else:
            self.marked[self.turn] |= set(cells_of(move))
            self.clear[self.turn] -= set(cells_of(move))
        for line, clear in product(LINES, self.clear):
            if line <= self.marked[self.turn]:
                clear -= line
        ending = any(sum(not clear & column for column in COLUMNS) >= 2 for clear in self.clear)
        later = [seat for seat, clear in enumerate(self.clear) if seat > self.turn and clear]
        self.turn = later[0] if later else None if ending else 0

    def scores(self):
        return [
            sum(self.values[count - 1] for line in LINES if len(line & own) >= 3 for count, _ in line & own)
            for own in self.marked
        ]


def refereed_turns(players, seed):
    """Plays a game, checking every turn, and yields the position before each turn's roll."""
    rng = random.Random(seed)
    values = [rng.randint(1, 99) for _ in range(5)]
    state, referee = after(players=players, row_values=values), Referee(players, values)
    while referee.turn is not None:
        yield state, referee
        # Loaded dice reach the hard rows, and so fuller sheets and more Penks.
        dice = tuple(sorted(rng.choices("12345J" + rng.choice("12345") * rng.choice([0, 6, 20]), k=6)))
        assert roll(state, dice).player == referee.turn
        move = rng.choice(sorted(referee.stops(dice)))
        state.apply(move)
        referee.stop(move)
        assert state.scores() == referee.scores()
    assert state.is_terminal


def test_the_known_counts_hold_on_an_empty_sheet():
    marks = {dice: [move for move in offered(roll(after(), dice)) if "mark" in move] for dice in ROLLS}
    assert len(marks) == 462
    assert len({mark for legal in marks.values() for mark in legal}) == 550
    assert max(map(len, marks.values())) == 80
    assert sum(map(len, marks.values())) == 13_480
    assert [dice for dice, legal in marks.items() if not legal] == [tuple("JJJJJJ")]


@pytest.mark.parametrize("players", [2, 3, 4])
def test_legal_actions_equal_the_brute_force_on_all_rolls_over_part_filled_sheets(players):
    notation, sheets = {}, set()
    for state, referee in refereed_turns(players, seed=players):
        sheets.add(frozenset(referee.clear[referee.turn]))
        for dice in ROLLS:
            rolled = state.clone()
            for die in dice:
                rolled.apply("12345J".index(die))
            legal = rolled.legal_actions()
            notation |= {action: rolled.describe(action) for action in legal if action not in notation}
            assert sorted(map(notation.get, legal)) == sorted(keeps(dice) | referee.stops(dice))
    assert len(sheets) >= 15


@pytest.mark.bounds
@pytest.mark.parametrize("players", [2, 3, 4])
def test_whole_games_agree_with_the_referee(players):
    with_penks = 0
    for seed in range(40):
        *_, (_, referee) = refereed_turns(players, seed)
        with_penks += any(line <= marked for line, marked in product(LINES, referee.marked))
    assert with_penks >= 20
