"""Penk!'s `greedy` and `expert`."""

from collections import Counter
from functools import cache
from itertools import combinations, product

import numpy as np
import pytest

from gamenight.agents import load_agent
from gamenight.agents.baseline import baselines_of
from gamenight.envs import load_game
from gamenight.envs.compiler.jit import kernel
from gamenight.envs.core.streams import streams_from
from gamenight.training import evaluate
from tests.envs.penk.penk_scenes import ROLLS, after, roll
from tests.scenes import play

EXPERT = baselines_of(load_game("penk"))["expert"]
rate = EXPERT.rate
NO_SINGLES = ("mark 1x1 1x2 1x3; mark 2x2 4x2", "mark 1x4 1x5 2x1; mark 2x5 3x3")
NEAR_THE_END = (
    "mark 1x1 1x2 1x3; mark 2x2 4x2; strike 4",
    "mark 1x4 1x5 2x1; strike 5; mark 3x3",
    "mark 5x2",
)


@kernel
def rate_actions(position, setup, actions, worth, tables, stream):
    rate(position[0], setup[0], actions, worth, tables, stream[0])


@cache
def tables_of(game):
    return EXPERT.prepare(game.settings)


def worths(state):
    actions = np.array(state.legal_actions(), np.int32)
    worth = np.zeros(len(actions))
    rate_actions(state.position, state.game.setup, actions, worth, tables_of(state.game), streams_from([0]))
    return dict(zip(actions.tolist(), worth.tolist(), strict=True))


def choice(name, state):
    return state.describe(load_agent(name, state.game, seed=0).act(state.view(state.player)))


def last_roll(state, dice):
    return roll(play(state.clone(), *["die 1"] * 6, "keep none", *["die 1"] * 6, "keep none"), dice)


@cache
def rerolls(count):
    return Counter(tuple(sorted(dice)) for dice in product("12345J", repeat=count))


@pytest.mark.bounds
@pytest.mark.parametrize(
    ("stops", "players"),
    [((), 2), (NO_SINGLES, 2), (NEAR_THE_END, 3)],
    ids=["empty", "no singles", "near the end"],
)
def test_the_experts_expectations_equal_a_brute_force_over_the_dice(stops, players):
    start = after(*stops, players=players)
    rolling = last_roll(start, "")
    stop = {dice: max(worths(roll(rolling.clone(), dice)).values()) for dice in ROLLS}

    @cache
    def keeping(kept, left):
        outcomes = rerolls(6 - len(kept))
        total = sum(ways * holding(tuple(sorted(kept + dice)), left - 1) for dice, ways in outcomes.items())
        return total / outcomes.total()

    @cache
    def holding(dice, left):
        keeps = [kept for size in range(6) for kept in combinations(dice, size)] if left else []
        return max([stop[dice], *(keeping(kept, left) for kept in keeps)])

    for dice in ROLLS[::23]:
        first, second = roll(start.clone(), dice), play(roll(start.clone(), "111111"), "keep none")
        for state, left in ((first, 2), (roll(second, dice), 1)):
            for action, worth in worths(state).items():
                verb, *kept = state.describe(action).removesuffix(" none").split()
                if verb == "keep":
                    assert worth == pytest.approx(keeping(tuple(kept), left), abs=1e-12)


def test_greedy_keeps_the_dice_for_the_most_valuable_cell_within_reach():
    assert choice("greedy", roll(after(), "1 2 4 4 5 J")) == "keep 4 4 J"
    assert choice("greedy", roll(after("mark 5x4; mark 1x1"), "2 2 4 4 4 J")) == "keep 2 2 J"


def test_greedy_marks_the_highest_total():
    assert choice("greedy", last_roll(after(), "2 4 4 4 4 4")) == "mark 1x2 5x4"


def test_greedy_strikes_the_column_with_the_least_left():
    assert choice("greedy", last_roll(after("mark 5x3; mark 1x1"), "JJJJJJ")) == "strike 3"


def test_the_expert_takes_a_third_mark_over_a_higher_total_in_its_last_turn():
    state = after("strike 1; mark 2x1 2x2", "strike 2")
    assert choice("greedy", last_roll(state, "1 3 3 3 3 3")) == "mark 1x1 5x3"
    assert "2x3" in choice("expert", last_roll(state, "1 3 3 3 3 3"))


def test_the_expert_makes_a_penk_that_blocks():
    state = after("mark 1x2 5x2; mark 1x1", "mark 2x2 4x2; mark 1x3")
    assert "3x2" in choice("expert", last_roll(state, "2 2 4 4 4 J"))


@pytest.mark.parametrize(("rival", "ends"), [("mark 1x1", True), ("mark 5x3", False)])
def test_the_expert_ends_the_game_only_when_it_is_ahead(rival, ends):
    state = after("mark 5x1; strike 5", "mark 5x2; mark 1x4 5x4", "mark 1x2; mark 2x4 4x4", rival)
    state = last_roll(state, "1 2 3 4 4 4")
    assert play(state, choice("expert", state)).is_terminal == ends


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize(("agent", "against"), [("greedy", "random"), ("expert", "greedy")])
def test_each_baseline_beats_the_one_below(agent, against, players):
    result = evaluate(load_game("penk", players=players), agent, against, games=240, seed=1)
    assert result.ci95[0] > result.fair_share


@pytest.mark.bounds
@pytest.mark.parametrize("values", [[99] * 5, [99, 1, 1, 1, 1]])
def test_the_expert_stays_ahead_with_other_row_values(values):
    result = evaluate(load_game("penk", players=3, row_values=values), "expert", "greedy", games=150, seed=1)
    assert result.ci95[0] > result.fair_share
