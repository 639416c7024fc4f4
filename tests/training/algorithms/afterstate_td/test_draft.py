"""Playing Pick a Pen's drafts by a value network, against searches of every move in plain Python."""

from itertools import product

import numpy as np
import pytest
import torch
from scipy.special import softmax

from gamenight.agents import load_agent
from gamenight.agents.networks.afterstate.draft_orders import draft_value
from gamenight.agents.networks.afterstate.playing import play_to_chance
from gamenight.agents.networks.decisions import PAYOFF
from gamenight.envs import BatchEnv, GamenightError, load_game
from gamenight.envs.compiler.jit import kernel
from tests.training.algorithms.afterstate_td.test_expectimax import agent_for, torch_values, untrained


@kernel
def value_of_taking(tables, pool, picks, first, rival_noise):
    return draft_value(tables, pool, picks, first, rival_noise)


def minimax(tables, pool, picks, held, noise):
    """What each seat gets, where `held` lists the items in the order in which they went."""
    players = len(tables)
    if len(held) == picks:
        sets = [sum(1 << item for item in held[picker::players]) for picker in range(min(picks, players))]
        return sum(tables[picker, own] for picker, own in enumerate(sets))
    options = np.array([minimax(tables, pool, picks, [*held, one], noise) for one in pool if one not in held])
    picker = len(held) % players
    if picker and noise:
        return softmax(options[:, picker] / noise) @ options
    return options[options[:, picker].argmax()]


@pytest.mark.bounds
@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("noise", [0.0, 0.7])
def test_every_picker_takes_what_is_best_for_it_and_only_rivals_are_noisy(players, noise):
    rng = np.random.default_rng(players)
    for pool, picks in product(([0, 1, 2, 3, 4], [0, 2, 3, 4], [1, 4]), (2, 3, 4, 5)):
        tables, bits = rng.normal(size=(players, 32, players)), sum(1 << item for item in pool)
        for first in pool if picks <= len(pool) else ():
            expected = minimax(tables, pool, picks, [first], noise)[0]
            assert value_of_taking(tables, bits, picks, first, noise) == pytest.approx(expected)


def test_it_does_not_count_on_an_item_that_a_rival_may_as_well_take():
    """Of three items, the rival likes 1 a little more than 2. The mover needs 2 to go with 0."""
    tables = np.zeros((2, 8, 2))
    tables[0, [0b101, 0b011], 0] = 10, -10
    tables[1, [0b010, 0b100], 1] = 0.001, 0
    assert value_of_taking(tables, 0b111, 3, 0, 0.0) == 10
    assert value_of_taking(tables, 0b111, 3, 0, 0.1) == pytest.approx(0, abs=0.1)


def with_config(checkpoint, **keys):
    config = checkpoint.description.config | keys
    return checkpoint._replace(description=checkpoint.description.model_copy(update={"config": config}))


def test_a_checkpoints_config_says_how_it_plans():
    game, (_, checkpoint) = load_game("pick_a_pen", players=3), untrained("pick_a_pen")
    view = next(states_after(game, 15, 1)).view(0).batched

    def scores(**keys):
        return tuple(agent_for(game, with_config(checkpoint, **keys)).appraise(view)[0])

    assert scores() == scores(breadth=16, rival_noise=0)
    assert len({scores(), scores(breadth=0), scores(rival_noise=0.1)}) == 3


@pytest.mark.parametrize(
    ("key", "value"),
    [*product(["breadth"], (-1, 257, 2.5, "wide")), *product(["rival_noise"], (-0.1, "some", float("nan")))],
)
def test_a_checkpoint_with_a_plan_that_cannot_be_is_refused(key, value):
    _, checkpoint = untrained("pick_a_pen")
    with pytest.raises(GamenightError, match=f"mine is damaged: .*{key}"):
        agent_for(load_game("pick_a_pen"), with_config(checkpoint, **{key: value}))


def after(state, action):
    (state := state.clone()).apply(action)
    return state


def states_after(game, picks, count, seed=0):
    """Of random play, once so many pens have been taken."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        state = game.new_state()
        while (
            state.is_chance or state.position["scorable"] or state.position["sheets"]["filled"].sum() < picks
        ):
            state.apply(rng.choice(state.legal_actions() or [one for one, _ in state.chance_outcomes()]))
        yield state


@pytest.mark.bounds
@pytest.mark.parametrize("level", [1, 2, pytest.param(3, marks=pytest.mark.slow)])
def test_a_drafts_last_pick_is_valued_as_in_torch_and_finished_in_the_best_way(level):
    network, checkpoint = untrained("pick_a_pen", level=level)
    choices = 0
    for players, picks in ((2, 9), (3, 24), (4, 44)):
        game = load_game("pick_a_pen", level=level, players=players)
        state = next(states_after(game, picks, 1))
        scores, _ = agent_for(game, checkpoint).appraise(state.view(state.player).batched)
        for action, score in zip(state.legal_actions(), scores, strict=True):
            taken = after(state, action)
            ends = [after(taken, choice) for choice in taken.legal_actions()] or [taken]
            values = [torch_values(network, end, state.player)[:, 0] @ [1, 0.5] for end in ends]
            assert score / 50 == pytest.approx(max(values), abs=1e-4)
            choices += len(ends) > 1
        assert scores.std() > 0.1
    assert (choices > 0) == (level == 2)


def best_margin(state, seat):
    if state.is_terminal:
        return state.scores()[seat] - state.scores()[1 - seat]
    margins = [best_margin(after(state, action), seat) for action in state.legal_actions()]
    return max(margins) if state.player == seat else min(margins)


def test_where_only_points_count_a_draft_of_four_picks_is_exact():
    """With tiny weights, which only break ties, a sheet is worth its points."""
    _, checkpoint = untrained("pick_a_pen", rows=3, columns=5)
    checkpoint = checkpoint._replace(
        weights={name: 0.1 * array for name, array in checkpoint.weights.items()}
    )
    game = load_game("pick_a_pen", rows=3, columns=5)
    value = agent_for(game, checkpoint).network
    value.model = value.model._replace(margin_weight=1000.0)
    missed = {0: 0, 16: 0}
    for state in states_after(game, 26, 40):
        exact = [best_margin(after(state, action), 0) for action in state.legal_actions()]
        for breadth in missed:
            scores, _ = value.with_breadth(breadth).rate_all(state.view(0).batched)
            missed[breadth] += exact[scores.argmax()] < max(exact)
    assert missed[16] == 0 < missed[0]


def test_values_at_the_next_roll_are_counted_from_the_seat_asked_for():
    network, checkpoint = untrained("pick_a_pen")
    games = [load_game("pick_a_pen", players=players) for players in (2, 3, 4)]
    batch = BatchEnv(games, 6, 0)
    batch.reset()
    for _ in range(7):
        batch.step(batch.sample_actions())
    ends, seats = batch.views().positions.take(np.arange(6)), np.array([0, 0, 0, 1, 2, 3])
    values = play_to_chance(agent_for(games[0], checkpoint).network, games, ends, seats)
    assert not ends.records["pens"].any()
    movers = 9 % ends.players
    with torch.no_grad():
        shares = network(ends, movers)[0].exp().numpy()
    for row, players in enumerate(ends.players):
        expected = np.roll(shares[row, :players], movers[row] - seats[row])
        np.testing.assert_allclose(
            values[row, PAYOFF, :players], (players * expected - 1) / (players - 1), atol=1e-4
        )


def test_the_champions_chances_depend_on_the_pens_and_on_the_other_sheet():
    game = load_game("pick_a_pen")
    agent = load_agent("pretrained", game)

    def chance(*moves):
        state = game.new_state()
        for move in moves:
            state.apply(move)
        return agent.analyze(state.view(0)).values[0]

    def roll(*numbers):
        colours = ("red", "orange", "green", "blue", "purple")
        return [f"pen {colour} {number}" for colour, number in zip(colours, numbers, strict=True)]

    assert chance(*roll(6, 1, 1, 1, 1)) > chance(*roll(6, 6, 1, 1, 1)) + 0.03
    begun = (*roll(6, 5, 5, 2, 1), "take red r1c1")
    ends = ("take blue r2c2",)
    apart, clashing = (
        chance(*begun, "take orange r1c1", *ends, f"take green {cell}") for cell in ("r2c2", "r1c2")
    )
    assert clashing > apart + 0.1
