"""PPO with an afterstate value."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from gamenight.agents import load_agent
from gamenight.agents.networks.decisions import PAYOFF
from gamenight.envs import BatchEnv, GamenightError, load_game
from gamenight.envs.contract import CHECKS
from gamenight.envs.core.game import Game
from gamenight.training import evaluate, kit, load_network, train
from gamenight.training.algorithms.ppo.learner import PPO
from tests.training.tiny import TINY, planned


class Blank:
    size = 3

    def encode(self, view):
        return [0, 0, 0]


@pytest.mark.parametrize(
    ("name", "config", "encoder", "network"),
    [
        ("penk", {}, None, "afterstate-scorer-v0"),
        ("pick_a_pen", {"algo": "league"}, None, "afterstate-scorer-v0"),
        ("pick_a_pen", {"afterstates": False}, None, "scorer-v0"),
        ("pick_a_pen", {"encoder": "raw"}, None, "scorer-v0"),
        ("pick_a_pen", {}, Blank(), "scorer-v0"),
        ("super_hack_override", {}, None, "scorer-v0"),
    ],
)
def test_it_values_afterstates_where_the_game_lists_facts(name, config, encoder, network):
    run = train(name, TINY | config, encoder=encoder, steps=1)
    assert run.agent.checkpoint.description.network == network
    assert ("win_loss" in run.metrics[-1]) == (network != "scorer-v0")


@pytest.mark.parametrize("name", ["penk", "pick_a_pen"])
def test_a_checkpoint_plays_in_numpy_as_in_torch(name, tmp_path):
    game = load_game(name, players=3)
    run = train(game, TINY, steps=512, out=tmp_path)
    network, batch = load_network(run.checkpoint, game), BatchEnv(game, 8, 0)
    batch.reset()
    for _ in range(11):
        batch.step(batch.sample_actions())
    views = batch.views()
    scores, values = network.predict(network.complete(kit.encoded(views), views))
    stored_scores, stored_values = load_agent(run.checkpoint, game).appraise(views)
    np.testing.assert_allclose(stored_scores, scores, atol=1e-3)
    np.testing.assert_allclose(stored_values, values, atol=1e-4)
    with pytest.raises(GamenightError, match=r"network\.complete\(decisions, views\)"):
        network.predict(kit.encoded(views))


def test_penks_dice_are_out_of_its_advantages(monkeypatch):
    """With the champion's value, they spread several times less than that value does from move to move."""
    game = load_game("penk", players=2)
    agent, batch = load_agent("pretrained", game), BatchEnv(game, 16, 0)
    ppo = PPO(planned(game, TINY | {"td_lambda": 0, "horizon": 64}))
    monkeypatch.setattr(type(ppo.actor), "afterstate_value", lambda _: agent.network)
    ppo.actor.log_sharpness.data.fill_(8)
    rollout = ppo.next_rollout()
    batch.reset()
    values, goes_on = [], []
    for _ in range(80):
        views = batch.views()
        values.append(agent.appraise(views)[1][np.arange(16), PAYOFF, views.seats])
        goes_on.append(~batch.step(agent.act_batch(views)).done)
    with_luck = np.diff(values, axis=0)[np.array(goes_on[:-1])].std()
    assert 0 < rollout.advantages[:, PAYOFF].std() < with_luck / 3


def test_a_run_goes_on_from_its_weights_with_or_without_afterstates(game, tmp_path):
    for afterstates in (True, False):
        first = train(game, TINY | {"afterstates": afterstates}, steps=1, out=tmp_path / str(afterstates))
        second = train(game, TINY | {"learning_rate": 1e-7}, init=first.checkpoint, steps=1)
        assert second.config["afterstates"] == afterstates
        for name, array in first.agent.checkpoint.weights.items():
            np.testing.assert_allclose(second.agent.checkpoint.weights[name], array, atol=1e-4)


def test_a_runs_own_config_goes_with_its_weights(tmp_path):
    train("super_hack_override", TINY, steps=1, out=tmp_path)
    assert train("super_hack_override", tmp_path / "config.toml", init=tmp_path).steps == 128


def test_a_frozen_afterstate_value_stays_as_it_is(game, tmp_path):
    network = load_network(train(game, TINY, steps=1, out=tmp_path).checkpoint, game)
    network.afterstates.requires_grad_(False)
    before = {name: weight.clone() for name, weight in network.named_parameters()}
    train(game, TINY, network=network, steps=256)
    moved = {name for name, weight in network.named_parameters() if not torch.equal(weight, before[name])}
    assert "log_sharpness" in moved
    assert not any(name.startswith("afterstates.") for name in moved)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "steps", "least"), [("pick_a_pen", 150_000, 0.4), ("penk", 150_000, 0.42)])
def test_a_few_seconds_come_near_the_expert(name, steps, least):
    game = load_game(name, players=2)
    run = train(game, {"check_games": 0}, steps=steps)
    assert evaluate(game, run.agent, "expert", 1000, seed=7).win_share > least


def test_the_contract_finds_facts_that_are_out_of_range(game):
    broken = Game(replace(game.definition, facts=game.facts._replace(kinds=100)), {})
    with pytest.raises(AssertionError, match="id is out of range"):
        CHECKS["facts_are_in_range_and_alike_by_either_route"](broken)
