"""The tree: a node for each position as the searcher sees it and the actions on offer, found by a hash."""

from typing import Any

import numpy as np

from gamenight.envs.compiler.jit import compiled
from gamenight.envs.core.fields import Field, Record, field
from gamenight.envs.core.streams import Stream
from gamenight.envs.support.arrays import Flags, Floats, Ints, Records

_MAX_SEATS = 64  # the rules give the winners as bits
MAX_DEPTH = 48
LEAF = -1  # in place of an edge
_MIXER = np.uint64(0x9FB21C651E98DF25)


class Edge(Record):
    action: int = field(np.int32)
    tries: int = field(np.int32)
    prior: float = field(np.float64)  # a logit at the root, and a probability below it
    total: float = field(np.float64)  # of the values that it brought its mover


class Node(Record):
    key: np.uint64 = field(np.uint64)  # 0 in a free slot
    visits: int = field(np.int32)
    first: int = field(np.int32)  # of its edges
    count: int = field(np.int32)  # 0 until it is expanded
    total: float = field(np.float64)


def _for_each_move(kind: Any) -> Any:
    return Field(kind, ("moves",))


class Search(Record):
    """One decision's search. The root's edges come first, and its candidates first among them."""

    seed: np.uint64 = field(np.uint64)
    seat: int = field(np.int64)
    curiosity: float = field(np.float64)  # PUCT's constant
    unit: float = field(np.float64)  # the points of lead that are worth as much as a win
    trust: float = field(np.float64)  # in the values, beside the prior
    edges: int = field(np.int64)  # in use
    # See `halving`.
    left: int = field(np.int64)  # simulations
    candidates: int = field(np.int64)
    cursor: int = field(np.int64)  # the candidate to try next
    world: int = field(np.int64)  # how many every candidate has been tried in
    round_ends: int = field(np.int64)  # at this world
    # The simulation under way: its nodes below the root, the edge taken from each, and their movers.
    depth: int = field(np.int64)
    nodes: Ints = field(np.int32, MAX_DEPTH)
    taken: Ints = field(np.int32, MAX_DEPTH)
    movers: Ints = field(np.int8, MAX_DEPTH)
    # Its random numbers; see `stepping`.
    chance: Stream = field(Stream)
    origin: np.uint64 = field(np.uint64)
    moment: int = field(np.int64)
    drawn_for: int = field(np.int64)
    passes: Flags = _for_each_move(np.bool_)
    # Room to work in.
    offered: int = field(np.int64)  # how many `actions` the leaf has
    values: Floats = field(np.float64, _MAX_SEATS)
    logits: Floats = _for_each_move(np.float64)
    actions: Ints = _for_each_move(np.int32)
    weights: Ints = _for_each_move(np.int32)


@compiled
def mixed(bits: np.uint64) -> np.uint64:
    bits *= _MIXER
    return bits ^ (bits >> np.uint64(29))


@compiled
def find(search: Search, nodes: Records, words: Ints) -> int:
    """The node of the position whose bytes are `words`, added if it is new. Some slot is always free."""
    key = np.uint64(1)
    for index in range(len(words)):
        key = mixed(key ^ words[index])
    for index in range(search.offered):
        key = mixed(key ^ np.uint64(search.actions[index]))
    key = mixed(key) | np.uint64(1)
    slot = int(np.int64(key >> np.uint64(32))) * len(nodes) >> 32
    while nodes[slot].key and nodes[slot].key != key:
        slot = slot + 1 if slot + 1 < len(nodes) else 0
    nodes[slot].key = key
    return slot


@compiled
def add_edges(search: Search, edges: Records, count: int, width: int) -> None:
    """Adds the `width` likeliest of `count` actions in the search's room, in order, using up their logits."""
    for _ in range(width):
        best = 0
        for index in range(count):
            if search.logits[index] > search.logits[best]:
                best = index
        edge = edges[search.edges]
        edge.action, edge.prior, edge.tries, edge.total = search.actions[best], search.logits[best], 0, 0.0
        search.logits[best] = -np.inf
        search.edges += 1


@compiled
def expand(search: Search, node: Node, edges: Records, count: int, width: int) -> None:
    """Gives a node its edges as `add_edges` does, unless the tree is full."""
    if search.edges + width > len(edges):
        return
    node.first, node.count = search.edges, width
    add_edges(search, edges, count, width)
    likeliest, total = edges[node.first].prior, 0.0
    for index in range(node.first, search.edges):
        edges[index].prior = np.exp(edges[index].prior - likeliest)
        total += edges[index].prior
    for index in range(node.first, search.edges):
        edges[index].prior /= total


@compiled
def select(search: Search, node: Node, edges: Records) -> int:
    """PUCT. An untried action counts as an average one, so a node widens as its visits grow."""
    average, urge = node.total / max(1, node.visits), search.curiosity * np.sqrt(node.visits)
    best, chosen = -np.inf, int(node.first)
    for index in range(node.first, node.first + node.count):
        edge = edges[index]
        promise = (edge.total + average + urge * edge.prior) / (edge.tries + 1)
        if promise > best:
            best, chosen = promise, index
        if not edge.tries:
            break  # the rest are untried too, and less likely
    return chosen


@compiled
def back_up(search: Search, nodes: Records, edges: Records) -> None:
    """Credits each step below the root with the value for its own mover."""
    for step in range(search.depth):
        node, value = nodes[search.nodes[step]], search.values[search.movers[step]]
        node.visits += 1
        node.total += value
        if search.taken[step] != LEAF:
            edges[search.taken[step]].tries += 1
            edges[search.taken[step]].total += value
