"""The symbol dice, and both ways to end."""

import pytest

from tests.envs.code_omega.racing import dealt, markers, race, right, roll, round_of
from tests.scenes import offered, scene


def test_the_rulebooks_example_roll():
    state = round_of(scene("code_omega"), "cloud star cloud bolt")
    assert markers(state, 0) == [2, 1, 1, 0, 0]
    assert state.scores() == [2, 0]


def test_a_die_shows_five_symbols_and_a_question_mark_equally_often():
    state = dealt()
    race(state, right(state, 0), right(state, 1, tick=5))
    assert offered(state) == [f"symbol {face}" for face in ("cloud", "star", "bolt", "sun", "moon", "?")]
    assert {odds for _, odds in state.chance_outcomes()} == {1 / 6}


def test_seats_roll_in_finishing_order_and_place_each_question_mark_after_the_whole_roll():
    state = dealt()
    race(state, right(state, 0, tick=5), right(state, 1))
    assert roll(state, "? star ?").is_chance
    assert roll(state, "moon").player == 1
    assert offered(state) == [f"advance {symbol}" for symbol in ("cloud", "star", "bolt", "sun", "moon")]
    assert roll(state, ">star").player == 1
    assert roll(state, ">sun bolt bolt ?").player == 0
    roll(state, ">bolt")
    assert [markers(state, 0), markers(state, 1)] == [[0, 0, 3, 0, 0], [0, 2, 0, 1, 1]]


def test_markers_stop_on_the_last_space():
    state = round_of(scene("code_omega", track_length=2), "star star star ?")
    assert markers(state, 0) == [0, 2, 0, 0, 0]
    assert offered(state) == ["advance cloud", "advance bolt", "advance sun", "advance moon"]


def test_a_question_mark_is_lost_when_no_marker_can_move():
    state = round_of(scene("code_omega", track_length=1, rounds=3), "cloud star bolt sun")
    round_of(state, "? ? ? sun >moon")
    assert markers(state, 0) == [1, 1, 1, 1, 1]
    assert offered(state)[0] == "board 5"


def test_a_track_has_eight_steps_and_reaching_its_end_wins():
    state = round_of(scene("code_omega"), "sun sun sun sun")
    assert not round_of(state, "sun sun sun moon").is_terminal
    round_of(state, "sun moon moon moon")
    assert (state.is_terminal, state.is_capped, state.payoffs()) == (True, False, [1, -1])


@pytest.mark.parametrize(
    ("rolls", "payoffs"),
    [
        (("star star cloud bolt", "sun sun sun", "moon bolt"), [1, -0.5, -0.5]),
        (("star star star star", "sun sun moon", "moon moon"), [-0.5, 1, -0.5]),
        (("star star cloud bolt", "sun sun moon", "moon moon"), [0.25, 0.25, -0.5]),
        (("star star moon moon", "sun sun moon", "moon moon"), [1, -0.5, -0.5]),
        (("star cloud moon bolt", "sun star moon", "moon moon"), [-0.5, -0.5, 1]),
    ],
    ids=[
        "second-best",
        "not who got there first",
        "third-best is ignored",
        "two at the end",
        "only those home",
    ],
)
def test_the_round_is_scored_to_its_end_and_then_the_second_best_marker_decides(rolls, payoffs):
    state = round_of(scene("code_omega", players=3, track_length=2), *rolls)
    assert state.is_terminal
    assert state.payoffs() == payoffs


def test_a_fixed_number_of_rounds_goes_on_past_the_last_space():
    state = round_of(scene("code_omega", rounds=2, track_length=3), "star star star star", "sun sun moon")
    assert not state.is_terminal
    round_of(state, "star star star bolt", "sun moon cloud")
    assert (state.is_terminal, state.is_capped, state.scores()) == (True, False, [3, 3])
    assert state.payoffs() == [-1, 1]


@pytest.mark.parametrize(
    ("rolls", "payoffs"),
    [
        (("star star sun sun", "moon moon moon"), [-1, 1]),
        (("star star sun sun", "moon moon sun"), [1, -1]),
        (("star star sun bolt", "moon moon sun"), [0, 0]),
    ],
)
def test_fixed_rounds_are_ranked_by_best_marker_and_then_second_best(rolls, payoffs):
    assert round_of(scene("code_omega", rounds=1), *rolls).payoffs() == payoffs


def test_an_open_game_is_ranked_in_the_same_way_after_fifty_rounds():
    state = round_of(scene("code_omega"), "star star sun sun", "moon moon sun")
    for _ in range(49):
        assert not state.is_terminal
        round_of(state)
    assert (state.is_terminal, state.is_capped, state.payoffs()) == (True, True, [1, -1])
