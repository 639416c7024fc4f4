"""A page shows only what its seat knows."""

import json
from pathlib import Path

import numpy as np
import pytest

from gamenight.envs import IllegalMoveError, load_game
from gamenight.envs.core.records import record_line

WIPE = "\x1b[3J"


def possible(state):
    return state.legal_actions() or [outcome for outcome, _ in state.chance_outcomes()]


def twins(game, seat, decisions):
    """Two games at the seat's decision, in which it saw the same, and another seat is in another position."""
    for seed in range(100):
        rng, state, steps = np.random.default_rng(seed), game.new_state(), []
        while not state.is_terminal and (
            state.player != seat or sum(one.player == seat for one, _ in steps) < decisions
        ):
            steps.append((state.clone(), rng.choice(possible(state))))
            state.apply(steps[-1][1])
        for index in reversed(range(len(steps) * (not state.is_terminal))):
            twin = steps[index][0].clone()
            try:
                for move in [rng.choice(possible(twin)), *(move for _, move in steps[index + 1 :])]:
                    twin.apply(move)
            except IllegalMoveError:
                continue
            if (
                twin.view(seat).history == state.view(seat).history
                and twin.view(0).text != state.view(0).text
            ):
                return state, twin
    raise AssertionError("found no twins")


@pytest.mark.parametrize("decisions", [0, 3])
@pytest.mark.parametrize("name", ["super_hack_override", "code_omega"])
def test_games_that_differ_only_in_what_a_seat_never_saw_look_the_same_to_it(typing, name, decisions):
    pages = []
    for seed, state in enumerate(twins(load_game(name, players=3), 1, decisions)):
        Path("game.jsonl").write_bytes(record_line(state, ["random", "human", "random"], seed))
        asked = ["hint", "moves", "history", "swpa 3", "1 1", "rules", "board", "hint"]
        runs = [
            typing("play --resume game.jsonl", *asked, terminal=True),
            typing("replay game.jsonl"),
            typing("replay game.jsonl --seat all"),
        ]
        assert [status for status, _, _ in runs] == [0, 0, 0]
        pages.append(runs)
    (play, replay, everything), (twin_play, twin_replay, twin_everything) = pages
    assert "(you)" in play[1]
    assert (play, replay) == (twin_play, twin_replay)
    assert everything != twin_everything


@pytest.mark.parametrize("colour", ["", "1"])
@pytest.mark.parametrize("leave", ["quit", KeyboardInterrupt()], ids=["quit", "ctrl-c"])
def test_no_two_hands_share_the_scrollback_and_none_is_left_in_it(typing, monkeypatch, colour, leave):
    monkeypatch.setenv("NO_COLOR", colour)
    _, out, _ = typing("play super_hack_override --against human --seed 2", *["1"] * 20, leave, terminal=True)
    shown = [{seat for seat in (0, 1) if f"p{seat} (you)" in page} for page in out.split(WIPE)]
    assert {0} in shown
    assert {1} in shown
    assert {0, 1} not in shown
    assert shown[-1] == set()
    handed = [page.partition("looking> ")[0] for page in out.split(WIPE) if "Pass the" in page]
    assert handed
    assert not any("Hand" in page for page in handed)


def test_the_up_key_recalls_nothing_of_the_last_person(typing):
    readline = pytest.importorskip("readline")
    recalled = []

    def move():
        readline.add_history("lay A row 1")
        return "1"

    def look():
        recalled.append(readline.get_current_history_length())
        return "quit"

    typing("play code_omega --against human", "", move, "", look, terminal=True)
    assert recalled == [0]


def test_a_cheating_agents_hand_stays_hidden(typing):
    Path("cheat_bot.py").write_text("class Bot:\n    def act(self, view):\n        return 'win'")
    status, _, err = typing("play super_hack_override --against cheat_bot:Bot --seat 1 --record g")
    assert status == 1
    assert "agent cheat_bot:Bot, in seat 0, chose a move that is not legal" in err
    assert "own" not in err
    assert json.loads(Path("g").read_text())["moves"]
