import numpy as np
import pytest

from gamenight.training.algorithms.ppo.returns import seat_returns


def returns(movers, rewards, done, values, gae_lambda, discount=1.0, unvalued=()):
    """One game of three. `values` are from the mover clockwise, and so is the result."""
    shaped = [np.array(array, np.float32)[:, None, None] for array in (rewards, values)]
    movers, done = np.array(movers)[:, None], np.array(done, np.bool_)[:, None]
    valued = ~np.isin(np.arange(len(done)), unvalued)[:, None]
    return seat_returns(movers, valued, shaped[0], done, shaped[1], np.array([3]), discount, gae_lambda)[
        :, 0, 0
    ]


MOVERS = [0, 0, 1, 2, 0]  # seat 0 moves twice, and the game ends on seat 2's move
REWARDS = [[0, 0, 0], [0, 0, 0], [0, 0, 0], [1, -0.5, -0.5]]
ENDS = [False, False, False, True]
VALUES = [[0.1, 9, 9], [0.2, 9, 9], [0.3, 9, 9], [0.4, 9, 9], [9, 9, 9]]


def test_every_seat_gets_its_own_payoff_whoever_moved_last():
    expected = [[1, -0.5, -0.5], [1, -0.5, -0.5], [-0.5, -0.5, 1], [-0.5, 1, -0.5]]
    assert returns(MOVERS, REWARDS, ENDS, VALUES, gae_lambda=1.0).tolist() == expected


def test_a_seat_bootstraps_from_its_own_next_decision_only():
    assert returns(MOVERS, REWARDS, ENDS, VALUES, gae_lambda=0.0)[:, 0] == pytest.approx([0.2, 1, -0.5, -0.5])
    assert returns(MOVERS, REWARDS, ENDS, VALUES, 0.5, discount=0.9)[0, 0] == pytest.approx(
        0.9 * (0.2 + 1) / 2
    )


def test_a_decision_without_a_value_is_looked_past():
    assert returns(MOVERS, REWARDS, ENDS, VALUES, gae_lambda=0.0, unvalued=[1])[0, 0] == 1


def test_an_unfinished_game_takes_the_last_movers_estimate_for_each_seat():
    result = returns([0, 2], [[1, 0, 0]], [False], [[9, 9, 9], [0.7, 0.1, 0.2]], gae_lambda=1.0)
    assert result[0] == pytest.approx([1 + 0.1, 0.2, 0.7])
