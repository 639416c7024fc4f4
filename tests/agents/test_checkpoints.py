import json
import pickle

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

from gamenight.agents import load_agent
from gamenight.agents.networks.sampling import sample_rows
from gamenight.agents.tensor_files import write_tensors
from gamenight.envs import GamenightError, load_game
from gamenight.training import train
from tests.training.tiny import TINY


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return train(
        load_game("pick_a_pen", players=2), TINY, steps=128, out=tmp_path_factory.mktemp("run")
    ).checkpoint


def test_the_metadata_says_what_was_trained_and_how(path):
    with safe_open(path, "numpy") as file:
        stored = json.loads(file.metadata()["gamenight"])
    assert (stored["format"], stored["game"], stored["game_version"]) == (1, "pick_a_pen", 0)
    assert (stored["encoder"], stored["action_encoder"], stored["network"]) == (
        "features-v0",
        "actions-v0",
        "afterstate-scorer-v0",
    )
    assert (stored["options"]["level"], stored["player_counts"], stored["config"]["num_envs"]) == (1, [2], 16)


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"",
        lambda whole: whole[:200],
        lambda whole: whole[:-4],
        lambda whole: whole[:-1] + bytes([whole[-1] ^ 1]),
        lambda whole: whole.replace(b'temperature\\": 0.0', b'temperature\\": 1.0'),
        lambda whole: pickle.dumps({"weights": 1}),
    ],
)
def test_a_damaged_checkpoint_is_refused(path, game, tmp_path, damage):
    (tmp_path / "hurt.safetensors").write_bytes(damage(path.read_bytes()))
    with pytest.raises(GamenightError, match=r"^\S+hurt.safetensors is damaged[^\n]*$"):
        load_agent(tmp_path / "hurt.safetensors", game)


def test_other_files_are_told_apart(path, game, tmp_path):
    save_file({"weight": np.zeros(2)}, tmp_path / "foreign.safetensors")
    write_tensors(tmp_path / "future.safetensors", "checkpoint", 2, {}, {})
    for other, message in [
        (tmp_path / "foreign.safetensors", "not a gamenight checkpoint"),
        (path.with_name("resume.safetensors"), "not a gamenight checkpoint"),
        (tmp_path / "future.safetensors", "has format 2, and this release reads up to 1: upgrade"),
        ("missing.safetensors", "cannot read the checkpoint missing.safetensors: No such file"),
    ]:
        with pytest.raises(GamenightError, match=message):
            load_agent(other, game)


def test_a_checkpoint_refuses_other_games_and_warns_of_other_options(path, game):
    with pytest.raises(GamenightError, match=r"is for pick_a_pen_level1-v0 \(level=1 .*\), not penk-v0"):
        load_agent(path, "penk")
    with pytest.raises(GamenightError, match="not pick_a_pen_level2-v0"):
        load_agent(path, game.with_options(level=2))
    with pytest.raises(GamenightError, match="other shapes than this game; it was trained with rows=4"):
        load_agent(path, game.with_options(rows=5))
    with pytest.warns(
        UserWarning,
        match=r"trained with bonus=false players=\[2\], and may be weak with bonus=true players=3",
    ):
        load_agent(path.parent, game.with_options(bonus=True, players=3))


@pytest.mark.parametrize(("temperature", "odds"), [(1.0, [0.1, 0.45, 0.45]), (0.0, [0, 0.5, 0.5])])
def test_rows_are_drawn_by_their_softmax_or_among_the_best(temperature, odds):
    count = 1000
    scores, offsets = np.tile(np.log([2, 9, 9], dtype=np.float32), count), 3 * np.arange(count + 1)
    rows, log_probs = sample_rows(scores, offsets, temperature, (np.arange(count) + 0.5) / count)
    assert np.bincount(rows % 3) / count == pytest.approx(odds)
    assert np.exp(log_probs) == pytest.approx(np.take(odds, rows % 3))
