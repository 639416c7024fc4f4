"""A match deals nothing that was trained on, and says when an opponent is a familiar one."""

import json
import pickle
import warnings
from pathlib import Path

import pytest

from gamenight.envs import BatchEnv, GamenightError, load_game, make, read_records
from gamenight.envs.code_omega.options import CodeOmegaOptions
from gamenight.envs.core.game import _restore
from gamenight.training import AgentError, evaluate, exploit, tournament, train
from gamenight.training.config.reading import read_config
from tests.training.evaluation.own_agents import Quick
from tests.training.tiny import TINY


@pytest.fixture
def short():
    return load_game("code_omega", rounds=1)


def test_code_omega_trains_on_one_split_and_is_measured_on_the_other(short):
    with warnings.catch_warnings(action="error"):
        run = train(short, TINY, steps=128)
        found = exploit(short, "greedy", TINY, steps=128, games=2)
        measured = [
            evaluate(short, run.agent, "greedy", 2),
            tournament(short, ["greedy"], 2),
            found,
            found.match,
        ]
    dealt = [make("code_omega").game.options, BatchEnv(short, 1).games[0].options]
    assert {options["split"] for options in (*dealt, run.config["options"], found.config["options"])} == {
        "train"
    }
    assert {result.options["split"] for result in measured} == {"test"}
    again = exploit(load_game("code_omega", **found.options), "greedy", found.config, games=2)
    assert again.match == found.match


def test_a_code_omega_split_that_is_given_is_honoured_and_an_overlap_is_named(short):
    assert evaluate(short.with_options(split="all"), "greedy", "greedy", 2).options["split"] == "all"
    run = train(short.with_options(split="all"), TINY, steps=128)
    with pytest.warns(UserWarning, match="trained with split=all, so it may have met split=test"):
        evaluate(short, run.agent, "greedy", 2)


def test_a_stored_code_omega_without_a_split_has_every_puzzle(short, tmp_path):
    everything = short.with_options(split="all")
    evaluate(everything, "greedy", "greedy", 2, record=tmp_path / "games")
    (tmp_path / "games").write_text((tmp_path / "games").read_text().replace(',"split":"all"', ""))
    assert next(read_records(tmp_path / "games")).game == everything
    assert _restore(CodeOmegaOptions, "code_omega", {"rounds": 1}) == everything
    assert pickle.loads(pickle.dumps(short)) == short
    whole = tournament(everything, ["greedy"], 2, out=tmp_path)
    assert tournament(short, ["greedy"], 2, out=tmp_path, resume=True) == whole


def test_no_shipped_config_seats_expert():
    configs = list(Path(__file__).parents[3].glob("configs/**/*.toml"))
    assert len(configs) > 10
    assert not [path for path in configs if "expert" in read_config(path).get("opponents", ())]


def test_every_table_marks_an_opponent_that_was_met_in_training(game, command):
    train(game, TINY | {"opponents": ["Greedy-v0"]}, steps=128, out="run")
    _, out, _ = command("tournament pick_a_pen run greedy --games 4 --workers 1 --out results")
    matches = json.loads(Path("results/results.json").read_text())["matches"]
    assert {(one["agent"], one["against"]) for one in matches if one["met_in_training"]} == {
        ("run", "greedy"),
        ("greedy", "run"),
    }
    assert out.count("†") == 3
    assert "greedy †" in Path("results/report.html").read_text("utf-8")
    assert Path("results/results.csv").read_text().count(',True,""\n') == 2
    assert "greedy †" in command("evaluate pick_a_pen --agent run --against greedy --games 2")[1]
    assert "†" not in command("evaluate pick_a_pen --agent run --against expert --games 2")[1]


class Reader(Quick):
    def __init__(self, wants_history):
        self.wants_history, self.takes = wants_history, 0

    def act_batch(self, views):
        self.takes = sum(line.startswith("take") for line in views[0].history)
        return super().act_batch(views)


def test_a_batched_agent_gets_its_history_by_asking_whoever_it_plays(game):
    reader = Reader(wants_history=True)
    evaluate(game, reader, "random", 2)
    assert reader.takes >= 30
    with pytest.raises(AgentError, match="wants_history = True"):
        evaluate(game, Reader(wants_history=False), reader, 2)


def test_a_policy_refuses_a_sheet_that_is_turned_on_its_side(game, tmp_path):
    train(game.with_options(rows=4, columns=3), TINY, steps=128, out=tmp_path)
    with pytest.raises(GamenightError, match="other shapes than this game"):
        evaluate(game.with_options(rows=3, columns=4), tmp_path, "random", 2)
