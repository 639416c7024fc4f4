import json
import pickle
import sys
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from gamenight.agents import load_agent
from gamenight.agents.entrant import Entrant
from gamenight.agents.loading import source_of
from gamenight.envs import GamenightError, load_game, read_records
from gamenight.training import AgentError, evaluate, tournament
from gamenight.training.evaluation import tournaments
from gamenight.training.evaluation.chunks import Chunk, play_chunk, play_elsewhere, seated
from gamenight.training.evaluation.seating import Seating
from tests.scenes import GAMES, brief
from tests.training.evaluation.own_agents import FAULT, HERE, Quick


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(tournaments, "_BATCHED_CHUNK", 8)
    monkeypatch.setattr(tournaments, "_LOOPED_CHUNK", 4)


def stop_after(games):
    def progress(done, total):
        if done >= games:
            raise KeyboardInterrupt

    return progress


@pytest.mark.parametrize("name", GAMES)
def test_greedy_outranks_random_at_the_largest_table_of_each_game(name, tmp_path):
    game = brief(load_game(name))
    game = game.with_options(players=game.player_counts[-1])
    result = tournament(game, ["greedy"], 120, workers=1)
    assert [one.agent for one in result.ratings] == ["greedy", "random"]
    assert result.ratings[0].ci95[0] > 0
    assert result.win_matrix["greedy"]["random"] > 1 / game.players > result.win_matrix["random"]["greedy"]


@pytest.mark.parametrize(("players", "matches"), [(2, 3), (3, 6)])
def test_seats_are_balanced_dice_are_shared_and_the_matrix_counts_the_games(
    players, matches, tmp_path, small_chunks
):
    game, calls = load_game("pick_a_pen", players=players), []
    result = tournament(
        *(game, {"quick": Quick(), "other": "random"}, 12),
        anchor="greedy",
        record=tmp_path / "games.jsonl",
        progress=lambda *now: calls.append(now),
    )
    records = list(read_records(tmp_path / "games.jsonl"))
    assert calls[-1] == (result.games, len(records)) == (12 * matches, 12 * matches)
    assert set(Counter(record.agents for record in records).values()) == {12 // players}
    assert set(Counter(record.seed for record in records).values()) == {matches * players}
    assert len(result.matches) == 6
    for match in result.matches:
        table = Counter({match.agent: 1, match.against: players - 1})
        own = [(r.agents.index(match.agent), r.state) for r in records if Counter(r.agents) == table]
        shares = np.array([(state.payoffs()[seat] * (players - 1) + 1) / players for seat, state in own])
        seats = np.array([seat for seat, _ in own])
        assert (
            result.win_matrix[match.agent][match.against] == match.win_share == pytest.approx(shares.mean())
        )
        assert match.seat_shares == pytest.approx([shares[seats == seat].mean() for seat in range(players)])
        assert match.score_counts == Counter(state.scores()[seat] for seat, state in own)


def test_a_match_has_the_dice_of_evaluate(game, small_chunks):
    match = tournament(game, {"a": Quick(), "b": Quick()}, 20, seed=5, anchor="b").matches[0]
    assert match.score_counts == evaluate(game, Quick(), Quick(), 20, seed=5).score_counts


def test_a_match_does_not_depend_on_who_else_takes_part(game):
    alone = tournament(game, ["greedy"], 20, workers=1).matches[0]
    assert alone in tournament(game, [f"{HERE}:Quick", "greedy"], 20, workers=1).matches


def test_chunks_give_the_same_outcomes_anywhere_and_in_any_order(game):
    names = ("greedy", f"{HERE}:Dicey")
    entrants = tuple(Entrant(source_of(name, game), game) for name in names)
    chunks = [
        Chunk(game, names, entrants, Seating.lone(game), 0, range(start, start + 1), True)
        for start in range(4)
    ]
    backwards = [play_elsewhere(pickle.dumps(chunk)) for chunk in reversed(chunks)]
    assert [play_chunk(chunk, seated(chunk)) for chunk in chunks] == backwards[::-1]
    assert len({outcome.records for outcome in backwards}) == 4


def test_worker_processes_change_nothing_even_for_an_agent_they_cannot_import(
    game, tmp_path, small_chunks, monkeypatch
):
    monkeypatch.setitem(sys.modules, "notebook", SimpleNamespace(make=Quick))
    agents = [f"{HERE}:Dicey", "notebook:make"]
    one, two = (tournament(game, agents, 12, workers=n, record=tmp_path / str(n)) for n in (1, 2))
    assert one == two
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_a_worker_that_dies_is_reported_and_the_progress_is_kept(game, tmp_path):
    with pytest.raises(ChildProcessError, match="a worker process died"):
        tournament(game, [f"{HERE}:Crashing"], 2, workers=2, out=tmp_path)
    assert json.loads((tmp_path / "progress.json").read_text())["games"] == 0


def test_a_resumed_tournament_equals_an_unbroken_one(game, tmp_path, small_chunks):
    def run(name, **more):
        folder = tmp_path / name
        return tournament(
            game, ["greedy", f"{HERE}:Quick"], 20, workers=1, out=folder, record=folder / "r", **more
        )

    whole, played = run("whole"), []
    with pytest.raises(KeyboardInterrupt):
        run("broken", progress=stop_after(25))
    with (tmp_path / "broken/r").open("ab") as file:
        file.write(b'{"format":1,"ga')  # as a kill leaves it
    assert run("broken", resume=True, progress=lambda done, _: played.append(done)) == whole
    assert played == [36, 40, 48, 56, 60]
    assert (tmp_path / "broken/r").read_bytes() == (tmp_path / "whole/r").read_bytes()
    assert run("broken", resume=True, progress=stop_after(0)) == whole

    (tmp_path / "broken/r").write_text("notes")
    with pytest.raises(GamenightError, match="no longer holds the games"):
        run("broken", resume=True)
    assert (tmp_path / "broken/r").read_text() == "notes"


def test_after_an_agent_fails_the_rest_is_kept_and_can_be_resumed(game, tmp_path, monkeypatch):
    monkeypatch.setenv(FAULT, str(tmp_path / "fault"))
    agents = ["random", "greedy", f"{HERE}:Fragile"]
    whole = tournament(game, agents, 10, workers=1)
    (tmp_path / "fault").touch()
    with pytest.raises(AgentError, match=r"Fragile.* raised RuntimeError: out of order") as caught:
        tournament(game, agents, 10, workers=1, out=tmp_path)
    assert caught.value.result.games == 10
    assert [one.agent for one in caught.value.result.ratings] == ["greedy", "random"]
    (tmp_path / "fault").unlink()
    assert tournament(game, agents, 10, workers=1, out=tmp_path, resume=True) == whole


def test_games_finished_in_the_failing_chunk_are_kept_too(game, tmp_path):
    with pytest.raises(AgentError) as caught:
        tournament(game, [f"{HERE}:tiring"], 64, workers=1, record=tmp_path / "r")
    assert caught.value.result.games == len(list(read_records(tmp_path / "r"))) == 16


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"seed": 1}, "seed was 0, and is now 1"),
        ({"games": 6}, "games_per_match was 4, and is now 6"),
        ({"game": load_game("pick_a_pen", level=2)}, "level was 1, and is now 2"),
        ({"agents": ["random", "greedy"]}, "order was"),
        ({"resume": False}, "already holds a tournament or a match; resume it"),
        ({"out": None}, "resume needs out"),
        ({"out": "nowhere"}, "no tournament to resume in nowhere"),
    ],
)
def test_only_the_same_tournament_is_resumed(game, tmp_path, change, words):
    same = {"game": game, "agents": ["greedy"], "games": 4, "workers": 1, "out": tmp_path}
    tournament(**same)
    saved = (tmp_path / "progress.json").read_bytes()
    with pytest.raises(GamenightError, match=words):
        tournament(**same | {"resume": True} | change)
    assert (tmp_path / "progress.json").read_bytes() == saved


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"format":2}', "", "damaged"),
        ('"groups":[', '"groups":[[0],', "damaged"),
        ('"games":4', '"games":5', "damaged"),
        ('"format":2', '"format":3', "has format 3"),
    ],
)
def test_damaged_progress_is_refused(game, tmp_path, old, new, words):
    tournament(game, ["greedy"], 4, workers=1, out=tmp_path)
    path = tmp_path / "progress.json"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(GamenightError, match=words):
        tournament(game, ["greedy"], 4, out=tmp_path, resume=True)


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ({"agents": "greedy"}, "must be a list"),
        ({"agents": []}, "1 to 32 agents, not 0"),
        ({"agents": ["greedy"] * 33}, "1 to 32 agents, not 33"),
        ({"agents": ["Random"]}, "nobody to play"),
        ({"agents": [Quick(), Quick()]}, "two agents are called 'Quick'"),
        ({"agents": ["greedy", "exprt"]}, "did you mean expert"),
        ({"anchor": "nobody"}, "unknown agent 'nobody'"),
        ({"workers": 0}, "workers must be"),
        ({"games": 0}, "games must be"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(game, tmp_path, bad, words):
    with pytest.raises(GamenightError, match=words):
        tournament(game, **{"agents": ["greedy"], "out": tmp_path / "out"} | bad)
    assert not list(tmp_path.iterdir())


def test_a_policy_that_has_trained_on_since_is_not_resumed(game, tmp_path):
    agent = Quick()
    agent.checkpoint = SimpleNamespace(weights={"layer": np.zeros(3)})
    tournament(game, [agent], 2, out=tmp_path)
    agent.checkpoint.weights["layer"] += 1
    with pytest.raises(GamenightError, match=r"Quick was 'Quick \(weights"):
        tournament(game, [agent], 2, out=tmp_path, resume=True)


@pytest.mark.slow
def test_a_guided_search_answers_for_its_policys_weights(game, tmp_path):
    agent = load_agent("search:1:pretrained", game)
    trained = agent.guide.checkpoint
    tournament(game, {"guided": agent}, 2, out=tmp_path)
    name = min(trained.weights)
    trained.weights[name] = trained.weights[name] + 1
    with pytest.raises(GamenightError, match=r"guided was 'search:1:pretrained \(weights"):
        tournament(game, {"guided": agent}, 2, out=tmp_path, resume=True)
