import json
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from pydantic import Field
from torch import nn

from gamenight.agents import load_agent
from gamenight.envs import BatchEnv, GamenightError
from gamenight.training import evaluate, exploit, kit, load_network, train
from gamenight.training.algorithms.ppo.learner import PPO
from gamenight.training.run.metrics import read_metrics
from tests.training.tiny import TINY, TINY_TOML, planned

EXAMPLES = Path(__file__).parents[3] / "examples"


class ClimbConfig(kit.RunConfig):
    step_size: float = Field(1.0, gt=0)
    label: str = "climb"
    horizon: int = 7


class HillClimb(kit.Algorithm):
    """It needs no torch, and draws from a global generator."""

    config_type = ClimbConfig

    def __init__(self, plan, opponents):
        super().__init__(plan)
        self.w = np.zeros(plan.action_feature_size)

    @classmethod
    def policy(cls, plan, weights):
        return lambda views: (views.action_features() @ weights["w"], None)

    def iterate(self):
        game, before = self.plan.games[0], self.w
        old = evaluate(game, self.agent(game, 0), "random", 40).mean_score
        self.w = before + self.config.step_size * np.random.randn(len(before))
        new = evaluate(game, self.agent(game, 0), "random", 40).mean_score
        self.w = self.w if new > old else before
        self.steps += 128
        return {"mean_score": max(old, new)}

    def weights(self):
        return {"w": self.w}

    state_dict = weights

    def load_state_dict(self, state):
        self.w = state["w"]


NAME = f"{__name__}:HillClimb"


def test_it_trains_resumes_plays_and_is_exploited_at_pick_a_pen(game, tmp_path):
    config, before = TINY | {"step_size": 0.5}, np.random.get_state()[1].tolist()
    whole = train(game, config, algo=HillClimb, steps=20 * 128, out=tmp_path / "whole")
    train(game, config, algo=HillClimb, steps=3 * 128, out=tmp_path / "parts")
    parts = train(game, algo=NAME, steps=20 * 128, out=tmp_path / "parts", resume=True)
    assert parts.checkpoint.read_bytes() == whole.checkpoint.read_bytes()
    assert np.random.get_state()[1].tolist() == before
    agent = f"{NAME}:{whole.folder}"
    assert evaluate(game, agent, "random", 200, seed=1).ci95[0] > 0.6
    assert not exploit(game, agent, TINY, steps=128, games=2).from_weights
    assert list(read_metrics(whole.folder))[-1]["mean_score"] > 0
    assert list((whole.folder / "tensorboard").iterdir())


def test_its_files_never_choose_the_code_that_runs_at_pick_a_pen(game, tmp_path, monkeypatch):
    train(game, TINY, algo=HillClimb, steps=1, out=tmp_path)
    monkeypatch.setattr("gamenight.agents.loading.import_module", pytest.fail)
    for use in (
        lambda: load_agent(tmp_path, game),
        lambda: load_agent(f"search:4:{tmp_path}", game),
        lambda: load_network(tmp_path, game),
        lambda: train(game, init=tmp_path),
        lambda: train(game, out=tmp_path, resume=True),
    ):
        with pytest.raises(GamenightError, match="if you trust that"):
            use()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"step_size": 0}, "step_size must be a number above 0"),
        ({"label": 3}, "label must be of the type str"),
        ({"step_sise": 1}, "did you mean step_size"),
        ({"entropy": 0.5}, "does not read entropy"),
        ({"workers": 2}, "only algo selfplay trains on Ray"),
    ],
)
def test_its_settings_are_checked(config, message):
    with pytest.raises(GamenightError, match=message):
        train("penk", config, algo=HillClimb)


def test_its_own_defaults_win_over_the_shipped_config():
    config = planned("super_hack_override", {"algo": NAME}).config
    assert (config.horizon, config.num_envs) == (7, 400)


class Network(kit.PolicyNetwork):
    def __init__(self):
        super().__init__()
        self.score = nn.Linear(20, 1)

    def forward(self, inputs):
        return self.score(inputs.action_features)[:, 0]


class Drift(kit.TorchAlgorithm):
    """Each kind of thing that can be saved has a say in its weights."""

    also_saved = ("count", "array", "tensor", "twin", "slow", "mean")

    def __init__(self, plan, opponents):
        super().__init__(plan, opponents)
        self.count, self.array, self.tensor, self.twin = 0, np.zeros(1), torch.zeros(1), Network()
        self.mean = 0.0
        self.slow = torch.optim.SGD(self.twin.parameters(), 0.1, momentum=0.9)

    @classmethod
    def make_network(cls, plan):
        return Network()

    def iterate(self):
        self.count, self.array, self.tensor = (
            self.count + 1,
            self.array + random.random(),
            self.tensor + torch.rand(1),
        )
        self.slow.param_groups[0]["lr"] *= 0.9
        self.twin.score.bias.grad = torch.ones(1)
        self.slow.step()
        self.mean = 0.9 * self.mean + np.float32(0.3)
        self.network.score.weight.data += self.mean
        self.network.score.bias.data += self.count + self.array[0] + self.tensor + self.twin.score.bias.data
        self.end_iteration()
        return {"bias": self.network.score.bias}


@pytest.mark.filterwarnings("error")
def test_all_that_also_saved_names_is_resumed_at_pick_a_pen(game, tmp_path):
    whole = train(game, TINY, algo=Drift, steps=512, out=tmp_path / "whole")
    train(game, TINY, algo=Drift, steps=256, out=tmp_path / "parts")
    parts = train(game, algo=Drift, steps=512, out=tmp_path / "parts", resume=True)
    assert parts.checkpoint.read_bytes() == whole.checkpoint.read_bytes()
    loaded = load_network(whole.folder, game, Drift)
    assert loaded.score.bias.item() == whole.agent.checkpoint.weights["score.bias"]


def test_state_that_is_left_out_is_noticed_at_pick_a_pen(game):
    forgetful = type("Forgetful", (Drift,), {"also_saved": Drift.also_saved[1:]})
    with pytest.warns(UserWarning, match="Forgetful does not repeat itself"):
        train(game, TINY, algo=forgetful, steps=1)


def logging(row):
    return lambda self: self.end_iteration() or row


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"iterate": lambda self: {}}, "must add its decisions to self.steps"),
        ({"iterate": logging([1])}, "must return a dict of numbers"),
        ({"iterate": logging({"loss": torch.zeros(2)})}, "must log one number as loss"),
        ({"iterate": logging({"steps": 1})}, "cannot log steps"),
        ({"weights": lambda self: self.network.state_dict()}, "'score.weight' is a Tensor"),
        ({"also_saved": ("plan",)}, "cannot save a Plan"),
        ({"also_saved": "count"}, "also_saved must be a tuple"),
        ({"also_saved": ("cuont",)}, "also_saved must be a tuple"),
        ({"make_network": lambda self, plan: Network()}, "make_network must be a @classmethod"),
        ({"__init__": lambda self, plan, opponents: None}, "must call super"),
        ({"config_type": dict}, "must be a subclass of RunConfig"),
        ({"make_network": classmethod(lambda cls, plan: nn.Linear(1, 1))}, "must return a PolicyNetwork"),
        (
            {"policy": classmethod(lambda cls, plan, weights: lambda views: ([0], None))},
            "a score for each of",
        ),
    ],
)
def test_a_slip_is_named_before_a_run_is_saved_at_pick_a_pen(game, changes, message, tmp_path):
    with pytest.raises(GamenightError, match=message):
        train(game, TINY | {"check_games": 2}, algo=type("Slip", (Drift,), changes), steps=1, out=tmp_path)
    assert not list(tmp_path.glob("*.safetensors"))


@pytest.mark.parametrize(
    ("algo", "message"),
    [
        ("json:JSONDecoder", "json:JSONDecoder is not an algorithm"),
        ("json:loads", "json:loads is not an algorithm"),
        ("gamenight.training.kit:TorchAlgorithm", "lacks iterate, make_network"),
        ("no_such:Thing", "cannot load algorithm no_such:Thing: ModuleNotFoundError"),
        ("ppo", "MODULE:CLASS"),
    ],
)
def test_a_class_that_is_no_algorithm_is_one_line(command, algo, message):
    status, _, errors = command(f"train penk --algo {algo}")
    assert (status, errors.count("\n")) == (2, 1)
    assert message in errors


def test_a_subclass_of_our_ppo_learns_as_ours_does_at_pick_a_pen(game):
    ours, theirs = (
        train(game, TINY, algo=algo, steps=256) for algo in ("selfplay", type("Same", (PPO,), {}))
    )
    assert theirs.agent.checkpoint.description.network == "afterstate-scorer-v0"
    for name, array in ours.agent.checkpoint.weights.items():
        np.testing.assert_array_equal(theirs.agent.checkpoint.weights[name], array)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "kind"), [("ppo", "PPO"), ("dqn", "DQN"), ("recurrent_ppo", "RecurrentPPO")]
)
def test_an_outside_pick_a_pen_algorithm_is_killed_resumes_and_enters_a_tournament(tmp_path, file, kind):
    package = tmp_path / "site" / "lab"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    shutil.copy(EXAMPLES / f"{file}.py", package / "idea.py")
    (tmp_path / "tiny.toml").write_text(
        TINY_TOML.replace("report_games = 0", "report_games = 4\nsave_seconds = 0")
    )
    program = Path(sys.executable).with_name("gamenight")
    where = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(package.parent)}, "text": True}

    def run(line):
        done = subprocess.run([program, *line.split()], capture_output=True, **where)
        assert (done.returncode, "warning" in done.stderr) == (0, False), done.stderr
        return done.stdout

    training = f"train pick_a_pen --players 2 --algo lab.idea:{kind} --config tiny.toml"
    with subprocess.Popen([program, *f"{training} --minutes 10 --out killed".split()], **where) as process:
        while not (logged := list(read_metrics(tmp_path / "killed"))):
            assert process.poll() is None
            time.sleep(0.1)
        process.kill()
    steps = 2 * logged[-1]["steps"] + 1280
    assert "Its win share on fresh seeds" in run(f"{training} --steps {steps} --out killed --resume")
    agent = run(f"{training} --steps {steps} --out whole").split("The policy is ")[1].split()[0]
    killed, whole = ((tmp_path / name / "policy.safetensors").read_bytes() for name in ("killed", "whole"))
    assert killed == whole
    result = json.loads(run(f"tournament pick_a_pen {agent} greedy --games 20 --workers 2 --json"))
    assert {rating["agent"] for rating in result["ratings"]} == {agent, "greedy", "random"}


def test_a_declared_budget_is_the_default_and_declared_options_are_refused():
    class Brief(ClimbConfig):
        steps: int | None = 200

    class Seated(ClimbConfig):
        options: dict = {"players": 3}

    brief, seated = (type("Own", (HillClimb,), {"config_type": one}) for one in (Brief, Seated))
    assert train("pick_a_pen", TINY, algo=brief).steps == 256
    assert train("pick_a_pen", TINY, algo=brief, minutes=1e-6).steps == 128
    with pytest.raises(GamenightError, match="Seated cannot declare options"):
        train("pick_a_pen", algo=seated)


def test_its_keys_pass_to_its_own_pick_a_pen_runs_and_not_to_ours_of_the_same_name(game, tmp_path):
    train(game, TINY | {"clip": 0.5}, algo="examples.ppo:PPO", steps=1, out=tmp_path)
    runs = (train(game, TINY, algo=algo, init=tmp_path, steps=1) for algo in ("examples.ppo:PPO", None))
    assert [run.config["clip"] for run in runs] == [0.5, 0.2]


def test_its_own_policy_plays_even_over_our_network_at_pick_a_pen(game):
    last = classmethod(lambda cls, plan, weights: lambda views: (views.legal_actions, None))
    agent = train(game, TINY, algo=type("Last", (PPO,), {"policy": last}), steps=1).agent
    batch = BatchEnv(game, 1, 0)
    batch.reset()
    assert agent.act(batch.views()[0]) == 79


def test_a_resumed_pick_a_pen_run_passes_no_stored_text_to_a_factory(game, tmp_path):
    train(game, TINY, algo=Drift, steps=1, out=tmp_path / "a")
    config = TINY | {"opponents": [f"{__name__}:Drift:{tmp_path / 'a'}"]}
    train(game, config, steps=1, out=tmp_path / "b")
    with pytest.raises(GamenightError, match="give its opponents again"):
        train(game, steps=256, out=tmp_path / "b", resume=True)
    assert train(game, config, steps=256, out=tmp_path / "b", resume=True).steps == 256


def test_our_network_with_a_layer_added_plays_as_it_trained_at_pick_a_pen(game):
    def altered(cls, plan):
        network = PPO.make_network(plan)
        network.head.append(nn.Tanh())
        return network

    kind = type("Altered", (PPO,), {"make_network": classmethod(altered)})
    agent, batch = train(game, TINY, algo=kind, steps=1).agent, BatchEnv(game, 2, 0)
    batch.reset()
    network, views = altered(kind, planned(game, TINY)), batch.views()
    network.import_weights(agent.checkpoint.weights)
    scores, _ = network.predict(network.complete(kit.encoded(views), views))
    assert agent.appraise(views)[0] == pytest.approx(scores)


def test_a_plain_algorithm_is_never_handed_anothers_pick_a_pen_weights(game):
    for use in (
        lambda: train(game, algo=HillClimb, init="pretrained"),
        lambda: HillClimb.load_agent("pick_a_pen", "pretrained"),
    ):
        with pytest.raises(GamenightError, match="holds weights of lookahead-v1, not of HillClimb"):
            use()
