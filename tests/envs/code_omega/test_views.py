"""What a seat is shown: secrets, fairness among seats, the text, and the features."""

import numpy as np
import pytest
from scipy.stats import chisquare

from gamenight.agents import load_agent
from gamenight.envs import BatchEnv, load_game
from gamenight.envs.contract import CHECKS
from gamenight.envs.contract.playing import contents
from gamenight.training.evaluation.tables import Player, play_tables
from tests.envs.code_omega.racing import (
    OWN_STRIPS,
    dealt,
    puzzle,
    race,
    right,
    round_of,
    seen,
    solution,
    turned,
    wrong,
)
from tests.envs.code_omega.solver import ASSUMED, black_columns, picture
from tests.scenes import offered, play, scene


@pytest.mark.parametrize("side", ["easy", "hard"])
@pytest.mark.parametrize("script", [right, wrong])
def test_within_a_tick_no_seat_can_tell_what_an_earlier_seat_did(side, script):
    state = dealt(players=4, side=side)
    race(state, *(script(state, seat)[:-1] for seat in range(4)))
    for mover in range(3):
        assert state.player == mover
        assert "done" in offered(state)
        twins = [play(state.clone(), move) for move in offered(state)]
        for seat in {0, 1, 2, 3} - {mover}:
            first, *others = (contents(twin.view(seat)) for twin in twins)
            assert all(other == first for other in others)
        assert len({twin.view(mover).text for twin in twins}) == len(twins)
        state = twins[-1 - mover]


def test_everyone_sees_the_moves_when_the_tick_ends():
    state = dealt(players=3)
    moves = [solution(state, seat)[seat] for seat in range(3)]
    before = len(state.view(1).history)
    play(state, *moves)
    assert state.view(1).history[before:] == (
        "seat 0 has chosen",
        moves[1],
        f"seat 0: {moves[0]}",
        f"seat 2: {moves[2]}",
    )
    assert (seen(state, "other_laid", seat=1)[:2] > 0).tolist() == [
        [False, False, True],
        [True, False, False],
    ]


@pytest.mark.bounds
def test_a_sample_tries_every_move_that_an_earlier_seat_might_have_made():
    state, rng = dealt(), np.random.default_rng(0)
    race(state, right(state, 0)[:-1], right(state, 1)[:-1])
    possible = {f"seat 0: {move}" for move in offered(state)}
    view = play(state, "done").view(1)
    assert {play(view.sample(rng), "done").view(1).history[-1] for _ in range(200)} == possible


@pytest.mark.bounds
def test_board_numbers_are_not_observed_but_a_sample_keeps_the_boards_dealt():
    state, rng = round_of(scene("code_omega")), np.random.default_rng(0)
    view = play(state, "board 27").view(1)
    assert "27" not in view.text + " ".join(view.history)
    piles = {tuple(offered(view.sample(rng))) for _ in range(20)}
    assert len(piles) > 1
    assert all(len(pile) == 29 and "board 27" not in pile for pile in piles)
    view = play(state, "board 30").view(1)
    assert contents(play(view.sample(rng), "code 5").view(1)) == contents(play(state, "code 5").view(1))


@pytest.mark.parametrize("name", ["greedy", "expert"])
@pytest.mark.parametrize("players", [2, 3, 4, 5, 6])
def test_among_identical_players_no_seat_has_an_edge(players, name):
    game, games = load_game("code_omega", players=players, track_length=4), 3000
    table = [Player(name, load_agent(name, game, seed=0))]
    shares = play_tables(game, table, np.zeros((games, players), np.int64), np.arange(games)).shares
    assert chisquare((shares == 1).sum(0)).pvalue > 0.001


def test_the_text_draws_each_strip_where_it_lies():
    state = dealt()
    (offsets, _), moves = puzzle(state, 0), solution(state, 0)
    race(state, moves, solution(state, 1))
    rows = [line[11:28] for line in state.view(0).text.splitlines() if line.startswith("  row")][:3]
    for row, offset, move in zip(rows, offsets, moves, strict=True):
        assert row.rstrip() == " " * offset + drawn(move)


def drawn(move):
    return picture(ASSUMED[move.split()[1]])[:: -1 if move.endswith("turned") else 1]


def test_the_observation_holds_the_seats_own_puzzle_and_layout_first():
    state = dealt(players=3, side="hard")
    (offsets, names), moves = puzzle(state, 1), solution(state, 1)
    race(state, wrong(state, 0)[:-1], moves, wrong(state, 2)[:-1])
    assert tuple(seen(state, "offsets", 1).argmax(1)) == offsets
    assert [tuple(np.flatnonzero(strip)) for strip in seen(state, "strips", 1)] == [ASSUMED[n] for n in names]
    assert [names[place] for place in seen(state, "laid", 1).sum(2).argmax(1)] == [
        m.split()[1] for m in moves
    ]
    for black, offset, move in zip(seen(state, "black", 1), offsets, moves, strict=True):
        assert set(np.flatnonzero(black)) == black_columns(offset, drawn(move)) & set(range(12))
    assert seen(state, "line", 1).tolist() == [1, 0.75, 0.75, 0, 0, 0]
    assert [seen(state, "whole", seat) for seat in range(3)] == [0, 1, 0]
    assert seen(state, "turn", 1).argmax() == 2


def row_of(state, move):
    action = state.legal_actions()[offered(state).index(move)]
    return state.game.action_encoder.unpack(state.view(state.player).action_features[action])


@pytest.mark.parametrize("side", ["easy", "hard"])
def test_fits_sets_each_other_strip_alone_against_each_other_row(side):
    state = dealt(side=side)
    offsets, names = puzzle(state, 0)
    for move in offered(state):
        _, name, _, number, *_ = move.split()
        others = [offset for row, offset in enumerate(offsets, 1) if row != int(number)]
        spare = [picture(ASSUMED[other]) for other in names if other != name]
        expected = [
            [[column in black_columns(o, s) | black_columns(o, s[::-1]) for s in spare] for o in others]
            for column in black_columns(offsets[int(number) - 1], drawn(move))
            if max(offsets) <= column < 12
        ]
        row = row_of(state, move)
        assert sorted(row["fits"][row["inside"] == 1].tolist()) == sorted(expected)
        assert not row["fits"][row["inside"] == 0].any()


@pytest.mark.parametrize("side", ["easy", "hard"])
def test_no_feature_gives_away_a_first_move(side):
    game, rows, good = load_game("code_omega", side=side), [], []
    for board in range(2, 33):
        state = play(game.new_state(), f"board {board}; board 1; code {board % 8 + 1}")
        rows.append(state.view(0).action_features[state.legal_actions()])
        good.append(np.isin(offered(state), solution(state, 0)))
    rows, good = np.concatenate(rows), np.concatenate(good)
    for values in rows.T:
        assert set(values[good]) <= set(values[~good])


def test_action_features_describe_what_a_move_visibly_does():
    state = dealt()
    first, second, third = solution(state, 0)
    race(state, [first, second], solution(state, 1)[:2])
    changes = ("idle", "covers", "lengthens", "completes")
    assert [row_of(state, third)[name] for name in changes] == [0, 1, 1, 1]
    assert [row_of(state, first)[name] for name in changes] == [1, 0, 0, 0]
    assert row_of(state, third)["joins"].max() == row_of(state, third)["line"] == 1
    assert row_of(state, second.replace("row 2", "row 1"))["covers"] == -1
    for last, call in ((third, 1), (turned(third), -1)):
        assert row_of(play(state.clone(), last, solution(state, 1)[2]), "done")["call"] == call
    state = round_of(scene("code_omega", track_length=3), "star star sun ?")
    changes = ("marker", "behind", "scores", "arrives")
    assert [row_of(state, "advance star")[name] for name in changes] == [1, 0, 1, 1]
    assert [row_of(state, "advance sun")[name] for name in changes] == pytest.approx([2 / 3, 1 / 3, 0, 0])


@pytest.mark.bounds
@pytest.mark.parametrize(
    "options",
    [
        {"players": 6, "side": "hard", "timer": 1, "rounds": 7, "split": "test", "strips": OWN_STRIPS},
        {"timer": 100, "track_length": 100, "rounds": 1, "board_seed": 2**64 - 1},
    ],
    ids=["shortest", "longest"],
)
def test_bounds_and_secrets_hold_at_extreme_options(options):
    game = load_game("code_omega", **options)
    CHECKS["bounds_hold_in_the_longest_games"](game)
    CHECKS["redealing_changes_nothing_that_a_seat_gets"](game)


@pytest.mark.bounds
@pytest.mark.parametrize("options", [{"track_length": 1}, {"track_length": 100, "rounds": 100}, {}], ids=str)
def test_bounds_hold_when_markers_do_move(options):
    """Random play hardly ever finishes a race, so the contract sees little of the dice."""
    game = load_game("code_omega", players=3, **options)
    batch, agent = BatchEnv(game, 8, 0, action_features=True), load_agent("expert", game, seed=0)
    step, ended = batch.reset(), np.zeros(8, np.bool_)
    while not ended.all():
        step = batch.step(agent.act_batch(batch.views()))
        ended |= step.done
        for values in (step.observation, step.final_observation, np.abs(step.action_features)):
            assert 0 <= values.min() <= values.max() <= 1
