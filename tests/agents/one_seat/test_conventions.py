"""What Gymnasium and the programs built on it expect."""

import copy
import random
import sys
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.vector import AutoresetMode

from gamenight.agents import load_agent
from gamenight.agents.one_seat import OneSeatEnv, OneSeatVectorEnv
from gamenight.envs import BatchEnv, GamenightError, IllegalMoveError
from gamenight.training import evaluate
from tests.agents.one_seat.referee import Middling, same

PENS = "gamenight/pick_a_pen-v0"


def episode(env):
    seen, info = env.reset()
    trail, infos, done = [seen.tobytes()], [info], False
    while not done:
        seen, _, done, _, info = env.step(int(info["action_mask"].argmax()))
        trail.append(seen.tobytes())
        infos.append(info)
    return tuple(trail), infos


def test_every_info_has_the_same_keys(game):
    keys = {"seat", "action_mask", "skipped_games", "payoff", "score", "capped"}
    assert all(info.keys() == keys for info in episode(OneSeatEnv(game))[1])
    envs = OneSeatVectorEnv(game, 2)
    infos = envs.reset(seed=0)[1]
    for _ in range(20):
        assert infos.keys() == keys | {f"_{key}" for key in keys}
        infos = envs.step(infos["action_mask"].argmax(1))[-1]


def test_unused_copies_without_a_seed_play_differently(game):
    env, agent, batch = OneSeatEnv(game), load_agent("random", game), BatchEnv(game, 16, 0)
    assert len({episode(copy.deepcopy(env))[0] for _ in range(3)}) == 3
    batch.reset()
    assert len({copy.deepcopy(agent).act_batch(batch.views()).tobytes() for _ in range(3)}) == 3


@pytest.mark.parametrize("action", [np.array([0]), 1.0, None, True])
def test_what_is_no_move_at_all_forfeits_nothing(game, action):
    env = OneSeatEnv(game, on_illegal="forfeit")
    env.reset(seed=0)
    with pytest.raises(IllegalMoveError, match="neither an integer id nor notation"):
        env.step(action)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_max_episode_steps_truncates_as_gymnasiums_own_vector_does(mode):
    settings = {"num_envs": 2, "max_episode_steps": 3, "opponents": Middling()}
    native = gymnasium.make_vec(PENS, autoreset_mode=mode, **settings)
    stock = gymnasium.make_vec(
        PENS, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **settings
    )
    native.reset(seed=0)
    infos, truncations = stock.reset(seed=0)[1], 0
    for _ in range(12):
        actions = infos["action_mask"].argmax(1)
        (*ours, our_infos), (*theirs, infos) = native.step(actions), stock.step(actions)
        assert all(map(same, ours, theirs))
        assert all(map(same, our_infos.get("final_obs", ()), infos.get("final_obs", ())))
        truncations += ours[3].sum()
    assert truncations >= 6


def test_reset_options_that_cannot_be_honoured_are_refused(game):
    for options, words in (
        ({"state": game.new_state()}, "only the AEC"),
        ({"level": 2}, "cannot change level"),
    ):
        with pytest.raises(GamenightError, match=words):
            OneSeatVectorEnv(game, 2).reset(options=options)


def test_an_encoder_that_asks_is_shown_the_history_to_the_end(game):
    class Takes:
        size, wants_history = 1, True

        def encode(self, view):
            return [sum(line.startswith("take") for line in view.history)]

    trail = episode(OneSeatEnv(game, encoder=Takes()))[0]
    assert np.frombuffer(trail[-1], np.float32).tolist() == [32]


class Careless:
    """Its making reseeds the global generators, and it plays by them."""

    def __init__(self):
        for seed in (random.seed, np.random.seed, torch.manual_seed):
            seed(7)

    def act(self, view):
        return random.choice(view.legal_actions)


def test_a_factory_leaves_the_callers_generators_alone_and_still_follows_its_seed(game, monkeypatch):
    def generators():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()

    monkeypatch.setitem(sys.modules, "rival", SimpleNamespace(agent=Careless))
    before = generators()
    episode(OneSeatEnv(game, opponents="rival:agent"))
    first = evaluate(game, "rival:agent", "greedy", 4)
    assert generators() == before
    random.random()
    assert evaluate(game, "rival:agent", "greedy", 4) == first
