import multiprocessing
import re
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from gamenight.envs import BatchEnv, GamenightError, IllegalMoveError, load_game
from gamenight.envs.support import memory


def played(seed=0, threads=2):
    batch = BatchEnv(load_game("pick_a_pen"), 1024, seed, threads=threads)
    batch.reset()
    for _ in range(32):
        step = batch.step(batch.sample_actions())
    return step.final_scores.tolist()


def test_seeds_decide_the_games():
    assert played(0) == played(0, threads=1) != played(1)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_use_threads_after_its_parent_has():
    expected = played()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(played).get(timeout=120) == expected


def test_two_python_threads_can_step_batches_at_once():
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(played, range(4))) == [played(seed) for seed in range(4)]


def test_an_illegal_action_names_its_game_and_moves_none(game):
    batch = BatchEnv(game, 8, 0)
    before = batch.reset().observation.copy()
    actions = batch.sample_actions()
    for wrong in (80, 127, 128, -1, -2, 2**32 + int(actions[5])):
        with pytest.raises(IllegalMoveError, match=f"in game 5 of the batch, move {wrong} is not legal"):
            batch.step(np.where(np.arange(8) == 5, wrong, actions))
    for wrong in (actions.astype(float), actions[:7], actions[None], actions > 0):
        with pytest.raises(IllegalMoveError, match="actions must be 8 integers"):
            batch.step(wrong)
    assert np.array_equal(batch.views().observations(), before)


def test_arrays_are_reused_unless_copied(game):
    for copy in (False, True):
        batch = BatchEnv(game, 4, 0, copy=copy)
        first = batch.reset()
        assert np.shares_memory(first.observation, batch.step(batch.sample_actions()).observation) != copy


def test_player_counts_mix_and_each_game_restarts_by_itself(game):
    batch = BatchEnv([game.with_options(players=n) for n in (2, 3, 4)], 6, 0)
    batch.reset()
    endings = {}
    for count in range(1, 65):
        step = batch.step(batch.sample_actions())
        assert np.allclose(step.rewards.sum(1), 0, atol=1e-6)
        assert not step.rewards[~step.done].any()
        assert not step.final_observation[~step.done].any()
        assert not step.rewards[::3, 2:].any()
        if step.done.any():
            endings[count] = np.flatnonzero(step.done).tolist()
    assert endings == {32: [0, 3], 48: [1, 4], 64: [0, 2, 3, 5]}


def test_where_leaves_the_other_games_alone(game):
    batch = BatchEnv(game, 3, 0)
    batch.reset()
    assert batch.step([0, -7, 0], where=[True, False, True]).player.tolist() == [1, 0, 1]
    assert batch.reset(where=[True, False, False]).player.tolist() == [0, 0, 1]


def test_misuse_is_named(game):
    with pytest.raises(GamenightError, match="one variant"):
        BatchEnv([game, game.with_options(level=2)])
    with pytest.raises(GamenightError, match="num_envs must be a whole number from 1 to"):
        BatchEnv(game, 0)
    with pytest.raises(GamenightError, match=r"call reset\(\) first"):
        BatchEnv(game, 2).step([0, 0])
    with pytest.raises(GamenightError, match="one for each of 2 games"):
        BatchEnv(game, 2).reset(seeds=[1])
    with pytest.raises(GamenightError, match="a seed must be a whole number from 0"):
        BatchEnv(game, 2, seed=-1)


def test_a_batch_beyond_the_memory_is_refused_before_allocating(game, monkeypatch):
    monkeypatch.setattr(memory, "memory_limit", lambda: 2**30 + psutil.Process().memory_info().rss)
    with pytest.raises(GamenightError, match=r"this process has 1\.0 left; at most [\d,]+ games fit"):
        BatchEnv(game, 10**7)


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/jobs/mine\n", {"jobs/mine/memory.max": "max\n", "jobs/memory.max": f"{2**29}\n"}),
        ("5:cpu:/x\n4:memory:/docker/unseen\n", {"memory/memory.limit_in_bytes": f"{2**29}\n"}),
    ],
)
def test_a_containers_limit_counts_as_the_machines(monkeypatch, tmp_path, own, files):
    for name, text in {"own": own, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert memory.memory_limit() == 2**29


@pytest.mark.parametrize(
    "settings", [{}, {"action_features": True}, {"action_features": True, "copy": False}]
)
def test_the_largest_batch_allowed_fits_and_uses_much_of_the_memory(game, monkeypatch, settings):
    limit = 2**24
    BatchEnv(game, 1, **settings).reset()  # so that the compiler's memory is not counted
    for module in ("core.batch_memory", "support.memory"):
        monkeypatch.setattr(f"gamenight.envs.{module}.memory_left", lambda: limit)
    with pytest.raises(GamenightError) as refusal:
        BatchEnv(game, 100_000, **settings)
    most = int(re.search(r"at most ([\d,]+) games", str(refusal.value))[1].replace(",", ""))
    tracemalloc.start()
    try:
        batch = BatchEnv(game, most, 0, **settings)
        step = batch.reset()
        for _ in range(3):
            step = batch.step(batch.sample_actions())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(step.player) == most
    assert limit / 2 < peak <= limit


def test_sampled_actions_cover_the_legal_ones_evenly(game):
    batch = BatchEnv(game, 16_384, 0, encoder=None, threads=2)
    batch.reset()
    mask = batch.step(np.full(16_384, 17)).action_mask[0]
    counts = np.bincount(batch.sample_actions(), minlength=80)
    assert np.array_equal(counts > 0, mask)
    assert np.allclose(counts[mask == 1], 16_384 / mask.sum(), rtol=0.3)
