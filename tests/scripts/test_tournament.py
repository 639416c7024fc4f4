import json
from pathlib import Path

import pytest

from gamenight.scripts.results import result_files
from gamenight.training import tournament
from tests.training.evaluation.own_agents import FAULT, HERE, Quick

PLAY = "tournament pick_a_pen --games 20 --workers 1"


def test_it_prints_the_ratings_and_the_matrix_and_writes_nothing(command):
    status, out, _ = command(f"{PLAY} {HERE}:Quick greedy")
    result = tournament("pick_a_pen", [f"{HERE}:Quick", "greedy"], 20, workers=1)
    rows = [line.split() for line in out.splitlines() if line.startswith("1 ")]
    assert status == 0
    assert rows[0][:3] == ["1", "greedy", str(round(result.ratings[0].rating))]
    assert rows[1][2:] == [
        f"{100 * result.win_matrix['greedy'][one.agent]:.1f}" for one in result.ratings[1:]
    ]
    assert not list(Path().iterdir())


def test_the_folder_gets_every_form_of_the_result(command):
    status, out, _ = command(f"{PLAY} {HERE}:Chatty --anchor greedy --players 3 --json --out t")
    result = json.loads(out)
    assert status == 0
    assert (result["games"], result["games_per_match"], result["options"]["players"]) == (42, 21, 3)
    assert (result["ratings"][0]["agent"], result["ratings"][0]["rating"]) == ("greedy", 0)
    assert Path("t/results.json").read_text() == out
    assert len(Path("t/results.csv").read_text().splitlines()) == 3
    assert "Win matrix" in Path("t/report.html").read_text("utf-8")


def test_after_a_failure_it_shows_what_it_has_and_can_resume(command, monkeypatch):
    monkeypatch.setenv(FAULT, "fault")
    line = f"{PLAY} random greedy {HERE}:Fragile"
    whole = command(line)[1]
    Path("fault").touch()
    status, out, err = command(f"{line} --out t")
    assert status == 1
    assert "20 games" in out
    assert all(words in err for words in ("add --resume", "out of order", "Moves: pen"))
    Path("fault").unlink()
    assert command(f"{line} --out t --resume")[:2] == (0, whole)


def test_ctrl_c_says_how_to_go_on(command, monkeypatch):
    def interrupt(self, views):
        raise KeyboardInterrupt

    monkeypatch.setattr(Quick, "act_batch", interrupt)
    status, _, err = command(f"{PLAY} {HERE}:Quick --out t")
    assert status == 130
    assert "saved in t; add --resume" in err


def test_the_report_draws_the_runs_that_the_agents_come_from(tmp_path):
    for run in ("a", "b", "c"):
        (tmp_path / run).mkdir()
        (tmp_path / run / "policy.safetensors").touch()
    for run in ("a", "b"):
        (tmp_path / run / "metrics.jsonl").write_text('{"steps": 1, "entropy": 2.0}\n')
    agents = ["greedy", *(str(tmp_path / name) for name in ("a", "b/policy.safetensors", "c"))]
    assert result_files(None, tmp_path / "r.html", None, agents).runs == [tmp_path / "a", tmp_path / "b"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "Missing argument"),
        ("greedy greedy", "two agents are called 'greedy'"),
        ("greedy --resume", "resume needs out"),
        ("greedy --out t --resume", "no tournament to resume"),
        ("greedy --out t --record t/results.json", "named for two purposes"),
    ],
)
def test_bad_input_is_one_line(command, flags, words):
    status, out, err = command(f"{PLAY} {flags}")
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert words in err
    assert not list(Path().iterdir())
