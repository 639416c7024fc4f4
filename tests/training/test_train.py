import random

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from threadpoolctl import threadpool_info, threadpool_limits
from torch import nn

from gamenight.agents import load_agent
from gamenight.agents.networks.decisions import Decisions, encode_each
from gamenight.agents.networks.scorer import Scorer
from gamenight.envs import BatchEnv, GamenightError, load_game
from gamenight.training import evaluate, load_policy, train
from gamenight.training.kit import ActionScorer, Inputs
from tests.scenes import all_variants, label, three
from tests.training.tiny import TINY


def policy(run):
    return run.checkpoint.read_bytes()


def test_a_few_seconds_of_self_play_beat_greedy(game):
    run = train(game, {"check_games": 0}, steps=60_000)
    assert evaluate(game, run.agent, "greedy", 400).ci95[0] > 0.6


@pytest.mark.parametrize("game", all_variants(), ids=label)
def test_every_variant_trains_at_all_its_tables_from_its_shipped_config(game, tmp_path):
    run = train(game, TINY, steps=256, out=tmp_path)
    assert run.config["game"] == (game.id if game.version else game.name)
    assert run.agent.checkpoint.description.player_counts == list(game.player_counts)
    batch = BatchEnv(three(game), 4, 0)
    step = batch.reset()
    assert step.action_mask[
        range(4), load_agent(run.checkpoint, batch.games[0]).act_batch(batch.views())
    ].all()


def test_the_seed_alone_decides_the_policy(game, tmp_path):
    def weights(**config):
        trained = train(game, TINY | config, steps=512).agent.checkpoint.weights
        return {name: array.tobytes() for name, array in trained.items()}

    before = (random.getstate(), torch.get_rng_state().tolist(), torch.get_num_threads())
    assert weights(threads=1) == weights(threads=2, check_games=4, check_seconds=0) != weights(seed=1)
    assert before == (random.getstate(), torch.get_rng_state().tolist(), torch.get_num_threads())


@pytest.mark.parametrize("opponents", [[], ["greedy", "random"]])
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, opponents):
    config = TINY | {"opponents": opponents, "seed": 3}
    train("pick_a_pen", config, steps=600, out=tmp_path / "broken")
    resumed = train("pick_a_pen", steps=1500, out=tmp_path / "broken", resume=True)
    assert policy(resumed) == policy(train("pick_a_pen", config, steps=1500, out=tmp_path / "whole"))


def test_a_run_is_never_overwritten_unasked_or_for_a_bad_request(game, tmp_path):
    first = policy(train(game, TINY, steps=128, out=tmp_path))
    (tmp_path / "notes.txt").write_text("mine")
    for arguments, message in [
        ({}, "already holds a run: resume it, overwrite it"),
        ({"overwrite": True, "device": "tpu"}, "device 'tpu' is not available here; choose from cpu"),
        ({"overwrite": True, "network": nn.Linear(510, 3)}, r"of shape \(16, 80\), not shape \(16, 3\)"),
        ({"resume": True, "seed": 1}, "has seed = 0, not seed = 1"),
        (
            {"resume": True, "network": nn.Linear(510, 80)},
            "was trained with the network afterstate-scorer-v0",
        ),
    ]:
        with pytest.raises(GamenightError, match=message):
            train(game, TINY, steps=256, out=tmp_path, **arguments)
    with pytest.raises(GamenightError, match="has level = 1, not level = 2"):
        train(load_game("pick_a_pen", level=2), out=tmp_path, resume=True)
    assert (tmp_path / "policy.safetensors").read_bytes() == first
    assert policy(train(game, TINY, steps=128, seed=1, out=tmp_path, overwrite=True)) != first
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_two_runs_cannot_share_a_folder(game, tmp_path):
    def intrude(_):
        train(game, TINY, steps=128, out=tmp_path, overwrite=True)

    with pytest.raises(GamenightError, match="another process is working in"):
        train(game, TINY, steps=128, out=tmp_path, progress=intrude)


def test_progress_and_tensorboard_carry_the_live_win_shares(game, tmp_path):
    seen = []
    run = train(game, TINY | {"check_games": 4}, minutes=0.005, out=tmp_path, progress=seen.append)
    assert run.seconds >= 0.3
    assert (seen[-1].fraction, seen[-1].steps, list(seen[-1].win_shares)) == (
        1,
        run.steps,
        ["greedy", "expert"],
    )
    logged = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("win_share/greedy")[-1]
    assert (logged.step, logged.value) == (run.steps, pytest.approx(seen[-1].win_shares["greedy"]))


@pytest.mark.parametrize("layers", [(1, 2), (3, 4)])
def test_numpy_and_torch_give_the_same_scores_and_values(game, layers):
    batch = BatchEnv(game, 50, 0, action_features=True)
    batch.reset()
    for count in range(30):
        step = batch.step(batch.sample_actions(), where=np.arange(50) > count)
    decisions = Decisions(step.observation, step.action_features, step.legal_actions, step.offsets)
    torch.manual_seed(0)
    sizes = (game.encoder().size, game.action_encoder.size, 4, (24, layers[0]), (12, layers[1]))
    network, heir = ActionScorer(*sizes), ActionScorer(*sizes)
    for parameter in network.parameters():
        nn.init.normal_(parameter, std=0.2)
    for one in (network, heir):
        one.calibrate(Inputs.of(decisions, torch.device("cpu")))
    heir.import_weights(network.export_weights())
    for forward in (Scorer(network.export_weights()), heir.predict):
        for ours, theirs in zip(forward(decisions), network.predict(decisions), strict=True):
            assert theirs.std() > 0.1
            np.testing.assert_allclose(ours, theirs, atol=1e-4)


class RowScorer(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(20, 16), nn.ReLU(), nn.Linear(16, 1))

    def forward(self, observation, action_features, legal_actions, owners):
        return self.layers(action_features)[:, 0]


class Progress:
    size = 1

    def encode(self, view):
        return [len(view.legal_actions) / 80]


def test_a_users_network_learns_and_loads_again(game, tmp_path):
    run = train(game, TINY | {"learning_rate": 0.01}, RowScorer(), steps=6000, out=tmp_path)
    assert evaluate(game, run.agent, "random", 100).ci95[0] > 0.8
    with pytest.raises(GamenightError, match=r"your own network \(RowScorer\); load it with"):
        load_agent(run.checkpoint, game)
    with pytest.raises(GamenightError, match="not the one that was trained"):
        load_policy(run.checkpoint, game, network=nn.Linear(510, 80))
    loaded = load_policy(run.checkpoint, game, network=RowScorer())
    batch = BatchEnv(game, 4, 0)
    batch.reset()
    np.testing.assert_array_equal(loaded.appraise(batch.views())[0], run.agent.appraise(batch.views())[0])


@pytest.mark.parametrize("network", [None, nn.Linear(1, 80)])
def test_a_users_encoder_fits_ours_or_a_plain_network(game, tmp_path, network):
    run = train(game, TINY, network, encoder=Progress(), steps=256, out=tmp_path)
    assert run.agent.checkpoint.description.observation_size == 1
    with pytest.raises(GamenightError, match=r"your own encoder \(Progress\)"):
        load_policy(run.checkpoint, game, network=network)
    assert (
        evaluate(game, load_policy(tmp_path, game, network=network, encoder=Progress()), "random", 4).games
        == 4
    )


def test_an_encoder_of_the_wrong_size_is_named(game):
    encoder = Progress()
    encoder.size = 2
    with pytest.raises(GamenightError, match=r"Progress.encode must give 2 finite floats, not shape \(1,\)"):
        train(game, TINY, encoder=encoder, steps=128)


def test_an_encoder_may_reuse_its_buffer():
    class Reusing:
        size, buffer = 1, np.zeros(1, np.float32)

        def encode(self, view):
            self.buffer[0] = view
            return self.buffer

    assert encode_each(Reusing(), [1, 2, 3]).tolist() == [[1], [2], [3]]


def test_loading_a_policy_leaves_the_given_network_alone(game, tmp_path):
    train(game, TINY, nn.Linear(510, 80), steps=128, out=tmp_path)
    mine = nn.Linear(510, 80)
    before = mine.weight.clone()
    load_policy(tmp_path, game, network=mine)
    assert torch.equal(mine.weight, before)


class Broken:
    def act(self, view):
        return {}["missing"]


def test_numpy_keeps_to_a_runs_threads_and_gets_its_own_back(game):
    def numpy_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    during = []
    with threadpool_limits(2, "blas"):
        train(game, TINY | {"threads": 1}, steps=128, progress=lambda _: during.append(numpy_threads()))
        assert (during, 2 in numpy_threads()) == ([{1}], True)


def test_a_failing_opponent_is_named(game):
    with pytest.raises(GamenightError, match=r"the opponent .*:Broken raised KeyError: 'missing'"):
        train(game, TINY | {"opponents": [f"{__name__}:Broken"]}, steps=128)
