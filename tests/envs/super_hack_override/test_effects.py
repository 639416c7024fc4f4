"""Goggles, Firewall, NOAA, Monorail and CIA, each also from an opponent's table and a jailed player's."""

from itertools import permutations

import pytest

from tests.envs.super_hack_override.hack_scenes import choices, hand, knows, odds, ordered, stage, tables
from tests.scenes import play

from_anywhere = pytest.mark.parametrize("source", ["own", "p1", "p3"])
IDLE_SWAP = "swap p0 1; for p2 1; decline"


def goggled(target, card, second="/ 4 7 7", third="1 9 / 1 2 4 5"):
    """Seat 0 gives an order, and swaps two equal cards."""
    return play(stage("1 6 / 3", second, third), f"execute own 3; order {target}; name {card}")


def p1_must_play_7(**seats):
    return play(goggled("p1", "p1 hand", **seats), "draw p1 7")


@from_anywhere
def test_goggles_order_a_free_player_and_then_swap(source):
    state = play(stage("1 / 3", "3 / 7", "1 4 9 /", "3 7 8 9"), f"execute {source} 3")
    assert choices(state) == "order p0, order p1, order p2"
    goggles = "name p0 3, " * (source == "own")
    assert choices(play(state, "order p1")) == (
        f"{goggles}name p2 9, name p3 3, name p3 7, name p3 8, name p3 9, name p1 hand"
    )
    play(state, "name p2 9", IDLE_SWAP)
    assert choices(state) == "execute p2 9"
    assert ordered(play(state, "execute p2 9")) == []


def test_an_order_on_a_hand_is_random_and_only_its_target_learns_the_card():
    state = goggled("p1", "p1 hand")
    assert odds(state) == {"draw p1 4": 1 / 8, "draw p1 7": 2 / 8, "draw p1 10": 5 / 8}
    play(state, "draw p1 7", IDLE_SWAP)
    assert choices(state) == "execute own 7"
    assert "Ordered to execute p1's face-in 7" in state.view(1).text
    assert "Ordered to execute a card in p1's hand" in state.view(0).text


def test_the_executor_may_order_themselves():
    state = play(goggled("p0", "p2 9"), IDLE_SWAP, "execute own 10; execute own 1")
    assert choices(state) == "execute p2 9"


def test_firewall_shields_from_others_orders_but_its_owners_cards_can_be_named():
    state = play(stage("5 / 3", "5 9 /", "/"), "execute own 3")
    assert choices(state) == "order p0, order p2"
    assert "name p1 9" in choices(play(state, "order p2"))


def test_only_a_player_with_something_to_execute_can_be_ordered():
    assert choices(play(stage("2", "3 /", "4"), "execute p1 3")) == "order p1, order p2"


@pytest.mark.parametrize(
    "moves",
    [
        "execute p0 9; spy p0 hand; draw p0 10; draw p0 10",
        "execute own 4; steal p0 9; decline",
        "execute own 5; flip p0 9; flip p0 3",
        "execute own 7; pick own 10; pick own 10; pick p0 9; tornado p1 p2 p0",
        "execute own 8; send left; pick own 10; pick own 10; pick p0 9",
    ],
    ids=["executed", "swapped", "flipped", "dealt back", "passed"],
)
def test_an_order_lapses_when_a_copy_of_its_card_is_named(moves):
    state = play(stage("1 9 9 / 3", "/ 4 5 7 8", "1 /"), "execute own 3; order p2; name p0 9", IDLE_SWAP)
    assert ordered(state) == [2]
    assert ordered(play(state, moves)) == []
    assert all("p2's order lapses" in state.view(seat).history for seat in range(3))


def test_a_random_draw_treats_the_marked_copy_like_the_others():
    state = play(p1_must_play_7(), "swap p0 1; for p1 hand")
    assert odds(state) == {
        "draw p1 4": 1 / 8,
        "draw p1 7": 1 / 8,
        "draw p1 10": 5 / 8,
        "draw p1 marked 7": 1 / 8,
    }
    assert ordered(play(state.clone(), "draw p1 7; decline")) == [1]
    assert ordered(play(state, "draw p1 marked 7; decline")) == []


def test_an_order_survives_a_puppet_going_in_its_cards_place():
    state = play(p1_must_play_7(second="/ 1 7"), "swap p0 1; for p1 hand; draw p1 marked 7; puppet")
    assert choices(state) == "execute own 7"


def test_playing_a_puppet_takes_a_marked_one_first():
    state = play(goggled("p1", "p1 hand", second="/ 1 1"), "draw p1 1; swap p0 1; for p1 hand; draw p1 10")
    assert ordered(play(state, "puppet")) == []


def test_an_order_survives_a_later_shield():
    state = play(stage("5 / 3", "/", "9 /"), "execute own 3; order p1; name p2 9")
    assert choices(play(state, "swap p0 5; for p1 hand; draw p1 10; decline")) == "execute p2 9"


def test_an_order_lapses_when_its_target_is_jailed():
    state = play(
        goggled("p1", "p0 6", second="7 8 /"), "swap p2 9; for p1 hand; draw p1 10; decline; decline"
    )
    assert (ordered(state), state.player) == ([], 2)


def test_a_new_order_replaces_the_old():
    state = play(goggled("p2", "p0 6"), IDLE_SWAP, "execute p0 3; order p2; name p2 hand; draw p2 1")
    assert choices(play(state, IDLE_SWAP, "decline")) == "execute own 1"


def test_a_spoof_that_trades_itself_leaves_its_marked_twin_alone():
    state = play(stage("1 6 / 1 6", "1 / 3"), "execute own 1; execute own 3; order p1; name p0 6")
    play(state, "swap p0 1; for p1 1; decline; execute own 6; steal p1 3")
    assert choices(state) == "execute p0 6"


@from_anywhere
def test_firewall_flips_one_of_the_executors_cards_without_its_effect(source):
    state = play(stage("9 / 4 5", "5 /", "2 /", "5 7 8 9"), f"execute {source} 5")
    assert ("flip p0 5" in choices(state), "p3" in choices(state)) == (source == "own", False)
    own = "5 " * (source == "own")
    assert tables(play(state.clone(), "flip own 4"))[0] == f"4 {own}9"
    assert (tables(play(state, "flip p0 9"))[0], state.player) == (own.strip(), 1)


def test_firewall_may_flip_itself_back():
    state = play(stage("/ 5", "/"), "execute own 5; flip p0 5")
    assert (tables(state), hand(state, 0)) == (["", ""], "5")


def test_firewall_flips_two_different_cards_of_opponents():
    state = play(stage("2 / 5", "5 6 6 /", "1 1 1 1 1 1 4 /"), "execute own 5")
    rest = "flip p2 1, flip p2 4, flip p1 hand"
    assert choices(play(state.clone(), "flip p1 5")) == f"flip p1 6, {rest}, flip p2 hand"
    assert choices(play(state.clone(), "flip p2 hand")) == f"flip p1 5, flip p1 6, {rest}"
    assert tables(play(state.clone(), "flip p1 6; flip p1 6"))[1] == "5"
    assert tables(play(state, "flip p2 4; flip p1 hand; draw p1 10"))[1:] == ["5 6 6 10", "1 1 1 1 1 1"]


def test_firewall_cannot_draw_the_card_that_it_is_flipping_in():
    state = play(stage("/ 5", "9 / 2", "/"), "execute own 5")
    assert odds(play(state.clone(), "flip p1 9; flip p1 hand")) == {"draw p1 2": 1 / 7, "draw p1 10": 6 / 7}
    play(state, "flip p1 hand; flip p1 hand; draw p1 2")
    assert (tables(state)[1], odds(state)) == ("9", {"draw p1 10": 1})


@from_anywhere
@pytest.mark.parametrize(("way", "shown", "held"), [("left", 0, 1), ("right", 1, 2)])
def test_monorail_passes_a_pick_of_each_free_player_past_the_jailed(source, way, shown, held):
    state = play(stage("/ 2 8", "8 / 4", "6 / 1", "7 8 9"), f"execute {source} 8")
    assert choices(state) == "send left, send right"
    play(state, f"send {way}")
    assert ("pick p0 8" in choices(state), "p1" in choices(state)) == (source == "own", False)
    play(state, "pick own 2; pick own 4; pick p2 6")
    assert ("6" in tables(state)[shown], "2" in hand(state, held)) == (True, True)
    assert (state.player, choices(state).split()[0]) == (1, "execute")


@from_anywhere
def test_noaa_deals_the_picks_at_random_among_the_free(source):
    state = play(stage("/ 2 7", "7 / 4", "6 / 1", "7 8 9"), f"execute {source} 7")
    play(state, "pick own 2; pick own 4; pick p2 6")
    assert odds(state) == {f"tornado {' '.join(seats)}": 1 / 6 for seats in permutations(["p0", "p1", "p2"])}
    play(state, "tornado p2 p1 p0")
    assert ("6" in tables(state)[0], "4" in hand(state, 1), hand(state, 2)) == (True, True, "1 2")


def test_noaa_has_every_arrangement_of_six_picks():
    state = play(stage("/ 7", *["/"] * 5), "execute own 7", *["pick own 10"] * 6)
    assert len(odds(state)) == 720
    assert all(sorted(deal.split()[1:]) == [f"p{seat}" for seat in range(6)] for deal in odds(state))


def test_picks_go_clockwise_from_the_executor_and_may_be_the_diskette():
    state, movers = play(stage("/", "/", "/", "0 / 8", "/"), "execute own 8; send right"), []
    for pick in ("pick p3 0", *["pick own 10"] * 4):
        movers.append(state.player)
        assert tables(state)[3] == "0 8"
        play(state, pick)
    assert (movers, tables(state)) == ([3, 4, 0, 1, 2], ["", "", "0", "8", ""])


@from_anywhere
def test_cia_shows_the_executor_two_random_cards_of_an_opponents_hand(source):
    state = play(stage("/ 9", "9 /", "/ 2 4", "7 8 9"), f"execute {source} 9")
    assert choices(state) == "spy p1 hand, spy p2 hand"
    assert odds(play(state, "spy p2 hand; draw p2 4")) == {"draw p2 2": 1 / 5, "draw p2 10": 4 / 5}
    play(state, "draw p2 2")
    assert (knows(state, 0, 2), knows(state, 1, 2), hand(state, 2)) == ("2 4", "", "2 4")
    assert state.view(0).history[-1] == "you see 2 4 in p2's hand"


def test_cia_shows_a_lone_card_and_does_nothing_without_a_hand():
    state = play(stage("/ 9", "1 1 1 1 1 1 1 / 6", "1"), "execute own 9; spy p1 hand; draw p1 6")
    assert (knows(state, 0, 1), state.player) == ("6", 1)
    assert play(stage("/ 9", "1", "1"), "execute own 9").player == 1
