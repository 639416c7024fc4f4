"""The search with a checkpoint as its prior and value. One forward pass serves a leaf of every tree."""

from collections.abc import Callable
from functools import cache

import numpy as np

from gamenight.agents.networks.decisions import MARGIN, PAYOFF
from gamenight.agents.networks.sampling import require_finite
from gamenight.agents.policy import PolicyAgent
from gamenight.agents.search.forest import EDGES_A_SIMULATION, Forest
from gamenight.agents.search.halving import begin_halving, credit
from gamenight.agents.search.stepping import SIMULATED, enter, steps_of
from gamenight.agents.search.tree import Search, add_edges, back_up, expand
from gamenight.envs import Game, Views
from gamenight.envs.compiler.jit import compiled, kernel
from gamenight.envs.core.definition import TERMINAL, Rules
from gamenight.envs.core.moves import moves_of
from gamenight.envs.core.positions import Positions
from gamenight.envs.core.seats import seat_after
from gamenight.envs.core.state_kernels import move_buffer
from gamenight.envs.support.arrays import Floats, Ints, Records

_VALUE_SCALE = 2.0
_EXPLORATION = 2.0
_MARGIN_WEIGHT = 0.5  # beside the payoff's 1
_CANDIDATES = 8


def search_with(
    guide: PolicyAgent, game: Game, simulations: int, positions: Records, seeds: Ints, legal: list[Ints]
) -> Ints:
    """An action for each concealed position, whose legal actions are in `legal`."""
    count, trained = len(positions), guide.checkpoint.description
    forest = Forest(game, simulations, count)
    forest.replant(seeds, trained.config["score_unit"] / _MARGIN_WEIGHT, _VALUE_SCALE, _EXPLORATION)
    trees = (forest.searches, forest.nodes, forest.edges)
    offsets = np.cumsum([0, *map(len, legal)])
    actions = np.concatenate(legal)
    logits, _ = _appraise(guide, game, positions, actions, offsets)
    # With Gumbel noise on the logits, the likeliest action is a draw from the policy at its temperature.
    noise = [
        np.random.default_rng(seed).gumbel(size=len(one)) for seed, one in zip(seeds, legal, strict=True)
    ]
    logits += trained.temperature * np.concatenate(noise)
    _plant(forest.searches, forest.edges, actions, offsets, logits)

    reach_leaves = _descending_kernel(game.definition.rules)
    leaves, owners = np.empty_like(positions), np.empty(count, np.int64)
    actions, room = move_buffer((count + 1) * game.num_actions), (forest.work, forest.spare_words)
    while found := reach_leaves(positions, game.setup, *trees, *room, leaves, owners, actions, offsets):
        logits, values = _appraise(
            guide, game, leaves[:found], actions[: offsets[found]], offsets[: found + 1]
        )
        _absorb(*trees, owners[:found], offsets, logits, values)
    return forest.chosen()


def _appraise(
    guide: PolicyAgent, game: Game, positions: Records, actions: Ints, offsets: Ints
) -> tuple[Floats, Floats]:
    """Logits, and the value that is still to come for each seat from the mover."""
    seats = positions["player"].astype(np.int64)
    batch = Positions(positions, game.setup, np.zeros_like(seats))
    scores, values = guide.appraise(Views(seats, actions, offsets, [game], batch))
    require_finite(f"the outputs of {guide.name}", scores, values)
    to_come = values[:, PAYOFF, : game.players] + _MARGIN_WEIGHT * values[:, MARGIN, : game.players]
    return scores.astype(np.float64), np.ascontiguousarray(to_come, np.float64)


@compiled
def _take_logits(search: Search, logits: Floats, first: int, last: int) -> int:
    for row in range(first, last):
        search.logits[row - first] = logits[row]
    return last - first


@kernel
def _plant(searches: Records, edges: Records, actions: Ints, offsets: Ints, logits: Floats) -> None:
    for tree in range(len(searches)):
        search = searches[tree]
        count = _take_logits(search, logits, offsets[tree], offsets[tree + 1])
        for index in range(count):
            search.actions[index] = actions[offsets[tree] + index]
        add_edges(search, edges[tree], count, min(count, _CANDIDATES))
        begin_halving(search, _CANDIDATES)


@cache
def _descending_kernel(rules: Rules) -> Callable[..., int]:
    conceal, redeal = moves_of(rules).conceal, moves_of(rules).redeal
    _, descend, appraise = steps_of(rules)

    @kernel
    def reach_leaves(
        roots: Records,
        setups: Records,
        searches: Records,
        nodes: Records,
        edges: Records,
        work: Records,
        spare_words: Ints,
        leaves: Records,
        owners: Ints,
        actions: Ints,
        offsets: Ints,
    ) -> int:
        """Simulates in each tree until it needs the network, or is done. Returns how many need it."""
        setup, position, found = setups[0], work[SIMULATED], 0
        for tree in range(len(searches)):
            search = searches[tree]
            search.seat = roots[tree].player
            while search.candidates > 1:
                work[SIMULATED] = roots[tree]
                enter(search, search.world)
                redeal(position, setup, search.seat, search.chance)
                descend(search, nodes[tree], edges[tree], work, spare_words, setup)
                appraise(search, position, setup)
                if position.player != TERMINAL:
                    for index in range(search.offered):
                        actions[offsets[found] + index] = search.actions[index]
                    conceal(position, setup, position.player)
                    leaves[found], owners[found] = position, tree
                    offsets[found + 1] = offsets[found] + search.offered
                    found += 1
                    break
                back_up(search, nodes[tree], edges[tree])
                credit(search, edges[tree], search.values[search.seat])
        return found

    return reach_leaves


@kernel
def _absorb(
    searches: Records,
    nodes: Records,
    edges: Records,
    owners: Ints,
    offsets: Ints,
    logits: Floats,
    to_come: Floats,
) -> None:
    """Ends the simulations that were waiting for the network."""
    players = to_come.shape[1]
    for row in range(len(owners)):
        tree = owners[row]
        search = searches[tree]
        leaf, mover = nodes[tree, search.nodes[search.depth - 1]], search.movers[search.depth - 1]
        if not leaf.count:
            count = _take_logits(search, logits, offsets[row], offsets[row + 1])
            expand(search, leaf, edges[tree], count, min(count, EDGES_A_SIMULATION))
        for steps in range(players):
            search.values[seat_after(mover, steps, players)] += to_come[row, steps]
        back_up(search, nodes[tree], edges[tree])
        credit(search, edges[tree], search.values[search.seat])
