"""The search on top of an afterstate value."""

from collections import Counter
from itertools import product

import numpy as np
import pytest

from gamenight.agents import load_agent
from gamenight.agents.networks.decisions import PAYOFF
from gamenight.agents.search import next_turn
from gamenight.envs import BatchEnv, load_game
from gamenight.training import evaluate, train
from tests.envs.penk.penk_scenes import after, roll
from tests.scenes import play
from tests.training.algorithms.afterstate_td.test_expectimax import agent_for, untrained
from tests.training.tiny import TINY


def views_of(name, moves):
    games = [load_game(name, players=players) for players in (2, 3)]
    batch, agent = BatchEnv(games, 24, 0), load_agent("greedy", games[0], 0)
    batch.reset()
    for move in range(moves):
        batch.step(agent.act_batch(batch.views()), where=np.arange(24) * moves > 23 * move)
    return batch.views()


@pytest.mark.parametrize(("name", "moves"), [("pick_a_pen", 31), ("penk", 60)])
def test_it_changes_only_close_decisions_and_repeats_itself(name, moves):
    views = views_of(name, moves)
    bare = load_agent("pretrained", views.game)
    scores, _ = bare.appraise(views)
    chosen, again = (load_agent("search:32:pretrained", views.game, 1).act_batch(views) for _ in range(2))
    assert chosen.tolist() == again.tolist()
    close = 5 * (1 + bare.checkpoint.description.config["margin_weight"])  # in points of win share
    for action, first, last in zip(chosen, views.offsets, views.offsets[1:], strict=False):
        rated = dict(zip(views.legal_actions[first:last], scores[first:last], strict=True))
        assert rated[action] >= max(rated.values()) - close


def test_it_never_plays_a_pick_that_the_rest_of_the_draft_refutes(monkeypatch):
    """Here each view's last candidate turns out far better than those that were rated above it."""
    last = {}

    def played_out(value, games, ends, seats, actions):
        last.update(zip(map(bytes, ends.records), actions, strict=True))
        values = np.zeros((len(actions), 2, 4), np.float32)
        values[:, 0, 0] = np.arange(len(actions))
        return values

    monkeypatch.setattr("gamenight.agents.search.next_roll.play_to_chance", played_out)
    views = views_of("pick_a_pen", 20)
    chosen = load_agent("search:8:pretrained", views.game, 1).act_batch(views)
    pairs = [
        (action, last.get(bytes(record)))
        for action, record in zip(chosen, views.positions.records, strict=True)
    ]
    searched = [action == best for action, best in pairs if best is not None]
    assert len(searched) > 5
    assert all(searched)


def test_before_penks_last_turn_it_finds_the_exact_value_whatever_the_weights():
    # Six jollies make seat 1 strike a second column. Seat 2 then has the last turn.
    state = after("mark 2x1; strike 1; mark 5x1", "mark 2x2; mark 1x3; mark 5x2", "mark 2x3", players=3)
    state = play(roll(play(roll(state, "111111"), "keep none"), "111111"), "keep none")
    roll(state, "JJJJJJ")
    agent = agent_for(state.game, untrained("penk")[1])
    turns = next_turn.Turns(agent.network, state.view(1).batched, whole_turn=False)
    stop, at_first = turns.cache.probs[0].argmax(), turns.cache.values[0].copy()
    turns.deepen(np.array([100]))

    exact = np.zeros(3)
    for dice, ways in Counter(map(tuple, map(sorted, product("12345J", repeat=6)))).items():
        last_turn = roll(play(state.clone(), state.describe(stop)), dice)
        exact += ways / 6**6 * agent.appraise(last_turn.view(2).batched)[1][0, PAYOFF, :3]
    np.testing.assert_allclose(turns.cache.values[0, stop, PAYOFF, :3], np.roll(exact, 1), atol=1e-5)
    assert np.abs(at_first[stop, PAYOFF, :3] - np.roll(exact, 1)).max() > 0.1


def test_more_simulations_look_more_turns_ahead_and_are_never_exceeded(monkeypatch):
    state = roll(after("mark 1x1 2x2 3x3; mark 1x1 1x2 4x4", "mark 2x1 4x2; mark 2x2 3x5"), "12334J")
    value, sizes = load_agent("pretrained", state.game).network, []

    class Counted(next_turn.Turns):
        def __init__(self, value, views, whole_turn):
            sizes.append(len(views))
            super().__init__(value, views, whole_turn)

    monkeypatch.setattr(next_turn, "Turns", Counted)
    depths = []
    for budget in (0, 30, 300):
        sizes.clear()
        Counted(value, state.view(0).batched, False).deepen(np.array([budget]))
        assert sum(sizes[1:]) <= budget
        depths.append(len(sizes))
    assert depths[0] == 1 < depths[1] <= depths[2]
    assert depths[2] > 2


@pytest.mark.slow
def test_it_gains_on_ppo_by_its_afterstate_value(game, tmp_path):
    run = train(game, TINY | {"num_envs": 64}, steps=10_000, out=tmp_path).checkpoint
    assert evaluate(game, f"search:16:{run}", run, 600, seed=5).win_share > 0.52


@pytest.mark.slow
def test_thinking_longer_wins_more_at_pick_a_pen():
    result = evaluate(load_game("pick_a_pen"), "search:64:pretrained", "pretrained", 300, 7, adjust_luck=True)
    assert result.adjusted_share > 0.5
