import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from gamenight.agents.boards import boards_of
from gamenight.agents.boards.pick_a_pen import level_3
from gamenight.agents.boards.value import BoardValue
from gamenight.agents.scorer import MARGIN, PAYOFF
from gamenight.envs import BatchEnv, GamenightError, load_game
from gamenight.training import evaluate, train
from gamenight.training.boards import BoardNetwork, _listing_kernel, own_returns
from tests.training.tiny import TINY

BOARDS = boards_of("pick_a_pen")


def listed(positions, game):
    """Each mover's patterns, and its stage."""
    count = len(positions)
    ids, (counts, stages) = np.empty((count, BOARDS.slots), np.int32), np.zeros((2, count), np.int64)
    _listing_kernel(BOARDS)(
        positions, game._setup, np.zeros(count, np.int64), np.ones(count, bool), ids, counts, stages
    )
    return [row[:length] for row, length in zip(ids, counts, strict=True)], stages


def scattered(game, count=80):
    batch = BatchEnv(game, count, 0, encoder=None)
    batch.reset()
    for step in range(game.max_decisions):
        batch.step(batch.sample_actions(), where=np.arange(count) * game.max_decisions > step * count)
    return batch.views()


@pytest.mark.parametrize("level", [1, 2, 3])
@pytest.mark.parametrize(("rows", "columns"), [(2, 2), (3, 6), (5, 5), (6, 6)])
def test_patterns_stay_within_their_table_and_their_slots(level, rows, columns):
    game = load_game("pick_a_pen", level=level, rows=rows, columns=columns, bonus=True)
    patterns, _ = listed(scattered(game, 400)._positions, game)
    assert 0 <= np.concatenate(patterns).min() < np.concatenate(patterns).max() < BOARDS.kinds(game._options)
    assert max(map(len, patterns)) < level_3._NOTES


def test_a_lines_outlook_and_the_runs_beside_its_gaps():
    assert level_3._runs((1, 0, 1, 1, 2)) == (2, 4, 4)
    assert level_3._runs((1, 0, 0, 2, 0)) == (1, 2, 4)
    assert level_3._beside((1, 0, 1, 1, 2), 1) == (3, 0)
    assert level_3._beside((1, 0, 2, 2, 0), 1) == (2, 2)
    assert level_3._beside((0, 0, 1, 1, 1), 0) == (0, 0)


@pytest.mark.parametrize("level", [1, 2, 3])
def test_compiled_code_and_torch_give_the_same_estimates(level):
    game, kinds = (
        load_game("pick_a_pen", level=level),
        BOARDS.kinds(load_game("pick_a_pen", level=level)._options),
    )
    torch.manual_seed(0)
    network, views = BoardNetwork(kinds, BOARDS.stages), scattered(game)
    for tensor in (network.table, network.by_stage, network.level):
        torch.nn.init.normal_(tensor, std=0.2)

    def to_come(positions):
        patterns, stages = listed(positions, game)
        starts = np.cumsum([0, *map(len, patterns)])
        rows = csr_array(
            (np.ones(starts[-1], np.float32), np.concatenate(patterns), starts), (len(stages), kinds)
        )
        return np.where(stages < 0, np.nan, network(rows, np.maximum(stages, 0)).detach().numpy())

    others = views._positions.copy()
    others["player"] = 1 - others["player"]
    expected = to_come(views._positions) - to_come(others)
    values = BoardValue("test", game, BOARDS, network.exported(), 10.0).appraise(views)[1]
    known = ~np.isnan(expected)
    assert expected[known].std() > 0.1
    np.testing.assert_allclose(values[known, MARGIN, 0], expected[known], atol=1e-4)
    np.testing.assert_allclose(values[:, PAYOFF].sum(1), 0, atol=1e-5)
    with pytest.raises(GamenightError, match="other shapes"):
        BoardValue("test", game, BOARDS, network.exported() | {"table": np.zeros((3, 16))}, 10.0)


def test_following_up_every_move_is_minimax_over_the_last_three_pens():
    game = load_game("pick_a_pen")
    blank = {
        name: 0 * array
        for name, array in BoardNetwork(BOARDS.kinds(game._options), BOARDS.stages).exported().items()
    }
    points_alone, batch = BoardValue("test", game, BOARDS, blank, 10.0), BatchEnv(game, 3, 0, encoder=None)
    batch.reset()
    for _ in range(22):  # four rolls of five pens, and two of the next
        batch.step(batch.sample_actions())

    def margin(state, action, picks):
        state = state.clone()
        state.apply(action)
        if picks == 1:
            return state.scores()[0] - state.scores()[1]
        return (max, min)[state.player](margin(state, reply, picks - 1) for reply in state.legal_actions())

    states = [batch.state(index) for index in range(3)]
    margins = [np.array([margin(state, action, 3) for action in state.legal_actions()]) for state in states]
    expected = np.concatenate([row - row.max() for row in margins])
    np.testing.assert_allclose(points_alone.rate(batch.views(), np.arange(3), 1, breadth=80), expected)
    assert not np.allclose(points_alone.rate(batch.views(), np.arange(3), 1), expected)


def test_returns_follow_a_seats_own_points_past_decisions_without_an_estimate():
    movers, estimates = np.array([[0, 0, 1, 0, 1]]).T, np.array([[8, np.nan, 5, 6, 9]], np.float32).T
    gains = np.array([[1, 0], [2, 0], [0, 3], [4, 0]], np.float32)[:, None]
    returns = own_returns(movers, gains, np.zeros((4, 1), bool), estimates, 0.5)[:, 0]
    np.testing.assert_equal(returns, [1 + 2 + 6, np.nan, 3 + 9, np.nan])
    returns = own_returns(movers, gains, np.array([[False, False, False, True]]).T, estimates, 0.5)[:, 0]
    np.testing.assert_equal(returns, [1 + 2 + (4 + 6) / 2, np.nan, 3, 4])


def test_a_few_seconds_of_self_play_come_near_the_expert(game):
    run = train(game, {"check_games": 0}, algo="lookahead", steps=80_000)
    assert evaluate(game, run.agent, "expert", 300).ci95[0] > 0.35


def test_a_resumed_run_equals_an_unbroken_one(tmp_path):
    game, config = load_game("pick_a_pen", level=2), TINY | {"algo": "lookahead", "opponents": ["greedy"]}
    train(game, config, steps=256, out=tmp_path / "broken")
    resumed = train(game, steps=640, out=tmp_path / "broken", resume=True)
    assert (
        resumed.checkpoint.read_bytes()
        == train(game, config, steps=640, out=tmp_path / "whole").checkpoint.read_bytes()
    )
