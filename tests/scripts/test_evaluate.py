import json
from pathlib import Path

import pytest

from gamenight.envs import read_records
from gamenight.training import evaluate
from tests.training.evaluation.own_agents import HERE

MATCH = "evaluate pick_a_pen --against random --games 20 --agent"


def test_the_json_has_what_it_takes_to_repeat_the_match(command):
    status, out, _ = command(f"{MATCH} greedy --players 3 -o rows=3 --seed 7 --json")
    first = json.loads(out)
    assert status == 0
    assert first["wins"] + first["draws"] + first["losses"] == first["games"] == 21
    assert first["ci95"][0] < first["win_share"] <= first["ci95"][1]
    words = ["evaluate", first["game"], "--json"]
    words += [f"--{key}={first[key]}" for key in ("agent", "against", "games", "seed")]
    words += [f"--option={key}={json.dumps(value)}" for key, value in first["options"].items()]
    assert command(words)[1] == out


def test_it_prints_a_table_and_writes_each_file(command):
    status, out, _ = command(f"{MATCH} greedy --csv a/m.csv --html b/m.html --record c/m.jsonl")
    low, high = evaluate("pick_a_pen", "greedy", "random", 20).ci95
    assert status == 0
    assert f"{100 * low:.1f} to {100 * high:.1f}" in out
    assert f"{low:.1%} to {high:.1%}" in Path("b/m.html").read_text("utf-8")
    assert f"{low},{high}" in Path("a/m.csv").read_text()
    assert len(list(read_records("c/m.jsonl"))) == 20


def test_an_agent_in_the_working_folder_may_print_without_spoiling_the_json(command):
    Path("my_bot.py").write_text(f"from {HERE} import Chatty as make\nprint('loading')")
    _, out, err = command(f"{MATCH} my_bot:make --json")
    assert json.loads(out)["agent"] == "my_bot:make"
    assert err.startswith("loading\nthinking")


def test_a_failing_agent_is_shown_with_its_position_and_the_finished_games_are_kept(command):
    status, out, err = command(
        f"{MATCH.replace('20', '40')} {HERE}:tiring --json --record m.jsonl --csv m.csv"
    )
    assert status == 1
    assert json.loads(out)["games"] == len(list(read_records("m.jsonl"))) == 16
    assert Path("m.csv").exists()
    assert "raised ZeroDivisionError: division by zero (own_agents.py, line" in err
    assert "Moves: pen " in err
    assert "Traceback" not in err


def test_a_mixed_table_without_luck_is_shown_and_saved(command):
    line = f"{MATCH} greedy --against expert --adjust-luck --out m"
    status, out, _ = command(line)
    saved = json.loads(Path("m/results.json").read_text())
    assert (status, saved["options"]["players"], saved["against"]) == (0, 3, "random + expert")
    assert f"expert {saved['opponent_shares']['expert']:.1%}" in out
    assert f"measured by pretrained: {saved['adjusted_share']:.1%}" in out
    assert str(saved["adjusted_ci95"][0]) in Path("m/results.csv").read_text()
    assert f"{saved['adjusted_ci95'][0]:.1%} to" in Path("m/report.html").read_text("utf-8")
    assert "already holds" in command(line)[2]
    assert command(f"{line} --resume")[:2] == (0, out)


def test_compare_gives_its_verdict_in_words_and_as_json(command):
    status, out, _ = command("compare pick_a_pen random greedy --players 2")
    found = json.loads(command("compare pick_a_pen random greedy --players 2 --margin 2 --json")[1])
    assert (status, found["verdict"], found["margin"]) == (0, "weaker", 0.02)
    assert f"random is weaker than greedy, after {found['games']} games." in out
    assert (
        "--margin is in points of win share" in command("compare pick_a_pen random greedy --margin 0.01")[2]
    )


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--record notes", "notes already exists"),
        ("--csv notes/m.csv", "notes is not a folder"),
        ("--html .", "it is a folder"),
        ("--csv m --html ./m", "named for two purposes"),
        ("--csv notes", "it already exists, and is not a gamenight CSV"),
        ("--html notes", "it already exists, and is not a gamenight report"),
        ("--against greedy --players 2", "2 opponents are given for 2 players"),
        ("--agent greedy", "--agent is given 2 times"),
        ("--resume", "resume needs out"),
        ("--reviewer expert", "a reviewer only serves to adjust for luck"),
        ("--curves .", "add --html"),
        ("--curves . --html m.html", "has no learning curves"),
        ("--seed -1", "a seed must be a whole number from 0"),
    ],
)
def test_bad_input_is_one_line_before_any_game(command, flags, words):
    Path("notes").write_text("mine")
    status, out, err = command(f"{MATCH} {HERE}:Chatty {flags}")
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert words in err
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("notes", "mine")]
