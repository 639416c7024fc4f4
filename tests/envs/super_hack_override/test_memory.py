"""A seat remembers a card for as long as it can be sure of it."""

import pytest

from tests.envs.super_hack_override.hack_scenes import knows, observed, stage
from tests.scenes import play


def test_everybody_remembers_a_card_flipped_face_in_until_a_copy_comes_out():
    state = play(stage("/", "6 / 1 6", "/"), "execute p1 6")
    assert [knows(state, seat, 1) for seat in (0, 2)] == ["6", "6"]
    assert observed(state, 1, "exposed")[5] == 0.5
    assert knows(play(state.clone(), "execute own 1"), 0, 1) == "6"
    assert knows(play(state, "execute own 6"), 0, 1) == ""


def test_the_parties_to_a_face_in_swap_follow_it_and_the_others_lose_track():
    state = play(stage("/", "6 / 1 7", "/ 2 4"), "execute p1 6; execute own 1; execute own 2")
    play(state, "swap own 4; for p1 hand; draw p1 7; decline")
    assert (knows(state, 2, 1), knows(state, 1, 2), knows(state, 0, 1)) == ("4 6", "7", "")


def test_one_of_two_known_copies_is_still_sure_after_an_unseen_card_leaves():
    state = play(stage("/ 5", "6 6 / 1", "/ 2"), "execute own 5; flip p1 6; flip p1 6; execute own 1")
    assert knows(play(state, "execute own 2; swap p2 2; for p1 hand; draw p1 10; decline"), 0, 1) == "6"


def test_the_only_card_of_a_known_hand_can_be_followed():
    state = play(stage("/", "/ 2", "1 1 1 1 1 1 1 6"), "execute p2 6; execute own 2")
    assert knows(play(state, "swap p1 2; for p2 hand; draw p2 6; decline"), 0, 1) == "6"


def test_a_card_shown_twice_by_cia_counts_once():
    state = play(stage("/ 9", "6 / 1 4", "/ 1"), "execute p1 6; execute own 1; execute own 1; execute own 9")
    assert knows(play(state.clone(), "spy p1 hand; draw p1 6; draw p1 4"), 0, 1) == "4 6"
    assert knows(play(state, "spy p1 hand; draw p1 10; draw p1 10"), 0, 1) == "6 10 10"


def test_firewall_turning_up_a_twin_leaves_the_flipped_card_known():
    state = play(stage("/ 5", "6 / 6", "/"), "execute own 5; flip p1 6; flip p1 hand; draw p1 6")
    assert knows(state, 2, 1) == "6"


def test_a_card_sent_by_monorail_is_known_to_its_sender_alone():
    state = play(stage("/ 2 8", "/ 3", "/ 4"), "execute own 8; send left; pick own 2; pick own 3; pick own 4")
    assert [knows(state, 0, 1), knows(state, 0, 2), knows(state, 1, 2), knows(state, 2, 1)] == [
        "2",
        "",
        "3",
        "",
    ]


@pytest.mark.parametrize(
    ("pick", "deal", "known"), [(3, "p1 p0", "2 6"), (3, "p0 p1", "6"), (2, "p1 p0", "6"), (6, "p1 p0", "2")]
)
def test_with_two_players_noaa_can_be_followed(pick, deal, known):
    state = play(stage("/ 2 7", "6 / 1 2 3"), "execute p1 6; execute own 1; execute own 7; pick own 2")
    assert knows(play(state, f"pick own {pick}; tornado {deal}"), 0, 1) == known


def test_noaa_hides_which_of_two_hands_got_a_card():
    state = play(stage("/ 2 7", "/ 3", "4 / 4"), "execute own 7; pick own 2; pick own 3")
    hidden = play(state.clone(), "pick own 4; tornado p1 p2 p0")
    assert (knows(hidden, 0, 1), knows(hidden, 0, 2)) == ("", "")
    assert knows(play(state, "pick p2 4; tornado p2 p0 p1"), 0, 2) == "2"


def test_a_history_omits_what_its_seat_did_not_see():
    state = play(stage("/ 2 4", "/ 7", "/"), "execute own 2; swap own 4; for p1 hand; draw p1 7; decline")
    assert ["; ".join(state.view(seat).history) for seat in range(3)] == [
        "p0: execute own 2; p0: swap own 4; p0: for p1 hand; draw p1 ?; p1: decline; you hold 7" + " 10" * 6,
        "p0: execute own 2; p0: swap own ?; p0: for p1 hand; draw p1 7; p1: decline; you hold 4" + " 10" * 7,
        "p0: execute own 2; p0: swap own ?; p0: for p1 hand; draw p1 ?; p1: decline",
    ]
