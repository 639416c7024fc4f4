"""Boards as SVG, and in a notebook."""

import base64
import io
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from gamenight.envs import BatchEnv, load_game
from gamenight.envs.contract import CHECKS
from gamenight.envs.kit import Box, Canvas, Gesture
from tests.envs.pictures.test_pictures import PENS, hands, without
from tests.scenes import play, scene


def words(svg):
    return list(ElementTree.fromstring(svg).itertext())


def test_text_stays_text_and_an_edge_lies_inside_its_box():
    canvas = Canvas(100, 50)
    canvas.text(0, 0, "</text><script>&\x00", 12)
    canvas.box(Box(10, 10, 30, 20), None, "#000000", width=4)
    assert words(canvas.svg()) == ["</text><script>&?"]
    edge = ElementTree.fromstring(canvas.svg())[-1].attrib
    assert [edge[key] for key in ("x", "y", "width", "height", "stroke-width")] == [
        "12",
        "12",
        "26",
        "16",
        "4",
    ]


def test_super_hack_override_in_a_notebook_shows_a_state_whole_and_a_view_as_its_seat_knows_it():
    one, other = hands(3), hands(4)
    assert "Goggles" in words(one._repr_svg_())
    assert one.view(0)._repr_svg_() == other.view(0)._repr_svg_()
    assert one.view(1)._repr_svg_() != other.view(1)._repr_svg_()
    assert (one._repr_html_(), one.view(0)._repr_html_()) == (None, None)


def test_pick_a_pen_shows_a_view_that_has_no_history():
    batch = BatchEnv("pick_a_pen", 1, seed=0)
    batch.reset()
    assert "Seat 0 (you)" in words(batch.views()[0]._repr_svg_())


def test_pick_a_pen_without_a_board_shows_its_own_pixels_or_its_text():
    pixels = np.arange(18, dtype=np.uint8).reshape(2, 3, 3)
    state = without(load_game("pick_a_pen"), board=None, picture=lambda *known: pixels).new_state()
    address = ElementTree.fromstring(state._repr_svg_())[0].get("href")
    assert np.array_equal(Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))), pixels)
    state = without(load_game("pick_a_pen"), board=None, text=lambda *known: "a < b").new_state()
    assert state._repr_svg_() is None
    assert state._repr_html_() == state.view(0)._repr_html_() == "<pre>a &lt; b</pre>"


def test_pick_a_pen_on_a_phone_puts_the_seats_own_sheet_first():
    state = play(scene("pick_a_pen", PENS, players=3), "take red r1c1")
    wide, narrow = (state.known_drawing(1, narrow) for narrow in (False, True))
    assert narrow.width == 400 < wide.width
    assert max(target.box.bottom for target in narrow.targets) < narrow.height / 2


@pytest.mark.parametrize(
    ("targets", "fault"),
    [(["red pen"], "red pen could be two moves"), (["red pen", "red pen"], "one with a missing target")],
)
def test_pick_a_pen_with_faulty_gestures_fails_the_contract(game, targets, fault):
    board = game.definition.board._replace(gestures=lambda *known: [Gesture(targets)])
    with pytest.raises(AssertionError, match=fault):
        CHECKS["every_move_can_be_pointed_at"](without(game, board=board))
