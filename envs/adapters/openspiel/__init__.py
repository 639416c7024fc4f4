"""The games as OpenSpiel's Python games. Importing this registers each, as `games.short_name` spells it."""

from importlib.util import find_spec

from gamenight.envs.core import registry

if not find_spec("pyspiel"):
    raise ModuleNotFoundError('this needs OpenSpiel: pip install "gamenight[openspiel]"', name="pyspiel")

from gamenight.envs.adapters.openspiel.games import register, spiel_game, spiel_state

__all__ = ["spiel_game", "spiel_state"]

for _game_id in registry.registered():
    register(registry.definition(_game_id))
