import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

from gamenight.agents import load_agent
from gamenight.envs import BatchEnv, GamenightError, load_game, register_game
from gamenight.envs.core import registry
from gamenight.scripts.play.table import Table
from gamenight.training import evaluate, exploit, kit, load_network, load_policy, train
from gamenight.training.algorithms.policy_network import Memory
from gamenight.training.algorithms.ppo.learner import PPO
from tests.training.algorithms import recall as recall_game
from tests.training.ray.thread_group import on_threads
from tests.training.tiny import TINY, planned

RECURRENT = TINY | {"recurrent": True}


@pytest.fixture
def recall(monkeypatch):
    monkeypatch.setattr(registry, "_games", dict(registry._games))
    register_game(recall_game.GAME)
    return load_game("recall")


class Lstm(nn.Module):
    state_size = 64

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.cell, self.actor, self.critic = nn.LSTMCell(9, 32), nn.Linear(32, 4), nn.Linear(32, 1)

    def forward(self, observation, state):
        hidden, cell = self.cell(observation, state.chunk(2, 1))
        return self.actor(hidden), self.critic(hidden), torch.cat([hidden, cell], 1)


@pytest.mark.slow
@pytest.mark.xdist_group("recall")
@pytest.mark.parametrize("kind", ["plain", "recurrent", "own", "example"])
def test_only_a_policy_with_memory_names_its_sign(recall, kind, tmp_path):
    """A guess is right one time in four. Against guesses, a perfect memory wins 7 games in 8."""
    config, network = {"recurrent": kind == "recurrent"}, Lstm() if kind == "own" else None
    if kind == "example":
        config = {"algo": "examples.recurrent_ppo:RecurrentPPO"}
    run = train(recall, config | {"check_games": 0}, network, steps=300_000, out=tmp_path)
    stored = load_policy(tmp_path, recall, network=Lstm()) if network else f"{config.get('algo')}:{tmp_path}"
    for agent in (run.agent, stored if kind in ("own", "example") else tmp_path):
        match = evaluate(recall, agent, "random", 2000, seed=5)
        if kind == "plain":
            assert match.mean_score < 0.3
            assert match.ci95[0] < 0.52
        else:
            assert match.mean_score > 0.98
            assert match.ci95[0] > 0.84


def test_learning_sees_the_probabilities_of_play_at_pick_a_pen():
    ppo = PPO(planned("pick_a_pen", RECURRENT | {"opponents": ["random"], "horizon": 24}))
    with torch.no_grad():
        ppo.network.context.weight.normal_(generator=torch.Generator().manual_seed(0))
    ppo.actor.load_state_dict(ppo.network.state_dict())
    ppo.collect(0)  # so that the sequences begin from other states than zeros
    rollout = ppo.collect(1)
    for batch in ppo.batches(rollout):
        inputs, (memory,) = kit.Inputs.of(rollout.decisions.select(batch)), ppo._memory(rollout, batch)
        chosen = inputs.offsets[:-1] + torch.from_numpy(rollout.choices[batch])
        true, forgetful = (
            inputs.log_softmax(ppo.network(inputs, one)[0])[chosen].detach().numpy()
            for one in (memory, Memory(0 * memory.state, memory.batch_sizes))
        )
        assert true == pytest.approx(rollout.log_probs[batch], abs=1e-4)
        assert forgetful != pytest.approx(rollout.log_probs[batch], abs=1e-4)


@pytest.fixture
def trained(game, tmp_path):
    config = RECURRENT | {"temperature": 1, "learning_rate": 0.02}
    return train(game, config, steps=1024, out=tmp_path / "gru").folder


def test_a_pick_a_pen_checkpoint_plays_in_numpy_as_in_torch_and_analysis_leaves_its_memory_alone(
    game, trained
):
    agent, network = load_agent(trained, game, 0), load_network(trained, game)
    assert agent.checkpoint.description.network == "recurrent-afterstate-scorer-v0"
    batch, states, games = BatchEnv(game, 3, 0), np.zeros((3, 2, 64), np.float32), np.arange(3)
    batch.reset()
    for _ in range(40):  # into the next games
        views = batch.views()
        scores, _, states[games, views.seats] = network.predict(
            network.complete(kit.encoded(views), views), states[games, views.seats]
        )
        for _ in range(2):
            assert agent.analyze(views).probs == pytest.approx(kit.softmax(scores, views.offsets), abs=1e-5)
        states[batch.step(agent.act_batch(views)).done] = 0


def test_a_pick_a_pen_match_needs_no_torch_and_leaves_no_state_behind(game, trained):
    agent = load_agent(trained, game)
    evaluate(game, agent, agent, 20)
    assert not agent.memory._states
    code = f"""import sys
from gamenight.training import evaluate
evaluate("pick_a_pen", {str(trained)!r}, "random", 4)
assert "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_pick_a_pen_states_that_nobody_ends_are_dropped_oldest_first(game, trained):
    memory = load_agent(trained, game).memory
    memory._most = 16
    for game_id in range(100):
        for one in (-5, game_id):
            memory.write(np.array([one]), np.array([0]), np.ones((1, 64)))
    assert len(memory._states) <= 32
    assert memory.read(np.array([-5, 99, 0]), np.zeros(3, int))[:, 0].tolist() == [1, 1, 0]


@pytest.mark.parametrize(
    "config",
    [
        RECURRENT,
        RECURRENT | {"algo": "league", "exploiters": 2, "exploiter_envs": 8, "exploiter_life": 256},
        RECURRENT | {"workers": 2},
        TINY | {"opponents": ["gru"]},
        TINY | {"opponents": ["gru"], "algo": "sb3"},
    ],
    ids=["selfplay", "league", "workers", "opponent", "opponent of sb3"],
)
def test_a_resumed_pick_a_pen_run_equals_an_unbroken_one(game, trained, config, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with on_threads():
        whole = train(game, config, steps=768, out="whole")
        train(game, config, steps=384, out="parts")
        parts = train(game, steps=768, out="parts", resume=True)
    assert parts.checkpoint.read_bytes() == whole.checkpoint.read_bytes()


def test_a_resumed_pick_a_pen_game_has_the_memory_of_an_unbroken_one(game, trained):
    whole = Table(game, [str(trained)] * 2, 3)
    for _ in range(9):
        whole.play(whole.agents_action())
    resumed = Table(game, whole.names, 3, whole.state.move_ids)
    first, second = (one.players[1].agent.analyze(one.state.view(1)).probs for one in (whole, resumed))
    assert first.tolist() == second.tolist()
    assert first.tolist() != load_agent(trained, game).analyze(whole.state.view(1)).probs.tolist()


def test_a_pick_a_pen_checkpoint_can_be_exploited_and_cannot_guide_a_search(game, trained):
    assert exploit(game, trained, TINY, steps=128, games=2).config["recurrent"]
    with pytest.raises(GamenightError, match="is recurrent"):
        load_agent(f"search:8:{trained}", game)
