from dataclasses import replace

import gymnasium
import pytest

from gamenight.envs import GamenightError, load_game, register_game
from gamenight.envs.penk import GAME
from tests.scenes import GAMES


@pytest.mark.parametrize("name", GAMES)
def test_a_gymnasium_id_has_the_version_of_the_rules(name):
    game_id = f"{name}-v{load_game(name).version}"
    assert gymnasium.spec(f"gamenight/{game_id}").kwargs == {"game": game_id}


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ("penk", "takes a GameDefinition"),
        (GAME, "penk is a built-in game"),
        (replace(GAME, name="My Game"), "a-z, 0-9 and _"),
        (replace(GAME, name="mine", version=-1), "version must be a whole number"),
    ],
)
def test_a_bad_registration_is_refused_and_leaves_nothing_behind(definition, message):
    before = set(gymnasium.registry)
    with pytest.raises(GamenightError, match=message):
        register_game(definition)
    assert set(gymnasium.registry) == before
    with pytest.raises(GamenightError, match="unknown game"):
        load_game("mine")
