import numpy as np
import pytest

from gamenight.envs import GamenightError
from gamenight.training.kit import seat_advantages


def returns(movers, rewards, done, values, gae_lambda, discount=1.0, unvalued=()):
    """One game of three. `values` are from the mover clockwise, and so is the result."""
    rewards, values, movers, done = (np.array(array)[:, None] for array in (rewards, values, movers, done))
    own = ~np.isin(np.arange(len(done)), unvalued)[:, None]
    advantages, found = seat_advantages(rewards, values, movers, done, [3], discount, gae_lambda, own)
    np.testing.assert_allclose(advantages, found - values[:-1], atol=1e-6)
    return found[:, 0]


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


def textbook_gae(rewards, values, movers, done, seat, discount, gae_lambda):
    """One seat's decisions as a single-agent trajectory. One with no known sequel keeps its value."""
    steps = [step for step, mover in enumerate(movers) if mover == seat]
    found, later = {len(done): 0.0}, 0.0
    for step, following in reversed(list(zip(steps, [*steps[1:], None], strict=True))):
        ends = [end for end in range(step, following or len(done)) if done[end]]
        if ends:
            later = rewards[step : ends[0] + 1, seat].sum() - values[step]
        elif following:
            error = rewards[step:following, seat].sum() + discount * values[following] - values[step]
            later = error + discount * gae_lambda * found[following]
        found[step] = later if ends or following else 0.0
    return {step: found[step] for step in steps if step < len(done)}


def test_the_movers_values_alone_give_the_textbooks_advantages_for_each_seat():
    rng = np.random.default_rng(0)
    rewards, values = rng.normal(size=(20, 30, 3)), rng.normal(size=(21, 30))
    movers, done = rng.integers(3, size=(21, 30)), rng.random((20, 30)) < 0.1
    advantages, _ = seat_advantages(rewards, values, movers, done, np.full(30, 3), 0.9, 0.7)
    for game in range(30):
        played = (rewards[:, game], values[:, game], movers[:, game], done[:, game])
        wanted = {
            step: gae for seat in range(3) for step, gae in textbook_gae(*played, seat, 0.9, 0.7).items()
        }
        assert advantages[:, game] == pytest.approx([wanted[step] for step in range(20)], abs=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"values": np.zeros((4, 5))}, r"values must have \(5, 5\)"),
        ({"values": np.zeros((5, 5, 2))}, "a column for each of 3 seats"),
        ({"rewards": np.zeros((4, 5))}, r"by \[step, game, seat\]"),
        ({"movers": np.full((5, 5), 3)}, "must be a seat"),
        ({"players": 3}, "players must have"),
    ],
)
def test_shapes_that_do_not_agree_are_refused(change, message):
    given = {"rewards": np.zeros((4, 5, 3)), "values": np.zeros((5, 5)), "movers": np.zeros((5, 5))}
    with pytest.raises(GamenightError, match=message):
        seat_advantages(**given | {"done": np.zeros((4, 5)), "players": [3] * 5} | change)
