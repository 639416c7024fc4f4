"""Penk!: rolling, rerolling, marking and failing."""

import pytest

from gamenight.envs import IllegalMoveError
from tests.envs.penk.penk_scenes import after, choices, roll, sheet
from tests.scenes import offered, play


def test_seat_0_starts_by_rolling_six_fair_dice_one_at_a_time():
    state = after(players=3)
    for die in "51J332":
        assert offered(state) == ["die 1", "die 2", "die 3", "die 4", "die 5", "die J"]
        assert [odds for _, odds in state.chance_outcomes()] == [1 / 6] * 6
        roll(state, die)
    assert state.player == 0


def test_turns_go_round_the_table():
    state = after(players=3)
    for seat, stop in zip([0, 1, 2, 0], ["mark 1x1", "mark 1x1", "mark 1x1", "mark 1x2"], strict=True):
        assert roll(state, "112233").player == seat
        play(state, stop)


def test_any_dice_may_be_rerolled_but_at_least_one_and_equal_dice_are_interchangeable():
    state = roll(after(), "3 J 3 3 J 3")
    assert sorted(choices(state, "keep")) == sorted(
        "keep " + (" ".join("3" * threes + "J" * jollies) or "none")
        for threes in range(5)
        for jollies in range(3)
        if threes + jollies < 6
    )


def test_only_the_dice_not_kept_are_rolled_again():
    state = play(roll(after(), "1 2 3 3 5 J"), "keep 3 3 J")
    assert roll(state, "4 3").is_chance
    assert "Dice: 1 3 3 3 4 J. Rerolls left: 1." in roll(state, "1").view(0).text


def test_the_second_reroll_may_take_dice_kept_the_first_time_and_is_the_last():
    state = play(roll(after(), "1 1 1 1 2 3"), "keep 1 1 1 1")
    play(roll(state, "5 5"), "keep 5 5")
    roll(state, "5 5 5 5")
    assert offered(state) == choices(state, "mark")
    assert "mark 5x5" in offered(state)


def test_the_next_player_has_two_rerolls_again():
    state = play(roll(after(), "111111"), "keep 1 1 1 1 1; die 1; keep 1 1 1 1 1; die 1; mark 5x1")
    play(roll(state, "222222"), "keep 2 2 2 2 2; die 2; keep 2 2 2 2 2; die 2; mark 5x2")


def test_a_player_may_stop_after_any_roll_and_need_not_mark_as_many_cells_as_possible():
    state = play(roll(after(), "2 2 2 4 4 5"), "mark 1x4")
    play(roll(state, "2 2 2 4 4 5"), "keep 2 2 2 4 4; die 5; mark 1x5 2x4 3x2")
    assert sheet(state, 0) == ["...o.", ".....", ".....", ".....", "....."]
    assert sheet(state, 1) == ["....o", "...o.", ".o...", ".....", "....."]


def test_a_turn_marks_three_cells_at_most():
    state = roll(after(), "1 2 3 4 5 5")
    assert "mark 1x1 1x2 2x5" in offered(state)
    with pytest.raises(IllegalMoveError):
        play(state, "mark 1x1 1x2 1x3 1x4")


def test_several_cells_may_share_a_column_but_not_a_die():
    assert "mark 1x4 2x4 3x4" in offered(roll(after(), "4 4 4 4 4 4"))
    one_short = offered(roll(after(), "1 4 4 4 4 4"))
    assert "mark 2x4 3x4" in one_short
    assert "mark 1x4 2x4 3x4" not in one_short


def test_a_jolly_stands_for_any_face_but_never_alone_and_only_once_in_a_cell():
    state = roll(after(), "2 J J J J J")
    assert choices(state, "mark") == ["mark 1x2", "mark 2x2"]


def test_each_cell_may_have_a_jolly_of_its_own():
    assert "mark 2x1 2x3 2x5" in offered(roll(after(), "1 3 5 J J J"))
    assert "mark 2x1 2x3 2x5" not in offered(roll(after(), "1 3 4 5 J J"))


def test_jollies_are_shared_out_over_the_whole_set():
    # Giving 2x3 two real threes would leave 4x3 with two jollies.
    assert "mark 2x3 4x3" in offered(roll(after(), "3 3 3 3 J J"))
    # Giving 2x3 the jolly would leave 3x5 short.
    assert "mark 2x3 3x5" in offered(roll(after(), "1 3 3 5 5 J"))


def test_a_cell_is_marked_only_once():
    state = roll(after("mark 1x2; mark 1x5"), "2 2 J J J J")
    assert choices(state, "mark") == ["mark 2x2", "mark 3x2"]


def test_a_player_who_can_mark_may_not_strike():
    assert not choices(roll(after(), "1 J J J J J"), "strike")


def test_with_nothing_to_mark_a_player_may_reroll_or_strike_a_column_never_a_row():
    state = roll(after(), "J J J J J J")
    assert [move for move in offered(state) if "keep" not in move] == [f"strike {face}" for face in "12345"]
    assert "keep J" in offered(state)


def test_after_a_failed_last_roll_a_strike_is_forced_and_spares_the_marked_cells():
    state = roll(after("mark 1x3 2x3 3x3; mark 1x1"), "3 3 J J J J")
    play(state, "keep 3 J J J J; die 3; keep 3 J J J J; die 3")
    assert offered(state) == choices(state, "strike")
    play(state, "strike 3")
    assert sheet(state, 0) == ["..o..", "..o..", "..o..", "..x..", "..x.."]
    assert state.scores() == [6, 0]


def test_a_struck_column_can_be_neither_marked_nor_struck_again():
    state = roll(after("strike 4; mark 1x1"), "4 4 4 4 4 J")
    assert not choices(state, "mark")
    assert choices(state, "strike") == ["strike 1", "strike 2", "strike 3", "strike 5"]


def test_notation_is_in_one_order_and_any_letter_case():
    state = roll(after(), "5 5 5 j 2 1")
    assert {"keep 2 5 J", "keep none", "mark 1x2 3x5", "mark 1x1 1x2 4x5"} <= set(offered(state))
    assert state.describe("MARK 1X5  2x2") == "mark 1x5 2x2"
