"""The search on top of an afterstate value."""

import numpy as np
import pytest

from gamenight.agents import load_agent
from gamenight.envs import BatchEnv, load_game
from gamenight.training import evaluate, train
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


@pytest.mark.slow
def test_it_gains_on_ppo_by_its_afterstate_value(game, tmp_path):
    run = train(game, TINY | {"num_envs": 64}, steps=10_000, out=tmp_path).checkpoint
    assert evaluate(game, f"search:16:{run}", run, 600, seed=5).win_share > 0.52


@pytest.mark.slow
def test_thinking_longer_wins_more_at_pick_a_pen():
    result = evaluate(load_game("pick_a_pen"), "search:64:pretrained", "pretrained", 300, 7, adjust_luck=True)
    assert result.adjusted_share > 0.5
