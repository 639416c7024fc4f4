"""Whole games through a pseudo-terminal."""

import os
import re
import select
import subprocess
import sys

import pytest

from gamenight.envs import read_records

pty = pytest.importorskip("pty")

# One process plays and resumes, since starting up costs more than a game.
PROGRAM = """
import sys
sys.modules.update(torch=None, PIL=None)  # as on a core install
from gamenight.scripts.main import main
sys.exit(main(sys.argv[1:]) or main(["play", "--resume", "game.jsonl"]))
"""
ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\r")
NOTES = re.compile(r"(?s)Note:.*?(?=Type a)")  # on a sitting's first page only
WIPE = "\x1b[H\x1b[2J\x1b[3J"


class Person:
    def __init__(self, keyboard):
        self.keyboard, self.raw, self.is_over = keyboard, "", False

    def read(self):
        """Up to the next prompt, or the end."""
        start = len(self.raw)
        while not ESCAPE.sub("", self.raw[start:]).endswith("> "):
            assert select.select([self.keyboard], [], [], 600)[0], self.raw[-2000:]
            try:
                written = os.read(self.keyboard, 65536)
            except OSError:  # how Linux says that the other end has closed
                written = b""
            if not written:
                self.is_over = True
                break
            self.raw += written.decode()
        page = ESCAPE.sub("", self.raw[start:])
        return page + self.type("") if page.endswith("looking> ") else page

    def type(self, line, enter="\r"):
        os.write(self.keyboard, (line + enter).encode())
        return self.read()

    def hinted_move(self):
        return re.search(r"1\) (.+?)(?: \(|  |\n)", self.type("hint"))[1]


@pytest.mark.parametrize(
    ("arguments", "leave"),
    [
        ("pick_a_pen --against pretrained --seat 1", "quit\r"),
        ("penk", "\x04"),
        ("super_hack_override --against human --against greedy -o max_turns=40", "QUIT\r"),
        ("code_omega -o side=hard -o rounds=2", "\x04"),
    ],
    ids=lambda value: value.split()[0].strip("\x04") or "ctrl-d",
)
@pytest.mark.slow
def test_a_whole_game_with_typos_hints_a_quit_and_a_resume(arguments, leave, tmp_path):
    keyboard, screen = pty.openpty()
    variables = {key: value for key, value in os.environ.items() if key != "NO_COLOR"}
    variables |= {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24", "INPUTRC": os.devnull}
    words = [sys.executable, "-c", PROGRAM, "play", *arguments.split(), "--seed=1", "--record=game.jsonl"]
    process = subprocess.Popen(words, stdin=screen, stdout=screen, stderr=screen, cwd=tmp_path, env=variables)
    os.close(screen)
    person = Person(keyboard)
    try:
        assert "(you)" in person.read()
        move = person.hinted_move()
        assert "is not a legal move here. `moves` lists them" in person.type("zzzz")
        assert f"1) {move}" in person.type(f"{move[0]}q{move[1:]}")
        assert "The list goes from 1 to" in person.type("99")
        board = person.type(f"  {move.upper().replace(' ', '   ')} ").partition("Seats:")[2]

        resumed = person.type(leave, enter="")
        assert "To go on: gamenight play --resume game.jsonl" in resumed
        assert NOTES.sub("", resumed.partition("Seats:")[2]) == NOTES.sub("", board) != ""
        (saved,) = read_records(tmp_path / "game.jsonl")
        assert move in saved.moves

        page = ""
        while "Review the game?" not in page:
            person.hinted_move()
            page = person.type("1")
        assert "Mean loss" in person.type("y")
        assert person.is_over
        assert process.wait(60) == 0
    finally:
        process.kill()
        os.close(keyboard)

    (finished,) = read_records(tmp_path / "game.jsonl")
    assert finished.state.is_terminal
    assert finished.moves[: len(saved.moves)] == saved.moves
    assert f"Scores: {finished.state.scores()[0]} for seat 0" in page
    assert re.search(r"\x1b\[1;36m(Seat |p)\d \(you\)", person.raw)
    assert person.raw.count(f"{WIPE}\x1b[1mPass the keyboard") == person.raw.count("Pass the keyboard")
    assert (WIPE in person.raw) == ("Pass the keyboard to seat 1" in person.raw) == ("human" in arguments)
