import numpy as np
import pytest

from gamenight.agents import load_agent
from gamenight.envs import BatchEnv, GamenightError, load_game
from gamenight.training import train
from tests.scenes import all_variants, label, three
from tests.training.tiny import TINY


def midgame(games, count=6, moves=9):
    batch = BatchEnv(games, count, 0)
    batch.reset()
    for _ in range(moves):
        batch.step(batch.sample_actions())
    return batch.views()


@pytest.mark.parametrize("game", all_variants(), ids=label)
def test_a_batch_is_analyzed_as_its_views_are(game):
    agent, views = load_agent("pretrained", game), midgame([game, three(game)])
    whole = agent.analyze(views)
    assert (whole.action_values is None, whole.values is None) == (
        game.has_secrets,
        game.name == "code_omega",
    )
    for index, view in enumerate(views):
        one, rows = agent.analyze(view), slice(*views.offsets[index : index + 2])
        assert (len(one.probs), one.probs.sum()) == (len(view.legal_actions), pytest.approx(1))
        assert one.probs == pytest.approx(whole.probs[rows], abs=1e-3)
        if one.values is not None:
            assert (len(one.values), one.values.sum()) == (view.game.players, pytest.approx(1))
            assert [*one.values, 0][: three(game).players] == pytest.approx(whole.values[index], abs=1e-4)
        if one.action_values is not None:
            assert one.action_values == pytest.approx(whole.action_values[rows], abs=1e-4)
            assert one.action_values.max() == pytest.approx(one.values[view.seat], abs=1e-4)


def test_super_hack_override_probabilities_are_how_often_it_plays():
    agent = load_agent("pretrained-v0", "super_hack_override", 0)
    views = midgame("super_hack_override", 60, 0)
    probs = agent.analyze(views).probs
    played = [
        views.legal_actions == agent.act_batch(views).repeat(np.diff(views.offsets)) for _ in range(1500)
    ]
    assert np.mean(played, 0) == pytest.approx(probs, abs=0.05)
    assert ((probs > 0.2) & (probs < 0.8)).any()


@pytest.mark.parametrize("name", ["pick_a_pen", "penk"])
def test_the_value_of_a_games_last_move_is_its_result(name):
    game, rng, results = load_game(name, players=2), np.random.default_rng(0), set()
    agent = load_agent("pretrained", game)
    for _ in range(12):
        state = game.new_state()
        while not state.is_terminal:
            last = state.clone()
            state.apply(rng.choice(state.legal_actions() or [one for one, _ in state.chance_outcomes()]))
        if last.is_chance:
            continue
        analysis = agent.analyze(last.view(last.player))
        for action, value in zip(last.legal_actions(), analysis.action_values, strict=True):
            (after := last.clone()).apply(action)
            if after.is_terminal and len(set(after.scores())) == 2:
                results.add(share := (after.payoffs()[last.player] + 1) / 2)
                assert value == pytest.approx(share, abs=0.01)
    assert results == {0, 1}


@pytest.mark.parametrize("config", [{"discount": 0.9}, {"algo": "sb3"}, {"algo": "examples.ppo:PPO"}])
def test_a_pick_a_pen_critic_that_predicts_something_else_gives_no_values(game, config):
    assert train(game, TINY | config, steps=1).agent.analyze(midgame(game))[1:] == (None, None)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["search:40", "search:40:pretrained"])
def test_a_pick_a_pen_search_is_sure_of_the_move_that_it_then_plays(game, name):
    agent, views = load_agent(name, game, 1), midgame(game)
    analysis = agent.analyze(views)
    assert views.legal_actions[analysis.probs == 1].tolist() == agent.act_batch(views).tolist()
    assert agent.act_batch(views).tolist() != load_agent("random", game, 1).act_batch(views).tolist()
    assert (analysis.values is None) == (name == "search:40")


def test_only_the_movers_pick_a_pen_view_can_be_analyzed(game):
    agent, view = load_agent("pretrained", game), game.new_state().view(0)
    for given, message in (
        (view, "not to move"),
        (view.batched, "not to move"),
        (midgame("penk"), "loaded for"),
    ):
        with pytest.raises(GamenightError, match=message):
            agent.analyze(given)
