"""Every interface gives the same observations in uint8 as in float32, times 255."""

import gymnasium
import numpy as np
import pytest

from gamenight.envs import BatchEnv, GamenightError, load_game, make, parallel_env
from tests.scenes import GAMES


def assert_scaled(found, floats):
    assert found.dtype == np.uint8
    assert np.abs(found - 255 * floats.astype(float)).max() <= 0.5001


@pytest.mark.parametrize("name", GAMES)
def test_a_batch_and_its_views(name):
    game = load_game(name, players=3)
    floats, small = (BatchEnv(game, 8, 0, dtype=dtype) for dtype in ("float32", np.uint8))
    floats.reset(), small.reset()
    for _ in range(100):
        actions = floats.sample_actions()
        exact, step = floats.step(actions), small.step(actions)
        assert_scaled(step.observation, exact.observation)
        assert_scaled(step.final_observation, exact.final_observation)
    state = small.state(0)
    assert np.array_equal(small.views().observations(dtype="uint8"), step.observation)
    assert np.array_equal(state.view(state.player, dtype="uint8").observation, step.observation[0])
    assert np.array_equal(state.view(state.player).encode("features", "UINT8"), step.observation[0])


def test_pettingzoo_environments_of_pick_a_pen():
    exact, small = (make("pick_a_pen", dtype=dtype) for dtype in ("float32", "uint8"))
    exact.reset(seed=0), small.reset(seed=0)
    assert_scaled(small.last()[0]["observation"], exact.last()[0]["observation"])
    assert_scaled(small.state(), exact.state())
    assert small.last()[0] in small.observation_space("player_0")
    assert small.state() in small.state_space
    seen = parallel_env("pick_a_pen", dtype="uint8").reset(seed=0)[0]["player_0"]
    assert np.array_equal(seen["observation"], small.last()[0]["observation"])


def test_gymnasium_environments_of_pick_a_pen():
    exact, small = (
        gymnasium.make_vec("gamenight/pick_a_pen-v0", 3, dtype=dtype) for dtype in ("float32", "uint8")
    )
    (_, info), _ = exact.reset(seed=0), small.reset(seed=0)
    for _ in range(18):  # past the end of a game
        actions = info["action_mask"].argmax(1)
        (floats, *_, info), (found, *_) = exact.step(actions), small.step(actions)
        assert_scaled(found, floats)
        assert found in small.observation_space
    assert gymnasium.make("gamenight/pick_a_pen-v0", dtype="uint8").reset(seed=0)[0].dtype == np.uint8


class Own:
    size = 1

    def encode(self, view):
        return [7.0]


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: BatchEnv("pick_a_pen", dtype="float16"), "dtype"),
        (lambda: BatchEnv("pick_a_pen", dtype=[np.uint8]), "dtype"),
        (lambda: make("pick_a_pen", encoder="text", dtype="uint8"), "text observations have no dtype"),
        (
            lambda: gymnasium.make("gamenight/pick_a_pen-v0", encoder=Own(), dtype="uint8"),
            "encoder of your own",
        ),
    ],
)
def test_a_dtype_that_cannot_be_had_is_refused(build, words):
    with pytest.raises(GamenightError, match=words):
        build()
