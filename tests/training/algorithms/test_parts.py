"""The parts of the kit that deal with seats and with packed legal actions."""

import numpy as np
import pytest
import torch
from scipy import special

from gamenight.envs import BatchEnv, GamenightError, load_game
from gamenight.training import kit
from tests.training.tiny import TINY, planned

OFFSETS = np.array([0, 3, 4, 6])
SCORES = np.array([1, 2, 2, -5, 300, 299], np.float32)


def test_the_softmax_is_over_each_positions_own_actions():
    wanted = np.concatenate([special.softmax(part / 2) for part in np.split(SCORES, OFFSETS[1:-1])])
    assert kit.softmax(SCORES, OFFSETS, 2) == pytest.approx(wanted)
    assert kit.softmax(SCORES, OFFSETS, 0).tolist() == [0, 0.5, 0.5, 1, 1, 0]
    inputs = kit.Inputs.of(kit.Decisions(np.zeros((3, 1)), np.zeros((6, 1)), np.arange(6), OFFSETS))
    assert inputs.log_softmax(torch.tensor(SCORES) / 2).exp().numpy() == pytest.approx(wanted)
    assert inputs.max(torch.tensor(SCORES)).tolist() == [2, -5, 300]


def test_sampling_follows_the_softmax():
    rows, log_probs = kit.sample(np.tile(SCORES[:3], 9000), np.arange(9001) * 3, np.random.default_rng(0))
    probs = special.softmax(SCORES[:3])
    assert np.bincount(rows % 3) / 9000 == pytest.approx(probs, abs=0.02)
    assert np.exp(log_probs) == pytest.approx(probs[rows % 3])


@pytest.mark.parametrize(
    ("scores", "offsets", "message"),
    [(SCORES[:5], OFFSETS, "each of 6"), (SCORES[:, None], OFFSETS, "shape"), (SCORES, [0, 3, 3, 6], "rise")],
)
def test_scores_that_do_not_match_their_offsets_are_refused(scores, offsets, message):
    with pytest.raises(GamenightError, match=message):
        kit.sample(scores, offsets, np.random.default_rng(0))


def test_unrolled_minibatches_give_each_seat_the_states_that_it_had_in_play():
    rng = np.random.default_rng(0)
    movers, done, own = rng.integers(3, size=(25, 8)), rng.random((25, 8)) < 0.1, rng.random((25, 8)) < 0.8
    seen, states = rng.normal(size=(25, 8)), rng.normal(size=(8, 3))
    before, after = np.zeros((2, 25, 8))
    for step, game in np.ndindex(25, 8):
        if own[step, game]:
            before[step, game] = states[game, movers[step, game]]
            after[step, game] = states[game, movers[step, game]] = before[step, game] / 2 + seen[step, game]
        states[game] *= not done[step, game]
    sequences = kit.SeatSequences(movers, done, own)
    minibatches = sequences.minibatches(4, rng)
    assert sorted(np.concatenate(minibatches)) == list(range(own.sum()))
    for rows in minibatches:
        sizes = sequences.batch_sizes(rows)
        memory = kit.Memory(torch.tensor(before[own][rows[: sizes[0]]]), sizes)
        unrolled = memory.unroll(lambda new, state: state / 2 + new, torch.tensor(seen[own][rows]))
        assert unrolled.numpy() == pytest.approx(after[own][rows])
        assert abs(len(rows) - own.sum() / 4) < 12


def filled(capacity, steps=80):
    """A buffer, and what each of its transitions should be, in order of their ending."""
    games = [load_game("super_hack_override", players=count, max_turns=6) for count in (2, 3)]
    batch, rng = BatchEnv(games, 4, 0), np.random.default_rng(0)
    batch.reset()
    replay, waiting, wanted = kit.ReplayBuffer(batch, capacity), {}, []
    for _ in range(steps):
        views, actions, rewards = batch.views(), batch.sample_actions(), rng.integers(9, size=(4, 3))
        own = (views.seats > 0) | (np.arange(4) > 0)
        done = batch.step(actions).done
        replay.add(views, actions, rewards, done, own)
        for game in np.flatnonzero(own):
            view = views[game]
            if (game, view.seat) in waiting:
                wanted.append((*waiting[game, view.seat], False, view.text))
            waiting[game, view.seat] = [view.text, actions[game], 0]
        for (game, seat), entry in list(waiting.items()):
            entry[2] += rewards[game, seat]
            if done[game]:
                wanted.append((*waiting.pop((game, seat)), True, entry[0]))
    return batch, replay, wanted


def drawn(replay):
    views, rows, rewards, done, later = replay.sample(4000, np.random.default_rng(1))
    texts = ([view.text for view in some] for some in (views, later))
    return set(zip(next(texts), views.legal_actions[rows], rewards, done, next(texts), strict=True))


def test_a_super_hack_override_transition_runs_to_the_same_seats_next_decision():
    batch, replay, wanted = filled(1000)
    assert len(replay) == len(wanted)
    assert drawn(replay) == set(wanted)
    twin = kit.ReplayBuffer(batch, 1000)
    twin.load_state_dict(replay.state_dict())
    assert drawn(twin) == set(wanted)


def test_a_full_super_hack_override_buffer_keeps_the_latest():
    _, replay, wanted = filled(50)
    assert len(replay) == 50
    assert set(wanted[-40:]) <= drawn(replay) <= set(wanted[-60:])


def test_a_buffer_refuses_to_be_sampled_empty_or_fed_part_of_a_batch(game):
    batch = BatchEnv(game, 4, 0)
    batch.reset()
    replay = kit.ReplayBuffer(batch, 10)
    with pytest.raises(GamenightError, match="empty"):
        replay.sample(1, np.random.default_rng(0))
    with pytest.raises(GamenightError, match="a step has 4 views"):
        replay.add(batch.views()[:2], [0, 0], np.zeros((2, 2)), [False, False])


def test_pick_a_pen_inputs_outlast_the_steps_after_them(game):
    envs, rng = kit.TrainingEnvs(planned(game, TINY)), np.random.default_rng(0)
    inputs = kit.Inputs.of(envs.decisions())
    before = [part.clone() for part in inputs]
    for _ in range(4):
        envs.advance(envs.batch.sample_actions(), rng)
    assert all(map(torch.equal, inputs, before))


def test_pick_a_pen_positions_are_selected_by_a_mask_and_stray_offsets_are_refused(game):
    decisions, buffer = kit.TrainingEnvs(planned(game, TINY)).decisions(), kit.DecisionBuffer()
    buffer.add(decisions)
    np.testing.assert_equal(buffer.select(np.arange(16) % 2 == 0), buffer.select(np.arange(0, 16, 2)))
    with pytest.raises(GamenightError, match="offsets must rise from 0"):
        kit.ActionScorer(510, 20, 4)(kit.Inputs.of(decisions._replace(offsets=decisions.offsets + 10**6)))
