"""A tree of turns. A node is the exact expectation over one turn's rolls, and an edge is one of its stops."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gamenight.agents.networks.afterstate.expectimax import TurnCache
from gamenight.agents.networks.afterstate.layers import Model
from gamenight.agents.networks.afterstate.values import stop_valuer, utility
from gamenight.envs import Game
from gamenight.envs.compiler.jit import compiled
from gamenight.envs.core.definition import Facts, Rules, Turn
from gamenight.envs.core.moves import moves_of, zero
from gamenight.envs.core.seats import seat_after
from gamenight.envs.core.streams import STREAM
from gamenight.envs.support.arrays import Ints, Records

ROOT = 0
MOST_EDGES = 2**19
_DOUBT = 0.12  # of payoff, in a turn with one stop
_NORM = 1.5  # for adding up doubts: 2 if the errors were independent, and 1 if they were all the same

_NODE = np.dtype(
    [
        ("first", np.int64),  # of its edges
        ("end", np.int64),
        ("edge", np.int64),  # the one that leads to it
        ("is_stale", np.bool_),
    ],
    align=True,
)


def _edge_dtype(seats: int) -> np.dtype[Any]:
    return np.dtype(
        [
            ("node", np.int32),
            ("action", np.int32),
            ("twin", np.int32),  # the node's first edge of the very same values, which stands for this one
            ("is_leaf", np.bool_),  # and can be expanded, unlike a later twin or the end of the game
            ("values", np.float64, (seats,)),  # each seat's utility
            ("doubt", np.float64),  # the typical error of those
            ("weight", np.float64),  # its part in the node's values, or in the root's choice
            ("reach", np.float64),  # the product of the weights from the root
        ],
        align=True,
    )


class Tree(NamedTuple):
    """A child comes after its parent, and a node's edges lie side by side."""

    nodes: Records
    positions: Records  # of each node, and a spare one
    edges: Records
    # The rest is room to work in.
    turn: TurnCache
    listed: Ints
    outcome_weights: Ints
    streams: Records

    @classmethod
    def empty(cls, game: Game, simulations: int) -> "Tree":
        edges = game.num_actions + min(MOST_EDGES, simulations * game.num_actions)
        return cls(
            np.empty(1 + simulations, _NODE),
            np.empty(2 + simulations, game.position_dtype),
            np.empty(edges, _edge_dtype(max(game.player_counts))),
            TurnCache.empty(game, 1),
            np.empty(game.num_actions, np.int32),
            np.empty(game.definition.num_outcomes, np.int32),
            np.zeros(1, STREAM),
        )


@compiled
def _doubt_of(stops: int) -> float:
    """A guess at the network's error. It is greatest late in a game, where a turn has few stops."""
    return float(_DOUBT / np.sqrt(stops))


@compiled
def edges_of(tree: Tree, node: int) -> Records:
    return tree.edges[tree.nodes[node].first : tree.nodes[node].end]


@compiled
def has_room(tree: Tree, size: int) -> bool:
    """For another node, in a tree of so many."""
    return bool(size < len(tree.nodes) and tree.nodes[size - 1].end + len(tree.listed) <= len(tree.edges))


@compiled
def set_up_turn(tree: Tree, node: int) -> None:
    """Readies the tree's `turn` for a `Turn.back_up` of that node."""
    mover = tree.positions[node].player
    for edge in edges_of(tree, node):
        tree.turn.action_values[0, edge.action] = tree.edges[edge.twin].values[mover]
    zero(tree.turn.probs[0])


@compiled
def _find_twins(edges: Records, first: int, players: int) -> None:
    distinct, keys = np.empty(len(edges), np.int64), np.empty(len(edges))
    count = 0
    for index, edge in enumerate(edges):
        key = 0.0
        for seat in range(players):
            key = np.pi * key + edge.values[seat]
        distinct[count], keys[count] = index, key
        found = 0
        while found < count and keys[found] != key:
            found += 1
        edge.twin = first + distinct[found]
        count += found == count


class Growing(NamedTuple):
    # plant(tree, position, setup, legal_actions, model): makes a root, whose turn may be under way.
    # It returns whether the mover may still reroll.
    plant: Callable[[Tree, Any, Any, Ints, Model], bool]
    # expand(tree, leaf, node, setup, model): the turn after that edge becomes the first unused node.
    expand: Callable[[Tree, int, int, Any, Model], None]
    # refresh(tree, size, setup): backs the new nodes up, as far as the root's edges.
    refresh: Callable[[Tree, int, Any], None]


@cache
def growing(rules: Rules, turn: Turn, facts: Facts) -> Growing:
    list_stops, back_up, _ = turn
    apply_action, settle = rules.apply_action, moves_of(rules).settle
    value_stops = stop_valuer(rules, facts, True)

    @compiled
    def follow(tree: Tree, edge: Any, setup: Any, slot: int) -> bool:
        """Whether the game goes on. Any dice will do, since a turn is valued as before its first roll."""
        tree.positions[slot] = tree.positions[edge.node]
        apply_action(tree.positions[slot], setup, edge.action)
        tree.streams[0].counter = 0
        settle(tree.positions[slot], setup, tree.streams[0], tree.outcome_weights)
        return bool(tree.positions[slot].player >= 0)

    @compiled
    def add_edges(tree: Tree, node: int, setup: Any, stops: Ints, doubt: float, model: Model) -> None:
        position, now, players = tree.positions[node], tree.turn, int(np.int64(setup.players))
        value_stops(position, setup, stops, model, now.values[0], now.action_values[0], now.is_stop[0])
        first = 0 if node == ROOT else tree.nodes[node - 1].end
        tree.nodes[node].first = first
        tree.nodes[node].end = first + len(stops)
        tree.nodes[node].is_stale = True
        edges = edges_of(tree, node)
        for index, edge in enumerate(edges):
            edge.node = node
            edge.action = stops[index]
            for place in range(players):
                seat = seat_after(position.player, place, players)
                edge.values[seat] = utility(model, now.values[0, edge.action], place)
        _find_twins(edges, first, players)
        for index, edge in enumerate(edges):
            edge.is_leaf = edge.twin == first + index and follow(tree, edge, setup, len(tree.nodes))
            edge.doubt = doubt * edge.is_leaf

    @compiled
    def plant(tree: Tree, position: Any, setup: Any, legal_actions: Ints, model: Model) -> bool:
        tree.positions[ROOT] = position
        stops = tree.listed[: list_stops(position, setup, tree.listed)]
        may_reroll = False
        for action in legal_actions:
            may_reroll = may_reroll or action not in stops
        doubt = _doubt_of(len(stops))
        add_edges(tree, ROOT, setup, stops if may_reroll else legal_actions, doubt, model)
        return may_reroll

    @compiled
    def expand(tree: Tree, leaf: int, node: int, setup: Any, model: Model) -> None:
        follow(tree, tree.edges[leaf], setup, node)
        tree.edges[leaf].is_leaf = False
        tree.nodes[node].edge = leaf
        stops = tree.listed[: list_stops(tree.positions[node], setup, tree.listed)]
        add_edges(tree, node, setup, stops, _doubt_of(len(stops)), model)

    @compiled
    def weigh(tree: Tree, node: int, setup: Any) -> None:
        set_up_turn(tree, node)
        back_up(tree.positions[node], setup, tree.turn.action_values[0], tree.turn.probs[0], True)
        for edge in edges_of(tree, node):
            edge.weight = 0
            tree.edges[edge.twin].weight += tree.turn.probs[0, edge.action]

    @compiled
    def refresh(tree: Tree, size: int, setup: Any) -> None:
        for node in range(size - 1, ROOT, -1):
            if not tree.nodes[node].is_stale:
                continue
            weigh(tree, node, setup)
            above, doubts = tree.edges[tree.nodes[node].edge], 0.0
            zero(above.values)
            for edge in edges_of(tree, node):
                if edge.weight:
                    doubts += (edge.weight * edge.doubt) ** _NORM
                    for seat in range(setup.players):
                        above.values[seat] += edge.weight * edge.values[seat]
            above.doubt = doubts ** (1 / _NORM)
            tree.nodes[node].is_stale = False
            tree.nodes[above.node].is_stale = True

    return Growing(plant, expand, refresh)
