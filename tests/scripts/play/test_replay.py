import re
from pathlib import Path

import numpy as np
import pytest

from gamenight.envs import write_records
from gamenight.envs.pictures import picture
from gamenight.scripts import replay
from tests.scenes import play, scene

ROLL = "pen red 1; pen orange 2; pen green 3; pen blue 4; pen purple 5"
MOVES = ["take red r1c1", "take blue r2c2", "take green r3c3"]


@pytest.fixture
def games(typing):
    states = [scene("pick_a_pen", ROLL, *MOVES), scene("pick_a_pen", ROLL, MOVES[1])]
    write_records("games", zip(states, [["a", "human"], ["[red]\x1b[2J", "b"]], strict=True))


def test_without_a_terminal_it_prints_straight_through(typing, games):
    status, out, _ = typing("replay games")
    assert status == 0
    assert re.findall(r"Move \d of 3, as seat 1 saw it: seat \d: (.*)", out) == MOVES
    assert out.endswith("The record ends here, before the game does.\n")
    assert "Game 2 of 2. Seats: 0 [red]?[2J, 1 b" in typing("replay games --game 2")[1]


def test_stepping(typing, games, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    typed = [
        "b",
        "",
        "N",
        "back",
        "end",
        "",
        "1",
        "9" * 5000,
        "seat 0",
        "seat 7",
        "history",
        "game 3",
        "game 2",
    ]
    status, out, _ = typing("replay games", *typed, "seat all", "quit", "never read", terminal=True)
    assert status == 0
    assert [" ".join(found) for found in re.findall(r"Move (\d) of (\d), (?:as seat|with) (\w+)", out)] == [
        *("0 3 1", "1 3 1", "2 3 1", "1 3 1", "3 3 1", "1 3 1", "1 3 0", "0 1 0", "0 1 every")
    ]
    pages = out.split("\x1b[2J")
    assert pages[2].partition(">")[0] == pages[4].partition(">")[0]
    assert out.count("The moves go from 0 to 3.") == 2
    for words in ("is no command", "no seat '7'", "no game 3; choose from 1 to 2", "So far: pen red 1"):
        assert words in out


def test_a_game_can_be_read_beside_a_damaged_one(typing, games):
    Path("games").write_text("\ufeff{\r\n\r\n" + Path("games").read_text()[:-9], encoding="utf-8")
    assert typing("replay games --game 2")[0] == 0
    assert "line 1: " in typing("replay games")[2]
    assert "line 4 was cut short" in typing("replay games --game 3")[2]
    Path("games").write_text("")
    assert typing("replay games")[::2] == (2, "error: games holds no games\n")


def test_a_stray_line_does_not_shift_the_games_numbers(typing, games):
    Path("games").write_text("# my games\n" + Path("games").read_text())
    status, _, error = typing("replay games --game 2")
    assert status == 2
    assert "line 1: " in error


def test_a_gif_has_a_frame_for_each_move_and_replaces_nothing(typing, games):
    image = pytest.importorskip("PIL.Image")
    assert typing("replay games --gif g.gif --seconds 0.25")[:2] == (0, "Wrote g.gif\n")
    with image.open("g.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (4, 250)
    before = Path("g.gif").read_bytes()
    assert "g.gif already exists" in typing("replay games --game 2 --gif g.gif")[2]
    assert Path("g.gif").read_bytes() == before


def test_a_long_games_gif_keeps_its_ends_and_its_seat(typing, games, monkeypatch):
    pytest.importorskip("PIL")
    frames = []
    monkeypatch.setattr(replay, "MOST_FRAMES", 2)
    monkeypatch.setattr(replay, "write_gif", lambda path, given, seconds: frames.extend(given))
    assert "skips some of the moves" in typing("replay games --gif g.gif")[2]
    state = scene("pick_a_pen", ROLL)
    assert np.array_equal(frames, [picture(state, 1), picture(play(state, *MOVES), 1)])
