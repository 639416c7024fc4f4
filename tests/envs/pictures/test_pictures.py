"""What a picture shows, and what it keeps from a seat."""

import dataclasses
import subprocess
import sys

import numpy as np
import pytest

from gamenight.envs import Game, GamenightError, load_game
from gamenight.envs.drawing.canvas import Canvas
from gamenight.envs.pictures import picture, position_text
from tests.envs.super_hack_override.hack_scenes import stage
from tests.scenes import play, scene

RACE = "board 7; board 8; code 2"
PENS = "pen red 6; pen orange 5; pen green 4; pen blue 3; pen purple 2"


def hands(held):
    return stage("9 / 2 8", f"/ {held}", aside=f"{7 - held} 10 10 10")


def monorail(picked):
    return play(stage("9 / 2 3 8", "/"), f"execute own 8; send left; pick own {picked}")


def tick(move):
    state = scene("code_omega", RACE)
    state.apply(move)
    return state


def without(game, **changes):
    return Game(dataclasses.replace(game.definition, **changes), game.given_options)


@pytest.fixture
def lettering(monkeypatch):
    """Draws a picture, and gives all the words and numbers in it."""
    written, write = [], Canvas.text

    def record(canvas, x, y, text, *style, **more):
        written.append(text)
        return write(canvas, x, y, text, *style, **more)

    def draw(state, seat):
        written.clear()
        picture(state, seat)
        return list(written)

    monkeypatch.setattr(Canvas, "text", record)
    return draw


@pytest.mark.parametrize(
    ("build", "secrets", "knower"),
    [
        pytest.param(hands, (3, 4), 1, id="super_hack_override-hand"),
        pytest.param(monorail, (2, 3), 0, id="super_hack_override-pick"),
        pytest.param(tick, (0, 9), 0, id="code_omega-move"),
    ],
)
@pytest.mark.parametrize("show", [picture, position_text])
def test_a_secret_shows_only_to_its_knower_and_in_the_all_seeing_view(build, secrets, knower, show):
    one, other = map(build, secrets)
    assert np.array_equal(show(one, 1 - knower), show(other, 1 - knower))
    assert not np.array_equal(show(one, knower), show(other, knower))
    assert not np.array_equal(show(one, None), show(other, None))


def test_a_game_is_handed_only_what_the_seat_knows():
    handed = []

    def draw(position, setup, seat, history):
        handed.append((position.racers[0].move, history[-1]))

    state = play(without(load_game("code_omega"), board=None, picture=draw).new_state(), RACE)
    move = state.describe(9)
    state.apply(9)
    for seat in (0, 1, None):
        picture(state, seat)
    assert handed == [(9, move), (-1, "seat 0 has chosen"), (9, move)]


def test_pick_a_pen_names_its_colours_and_the_last_move(lettering):
    words = lettering(scene("pick_a_pen", PENS, "take red r1c2; score row", level=2, players=3), 1)
    assert {"Seat 0: take red r1c2, score row", "6 points", "Seat 1 (you)", "purple", "R"} <= set(words)
    assert words[words.index("to move") - 1] == "Seat 1 (you)"


def test_penk_shows_what_each_line_scores_and_the_last_move(lettering):
    dice = "die 1; die 2; die 3; die 4; die 5; die 5"
    words = lettering(scene("penk", dice, "mark 1x1 1x2 1x3", row_values=[11, 2, 3, 5, 8]), 0)
    assert {"Seat 0: mark 1x1 1x2 1x3", "33", "33 points"} <= set(words)


def test_super_hack_override_shows_names_cred_and_a_hidden_pick(lettering):
    words = lettering(monorail(2), 1)
    assert {"CIA", "Satellite", "17 cred", "p0: execute own 8; p0: send left; p0: pick ?"} <= set(words)
    assert "picked" not in words


def test_the_winner_is_marked(lettering):
    state = scene("pick_a_pen", PENS, "take purple r1c1; take red r1c1", rows=2, columns=2)
    play(state, "take blue r1c2; take orange r1c2; take green r2c1", PENS)
    play(state, "take green r2c1; take orange r2c2; take blue r2c2")
    words = lettering(state, 0)
    assert state.payoffs() == [-1, 1]
    assert (words[words.index("wins") - 1], "to move" in words) == ("Seat 1", False)


def test_a_game_without_pictures_gets_its_text_drawn(lettering):
    game = without(load_game("code_omega"), board=None, open_text=None)
    state = play(game.new_state(), RACE)
    state.apply(9)
    assert "".join(lettering(state, 1)) == "".join(state.view(1).text.split())
    assert position_text(state, None) == f"{state.view(0).text}\n\n{state.view(1).text}"


@pytest.mark.parametrize("show", [picture, position_text])
def test_bad_arguments_are_refused(show):
    state = scene("penk")
    for seat in (2, -1, True, "all"):
        with pytest.raises(GamenightError, match="the seat must be a whole number from 0 to 1"):
            show(state, seat)
    with pytest.raises(GamenightError, match="expected a State"):
        show(state.view(0), 0)


def test_the_games_import_neither_pillow_nor_pygame():
    program = (
        "import sys; from gamenight.envs import code_omega, penk, pick_a_pen, super_hack_override;"
        "assert not {'PIL', 'pygame'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
