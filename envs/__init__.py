"""The games, as states, batches and PettingZoo environments."""

from gamenight.envs import catalog
from gamenight.envs.adapters.aec import make
from gamenight.envs.adapters.parallel import parallel_env
from gamenight.envs.adapters.text import text_observation
from gamenight.envs.catalog import register_game
from gamenight.envs.core.batch import BatchEnv, Step
from gamenight.envs.core.game import Game, load_game
from gamenight.envs.core.records import GameRecord, read_records, write_records
from gamenight.envs.core.state import State
from gamenight.envs.core.view import View, Views
from gamenight.envs.support.errors import GamenightError, IllegalMoveError

__all__ = [
    "BatchEnv",
    "Game",
    "GameRecord",
    "GamenightError",
    "IllegalMoveError",
    "State",
    "Step",
    "View",
    "Views",
    "load_game",
    "make",
    "parallel_env",
    "read_records",
    "register_game",
    "text_observation",
    "write_records",
]

catalog.register_built_in_games()
