"""A run that cannot learn as it was asked to is refused, and one that fails loses nothing."""

import random
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

from gamenight.agents import load_agent
from gamenight.agents.checkpoint import read_checkpoint
from gamenight.agents.policy import PolicyAgent
from gamenight.envs import GamenightError, load_game
from gamenight.envs.support.errors import WriteError
from gamenight.training import AgentError, evaluate, load_policy, train
from gamenight.training.run.folder import RunFolder
from tests.training.tiny import TINY

ALGOS = ["selfplay", "league", "sb3", "lookahead"]


class Wrapped(nn.Linear):
    def __init__(self, after):
        super().__init__(510, 80)
        self.after = after

    def forward(self, observation):
        return self.after(super().forward(observation))


@pytest.mark.parametrize(
    ("name", "config", "key"),
    [
        ("pick_a_pen", {"exploiters": 2}, "exploiters"),
        ("pick_a_pen", {"opponent_share": 0.1}, "opponent_share"),
        ("pick_a_pen", {"algo": "lookahead", "entropy": 0.1}, "entropy"),
        ("pick_a_pen", {"algo": "lookahead", "epochs": 1, "reuse": 2}, "reuse"),
        ("pick_a_pen", {"algo": "lookahead", "epochs": 1, "encoder": "raw"}, "encoder"),
        ("pick_a_pen", {"afterstates": False, "reuse": 2}, "reuse"),
        ("penk", {"algo": "lookahead", "epochs": 2}, "epochs"),
        ("pick_a_pen", {"algo": "sb3", "opponents": ["greedy"], "past_selves": 2}, "past_selves"),
        ("pick_a_pen", {"algo": "league", "options": {"players": 2}, "draw_cost": 1}, "draw_cost"),
    ],
)
def test_a_key_that_would_not_be_read_is_refused(name, config, key):
    with pytest.raises(GamenightError, match=f"does not read {key}"):
        train(name, TINY | config, steps=1)


def test_sizes_are_refused_beside_a_network_of_ones_own(game):
    with pytest.raises(GamenightError, match="does not read action_width"):
        train(game, TINY | {"action_width": 8}, nn.Linear(510, 80), steps=1)


@pytest.mark.parametrize("algo", ALGOS)
def test_a_runs_own_config_repeats_it(game, algo):
    first = train(game, TINY, algo=algo, steps=128)
    assert train(game, first.config).config == first.config


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"num_envs": 2**20, "horizon": 4096}, "num_envs = 1,048,576 and horizon = 4,096"),
        ({"position_width": 4096, "position_layers": 16}, "position_width = 4,096 and position_layers = 16"),
        ({"algo": "league", "exploiter_envs": 2**20}, "exploiter_envs = 1,048,576"),
    ],
)
def test_a_run_too_large_is_refused_by_its_keys(game, monkeypatch, config, words):
    monkeypatch.setattr("gamenight.training.run.launch.memory_left", lambda: 2**32)
    with pytest.raises(GamenightError, match=words):
        train(game, TINY | config, steps=1)


def test_diverged_weights_are_never_saved_and_never_play(game, tmp_path):
    broken = []
    network = Wrapped(lambda scores: scores + torch.sqrt(scores * 0) if broken else scores)  # a NaN gradient
    with pytest.raises(GamenightError, match="not finite"):
        train(
            game,
            TINY | {"save_seconds": 0, "minibatch": 128},
            network,
            steps=256,
            out=tmp_path,
            progress=broken.append,
        )
    saved = read_checkpoint(tmp_path)
    assert saved.description.steps == RunFolder(tmp_path).last_save()[1]["steps"] == 128
    with pytest.raises(AgentError, match="scores are not finite"):
        evaluate(game, load_policy(tmp_path, game, network=Wrapped(lambda s: s * np.nan)), "random", 2)
    champion = load_agent("pretrained-v0", game).checkpoint
    champion.weights["level"] = champion.weights["level"] * np.nan
    with pytest.raises(GamenightError, match="mine is not finite: level"):
        PolicyAgent("mine", game, 0, champion)


@pytest.mark.parametrize("algo", ["selfplay", "sb3"])
@pytest.mark.parametrize(
    ("after", "words"),
    [
        (torch.Tensor.detach, "no gradient"),
        (torch.sign, "no gradient"),
        (lambda scores: scores + torch.rand_like(scores), "differently in play and in learning"),
        (lambda scores: scores - scores.mean(0), "differently in play and in learning"),
    ],
)
def test_a_network_that_ppo_cannot_train_is_refused(game, algo, after, words):
    with pytest.raises(GamenightError, match=words):
        train(game, TINY, Wrapped(after), algo=algo, steps=128)


@pytest.mark.parametrize("algo", ["selfplay", "sb3"])
def test_dropout_and_batch_norm_act_in_learning_as_they_do_in_play(game, algo):
    network = nn.Sequential(nn.Linear(510, 16), nn.BatchNorm1d(16), nn.Dropout(0.5), nn.Linear(16, 80))
    with pytest.warns(UserWarning, match="dropout is off"):
        run = train(game, TINY | {"learning_rate": 1e-9}, network, algo=algo, steps=256)
    assert abs(run.metrics[-1]["kl"]) < 1e-6


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_it_learns_whatever_mode_the_caller_is_in(game, mode):
    with mode():
        assert train(game, TINY | {"threads": 1}, steps=256).metrics[-1]["kl"] > 1e-6


@pytest.mark.parametrize("algo", ALGOS)
def test_two_runs_at_once_disturb_neither_each_other_nor_the_caller(game, algo):
    def weights(seed):
        trained = train(game, TINY, algo=algo, steps=512, seed=seed).agent.checkpoint.weights
        return [array.tobytes() for array in trained.values()]

    def world():
        return (
            random.getstate(),
            np.random.get_state()[2],
            torch.get_rng_state().tolist(),
            torch.get_num_threads(),
        )

    before = world()
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(weights, range(2))) == [weights(0), weights(1)]
    assert world() == before


class Counter:
    """Its move depends on the whole history."""

    def act(self, view):
        return view.legal_actions[len("".join(view.history)) % len(view.legal_actions)]


@pytest.mark.parametrize("algo", ALGOS)
def test_an_opponent_has_its_history_also_after_a_resume(game, tmp_path, algo):
    config = TINY | {"opponents": [f"{__name__}:Counter"], "algo": algo}
    train(game, config, steps=128, out=tmp_path / "parts")
    parts = train(game, steps=384, out=tmp_path / "parts", resume=True)
    assert (
        parts.checkpoint.read_bytes() == train(game, config, steps=384, out=tmp_path).checkpoint.read_bytes()
    )


def test_a_second_ctrl_c_does_not_wait_for_an_opponent(game, monkeypatch):
    def press_twice():
        for _ in range(2):
            time.sleep(0.1)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    class Hanging:
        def act(self, view):
            if begun:
                threading.Thread(target=press_twice).start()
                time.sleep(60)
                begun.append("it waited")
            return view.legal_actions[0]

    begun, usual = [], signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setitem(sys.modules, "slow", SimpleNamespace(agent=Hanging))
    try:
        with pytest.raises(KeyboardInterrupt):
            train(game, TINY | {"threads": 2, "opponents": ["slow:agent"]}, steps=1024, progress=begun.append)
    finally:
        signal.signal(signal.SIGINT, usual)
    assert len(begun) == 1


def test_on_mps_the_networks_keep_to_one_thread(game, monkeypatch):
    """The CPU stands in for the device."""
    to, threads = torch.Tensor.to, set()
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(
        torch.Tensor,
        "to",
        lambda self, first="cpu", *rest, **more: to(
            self, "cpu" if str(first) == "mps" else first, *rest, **more
        ),
    )
    monkeypatch.setattr(torch.nn.utils.clip_grad, "_device_has_foreach_support", lambda device: False)
    with nn.modules.module.register_module_forward_pre_hook(lambda *_: threads.add(threading.get_ident())):
        train(game, TINY | {"threads": 2}, steps=256, device="mps")
    assert len(threads) == 1


@pytest.mark.parametrize("name", ["policy.safetensors", "metrics.jsonl", "tensorboard/events.out.tfevents.1"])
def test_overwrite_replaces_no_other_programs_file(game, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text('{"steps": 5}\n')
    with pytest.raises(GamenightError, match=name.partition("/")[0]):
        train(game, TINY, steps=128, out=tmp_path, overwrite=True)
    assert (tmp_path / name).read_text() == '{"steps": 5}\n'


def test_notes_in_a_runs_folder_outlive_a_resume_and_an_overwrite(game, tmp_path):
    train(game, TINY, steps=128, out=tmp_path)
    (tmp_path / "tensorboard/notes").write_text("mine")
    with (tmp_path / "metrics.jsonl").open("a") as log:
        log.write("# a note\n")
    train(game, steps=256, out=tmp_path, resume=True)
    assert "# a note\n" in (tmp_path / "metrics.jsonl").read_text()
    train(game, TINY, steps=128, out=tmp_path, overwrite=True)
    assert (tmp_path / "tensorboard/notes").read_text() == "mine"


def test_a_run_is_saved_when_its_log_cannot_be_written(game, tmp_path):
    def spoil(now):
        if now.steps == 128:
            (tmp_path / "metrics.jsonl").unlink()
            (tmp_path / "metrics.jsonl").mkdir()

    with pytest.raises(WriteError, match=r"cannot write .*metrics\.jsonl.*the run is saved"):
        train(game, TINY | {"check_steps": 128}, steps=384, out=tmp_path, progress=spoil)
    assert read_checkpoint(tmp_path).description.steps == 256


def test_mixed_options_beyond_the_games_are_refused():
    with pytest.raises(GamenightError, match="mixed_options has 9 values"):
        train(load_game("code_omega"), TINY | {"mixed_options": {"board_seed": list(range(9))}}, steps=1)
