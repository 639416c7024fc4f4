import json
import re
from pathlib import Path

import pytest

from gamenight.envs import read_records, write_records

MATCH = "evaluate pick_a_pen --players 2 --agent random --against greedy --games 2 --record games"
PLAY = "play pick_a_pen --against random --seed 5"
NAME = "<img src=x onerror=alert(1)>\x1b[2J[red]$x$"


def test_the_table_the_page_and_the_replay_show_the_same_marks(command):
    command(MATCH)
    status, out, _ = command("review games --game 2 --json --html page.html")
    (game,) = json.loads(out)["games"]
    marked = [one for one in game["decisions"] if one["mark"]]
    page, replay = Path("page.html").read_text("utf-8"), " ".join(command("replay games --game 2")[1].split())
    assert (status, game["number"]) == (0, 2)
    assert page.count("<img") == 3 * len(marked) == 3 * replay.count("'s move: ") > 0
    for one in marked:
        assert f"Better: {one['best']}" in page
        assert (
            f"{one['move']} is {one['mark']}, and loses {100 * one['loss']:.1f} points to {one['best']}"
            in replay
        )
    assert max(marked, key=lambda one: one["loss"])["best"] in command("review games --game 2")[1]
    assert "'s move" not in command("replay games --game 2 --no-marks")[1]


def test_names_stay_text(command):
    command(MATCH)
    write_records("named", [(record.state, [NAME, "b"]) for record in read_records("games")])
    _, out, _ = command("review named --html page.html")
    page = Path("page.html").read_text("utf-8")
    assert "\x1b" not in out + page
    assert "[red]$x$" in out
    assert "<img src=x" not in page
    assert "&lt;img src=x" in page


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--html games", "is not a gamenight report"),
        ("--game 3", "has no game 3"),
        ("--reviewer who", "unknown agent"),
    ],
)
def test_bad_input_is_one_line(command, flags, words):
    command(MATCH)
    status, out, err = command(f"review games {flags}")
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert words in err


def test_a_replay_of_super_hack_override_marks_only_the_moves_of_the_seat_shown(command):
    command(MATCH.replace("pick_a_pen", "super_hack_override").replace("greedy", "random"))
    for seat, shown in (("0", {"0"}), ("1", {"1"}), ("all", {"0", "1"})):
        assert set(re.findall(r"seat (\d)'s move", command(f"replay games --seat {seat}")[1])) == shown


def test_play_offers_a_review_at_the_end(typing):
    moves = ["1"] * 16
    assert "Mean loss" not in typing(PLAY, *moves, "")[1]
    assert re.search(
        r"Review the game.*Mean loss.*human.*worst moves", typing(PLAY, *moves, "Y")[1], re.DOTALL
    )


def test_a_move_that_is_taken_back_leaves_no_trace(typing):
    typing(f"{PLAY} --record straight", "2", "3", "4")
    _, out, _ = typing(
        f"{PLAY} --record undone", "undo", "1", "1", "undo", "undo", "2", "3", "5", "undo", "4"
    )
    assert (out.count("no move to take back"), out.count("is taken back")) == (1, 3)
    assert Path("undone").read_bytes() == Path("straight").read_bytes()
    typing("play --resume undone", "undo")
    typing(f"{PLAY} --record shorter", "2", "3")
    assert Path("undone").read_bytes() == Path("shorter").read_bytes()


def test_a_move_against_a_person_stands(typing):
    _, out, _ = typing("play pick_a_pen --against human --record game", "1", "undo")
    assert "only be taken back against agents" in out
    assert any(move.startswith("take") for move in next(read_records("game")).moves)


def test_super_hack_override_names_the_cards_in_sight_and_no_others(typing):
    _, out, _ = typing("play super_hack_override --players 2 --against random --seed 3 --record game")
    hand = set(re.search(r"\(you\).*?Hand: ([\d ]+)", out, re.DOTALL)[1].split())
    face_out = {card for row in re.findall(r"Face-out: ([\d ]+)", out) for card in row.split()}
    assert set(re.findall(r"(?m)^ ?(\d+) [A-Z][\w ()]+: \w", out)) == hand | face_out
    assert re.search(r"execute own \d+ \([A-Z][\w ]+\)", out)
