"""What the prompts offer. The golden files pin their words."""

import re
from itertools import combinations

import numpy as np
import pytest

from gamenight.agents.language.prompts import prompt_for
from gamenight.agents.language.replies import UnreadableError
from gamenight.envs import load_game, text_observation
from gamenight.envs.adapters.text import legal_moves
from gamenight.envs.contract.playing import positions
from tests.agents.language.test_agent import penk
from tests.scenes import all_variants, brief, label, scene
from tests.scripts.play.test_secrets import twins


def listed(view):
    return (
        prompt_for(view, "prompt-v1")
        .situation.split("## Your legal moves\n")[1]
        .split("\n\n")[0]
        .splitlines()
    )


@pytest.mark.parametrize("game", all_variants(), ids=label)
def test_every_listed_move_and_every_example_is_legal(game):
    for state in positions(brief(game))[::5]:
        if state.player >= 0:
            view = state.view(state.player)
            prompt, moves = prompt_for(view, "prompt-v1"), legal_moves(view)
            offered = listed(view) + re.findall(r"such as `(.*)`", prompt.situation)
            assert [prompt.read(f"Move: {move}") for move in offered] == [moves[move] for move in offered]
            assert game.name == "penk" or offered == list(moves)


def test_penk_lists_few_moves_from_which_all_follow():
    view = scene("penk", "die 1; die 2; die 3; die 4; die 5; die J").view(0)
    lines = listed(view)
    cells = [line.split()[1] for line in lines[1:]]
    assert (len(legal_moves(view)), len(lines), lines[0]) == (143, 11, "keep none")
    sets = (chosen for count in (1, 2, 3) for chosen in combinations(cells, count))
    # Each die serves one cell, and only one cell can have the jolly.
    possible = [
        one for one in sets if len({cell[2] for cell in one}) == len(one) and str(one).count("2x") < 2
    ]
    assert {f"mark {' '.join(one)}" for one in possible} == {
        move for move in legal_moves(view) if "mark" in move
    }


def test_penk_takes_dice_and_cells_in_any_order_where_they_are_not_listed():
    prompt = prompt_for(penk(), "prompt-v1")
    replies = ("Move: keep 5 2 5", "mark 2x5 1x1")
    assert [penk().describe(prompt.read(reply)) for reply in replies] == ["keep 2 5 5", "mark 1x1 2x5"]
    for version, reply in (
        ("prompt-v1", "keep 5 2 5 5"),
        ("prompt-v1", "mark 5x2"),
        ("prompt-v0", "keep 5 2"),
    ):
        with pytest.raises(UnreadableError):
            prompt_for(penk(), version).read(reply)


def test_code_omega_can_be_solved_from_the_numbers_in_its_prompt():
    state = scene("code_omega", "board 7; board 8; code 2", side="hard")
    text = prompt_for(state.view(0), "prompt-v1").situation
    starts = list(map(int, re.findall(r"row \d at column (\d)", text)))
    strips = re.findall(r"Strip (\w) is black at (\d+) and (\d+); turned, at (\d+) and (\d+)", text)
    ways = [
        (name, " turned" * (at > 1), int(black))
        for name, *blacks in strips
        for at, black in enumerate(blacks)
    ]
    rng, layout = np.random.default_rng(0), []
    while len({name for name, _ in layout}) < 4:
        column = rng.integers(17)
        options = [[way[:2] for way in ways if start + way[2] == column] for start in starts]
        layout = [row[rng.integers(len(row))] for row in options] if all(options) else []
    for move in [*(f"lay {name} row {row}{turned}" for row, (name, turned) in enumerate(layout, 1)), "done"]:
        state.apply(move)
        state.apply(0)
    assert "Finished in place 1" in state.view(0).text


@pytest.mark.parametrize("name", ["super_hack_override", "code_omega"])
def test_a_prompt_holds_no_secret_of_another_seat(name):
    one, other = (state.view(1) for state in twins(load_game(name, players=3), 1, 3))
    assert prompt_for(one, "prompt-v1").situation == prompt_for(other, "prompt-v1").situation


def test_penk_has_the_text_observation_as_its_first_prompt():
    assert prompt_for(penk(), "prompt-v0").situation == text_observation(penk())
