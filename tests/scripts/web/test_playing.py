"""Games through the server: moves, saving, taking back, watching, hints and failing agents."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import pytest

from gamenight.agents import LanguageAgent, load_agent
from gamenight.envs import load_game, read_records
from gamenight.scripts.main import main
from gamenight.scripts.web import open_games
from gamenight.training import evaluate, review
from tests.scenes import GAMES, play, scene
from tests.scripts.web.tabs import Tab

DICE = "die 1; die 2; die 3; die 4; die 5; die 5"
PENS = "pen red 6; pen orange 5; pen green 4; pen blue 3; pen purple 2"
FAILING = """
class Bot:
    calls = 0
    def act(self, view):
        Bot.calls += 1
        if Bot.calls == 1:
            raise KeyError("I hold " + view.text)
        return view.legal_actions[0]
"""
SLOW = """
import threading
began, may_end = threading.Event(), threading.Event()
class Bot:
    def act(self, view):
        began.set()
        assert may_end.wait(60)
        return view.legal_actions[0]
"""


def labelled(label):
    return lambda moves: next(move for move in moves if move["label"] == label)


def test_pick_a_pen_is_saved_move_by_move_and_then_reviewed(client):
    tab = Tab.resume(client, scene("pick_a_pen", PENS), ["human", "greedy"])
    tab.go_on(labelled("take green r2c3"))
    assert tab.record["moves"][-1] == "take green r2c3"
    tab.go_on()
    assert tab.page["news"] == [
        {"seat": 0, "text": "take green r2c3"},
        {"seat": 1, "text": tab.record["moves"][-1]},
    ]
    tab.play_out()
    (record,) = read_records(tab.file)
    assert tab.page["result"]["scores"] == record.state.scores()
    assert tab.get("/record").content == Path(tab.file).read_bytes()
    losses = [player["mean_loss"] for player in tab.get("/api/review").json()["players"]]
    assert losses == [player.mean_loss for player in review(record).games[0].players]
    assert tab.post("/api/undo").status_code == 409


def test_penk_tells_of_a_roll_on_one_line(client):
    tab = Tab.resume(client, scene("penk", DICE), ["human", "greedy"])
    assert tab.page["news"] == [{"seat": None, "text": "die 1, 2, 3, 4, 5, 5"}]


def test_penk_goes_on_alike_after_restarts_and_in_the_terminal(serve, monkeypatch):
    start, seats = scene("penk", DICE), ["human", "random"]
    unbroken = Tab.resume(serve(), start, seats, file="unbroken.jsonl")
    unbroken.play_out()
    tab = Tab.resume(serve(), start, seats)
    for _ in range(12):
        tab.client = serve()
        tab.go_on()
    assert main(["play", "--resume", "game.jsonl", "--watch", "--against=random", "--record=other"]) == 0
    tab.wait()
    typed = iter([tab.page["moves"][-1]["label"], "quit"])
    monkeypatch.setattr("builtins.input", lambda prompt: next(typed))
    assert main(["play", "--resume", "game.jsonl"]) == 0
    assert tab.post("/api/move", action=tab.page["moves"][-1]["action"]).status_code == 409
    tab.reload()
    tab.play_out()
    assert tab.record == unbroken.record


def test_pick_a_pen_plays_one_move_of_eight_that_come_at_once(client):
    tab = Tab.resume(client, scene("pick_a_pen", PENS), ["human", "human"])
    twins = [Tab(client, tab.file) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda pair: pair[1].post("/api/move", action=16 * pair[0] % 80), enumerate(twins))
    assert sorted(answer.status_code for answer in answers) == [200] + [409] * 7
    assert len(tab.record["moves"]) == 6


def test_pick_a_pen_takes_a_move_back_and_a_tab_from_before_is_stale(client):
    tab = Tab.resume(client, scene("pick_a_pen", PENS), ["human", "pretrained"])
    assert tab.post("/api/undo").json()["error"] == "You have made no move to take back."
    first = tab.page
    tab.go_on(labelled("take red r1c1"))
    tab.wait()
    stale = Tab(client, tab.file)
    assert tab.post("/api/undo").json()["board"] == first["board"]
    assert (tab.record["moves"], tab.record["pretrained"]) == (PENS.split("; "), "pretrained-v0")
    tab.go_on(labelled("take blue r1c1"))
    tab.wait()
    assert (stale.page["step"], stale.post("/api/undo").status_code) == (tab.page["step"], 409)


@pytest.mark.parametrize("action", [-1, 80, 10**30, "3", True, None])
def test_pick_a_pen_refuses_what_is_no_legal_move(client, action):
    tab = Tab.resume(client, scene("pick_a_pen", PENS), ["human", "random"])
    assert tab.post("/api/move", action=action).status_code == 400
    assert tab.post("/api/step").status_code == 409
    assert len(tab.record["moves"]) == 5


def test_pick_a_pen_shows_no_move_that_could_not_be_saved(client, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    tab = Tab.resume(client, scene("pick_a_pen", PENS), ["human", "random"])
    before = tab.page
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "No space left" in tab.post("/api/move", action=0).json()["error"]
    assert tab.reload() == before


@pytest.mark.slow
def test_twenty_games_at_once_go_as_each_does_alone(client, monkeypatch):
    def played(number, stem):
        game = load_game(GAMES[number % 4], **({"rounds": 1} if GAMES[number % 4] == "code_omega" else {}))
        tab = Tab.resume(client, game.new_state(), ["human", "pretrained"], number, f"{stem}-{number}.jsonl")
        tab.play_out()
        return tab.record

    alone = [played(number, "alone") for number in range(20)]
    monkeypatch.setattr(open_games, "MOST_OPEN", 19)
    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(played, range(20), ["together"] * 20)) == alone


def test_pick_a_pen_keeps_only_so_many_games_in_memory(client, monkeypatch):
    opened = []
    monkeypatch.setattr(open_games, "MOST_OPEN", 2)
    read = open_games.OpenGame
    monkeypatch.setattr(
        open_games, "OpenGame", lambda path, *more: opened.append(path.stem) or read(path, *more)
    )
    tabs = [
        Tab.resume(client, scene("pick_a_pen", PENS), ["human"] * 2, file=f"{name}.jsonl") for name in "abc"
    ]
    for tab in reversed(tabs):
        tab.go_on()
    assert "".join(opened) == "abca"
    assert [len(tab.record["moves"]) for tab in tabs] == [6, 6, 6]


def test_super_hack_override_is_watched_stepped_back_and_explained_by_its_mover(client):
    start = load_game("super_hack_override").new_state()
    tab = Tab.resume(client, start, ["pretrained-v0", "random"], seat="all")
    tab.go_on()
    dealt = tab.page
    hint = tab.get("/api/hint").json()
    (record,) = read_records(tab.file)
    view = record.state.view(0)
    probs = load_agent("pretrained-v0", record.game).analyze(view).probs
    assert hint["adviser"] == "pretrained-v0"
    assert {move["action"]: move["prob"] for move in hint["moves"]} == dict(
        zip(view.legal_actions, probs, strict=True)
    )
    tab.go_on()
    assert (tab.page["step"], tab.reload(step=0)["board"], tab.page["turn"]) == (1, dealt["board"], None)


@pytest.mark.parametrize("remedy", ["again", "another"])
@pytest.mark.parametrize("name", ["penk", "super_hack_override"])
def test_an_agent_that_raises_is_named_and_the_game_goes_on(serve, capsys, name, remedy):
    Path(f"{name}_{remedy}.py").write_text(FAILING)
    bot = f"{name}_{remedy}:Bot"
    tab = Tab.begin(serve(bot), name, bot, "human")
    before = tab.record
    failed = tab.post("/api/step")
    assert failed.status_code == 502
    assert failed.json()["error"].startswith(f"agent {bot}, in seat 0, raised KeyError")
    assert "I hold" in (failed.text if name == "penk" else capsys.readouterr().err)
    assert "Hand" not in failed.text
    assert tab.record == before
    if remedy == "another":
        assert tab.post("/api/reseat", seat=0, agent="greedy").json()["seats"] == ["greedy", "human"]
    tab.play_out()
    assert tab.record["moves"][: len(before["moves"])] == before["moves"]


def test_penk_blames_the_seat_that_cannot_be_loaded_and_still_gives_hints(client):
    tab = Tab.resume(client, scene("penk", DICE, players=3), ["random", "Alice", "random"])
    assert tab.post("/api/step").json()["seat"] == 1
    assert tab.get("/api/hint").json()["adviser"] == "pretrained"


def test_penk_is_shown_and_other_games_go_on_while_an_agent_thinks(serve):
    Path("slow_bot.py").write_text(SLOW)
    client, slow = serve("slow_bot:Bot"), import_module("slow_bot")
    tab = Tab.resume(client, scene("penk", DICE), ["slow_bot:Bot", "human"])
    other = Tab.resume(client, scene("penk", DICE), ["human", "greedy"], file="other.jsonl")
    with ThreadPoolExecutor(1) as pool:
        stepped = pool.submit(tab.post, "/api/step")
        assert slow.began.wait(60)
        assert Tab(client, tab.file).page == tab.page
        other.play_out()
        slow.may_end.set()
    assert stepped.result().is_success


def test_super_hack_override_shows_a_models_replies_and_forfeit_in_its_own_view(client):
    mute = LanguageAgent(lambda prompt: "I hold a 7", attempts=1)
    evaluate("super_hack_override", mute, "random", games=2, record="games.jsonl")
    tab = Tab(client, "games.jsonl", seat=0)
    assert (tab.page["forfeit"], tab.page["is_over"], tab.page["replies"][0]["reply"]) == (
        0,
        True,
        "I hold a 7",
    )
    assert tab.reload(seat=1)["replies"] == []
    assert tab.get("/record").content == Path("games.jsonl").read_bytes().splitlines(keepends=True)[0]


def test_pick_a_pen_opens_any_game_of_a_file_and_never_writes_to_it(client):
    assert (
        main(
            ["evaluate", "pick_a_pen", "--agent=random", "--against=greedy", "--games=2", "--record=m.jsonl"]
        )
        == 0
    )
    Tab.resume(client, scene("pick_a_pen", PENS), ["human", "random"])
    content = Path("m.jsonl").read_bytes() + Path("game.jsonl").read_bytes()
    Path("m.jsonl").write_bytes(content)
    tab = Tab(client, "m.jsonl", number=2)
    assert (tab.page["seats"], tab.page["games_in_file"], tab.page["steps"]) == (["greedy", "random"], 3, 32)
    assert tab.reload(number=3)["turn"] is None
    assert tab.post("/api/move", action=0).status_code == 409
    assert "choose from 1 to 3" in tab.get("/api/game", number=4).json()["error"]
    assert Path("m.jsonl").read_bytes() == content


def test_a_game_without_a_picture_gets_its_text_and_a_button_for_each_move(pig, client):
    tab = Tab.begin(client, "pig", "human", "random")
    tab.wait()
    (record,) = read_records(tab.file)
    assert (tab.page["board"], tab.page["text"]) == (None, record.state.view(0).text)
    buttons = [(way["targets"], way["label"]) for move in tab.page["moves"] for way in move["gestures"]]
    assert buttons == [([], record.state.describe(action)) for action in record.state.legal_actions()]
    assert tab.get("/api/hint").json()["adviser"] == "search"
    tab.play_out()


def test_code_omega_has_the_agents_of_a_tick_move_in_one_step(client):
    race = play(load_game("code_omega", players=4).new_state(), "board 7; board 8; board 9; board 1; code 2")
    tab = Tab.resume(client, race, ["human", "random", "random", "random"])
    tab.go_on()
    tab.go_on()
    assert (tab.page["turn"], [item["seat"] for item in tab.page["news"]]) == ("person", [0, 1, 2, 3])
