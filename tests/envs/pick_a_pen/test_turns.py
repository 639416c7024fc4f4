import pytest

from gamenight.envs import GamenightError, IllegalMoveError, load_game
from tests.scenes import offered, play, scene

ROLL = "pen red 1; pen orange 2; pen green 3; pen blue 4; pen purple 5"


def test_pens_are_rolled_one_at_a_time_in_colour_order():
    state = scene("pick_a_pen", "pen red 3")
    assert offered(state) == [f"pen orange {number}" for number in range(1, 7)]
    assert [probability for _, probability in state.chance_outcomes()] == [1 / 6] * 6


def test_seat_0_starts_and_may_put_any_pen_in_any_cell():
    state = scene("pick_a_pen", ROLL)
    assert state.player == 0
    assert len(state.legal_actions()) == 5 * 16


def test_a_taken_pen_and_a_filled_cell_are_gone():
    state = scene("pick_a_pen", ROLL, "take red r1c1; take blue r1c1")
    assert len(offered(state)) == 3 * 15
    for move in ("take red r2c2", "take blue r2c2", "take green r1c1"):
        with pytest.raises(IllegalMoveError):
            state.apply(move)


@pytest.mark.parametrize(("players", "roller"), [(2, 1), (3, 2), (4, 1)])
def test_an_empty_table_is_refilled_by_the_seat_to_move(players, roller):
    state = scene("pick_a_pen", ROLL, players=players)
    for pick in range(5):
        assert state.player == pick % players
        state.apply(state.legal_actions()[0])
    assert state.is_chance
    assert play(state, ROLL).player == roller


def short_game(last_pen):
    state = scene("pick_a_pen", ROLL, rows=2, columns=2)
    play(state, "take red r1c1; take orange r1c1; take green r1c2; take blue r1c2; take purple r2c1")
    play(state, f"pen red 1; pen orange 2; pen green {last_pen}; pen blue 4; pen purple 5")
    play(state, "take purple r2c1; take blue r2c2")
    assert not state.is_terminal
    return play(state, "take green r2c2")


def test_the_game_ends_with_the_last_sheet_and_leaves_pens_unused():
    state = short_game(last_pen=6)
    assert state.is_terminal
    assert state.scores() == [1 + 3 + 5 + 4, 2 + 4 + 5 + 6]
    assert state.payoffs() == [-1, 1]


def test_equal_top_scores_share_the_win():
    state = short_game(last_pen=2)
    assert state.scores() == [13, 13]
    assert state.payoffs() == [0, 0]


@pytest.mark.parametrize(("level", "size"), [(1, (4, 4)), (2, (4, 5)), (3, (5, 5))])
def test_each_level_has_its_sheet(level, size):
    options = load_game("pick_a_pen", level=level).options
    assert (options["rows"], options["columns"]) == size


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": 4}, "level must be a whole number from 1 to 3, not 4"),
        ({"players": 5}, "players must be a whole number from 2 to 4, not 5"),
        ({"rows": 7}, "rows must be a whole number from 2 to 6, not 7"),
        ({"columns": 1}, "columns must be a whole number from 2 to 6, not 1"),
        ({"players": 2.5}, "players must be a whole number"),
        ({"level": True}, "level must be a whole number"),
        ({"bonus": "maybe"}, "bonus must be true or false"),
        (
            {"levle": 1},
            r"unknown pick_a_pen option 'levle' \(did you mean level\?\); choose from players, level",
        ),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(GamenightError, match=message):
        load_game("pick_a_pen", **options)
