"""A new algorithm and a new network, each from its own code and one line in a table."""

import numpy as np
import pytest
from pydantic import Field

from gamenight.agents import load_agent
from gamenight.agents.networks import NETWORKS
from gamenight.envs import GamenightError
from gamenight.training import evaluate, exploit, train
from gamenight.training.algorithms import ALGORITHMS, algorithm_for
from gamenight.training.algorithms.base import Algorithm
from gamenight.training.config.settings import RunConfig
from tests.training.tiny import TINY, planned


def load_linear(name, game, checkpoint, encoder):
    def network(views):
        values = np.zeros((len(views), 2, max(game.player_counts)), np.float32)
        return views.action_features() @ checkpoint.weights["w"], values

    return network


class ClimbConfig(RunConfig):
    step_size: float = Field(1.0, gt=0)


class HillClimb(Algorithm):
    config_type = ClimbConfig

    def __init__(self, plan, opponents=()):
        super().__init__(plan)
        self.w = np.zeros(plan.games[0].action_encoder.size, np.float32)

    @classmethod
    def network_names(cls, game):
        return ["linear-v0"]

    def iterate(self):
        game, before = self.plan.games[0], self.w
        old = evaluate(game, self.agent(game, 0), "random", 40).mean_score
        self.w = before + self.config.step_size * self.rng("climb").standard_normal(len(before), np.float32)
        new = evaluate(game, self.agent(game, 0), "random", 40).mean_score
        self.w = self.w if new > old else before
        self.steps += self.steps_an_iteration
        return {"mean_score": max(old, new)}

    def weights(self):
        return {"w": self.w}

    def start_from(self, weights):
        self.w = weights["w"]

    def state_dict(self):
        return {"w": self.w, "steps": np.array(self.steps)}

    def load_state_dict(self, state):
        self.w, self.steps = state["w"], int(state["steps"])


@pytest.fixture
def _registered(monkeypatch):
    monkeypatch.setitem(NETWORKS, "linear-v0", load_linear)
    monkeypatch.setitem(ALGORITHMS, "climb", [f"{__name__}:HillClimb"])


@pytest.mark.usefixtures("_registered")
def test_it_trains_resumes_plays_and_is_exploited_at_pick_a_pen(game, tmp_path):
    config = TINY | {"algo": "climb", "step_size": 0.5}
    whole = train(game, config, steps=20 * 128, out=tmp_path / "whole")
    train(game, config, steps=3 * 128, out=tmp_path / "parts")
    parts = train(game, steps=20 * 128, out=tmp_path / "parts", resume=True)
    assert parts.checkpoint.read_bytes() == whole.checkpoint.read_bytes()
    assert evaluate(game, load_agent(whole.checkpoint, game), "random", 200, seed=1).ci95[0] > 0.6
    assert exploit(game, whole.checkpoint, TINY, steps=128, games=2).config["algo"] == "climb"


@pytest.mark.usefixtures("_registered")
@pytest.mark.parametrize(
    ("config", "message"),
    [({"step_size": 0}, "step_size must be a number above 0"), ({"entropy": 0.5}, "does not read entropy")],
)
def test_its_settings_are_checked_and_another_games_shipped_keys_left_out(config, message):
    assert "gae_lambda" not in planned("penk", {"algo": "climb"}).config.model_dump()
    with pytest.raises(GamenightError, match=message):
        planned("penk", {"algo": "climb"} | config)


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
