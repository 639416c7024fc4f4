import numpy as np
import pytest
import torch
from torch import nn

from gamenight.agents import load_agent
from gamenight.envs import BatchEnv, GamenightError, load_game
from gamenight.training import evaluate, kit, load_network, train
from gamenight.training.algorithms import algorithm_for
from tests.scenes import all_variants, label
from tests.training.tiny import TINY, TINY_TOML, planned

STILL = TINY | {"learning_rate": 1e-9}


def some_views(game):
    batch = BatchEnv(game, 16, 0)
    batch.reset()
    for _ in range(6):
        batch.step(batch.sample_actions())
    return batch.views()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "algo"),
    [
        ("pick_a_pen", None),
        ("penk", None),
        *(("super_hack_override", algo) for algo in ("selfplay", "league", "sb3", "examples.ppo:PPO")),
        ("code_omega", "selfplay"),
    ],
)
def test_one_iteration_leaves_a_learner_as_strong_as_its_champion(name, algo):
    game = load_game(name, players=2)
    run = train(game, {"check_games": 0}, algo=algo, init="pretrained", steps=1)
    if name == "penk":  # whose search makes 2,000 games slow
        share = evaluate(game, run.agent, "pretrained", 100, seed=9, adjust_luck=True).adjusted_share
    else:
        share = evaluate(game, run.agent, "pretrained", 2000, seed=9).win_share
    assert share > 0.47


@pytest.mark.parametrize("game", all_variants(), ids=label)
def test_load_network_holds_the_champions_weights(game):
    before = torch.random.get_rng_state()
    network, weights = load_network("pretrained", game), load_agent("pretrained", game).checkpoint.weights
    assert isinstance(network, nn.Module)
    assert network.export_weights().keys() == weights.keys()
    assert all(np.array_equal(array, weights[name]) for name, array in network.export_weights().items())
    assert torch.equal(torch.random.get_rng_state(), before)


@pytest.mark.parametrize("way", ["path", "module", "network", "recurrent", "sb3"])
def test_each_way_to_fine_tune_starts_with_the_super_hack_override_champions_play(way):
    game = load_game("super_hack_override", players=2)
    module = load_network("pretrained-v0", game)
    given = {
        "path": {"config": STILL | {"init": " Pretrained-v0"}},
        "module": {"config": STILL, "init": module},
        "network": {"config": STILL, "network": module},
        "recurrent": {"config": STILL | {"recurrent": True}, "init": "pretrained-v0"},
        "sb3": {"config": STILL, "init": "pretrained-v0", "algo": "sb3"},
    }[way]
    agent, views = train(game, steps=1, **given).agent, some_views(game)
    wanted = load_agent("pretrained-v0", game).analyze(views).probs
    assert agent.analyze(views).probs == pytest.approx(wanted, abs=1e-3)
    assert evaluate(game, agent, "expert", 2).met_in_training  # as the champion did


def test_a_pick_a_pen_run_takes_its_sizes_and_schedules_from_its_start_and_resumes_without_it(game, tmp_path):
    config = TINY | {"position_width": 24, "action_layers": 3, "encoder": "raw", "half_life": 128}
    first = train(game, config | {"entropy": 0.3, "learning_rate": 0.0006}, steps=256, out=tmp_path / "first")
    whole = train(game, TINY, init=first.folder, steps=256, out=tmp_path / "whole")
    inherited = [whole.config[key] for key in ("position_width", "action_layers", "entropy", "learning_rate")]
    assert inherited == pytest.approx([24, 3, 0.1, 0.0002])
    train(game, TINY, init=first.folder, steps=128, out=tmp_path / "parts")
    first.checkpoint.unlink()
    parts = train(game, TINY, init=first.folder, steps=256, out=tmp_path / "parts", resume=True)
    assert parts.checkpoint.read_bytes() == whole.checkpoint.read_bytes()


def test_an_own_pick_a_pen_network_starts_from_its_own_checkpoint(game, tmp_path):
    first = train(game, TINY | {"position_width": 8}, nn.Linear(510, 80), steps=128, out=tmp_path)
    second = train(game, STILL, nn.Linear(510, 80), init=tmp_path, steps=128)
    for name, array in first.agent.checkpoint.weights.items():
        assert second.agent.checkpoint.weights[name] == pytest.approx(array, abs=1e-6)
    with pytest.raises(GamenightError, match="custom:Linear; give that again"):
        train(game, TINY, init=tmp_path)
    with pytest.raises(GamenightError, match="not the one that was trained"):
        train(game, TINY, nn.Sequential(nn.Linear(510, 80)), init=tmp_path)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("pick_a_pen --init pretrained --algo selfplay", "lookahead-v1, which algo selfplay does not train"),
        ("pick_a_pen --init pretrained --algo examples.ppo:PPO", "do not fit"),
        ("pick_a_pen -o level=2 --init first", "is for pick_a_pen_level1-v0"),
        ("pick_a_pen -o rows=3 --init first", "other shapes"),
        ("pick_a_pen --init first --config wide.toml", "need position_width = 64, not 99"),
        ("pick_a_pen --init nowhere", "cannot read the checkpoint nowhere"),
        ("pick_a_pen --init wide.toml", "is damaged, or is not a checkpoint"),
    ],
)
def test_a_checkpoint_that_does_not_fit_is_one_line_and_loses_nothing(command, flags, message, tmp_path):
    kept = train("pick_a_pen", TINY, steps=1, out="first").checkpoint.read_bytes()
    (tmp_path / "wide.toml").write_text("position_width = 99")
    status, _, errors = command(f"train {flags} --steps 1 --out first --overwrite")
    assert (status, errors.count("\n")) == (2, 1)
    assert message in errors
    assert (tmp_path / "first" / "policy.safetensors").read_bytes() == kept


def test_the_command_picks_the_algorithm_that_fits_at_pick_a_pen(command, tmp_path):
    (tmp_path / "tiny.toml").write_text(TINY_TOML)
    status, out, _ = command("train pick_a_pen --init pretrained --steps 1 --config tiny.toml")
    assert (status, "algo lookahead the init" in " ".join(out.split())) == (0, True)


def test_a_module_must_be_a_loaded_one_with_nothing_frozen_at_pick_a_pen(game):
    with pytest.raises(GamenightError, match="a module of your own as network"):
        train(game, init=kit.ActionScorer(510, 20, 4))
    with pytest.raises(GamenightError, match="frozen"):
        train(game, init=load_network("pretrained", game).requires_grad_(False))


@pytest.mark.parametrize("algo", ["selfplay", "league", "sb3", "lookahead"])
def test_every_algorithm_starts_from_weights_at_pick_a_pen(game, algo):
    start = train(game, TINY, algo=algo, steps=256, seed=1).agent.checkpoint.weights
    plan = planned(game, TINY | {"learning_rate": 1e-9}, algo=algo)
    algorithm = algorithm_for(algo, game)(plan)
    assert not all(np.allclose(array, start[name]) for name, array in algorithm.weights().items())
    algorithm.start_from(start)
    algorithm.iterate()
    learned = {
        name: array for name, array in algorithm.weights().items() if name not in ("level", "variance")
    }
    for name, array in learned.items():
        np.testing.assert_allclose(array, start[name], atol=1e-4)


def test_a_super_hack_override_module_with_a_new_layer_is_trained_as_it_is():
    module = load_network("pretrained", "super_hack_override")
    module.trunk.append(nn.Tanh())
    views = some_views("super_hack_override")
    wanted = module.predict(kit.encoded(views))[0]
    with pytest.raises(GamenightError, match="give it as network"):
        train("super_hack_override", STILL, init=module, steps=1)
    agent = train("super_hack_override", STILL, module, steps=1).agent
    assert agent.appraise(views)[0] == pytest.approx(wanted, abs=1e-3)
