"""Forward passes without torch, and the table from a checkpoint's `network` name to the one that plays it."""

from collections.abc import Callable

from gamenight.agents.checkpoint import Checkpoint
from gamenight.agents.networks import ntuple, scorer
from gamenight.agents.networks.afterstate import layers
from gamenight.agents.networks.afterstate.drafting import Drafting, breadth_of
from gamenight.agents.networks.afterstate.expectimax import Expectimax
from gamenight.agents.networks.afterstate.turn_search import TurnSearch
from gamenight.agents.networks.decisions import Network, OwnEncoder
from gamenight.agents.networks.patterns import patterns_of
from gamenight.envs import Game, GamenightError

# Of the name to use in errors, the game, the checkpoint, and the user's encoder or a built-in one's name.
Loader = Callable[[str, Game, Checkpoint, OwnEncoder | str], Network]


def _load_lookahead(name: str, game: Game, checkpoint: Checkpoint, encoder: OwnEncoder | str) -> Network:
    config = checkpoint.description.config
    if game.definition.turn and config.get("simulations"):
        return TurnSearch(name, game, checkpoint.weights, config)
    kind = Drafting if game.definition.draft else Expectimax
    return kind(name, game, checkpoint.weights, config, breadth_of(name, config))


NETWORKS: dict[str, Loader] = {
    **dict.fromkeys(scorer.NAMES, scorer.load),
    **dict.fromkeys(layers.NAMES, _load_lookahead),
}


def stored_network(name: str, game: Game, checkpoint: Checkpoint, encoder: OwnEncoder | str) -> Network:
    """Each set of patterns that the game has registered is a network too."""
    loaders = dict.fromkeys(patterns_of(game), ntuple.load) | NETWORKS
    stored = checkpoint.description.network
    if stored not in loaders:
        raise GamenightError(f"{name} needs the network {stored}: upgrade gamenight")
    return loaders[stored](name, game, checkpoint, encoder)
