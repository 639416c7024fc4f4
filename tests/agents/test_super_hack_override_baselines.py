"""Super Hack Override's `greedy`, `staller` and `expert`."""

import pytest

from gamenight.agents import load_agent
from gamenight.envs import load_game
from gamenight.training import evaluate
from tests.envs.super_hack_override.hack_scenes import NAME, jailed, stage, tables
from tests.scenes import play

WINNERS = pytest.mark.parametrize("name", ["greedy", "expert"])


def choice(name, state):
    return state.describe(load_agent(name, state.game, seed=0).act(state.view(state.player)))


def turn(name, state):
    """Seat 0's whole turn, in which nobody plays a Puppet and chance takes its first outcome."""
    while not state.is_terminal and not state.position[0].turns:
        if state.is_chance:
            state.apply(state.chance_outcomes()[0][0])
        else:
            state.apply(choice(name, state) if state.player == 0 else state.legal_actions()[-1])
    return state


@WINNERS
def test_a_win_by_cred_is_taken_though_it_needs_two_cards(name):
    assert turn(name, stage("6 6 6 9 / 2 5", "/")).payoffs() == [1, -1]


@WINNERS
def test_a_win_by_jailing_the_last_rival_is_taken(name):
    assert jailed(turn(name, stage("7 / 2", "8 8 9 /"))) == [1]


def test_greedy_takes_the_largest_safe_gain():
    assert tables(turn("greedy", stage("/ 2", "9 /", "/")))[0] == "2 9"
    assert tables(turn("greedy", stage("7 7 / 1 6", "/", "/")))[0] == "6 7 7"


def test_staller_flips_back_the_best_card_of_a_free_rival():
    assert choice("staller", stage("6 6 6 6 /", "2 6 /", "3 9 /", "10 10 10")) == "execute p2 9"


def test_the_expert_blocks_a_player_about_to_win_and_greedy_does_not():
    state = stage("/ 1", "6 6 6 9 /", "/")
    assert choice("greedy", state) == "execute own 10"
    assert turn("expert", state).scores()[1] < 22


def test_the_expert_jails_a_player_one_government_hack_short():
    assert jailed(turn("expert", stage("/ 2", "8 9 /", "7 /"))) == [1]


def test_the_expert_robs_the_player_who_cannot_have_a_puppet():
    state = stage("/ 4", "1 9 / 1 1 1 1 1 1", "9 1")
    assert choice("expert", play(state, "execute own 4")) == "steal p2 9"


def test_the_expert_saves_a_good_card_with_a_puppet():
    assert choice("expert", play(stage("/ 4", "9 / 1", "/"), "execute own 4; steal p1 9")) == "puppet"


@pytest.mark.parametrize("players", range(2, 7))
@pytest.mark.parametrize(("agent", "against"), [("greedy", "random"), ("expert", "greedy")])
def test_each_baseline_beats_the_one_below(agent, against, players):
    result = evaluate(load_game(NAME, players=players), agent, against, games=180, seed=1)
    assert result.ci95[0] > result.fair_share


def test_staller_forces_the_cap_with_two_players_and_the_expert_seldom_meets_it():
    assert evaluate(NAME, "staller", "greedy", games=100).cap_share > 0.9
    assert evaluate(NAME, "expert", "expert", games=200).cap_share < 0.25


@pytest.mark.bounds
@pytest.mark.parametrize("players", [2, 5])
@pytest.mark.parametrize("deck", [[0, 12, 12, 0, 0, 0, 0, 0, 0, 0], [4, 4, 0, 0, 8, 0, 4, 4, 0, 0]])
def test_the_expert_stays_ahead_of_random_with_other_decks(deck, players):
    result = evaluate(load_game(NAME, players=players, deck=deck, max_turns=40), "expert", "random", games=40)
    assert result.mean_score > result.mean_opponent_score
