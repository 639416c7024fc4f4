"""Training with `algo = "lookahead"`."""

from dataclasses import replace

import numpy as np
import pytest
from torch import nn

from gamenight.agents import load_agent
from gamenight.agents.checkpoint import Checkpoint
from gamenight.agents.dispatch import Player
from gamenight.agents.networks.afterstate.expectimax import Expectimax
from gamenight.envs import GamenightError, load_game
from gamenight.training import evaluate, exploit, train
from gamenight.training.algorithms.afterstate_td.restarts import Restarts
from gamenight.training.algorithms.afterstate_td.returns import Trajectory, afterstate_returns
from gamenight.training.algorithms.afterstate_td.rollout import AfterstateRecorder, Afterstates, Noise
from gamenight.training.config.merge import request_for
from gamenight.training.run.launch import prepare
from tests.envs.penk.penk_scenes import after, sheet
from tests.training.tiny import TINY

SMALL = TINY | {"algo": "lookahead", "horizon": 16, "position_width": 16}


def weights(run):
    return {name: array.tobytes() for name, array in run.agent.checkpoint.weights.items()}


def test_returns_pass_on_errors_and_not_luck():
    # Seat 0 stops; seat 1 rerolls, then stops; seat 0 stops; a fixed opponent ends the game; seat 0 stops.
    def steps(*values):
        return np.array(values)[:, None]

    def zero_sum(*values):
        return steps(*values)[..., None, None].astype(np.float32) * np.float32([1, -1])

    played = Trajectory(
        movers=steps(0, 1, 1, 0, 1, 0),
        began=steps(1, 1, 0, 1, 0, 1) > 0,
        expected=zero_sum(0.0, -0.2, 0.0, 0.3, 0.0, 0.9),
        stopped=steps(1, 0, 1, 1, 0, 1) > 0,
        reached=zero_sum(0.1, 0.0, -0.4, 0.6, 0.0, 0.9),
        done=steps(0, 0, 0, 0, 1, 0) > 0,
        outcomes=zero_sum(0, 0, 0, 0, 1, 0),
    )
    targets = afterstate_returns(played, np.array([2]), 0.5)[:, 0, 0]
    second = 0.3 + 0.5 * (1 - 0.6)
    first = 0.2 + 0.5 * (second - 0.4)
    np.testing.assert_allclose(targets[[0, 2, 3]], [[first, -first], [-second, second], [1, -1]], 1e-6)
    assert np.isnan(targets[5]).all()


def test_an_exploring_turn_keeps_its_noise_through_the_rerolls_and_out_of_the_targets():
    job = prepare(request_for("penk", SMALL | {"num_envs": 32}, {}))
    learner, rng = job.kind(job.plan, []), np.random.default_rng(0)
    value = Expectimax("mine", job.plan.games[0], learner.weights(), job.plan.config.model_dump())
    recorder = AfterstateRecorder(job.plan, learner.envs)
    learner.envs.step = learner.envs.batch.reset()
    recorder.begin()

    def noise_at(step):
        """By [game, action id], of the legal stops."""
        views, scores = recorder.rate(step, value)
        scores = recorder.explore(views, scores, value, Noise(0, 0.5, 0.5), rng)
        noise = np.full((32, views.game.num_actions), np.nan)
        owners = np.arange(32).repeat(np.diff(views.offsets))
        noise[owners, views.legal_actions] = scores - value.rate_all(views)[0]
        return noise[:, 462:], value.rate_all(views, whole_turn=True)[1]

    before, expected = noise_at(0)
    np.testing.assert_array_equal(recorder.played.expected[0], expected)
    assert 8 < (np.nanmax(np.abs(before), 1) > 1).sum() < 24
    recorder.advance(0, np.zeros(32, np.int64), rng)  # keep none
    later, _ = noise_at(1)
    in_both = ~np.isnan(before + later)
    assert np.abs(later[in_both]).max() > 1
    np.testing.assert_allclose(later[in_both], before[in_both], atol=1e-3)


def test_restarts_replace_their_share_of_new_games_by_close_positions_of_the_same_table():
    job = prepare(request_for("penk", SMALL | {"num_envs": 240, "smallest_table_weight": 1}, {}))
    envs, rng = job.kind(job.plan, []).envs, np.random.default_rng(0)
    openings = ["mark 5x1", "mark 4x1"]  # the first leaves a close game, and the second a settled one
    stored = [after(opening, players=players).position for players in (2, 3) for opening in openings]
    targets = np.zeros((4, 2, 4), np.float32)
    targets[1::2, 0, 0] = 1
    replay = Afterstates(np.concatenate(stored), np.array([0, 0, 1, 1]), np.zeros(4, np.int64), targets)
    is_new = np.arange(240) < 210
    envs.step = replace(envs.batch.reset(), done=is_new)

    Restarts(envs, replay.take(np.tile(np.arange(4), 20)), 0.75, rng).replace_new_games()
    sheets = [sheet(envs.batch.state(game), 0) for game in range(240)]
    restarted = np.array([rows[4][0] == "o" for rows in sheets])
    may_restart = is_new & (envs.players < 4)
    assert 0.6 < restarted[may_restart].mean() < 0.9
    assert not restarted[~may_restart].any()
    assert sum(rows[3][0] == "o" for rows in sheets) < 3
    assert envs.step.player.tolist() == restarted.tolist()


def test_muon_takes_the_matrices_between_layers_from_adam():
    job = prepare(request_for("penk", SMALL | {"muon": True, "position_layers": 3}, {}))
    learner = job.kind(job.plan, [])
    learner.iterate()
    names = {weight: name for name, weight in learner.network.named_parameters()}
    by_muon, by_adam = ({names[key] for key in one.state} for one in (learner.muon, learner.optimiser))
    assert by_muon == {"join.weight", "trunk.0.weight"}
    assert by_adam == set(names.values()) - by_muon


def test_muon_is_refused_with_a_torch_that_lacks_it(monkeypatch):
    monkeypatch.delattr("torch.optim.Muon")
    with pytest.raises(GamenightError, match="muon needs torch 2"):
        train("penk", SMALL | {"muon": True}, steps=1)


@pytest.mark.parametrize("skip", [False, True])
def test_a_run_from_a_checkpoint_keeps_its_skip_connection_and_its_way_to_plan(tmp_path, skip):
    own = {"skip_connection": skip, "rival_noise": 0.3, "breadth": 5}
    first = train("pick_a_pen", SMALL | own, steps=1, out=tmp_path)
    later = train("pick_a_pen", TINY | {"algo": "lookahead"}, init=first.checkpoint, steps=1).agent.checkpoint
    assert {key: later.description.config[key] for key in own} == own
    assert ("skip" in later.weights) == skip


@pytest.mark.parametrize(("plain", "steps", "rival"), [(False, 25_000, "greedy"), (True, 3000, "random")])
@pytest.mark.slow
def test_a_moment_of_play_learns_to_win_penk_and_a_game_without_hooks(plain, steps, rival):
    game = load_game("pick_a_pen" if plain else "penk", players=2)
    config = SMALL | {"horizon": 32, "learning_rate": 0.01, "reuse": 4, "minibatch": 128}
    run = train(game, config | ({"encoder": "raw"} if plain else {}), steps=steps)
    assert run.agent.checkpoint.description.network == "lookahead-v1"
    assert evaluate(game, run.agent, rival, 400).ci95[0] > 0.5


def test_the_seed_alone_decides_penks_weights():
    def trained(**config):
        return weights(train("penk", SMALL | {"num_envs": 48, "horizon": 8} | config, steps=700))

    assert trained(threads=1) == trained(threads=4, check_games=2) != trained(seed=1)


@pytest.mark.parametrize("own", [{"muon": True}, {"opponents": ["greedy", "random"]}])
def test_a_resumed_penk_run_equals_an_unbroken_one(tmp_path, own):
    config = SMALL | own | {"num_envs": 8, "horizon": 8, "reuse": 1}
    train("penk", config, steps=900, out=tmp_path / "broken")
    resumed = train("penk", steps=1100, out=tmp_path / "broken", resume=True)
    whole = train("penk", config, steps=1100, out=tmp_path / "whole")
    assert resumed.checkpoint.read_bytes() == whole.checkpoint.read_bytes()
    assert load_agent(whole.checkpoint, "penk").checkpoint.description.network == "lookahead-v1"


def test_a_resumed_run_at_level_2_equals_an_unbroken_one(tmp_path):
    game, config = load_game("pick_a_pen", level=2), SMALL | {"opponents": ["greedy"]}
    train(game, config, steps=256, out=tmp_path / "broken")
    resumed = train(game, steps=768, out=tmp_path / "broken", resume=True)
    assert weights(resumed) == weights(train(game, config | {"threads": 1}, steps=768))


@pytest.mark.parametrize(
    ("name", "config", "network"),
    [
        ("pick_a_pen", {}, "lookahead-v1"),
        ("pick_a_pen", {"exploration": 0.2}, "boards-v0"),
        ("pick_a_pen", {"init": "pretrained-v0"}, "boards-v0"),
        ("penk", {"init": "pretrained-v0"}, "lookahead-v0"),
    ],
)
def test_older_weights_and_n_tuple_configs_keep_their_network(name, config, network):
    run = train(name, TINY | {"algo": "lookahead"} | config, steps=1)
    assert run.agent.checkpoint.description.network == network


@pytest.mark.parametrize(
    ("config", "table"),
    [
        ({}, "facts-v1"),
        ({"facts_version": 0}, "facts-v0"),
        ({"init": "pretrained-v0"}, "facts-v0"),
        ({"init": "pretrained-v1"}, "facts-v1"),
    ],
)
def test_a_new_penk_run_reads_the_newer_facts_and_older_weights_keep_theirs(config, table):
    run = train("penk", TINY | {"algo": "lookahead"} | config, steps=1)
    assert [name for name in weights(run) if name.startswith("facts")] == [table]


def test_penk_starts_from_given_weights_against_a_given_opponent():
    class Counting:
        moves = 0

        def act(self, view):
            self.moves += 1
            return view.legal_actions[-1]

    start, opponent = train("penk", SMALL, steps=256, seed=1).agent.checkpoint.weights, Counting()
    config = SMALL | {"learning_rate": 1e-5, "opponents": ["mine"], "opponent_share": 1.0}
    job = prepare(request_for("penk", config, {"steps": 256}))
    job = replace(job, start=Checkpoint(job.plan.description(0), start))
    ended = job.run(job.in_this_process([Player("mine", opponent)]), [], None).agent.checkpoint.weights
    assert opponent.moves > 100
    assert 0 < max(np.abs(ended[name] - start[name]).max() for name in start) < 1e-3


@pytest.mark.parametrize("name", ["penk", "pick_a_pen"])
def test_an_exploiter_starts_from_a_lookahead_policys_weights(name):
    result = exploit(load_game(name), "pretrained", config=TINY, steps=128, games=4)
    assert (result.from_weights, result.config["algo"]) == (True, "lookahead")


@pytest.mark.parametrize(
    ("name", "config", "network", "message"),
    [
        ("super_hack_override", {}, None, "needs a game without secrets, unlike super_hack_override"),
        ("penk", {}, nn.Linear(285, 1017), "no network or encoder of your own"),
        ("penk", {"device": "cuda"}, None, "runs on the cpu, not 'cuda'"),
        ("penk", {"breadth": 4}, None, "a game without a Draft does not read breadth"),
        ("pick_a_pen", {"turn_noise": 0.1}, None, "a game without a Turn does not read turn_noise"),
        ("pick_a_pen", {"simulations": 8}, None, "a game without a Turn does not read simulations"),
        ("pick_a_pen", {"encoder": "raw", "breadth": 4}, None, "reads observations does not read breadth"),
        (
            "penk",
            {"opponents": ["random"], "restart_share": 0.1},
            None,
            "opponents does not read restart_share",
        ),
        ("penk", {"facts_version": 2}, None, "penk has no facts_version 2 here, only 0, 1"),
        ("penk", {"encoder": "raw", "facts_version": 0}, None, "observations does not read facts_version"),
        ("penk", {"position_layers": 1}, None, "position_layers must be a whole number from 2 to 16"),
        ("penk", {"num_envs": 2**20, "horizon": 4096}, None, "with num_envs = 1,048,576 and horizon = 4,096"),
    ],
)
def test_what_it_cannot_do_is_refused(name, config, network, message):
    with pytest.raises(GamenightError, match=message):
        train(name, SMALL | config, network, steps=128)
