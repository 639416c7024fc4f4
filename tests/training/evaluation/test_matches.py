import pickle
import sys
from collections import Counter

import numpy as np
import pytest

from gamenight.envs import GamenightError, load_game, read_records
from gamenight.training import AgentError, evaluate
from tests.scenes import play
from tests.training.evaluation.own_agents import HERE, First, Quick, Tiring


@pytest.mark.parametrize("players", [2, 3])
def test_every_figure_agrees_with_a_count_of_the_recorded_games(players, tmp_path):
    game = load_game("pick_a_pen", players=players)
    result = evaluate(game, Quick(), "random", 119, seed=3, record=tmp_path / "games.jsonl")
    records = list(read_records(tmp_path / "games.jsonl"))
    scores = np.array([record.state.scores() for record in records])
    payoffs = np.array([record.state.payoffs() for record in records])
    shares = (payoffs * (players - 1) + 1) / players
    mine = np.array([record.agents for record in records]) == "Quick"

    assert result.games == len(records) == 120
    assert mine.sum(0).tolist() == [120 // players] * players
    assert set(Counter(record.seed for record in records).values()) == {players}
    assert result.win_share == pytest.approx(shares[mine].mean())
    assert (result.wins, result.losses) == (
        np.isclose(shares[mine], 1).sum(),
        np.isclose(shares[mine], 0).sum(),
    )
    assert result.seat_shares == pytest.approx((shares * mine).sum(0) / mine.sum(0))
    assert [share for share, _, _ in result.seat_advantage] == pytest.approx(shares.mean(0))
    assert result.score_counts == Counter(scores[mine].tolist())
    assert result.opponent_score_counts == Counter(scores[~mine].tolist())
    assert result.mean_opponent_score == pytest.approx(scores[~mine].mean())
    assert result.length_counts == {16 * players: 120}


def test_the_games_of_one_seed_have_the_same_dice(game, tmp_path):
    evaluate(game, "greedy", "random", 4, record=tmp_path / "games.jsonl")
    dice = [
        [m for m in record.moves if m.startswith("pen")] for record in read_records(tmp_path / "games.jsonl")
    ]
    assert dice[0] == dice[1] != dice[2] == dice[3]


def test_the_seed_alone_decides_the_result(game, tmp_path):
    result = evaluate(game, "greedy", "random", 40, seed=1)
    assert result == evaluate(game, "greedy", "random", 40, seed=1, record=tmp_path / "games.jsonl")
    assert result.score_counts != evaluate(game, "greedy", "random", 40, seed=2).score_counts


def test_an_object_a_factory_and_a_batch_play_the_same_games(game):
    results = [evaluate(game, own, Quick(), 4) for own in (First(), f"{HERE}:First", Quick())]
    assert [result.agent for result in results] == ["First", f"{HERE}:First", "Quick"]
    assert results[0].score_counts == results[1].score_counts == results[2].score_counts


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda view: 1 / 0, r"raised ZeroDivisionError: division by zero \(test_matches.py, line \d+\)"),
        (lambda view: sys.exit("two\nlines"), "raised SystemExit: two lines"),
        (lambda view: 10**30, "broke the rules: move 10+ is not legal for seat"),
        (lambda view: -1, "broke the rules: move -1 is not legal"),
        (lambda view: "pass", "broke the rules: move 'pass' is not legal .* choose from"),
        (lambda view: None, "neither an integer id nor notation"),
        (lambda view: 3.0, "neither an integer id nor notation"),
    ],
)
def test_a_failure_is_reported_with_its_position_and_the_finished_games_are_kept(
    game, tmp_path, fault, words
):
    asked = []
    agent = Tiring(16 * 16 + 40, lambda view: asked.append(view) or fault(view))
    with pytest.raises(AgentError, match=f"^agent Tiring, in seat ., at decision .*{words}") as caught:
        evaluate(game, agent, "random", 100, record=tmp_path / "games.jsonl")
    error = pickle.loads(pickle.dumps(caught.value))
    for state in (error.state, play(game.new_state(), *error.moves)):
        assert state.view(state.player).text == asked[0].text
    assert error.result.games == len(list(read_records(tmp_path / "games.jsonl"))) == 16


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda views: [0], r"gave int64 of shape \(1,\) for 4 integer ids"),
        (lambda views: np.zeros(len(views)), "gave float64"),
        (lambda views: np.full(len(views), 999), "move 999 is not legal"),
        (lambda views: np.full(len(views), 2**63, np.uint64), "is not legal"),
        (lambda views: np.zeros(len(views), int), "move 0 is not legal"),
        (lambda views: {}["key"], "or in one of 3 asked with it, raised KeyError"),
    ],
)
def test_a_batchs_answer_is_checked(game, answer, words):
    agent = Quick()
    agent.act_batch = answer
    with pytest.raises(AgentError, match=words) as caught:
        evaluate(game, agent, "random", 8)
    assert caught.value.result is None


@pytest.mark.parametrize(
    "bad", [{"games": 0}, {"games": 10**9}, {"games": 2.5}, {"seed": -1}, {"agent": "gredy"}, {"agent": 7}]
)
def test_bad_input_leaves_no_record_behind(game, tmp_path, bad):
    with pytest.raises(GamenightError):
        evaluate(game, **{"agent": "random", "against": "random"} | bad, record=tmp_path / "games.jsonl")
    assert not list(tmp_path.iterdir())
