"""A game outside the package gets the default learner's afterstates by listing facts."""

from dataclasses import replace

import pytest

from gamenight.envs import kit, load_game, register_game
from gamenight.envs.contract import CHECKS
from gamenight.training import evaluate, train
from tests.training.tiny import TINY

pytestmark = pytest.mark.usefixtures("pig")


@kit.compiled
def describe(position, setup, facts, amounts):
    for seat in range(setup.players):
        facts[seat, 0] = position.banked[seat]
        facts[seat, 1] = 20 + (position.banked[seat] + position.pot + 1) * (seat == position.turn)
        facts[seat, 2] = 41 + (position.player == kit.CHANCE)


def test_it_learns_from_the_rolls_that_end_a_game():
    """In a race to 20, `greedy` never holds, which is nearly best. A roll is the only way to win."""
    register_game(replace(load_game("pig").definition, version=1, facts=kit.Facts(0, 43, 3, describe)))
    game = load_game("pig", players=2, target=20)
    CHECKS["facts_are_in_range_and_alike_by_either_route"](game)
    run = train(game, TINY, steps=12_000, seed=1)
    assert run.agent.checkpoint.description.network == "afterstate-scorer-v0"
    assert evaluate(game, run.agent, "greedy", 1000).win_share > 0.46
