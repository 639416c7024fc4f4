"""What v1 changes, what v0 keeps, and the small table."""

import pytest

from gamenight.agents import load_agent
from gamenight.envs import GamenightError, load_game, read_records
from gamenight.envs.core.records import record_line
from gamenight.training import evaluate, train
from tests.envs.super_hack_override.hack_scenes import NAME, choices, ordered, stage
from tests.scenes import offered, play, scene
from tests.training.tiny import TINY

V0, V1 = f"{NAME}-v0", f"{NAME}-v1"
IDLE_SWAP = "swap p0 1; for p2 1; decline"


def p2_must_execute_a_jailed_10(name):
    state = stage("1 / 3", "/", "1 /", "7 8 10", name=name)
    return play(state, "execute own 3; order p2; name p3 10", IDLE_SWAP)


def test_an_order_stands_when_another_executes_its_jailed_card_and_ends_when_obeyed():
    state = play(p2_must_execute_a_jailed_10(NAME), "execute p3 10")
    assert (state.game.id, ordered(state), choices(state)) == (V1, [2], "execute p3 10")
    assert "p2's order lapses" not in state.view(0).history
    assert ordered(play(state, "execute p3 10")) == []


def test_in_v0_it_lapses():
    state = play(p2_must_execute_a_jailed_10(V0), "execute p3 10")
    assert (ordered(state), state.view(0).history[-1]) == ([], "p2's order lapses")


@pytest.mark.parametrize(("name", "left"), [(V0, []), (V1, [2])])
def test_obeying_ends_only_ones_own_order_for_a_jailed_card(name, left):
    state = stage("1 / 3", "1 / 3", "1 /", "7 8 10", name=name)
    play(state, "execute own 3; order p0; name p3 10", IDLE_SWAP)
    play(state, "execute own 3; order p2; name p3 10; swap p1 1; for p0 1; decline")
    state.position[0].turn = state.position[0].player = 0  # as if seat 2's turn had not come between
    state = type(state)(state.game, state.position)
    assert ordered(state) == [0, 2]
    assert ordered(play(state, "execute p3 10")) == left


@pytest.mark.parametrize("name", [V0, V1])
def test_an_order_lapses_when_its_jailed_card_is_swapped_away(name):
    state = stage("1 / 3", "/ 4", "1 /", "7 8 10", name=name)
    play(state, "execute own 3; order p2; name p3 10", IDLE_SWAP, "execute own 4; steal p3 10")
    assert ordered(state) == []


def test_a_record_and_a_run_keep_their_rules(tmp_path):
    (tmp_path / "game.jsonl").write_bytes(record_line(scene(V0, "deal p0 3"), ["a", "b"], None))
    assert [record.game.id for record in read_records(tmp_path / "game.jsonl")] == [V0]
    train(V0, TINY, steps=128, out=tmp_path / "run")
    assert train(NAME, steps=256, out=tmp_path / "run", resume=True).agent.game.id == V0
    assert train(load_game(NAME), steps=384, out=tmp_path / "run", resume=True).agent.game.id == V0
    with pytest.raises(GamenightError, match=f"the run to resume is of {V0}, not {V1}"):
        train(load_game(V1), steps=512, out=tmp_path / "run", resume=True)


def test_a_match_resumes_with_a_game_that_was_loaded_by_its_bare_name(tmp_path):
    asked = {"agent": "greedy", "against": "random", "games": 3, "out": tmp_path}
    first = evaluate(load_game(V0, players=3), **asked)
    assert evaluate(load_game(NAME).with_options(players=3), **asked, resume=True) == first
    with pytest.raises(GamenightError, match="game_version was 0, and is now 1"):
        evaluate(load_game(V1, players=3), **asked, resume=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [V0, V1])
@pytest.mark.parametrize("trained", [0, 1])
def test_either_versions_checkpoint_plays_both(name, trained):
    agent = load_agent(f"pretrained-v{trained}", name, 0)
    assert agent.checkpoint.description.game_version == trained
    assert evaluate(V1, agent, "random", 20).win_share > 0.7
    assert train(name, TINY, init=f"pretrained-v{trained}", steps=128).agent.game.id == name


def test_the_small_table_has_its_own_deck_target_and_cap():
    state = scene(NAME, size="small")
    assert (state.game.variant, state.game.player_counts) == (f"{NAME}_small", (2,))
    assert state.game.options["deck"] == [0, 0, 0, 0, 0, 3, 0, 1, 0, 1]
    assert load_game(NAME, **state.game.options) == load_game(NAME, size=" Small") == state.game
    assert load_game(NAME, **load_game(NAME).options).with_options(size="small") == state.game
    assert state.chance_outcomes() == [(6, 3 / 5), (8, 1 / 5), (10, 1 / 5)]
    play(state, "deal p0 6; deal p0 10; deal p1 6; deal p1 8")
    assert offered(state) == ["execute own 6", "execute own 10"]
    assert play(state.clone(), "execute own 10").payoffs() == [1, -1]
    play(state, *["execute own 6; execute p0 6"] * 2, "execute own 6")
    assert (state.is_capped, state.payoffs()) == (True, [0, 0])


@pytest.mark.parametrize(
    ("name", "options", "fault"),
    [
        (NAME, {"players": 3}, "size small is for 2 players, not 3"),
        (NAME, {"deck": [24] + [0] * 9}, "size small has a deck of its own"),
        (V0, {}, "unknown super_hack_override option 'size'"),
    ],
)
def test_what_does_not_go_with_the_small_table_is_refused(name, options, fault):
    with pytest.raises(GamenightError, match=fault):
        load_game(name, size="small", **options)


def test_a_checkpoint_keeps_to_its_size():
    with pytest.raises(GamenightError, match="loaded for super_hack_override, not super_hack_override_small"):
        evaluate(load_game(NAME, size="small"), load_agent("pretrained", NAME), "random", 2)
