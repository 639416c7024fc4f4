"""A batch's game ids, and its histories, which are words only once they are read."""

import copy
import gc
import pickle
from types import FunctionType, ModuleType

import numpy as np
import pytest
from numba.core.environment import Environment

from gamenight.envs import BatchEnv, GamenightError, State, load_game, make
from gamenight.envs.core.move_log import ROOM
from gamenight.envs.core.streams import streams_from
from tests.scenes import GAMES, brief, scene


@pytest.mark.bounds
@pytest.mark.parametrize("name", GAMES)
def test_a_view_has_its_states_history_however_late_it_is_read(name):
    game, rng = brief(load_game(name, players=3)), np.random.default_rng(0)
    batch = BatchEnv(game, 3, encoder=None, history=True)
    batch.reset(seeds=[5, 6, 7])
    streams, states, kept = [streams_from([seed]) for seed in (5, 6, 7)], [None] * 3, []
    for step in range(2 * ROOM + 30):
        for index in range(3):
            if states[index] is None or states[index].is_terminal:
                states[index] = game.new_state()
                states[index].advance(streams[index])
        views, where, actions = batch.views(), rng.random(3) < 0.9, batch.sample_actions()
        if step % 9 == 0:
            kept.append((views, [state.view(state.player).history for state in states]))
            assert views[1].history == kept[-1][1][1]
        batch.step(actions, where=where)
        for index in np.flatnonzero(where):
            states[index].advance(streams[index], int(actions[index]))
    assert batch.state(0).moves == states[0].moves or states[0].is_terminal
    for turn, place in enumerate(rng.permutation(len(kept))):
        views, wanted = kept[place]
        assert [view.history for view in views[::-1]] == wanted[::-1]
        batch = batch if turn < 10 else None


def reachable(root):
    """Not through code, which leads to every module's globals. An Environment holds a compiled function's."""
    code = type | ModuleType | FunctionType | Environment
    seen, waiting = {}, [root]
    while waiting:
        if id(one := waiting.pop()) not in seen and not isinstance(one, code):
            seen[id(one)] = one
            waiting += gc.get_referents(one)
    return seen.values()


def test_super_hack_override_views_lead_to_no_state_and_their_copies_hold_only_words(monkeypatch):
    batch = BatchEnv("super_hack_override", 2, 0, history=True)
    batch.reset()
    batch.step(batch.sample_actions())
    wanted = [view.history for view in batch.views()]
    with monkeypatch.context() as patch:
        patch.delattr(State, "known_history")  # nothing is put into words yet
        views = batch.views()
        view = views[1]
    assert not [one for one in reachable([views, view]) if isinstance(one, State | BatchEnv)]
    assert b"move_log" not in pickle.dumps([views, view])
    assert [one.history for one in copy.deepcopy(views)] == wanted
    assert pickle.loads(pickle.dumps(view)).history == wanted[1]


def test_a_pick_a_pen_id_lasts_for_one_game_and_is_never_used_again(game):
    seen = set()
    for _ in range(2):
        batch = BatchEnv(game, 4, 0)
        batch.reset()
        ids = batch.views().game_ids
        assert not seen & set(ids)
        for step in range(80):
            seen |= set(ids)
            done = batch.step(batch.sample_actions(), where=np.arange(4) <= step).done
            before, ids = ids, batch.views().game_ids
            assert (ids != before).tolist() == done.tolist() == [one not in seen for one in ids]
        assert len(set(ids)) == 4
        assert batch.state(2).view(0).game_id == ids[2]


def test_pick_a_pen_copies_share_the_games_in_play_and_no_later_ones(game):
    batch, env = BatchEnv(game, 2, 0), make("pick_a_pen")
    batch.reset()
    ids, twin = batch.views().game_ids.tolist(), copy.deepcopy(batch)
    assert twin.views().game_ids.tolist() == ids
    for one in (batch, twin):
        one.reset()
        ids += one.views().game_ids.tolist()
    for options in (None, None, {"state": batch.state(0)}):
        env.reset(seed=0, options=options)
        ids.append(env.game_state.clone().view(1).game_id)
        assert ids[-1] == env.game_state.view(0).game_id
    assert len(set(ids)) == 9


PENS = "pen red 1; pen orange 2; pen green 3; pen blue 4; pen purple 5"


def test_pick_a_pen_states_are_equal_when_their_games_and_positions_are():
    first, second = scene("pick_a_pen", PENS), scene("pick_a_pen", PENS)
    assert (first == second, len({first, second}), first == PENS) == (True, 1, False)
    assert first != scene("pick_a_pen", PENS, players=3)
    assert first != scene("pick_a_pen", PENS, level=2)
    assert first != scene("pick_a_pen", PENS, "take red r1c1")
    assert first == first.view(0).sample(np.random.default_rng(0))


def test_pick_a_pen_moves_are_in_notation_and_refused_where_they_were_not_kept():
    state = scene("pick_a_pen", PENS, "TAKE red r1c1")
    assert state.moves == (*PENS.split("; "), "take red r1c1")
    with pytest.raises(GamenightError, match="lacks its earlier moves"):
        _ = state.view(0).sample(np.random.default_rng(0)).moves


@pytest.mark.parametrize("name", GAMES)
def test_every_field_of_a_position_counts_for_equality_and_no_gap_between_them(name):
    state = load_game(name).new_state()
    size, counted = state.position.itemsize, 0
    for place in range(size):
        (twin := state.clone()).position.view(np.uint8)[place] ^= 1
        assert (twin == state) == (twin.position == state.position)[0] == (hash(twin) == hash(state))
        counted += twin != state
    assert 0.8 * size < counted <= size
