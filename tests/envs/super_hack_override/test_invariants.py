"""Random games at mixed player counts. GAMENIGHT_INVARIANT_GAMES=1000000 runs the first test in full."""

import os

import numpy as np
import pytest

from gamenight.envs import load_game
from gamenight.envs.core.streams import streams_from
from gamenight.envs.super_hack_override.cards import face_out
from gamenight.envs.super_hack_override.piles import one
from tests.envs.super_hack_override.hack_scenes import NAME, stage
from tests.envs.super_hack_override.invariants import FAULTS, fault_in, random_games

GAMES = int(os.environ.get("GAMENIGHT_INVARIANT_GAMES", 3000))


def fault_in_games(games, redeal_one_in=0, name=NAME, **options):
    tables = [load_game(name, players=players, **options) for players in range(2, 7)]
    positions = np.zeros(4, tables[0].position_dtype)
    raw, setups = positions.view(np.uint8).reshape(4, -1), np.zeros(5, tables[0].setup.dtype)
    setups[:] = [game.setup[0] for game in tables]
    fault, moves = random_games(positions, raw, setups, streams_from([0]), games, redeal_one_in)
    print(f"{games:,} games, {moves:,} moves")
    return FAULTS[fault]


@pytest.mark.parametrize("version", [0, 1])
def test_random_games_keep_the_invariants(version):
    assert fault_in_games(GAMES, name=f"{NAME}-v{version}") is None


def test_so_do_games_that_are_redealt_as_they_go():
    assert fault_in_games(500, redeal_one_in=4) is None


def test_so_do_games_with_other_decks():
    lopsided = np.random.default_rng(0).dirichlet([0.4] * 10, 30)
    for deck in [*24 * np.eye(10, dtype=int), *np.random.default_rng(0).multinomial(24, lopsided)]:
        assert fault_in_games(15, redeal_one_in=10, deck=deck) is None, deck


@pytest.mark.parametrize(
    ("field", "at", "value", "fault"),
    [
        ("table", 0, one(3), "conserved"),
        ("held", 0, 3, "count"),
        ("known", (0, 1), one(9), "false"),
        ("known", (3, 1), one(10), "everybody knows"),
        ("order", 1, face_out(0, 9), "order"),
    ],
)
def test_the_check_finds_a_planted_fault(field, at, value, fault):
    state = stage("2 /", "/", "/")
    assert not fault_in(state.position, state.game.setup)
    state.position[0][field][at] = value
    assert fault in FAULTS[fault_in(state.position, state.game.setup)]
