"""A result is of the agent that it names."""

import json
import shutil
import sys
from importlib import import_module, reload
from pathlib import Path

import numpy as np
import pytest
import torch

from gamenight.envs import GamenightError
from gamenight.training import evaluate, tournament, train
from tests.training.evaluation.own_agents import Quick
from tests.training.tiny import TINY

ENTRANT = """
import numpy as np
PLACE, CALLS = 0, []
class Agent:
    made = 0
    def __init__(self):
        Agent.made += 1
        self.taste, self.rng = np.load("taste.npy"), np.random.default_rng()
    def act(self, view):
        CALLS.append(1)
        return sorted(view.legal_actions, key=self.taste.__getitem__)[PLACE]
"""


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr("gamenight.training.evaluation.tournaments._BATCHED_CHUNK", 4)
    monkeypatch.setattr("gamenight.training.evaluation.tournaments._LOOPED_CHUNK", 4)


@pytest.fixture
def entrant(command, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("entrant.py").write_text(ENTRANT)
    np.save("taste.npy", np.arange(80.0))
    yield import_module("entrant")
    del sys.modules["entrant"]


def stop(*_):
    raise KeyboardInterrupt


def other_weights(entrant):
    np.save("taste.npy", -np.arange(80.0))


def other_global(entrant):
    entrant.PLACE = -1


def other_code(entrant):
    Path("entrant.py").write_text(ENTRANT.replace("[PLACE]", "[-1 - PLACE]"))
    reload(entrant)


CHANGES = [
    (other_weights, "attribute taste"),
    (other_global, "entrant.PLACE"),
    (other_code, "entrant.Agent.act"),
]


@pytest.mark.parametrize(("change", "part"), CHANGES)
def test_a_factory_that_changes_stops_its_tournament_and_is_not_resumed(game, entrant, change, part):
    with pytest.raises(GamenightError, match=f"entrant:Agent has changed since it was loaded.*{part}"):
        tournament(game, ["entrant:Agent"], 12, workers=1, out="out", progress=lambda *_: change(entrant))
    with pytest.raises(GamenightError, match=f"entrant:Agent has changed since the last save.*{part}"):
        tournament(game, ["entrant:Agent"], 12, workers=1, out="out", resume=True)


def test_counters_and_generators_of_its_own_are_no_change(game, entrant):
    agents = {"made": "entrant:Agent", "given": entrant.Agent()}
    with pytest.raises(KeyboardInterrupt):
        tournament(game, agents, 12, out="out", progress=stop)
    assert tournament(game, agents, 12, out="out", resume=True) == tournament(game, agents, 12)


def test_workers_play_the_factory_as_this_process_set_it_up(game, entrant):
    other_global(entrant)
    assert tournament(game, ["entrant:Agent"], 8, workers=2) == tournament(
        game, ["entrant:Agent"], 8, workers=1
    )


def test_an_objects_weights_may_not_change_even_by_its_own_doing(game):
    class Learning(Quick):
        def __init__(self):
            self.layer = torch.nn.Linear(1, 1)

        def act_batch(self, views):
            self.layer.weight.data += 1
            return super().act_batch(views)

    with pytest.raises(GamenightError, match="see its weights"):
        tournament(game, [Learning()], 8)


def test_a_checkpoint_is_read_once(game, tmp_path):
    first, second = (train(game, TINY, steps=128, seed=n, out=tmp_path / str(n)).checkpoint for n in (0, 1))
    calm = tournament(game, [first], 12, workers=1)
    assert tournament(game, [first], 12, workers=1, progress=lambda *_: shutil.copy(second, first)) == calm
    assert tournament(game, [first], 12, workers=1).matches != calm.matches


def test_a_run_is_not_resumed_against_another_opponent_of_the_same_name(game, entrant):
    train(game, TINY | {"opponents": ["entrant:Agent"]}, steps=128, out="run")
    train(game, steps=256, out="run", resume=True)
    other_weights(entrant)
    with pytest.raises(GamenightError, match="entrant:Agent has changed since the last save"):
        train(game, steps=384, out="run", resume=True)


@pytest.mark.parametrize("has_checksum", [True, False])
@pytest.mark.parametrize("path", [("wins",), ("shares", "total"), ("by_seat", 0), ("groups", 0, 1), None])
def test_any_changed_sum_is_damage(game, tmp_path, has_checksum, path):
    with pytest.raises(KeyboardInterrupt):
        tournament(game, ["greedy"], 12, workers=1, out=tmp_path, progress=stop)
    saved = json.loads((tmp_path / "progress.json").read_text())
    if not has_checksum:
        del saved["sha256"], saved["traits"]
    *keys, last = ("tallies", "greedy", "random", *path) if path else ("chunks",)
    inner = saved
    for key in keys:
        inner = inner[key]
    inner[last] += 1
    (tmp_path / "progress.json").write_text(json.dumps(saved))
    with pytest.raises(GamenightError, match="is damaged"):
        tournament(game, ["greedy"], 12, out=tmp_path, resume=True)


def test_two_tournaments_cannot_share_a_folder(game, tmp_path):
    def intrude(*_):
        tournament(game, ["greedy"], 8, workers=1, out=tmp_path, resume=True)

    with pytest.raises(GamenightError, match="another process is working in"):
        tournament(game, ["greedy"], 8, workers=1, out=tmp_path, progress=intrude)


@pytest.mark.parametrize("replaces", [True, False])
def test_resuming_never_cuts_other_games_from_the_record(game, tmp_path, replaces):
    record, other = tmp_path / "games", tmp_path / "other"
    with pytest.raises(KeyboardInterrupt):
        tournament(game, ["greedy"], 12, workers=1, out=tmp_path, record=record, progress=stop)
    evaluate(game, "greedy", "random", 20, seed=5, record=other)
    record.write_bytes(content := record.read_bytes() * (not replaces) + other.read_bytes())
    with pytest.raises(GamenightError, match="no longer holds the games"):
        tournament(game, ["greedy"], 12, workers=1, out=tmp_path, record=record, resume=True)
    assert record.read_bytes() == content
