import numpy as np
import pytest

from gamenight.agents import load_agent
from gamenight.envs import load_game
from gamenight.training import evaluate
from tests.envs.code_omega.racing import OWN_STRIPS, dealt, dice, puzzle, race, round_of, solution, turned
from tests.envs.code_omega.solver import ASSUMED, black_columns, picture
from tests.scenes import all_tables, label, play, scene

SIDES = pytest.mark.parametrize("side", ["easy", "hard"])


def raced_by(name, state):
    """Seat 0's moves up to its call, while seat 1 marks time."""
    agent, moves = load_agent(name, state.game, seed=0), []
    while moves[-1:] != ["done"]:
        moves.append(state.describe(agent.act(state.view(0))))
        play(state, moves[-1]).apply(0)
    return moves


def starts(**options):
    game = load_game("code_omega", timer=100, **options)
    return [play(game.new_state(), f"board {n}; board 1; code {n % 8 + 1}") for n in range(2, 33)]


def trials(offsets, names, row=0, line=frozenset(range(17))):
    """Every strip that a person would try, by depth-first search, followed by "done" for a whole line."""
    if row == len(offsets):
        yield "done"
    for name in names:
        for how, drawn in (("", picture(ASSUMED[name])), (" turned", picture(ASSUMED[name])[::-1])):
            if longer := line & black_columns(offsets[row], drawn):
                yield f"lay {name} row {row + 1}{how}"
                yield from trials(offsets, [other for other in names if other != name], row + 1, longer)


@SIDES
def test_expert_lays_the_solution_in_the_fewest_ticks(side):
    for state in starts(side=side):
        expected = solution(state, 0)
        assert sorted(raced_by("expert", state)) == sorted([*expected, "done"])


def test_expert_leaves_the_right_strips_where_they_lie():
    state = dealt(side="hard")
    first, second, third, fourth = solution(state, 0)
    race(state, [first, turned(second), fourth], solution(state, 1)[:3])
    assert sorted(raced_by("expert", state)) == sorted([second, third, "done"])


@SIDES
def test_greedy_extends_a_line_row_by_row_and_backs_up_at_a_dead_end(side):
    lengths = []
    for state in starts(side=side):
        expected = list(trials(*puzzle(state, 0)))
        *lays, _ = raced_by("greedy", state)
        assert lays == expected[: len(lays)]
        assert len(lays) <= expected.index("done")
        assert dice(state)[0] == 4
        lengths.append(len(lays))
    assert np.mean(lengths) > 6


@pytest.mark.bounds
@SIDES
@pytest.mark.parametrize("name", ["greedy", "expert"])
def test_both_finish_from_any_layout_and_with_an_owners_strips(name, side):
    rng = np.random.default_rng(0)
    for state in starts(side=side, strips=OWN_STRIPS):
        for _ in range(2 * rng.integers(12)):
            state.apply(rng.integers(18))
        raced_by(name, state)
        assert dice(state)[0] == 4


@pytest.mark.parametrize("name", ["greedy", "expert"])
def test_a_question_mark_goes_on_the_farthest_unfinished_marker(name):
    state = round_of(scene("code_omega", track_length=4, rounds=2), "sun sun sun sun")
    round_of(state, "moon moon star ?")
    assert state.describe(load_agent(name, state.game, seed=0).act(state.view(0))) == "advance moon"


@pytest.mark.parametrize("game", all_tables("code_omega"), ids=label)
def test_expert_beats_greedy_and_greedy_beats_random(game):
    for agent, against, games in (("expert", "greedy", 300), ("greedy", "random", 60)):
        result = evaluate(game, agent, against, games=games, seed=1)
        assert result.ci95[0] > result.fair_share
