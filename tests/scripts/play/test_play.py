import json
import re
from pathlib import Path

import numpy as np
import pytest

from gamenight import checkpoints
from gamenight.agents import load_agent
from gamenight.agents.dispatch import Player
from gamenight.agents.policy import PolicyAgent
from gamenight.envs import load_game, make, read_records
from gamenight.envs.core.streams import streams_from
from gamenight.scripts.play import saving
from gamenight.scripts.play.board import Painter
from gamenight.scripts.play.champion import Champion
from gamenight.scripts.play.hints import hint
from gamenight.scripts.play.screen import Screen
from tests.scenes import scene

PLAY = "play pick_a_pen --against random --seed 5"
SAVED = Path("pick_a_pen_level1-1.jsonl")


def saved(path=SAVED):
    (record,) = read_records(path)
    return record


def test_quitting_at_every_move_changes_neither_dice_nor_agents(typing):
    typing(f"{PLAY} --record whole", *["2"] * 15, "1")
    typing(PLAY)
    for move in [*["2"] * 15, "1"]:
        assert typing(f"play --resume {SAVED}", move)[0] == 0
    assert saved().state.is_terminal
    assert SAVED.read_bytes() == Path("whole").read_bytes()


def test_a_seed_rolls_what_it_does_in_the_environment_and_none_is_fresh(typing):
    env = make("pick_a_pen")
    env.reset(seed=5)
    typing(PLAY)
    assert saved().state.view(0).text == env.unwrapped.game_state.view(0).text
    typing("play pick_a_pen --against random --record a")
    typing("play pick_a_pen --against random --record b")
    assert saved("a").seed != saved("b").seed


@pytest.mark.parametrize(("leave", "status"), [("exit", 0), (EOFError(), 0), (KeyboardInterrupt(), 130)])
def test_every_way_out_saves(typing, leave, status):
    result, out, err = typing(PLAY, "take red r1c1", leave)
    assert (result, err) == (status, "")
    assert out.endswith(f"To go on: gamenight play --resume {SAVED}\n")
    assert saved().moves[5] == "take red r1c1"
    assert saved().agents == ("human", "random")


def test_a_crash_loses_no_move(typing, monkeypatch):
    def move_and_break():
        monkeypatch.setattr(Screen, "show", lambda *_: 1 / 0)
        return "take red r1c1"

    with pytest.raises(ZeroDivisionError):
        typing(PLAY, move_and_break)
    assert len(saved().moves) == 7


def test_a_failed_agent_is_replaced_and_a_record_runs_no_code(typing):
    Path("broken_bot.py").write_text("class Bot:\n    def act(self, view):\n        return 1 / 0")
    status, out, err = typing("play pick_a_pen --against broken_bot:Bot", "take red r1c1")
    assert status == 1
    assert "agent broken_bot:Bot, in seat 1, raised ZeroDivisionError" in err
    assert out.endswith(f"--resume {SAVED} --against=broken_bot:Bot\n")
    status, _, err = typing(f"play --resume {SAVED}")
    assert status == 2
    assert "a record may not run code" in err
    assert typing(f"play --resume {SAVED} --against random")[0] == 0
    assert (saved().agents, saved().moves[5]) == (("human", "random"), "take red r1c1")


def test_nothing_else_is_overwritten(typing):
    def meddle():
        Path("pick_a_pen_level1-2.jsonl").write_text("theirs")
        return "1"

    SAVED.write_text("mine")
    assert "already exists" in typing(f"{PLAY} --record {SAVED}")[2]
    _, out, _ = typing(PLAY, meddle)
    assert "was written by something else" in out
    assert (SAVED.read_text(), Path("pick_a_pen_level1-2.jsonl").read_text()) == ("mine", "theirs")
    assert len(saved("pick_a_pen_level1-3.jsonl").moves) == 7


@pytest.mark.parametrize(("note", "flags"), [({"note": "mine"}, ""), ({}, "--watch --against random")])
def test_an_edited_or_reseated_game_goes_on_in_a_new_file(typing, note, flags):
    typing(PLAY)
    if note:
        SAVED.write_bytes(json.dumps(json.loads(SAVED.read_text()) | note).encode("utf-8-sig") + b"\r\n")
    before = SAVED.read_bytes()
    assert typing(f"play PICK_A_PEN --resume {SAVED} {flags}", "1")[0] == 0
    assert SAVED.read_bytes() == before
    assert len(saved("pick_a_pen_level1-2.jsonl").moves) > len(saved().moves)


def test_a_full_disk_moves_the_game_to_the_temporary_folder(typing, monkeypatch, tmp_path):
    spare, write = tmp_path / "spare", saving.write_atomically
    spare.mkdir()

    def write_if_spare(path, content):
        if path.parent != spare:
            raise OSError(28, "No space left on device")
        write(path, content)

    def fill_disk():
        monkeypatch.setattr(saving, "write_atomically", write_if_spare)
        return "1"

    monkeypatch.setattr(saving.tempfile, "gettempdir", lambda: str(spare))
    _, out, _ = typing(PLAY, fill_disk)
    assert "No space left" in out
    assert (len(saved().moves), len(saved(spare / SAVED).moves)) == (5, 7)


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ("--against random --seat 2", "random random human"),
        ("--against random --against HUMAN --seat 1", "random human human"),
        ("--against random --players 4", "human random random random"),
        ("--watch --against random --against greedy", "random greedy"),
        ("", "human pretrained"),
    ],
)
def test_seating(typing, flags, names):
    assert typing(f"play pick_a_pen {flags}")[0] == 0
    assert saved().agents == tuple(names.split())


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("play", "name a game (pick_a_pen"),
        ("play pick_a_pen --players 2 --seat 2", "no seat '2'; the seats are 0 to 1"),
        ("play pick_a_pen --seat all --against random", "--seat all is for --watch"),
        ("play pick_a_pen --players 4 --against random --against greedy", "2 times for 3 of the 4 seats"),
        ("play pick_a_pen --against expret", "did you mean expert?"),
        ("play pick_a_pen --against human --watch", "--watch seats agents only"),
        (f"{PLAY} --seconds nan", "--seconds must be from 0.02 to 60"),
        (f"{PLAY} --record .", "not a plain file"),
        ("play --resume nothing", "cannot read the records nothing"),
        ("play --resume open --seed 1", "keeps its players, options and seed"),
        ("play penk --resume open", "open is a game of pick_a_pen-v0, not penk"),
        ("play --resume two", "two holds 2 games"),
        ("play --resume over", "the game in over is over"),
    ],
)
def test_bad_input_is_one_line_and_leaves_no_file(typing, line, words):
    typing(f"{PLAY} --record open")
    Path("two").write_text(Path("open").read_text() * 2)
    if "over" in line:
        typing(f"{PLAY} --watch --record over")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, _, err = typing(line)
    assert (status, err.count("\n")) == (2, 1)
    assert words in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_many_moves_are_filtered_and_a_number_picks_from_the_latest_list(typing):
    typed = ["take", "moves", "\x1b[31m[bold]", "x" * 999, "hnit", "", "r2c3", "0", "4"]
    pages = typing(PLAY, *typed)[1].split("seat 0> ")
    assert [len(re.findall(r"\d\) take", page)) for page in pages[:9]] == [6, 25, 80, 0, 0, 0, 0, 5, 0]
    assert "and 55 more" in pages[1]
    assert "\x1b" not in pages[3]
    assert "Did you mean `hint`?" in pages[5]
    assert "Latest: seat 0: take blue r2c3; seat 1: take " in pages[9]


def test_enter_plays_a_move_only_when_it_is_the_one_listed(typing):
    typing(PLAY, "", "gr r4c4", "", "")
    assert list(saved().moves[5::2]) == ["take green r4c4"]


def test_a_hint_leads_with_the_champions_move_and_follows_the_score(typing):
    typing("play pick_a_pen --against pretrained --seed 5", *["1"] * 12)
    view, champion = saved().state.view(0), load_agent("pretrained", "pick_a_pen")
    analysis = champion.analyze(view)
    standings = zip(analysis.probs, analysis.action_values, strict=True)
    scores = dict(zip(map(view.describe, view.legal_actions), standings, strict=True))
    out = typing(f"play --resume {SAVED}", "hint")[1].rpartition("hint\n")[2]
    listed = [scores[move] for move in re.findall(r"take \w+ r\dc\d", out)]
    assert listed == sorted(scores.values(), reverse=True)[:3]
    assert saved().state.scores()[0] < saved().state.scores()[1] - 10
    assert int(re.search(r"chance of winning at (\d+)%", out)[1]) < 10


def test_a_sampling_champion_gives_its_odds_and_a_win_share_for_any_table():
    game = load_game("pick_a_pen", players=4)
    trained = load_agent("pretrained", game).checkpoint
    trained = trained._replace(description=trained.description.model_copy(update={"temperature": 0.5}))
    scores, values = np.full(80, -99.0), np.zeros((1, 2, 4))
    scores[[1, 0]], values[0, 0] = (np.log(3) / 2, 0), (0.2, 0, 0, -0.2)
    agent = PolicyAgent("mine", game, 0, trained, lambda views: (scores, values))
    state = scene("pick_a_pen", "pen red 1; pen orange 1; pen green 1; pen blue 1; pen purple 1", players=4)
    lines, moves = hint(Champion("mine", Player("mine", agent), []), state.view(0))
    assert "winning at 40%." in lines[0]
    assert list(moves.items())[:2] == [("take red r1c2", "(75%)"), ("take red r1c1", "(25%)")]


@pytest.mark.parametrize(("seat", "chance"), [(0, "1%"), (1, "99%")])
def test_a_discounting_champions_estimate_comes_from_playing_on(game, seat, chance):
    def undecided(views):
        return np.zeros(len(views.legal_actions)), np.zeros((len(views), 2, 4))

    expert, state = load_agent("expert", game, seed=0), game.new_state()
    trained = load_agent("pretrained", game).checkpoint
    trained = trained._replace(
        description=trained.description.model_copy(update={"config": {"algo": "selfplay", "discount": 0.9}})
    )
    stream = streams_from([0])
    for decision in range(30 + seat):
        state.advance(stream)
        state.apply(expert.act(state.view(1)) if decision % 2 else state.legal_actions()[0])
    state.advance(stream)
    assert state.scores()[1] > state.scores()[0] + 12
    agent = PolicyAgent("mine", game, 0, trained, undecided)
    assert (
        f"winning at {chance}."
        in hint(Champion("mine", Player("mine", agent), []), state.view(seat)).lines[0]
    )


@pytest.mark.parametrize(
    ("flags", "why"), [("", "no pretrained policy ships"), ("-o rows=3", "other shapes")]
)
def test_without_a_policy_that_fits_the_expert_stands_in_and_says_so(typing, monkeypatch, flags, why):
    if not flags:
        monkeypatch.setattr(checkpoints, "__file__", str(Path("none", "__init__.py")))
    status, out, _ = typing(f"play pick_a_pen {flags}", "hint")
    out = " ".join(out.split())
    assert (status, saved().agents) == (0, ("human", "expert"))
    assert out.count(why) == out.count("so expert stands in") == 2
    assert "expert gives no estimate of winning. It would play: 1) take" in out
    assert why in typing(f"play pick_a_pen {flags} --against pretrained")[2]


def test_an_outside_game_plays_against_the_search(typing, pig):
    status, out, _ = typing("play pig -o target=10 --seed 1", "rules", *["hint", "1"] * 50)
    assert status == 0
    assert "no pretrained policy ships for pig, so search stands in" in out
    assert "Roll a die as often as you dare" in out
    assert saved("pig-1.jsonl").state.is_terminal


def test_watching_shows_every_move(typing):
    status, out, _ = typing(f"{PLAY} --watch")
    assert (status, out.count("Just now: seat")) == (0, 32)
    assert f"Scores: {saved().state.scores()[0]} for seat 0" in out


@pytest.mark.parametrize(("terminal", "no_color", "styled"), [(1, "", 1), (1, "1", 0), (0, "", 0)])
def test_colour_is_for_terminals_that_want_it(typing, monkeypatch, terminal, no_color, styled):
    monkeypatch.setenv("NO_COLOR", no_color)
    monkeypatch.setenv("FORCE_COLOR", "1")
    _, out, _ = typing(PLAY, "1", terminal=bool(terminal))
    assert bool(re.search(r"\x1b\[[\d;]*m", out)) == styled
    assert ("\x1b" in out) == terminal


def test_the_board_fits_the_terminal_and_marks_what_changed(game):
    text, earlier = (
        "Top\n\nSeat 0 (you):\nR1 .\n\nSeat 1:\n. B2",
        "Top\n\nSeat 0 (you):\nR1 .\n\nSeat 1:\n. .",
    )
    wide, small = (Painter(game).board(text, earlier, *size) for size in ((80, 20), (20, 5)))
    assert [line.plain for line in wide] == ["Top", "", "Seat 0 (you):   Seat 1:", "R1 .            . B2", ""]
    assert [line.plain for line in small if line] == ["Seat 1:", ". B2", "Seat 0 (you):", "R1 .", "Top"]
    styles = {(wide[3].plain[span.start : span.end], span.style) for span in wide[3].spans}
    assert styles == {("R1", "bright_red"), (".", "dim"), ("B2", "dodger_blue1"), ("B2", "reverse")}
