"""What release 0.1.0 wrote opens whole. The expected values are those that it gave itself."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from sb3_contrib import MaskablePPO

from gamenight.envs import BatchEnv, GamenightError, load_game, read_records
from gamenight.envs.contract.playing import transcript
from gamenight.training import evaluate, tournament, train
from gamenight.training.run.folder import RunFolder
from gamenight.training.run.metrics import read_metrics
from gamenight.training.sb3 import Sb3Agent
from tests.scenes import GAMES

STORED = Path(__file__).with_name("stored")
NEWER_KEYS = {
    "facts_version": None,
    "muon": False,
    "restart_share": 0.0,
    "dtype": "float32",
    "init": None,
    "recurrent": False,
    "check_steps": None,
    "snapshot_steps": None,
    "magnet": 0.0,
    "magnet_steps": 1_000_000,
    "smallest_table_weight": 1,
    "exploiter_tables": "smallest",
    "past_share": 0.0,
    "styles": {},
    "afterstates": False,
    "margin_loss_weight": 0.05,
    "weight_decay": 0.0,
    "move_noise": 0.0,
    "skip_connection": False,
    "adam_epsilon": 1e-5,
    "turn_noise": 0.0,
    "rival_noise": 0.0,
    "breadth": 16,
    "simulations": 0,
}
EXPECTED = json.loads((STORED / "expected.json").read_text())
PENS = load_game("pick_a_pen", players=2, rows=2, columns=3)
RUNS = dict.fromkeys(("selfplay", "league", "sb3", "ntuple"), PENS) | {
    "afterstate": load_game("penk", players=2)
}
each_run = pytest.mark.parametrize("name", RUNS, ids=lambda name: f"{name}-{RUNS[name].name}")


@pytest.fixture
def stored(tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@each_run
def test_a_checkpoint_plays_as_it_did(name):
    assert evaluate(RUNS[name], STORED / name, "greedy", 4).mean_score == EXPECTED[name]["score"]


@each_run
def test_a_run_resumes_with_all_its_state_and_its_games_in_progress(stored, name):
    before, _ = RunFolder(stored / name).last_save()
    run = train(RUNS[name].name, out=name, resume=True)  # its budget is spent, so this only loads and saves
    after, _ = RunFolder(stored / name).last_save()
    assert before.keys() == after.keys()
    assert [key for key in before if not np.array_equal(before[key], after[key])] == []
    assert run.config.items() <= (EXPECTED[name]["config"] | NEWER_KEYS).items()

    row, theirs = train(RUNS[name], steps=192, out=name, resume=True).metrics[-1], EXPECTED[name]["next_row"]
    assert [one["steps"] for one in read_metrics(stored / name)] == [128, 192]
    if name not in ("selfplay", "league"):  # whose opponents now draw other random numbers
        timeless = [key for key in theirs if "second" not in key]
        assert {key: row[key] for key in timeless} == pytest.approx(
            {key: theirs[key] for key in timeless}, 0.01, 1e-4
        )


@each_run
def test_a_runs_whole_config_resumes_it(stored, name):
    config = EXPECTED[name]["config"]
    assert train(RUNS[name].name, config, out=name, resume=True).steps == 128
    with pytest.raises(GamenightError, match="does not read past_selves|not past_selves = 9"):  # noqa: RUF043
        train(RUNS[name].name, config | {"past_selves": 9}, out=name, resume=True)


def test_a_tournament_of_pick_a_pen_goes_on_in_a_later_release(stored, monkeypatch):
    monkeypatch.setattr("gamenight.training.evaluation.schedule.package_version", lambda: "9.0")
    seen = []
    arguments = {
        "workers": 1,
        "out": "tournament",
        "resume": True,
        "progress": lambda done, _: seen.append(done),
    }
    assert tournament(PENS, ["greedy", "selfplay"], 8, **arguments).win_matrix == EXPECTED["tournament"]
    assert seen == [16, 24]


@pytest.mark.parametrize("name", GAMES)
def test_records_replay_to_their_scores(name):
    records = list(read_records(STORED / f"{name}.jsonl"))
    assert [record.state.is_terminal for record in records] == [True, True]
    assert (
        np.mean([record.state.scores()[seat] for seat, record in enumerate(records)])
        == EXPECTED[name]["score"]
    )


@pytest.mark.parametrize("name", GAMES)
def test_a_pickled_environment_goes_on_as_it_did(name):
    env = pickle.loads((STORED / f"{name}.pickle").read_bytes())
    assert env.game.id == f"{name}-v0"
    assert transcript(env, most=20) == EXPECTED[name]["transcript"]


def test_an_sb3_model_of_pick_a_pen_plays_as_it_did():
    agent = Sb3Agent(MaskablePPO.load(STORED / "model.zip"), PENS, seed=0)
    assert evaluate(PENS, agent, "greedy", 4).mean_score == EXPECTED["model"]


def relaid(state, change):
    """As a release with other fields in its positions would have saved it."""
    now = PENS.position_dtype
    layout = np.dtype(change([(name, now[name]) for name in now.names]))
    old = np.zeros(8, layout)
    for name in set(layout.names) & set(now.names):
        old[name] = state["positions"].view(now)[name]
    return state | {
        "positions": old.view(np.uint8),
        "layout": np.frombuffer(repr(layout.descr).encode(), np.uint8),
    }


def test_pick_a_pens_games_in_progress_outlive_a_new_order_and_width_of_fields():
    saved, resumed = (BatchEnv(PENS, 8, seed) for seed in (0, 1))
    saved.reset()
    for _ in range(7):
        step = saved.step(saved.sample_actions())
    other = relaid(
        saved.state_dict(), lambda fields: [*fields[:0:-1], ("player", np.int64), ("gone", np.int8)]
    )
    np.testing.assert_array_equal(resumed.load_state_dict(other).observation, step.observation)
    with pytest.raises(GamenightError, match="do not fit its positions' field player"):
        resumed.load_state_dict(relaid(saved.state_dict(), lambda fields: fields[1:]))
