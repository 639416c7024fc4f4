import json

import numpy as np
import pytest
import torch
from torch import nn

from gamenight.agents import load_agent
from gamenight.agents.dispatch import Player
from gamenight.envs import GamenightError, load_game
from gamenight.envs.support import extras
from gamenight.training import evaluate, load_policy, train
from gamenight.training.sb3.learner import Sb3PPO
from gamenight.training.sb3.run_env import RunEnv
from tests.agents.one_seat.referee import Middling, pick, same
from tests.scenes import all_variants, brief, label
from tests.training.tiny import TINY, TINY_TOML, planned

SB3 = TINY | {"algo": "sb3", "threads": 1, "freeze_every": 1, "past_selves": 2}


def generators():
    return repr(np.random.get_state()[1:3]), torch.get_rng_state().tolist()


def plan_of(game, **config):
    return planned(game, SB3 | config)


@pytest.mark.slow
def test_a_few_seconds_against_past_selves_beat_greedy_at_pick_a_pen(game):
    run = train(game, {"check_games": 0, "num_envs": 128, "horizon": 16}, algo="sb3", steps=30_000)
    assert evaluate(game, run.agent, "greedy", 400).ci95[0] > 0.55


@pytest.mark.parametrize("game", all_variants(), ids=label)
def test_every_variant_trains_for_all_its_player_counts(game, tmp_path):
    run = train(game := brief(game), SB3, steps=128, out=tmp_path)
    assert run.agent.checkpoint.description.player_counts == list(game.player_counts)
    assert run.metrics[-1]["entropy"] > 0
    assert evaluate(game.with_options(**run.config["report_options"]), run.checkpoint, "random", 2).games == 2


def test_the_command_leaves_a_checkpoint_in_our_format(command, tmp_path):
    (tmp_path / "tiny.toml").write_text(TINY_TOML + 'opponents = ["greedy", "Self"]\n')
    assert command("train pick_a_pen --algo sb3 --config tiny.toml --steps 256 --out run")[0] == 0
    status, output, _ = command("evaluate pick_a_pen --agent run --against random --games 8 --json")
    assert (status, json.loads(output)["games"]) == (0, 8)
    assert load_agent(tmp_path / "run", "pick_a_pen").checkpoint.description.config["algo"] == "sb3"


@pytest.mark.parametrize("opponents", [[], ["greedy", "random"], ["self", "greedy"]])
def test_a_resumed_run_at_pick_a_pen_equals_an_unbroken_one(tmp_path, opponents):
    before = generators()
    has_past = opponents != ["greedy", "random"]
    config = (SB3 if has_past else TINY | {"algo": "sb3"}) | {"opponents": opponents}
    train("pick_a_pen", config, steps=384, out=tmp_path / "parts")
    runs = (
        train("pick_a_pen", steps=768, out=tmp_path / "parts", resume=True),
        train("pick_a_pen", config, steps=768, out=tmp_path / "whole"),
    )
    assert runs[0].checkpoint.read_bytes() == runs[1].checkpoint.read_bytes()
    assert generators() == before


def test_past_selves_are_the_latest_frozen_copies(game):
    learner, copies = Sb3PPO(plan_of(game, freeze_every=2)), []
    for _ in range(7):
        learner.iterate()
        copies.append(learner.network.export_weights())
    assert [[same(past, copy) for copy in copies].index(True) for past in learner._past] == [3, 5]


@pytest.mark.parametrize(("opponents", "games"), [(["random"], 16), (["random", "self"], 4)])
def test_fixed_opponents_play_every_game_or_their_share(game, opponents, games):
    class Counting(Middling):
        moves = 0

        def act_batch(self, views):
            self.moves += len(views)
            return super().act_batch(views)

    share = {"opponent_share": 0.25} if "self" in opponents else {}
    plan = planned(game, TINY | {"algo": "sb3", "opponents": opponents, "horizon": 32} | share)
    Sb3PPO(plan, [Player("fixed", fixed := Counting())]).iterate()
    assert fixed.moves == pytest.approx(32 * games, rel=0.1)


def test_a_games_rewards_add_up_to_the_payoff_and_the_weighted_margin(game):
    env, rng = RunEnv(plan_of(game, score_unit=5.0)), np.random.default_rng(0)
    env.reset()
    env.score_weight, total = 3.0, 0
    for _ in range(15):
        total += env.step(pick(rng, env.action_masks()))[1]
    seats = env.get_attr("seat")
    _, last, done, _ = env.step(pick(rng, env.action_masks()))
    assert done.all()
    batch = env._batch._envs
    for index, seat in enumerate(seats):
        end = batch.last_state(index)
        margin = (end.scores()[seat] - end.scores()[1 - seat]) / 5
        assert (total + last)[index] == pytest.approx((end.payoffs()[seat] + 3 * margin) / 4, abs=1e-5)


def test_it_trains_a_network_and_an_encoder_of_your_own(game, tmp_path):
    class Front:
        size = 10

        def encode(self, view):
            return view.observation[:10]

    network = nn.Linear(10, game.num_actions)
    before = network.weight.clone()
    run = train(game, SB3, network, encoder=Front(), steps=256, out=tmp_path)
    assert not torch.equal(network.weight, before)
    agent = load_policy(run.checkpoint, game, network=nn.Linear(10, game.num_actions), encoder=Front())
    assert evaluate(game, agent, "random", 2).games == 2


def test_only_sb3_knows_self_and_it_needs_its_library(monkeypatch):
    with pytest.raises(GamenightError, match="unknown agent 'self'"):
        train(load_game("pick_a_pen"), TINY | {"opponents": ["self"]}, steps=1)
    monkeypatch.setattr(extras, "find_spec", lambda name: name != "sb3_contrib")
    with pytest.raises(GamenightError, match=r"needs sb3_contrib: pip install"):
        extras.require_train_extra("sb3_contrib")
