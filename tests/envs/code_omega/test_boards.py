"""The board generator, the splits, and the options that describe the components."""

import hashlib
from collections import Counter
from itertools import combinations, permutations

import pytest

from gamenight.envs import GamenightError, load_game
from gamenight.envs.code_omega.boards import generate, puzzles
from tests.envs.code_omega.racing import OWN_STRIPS, puzzle
from tests.envs.code_omega.solver import ASSUMED, solutions
from tests.scenes import play

NAMES, STRIPS = list(ASSUMED), tuple(ASSUMED.values())
SIDES = pytest.mark.parametrize(("side", "rows"), [("easy", 3), ("hard", 4)])
# No hard code of these has just one solution.
BARREN = [[1, 11], [2, 11], [3, 9], [3, 10], [4, 8], [4, 10], [4, 11], [7, 8]]
BARREN += [[7, 9], [7, 10], [7, 11], [8, 10], [8, 11], [9, 10], [9, 11]]


def boards_in_play(**options):
    """Each board's eight puzzles, as the seats are told them."""
    game, boards = load_game("code_omega", players=4, **options), []
    for first in range(1, 33, 4):
        state = play(game.new_state(), *(f"board {first + seat}" for seat in range(4)))
        coded = [play(state.clone(), f"code {code}") for code in range(1, 9)]
        boards += [[puzzle(one, seat) for one in coded] for seat in range(4)]
    return boards


def canonical(offsets, code):
    mirrored = [max(offsets) - offset for offset in offsets]
    return frozenset([frozenset(offsets), frozenset(mirrored)]), frozenset(code)


def test_the_assumed_strips_are_the_default():
    assert load_game("code_omega").options["strips"] == [list(strip) for strip in STRIPS]


@SIDES
@pytest.mark.parametrize(
    "options", [{}, {"split": "train"}, {"split": "test"}, {"strips": OWN_STRIPS, "board_seed": 9}], ids=str
)
def test_every_generated_code_has_exactly_one_solution(side, rows, options):
    strips = dict(zip(NAMES, options.get("strips", STRIPS), strict=True))
    for board in boards_in_play(side=side, **options):
        (offsets,) = {offsets for offsets, _ in board}
        assert (len(set(offsets)), min(offsets)) == (rows, 0)
        assert max(offsets) <= 5
        assert len(set(board)) == 8
        for _, names in board:
            assert len(set(names)) == rows
            assert len(solutions(offsets, names, strips)) == 1


def test_the_easy_puzzles_are_those_that_a_brute_force_finds():
    for shape, codes in puzzles(STRIPS, 3).items():
        expected = {code for code in combinations(NAMES, 3) if len(solutions(shape, code)) == 1}
        assert {tuple(NAMES[strip] for strip in code) for code in codes} == expected


@pytest.mark.parametrize(("rows", "total", "shapes"), [(3, 5652, 48), (4, 35760, 144)])
def test_how_many_puzzles_exist(rows, total, shapes):
    ordered = [codes for shape, codes in puzzles(STRIPS, rows).items() for _ in permutations(shape)]
    assert sum(map(len, ordered)) == total
    assert sum(len(codes) >= 8 for codes in ordered) == shapes


@SIDES
def test_the_splits_share_no_puzzle_under_any_seed_and_the_test_split_is_a_fifth(side, rows):
    def forms(split, seeds):
        boards = [board for seed in range(seeds) for board in generate(STRIPS, rows, split, seed)]
        return {canonical(board.shape, code) for board in boards for code in board.codes}

    train, test = forms("train", 40), forms("test", 10)
    everything = {canonical(shape, code) for shape, codes in puzzles(STRIPS, rows).items() for code in codes}
    assert not train & test
    assert train | test == everything
    assert len(test) / len(everything) == pytest.approx(0.2, abs=0.005)


@SIDES
def test_the_split_option_deals_from_its_own_puzzles(side, rows):
    train, test = (
        {canonical(*one) for board in boards_in_play(side=side, split=split) for one in board}
        for split in ("train", "test")
    )
    assert not train & test


@SIDES
def test_the_default_boards_repeat_no_shape_and_no_puzzle(side, rows):
    boards = generate(STRIPS, rows, "all", 0)
    assert len({board.shape for board in boards}) == len(boards) == 32
    assert Counter((frozenset(b.shape), code) for b in boards for code in b.codes).most_common(1)[0][1] == 1


def test_the_boards_are_the_same_everywhere_and_follow_the_seed():
    every = [generate(STRIPS, rows, split, 0) for rows in (3, 4) for split in ("all", "train", "test")]
    assert hashlib.sha256(repr(every).encode()).hexdigest()[:16] == "1fb499306698bf12"
    assert boards_in_play(board_seed=1) != boards_in_play()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"strips": BARREN, "side": "hard"}, "allow no hard board: a board needs 8 codes with exactly one"),
        ({"strips": STRIPS[:14]}, "strips must be 15 pairs of segments from 0 to 11"),
        ({"strips": [*STRIPS[:14], (0, 12)]}, "strips must be 15 pairs of segments from 0 to 11"),
        ({"strips": [*STRIPS[:14], (0, 1, 2)]}, "strips must be 15 pairs"),
        ({"strips": [*STRIPS[:14], (False, True)]}, "strips must be 15 pairs"),
        ({"strips": "ABC"}, "strips must be 15 pairs"),
        ({"strips": [*STRIPS[:14], (3, 3)]}, "two black segments, but O names 3 twice"),
        ({"strips": [*STRIPS[:14], (11, 1)]}, "also when turned, but A and O are alike"),
        ({"track_length": 0}, "track_length must be a whole number from 1 to 100"),
        ({"rounds": 0}, "rounds must be a whole number from 1 to 100"),
        ({"timer": 101}, "timer must be a whole number from 1 to 100"),
        ({"players": 7}, "players must be a whole number from 2 to 6"),
        ({"side": "medium"}, "side must be one of easy, hard"),
        ({"split": "valid"}, "split must be one of all, train, test"),
    ],
)
def test_impossible_options_are_refused_at_once_with_the_reason(options, reason):
    with pytest.raises(GamenightError, match=reason) as refusal:
        load_game("code_omega", **options)
    assert "\n" not in str(refusal.value)
