"""The deal, executing, jail and the end."""

import pytest

from gamenight.envs import GamenightError, load_game
from tests.envs.super_hack_override.hack_scenes import (
    NAME,
    choices,
    hand,
    jailed,
    observed,
    odds,
    stage,
    tables,
)
from tests.scenes import play, scene


def deal_out(state):
    seats = []
    while state.is_chance:
        seats.append(state.describe(state.chance_outcomes()[0][0]).split()[1])
        state.apply(state.chance_outcomes()[0][0])
    return seats


@pytest.mark.parametrize(("players", "cards"), [(2, 10), (3, 8), (4, 6), (6, 4)])
def test_hands_are_equal_and_seat_0_starts(players, cards):
    state = scene(NAME, players=players)
    assert odds(state) == pytest.approx(
        {f"deal p0 {hack}": (3 if hack < 5 else 2) / 24 for hack in range(1, 11)}
    )
    assert deal_out(state) == [f"p{seat}" for seat in range(players) for _ in range(cards)]
    assert (state.player, tables(state)) == (0, [""] * players)


def test_with_five_players_the_diskette_is_laid_out_and_its_holder_starts():
    state = scene(NAME, players=5)
    assert odds(state) == {f"diskette p{seat}": 0.2 for seat in range(5)}
    dealt = deal_out(play(state, "diskette p3"))
    assert [dealt.count(f"p{seat}") for seat in range(5)] == [5, 5, 5, 4, 5]
    assert (state.player, tables(state)) == (3, ["", "", "", "0", ""])


def test_the_diskette_can_be_moved_but_never_flipped_or_executed():
    state = stage("0 / 5", "3 / 4 5", "/", "/", "/")
    assert "p0 0" not in choices(play(state.clone(), "execute own 5"))
    play(state, "execute own 10")
    assert "p0 0" not in choices(state) + choices(play(state.clone(), "execute own 5"))
    assert tables(play(state, "execute own 4; steal p0 0; decline"))[:2] == ["4 10", "0 3"]


def test_a_turn_executes_a_card_in_hand_or_an_opponents_face_out_card_other_than_1_and_4():
    state = stage("9 / 1 4", "1 4 10 /", "1 4 2 7 8 9")
    assert choices(state) == (
        "execute own 1, execute own 4, execute own 10, execute p1 10, "
        "execute p2 2, execute p2 7, execute p2 8, execute p2 9"
    )


@pytest.mark.parametrize("hack", [1, 10])
def test_the_puppet_and_the_mainframe_only_add_cred(hack):
    state = play(stage("/ 1", "/", "/"), f"execute own {hack}")
    assert (state.scores(), state.player) == ([hack, 0, 0], 1)


def test_an_opponents_card_returns_to_their_hand_and_a_jailed_players_stays():
    state = stage("/", "10 /", "10 10 10")
    assert tables(play(state.clone(), "execute p1 10"))[1] == ""
    assert tables(play(state.clone(), "execute p2 10")) == tables(state)


def test_with_nothing_to_execute_a_player_passes():
    state = stage("2", "4 /", "/")
    assert choices(state) == "pass"
    assert play(state, "pass").player == 1


@pytest.mark.parametrize(
    ("players", "shown"), [(2, "6 6 6 6 5"), (3, "6 6 6 3"), (4, "6 6 6 1"), (5, "0 6 6 2"), (6, "6 6 2")]
)
def test_the_winning_cred_is_the_rulebooks(players, shown):
    short = play(stage(f"{shown} /", *["/"] * (players - 1)), "execute own 10")
    assert short.scores()[0] + 1 == {2: 40, 3: 32, 4: 30, 5: 25, 6: 25}[players]
    assert not short.is_terminal
    *rest, last = shown.split()
    enough = play(stage(f"{' '.join(rest)} {int(last) + 1} /", *["/"] * (players - 1)), "execute own 10")
    assert enough.payoffs()[0] == 1
    assert not enough.is_capped


@pytest.mark.parametrize(("players", "limit"), [(2, 4), (3, 3), (4, 3), (5, 3), (6, 3)])
def test_the_government_limit_is_the_rulebooks(players, limit):
    for count in (limit - 1, limit):
        first = "0 " * (players == 5) + "7 " * (count - 1)
        state = play(stage(f"{first}/", *["/"] * (players - 1)), "execute own 10")
        assert jailed(state) == [0] * (count == limit)


def test_jail_comes_before_a_win_shows_the_hand_scores_0_and_skips_the_seat():
    state = play(stage("6 9 9 / 2 3", "/ 1", "/ 1"), "execute own 10")
    assert (tables(state)[0], hand(state, 0), state.scores()) == ("2 3 6 9 9 10 10 10", "", [0, 0, 0])
    assert play(state, "execute own 1; execute own 1").player == 1


def test_a_lone_survivor_wins():
    assert play(stage("7 8 /", "/", "7 8 9"), "execute own 10").payoffs() == [-0.5, 1, -0.5]


def test_two_players_can_be_jailed_in_one_turn():
    state = play(stage("/ 5", "7 8 /", "7 8 /"), "execute own 5; flip p1 hand; flip p2 hand")
    assert play(state, "draw p1 10; draw p2 10").payoffs() == [1, -0.5, -0.5]


def test_the_limit_counts_only_at_the_end_of_a_turn():
    state = play(stage("9 9 / 8", "/", "/"), "execute own 8; send left; pick p0 8; pick own 10; pick own 10")
    assert (jailed(state), tables(state)) == ([], ["9 9", "8", ""])


@pytest.mark.parametrize(("hack", "payoffs"), [(6, [-0.5, 0.25, 0.25]), (5, [-0.5, 1, -0.5])])
def test_the_highest_cred_wins_on_anybodys_turn_and_ties_share(hack, payoffs):
    state = stage("/ 5", "10 10 6 1 / 6", f"10 10 6 1 / {hack}")
    play(state, f"execute own 5; flip p1 hand; flip p2 hand; draw p1 6; draw p2 {hack}")
    assert state.payoffs() == payoffs


def test_the_turn_cap_counts_passes_and_is_a_draw_among_the_free():
    state = play(stage("2", "/ 1", "/ 1", "7 8 9", max_turns=3), "execute p3 9; spy p1 hand")
    play(state, "draw p1 10; draw p1 10; execute own 1")
    assert observed(state, 0, "turns") == pytest.approx(2 / 3)
    assert play(state, "execute own 1").is_capped
    assert state.payoffs() == pytest.approx([1 / 9, 1 / 9, 1 / 9, -1 / 3])
    assert play(stage("1", "1", max_turns=2), "pass; pass").is_capped


def test_a_win_on_the_last_turn_is_no_draw():
    state = play(stage("6 6 6 6 /", "/", "/", max_turns=1), "execute own 10")
    assert (state.is_capped, state.payoffs()[0]) == (False, 1)


def test_the_cap_is_50_turns_a_player_by_default():
    for players in (2, 6):
        state = play(stage(*["1"] * players), *["pass"] * (50 * players - 1))
        assert not state.is_terminal
        assert play(state, "pass").is_capped


def test_action_ids_name_seats_from_the_mover():
    first = stage("/ 1", "10 /", "/")
    second = play(stage("/ 1", "/ 1", "10 /"), "execute own 1")
    assert first.legal_actions() == second.legal_actions()
    assert (first.describe(31), second.describe(31)) == ("execute p1 10", "execute p2 10")


def test_a_custom_deck_is_dealt():
    assert odds(scene(NAME, deck=[18, 0, 0, 0, 0, 0, 0, 0, 0, 6])) == {"deal p0 1": 0.75, "deal p0 10": 0.25}


@pytest.mark.parametrize(
    "deck", [[3] * 10, [3] * 8, [25, -1, *[0] * 8], [2.5, 21.5, *[0] * 8], "abc", 24, [2] * 12]
)
def test_a_bad_deck_is_refused(deck):
    with pytest.raises(GamenightError, match="deck must be ten counts that sum to 24"):
        load_game(NAME, deck=deck)
