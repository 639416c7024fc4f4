"""The worked game of docs/adding-a-game.md gets all that a built-in game gets."""

import gymnasium
import pettingzoo
import pyspiel
import pytest

from gamenight.agents import load_agent
from gamenight.envs import load_game
from gamenight.envs.adapters.openspiel import spiel_game
from gamenight.envs.contract import check_game
from gamenight.training import evaluate, train
from tests.scenes import offered, play, scene

pytestmark = pytest.mark.usefixtures("pig")


def test_holding_banks_the_pot_and_a_one_loses_it():
    state = scene("pig", "roll; die 5; roll; die 3; hold", "roll; die 6; roll; die 1")
    assert (state.scores(), state.player, offered(state)) == ([8, 0], 0, ["roll"])


def test_reaching_the_target_wins_at_once():
    state = scene("pig", "roll; die 6; roll; die 4", target=10)
    assert (state.payoffs(), state.is_capped) == ([1, -1], False)


def test_the_last_round_ends_it_for_the_leader():
    state = scene("pig", "roll; die 1", "roll; die 2; hold", rounds=1)
    assert (state.payoffs(), state.is_capped) == ([-1, 1], True)


def test_its_baseline_holds_at_twenty():
    agent, state = load_agent("greedy", "pig"), scene("pig", *["roll; die 6"] * 3)
    assert state.describe(agent.act(state.view(0))) == "roll"
    assert state.describe(agent.act(play(state, "roll; die 2").view(0))) == "hold"


@pytest.mark.slow
def test_it_passes_the_contract_at_a_full_table():
    check_game(load_game("pig", players=4))  # the page itself checks two players


def test_other_libraries_find_it():
    assert pettingzoo.make("aec", "gamenight/pig-v0", players=3).unwrapped.game.players == 3
    env = gymnasium.make("gamenight/pig-v0", opponents="greedy")
    env.reset(seed=0)
    assert env.unwrapped.action_masks().tolist() == [True, False]
    spiel_game("pig")
    pyspiel.random_sim_test(pyspiel.load_game("gamenight_pig(target=20)"), 2, True, False)


def test_it_trains():
    game = load_game("pig", players=2)
    run = train(game, steps=600_000, seed=0)
    assert evaluate(game, run.agent, "random", games=2000, seed=1).ci95[0] > 0.75
