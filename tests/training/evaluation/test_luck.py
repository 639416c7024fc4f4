from functools import cache

import numpy as np
import pytest

from gamenight.agents import Analysis, load_agent
from gamenight.agents.dispatch import Player
from gamenight.agents.luck import luck_by
from gamenight.envs import GamenightError, load_game
from gamenight.envs.core.transcripts import transcript_of
from gamenight.training import evaluate, tournament
from tests.training.evaluation.own_agents import Quick


class Holder:
    """At Pig it holds as soon as it may. `Quick` never does."""

    def act(self, view):
        return view.legal_actions[-1]

    def act_batch(self, views):
        return views.legal_actions[views.offsets[1:] - 1]


class Valuer(Quick):
    def __init__(self, share_of):
        self.share_of = share_of

    def analyze(self, views):
        records = views.positions.records
        points = records["banked"][:, :2] + np.eye(2)[records["turn"]] * records["pot"][:, None]
        share = self.share_of(points[:, 0] - points[:, 1])
        return Analysis(np.ones(len(views.legal_actions)), None, np.column_stack([share, 1 - share]))


VALUERS = {
    "sensible": Valuer(lambda lead: 0.5 + lead / 25),
    "backwards": Valuer(lambda lead: 0.5 - lead / 10),
    "wild": Valuer(lambda lead: 0.9 + 3 * np.sin(lead**2)),
}


def small_pig():
    return load_game("pig", target=10, rounds=2)


def exact_share(game):
    """Of `Holder` against `Quick`, over every roll of the die."""

    @cache
    def share(state, seat):
        if state.is_terminal:
            return (state.payoffs()[seat] + 1) / 2
        moves = state.chance_outcomes() or [(state.legal_actions()[-(state.player == seat)], 1)]
        total = 0
        for move, probability in moves:
            after = state.clone()
            after.apply(move)
            total += probability * share(after, seat)
        return total

    return (share(game.new_state(), 0) + share(game.new_state(), 1)) / 2


@pytest.mark.parametrize("name", VALUERS)
def test_the_adjusted_share_is_unbiased_whatever_the_values(pig, name):
    result = evaluate(small_pig(), Holder(), Quick(), 60_000, adjust_luck=True, reviewer=VALUERS[name])
    low, high = result.adjusted_ci95
    assert high - low < 0.01
    assert result.adjusted_share == pytest.approx(exact_share(small_pig()), abs=0.75 * (high - low))
    assert high - low <= 1.01 * (result.ci95[1] - result.ci95[0])


@pytest.mark.slow
@pytest.mark.parametrize(("name", "games"), [("sensible", 20), ("sensible", 200), ("wild", 200)])
def test_its_intervals_cover_the_truth(pig, name, games):
    game = small_pig()
    truth = exact_share(game)
    results = [
        evaluate(game, Holder(), Quick(), games, seed, adjust_luck=True, reviewer=VALUERS[name])
        for seed in range(300)
    ]
    assert np.mean([one.adjusted_ci95[0] <= truth <= one.adjusted_ci95[1] for one in results]) >= 0.93
    shares = [one.adjusted_share for one in results]
    assert np.mean(shares) == pytest.approx(truth, abs=3 * np.std(shares) / np.sqrt(300))


def test_each_die_of_penk_has_no_luck_on_average():
    game, rng = load_game("penk", players=3), np.random.default_rng(0)
    luck, state, spreads = luck_by(Player("", load_agent("pretrained", game)), game), game.new_state(), []
    for _ in range(60):
        if outcomes := state.chance_outcomes():
            after = [luck(transcript_of(game, [*state.move_ids, move]), None)[-2] for move, _ in outcomes]
            assert np.dot([probability for _, probability in outcomes], after) == pytest.approx(
                [0] * 3, abs=1e-9
            )
            spreads.append(np.ptp(after))
        state.apply(rng.choice(state.legal_actions() or [move for move, _ in outcomes]))
    assert np.median(spreads) > 0.001


@pytest.mark.slow
@pytest.mark.parametrize(("name", "factor"), [("penk", 10), ("pick_a_pen", 2.5)])
def test_the_champions_values_narrow_the_interval_and_leave_the_plain_share_alone(name, factor):
    match = (load_game(name, players=2), "pretrained", "expert", 400)
    plain, result = evaluate(*match), evaluate(*match, adjust_luck=True)
    assert (result.win_share, result.ci95, result.reviewer) == (plain.win_share, plain.ci95, "pretrained")
    assert (np.ptp(result.ci95) / np.ptp(result.adjusted_ci95)) ** 2 > factor
    assert plain.adjusted_share is None


def test_a_game_without_a_champion_falls_back_on_its_scores():
    result = evaluate(load_game("pick_a_pen", players=2, rows=3), "greedy", "expert", 200, adjust_luck=True)
    assert result.reviewer == "expert"
    assert result.ci95[0] < result.adjusted_share < result.ci95[1]


def test_ratings_at_penk_are_surer_without_luck():
    games = (load_game("penk", players=2), ["expert"], 200)
    plain, adjusted = (
        tournament(*games, anchor="greedy", adjust_luck=flag, workers=1) for flag in (False, True)
    )
    assert adjusted.win_matrix == plain.win_matrix
    assert np.ptp(adjusted.ratings[0].ci95) < 0.7 * np.ptp(plain.ratings[0].ci95)


@pytest.mark.parametrize(
    ("reviewer", "words"),
    [
        (Quick(), "no method analyze"),
        (Valuer(lambda lead: lead * np.nan), "the values of Valuer"),
        (Valuer(lambda lead: lead[:1]), "must give values of the shape"),
        (Valuer(lambda lead: 1 / 0), "Valuer.analyze raised ZeroDivisionError"),
    ],
)
def test_a_reviewer_that_cannot_serve_is_named(pig, reviewer, words):
    with pytest.raises(GamenightError, match=words):
        evaluate(small_pig(), "random", "random", 20, adjust_luck=True, reviewer=reviewer)
