"""Penk!: Penks, the last round, scoring and the options."""

import numpy as np
import pytest

from gamenight.envs import load_game
from gamenight.envs.support.errors import GamenightError
from tests.envs.penk.penk_scenes import after, choices, roll, sheet, take_turns

CLEAR = "....."


def test_a_penk_in_a_row_crosses_out_everyone_elses_clear_cells_there():
    state = after("mark 1x1 1x2 1x3; mark 1x2; mark 2x1", players=3)
    assert sheet(state, 1)[0] == ".o..."
    take_turns(state, "mark 1x4 1x5")
    assert sheet(state, 0) == ["ooooo", *[CLEAR] * 4]
    assert sheet(state, 1) == ["xoxxx", *[CLEAR] * 4]
    assert sheet(state, 2) == ["xxxxx", "o....", *[CLEAR] * 3]
    assert choices(roll(state, "1 2 3 4 5 5"), "mark") == ["mark 2x5"]


def test_a_penk_in_a_column_crosses_it_out_for_the_others():
    state = after("mark 1x2 5x2; mark 3x2", "mark 2x2 4x2; mark 1x1", "mark 3x2")
    assert sheet(state, 1) == ["ox...", ".x...", ".o...", ".x...", ".x..."]


def test_one_mark_can_make_two_penks():
    state = after("mark 1x2 5x1; mark 2x2", "mark 2x1 4x1; mark 2x3", "mark 1x3 1x4 3x1; mark 2x4")
    take_turns(state, "mark 1x1 1x5")
    assert sheet(state, 1) == ["xxxxx", "xooo.", "x....", "x....", "x...."]


def test_striking_blocks_nobody():
    state = after("mark 1x2 5x2; mark 1x1", "mark 2x2 4x2; mark 2x1", "strike 2")
    assert sheet(state, 1) == ["o....", "o....", *[CLEAR] * 3]


def test_a_line_with_a_crossed_cell_is_no_penk():
    state = after("strike 5; mark 2x1", "mark 1x1 1x2 1x3; mark 2x2", "mark 1x4")
    assert sheet(state, 0)[0] == "oooox"
    assert sheet(state, 1)[0] == CLEAR


def test_two_closed_columns_start_the_last_round_which_ends_with_the_last_seat():
    state = after("mark 1x1; strike 1; strike 5", "mark 1x2; strike 2", players=3)
    assert "Seat 2 is rolling. This is the last round." in state.view(0).text
    assert take_turns(state, "mark 1x1").is_terminal


def test_the_game_ends_at_once_if_the_last_seat_closes_them():
    assert after("mark 1x1; strike 1", "mark 1x2; strike 2").is_terminal


def test_one_closed_column_on_each_sheet_ends_nothing():
    assert not after("strike 1; strike 2", "mark 1x2; mark 1x1").is_terminal


def test_closed_rows_end_nothing():
    state = after(
        "mark 1x1 1x2 1x3; mark 3x1", "mark 1x4 1x5 2x1; mark 3x2", "mark 2x2 2x3; mark 3x3", "mark 2x4 2x5"
    )
    assert sheet(state, 1)[:2] == ["xxxxx", "xxxxx"]
    assert not take_turns(state, "mark 3x4").is_terminal


def test_a_penk_that_closes_another_players_second_column_ends_the_game():
    state = after("strike 1; mark 1x2 5x2", "mark 1x3; mark 2x2 4x2", "mark 1x4; mark 3x2")
    assert sheet(state, 0) == ["xxoo.", *["xx..."] * 4]
    assert state.is_terminal


@pytest.mark.parametrize("players", [2, 3])
def test_a_player_with_no_clear_cell_is_skipped_without_rolling(players):
    first = [f"mark {cell}" for cell in ("5x1", "5x2", "5x3", "5x4", "1x1", "1x2", "1x3", "1x4", "2x1")]
    second = ["strike 5", *(f"mark {low}x{face} {low + 2}x{face}" for face in "1234" for low in (1, 2))]
    state = after(players=players)
    for stops in zip(first, second, first, strict=True):
        take_turns(state, *stops[:players])
    take_turns(state, "mark 5x5")
    assert sheet(state, 1) == [*["oooox"] * 4, "xxxxx"]
    if players == 3:
        assert roll(state, "333333").player == 2
        state.apply("mark 3x3")
    assert state.is_terminal


def test_a_line_scores_its_marked_cells_from_the_third_mark_on():
    state = after("mark 4x1; mark 1x3 5x3", "mark 4x2; mark 2x1")
    assert state.scores() == [0, 0]
    assert take_turns(state, "mark 4x4; mark 3x3").scores() == [5 + 5 + 5, 1 + 3 + 8]
    assert take_turns(state, "mark 4x5; mark 2x3").scores() == [4 * 5, 1 + 2 + 3 + 8]


def test_a_cell_counts_in_its_row_and_in_its_column():
    state = after("mark 1x4 2x4 3x4; mark 1x1", "mark 3x1 3x2")
    assert state.scores() == [(1 + 2 + 3) + (3 + 3 + 3), 0]


def test_the_highest_score_wins_whoever_ended_the_game():
    state = after("strike 1; mark 1x1 1x2 1x3", "strike 2; mark 2x1")
    assert (state.scores(), state.payoffs()) == ([0, 3], [-1, 1])


def test_equal_top_scores_share_the_win():
    state = after("mark 1x1 1x2 1x3; mark 1x3 1x4 1x5; strike 1", "mark 2x1; mark 2x2; strike 2", players=3)
    assert (state.scores(), state.payoffs()) == ([3, 3, 0], [0.25, 0.25, -0.5])


def test_the_longest_game_fills_one_cell_a_turn_and_just_meets_the_bound():
    marks = [f"mark {count}x{face}" for count in "12345" for face in "12345" if count != face]
    state, decisions = after(), 0
    for stop in [*marks, "strike 1", "strike 2"]:
        for _ in range(2):
            for _ in range(2):
                roll(state, "JJJJJJ").apply("keep none")
            take_turns(state, stop)
            decisions += 3
    assert state.is_terminal
    assert decisions == state.game.max_decisions


def test_row_values_change_the_scores_but_not_the_spaces():
    state = after("mark 1x4 2x4 3x4; mark 1x1", "mark 3x1 3x2", row_values=[99, 98, 97, 1, 1])
    assert state.scores() == [(99 + 98 + 97) + 3 * 97, 0]
    assert state.game.encoder().size == load_game("penk").encoder().size


@pytest.mark.parametrize(
    "values", ["2,3,4,6,9", "[2, 3, 4, 6, 9]", (2, 3, 4, 6, 9), np.array([2, 3, 4, 6, 9])]
)
def test_row_values_are_read_as_people_write_them(values):
    assert load_game("penk", row_values=values).options["row_values"] == [2, 3, 4, 6, 9]


@pytest.mark.parametrize(
    "values",
    [
        [1, 2, 3],
        [1] * 6,
        [0, 2, 3, 5, 8],
        [1, 2, 3, 5, 100],
        [1, 2, 3, 5, 8.5],
        [True] * 5,
        {1, 2, 3, 5, 8},
        "a",
        8,
    ],
)
def test_other_row_values_are_refused(values):
    with pytest.raises(
        GamenightError, match="row_values must be a list of 5 whole numbers from 1 to 99, not"
    ):
        load_game("penk", row_values=values)


@pytest.mark.parametrize("players", [1, 5])
def test_two_to_four_may_play(players):
    with pytest.raises(GamenightError, match="from 2 to 4"):
        load_game("penk", players=players)
