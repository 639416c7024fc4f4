"""Penk!'s stops, the odds of ending in each, and the facts that a value reads."""

from collections import Counter
from functools import cache
from itertools import product

import numpy as np
import pytest

from gamenight.envs import BatchEnv, load_game
from gamenight.envs.compiler.jit import kernel
from gamenight.envs.penk import GAME
from gamenight.envs.penk.facts import v1
from gamenight.envs.penk.sheets import cell_at
from tests.envs.penk.penk_scenes import ROLLS, after, roll
from tests.scenes import play

pytestmark = pytest.mark.bounds

stops, back_up, _ = GAME.turn
each_version = pytest.mark.parametrize("version", [0, 1])
NO_SINGLES = ("mark 1x1 1x2 1x3; mark 2x2 4x2", "mark 1x4 1x5 2x1; mark 2x5 3x3")


@kernel
def look_ahead(position, setup, listed, worth, odds, whole_turn):
    back_up(position[0], setup[0], worth, odds, whole_turn)
    return stops(position[0], setup[0], listed)


@cache
def describer(describe):
    @kernel
    def describe_into(position, setup, facts, amounts):
        describe(position[0], setup[0], facts, amounts)

    return describe_into


def ahead_of(state, worth, whole_turn=False):
    listed, odds = np.zeros(len(worth), np.int32), np.zeros(len(worth))
    count = look_ahead(state.position, state.game.setup, listed, worth.copy(), odds, whole_turn)
    return listed[:count].tolist(), odds


def facts_of(state, version):
    shape = (state.game.players, GAME.facts[version].slots)
    facts, amounts = np.full(shape, -1, np.int32), np.ones(shape, np.float32)
    describer(GAME.facts[version].describe)(state.position, state.game.setup, facts, amounts)
    return [sorted(zip(*seat, strict=True)) for seat in zip(facts.tolist(), amounts.tolist(), strict=True)]


@cache
def rerolls(count):
    return Counter(tuple(sorted(dice)) for dice in product("12345J", repeat=count))


def test_the_odds_of_each_stop_equal_a_brute_force_over_the_dice():
    start = after(*NO_SINGLES)
    worth = np.random.default_rng(0).random(start.game.num_actions)
    rolled = {dice: roll(start.clone(), dice) for dice in ROLLS}
    moves = {
        dice: {a: state.describe(a).split() for a in state.legal_actions()} for dice, state in rolled.items()
    }

    @cache
    def keeping(kept, left):
        outcomes = rerolls(6 - len(kept))
        total = sum(ways * holding(tuple(sorted(kept + dice)), left - 1) for dice, ways in outcomes.items())
        return total / outcomes.total()

    @cache
    def holding(dice, left):
        endings = [
            keeping(tuple(die for die in rest if die != "none"), left)
            if verb == "keep"
            else np.eye(1, len(worth), action)[0]
            for action, (verb, *rest) in moves[dice].items()
            if left or verb != "keep"
        ]
        return max(endings, key=worth.dot)

    listed, odds = ahead_of(rolled[ROLLS[0]], worth, whole_turn=True)
    assert listed == sorted({a for legal in moves.values() for a, move in legal.items() if move[0] != "keep"})
    np.testing.assert_allclose(odds, keeping((), 3), atol=1e-12)
    for dice in ROLLS[::57]:
        second = roll(play(rolled[dice].clone(), "keep none"), dice)
        np.testing.assert_allclose(ahead_of(rolled[dice], worth)[1], holding(dice, 2), atol=1e-12)
        np.testing.assert_allclose(ahead_of(second, worth, whole_turn=True)[1], holding(dice, 1), atol=1e-12)


@each_version
def test_the_facts_do_not_name_faces(version):
    facts = facts_of(after("mark 2x1 3x2; mark 5x1", "strike 3; mark 1x2 4x2"), version)
    assert facts == facts_of(after("mark 2x5 3x4; mark 5x5", "strike 1; mark 1x4 4x4"), version)
    assert facts != facts_of(after("mark 2x1 3x1; mark 5x1", "strike 3; mark 1x2 4x2"), version)


@each_version
def test_a_line_knows_of_a_rivals_coming_penk(version):
    def first_sheet(face):
        state = after(f"mark 3x1; mark 1x{face} 5x{face}", f"mark 2x1; mark 2x{face} 4x{face}")
        return facts_of(state, version)[0]

    assert first_sheet(2) == first_sheet(3) != first_sheet(1)


def test_a_sheet_knows_which_marks_would_catch_up_and_which_would_lead():
    # Seat 1 has 6 points. Any mark in the second row gives seat 0 as many. The first column scores 1 + 3,
    # and the cell that is its third mark.
    state = after("mark 1x1 2x2 3x1; mark 2x1 2x2 2x3", "mark 2x3; mark 5x5")
    assert list(state.scores()) == [0, 6]

    def facts_for(kind):
        first, last = v1._FIRST[kind : kind + 2]
        return [fact - first for fact, _ in facts_of(state, 1)[0] if first <= fact < last]

    def reach(*cells):
        return v1._reach(sum(cell_at(count - 1, face - 1) for count, face in cells))

    leads_after = [fact % v1._LEADS_AFTER - 1 - v1._NEAR for fact in facts_for(v1._BEST_CELL)]
    assert leads_after == [-6, 6, -6, 3, 6]
    _, catching_up, leading = (fact % v1._REACHES for fact in facts_for(v1._REACH))
    assert catching_up == reach((2, 1), (2, 4), (2, 5)) != reach((2, 1), (2, 4), (3, 5))
    assert leading == reach((2, 5), (3, 5))


@pytest.mark.parametrize("values", [[1, 2, 3, 5, 8], [99] * 5])
@each_version
def test_every_slot_holds_a_known_fact(values, version):
    batch = BatchEnv([load_game("penk", players=count, row_values=values) for count in (2, 3, 4)], 6, 0)
    batch.reset()
    for _ in range(150):
        batch.step(batch.sample_actions())
        for index in range(6):
            facts = np.array(facts_of(batch.state(index), version))[..., 0]
            assert 0 <= facts.min() <= facts.max() < GAME.facts[version].kinds
