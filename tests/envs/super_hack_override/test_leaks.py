"""Nothing reaches a seat but what it has seen, and its history holds all of that."""

import dataclasses
from functools import cache

import numpy as np
import pytest

from gamenight.envs import State, View, load_game
from gamenight.envs.contract.playing import contents, play_on
from gamenight.envs.core.fields import copy_of
from gamenight.envs.super_hack_override import GAME
from gamenight.envs.super_hack_override.position import Phase
from tests.envs.super_hack_override.hack_scenes import NAME, hand, stage, tables
from tests.envs.super_hack_override.invariants import FAULTS, fault_in
from tests.scenes import play

# In {a|b}, one game has a and its twin has b. Seat 0 never sees which, nor either's other hands.
DEAL = "2 3 5 8 9 10; {1|2} 2 3 4 {6|7} 7; {2|1} 1 3 5 {7|6} 9; 1 4 4 6 8 10"
SCRIPT = """
execute own 3; order p2; name p2 hand; draw p2 {7|6}; swap p1 hand; for p2 hand; draw p1 {1|2}; draw p2 {2|1}
decline; decline
execute own 3; order p2; name p0 3; swap own {6|7}; for p2 hand; draw p2 {7|6}; decline
execute p0 3; order p2; name p2 hand; draw p2 9; swap p1 3; for p3 hand; draw p3 {1|4}; decline; decline
execute own 8; send left; pick own 10; pick own 10; pick own {7|6}; pick own {1|2}
execute own 9; spy p3 hand; draw p3 6; draw p3 4
execute own 7; pick own {2|1}; pick own {6|7}; pick p3 3; pick own 2; tornado {p1 p2|p2 p1} p3 p0
execute own 9; spy p0 hand; draw p0 {2|3}; draw p0 {5|8}
execute own 4; steal p1 7; decline
execute own 5; flip p2 hand; flip p1 hand; draw p2 5; draw p1 10
"""


def twin_moves(twin):
    def chosen(text):
        head, *rest = text.split("{")
        return head + "".join(part.split("}")[0].split("|")[twin] + part.split("}")[1] for part in rest)

    deals = [
        f"deal p{seat} {hack}" for seat, own in enumerate(chosen(DEAL).split(";")) for hack in own.split()
    ]
    return deals + chosen(SCRIPT).strip().replace("\n", ";").split(";")


def shown(view):
    """All but the record behind the view, so that a planted leak has to come out to be found."""
    return {name: value for name, value in contents(view).items() if name != "record"}


def check_twins(game):
    first, second = game.new_state(), game.new_state()
    for one, other in zip(twin_moves(0), twin_moves(1), strict=True):
        views = play(first, one).view(0), play(second, other).view(0)
        assert shown(views[0]) == shown(views[1]), f"a leak after {one}"
    assert first.view(1).history != second.view(1).history


@cache
def every_phase(players):
    """A position for each phase, hack and count of picks, with and without an order in force."""
    rng, kept = np.random.default_rng(players), {}
    game = load_game(NAME, players=players, max_turns=40)
    for _ in range(12 if players < 4 else 8):
        for state in play_on(game.new_state(), rng):
            position = state.position[0]
            kind = (position.phase, position.hack, min(position.picked, 2), position.order.any())
            if kind not in kept or rng.random() < 0.02:
                kept[kind] = state.clone()
    return list(kept.values())


def check_samples(players):
    rng = np.random.default_rng(0)
    for state in every_phase(players):
        for seat in range(players):
            view = state.view(seat)
            sample = view.sample(rng)
            assert shown(sample.view(seat)) == shown(view), "a leak"
            assert FAULTS[fault_in(sample.position, sample.game.setup)] is None


def test_two_games_that_differ_in_unseen_cards_look_the_same_throughout():
    check_twins(load_game(NAME, players=4))


def test_the_cards_set_aside_stay_secret_to_the_end():
    ends = [stage("9 9 9 /", f"/ {held}", aside=f"{aside} 3 3 3") for held, aside in ("12", "21")]
    assert len({repr(contents(play(state, "execute own 10").view(0))) for state in ends}) == 1


@pytest.mark.parametrize("players", range(2, 7))
def test_in_every_phase_a_sample_is_legal_and_gives_each_seat_the_same_view(players):
    phases = {Phase(state.position[0].phase) for state in every_phase(players)}
    assert phases == set(Phase) - ({Phase.DISKETTE} if players != 5 else set())
    check_samples(players)


def test_samples_vary_evenly_over_the_unseen_cards_and_keep_the_known():
    view = play(stage("/", "6 / 2", "/ 3", "/"), "execute p1 6").view(0)
    rng = np.random.default_rng(0)
    hands = [hand(view.sample(rng), 1) for _ in range(1700)]
    assert set(hands) == {"6", "2 6", "3 6", "2 3 6"}
    assert sum("2" in held for held in hands) == pytest.approx(500, abs=60)  # 5 of the 17 unseen cards


def test_samples_vary_over_hidden_orders_and_picks():
    rng = np.random.default_rng(0)
    state = play(stage("/ 3", "/ 2", "/ 4"), "execute own 3; order p1; name p1 hand; draw p1 2")
    view = play(state, "swap p0 3; for p2 hand; draw p2 10; decline").view(0)
    assert len({tuple(view.sample(rng).legal_actions()) for _ in range(100)}) == 3
    view = play(stage("9 / 2 8", "/"), "execute own 8; send left; pick own 2").view(1)
    assert {tables(play(view.sample(rng), "pick own 10"))[1] for _ in range(100)} == {"", "8", "9"}


@pytest.mark.parametrize("field", ["order", "picks"])
def test_a_field_left_unconcealed_fails_both_checks(field, monkeypatch):
    conceal = View.__init__

    def leaky(view, game, position, seat, *rest):
        conceal(view, game, position, seat, *rest)
        view.batched.positions.records[field] = np.frombuffer(position, game.position_dtype)[field]

    monkeypatch.setattr(View, "__init__", leaky)
    with pytest.raises(AssertionError, match="a leak"):
        check_twins(load_game(NAME, players=4))
    with pytest.raises(AssertionError, match=r"a leak|a pick is not where it was"):
        check_samples(3)


def test_a_history_that_shows_every_move_fails_the_check():
    game = load_game(NAME, players=4)
    game.definition = dataclasses.replace(GAME, recount=None)
    with pytest.raises(AssertionError, match="a leak"):
        check_twins(game)


@pytest.mark.parametrize("players", [2, 3])
def test_the_history_determines_the_view(players):
    """By induction: from states that look alike, moves that read alike lead to states that look alike."""
    rng = np.random.default_rng(0)
    for state in every_phase(players):
        game, seat = state.game, int(rng.integers(players))
        views = {}
        for alike in (state, *(state.view(seat).sample(rng) for _ in range(2))):
            for move in alike.legal_actions() or [outcome for outcome, _ in alike.chance_outcomes()]:
                after = copy_of(alike.position)
                (moved := State(game, after)).apply_unchecked(move)
                after = moved.position
                lines = tuple(GAME.recount(alike.position[0], game.setup[0], move, after[0], seat))
                record = View(game, after, seat).batched.positions.records.tobytes()
                assert views.setdefault(lines, record) == record, lines
        assert seat != state.player or len({lines[0] for lines in views}) == len(state.legal_actions())
