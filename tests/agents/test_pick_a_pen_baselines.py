import numpy as np
import pytest

from gamenight.agents import load_agent
from gamenight.agents.games.pick_a_pen.outlooks import best_of
from gamenight.envs import load_game
from gamenight.envs.contract.playing import play_on
from gamenight.training import evaluate
from tests.scenes import all_tables, label, scene


def choice(name, state, seed=0):
    return state.describe(load_agent(name, state.game, seed).act(state.view(state.player)))


def test_level_1_has_the_known_averages(game):
    assert evaluate(game, "random", "random", 8000).mean_score == pytest.approx(5.2, abs=0.2)
    assert evaluate(game, "greedy", "greedy", 8000).mean_score == pytest.approx(34.0, abs=0.35)
    assert evaluate(game, "greedy", "random", 8000).win_share == pytest.approx(0.999, abs=0.002)


@pytest.mark.parametrize("level", [1, 3])
def test_greedy_takes_the_most_points_now(level):
    game = load_game("pick_a_pen", level=level)
    greedy = load_agent("greedy", game, 0)
    for state in play_on(game.new_state(), np.random.default_rng(0)):
        if state.player >= 0:
            after = {}
            for action in state.legal_actions():
                twin = state.clone()
                twin.apply(action)
                after[action] = twin.scores()[state.player]
            assert after[greedy.act(state.view(state.player))] == max(after.values())


def test_greedy_breaks_ties_at_random():
    state = scene("pick_a_pen", "pen red 6; pen orange 2; pen green 3; pen blue 4; pen purple 5")
    chosen = {choice("greedy", state, seed) for seed in range(150)}
    assert chosen == {f"take red r{row}c{column}" for row in range(1, 5) for column in range(1, 5)}


def test_greedy_at_level_2_scores_by_choice_only_with_one_cell_left():
    roll = "pen red 6; pen orange 2; pen green 3; pen blue 4; pen purple 5; take red r1c1"
    assert choice("greedy", scene("pick_a_pen", roll, level=2)) == "score none"
    assert choice("greedy", scene("pick_a_pen", roll, level=2, rows=2)) == "score column"


def test_expert_takes_the_pen_that_the_next_seat_needs():
    # Green and blue are both worth 5 in seat 0's last cell, but only green fits seat 1's.
    first = "pen red 1; pen orange 2; pen green 1; pen blue 3; pen purple 3"
    takes = "take green r1c1; take orange r1c1; take red r1c2; take blue r1c2; take purple r2c1"
    second = "pen red 1; pen orange 1; pen green 5; pen blue 5; pen purple 1; take red r2c1"
    state = scene("pick_a_pen", first, takes, second, rows=2, columns=2)
    assert {choice("expert", state, seed) for seed in range(10)} == {"take green r2c2"}


def test_the_best_of_two_dice():
    assert best_of(np.arange(1.0, 7.0), 2.0) == pytest.approx(161 / 36)


@pytest.mark.bounds
@pytest.mark.parametrize("game", all_tables("pick_a_pen"), ids=label)
def test_expert_beats_greedy_and_greedy_beats_random(game):
    for stronger, weaker in (("expert", "greedy"), ("greedy", "random")):
        assert evaluate(game, stronger, weaker, 48, seed=1).ci95[0] > 1 / game.players


@pytest.mark.bounds
@pytest.mark.parametrize("level", [1, 2, 3])
@pytest.mark.parametrize(("rows", "columns"), [(2, 6), (6, 3)])
def test_expert_plays_any_sheet(level, rows, columns):
    game = load_game("pick_a_pen", level=level, rows=rows, columns=columns, bonus=True)
    assert evaluate(game, "expert", "random", 30).ci95[0] > 0.5
