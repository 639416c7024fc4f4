"""The games, as states, batches and PettingZoo environments."""

from gamenight.envs import catalog
from gamenight.envs.adapters.aec import make
from gamenight.envs.catalog import register_game
from gamenight.envs.core.batch import BatchEnv, Step
from gamenight.envs.core.errors import GamenightError, IllegalMoveError
from gamenight.envs.core.game import Game, load_game
from gamenight.envs.core.state import State
from gamenight.envs.core.view import View, Views

__all__ = [
    "BatchEnv",
    "Game",
    "GamenightError",
    "IllegalMoveError",
    "State",
    "Step",
    "View",
    "Views",
    "load_game",
    "make",
    "register_game",
]

catalog.register_built_in_games()
