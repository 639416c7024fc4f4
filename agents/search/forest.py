"""The memory of some searches that run side by side."""

import numpy as np

from gamenight.agents.search.tree import Edge, Node, Search
from gamenight.envs import Game
from gamenight.envs.core.fields import dtype_of
from gamenight.envs.support.arrays import Ints

EDGES_A_SIMULATION = 12
_FEWEST_MOVES = 1024  # so that a game's variants share one record, and one compiled kernel
_NODE, _EDGE = dtype_of(Node), dtype_of(Edge)


class Forest:
    """A simulation adds at most one node, so each table of nodes stays at least half free."""

    def __init__(self, game: Game, simulations: int, trees: int = 1) -> None:
        most = max(game.num_actions, game.definition.num_outcomes, _FEWEST_MOVES)
        self.searches = np.zeros(trees, dtype_of(Search, {"moves": 1 << (most - 1).bit_length()}))
        self.nodes = np.zeros((trees, 2 * simulations + 2), _NODE)
        self.edges = np.zeros((trees, EDGES_A_SIMULATION * simulations + game.num_actions), _EDGE)
        self._simulations = simulations
        # Two positions, and the second again as whole words to hash.
        size = game.position_dtype.itemsize
        padding = -size % 8
        memory = np.zeros(2 * (size + padding), np.uint8)
        self.work = memory[padding : padding + 2 * size].view(game.position_dtype)
        self.spare_words: Ints = memory[padding + size :].view(np.uint64)

    def replant(self, seeds: Ints | int, unit: float, trust: float = 0.0, curiosity: float = 0.0) -> None:
        """Begins new searches, of which nothing depends on the last."""
        for records in (self.searches, self.nodes):
            records.view(np.uint8).fill(0)
        settings = {
            "seed": seeds,
            "left": self._simulations,
            "unit": unit,
            "trust": trust,
            "curiosity": curiosity,
        }
        for name, value in settings.items():
            self.searches[name] = value

    def chosen(self) -> Ints:
        return self.edges["action"][:, 0]
