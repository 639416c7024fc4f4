import minari
import numpy as np
import pytest
from sb3_contrib import MaskablePPO

from gamenight.envs import BatchEnv, GamenightError
from gamenight.training import evaluate, train, write_dataset
from gamenight.training.sb3 import ActionScorerPolicy, OneSeatVecEnv, PackedRolloutBuffer, Sb3Agent
from tests.training.tiny import TINY


@pytest.mark.parametrize("more", [{}, {"opponents": ["greedy"]}])
def test_ppo_learns_almost_the_same_from_bytes(game, more):
    floats, small = (
        train(game, TINY | more | {"dtype": dtype}, steps=128).agent for dtype in ("float32", "uint8")
    )
    batch = BatchEnv(game, 4, 0)
    batch.reset()
    exact, rounded = (agent.appraise(batch.views())[1] for agent in (floats, small))
    assert not np.array_equal(exact, rounded)
    np.testing.assert_allclose(rounded, exact, atol=0.02)


def test_an_algorithm_that_would_not_read_it_refuses_it(game):
    with pytest.raises(GamenightError, match="dtype"):
        train(game, {"dtype": "uint8"}, algo="lookahead", steps=64)


@pytest.mark.parametrize("buffer", [None, PackedRolloutBuffer])
def test_sb3_scales_bytes_alike_when_it_plays_and_when_it_learns(game, buffer):
    envs = OneSeatVecEnv(game, 4, action_features=True, dtype="uint8")
    settings = {"n_steps": 8, "batch_size": 32, "learning_rate": 0.0, "rollout_buffer_class": buffer}
    model = MaskablePPO(ActionScorerPolicy, envs, seed=0, **settings).learn(32)
    assert model.logger.name_to_value["train/approx_kl"] == pytest.approx(0, abs=1e-7)
    assert evaluate(game, Sb3Agent(model, game), "random", 2).games == 2


def test_a_dataset_keeps_bytes_and_says_so(game, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    dataset = minari.load_dataset(
        write_dataset(game, "greedy", games=1, dtype="uint8", action_features=False)
    )
    assert dataset[0].observations.dtype == np.uint8
    assert dataset[0].observations.max() == 255
    assert dataset.recover_environment().observation_space == dataset.observation_space
