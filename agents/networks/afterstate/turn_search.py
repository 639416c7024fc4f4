"""Best-first expectimax over the turns ahead, which goes on only while it may well change the choice."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np

from gamenight.agents.networks.afterstate.expectimax import SHARPNESS, Expectimax
from gamenight.agents.networks.afterstate.layers import Model
from gamenight.agents.networks.afterstate.turn_tree import (
    ROOT,
    Tree,
    edges_of,
    growing,
    has_room,
    set_up_turn,
)
from gamenight.envs import Game, GamenightError, Views
from gamenight.envs.compiler.jit import compiled, kernel
from gamenight.envs.compiler.threads import in_slices, usable_cores
from gamenight.envs.core.definition import Facts, Rules, Turn
from gamenight.envs.core.positions import Positions
from gamenight.envs.core.seats import seat_after
from gamenight.envs.support.arrays import Floats, Ints, Records, Tensors

MAX_SIMULATIONS = 100_000
_PRICE = 1e-3  # in payoff, of a whole budget. A search ends when there is less to gain than it has spent.
_OVERHEAD = 4  # what beginning a search costs, in simulations
_LEAST_PRIORITY = 0.1  # of the leaves that are expanded together, as a share of the highest
_TIE = 1e-9
_VIEWS_AT_ONCE = 512  # bounds the wait after Ctrl-C
_SMALLEST_SLICE = 4


class TurnSearch(Expectimax):
    """The policy of a checkpoint that has `simulations` of its own."""

    def __init__(self, name: str, game: Game, weights: Tensors, config: Mapping[str, Any]) -> None:
        super().__init__(name, game, weights, config)
        self.simulations = config["simulations"]
        if type(self.simulations) is not int or not 0 < self.simulations <= MAX_SIMULATIONS:
            raise GamenightError(
                f"{name} is damaged: its simulations are not a whole number from 0 to {MAX_SIMULATIONS:,}"
            )

    def __call__(self, views: Views) -> tuple[Floats, Floats]:
        """The values are the network's own."""
        scores, _ = search_turns(self, views, self.simulations, usable_cores())
        return scores, super().__call__(views)[1]

    def payoffs(self, views: Views) -> tuple[Floats, Floats]:
        scores, payoffs = search_turns(self.for_winning(), views, self.simulations, usable_cores())
        return scores / SHARPNESS, payoffs


def search_turns(value: Expectimax, views: Views, simulations: int, threads: int) -> tuple[Floats, Floats]:
    """A score for each legal action, and utilities by [view, seat from the mover].

    A simulation is the exact expectation over one later turn. Each view gets at most so many.
    """
    game, definition = value.game, value.game.definition
    search = _search_kernel(definition.rules, definition.turn, value.facts)
    scores = np.zeros(len(views.legal_actions), np.float32)
    utilities = np.zeros((len(views), max(game.player_counts)), np.float32)
    given = (views.positions, views.legal_actions, views.offsets, value.model, _PRICE / simulations)

    def search_slice(rows: Ints) -> None:
        search(rows, *given, Tree.empty(game, simulations), scores, utilities)

    for rows in np.array_split(np.arange(len(views)), 1 + len(views) // _VIEWS_AT_ONCE):
        in_slices(search_slice, rows, threads, _SMALLEST_SLICE)
    return scores, utilities


@compiled
def _expected_gain(gap: float, doubt: float) -> float:
    """From learning the true value of a move that seems so much worse than the best.

    It falls only as the gap's cube, because a network's errors have heavy tails.
    """
    return 0.35 * doubt / (1 + gap / (2 * doubt)) ** 3


@compiled
def _greatest_doubt(edges: Records) -> float:
    doubt = _TIE
    for edge in edges:
        doubt = max(doubt, edge.doubt)
    return doubt


@compiled
def _gain_at_most(edges: Records, action_values: Floats) -> float:
    """As if the runner-up shared no stop with the best move."""
    best, gap = action_values.max(), np.inf
    for value in action_values:
        if best - value > _TIE:
            gap = min(gap, best - value)
    return _expected_gain(gap, np.sqrt(2) * _greatest_doubt(edges))


@compiled
def _weigh_root(edges: Records, action_values: Floats, slopes: Floats) -> float:
    """Weighs the stops by how far they set the best move apart from its rivals. Returns the most to gain."""
    best, most = action_values.argmax(), 0.0
    for edge in edges:
        edge.weight = 0
    for rival in range(len(action_values)):
        variance = 0.0
        for index, edge in enumerate(edges):
            variance += ((slopes[rival, index] - slopes[best, index]) * edge.doubt) ** 2
        if variance > _TIE**2:
            gain = _expected_gain(action_values[best] - action_values[rival], np.sqrt(variance))
            most = max(most, gain)
            for index, edge in enumerate(edges):
                edge.weight += gain / variance * (slopes[rival, index] - slopes[best, index]) ** 2
    for edge in edges:
        edge.weight = np.sqrt(edge.weight)
    return most


@compiled
def _best_leaves(tree: Tree, size: int) -> Ints:
    """Those whose errors would count most at the root: enough to grow the tree by half."""
    edges = tree.edges[: tree.nodes[size - 1].end]
    priorities = np.zeros(len(edges))
    for index, edge in enumerate(edges):
        edge.reach = edge.weight * (1 if edge.node == ROOT else edges[tree.nodes[edge.node].edge].reach)
        priorities[index] = edge.is_leaf * edge.reach * edge.doubt
    leaves = np.flatnonzero(priorities > _LEAST_PRIORITY * priorities.max())
    return leaves[np.argsort(-priorities[leaves])[: 3 + size // 2]]


@cache
def _search_kernel(rules: Rules, turn: Turn, facts: Facts) -> Callable[..., None]:
    back_up = turn.back_up
    plant, expand, refresh = growing(rules, turn, facts)

    @compiled
    def rate_root(tree: Tree, setup: Any, actions: Ints, may_reroll: bool, out: Floats) -> None:
        """It also leaves the stops' probabilities in the tree's `turn`."""
        action_values, probs = tree.turn.action_values[0], tree.turn.probs[0]
        set_up_turn(tree, ROOT)
        if may_reroll:
            back_up(tree.positions[ROOT], setup, action_values, probs, False)
        for index, action in enumerate(actions):
            out[index] = action_values[action]
        if not may_reroll:
            probs[actions[out.argmax()]] = 1

    @compiled
    def slopes_of(tree: Tree, setup: Any, actions: Ints, may_reroll: bool, action_values: Floats) -> Floats:
        """How each legal action's value rises with each stop's, by [action, edge].

        The step is the stop's doubt, so a stop that might prove the best also counts.
        """
        edges, mover = edges_of(tree, ROOT), tree.positions[ROOT].player
        slopes, raised = np.zeros((len(actions), len(edges))), np.empty(len(actions))
        for index, edge in enumerate(edges):
            if edge.doubt:
                value = edge.values[mover]
                edge.values[mover] += edge.doubt
                rate_root(tree, setup, actions, may_reroll, raised)
                edge.values[mover] = value
                for action in range(len(actions)):
                    slopes[action, index] = (raised[action] - action_values[action]) / edge.doubt
        return slopes

    @compiled
    def search(tree: Tree, position: Any, setup: Any, actions: Ints, model: Model, price: float) -> Floats:
        may_reroll = plant(tree, position, setup, actions, model)
        edges, action_values = edges_of(tree, ROOT), np.empty(len(actions))
        rate_root(tree, setup, actions, may_reroll, action_values)
        slopes: Floats = np.empty((0, 0))
        measured_at = np.full(len(actions), np.inf)  # the action values at which the slopes hold
        step = _greatest_doubt(edges)
        size, before = 1, 0
        while size > before:
            before, cost = size, price * (size + _OVERHEAD)
            if not _gain_at_most(edges, action_values) > cost:
                break
            if not np.abs(action_values - measured_at).max() <= step:  # they take a back-up for each stop
                slopes = slopes_of(tree, setup, actions, may_reroll, action_values)
                measured_at = action_values.copy()
            if _weigh_root(edges, action_values, slopes) > cost:
                for leaf in _best_leaves(tree, size):
                    if has_room(tree, size):
                        expand(tree, leaf, size, setup, model)
                        size += 1
            refresh(tree, size, setup)
            rate_root(tree, setup, actions, may_reroll, action_values)
        return action_values

    @kernel
    def search_all(
        rows: Ints,
        positions: Positions,
        legal: Ints,
        offsets: Ints,
        model: Model,
        price: float,
        tree: Tree,
        scores: Floats,
        utilities: Floats,
    ) -> None:
        for row in rows:
            position, setup = positions.records[row], positions.setups[positions.setup_of[row]]
            actions = legal[offsets[row] : offsets[row + 1]]
            if not len(actions):
                continue
            for index, value in enumerate(search(tree, position, setup, actions, model, price)):
                scores[offsets[row] + index] = SHARPNESS * value
            for edge in edges_of(tree, ROOT):
                for place in range(setup.players):
                    value = tree.edges[edge.twin].values[seat_after(position.player, place, setup.players)]
                    utilities[row, place] += tree.turn.probs[0, edge.action] * value

    return search_all
