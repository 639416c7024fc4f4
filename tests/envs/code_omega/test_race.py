"""Drawing boards, and the race."""

from itertools import permutations, product

import pytest

from gamenight.envs import IllegalMoveError
from tests.envs.code_omega.racing import (
    deal,
    dealt,
    dice,
    layout,
    puzzle,
    race,
    right,
    round_of,
    solution,
    wrong,
)
from tests.scenes import offered, play, scene

SYMBOLS = [f"symbol {face}" for face in ("cloud", "star", "bolt", "sun", "moon", "?")]


def test_every_seat_draws_a_board_and_one_d8_picks_the_code():
    state = scene("code_omega", players=3)
    assert offered(state) == [f"board {number}" for number in range(1, 33)]
    play(state, "board 7")
    assert "board 7" not in offered(state)
    assert {odds for _, odds in state.chance_outcomes()} == {1 / 31}
    play(state, "board 32; board 1")
    assert offered(state) == [f"code {number}" for number in range(1, 9)]
    assert {odds for _, odds in state.chance_outcomes()} == {1 / 8}
    play(state, "code 2")
    assert state.player == 0
    assert puzzle(state, 2) == puzzle(scene("code_omega", "board 1; board 2; code 2"), 0)


@pytest.mark.parametrize(
    ("players", "piles"), [(6, [32, 26, 20, 14, 8, 32, 26]), (4, [32, 28, 24, 20, 16, 12, 8, 4, 32])]
)
def test_all_boards_are_reshuffled_when_too_few_remain(players, piles):
    state = scene("code_omega", players=players)
    for pile in piles:
        assert len(offered(state)) == pile
        round_of(state)


@pytest.mark.parametrize(("side", "rows"), [("easy", 3), ("hard", 4)])
def test_any_strip_of_the_code_may_go_in_any_row_either_way_round(side, rows):
    state = dealt(side=side)
    names = puzzle(state, 0)[1]
    assert len(set(names)) == rows
    assert offered(state) == [
        f"lay {name} row {row + 1}{how}" for row in range(rows) for name in names for how in ("", " turned")
    ]


def test_moving_a_strip_empties_one_row_and_clears_the_other():
    state = dealt()
    first, second, _ = puzzle(state, 0)[1]
    wait = solution(state, 1)[0]
    play(state, f"lay {first} row 1", wait, f"lay {second} row 2 turned", wait)
    assert layout(state, 0) == [first, f"{second} turned", ""]
    play(state, f"lay {first} row 3", wait)
    assert layout(state, 0) == ["", f"{second} turned", first]
    play(state, f"lay {second} row 3", wait)
    assert layout(state, 0) == ["", "", second]
    play(state, f"lay {second} row 3 turned", wait)
    assert layout(state, 0) == ["", "", f"{second} turned"]


def test_done_needs_every_row_covered_and_the_mask_does_not_say_if_it_is_right():
    masks = []
    for script in (right, wrong):
        state = dealt()
        mine, theirs = script(state, 0), right(state, 1)
        race(state, mine[:2], theirs[:2])
        with pytest.raises(IllegalMoveError):
            state.apply("done")
        play(state, mine[2], theirs[2])
        assert "done" in offered(state)
        masks.append(state.view(0).action_mask.tolist())
    assert masks[0] == masks[1]


def test_seats_that_finish_in_one_tick_are_ordered_by_chance():
    state = dealt(players=4)
    race(state, right(state, 0), wrong(state, 1), right(state, 2), right(state, 3))
    assert offered(state) == ["next 0", "next 2", "next 3"]
    assert {odds for _, odds in state.chance_outcomes()} == {1 / 3}
    play(state, "next 3")
    assert offered(state) == ["next 0", "next 2"]
    play(state, "next 2")
    assert dice(state) == [2, 0, 3, 4]
    assert offered(state) == SYMBOLS


def test_the_race_goes_on_after_a_tie_without_those_who_finished():
    state = dealt(players=3)
    race(state, right(state, 0), right(state, 1, tick=6), right(state, 2))
    play(state, "next 2")
    assert state.player == 1
    play(state, solution(state, 1)[0])
    assert state.player == 1
    assert dice(play(state, "done")) == [3, 2, 4]


def test_in_time_the_first_wins_four_dice_the_second_three_and_the_others_two():
    state = dealt(players=5)
    race(state, *(right(state, seat, tick) for seat, tick in enumerate([7, 5, 20, 4, 6])))
    assert dice(state) == [2, 3, 2, 4, 2]


@pytest.mark.parametrize(
    ("options", "ticks", "won"),
    [({}, (20, 21), [4, 1]), ({}, (21, 22), [1, 1]), ({"timer": 5}, (6, 5), [1, 4])],
)
def test_a_late_finish_wins_one_die_even_if_it_is_the_first(options, ticks, won):
    state = dealt(**options)
    race(state, right(state, 0, ticks[0]), right(state, 1, ticks[1]))
    assert dice(state) == won


def test_a_wrong_call_retires_a_seat_with_no_dice_and_takes_no_rank():
    state = dealt(players=3)
    race(state, wrong(state, 0), right(state, 1, tick=5), right(state, 2, tick=6))
    assert dice(state) == [0, 4, 3]


def test_dawdlers_get_no_dice_when_the_race_is_called_off():
    state = dealt()
    race(state, right(state, 0, tick=41), right(state, 1, tick=40))
    assert dice(state) == [0, 1]
    play(state, "symbol sun")
    assert state.scores() == [0, 1]
    assert offered(state)[0] == "board 3"


def test_a_new_round_begins_with_empty_boards_and_a_full_timer():
    state = dealt(timer=4)
    race(state, right(state, 0, tick=9), right(state, 1, tick=9))
    deal(state)
    assert layout(state, 0) == layout(state, 1) == ["", "", ""]
    assert dice(race(state, right(state, 0), wrong(state, 1))) == [4, 0]


@pytest.mark.bounds
@pytest.mark.parametrize("side", ["easy", "hard"])
def test_a_call_is_right_exactly_when_the_brute_force_says_so(side):
    start = dealt(side=side)
    (offsets, names), answer = puzzle(start, 0), solution(start, 0)
    wait, verdicts = solution(start, 1)[:1] * 5, {}
    for order in permutations(names):
        for ways in product(("", " turned"), repeat=len(offsets)):
            moves = [f"lay {name} row {row + 1}{ways[row]}" for row, name in enumerate(order)]
            verdicts[tuple(moves)] = dice(race(start.clone(), [*moves, "done"], wait))[0]
    assert {moves: won for moves, won in verdicts.items() if won} == {tuple(answer): 4}
