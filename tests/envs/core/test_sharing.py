"""Clones and views share their past, and word it only when it is read."""

import pickle
import tracemalloc

import numpy as np
import pytest

from gamenight.envs import IllegalMoveError, load_game


def move_in(state, rng):
    return int(rng.choice(state.legal_actions() or [move for move, _ in state.chance_outcomes()]))


def replayed(game, moves):
    state = game.new_state()
    for move in moves:
        state.apply(move)
    return state


@pytest.mark.parametrize("name", ["pick_a_pen", "super_hack_override"])
def test_a_tree_of_clones_read_in_any_order_has_the_histories_of_its_own_moves(name):
    game, rng = load_game(name, players=3), np.random.default_rng(0)
    lines, views = [(game.new_state(), [])], []
    for _ in range(300):
        state, moves = lines[-int(rng.integers(1, min(3, len(lines)) + 1))]
        if rng.random() < 0.1:
            twin = state.clone() if rng.random() < 0.7 else pickle.loads(pickle.dumps(state))
            lines.append((twin, moves.copy()))
        elif not state.is_terminal:
            moves.append(move_in(state, rng))
            state.apply(moves[-1])
        views.append((state.view(int(rng.integers(3))), moves.copy()))
        if rng.random() < 0.2:
            assert isinstance(views[rng.integers(len(views))][0].history, tuple)
    for index in rng.permutation(len(views))[:60]:
        view, moves = views[index]
        assert view.history == replayed(game, moves).view(view.seat).history
    assert all(state.move_ids == moves for state, moves in lines)


def test_a_copy_of_an_unread_view_of_super_hack_override_holds_no_other_seats_cards():
    game = load_game("super_hack_override", players=2)
    states = game.new_state(), game.new_state()
    for state, others in zip(states, ("2", "3"), strict=True):
        while state.is_chance and "p0" in state.describe(state.chance_outcomes()[-1][0]):
            state.apply(state.chance_outcomes()[-1][0])
        state.apply(f"deal p1 {others}")
        state.game_id = 0
    assert states[0] != states[1]
    assert pickle.dumps(states[0].view(0)) == pickle.dumps(states[1].view(0))


def test_reading_a_long_game_of_code_omega_move_by_move_keeps_memory_linear():
    state, held = load_game("code_omega", players=2, rounds=100).new_state(), []
    tracemalloc.start()
    for move in range(1, 2001):
        state.apply((state.legal_actions() or state.chance_outcomes()[0])[0])
        assert len(state.clone().view(0).history) <= 2 * move
        held += [tracemalloc.get_traced_memory()[0]] * (move % 1000 == 0)
    tracemalloc.stop()
    assert held[1] < 2.5 * held[0]


@pytest.mark.parametrize("move", [-1, 6, 10**30, np.int64(2**40), np.uint8(200), 1.0, True, None])
def test_what_is_no_possible_outcome_changes_nothing(game, move):
    state = game.new_state()
    with pytest.raises(IllegalMoveError):
        state.apply(move)
    assert (state, state.moves) == (game.new_state(), ())
