import json

import numpy as np
import pytest

from gamenight.envs import BatchEnv, GamenightError, load_game, read_records, write_records
from gamenight.envs.core import records
from tests.scenes import brief, full_variants, label, scene


def played_out(game, seed=0):
    rng, state = np.random.default_rng(seed), game.new_state()
    while not state.is_terminal:
        state.apply(rng.choice(state.legal_actions() or [move for move, _ in state.chance_outcomes()]))
    return state


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    path = tmp_path_factory.mktemp("records") / "games.jsonl"
    write_records(path, [(played_out(load_game("pick_a_pen"), seed), ["Zoë", "b"]) for seed in (0, 1)])
    return path.read_text()


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "games.jsonl").write_bytes(content if isinstance(content, bytes) else content.encode())
        return [(r.agents, r.moves, r.state.scores()) for r in read_records(tmp_path / "games.jsonl")]

    return read


def changed(text, **fields):
    first, second = text.splitlines()
    return f"{first}\n\n{json.dumps(json.loads(second) | fields)}\n"


@pytest.mark.parametrize("game", [brief(v.with_options(players=3)) for v in full_variants()], ids=label)
def test_a_record_replays_exactly(game, tmp_path):
    state = played_out(game)
    write_records(tmp_path / "games.jsonl", [(state, ["a", "b", "c"])])
    (record,) = read_records(tmp_path / "games.jsonl")
    assert (record.game, record.agents) == (game, ("a", "b", "c"))
    assert record.state.payoffs() == state.payoffs()
    for seat in range(3):
        again, before = record.state.view(seat), state.view(seat)
        assert (again.text, again.history) == (before.text, before.history)


def test_an_unfinished_game_is_one_readable_line_and_can_go_on(tmp_path):
    state = scene("penk", "die 1; die J")
    write_records(tmp_path / "new/games.jsonl", [(state, ["me", "you"])])
    assert json.loads((tmp_path / "new/games.jsonl").read_text()) == {
        "format": 1,
        "game": "penk",
        "game_version": 0,
        "options": state.game.options,
        "agents": ["me", "you"],
        "seed": None,
        "moves": ["die 1", "die J"],
        "result": None,
    }
    assert next(read_records(tmp_path / "new/games.jsonl")).state.chance_outcomes() == state.chance_outcomes()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n" + text.replace("\n", " \r\n\t\n\ufeff"),
        lambda text: text.rstrip(),
        lambda text: text.replace(":1,", ":1.0,"),
        lambda text: text.replace("take", "TAKE ").replace("moves", "Moves").replace("pick_a", "Pick_A"),
        lambda text: text.replace("\\u00eb", "ë").replace('{"format"', '{"note":"mine","format"'),
    ],
)
def test_files_as_people_save_them_read_like_clean_ones(text, read, saved):
    assert read(saved(text)) == read(text)
    assert read(text)[1][0] == ("Zoë", "b")


@pytest.mark.parametrize("lost", [2, 30, 700])
def test_a_file_cut_short_keeps_its_whole_lines(text, read, lost):
    with pytest.warns(UserWarning, match="line 2 was cut short"):
        kept = read(text[:-lost])
    assert kept == read(text)[:1]


def test_a_wrong_move_is_named_by_line_and_number_after_the_games_before_it(text, tmp_path):
    moves = json.loads(text.splitlines()[1])["moves"]
    (tmp_path / "g").write_text(changed(text, moves=[*moves[:6], "take red r9c9", *moves[7:]]))
    games = read_records(tmp_path / "g")
    assert next(games).state.is_terminal
    with pytest.raises(
        GamenightError, match=r"g, line 3: at move 7, move 'take red r9c9' is not legal .* choose"
    ):
        next(games)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"format": 3}, "its format is 3, and this release reads up to 2"),
        ({"format": True}, "its format is True"),
        ({"format": float("nan")}, "its format is nan"),
        ({"game": "chess"}, "unknown game 'chess'"),
        ({"game_version": 1}, "there is no pick_a_pen-v1 here, only v0"),
        ({"options": {"players": 9}}, "pick_a_pen option players must be"),
        ({"agents": ["a"]}, "it names 1 agents for 2 seats"),
        ({"moves": []}, "it has a result, but the game is not over after move 0"),
        ({"moves": [3]}, "moves 1: input should be a valid string"),
        (
            {"result": {"scores": [99, 0], "payoffs": [1, -1], "capped": False}},
            "its result is not that of its",
        ),
        ({"result": {}}, "result scores: field required"),
        ({"GAME": "penk"}, "'GAME' is given twice"),
    ],
)
def test_a_faulty_record_is_named_by_its_line(text, read, fields, words):
    with pytest.raises(GamenightError, match=f"line 3: {words}"):
        read(changed(text, **fields))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'{"format":1,"ga\n{}\n', "each line must be one JSON object"),
        (b"agent,against", "Expecting value at column 1"),
        (b'{"format":1}{"format":1}', "Extra data"),
        (b"[1]\n", "not a game record"),
        (b'{"agents":["Zo\xeb"]}\n', "not UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (b" " * 200_001, "longer than 200,000 characters"),
    ],
    ids=range(7),
)
def test_other_files_are_refused(read, monkeypatch, content, words):
    monkeypatch.setattr(records, "MAX_LINE", 200_000)
    with pytest.raises(GamenightError, match=f"line 1: .*{words}"):
        read(content)


def test_an_empty_file_does_not_pass_in_silence(read):
    with pytest.warns(UserWarning, match="holds no games"):
        assert read("\n") == []


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(GamenightError, match=r"cannot read the records .*nothing"):
        next(read_records(tmp_path / "nothing"))


def test_writing_refuses_what_would_lose_or_falsify_games(game, tmp_path):
    (tmp_path / "old").write_text("games")
    with pytest.raises(GamenightError, match="already exists"):
        write_records(tmp_path / "old", [])
    assert (tmp_path / "old").read_text() == "games"
    with pytest.raises(GamenightError, match="a name for each of 2 seats"):
        write_records(tmp_path / "new", [(game.new_state(), "ab")])
    batch = BatchEnv(game, 1, seed=0, encoder=None)
    batch.reset()
    with pytest.raises(GamenightError, match="lacks its earlier moves"):
        write_records(tmp_path / "new", [(batch.state(0), ["a", "b"])])
