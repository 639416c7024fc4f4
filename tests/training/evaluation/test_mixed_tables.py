import itertools
from collections import Counter

import numpy as np
import pytest

from gamenight.envs import GamenightError, load_game, read_records
from gamenight.training import AgentError, evaluate, tournament
from gamenight.training.evaluation.intervals import GROUPS
from gamenight.training.evaluation.ratings import mixed_wins, rate
from gamenight.training.evaluation.seating import Seating
from gamenight.training.evaluation.tournaments import mixed_tables
from tests.training.evaluation.own_agents import FAULT, HERE


@pytest.mark.parametrize("players", [3, 4, 5, 6])
def test_everyone_has_each_seat_and_each_neighbour_equally_often(players):
    seating = Seating(tuple(range(players)), is_mixed=True)
    tables = seating.places(range(seating.rounds_for(1))).tolist()
    seats = Counter(pair for table in tables for pair in enumerate(table))
    neighbours = Counter(pair for table in tables for pair in itertools.pairwise([*table, table[0]]))
    assert (len(seats), len(set(seats.values()))) == (players**2, 1)
    assert (len(neighbours), len(set(neighbours.values()))) == (players * (players - 1), 1)


def test_the_shares_at_a_mixed_table_are_those_of_its_records(tmp_path):
    game = load_game("pick_a_pen", players=4)
    result = evaluate(game, "greedy", ["expert", "random", "expert"], 30, record=tmp_path / "games")
    won, records = Counter(), list(read_records(tmp_path / "games"))
    for record in records:
        assert sorted(record.agents) == ["expert", "expert", "greedy", "random"]
        for agent, payoff in zip(record.agents, record.state.payoffs(), strict=True):
            won[agent] += (3 * payoff + 1) / 4 / record.agents.count(agent) / len(records)
    assert (result.games, len(records), result.against) == (48, 48, "expert + random + expert")
    assert {"greedy": result.win_share, **result.opponent_shares} == pytest.approx(won)


def test_a_list_of_one_opponent_is_no_mixed_table():
    game = load_game("pick_a_pen", players=3)
    alone = evaluate(game, "greedy", "random", 12)
    assert (
        evaluate(game, "greedy", ["random", "random"], 12)
        == alone
        == evaluate(game, "greedy", ["random"], 12)
    )
    with pytest.raises(GamenightError, match="0 opponents are given for 3 players"):
        evaluate(game, "greedy", [])


@pytest.mark.parametrize(("agents", "seats"), [(2, 3), (3, 3), (3, 5), (5, 3), (12, 4), (32, 6)])
def test_mixed_tables_seat_everyone_about_as_often(agents, seats):
    tables = mixed_tables([str(number) for number in range(agents)], seats, np.random.default_rng(0))
    counts = Counter(itertools.chain(*tables))
    assert {(len(table), len(set(table))) for table in tables} == {(seats, min(agents, seats))}
    assert len(counts) == agents
    assert max(counts.values()) <= 1.15 * min(counts.values())


def test_ratings_recover_known_strengths_from_mixed_tables():
    truth, seeds, meetings = np.array([0, 100, 250, 300, 500]), 1000, {}
    for table in map(list, itertools.combinations(range(5), 3)):
        strengths = 10 ** (truth[table] / 400)
        for (winner, share), loser in itertools.product(
            zip(table, strengths / strengths.sum(), strict=True), table
        ):
            if winner != loser:
                meetings[winner, loser] = meetings.get((winner, loser), 0) + np.array([seeds, seeds * share])
    groups = {cell: np.tile(sums, (GROUPS, 1)) for cell, sums in meetings.items()}
    ratings = rate("abcde", 0, mixed_wins(5, 3, groups))
    assert [one.rating for one in ratings] == pytest.approx(truth[::-1], abs=0.1)


@pytest.mark.parametrize(
    ("agents", "players"),
    [(["greedy"], 3), (["greedy", "expert"], 4), (["greedy", "expert", f"{HERE}:Quick"], 3)],
)
def test_a_mixed_tournament_ranks_the_baselines_and_resumes(tmp_path, agents, players):
    game = load_game("pick_a_pen", players=players)
    settings = {"mixed": True, "workers": 1, "out": tmp_path / "out", "record": tmp_path / "games"}
    result = tournament(game, agents, 48, **settings)
    ranked = [one.agent for one in result.ratings if HERE not in one.agent]
    assert ranked == ["expert", "greedy", "random"][-len(ranked) :]
    records = list(read_records(tmp_path / "games"))
    assert len(records) == result.games
    assert {len(set(record.agents)) for record in records} == {min(players, len(agents) + 1)}
    assert tournament(game, agents, 48, resume=True, **settings) == result
    with pytest.raises(GamenightError, match="cannot resume"):
        tournament(game, agents, 48, resume=True, **settings | {"mixed": False})


def test_a_stopped_match_goes_on_to_the_result_of_an_unbroken_one(tmp_path, monkeypatch):
    fault = tmp_path / "fault"
    monkeypatch.setenv(FAULT, str(fault))
    match = (load_game("pick_a_pen", players=3), f"{HERE}:Fragile", ["random", "greedy"], 150)
    whole = evaluate(*match, adjust_luck=True, out=tmp_path / "a", record=tmp_path / "a.jsonl")
    saving = {"adjust_luck": True, "out": tmp_path / "b", "record": tmp_path / "b.jsonl"}
    with pytest.raises(AgentError) as stopped:
        evaluate(*match, **saving, progress=lambda _: fault.touch())
    assert 0 < stopped.value.result.games < 150
    fault.unlink()
    assert evaluate(*match, **saving, resume=True) == whole
    assert (tmp_path / "a.jsonl").read_bytes() == (tmp_path / "b.jsonl").read_bytes()
    with pytest.raises(GamenightError, match="holds a match, not a tournament"):
        tournament(match[0], ["greedy"], out=tmp_path / "b", resume=True)


def test_saving_a_match_changes_no_game_of_our_agents(game, tmp_path):
    assert evaluate(game, "random", "greedy", 4200, out=tmp_path) == evaluate(game, "random", "greedy", 4200)
