"""Penk!'s observations, action features and text."""

from collections import Counter
from itertools import product

import numpy as np
import pytest

from gamenight.envs import BatchEnv, load_game
from gamenight.envs.contract import CHECKS
from tests.envs.penk.penk_scenes import after, roll
from tests.scenes import play

MIDGAME = ("mark 1x1 1x2 1x3; mark 1x2 5x2", "mark 1x4 2x1 3x1; mark 2x5 3x3")


def features(state, move):
    action = next(action for action in state.legal_actions() if state.describe(action) == move)
    return state.game.action_encoder.unpack(state.view(state.player).action_features[action])


def fills(dice, count, face):
    return dice.count(face) >= max(1, count - ("J" in dice))


def test_the_text_shows_the_dice_and_every_sheet():
    state = roll(after("mark 1x2 2x2 3x2; strike 5"), "J 3 1 3 4 4")
    assert state.view(1).text.splitlines()[:7] == [
        "Penk! Seat 0 is to move.",
        "Dice: 1 3 3 4 4 J. Rerolls left: 2.",
        "",
        "Seat 0: 6 points",
        "     1s   2s   3s   4s   5s",
        "1x   1   (1)   1    1    1",
        "2x   2   (2)   2    2    2",
    ]
    assert (
        "Seat 1 (you): 0 points\n     1s   2s   3s   4s   5s\n1x   1    1    1    1    x"
        in state.view(1).text
    )


def test_an_observation_lists_the_observers_sheet_first():
    state = roll(after("mark 1x2 2x2 3x2; strike 5; mark 4x1", players=3), "1 1 3 J J J")
    seen = state.game.encoder().unpack(state.view(1).observation)
    assert seen["seated"].tolist() == [1, 1, 1, 0]
    assert seen["turn"].tolist() == seen["first"].tolist() == [0, 0, 1, 0]
    assert seen["dice"] * 6 == pytest.approx([2, 0, 1, 0, 0, 3])
    assert np.argwhere(seen["marked"]).tolist() == [[1, 0, 3], [2, 1, 0], [2, 1, 1], [2, 1, 2]]
    assert seen["clear"].sum((1, 2)).tolist() == [20, 24, 22, 0]
    assert seen["score"] * 190 == pytest.approx([0, 0, 6, 0])
    assert seen["ceiling"] * 190 == pytest.approx([190 - 2 * 19, 190, 190, 0])
    assert seen["two_short"] * 95 == pytest.approx([0, 5 + 5, 1 + 2 + 3, 0])
    assert seen["unlocked"] * 95 == pytest.approx([0, 0, 5 + 8, 0])
    assert seen["to_close"] * 10 == pytest.approx([5, 9, 7, 0])


def test_a_marks_row_shows_its_points_and_what_its_penk_blocks():
    row = features(roll(after(*MIDGAME), "1 1 1 2 5 J"), "mark 1x5 4x1")
    assert row["rows"].tolist() == [0.5, 0, 0, 0.5, 0]
    assert row["dice"] * 6 == pytest.approx([4, 0, 0, 0, 1, 1])
    assert row["points"] * 32 == pytest.approx(1 + 5)
    assert row["blocks"] * 32 == pytest.approx(5 + 4)  # the top row, and four cells in their columns
    assert row["lead"] * 40 == pytest.approx(5 + 11)


def test_a_strikes_row_shows_that_it_ends_the_game_and_who_wins():
    row = features(roll(after("mark 1x1 1x2 1x3; strike 1", "mark 2x1"), "JJJJJJ"), "strike 2")
    assert (row["strike"], row["ends"], row["result"], row["closes"]) == (1, 1, -1, 0.5)


@pytest.mark.parametrize("kept", ["4 4 J", "1 4", "3", "1 2 4 4 J"])
def test_a_keeps_odds_equal_a_count_over_every_reroll(kept):
    state = after(*MIDGAME, "mark 1x5 2x3 2x4; mark 2x1")
    play(roll(state, "1 2 3 4 4 4"), "keep 1 2 3 4 4; die J")
    clear = [[], "25", "2345", "12345", "12345"]
    outcomes = Counter("".join(sorted(dice)) for dice in product("12345J", repeat=6 - len(kept.split())))

    def chance(event):
        return sum(ways for dice, ways in outcomes.items() if event(kept + dice)) / outcomes.total()

    row = features(state, f"keep {kept}")
    for count, faces in enumerate(clear, 1):
        odds = [chance(lambda dice, cell=(count, face): fills(dice, *cell)) for face in faces]
        assert row["rows"][count - 1] == pytest.approx(max(odds, default=0))
    cells = [(count, face) for count, faces in enumerate(clear, 1) for face in faces]
    assert row["fails"] == pytest.approx(chance(lambda dice: not any(fills(dice, *cell) for cell in cells)))


def test_with_two_rerolls_left_the_odds_count_both():
    row = features(roll(after(), "1 2 4 4 4 4"), "keep 4 4 4 4")
    assert row["rows"][4] == pytest.approx(1 - (4 / 6) ** 4)  # a 4 or a jolly among two dice, twice
    assert row["value"] * 16 == pytest.approx(2 * 5)


@pytest.mark.bounds
def test_rows_tell_all_keeps_and_nearly_all_stops_apart():
    batch = BatchEnv(load_game("penk", players=3), 16, 0, action_features=True)
    step, alike, total = batch.reset(), 0, 0
    for _ in range(150):
        for rows in np.split(step.action_features, step.offsets[1:-1]):
            twins = [row for row, count in Counter(map(tuple, rows.tolist())).items() if count > 1]
            assert not any(row[0] for row in twins)
            alike, total = alike + len(twins), total + len(rows)
        step = batch.step(batch.sample_actions())
    assert alike < total / 1000


@pytest.mark.bounds
@pytest.mark.parametrize("values", [[99] * 5, [99, 1, 1, 1, 1], [1] * 5])
def test_bounds_hold_at_extreme_row_values(values):
    CHECKS["bounds_hold_in_the_longest_games"](load_game("penk", players=4, row_values=values))
