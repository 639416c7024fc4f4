"""The bonus swap, Stolen Goods, Proxy Spoof, shields and the Socket Puppet."""

import pytest

from tests.envs.super_hack_override.hack_scenes import choices, hand, jailed, odds, stage, tables
from tests.scenes import play

DOOR = "execute own 2"
GOGGLES = "execute own 3; order p0; name p0 hand; draw p0 10"


def test_the_bonus_swap_is_compulsory_and_between_any_two_players():
    state = play(stage("/ 2 4", "9 /", "9 /"), DOOR)
    assert (
        choices(state)
        == "swap own 4, swap own 10, swap p0 2, swap p1 9, swap p2 9, swap p1 hand, swap p2 hand"
    )
    after = {first: choices(play(state.clone(), f"swap {first}")) for first in ("p1 9", "own 4", "p1 hand")}
    assert after == {
        "p1 9": "for p0 2, for p2 9, for p0 hand, for p2 hand",
        "own 4": "for p1 hand, for p2 hand",
        "p1 hand": "for p2 hand",
    }


def test_face_out_cards_change_places_and_have_no_effect():
    state = play(stage("/ 2", "5 /", "9 /"), DOOR, "swap p1 5; for p2 9; decline; decline")
    assert (tables(state), choices(state).split()[0]) == (["2", "9", "5"], "execute")


def test_a_face_out_card_is_given_for_a_random_face_in_one():
    state = play(stage("/ 2 4", "9 /", "/"), DOOR, "swap p1 9; for p0 hand")
    assert odds(state) == {"draw p0 4": 1 / 7, "draw p0 10": 6 / 7}
    play(state, "draw p0 4; decline")
    assert (tables(state), hand(state, 0), hand(state, 1)) == (["2 9", "", ""], "", "4")


def test_in_a_face_in_swap_only_the_executors_card_is_chosen():
    state = play(stage("/ 2 4", "/ 7", "/ 8"), DOOR)
    own = play(state.clone(), "swap own 4; for p1 hand; draw p1 7; decline")
    assert [hand(own, seat) for seat in range(3)] == ["7", "4", "8"]
    play(state, "swap p2 hand; for p1 hand; draw p2 8; draw p1 7; decline; decline")
    assert [hand(state, seat) for seat in range(3)] == ["4", "8", "7"]


def test_a_seat_without_a_hand_can_only_part_with_face_out_cards():
    state = play(stage("/ 2", "9"), DOOR)
    assert choices(state) == "swap p0 2, swap p1 1, swap p1 9"
    assert choices(play(state.clone(), "swap p0 2")) == "for p1 1, for p1 9"
    assert tables(play(state, "swap p0 2; for p1 9"))[0] == "9"


def test_a_face_in_card_swapped_to_the_jailed_is_laid_face_out():
    state = play(stage("/ 2", "/ 6", "7 8 9"), DOOR, "swap p2 9; for p1 hand; draw p1 6; decline")
    assert tables(state) == ["2", "9", "1 1 1 1 1 6 7 8"]
    assert jailed(state) == [2]


def test_with_no_legal_swap_the_turn_ends():
    assert play(stage("/ 2", "6 /"), DOOR).player == 1


@pytest.mark.parametrize(
    ("shield", "moves", "shielded"),
    [(6, DOOR, True), (5, GOGGLES, True), (5, DOOR, False), (6, GOGGLES, False)],
)
def test_spoof_shields_from_screen_door_and_firewall_from_goggles(shield, moves, shielded):
    state = play(stage(f"{shield} / 2 3", f"{shield} 9 /", "/"), moves)
    assert ("p1" not in choices(state)) == shielded
    assert ("p1" not in choices(play(state, f"swap p0 {shield}"))) == shielded


def test_a_shield_does_not_stop_its_owners_cards_being_executed_and_goes_when_it_is_flipped():
    state = stage("/", "2 6 /", "/ 2")
    assert "p1" not in choices(play(state.clone(), "execute p1 2"))
    play(state, "execute p1 6; execute own 10; execute own 2")
    assert "swap p1 2" in choices(state)


def test_a_shield_moves_with_its_card():
    state = play(stage("/ 4", "6 / 2", "/"), "execute own 4; steal p1 6; decline", DOOR)
    assert "p0" not in choices(state)


def test_the_jailed_have_no_shields():
    assert "swap p2 6" in choices(play(stage("/ 2", "/", "6 7 8 9"), DOOR))
    assert "swap p2 5" in choices(play(stage("/ 3", "/", "5 7 8 9"), GOGGLES))
    state = play(stage("7 8 / 2", "9 / 4", "/"), DOOR, "swap p0 2; for p1 9; decline; execute own 4")
    assert jailed(state) == [0]
    assert "steal p0 9" in choices(state)


@pytest.mark.parametrize("source", ["own", "p1", "p3"])
def test_screen_door_shields_its_executor_until_their_next_turn(source):
    state = stage("9 / 1 2", "2 3 / 2 4", "3 / 1", "2 7 8 9")
    play(state, f"execute {source} 2; swap p1 3; for p2 3; decline; decline")
    for hack in (2, 4):
        assert "p0" not in choices(play(state.clone(), f"execute own {hack}"))
    assert "p0" not in choices(play(state.clone(), "execute p2 3; order p0; name p0 hand; draw p0 1"))
    play(state, "execute own 10; execute own 1; execute own 1; execute own 4")
    assert "steal p0 9" in choices(state)


def test_screen_door_does_not_shield_the_owner_of_the_card():
    state = play(stage("3 /", "2 3 /", "/ 4"), "execute p1 2; swap p0 3; for p1 3; decline; execute own 10")
    assert choices(play(state, "execute own 4")) == "steal p1 3, steal p1 10"


def test_four_hacks_go_through_a_screen_door():
    state = play(stage("9 / 2", "3 / 5 6 7 8", "3 /"), DOOR, "swap p1 3; for p2 3; decline; decline")
    assert tables(play(state.clone(), "execute own 6; swap p0 9; for p2 3"))[0] == "2 3"
    assert tables(play(state.clone(), "execute own 5; flip p0 9; flip p0 2"))[0] == ""
    for moves in ("execute own 7", "execute own 8; send left"):
        assert play(state.clone(), moves, "pick p1 3; pick p2 3").player == 0


def test_stolen_goods_is_traded_for_any_opponents_face_out_card():
    state = play(stage("9 / 4", "5 6 /", "7 8 9"), "execute own 4")
    assert choices(state) == "steal p1 5, steal p1 6, steal p2 1, steal p2 7, steal p2 8, steal p2 9"
    assert tables(play(state.clone(), "steal p2 7"))[::2] == ["7 9", "1 1 1 1 1 4 8 9"]
    assert tables(play(state, "steal p1 5; decline"))[:2] == ["5 9", "4 6"]
    assert choices(state).startswith("execute")


@pytest.mark.parametrize("hack", [4, 6])
@pytest.mark.parametrize("others", [["/"], ["/", "/"]])
def test_stolen_goods_and_spoof_do_nothing_without_a_target(hack, others):
    state = play(stage("9 / 4 6", *others), f"execute own {hack}")
    assert (tables(state)[0], state.player) == (f"{hack} 9", 1)


@pytest.mark.parametrize("source", ["own", "p1", "p3"])
def test_spoof_swaps_two_opponents_face_out_cards_past_shields_and_puppets(source):
    state = play(stage("2 / 6", "5 6 6 / 1", "9 / 1", "6 7 8 9"), f"execute {source} 6")
    assert all(word not in choices(state) for word in ("own", "p0", "hand"))
    assert choices(play(state, "swap p1 5")) == "for p2 9, for p3 1, for p3 6, for p3 7, for p3 8, for p3 9"
    play(state, "for p2 9")
    assert tables(state)[1:3] == ["6 9" if source == "p1" else "6 6 9", "5"]
    assert choices(state).startswith("execute")


def test_with_two_players_spoof_itself_is_traded_but_only_from_the_hand():
    state = stage("6 / 6", "6 9 / 1")
    assert tables(play(state.clone(), "execute own 6; steal p1 9")) == ["6 9", "6 6"]
    assert (tables(play(state, "execute p1 6")), state.player) == (["6", "9"], 1)


def test_spoof_trades_itself_only_in_a_game_begun_by_two():
    state = play(stage("/ 6", "9 /", "7 8 9"), "execute own 6; swap p1 9; for p2 7")
    assert tables(state)[:2] == ["6", "7"]


def test_a_puppet_goes_in_a_cards_place_and_arrives_face_out():
    state = play(stage("/ 2 4", "9 / 1 7", "/"), "execute own 4; steal p1 9")
    assert (state.player, choices(state)) == (1, "puppet, decline")
    assert (tables(play(state, "puppet")), hand(state, 1)) == (["1", "4 9", ""], "7")
    state = play(stage("/ 2 4", "/ 1 7", "/"), DOOR, "swap own 4; for p1 hand; draw p1 7; puppet")
    assert (tables(state), hand(state, 0), hand(state, 1)) == (["1 2", "", ""], "", "4 7")


def test_the_puppet_may_be_the_card_that_was_going():
    state = play(stage("/ 2", "/ 1", "/"), DOOR, "swap p0 2; for p1 hand; draw p1 1; puppet")
    assert (tables(state), hand(state, 1)) == (["1", "2", ""], "")


def test_both_parties_are_asked_clockwise_after_the_draws_and_both_may_play_one():
    state = play(stage("/ 1 7", "/ 2", "/ 1 8"), "execute own 10", DOOR, "swap p0 hand; for p2 hand")
    play(state, "draw p0 7; draw p2 8")
    assert state.player == 2
    assert "a card in p0's hand; p2's face-in 8" in state.view(2).text
    assert play(state, "puppet").player == 0
    play(state, "puppet")
    assert (tables(state), hand(state, 0), hand(state, 2)) == (["1 10", "2", "1"], "7", "8")


def test_a_party_with_no_puppet_is_asked_all_the_same():
    state = play(stage("/ 4", "1 9 /", "/"), "execute own 4; steal p1 9")
    assert (state.player, choices(state)) == (1, "decline")


def test_the_executor_and_a_party_without_a_hand_are_not_asked():
    state = play(stage("/ 1 2", "/", "9"), DOOR, "swap p0 2; for p2 9")
    assert (state.player, tables(state)[0]) == (1, "9")
