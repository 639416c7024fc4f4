import pytest

from gamenight.scripts.play.matching import examples, moves_with, named_move, near_matches

PENK = ["keep none", "keep 1", "keep 1 1 5", "keep 1 5", "mark 1x1 2x5", "mark 2x5"]
HACKS = ["execute own 1", "execute own 10", "execute p1 2"]


@pytest.mark.parametrize(
    ("typed", "moves", "meant"),
    [
        ("KEEP  1, 1,5", PENK, "keep 1 1 5"),
        ("keep115", PENK, "keep 1 1 5"),
        ("own 1", HACKS, "execute own 1"),
        ("p1 2", HACKS, "execute p1 2"),
        ("go 1 11", ["go 1 11", "go 11 1"], "go 1 11"),
        ("3", ["3", "4"], "3"),
        ("go 111", ["go 1 11", "go 11 1"], None),
        ("keep 5 1", PENK, None),
        ("2x5", PENK[4:], None),
        ("mark 1x1", PENK, None),
        ("2", ["strike 2", "strike 4"], None),
        ("", ["roll", "go 1"], None),
    ],
)
def test_only_a_sure_reading_is_played(typed, moves, meant):
    assert named_move(typed, moves) == meant


@pytest.mark.parametrize(
    ("typed", "moves", "found"),
    [
        ("5 1", PENK, ["keep 1 5", "keep 1 1 5"]),
        ("k 1 1", PENK, ["keep 1 1 5"]),
        ("X5", PENK, ["mark 2x5", "mark 1x1 2x5"]),
        ("1", HACKS, ["execute own 1"]),
        ("executeown", HACKS, HACKS[:2]),
        ("keep 6", PENK, []),
    ],
)
def test_part_of_a_move_finds_those_that_have_it(typed, moves, found):
    assert moves_with(typed, moves) == found


def test_a_typo_finds_its_move_first_and_nonsense_finds_none():
    assert near_matches("exceute own 10", HACKS)[0] == near_matches("onw 10", HACKS)[0] == "execute own 10"
    assert near_matches("zzz", HACKS) == []


def test_examples_show_a_rare_kind_of_move_too():
    shown = examples([*(f"keep {n}" for n in range(100)), "strike 1"], 6)
    assert "strike 1" in shown
    assert len(shown) <= 6
