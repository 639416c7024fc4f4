import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from gamenight.agents.games.pick_a_pen.patterns import level_3
from gamenight.agents.networks.decisions import MARGIN, PAYOFF
from gamenight.agents.networks.ntuple import NTupleValue
from gamenight.agents.networks.patterns import patterns_of
from gamenight.envs import BatchEnv, GamenightError, load_game
from gamenight.envs.core.positions import Positions
from gamenight.training import evaluate, train
from gamenight.training.algorithms.ntuple_td.network import NTupleNetwork
from gamenight.training.algorithms.ntuple_td.rollout import _listing_kernel, own_returns
from tests.training.tiny import TINY

PATTERNS = patterns_of(load_game("pick_a_pen"))["boards-v0"]


def listed(positions, game):
    """Each mover's patterns, and its stage."""
    count = len(positions)
    ids, (counts, stages) = np.empty((count, PATTERNS.slots), np.int32), np.zeros((2, count), np.int64)
    _listing_kernel(PATTERNS)(
        Positions(positions, game.setup, np.zeros(count, np.int64)), np.ones(count, bool), ids, counts, stages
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
    patterns, _ = listed(scattered(game, 400).positions.records, game)
    assert (
        0 <= np.concatenate(patterns).min() < np.concatenate(patterns).max() < PATTERNS.kinds(game.settings)
    )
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
        PATTERNS.kinds(load_game("pick_a_pen", level=level).settings),
    )
    torch.manual_seed(0)
    network, views = NTupleNetwork(kinds, PATTERNS.stages), scattered(game)
    for tensor in (network.table, network.by_stage, network.level):
        torch.nn.init.normal_(tensor, std=0.2)

    def to_come(positions):
        patterns, stages = listed(positions, game)
        starts = np.cumsum([0, *map(len, patterns)])
        rows = csr_array(
            (np.ones(starts[-1], np.float32), np.concatenate(patterns), starts), (len(stages), kinds)
        )
        return np.where(stages < 0, np.nan, network(rows, np.maximum(stages, 0)).detach().numpy())

    others = views.positions.records.copy()
    others["player"] = 1 - others["player"]
    expected = to_come(views.positions.records) - to_come(others)
    values = NTupleValue("test", game, PATTERNS, network.export_weights(), 10.0)(views)[1]
    known = ~np.isnan(expected)
    assert expected[known].std() > 0.1
    np.testing.assert_allclose(values[known, MARGIN, 0], expected[known], atol=1e-4)
    np.testing.assert_allclose(values[:, PAYOFF].sum(1), 0, atol=1e-5)
    with pytest.raises(GamenightError, match="other shapes"):
        NTupleValue("test", game, PATTERNS, network.export_weights() | {"table": np.zeros((3, 16))}, 10.0)


def test_following_up_every_move_is_minimax_over_the_last_three_pens():
    game = load_game("pick_a_pen")
    blank = {
        name: 0 * array
        for name, array in NTupleNetwork(PATTERNS.kinds(game.settings), PATTERNS.stages)
        .export_weights()
        .items()
    }
    points_alone, batch = NTupleValue("test", game, PATTERNS, blank, 10.0), BatchEnv(game, 3, 0, encoder=None)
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


@pytest.mark.slow
def test_a_few_seconds_of_self_play_come_near_the_expert(game):
    run = train(
        game, {"check_games": 0, "exploration": 0.2, "learning_rate": 0.01}, algo="lookahead", steps=80_000
    )
    assert evaluate(game, run.agent, "expert", 300).ci95[0] > 0.35


def test_a_resumed_run_equals_an_unbroken_one(tmp_path):
    game, config = (
        load_game("pick_a_pen", level=2),
        TINY | {"algo": "lookahead", "epochs": 1, "opponents": ["greedy"]},
    )
    train(game, config, steps=256, out=tmp_path / "broken")
    resumed = train(game, steps=640, out=tmp_path / "broken", resume=True)
    assert (
        resumed.checkpoint.read_bytes()
        == train(game, config, steps=640, out=tmp_path / "whole").checkpoint.read_bytes()
    )
