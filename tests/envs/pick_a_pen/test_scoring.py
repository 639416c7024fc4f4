"""The rulebook's pictures are not reproduced: these sheets are built to give its examples' arithmetic."""

from itertools import groupby

import numpy as np
import pytest

from gamenight.envs import load_game
from gamenight.envs.contract import CHECKS
from gamenight.envs.contract.playing import play_on
from tests.envs.pick_a_pen.sheet_scenes import boxes, fill, whole_sheet
from tests.scenes import offered, scene


@pytest.mark.parametrize(("cell", "score"), [("r1c2", 4), ("r3c1", 2), ("r3c2", 2 + 4 + 4)])
def test_level_1_harry_places_a_red_4_where_its_lines_have_neither_red_nor_4(cell, score):
    assert fill("R2 r1c3", "B4 r2c1", f"R4 {cell}").scores()[0] == score


def test_level_1_rosa_scores_43_and_53_with_the_bonus():
    # Only the two fours of the last row clash.
    sheet = ("R1 O2 G3 B4", "O3 G1 B5 P6", "G2 B3 P1 R5", "B4 P5 R4 O2")
    assert boxes(whole_sheet(*sheet)) == ["10", "15", "11", "7"]
    assert whole_sheet(*sheet).scores()[0] == 43
    assert whole_sheet(*sheet, bonus=True).scores()[0] == 53


def test_level_1_a_crossed_cell_still_clashes():
    assert fill("R4 r1c1", "B4 r1c2").scores()[0] == 0
    assert fill("R4 r1c1", "B4 r1c2", "R6 r3c1").scores()[0] == 0
    assert fill("R4 r1c1", "B4 r1c2", "G6 r3c1").scores()[0] == 6


def test_level_1_one_number_can_cross_several_cells():
    assert fill("R1 r1c1", "B4 r1c2", "G4 r2c3", "O5 r4c4", "R4 r1c3").scores()[0] == 5


def test_level_1_the_bonus_needs_a_point_in_every_row_but_not_in_every_column():
    assert whole_sheet("R1 O1", "G3 B4", bonus=True).scores()[0] == 7
    assert whole_sheet("R1 O2", "G1 B4", bonus=True).scores()[0] == 6 + 10


def test_the_optional_bonus_waits_for_the_end():
    assert fill("R1 r1c1", "O2 r2c1", rows=2, bonus=True).scores()[0] == 3


def test_level_2_joey_scores_a_column_for_5_and_loses_the_row():
    state = fill("B1 r1c2", "R4 r3c5", "G6 r2c2", "B4 r3c2 column", level=2)
    assert boxes(state) == [" ", " ", "x", " ", " ", "5", " ", " ", " "]
    assert "Ticked: blue" in state.view(0).text


def test_level_2_asks_only_about_lines_that_may_be_scored():
    roll = "pen red 1; pen orange 1; pen green 1; pen blue 2; pen purple 2"
    state = scene("pick_a_pen", roll, "take red r1c1", level=2)
    assert offered(state) == ["score none", "score row", "score column", "score both"]
    state = scene("pick_a_pen", roll, "take red r1c1; score none; take blue r1c1; score both", level=2)
    state.apply("take orange r1c2")
    assert offered(state) == ["score none", "score column"]
    state.apply("score column")
    state.apply("take purple r2c2")
    state.apply("score none")
    state.apply("take green r2c2")
    assert offered(state) == ["score none", "score row"]


def test_level_2_a_full_line_is_scored_at_once_in_the_last_colour():
    assert boxes(fill("R6 r1c1", "G2 r2c1", "R5 r3c1", "G1 r4c1", level=2))[4] == "3"


def test_level_2_a_repeat_in_the_last_cell_crosses_the_box_instead():
    assert boxes(fill("R6 r1c1", "G2 r2c1", "R5 r3c1", "R2 r4c1", level=2))[4] == "x"


def test_level_2_a_written_score_never_changes():
    assert boxes(fill("R6 r1c1 row", "G6 r1c2", "R5 r1c3", level=2))[0] == "6"


def test_level_2_five_ticked_colours_are_worth_20_at_once_without_the_bonus_option():
    writes = ["R1 r1c1 column", "O2 r1c2 column", "G3 r2c3 column", "B4 r2c4 column"]
    assert fill(*writes, "B5 r3c5 column", level=2).scores()[0] == 15
    assert fill(*writes, "P5 r3c5 column", level=2).scores()[0] == 15 + 20


def test_level_2_the_bonus_needs_a_point_in_every_box():
    writes = ["R1 r1c1", "O2 r1c2", "G3 r2c1"]
    small = {"level": 2, "rows": 2, "columns": 2, "bonus": True}
    assert fill(*writes, "B4 r2c2", **small).scores()[0] == 2 + 3 + 4 + 4 + 10
    assert fill(*writes, "B2 r2c2", **small).scores()[0] == 2 + 3 + 2


def test_level_3_christa_scores_48():
    sheet = ("B6 B6 B2 B1 B3", "O5 O2 O2 B1 R3", "G1 G1 G1 R6 R3", "O4 O4 P5 P5 P5", "R2 G3 O3 O4 G6")
    state = whole_sheet(*sheet, level=3)
    # Row 1 has two sixes and five blues; column 3 two twos but no colour run; column 4 two blue ones.
    assert boxes(state) == ["10", "6", "9", "9", "4", "0", "0", "0", "4", "6"]
    assert state.scores()[0] == 48


def test_level_3_the_runs_need_not_overlap_and_only_the_longest_count():
    state = fill("R1 r1c1", "G1 r1c2", "B2 r1c3", "B3 r1c4", "B3 r1c5", level=3)
    assert boxes(state)[0] == "6"
    assert boxes(fill("R1 r1c1", "G1 r1c2", "B2 r1c4", "B3 r1c5", level=3))[0] == "4"


def test_level_3_an_empty_cell_breaks_a_run():
    assert fill("R1 r1c1", "G2 r5c5", "R1 r1c3", level=3).scores()[0] == 0


def test_level_3_one_scoreless_line_forfeits_the_bonus():
    rows = ["R1 R1 R1", "R1 R1 R1", "G2 G2 G2"]
    assert whole_sheet(*rows, level=3, bonus=True).scores()[0] == 3 * 9 + 3 * 4 + 20
    assert whole_sheet(*rows[1:], level=3, bonus=True).scores()[0] == 2 * 9


def recount(level, writes, rows, columns):
    """A sheet's score from its writes, by the rulebook's words and none of the game's code."""
    lines = [[(r, c) for c in range(columns)] for r in range(rows)]
    lines += [[(r, c) for r in range(rows)] for c in range(columns)]
    grid, box, ticked = {}, {}, set()
    for cell, number, colour, choice in writes:
        grid[cell] = (number, colour)
        for index, side in ((cell[0], "row"), (rows + cell[1], "column")):
            written = [grid[other] for other in lines[index] if other in grid]
            if index not in box and [n for n, _ in written].count(number) > 1:
                box[index] = 0
            elif index not in box and (len(written) == len(lines[index]) or choice in (side, "both")):
                box[index] = sum(n for n, c in written if c == colour)
                ticked.add(colour)
    if level == 2:
        return sum(box.values()) + 20 * (len(ticked) == 5) + 10 * all(box.values())
    if level == 3:
        runs = [
            [max(len(list(run)) for _, run in groupby(grid[c][k] for c in line)) for k in (0, 1)]
            for line in lines
        ]
        points = [a * b if min(a, b) > 1 else 0 for a, b in runs]
        return sum(points) + 20 * all(points)
    pairs = [(a, b) for line in lines for a in line for b in line if a != b]
    crossed = {a for a, b in pairs if grid[a][0] == grid[b][0] or grid[a][1] == grid[b][1]}
    points = [sum(grid[cell][0] for cell in line if cell not in crossed) for line in lines[:rows]]
    return sum(points) + 10 * all(points)


@pytest.mark.bounds
@pytest.mark.parametrize("level", [1, 2, 3])
@pytest.mark.parametrize(("rows", "columns"), [(2, 2), (2, 6), (4, 5), (6, 6)])
def test_random_sheets_score_as_an_independent_count_does(level, rows, columns):
    game = load_game("pick_a_pen", players=3, level=level, rows=rows, columns=columns, bonus=True)
    rng = np.random.default_rng(level)
    for _ in range(200 // (rows * columns)):
        *_, state = play_on(game.new_state(), rng)
        pens, writes = {}, []
        for verb, word, *rest in map(str.split, state.view(0).history):
            if verb == "pen":
                pens[word] = int(rest[0])
            elif verb == "take":
                writes.append([(int(rest[0][1]) - 1, int(rest[0][3]) - 1), pens[word], word, None])
            else:
                writes[-1][3] = word
        assert state.scores() == [recount(level, writes[seat::3], rows, columns) for seat in range(3)]


@pytest.mark.bounds
@pytest.mark.parametrize("level", [1, 2, 3])
@pytest.mark.slow
def test_bounds_hold_on_the_largest_sheet(level):
    game = load_game("pick_a_pen", players=4, level=level, rows=6, columns=6, bonus=True)
    CHECKS["bounds_hold_in_the_longest_games"](game)
