import pickle

import numpy as np
import pytest

from gamenight.envs import load_game
from gamenight.envs.core.fields import Record, dtype_of, field


class Pen(Record):
    ink = field(np.int16)


class Desk(Record):
    drawers = field(np.int8, 3)
    favourite = field(Pen)
    pens = field(Pen, 2)


def test_uncompiled_code_reads_and_writes_nested_fields_in_place():
    desks = np.zeros(1, dtype_of(Desk))
    desk = desks[0]
    desk.drawers[1], desk.favourite.ink, desk.pens[1].ink = 4, 300, 7
    assert desks["drawers"].tolist() == [[0, 4, 0]]
    assert (desks["favourite"]["ink"].tolist(), desks["pens"]["ink"].tolist()) == ([300], [[0, 7]])
    copied = pickle.loads(pickle.dumps(desks))[0]
    assert (copied.drawers[1], copied.favourite.ink, copied.pens[1].ink) == (4, 300, 7)


def test_a_field_that_is_missing_or_would_be_hidden_is_named():
    class Shelf(Record):
        size = field(np.int8)

    with pytest.raises(AttributeError, match="no field lamp"):
        _ = np.zeros(1, dtype_of(Desk))[0].lamp
    with pytest.raises(TypeError, match=r"Shelf\.size would be hidden"):
        dtype_of(Shelf)


def test_games_of_the_same_rules_hand_numba_the_very_same_dtypes():
    first, second = (load_game("pick_a_pen", level=level) for level in (1, 2))
    assert first.setup.dtype is second.setup.dtype
    assert first.new_state().position.dtype is second.new_state().position.dtype
