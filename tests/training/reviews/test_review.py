import json
import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from gamenight.agents import load_agent
from gamenight.agents.loading import source_of
from gamenight.envs import GamenightError, GameRecord, load_game, read_records
from gamenight.training import evaluate, review
from gamenight.training.reviews.calibration import CalibrationSums
from gamenight.training.reviews.judge import Judge
from gamenight.training.reviews.spool import Spool


def as_record(state):
    return GameRecord(state, tuple("abcdef"[: state.game.players]), state.moves, None)


def played(game, name, seed):
    """Each position of a game in which a seat is to move, and its end."""
    agent, rng, state = load_agent(name, game, seed), np.random.default_rng(seed), game.new_state()
    while not state.is_terminal:
        if outcomes := state.chance_outcomes():
            moves, probabilities = zip(*outcomes, strict=True)
            state.apply(rng.choice(moves, p=probabilities))
        else:
            yield state.clone()
            state.apply(agent.act(state.view(state.player)))
    yield state


def after(state, move):
    state = state.clone()
    state.apply(move)
    return state


@pytest.mark.parametrize("name", ["pick_a_pen", "penk"])
def test_twenty_games_put_the_baselines_in_order(name, tmp_path):
    game = load_game(name, players=2)
    for weaker in ("greedy", "random"):
        evaluate(game, "expert", weaker, 20, record=tmp_path / weaker)
    result = review([*read_records(tmp_path / "greedy"), *read_records(tmp_path / "random")])
    assert list(result.agents) == ["expert", "greedy", "random"]
    assert result.agents["expert"].ci95[1] < result.agents["greedy"].ci95[0]
    own = [
        one
        for g in result.games
        for one in g.decisions
        if g.players[one.seat].agent == "greedy" and not one.forced
    ]
    greedy = result.agents["greedy"]
    assert (greedy.games, greedy.decisions) == (20, len(own))
    assert greedy.mean_loss == pytest.approx(np.mean([one.loss for one in own]))
    assert [one.decision.loss for one in greedy.worst] == sorted(one.loss for one in own)[:-4:-1]
    assert greedy.marks["bad"] == sum(0.04 <= one.loss < 0.08 for one in own)


def result_for(state, seat):
    return state.payoffs()[seat] if state.is_terminal else None


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pick_a_pen", "penk", "super_hack_override"])
def test_a_planted_blunder_is_the_worst_move(name):
    """By the rules alone, it loses on the spot where another move wins."""
    game, found = load_game(name, players=2), 0
    for seed in range(1000):
        *positions, _ = played(game, "pretrained", seed)
        state, seat = positions[-1], positions[-1].player
        results = {result_for(after(state, move), seat): move for move in state.legal_actions()}
        if 1 in results and -1 in results:
            worst = review(as_record(after(state, results[-1]))).games[0].players[seat].worst[0]
            assert (worst.number, worst.move, worst.mark) == (
                len(positions),
                state.describe(results[-1]),
                "very bad",
            )
            if (found := found + 1) == 3:
                return
    raise AssertionError("too few games end with such a choice")


@pytest.mark.filterwarnings("ignore:pretrained was trained with rounds")
def test_a_wasted_strip_is_found_at_code_omega():
    game = load_game("code_omega", players=2, rounds=1)  # which one tick decides
    state = next(played(game, "expert", 0))
    best = load_agent("pretrained", game).analyze(state.view(state.player)).probs
    (decision,) = review(as_record(after(state, state.legal_actions()[best.argmin()]))).games[0].decisions
    assert decision.mark == "very bad"
    assert sum(decision.chances) == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "options", "reviewer"),
    [
        ("super_hack_override", {}, "pretrained"),
        ("super_hack_override", {}, "greedy"),
        ("code_omega", {"rounds": 1}, "expert"),
    ],
)
def test_redealing_what_a_seat_could_not_see_changes_no_verdict(name, options, reviewer):
    game, rng = load_game(name, players=3, **options), np.random.default_rng(0)
    judge, redealt, losses = Judge(source_of(reviewer, game), game), 0, []
    for state in list(played(game, "random", 1))[1:7]:
        other, move = state.view(state.player).sample(rng), state.legal_actions()[-1]
        redealt += other != state
        losses.append((verdict := judge.decision(state, move, 1)).loss)
        assert judge.decision(other, move, 1) == verdict
    assert redealt >= 3
    assert max(losses) > 0


def test_luck_and_losses_at_penk_explain_most_of_the_result():
    game = load_game("penk", players=2)
    gaps = []
    for one in review([as_record(list(played(game, "expert", seed))[-1]) for seed in range(10)]).games:
        first, second = one.players
        skill = second.mean_loss * second.decisions - first.mean_loss * first.decisions
        gaps.append(first.win_share - 0.5 - first.luck - skill)
        assert first.luck == pytest.approx(-second.luck, abs=0.02)
    assert np.abs(gaps).mean() < 0.15


@pytest.mark.parametrize(
    ("games", "truth", "words"),
    [
        (20_000, lambda chance: chance, "are calibrated within 5 points"),
        (2000, lambda chance: 0.25 + chance / 2, "are not calibrated"),
        (20, lambda chance: chance, "too few games"),
    ],
)
def test_it_says_whether_its_chances_came_true(games, truth, words):
    rng, sums = np.random.default_rng(0), CalibrationSums()
    for chance in rng.random(games):
        won = float(rng.random() < truth(chance))
        sums.add(np.tile([chance, 1 - chance], (3, 1)), np.array([won, 1 - won]))
    assert words in sums.result().verdict
    assert sums.result().calibrated == (games == 20_000)


class Roller:
    """A user's reviewer for Pig, without values. It holds only a pot of 20."""

    def __init__(self, scale=1.0):
        self.scale = scale

    def act(self, view):
        return 0

    def analyze(self, views):
        holds = np.repeat(views.positions.records["pot"] >= 20, np.diff(views.offsets))
        return self.scale * (views.legal_actions == holds), None, None


def test_an_outside_game_is_reviewed_by_a_users_agent(pig):
    state = load_game("pig", target=10, rounds=1).new_state()
    for move in ["roll", "die 5", "hold", "roll", "die 2", "hold"]:
        state.apply(move)
    decisions = review(as_record(state), Roller()).games[0].decisions
    assert [one.forced for one in decisions] == [True, False, True, False]
    # Holding 2 against 5 loses for sure. Rolling on reaches 10 with a chance of 0.645.
    assert (decisions[-1].best, decisions[-1].loss) == ("roll", pytest.approx(0.645, abs=0.1))
    with pytest.raises(GamenightError, match="from 0 to 1"):
        review(as_record(state), Roller(100))
    with pytest.raises(GamenightError, match=r"no pretrained policy ships for pig.*name another reviewer"):
        review(as_record(state))


def test_a_review_is_the_same_as_json_in_parts_and_after_pickling(game):
    *_, unfinished, finished = played(game, "greedy", 0)
    result = review([as_record(finished), as_record(unfinished), as_record(game.new_state())])
    assert "".join(result.json_parts()) == json.dumps(result.to_dict())
    assert pickle.loads(pickle.dumps(result)) == result
    assert [one.players[0].win_share is None for one in result.games] == [False, True, True]


def test_spellings_of_one_agent_are_one_but_paths_keep_their_case(game):
    record = as_record(game.new_state())
    names = [(" Expert", "runs/a"), ("expert ", "runs/A"), ("Zo\u00eb", "Zoe\u0308")]
    result = review([replace(record, agents=agents) for agents in names])
    assert {name: one.games for name, one in result.agents.items()} == {
        "expert": 2,
        "runs/a": 1,
        "runs/A": 1,
        "Zo\u00eb": 1,
    }


def test_the_games_of_a_long_review_are_not_held_in_memory(game):
    one = review(as_record(list(played(game, "greedy", 0))[-1])).games[0]
    spool = Spool()
    tracemalloc.start()
    for number in range(1000):
        spool.append(replace(one, number=number))
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 20 * len(pickle.dumps(one))
    assert [kept.number for kept in spool[-2:]] == [998, 999]


@pytest.mark.parametrize(("given", "words"), [([], "no games to review"), (7, "review takes a path")])
def test_what_is_no_record_is_refused(given, words):
    with pytest.raises(GamenightError, match=words):
        review(given)
