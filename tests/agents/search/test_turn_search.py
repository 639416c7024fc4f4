"""The search over later turns, in a game with rerolls."""

from collections import Counter
from functools import cache
from itertools import product

import numpy as np
import pytest

from gamenight.agents import load_agent
from gamenight.agents.networks.afterstate import turn_search, turn_tree
from gamenight.agents.networks.afterstate.turn_search import search_turns
from gamenight.agents.networks.sampling import shortfalls
from gamenight.envs import BatchEnv, GamenightError, load_game
from gamenight.training import train
from tests.envs.penk.penk_scenes import after, choices, roll
from tests.scenes import play
from tests.training.algorithms.afterstate_td.test_expectimax import agent_for, untrained
from tests.training.tiny import TINY

pytestmark = pytest.mark.bounds


def with_simulations(checkpoint, simulations):
    config = checkpoint.description.config | {"simulations": simulations}
    return checkpoint._replace(description=checkpoint.description.model_copy(update={"config": config}))


def champion(game, simulations):
    return agent_for(game, with_simulations(load_agent("pretrained", game).checkpoint, simulations))


@cache
def rolls(count):
    found = Counter(tuple(sorted(dice)) for dice in product("12345J", repeat=count))
    return [(dice, ways / 6**count) for dice, ways in found.items()]


def exact_shares(state, stop):
    """After a stop that leaves one last turn. That turn's stops end the game, so no weights come into it."""
    ends = [roll(play(state.clone(), stop), dice).view(state.game.players - 1) for dice, _ in rolls(6)]
    agent = agent_for(state.game, untrained("penk")[1])
    return sum(chance * agent.analyze(view).values for view, (_, chance) in zip(ends, rolls(6), strict=True))


def on_its_last_roll(state, dice):
    for _ in range(2):
        play(roll(state, "111111"), "keep none")
    return roll(state, dice)


def late_views(count=24):
    games = [load_game("penk", players=players) for players in (2, 3, 4)]
    batch, agent = BatchEnv(games, count, 0), load_agent("greedy", games[0], 0)
    batch.reset()
    for move in range(60):
        batch.step(agent.act_batch(batch.views()), where=np.arange(count) + 36 > move)
    return batch.views()


def test_before_the_last_turn_it_finds_the_exact_values_whatever_the_weights():
    # Six jollies make seat 1 strike a second column. Seat 2 then has the last turn.
    state = after("mark 2x1; strike 1; mark 5x1", "mark 2x2; mark 1x3; mark 5x2", "mark 2x3", players=3)
    on_its_last_roll(state, "JJJJJJ")
    exact = np.array([exact_shares(state, stop) for stop in choices(state, "strike")])
    checkpoint = untrained("penk")[1]
    bare, searched = (
        agent_for(state.game, with_simulations(checkpoint, count)).analyze(state.view(1))
        for count in (0, 100_000)
    )
    np.testing.assert_allclose(searched.action_values, exact[:, 1], atol=1e-5)
    np.testing.assert_allclose(searched.values, exact[0], atol=1e-5)
    assert np.abs(bare.values - exact[0]).max() > 0.05


def test_a_keep_is_worth_the_mean_of_the_exact_stops_that_it_can_reach():
    # Seat 0 has struck two columns, so this round is the last.
    state = after("strike 1; mark 2x1 2x2; mark 2x1 2x2", "strike 2", players=3)
    play(roll(state, "111111"), "keep none")
    roll(state, "334JJJ")
    keep = "keep 3 4 J J J"
    exact, shares = 0, {}
    for dice, chance in rolls(1):
        rolled = roll(play(state.clone(), keep), dice)
        marks = choices(rolled, "mark")
        shares |= {mark: exact_shares(rolled, mark)[1] for mark in marks if mark not in shares}
        exact += chance * max(shares[mark] for mark in marks)
    index = [state.describe(action) for action in state.legal_actions()].index(keep)
    bare, searched = (
        champion(state.game, count).analyze(state.view(1)).action_values[index] for count in (0, 100_000)
    )
    assert searched == pytest.approx(exact, abs=1e-5)
    assert abs(bare - exact) > 1e-3


def test_more_simulations_come_nearer_to_a_deep_search():
    views = late_views()
    value = champion(views.game, 0).network
    deep = search_turns(value, views, 4096, 1)[1]
    errors = [np.abs(search_turns(value, views, count, 1)[1] - deep).mean() for count in (1, 64, 1024)]
    assert errors[0] > errors[1] > errors[2] > 0


def test_a_view_gets_the_same_scores_in_any_batch_and_on_any_threads(monkeypatch):
    views = late_views()
    value = champion(views.game, 0).network
    whole = search_turns(value, views, 32, 1)
    monkeypatch.setattr(turn_search, "_VIEWS_AT_ONCE", 17)
    np.testing.assert_equal(search_turns(value, views, 32, 3), whole)
    alone = [search_turns(value, view.batched, 32, 1)[0] for view in views]
    np.testing.assert_array_equal(np.concatenate(alone), whole[0])


def test_a_full_tree_grows_no_further(monkeypatch):
    views = late_views()
    value = champion(views.game, 0).network
    monkeypatch.setattr(turn_tree, "MOST_EDGES", 0)
    np.testing.assert_allclose(search_turns(value, views, 1000, 1)[0], value.rate_all(views)[0], atol=1e-4)


def test_a_search_on_top_adds_to_the_checkpoints_own_simulations():
    views = late_views(120)
    own = load_agent("pretrained", views.game).checkpoint.description.config["simulations"]
    chosen = load_agent("search:2:pretrained", views.game).act_batch(views)
    rows = np.flatnonzero(views.legal_actions == chosen.repeat(np.diff(views.offsets)))
    added, alone = (
        shortfalls(champion(views.game, count).appraise(views)[0], views.offsets)[rows]
        for count in (own + 2, 2)
    )
    assert not added.any()
    assert alone.any()


def test_simulations_change_no_weight_and_pass_to_a_run_that_starts_from_them(tmp_path):
    config = TINY | {"algo": "lookahead"}
    bare = train("penk", config, steps=500).agent
    run = train("penk", config | {"simulations": 7}, steps=500, out=tmp_path)
    np.testing.assert_equal(run.agent.checkpoint.weights, bare.checkpoint.weights)
    later = train("penk", config, init=run.checkpoint, steps=1).agent
    assert [agent.network.simulations for agent in (bare, run.agent, later)] == [0, 7, 7]


@pytest.mark.parametrize("simulations", [-1, 100_001, 2.5, "many", True])
def test_a_checkpoint_with_impossible_simulations_is_refused(simulations):
    with pytest.raises(GamenightError, match="mine is damaged: its simulations are not a whole number"):
        champion(load_game("penk"), simulations)
