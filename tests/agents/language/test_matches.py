"""Matches with any `ask` function: many calls at once, forfeits, resuming, and the replies in records."""

import json
import threading
import time
import zlib
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from gamenight.agents import LanguageAgent, Reply
from gamenight.envs import GamenightError, load_game, read_records
from gamenight.envs.core import records
from gamenight.training import AgentError, compare, evaluate, review, tournament
from tests.agents.language.stand_in import some_move
from tests.agents.language.test_agent import ROLL, penk
from tests.scenes import GAMES, brief, scene

pytestmark = pytest.mark.usefixtures("command")  # for an empty folder


def small(players=2):
    return load_game("pick_a_pen", rows=2, columns=2, players=players)


def erratic(prompt):
    """Its replies overtake each other, and one in four is bad."""
    noise = zlib.crc32(prompt[::-1].encode())
    time.sleep(noise % 3 / 1000)
    return Reply(some_move(prompt) if noise % 4 else "No idea.", len(prompt), 5)


def failing(status=None, kind=Exception, **attributes):
    error = kind("it failed")
    vars(error).update(attributes, status_code=status)
    return error


@pytest.mark.parametrize("name", GAMES)
def test_concurrency_changes_no_result_and_no_record(name):
    game = brief(load_game(name, players=3))
    results = [
        evaluate(game, LanguageAgent(erratic, concurrency=count), "random", games=6, record=f"{count}.jsonl")
        for count in (1, 16)
    ]
    assert results[0] == results[1]
    assert results[0].usage.bad_replies > 0
    assert Path("1.jsonl").read_bytes() == Path("16.jsonl").read_bytes()


def test_pick_a_pen_has_just_so_many_calls_under_way_and_a_slow_one_holds_up_no_other():
    all_in, others_done = threading.Barrier(4, timeout=60), threading.Event()
    lock, seen = threading.Lock(), SimpleNamespace(calls=0, now=0, most=0)

    def ask(prompt):
        with lock:
            seen.calls += 1
            seen.now += 1
            number, seen.most = seen.calls, max(seen.most, seen.now)
        if number <= 4:
            all_in.wait()
        if number == 60:
            others_done.set()
        assert number > 1 or others_done.wait(60)
        with lock:
            seen.now -= 1
        return some_move(prompt)

    evaluate(small(), LanguageAgent(ask, concurrency=4), "random", games=24)
    assert seen.most == 4


def test_pick_a_pen_deals_a_model_the_dice_that_any_agent_gets_and_calls_it_on_the_main_thread():
    def ask(prompt):
        assert threading.current_thread() is threading.main_thread()
        return some_move(prompt)

    rolls = []
    for number, agent in enumerate((LanguageAgent(ask), "random")):
        evaluate(small(), agent, "random", games=4, seed=3, record=f"{number}.jsonl")
        rolls.append(
            [[move for move in one.moves if "pen" in move] for one in read_records(f"{number}.jsonl")]
        )
    assert rolls[0] == rolls[1]


def test_pick_a_pen_counts_a_forfeit_as_a_loss_and_the_match_goes_on():
    mute = LanguageAgent(lambda prompt: None, attempts=2, name="mute")
    result = evaluate(small(3), mute, "random", games=6, adjust_luck=True, record="games.jsonl")
    assert (result.games, result.losses, result.win_share, result.adjusted_share) == (6, 6, 0, 0)
    assert (result.usage.forfeits, result.usage.calls, result.opponent_usage) == (6, 12, None)
    assert [one.forfeit for one in read_records("games.jsonl")] == [
        one.agents.index("mute") for one in read_records("games.jsonl")
    ]

    against = evaluate(small(3), "random", [mute, "greedy"], games=6)
    assert (against.win_share, against.draws, against.usage, against.opponent_usage.forfeits) == (
        0.5,
        6,
        None,
        6,
    )
    assert compare(small(), "random", mute).verdict == "stronger"
    assert tournament(small(), [mute], games=4).win_matrix["mute"] == {"random": 0}
    with pytest.raises(AgentError, match="used up its attempts"):
        evaluate(small(), LanguageAgent(lambda prompt: None, on_failure="raise"), "random", games=2)


def test_pick_a_pen_tells_an_opponent_with_memory_of_a_forfeit():
    payoffs = []
    opponent = SimpleNamespace(
        act=lambda view: view.legal_actions[0], on_game_end=lambda view, paid: payoffs.append(paid)
    )
    evaluate(small(), LanguageAgent(lambda prompt: None), opponent, games=2)
    assert payoffs == [1, 1]


@pytest.mark.parametrize(
    ("error", "calls"),
    [
        (TimeoutError(), 3),
        (ConnectionResetError(), 3),
        (failing(), 3),
        (failing(429), 3),
        (failing(response=SimpleNamespace(status_code=502)), 3),
        (failing(401), 1),
        (failing(kind=OSError, code=404), 1),
        (KeyError("choices"), 1),
        (KeyboardInterrupt(), 1),
    ],
)
def test_penk_retries_what_may_pass(error, calls):
    prompts = []

    def ask(prompt):
        prompts.append(prompt)
        raise error

    with pytest.raises(type(error)):
        LanguageAgent(ask, retries=2).act(penk())
    assert len(prompts) == calls


class Metered:
    """It answers so many calls, and then raises."""

    def __init__(self):
        self.left = 0
        self.paid = []
        self.error = None

    def __call__(self, prompt):
        if len(self.paid) >= self.left:
            raise self.error
        self.paid.append(prompt)
        return Reply(some_move(prompt), 1, 1)


@pytest.mark.parametrize(("error", "concurrency"), [(ConnectionError(), 4), (KeyboardInterrupt(), 1)])
@pytest.mark.parametrize("kind", ["match", "tournament"])
def test_pick_a_pen_resumes_without_paying_for_any_reply_twice(monkeypatch, kind, error, concurrency):
    def play(ask, out, resume=False):
        agent, files = LanguageAgent(ask, concurrency=concurrency), {"out": out, "record": f"{out}.jsonl"}
        if kind == "match":
            return evaluate(small(), agent, "greedy", games=20, resume=resume, **files)
        return tournament(small(), [agent, "greedy"], games=8, resume=resume, **files)

    monkeypatch.setattr("gamenight.training.evaluation.saved_match._MODEL_CHUNK", 8)
    monkeypatch.setattr(
        "gamenight.agents.entrant.Entrant._refuse", lambda *given: None
    )  # the test changes `ask`
    whole, ask = Metered(), Metered()
    whole.left, ask.error = 10**6, error
    unbroken = play(whole, "whole")
    for stop, ask.left in enumerate((9, 25, 45)):
        with pytest.raises((AgentError, KeyboardInterrupt)):
            play(ask, "broken", resume=stop > 0)
        with Path("broken/unfinished.journal").open("a") as journal:
            journal.write('["cut short by a kil')
    ask.left = 10**6
    assert play(ask, "broken", resume=True) == unbroken
    assert sorted(ask.paid) == sorted(whole.paid)
    assert Path("broken.jsonl").read_bytes() == Path("whole.jsonl").read_bytes()
    assert not Path("broken/unfinished.journal").exists()


def a_forfeit():
    """Seat 0 moves at its second attempt, and then gives up."""
    script = iter(["\x1b[2J<b>hm</b>\nI pass", "Move: take red r1c1"])
    agent = LanguageAgent(
        lambda prompt: next(script, "I resign") if "in seat 0" in prompt else "No", attempts=2
    )
    evaluate(small(), agent, "random", games=2, record="games.jsonl")
    return list(read_records("games.jsonl"))


def test_pick_a_pen_shows_each_reply_beside_its_move_in_replay_and_review(command):
    first, _ = a_forfeit()
    assert [(talk.decision, talk.seat, len(talk.exchanges)) for talk in first.replies] == [
        (1, 0, 2),
        (3, 0, 2),
    ]
    _, out, _ = command("replay games.jsonl --no-marks")
    moved = out[out.index("Move 1 of 2") : out.index("Move 2 of 2")]
    assert (
        "names none of the legal moves:\n  > ?[2J<b>hm</b>\n  > I pass\nSeat 0 replied:\n  > Move: take red"
        in moved
    )
    assert out.endswith("  > I resign\nSeat 0 gave no legal move, and forfeits the game.\n")

    _, out, _ = command("review games.jsonl --reviewer greedy --game 1 --html review.html")
    assert "Seat 0 gave no legal move, and forfeited the game." in out
    page = Path("review.html").read_text()
    assert ("&lt;b&gt;hm" in page, "<b>hm" in page, "forfeited" in page) == (True, False, True)
    found = json.loads(command("review games.jsonl --reviewer greedy --json")[1])
    assert found["games"][0]["decisions"][0]["replies"][1]["reply"] == "Move: take red r1c1"
    assert [player["win_share"] for player in found["games"][0]["players"]] == [0, 1]
    assert (found["agents"]["language"]["forfeits"], found["agents"]["language"]["ci95"]) == (2, None)


def test_pick_a_pen_gives_no_mean_loss_to_a_model_that_never_moved(command):
    agents = review(a_forfeit()[1], "greedy").agents
    assert (list(agents), agents["language"].mean_loss) == (["random", "language"], None)
    Path("one.jsonl").write_text(Path("games.jsonl").read_text().splitlines()[0])
    assert "is over" in command("play --resume one.jsonl")[2]


def test_super_hack_override_shows_a_reply_only_in_its_own_seats_view(command):
    agent = LanguageAgent(lambda prompt: f"My secret plan. {some_move(prompt)}")
    evaluate(load_game("super_hack_override", max_turns=2), agent, "random", games=2, record="games.jsonl")
    views = [command(f"replay games.jsonl --no-marks --seat {seat}")[1] for seat in ("0", "1", "all")]
    assert ["secret plan" in view for view in views] == [True, False, True]


def test_penk_records_of_format_2_are_checked_and_those_of_format_1_ignore_such_keys():
    def read(**changes):
        line = json.loads(records.record_line(scene("penk", ROLL), ["a", "b"], 1))
        Path("game.jsonl").write_text(json.dumps(line | changes))
        return next(read_records("game.jsonl"))

    assert (read(forfeit="no", replies=3).is_over, read(format=2, forfeit=0).is_over) == (False, True)
    assert [json.loads(read(format=2, **more).line())["format"] for more in ({}, {"forfeit": 0})] == [1, 2]
    with pytest.raises(GamenightError, match="seat 1 forfeits, but is not to move"):
        read(format=2, forfeit=1)
    with pytest.raises(GamenightError, match="a reply to decision 1, of only 0"):
        read(format=2, replies=[{"decision": 1, "prompt": "prompt-v1", "reply": ""}])


def test_pick_a_pen_loses_the_beginnings_of_replies_rather_than_a_game_that_is_too_long(monkeypatch):
    record = a_forfeit()[0]
    long = record.replies[0]._replace(exchanges=(records.Exchange("prompt-v1", "so " * 3000 + "the end"),))
    monkeypatch.setattr(records, "MAX_LINE", 3000)
    line = replace(record, replies=(long, record.replies[1])).line()
    replies = [call["reply"] for call in json.loads(line)["replies"]]
    assert (len(line) <= 3000, replies[0][-10:], replies[1]) == (True, "so the end", "I resign")
