"""What a batch hands out stays as it was, and what is written into it reaches no kernel."""

import copy
import dataclasses
import pickle
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from gamenight.agents import load_agent
from gamenight.envs import BatchEnv, GamenightError, IllegalMoveError, load_game, text_observation
from gamenight.envs.core.recycling import Recycler


def started(game, count=8, **settings):
    batch = BatchEnv(game, count, 0, **settings)
    batch.reset()
    return batch


def equal(first, second):
    return all(np.array_equal(array, second[name]) for name, array in first.items())


@pytest.mark.parametrize("keep", [lambda array: array, lambda array: array[1:].T, memoryview])
def test_kept_steps_stay_as_they_were(game, keep):
    batch, kept, copies = started(game, action_features=True), [], []
    for _ in range(40):
        arrays = vars(batch.step(batch.sample_actions()))
        kept.append({name: keep(array) for name, array in arrays.items()})
        copies.append({name: np.array(array) for name, array in kept[-1].items()})
    assert all(map(equal, copies, kept))
    assert any(one["final_observation"].any() for one in copies)


def test_a_final_observation_read_late_is_that_of_its_own_step(game):
    early, late = started(game), started(game)
    wanted = [early.step(early.sample_actions()).final_observation for _ in range(70)]
    steps = [late.step(late.sample_actions()) for _ in range(70)]
    assert np.array_equal(pickle.loads(pickle.dumps(steps[31])).final_observation, wanted[31])
    assert np.array_equal([dataclasses.asdict(step)["final_observation"] for step in steps], wanted)


def test_writing_into_a_step_changes_no_later_one(game):
    scribbled, clean = (started(game, action_features=True) for _ in range(2))
    for count in range(70):
        where = np.arange(8) != count % 9
        step, wanted = (vars(one.step(one.sample_actions(), where=where)) for one in (scribbled, clean))
        assert equal(step, wanted)
        for array in step.values():
            array[...] = 99
        del step, array


def test_memory_is_used_again_only_once_nothing_refers_to_it():
    recycler = Recycler(np.float32, overwrite=False)
    array, address = recycler.take(4, 3)
    corner = array[1:, :1]
    del array
    other, elsewhere = recycler.take(4, 3)
    del corner
    assert recycler.take(4, 3)[1] == address != elsewhere == other.ctypes.data


@pytest.mark.parametrize("name", ["greedy", "pretrained", "search:2"])
def test_writing_into_views_reaches_no_kernel_and_no_agent(game, name):
    views, clean = started(game).views(), started(game).views()
    for array in (views.legal_actions, views.offsets, views.seats):
        array += 10**6
    assert np.array_equal(views.action_features(), clean.action_features())
    assert np.array_equal(views.observations(), clean.observations())
    assert np.array_equal(*(load_agent(name, game, 0).act_batch(one) for one in (views, clean)))


def test_a_slice_of_views_is_those_games(game):
    batch = started(game, history=True)
    for count in range(7):
        batch.step(batch.sample_actions(), where=np.arange(8) > count)
    views = batch.views()
    for part in (slice(2, 5), slice(None, None, -3), slice(4, 4)):
        some, wanted = views[part], list(views)[part]
        assert [(view.text, view.history) for view in some] == [(view.text, view.history) for view in wanted]
        assert some.legal_actions.tolist() == [action for view in wanted for action in view.legal_actions]


def test_a_list_of_options_that_is_changed_later_changes_no_game():
    values = [1, 2, 3, 4, 5]
    game = load_game("penk", row_values=values)
    values[0] = 9
    assert game.with_options(players=3).options["row_values"] == [1, 2, 3, 4, 5]


def test_a_history_that_was_not_kept_raises(game):
    batch = started(game)
    sample = batch.views()[0].sample(np.random.default_rng(0))
    for view in (batch.views()[0], batch.state(0).view(1), sample.view(0)):
        for read in (lambda view: view.history, text_observation):
            with pytest.raises(GamenightError, match="history was not kept.*history=True"):  # noqa: RUF043
                read(view)


def test_a_sample_has_the_histories_that_its_seat_knows(game):
    rng, view = np.random.default_rng(0), started(game, history=True).views()[0]
    assert view.sample(rng).view(1).history == view.history != ()
    view = started(load_game("super_hack_override"), history=True).views()[0]
    assert view.sample(rng).view(view.seat).history == view.history
    with pytest.raises(GamenightError, match="history was not kept"):
        _ = view.sample(rng).view(1 - view.seat).history


def test_a_history_follows_a_reset_to_the_same_seed(game):
    batch = BatchEnv(game, 1, history=True)
    for action in (0, 1):
        batch.reset(seeds=[5])
        notation = batch.state(0).describe(action)
        batch.step([action])
        assert batch.views()[0].history[5:] == (notation,)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="it needs a timer signal")
def test_histories_agree_with_the_games_after_ctrl_c(game):
    batch, usual = started(game, 512, history=True), signal.signal(signal.SIGALRM, signal.default_int_handler)

    def step_until_stopped(seconds):
        signal.setitimer(signal.ITIMER_REAL, seconds)
        while True:
            batch.step(batch.sample_actions())

    batch.step(batch.sample_actions())
    try:
        for press in range(1, 30):
            with pytest.raises(KeyboardInterrupt):
                step_until_stopped(press * 1e-4)
    finally:
        signal.signal(signal.SIGALRM, usual)
    assert all(batch.state(i).view(view.seat).text == view.text for i, view in enumerate(batch.views()))


def test_two_threads_take_turns_at_one_batch(game):
    batch = started(game, 512, threads=2, history=True)

    def play(_):
        for _ in range(200):
            try:
                batch.step(batch.sample_actions())
            except IllegalMoveError:  # the other thread moved in between
                continue

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(play, range(2), timeout=60))
    assert all(batch.state(i).view(view.seat).text == view.text for i, view in enumerate(batch.views()))


def test_copies_of_a_batch_deal_alike_only_with_a_seed_or_once_started(game):
    def dealt(batch):
        return copy.deepcopy(batch).reset().observation.tobytes()

    unseeded = BatchEnv(game, 8)
    assert dealt(unseeded) != dealt(unseeded)
    assert dealt(BatchEnv(game, 8, 1)) == dealt(BatchEnv(game, 8, 1))
    unseeded.reset()
    assert dealt(unseeded) == dealt(unseeded)


@pytest.mark.parametrize("keeps", [True, False])
def test_a_copy_made_in_play_has_every_games_rows(game, keeps):
    batch = started(game, copy=keeps)
    where, actions = np.arange(8) < 2, batch.sample_actions()
    twin = copy.deepcopy(batch)
    assert equal(vars(twin.step(actions, where=where)), vars(batch.step(actions, where=where)))


def test_what_a_batch_would_misread_is_refused(game):
    with pytest.raises(GamenightError, match="equal shapes"):
        BatchEnv([game.with_options(rows=4, columns=3), game.with_options(rows=3, columns=4)], 2)
    with pytest.raises(GamenightError, match="history must be True or False, not 'false'"):
        BatchEnv(game, 2, history="false")
