"""Action features and the derived part of the observation."""

import numpy as np
import pytest

from gamenight.envs import BatchEnv, load_game
from tests.envs.super_hack_override.hack_scenes import NAME, observed, stage
from tests.scenes import play


def row(state, move):
    action = next(action for action in state.legal_actions() if state.describe(action) == move)
    return state.game.action_encoder.unpack(state.view(state.player).action_features[action])


def test_executing_a_swap_shows_what_the_swap_could_do():
    door = row(stage("7 / 2", "8 8 9 /"), "execute own 2")
    assert (door["gain"], door["most_gain"], door["can_win"]) == pytest.approx((0.2, 11 / 15, 1))


def test_a_third_government_hack_shows_as_a_sure_loss_unless_it_can_be_sent_on():
    state = stage("9 9 / 8", "/", "/")
    assert [row(state, f"execute own {hack}")["must_lose"] for hack in (10, 8)] == [1, 0]


def test_a_blind_flip_shows_the_chance_of_jail():
    # Seat 0 cannot place nine 10s and four 1s.
    state = play(stage("/ 5", "7 8 / 1", "2 / 1 1 1"), "execute own 5; flip p2 2")
    assert row(state, "flip p1 hand")["can_jail"] == pytest.approx(9 / 13)


def test_a_threat_is_the_chance_of_holding_a_card_that_wins():
    # Seat 1 needs a 6, and holds 4 of the 12 unseen cards, of which one is a 6.
    state = stage("/", "4 4 9 9 / 1 1 1 1", "/ 6 1 1 1 1 1 1 1")
    assert observed(state, 0, "threat")[:3] == pytest.approx([0, 1 / 3, 0])


@pytest.mark.bounds
@pytest.mark.parametrize(
    "deck", [(3, 3, 3, 3, 2, 2, 2, 2, 2, 2), (1, 1, 1, 1, 1, 1, 1, 1, 1, 15), (0, 0, 24, *[0] * 7)]
)
def test_rows_stay_in_bounds_and_tell_the_actions_apart(deck):
    games = [load_game(NAME, players=players, deck=deck) for players in range(2, 7)]
    batch = BatchEnv(games, 20, seed=0, action_features=True)
    step = batch.reset()
    for _ in range(150):
        assert np.all(np.abs(step.action_features) <= 1)
        assert np.all((step.observation >= 0) & (step.observation <= 1))
        for rows in np.split(step.action_features, step.offsets[1:-1]):
            assert len({one.tobytes() for one in rows}) == len(rows)
        step = batch.step(batch.sample_actions())
