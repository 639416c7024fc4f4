"""Walking one simulation down the tree, with common random numbers.

A world is a deal of the hidden cards and a stock of dice for every moment to come. A moment is a turn (the
mover has changed so many times) and a decision within it. Two candidates tried in one world thus meet the
same luck in later turns, however many dice each used up in this one.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gamenight.agents.search.tree import LEAF, MAX_DEPTH, Search, find, mixed, select
from gamenight.envs.compiler.jit import compiled
from gamenight.envs.core.definition import CHANCE, TERMINAL, Rules
from gamenight.envs.core.moves import moves_of
from gamenight.envs.support.arrays import Ints, Records

TURN = 1 << 20  # moments
SIMULATED, SPARE = 0, 1  # the two positions that a search works on


class Steps(NamedTuple):
    play: Callable[[Search, Any, Any, int], None]
    descend: Callable[[Search, Records, Records, Records, Ints, Any], None]
    appraise: Callable[[Search, Any, Any], None]


@compiled
def luck(search: Search, moment: int) -> np.uint64:
    return mixed(mixed(search.origin ^ np.uint64(moment)))


@compiled
def enter(search: Search, world: int) -> None:
    """Begins a simulation. `search.chance` is then ready for the deal."""
    search.origin = mixed(mixed(search.seed ^ np.uint64(world)))
    search.moment = search.drawn_for = search.depth = 0
    search.chance.counter = luck(search, 0)


@compiled
def _next_moment(moment: int, turn_passes: bool) -> int:
    return (moment // TURN + 1) * TURN if turn_passes else moment + 1


@cache
def steps_of(rules: Rules) -> Steps:
    legal_actions, apply_action, score = rules.legal_actions, rules.apply_action, rules.score
    settle, pay, _, conceal, _ = moves_of(rules)

    @compiled
    def play(search: Search, position: Any, setup: Any, action: int) -> None:
        """Whose dice follow an action shows only once they are rolled, so `passes` holds how it went last."""
        mover = position.player
        apply_action(position, setup, action)
        if position.player == CHANCE:
            moment = _next_moment(search.moment, search.passes[action] != 0)
            if moment > search.drawn_for:  # after a wrong guess the stream goes on: no dice are used twice
                search.drawn_for, search.chance.counter = moment, luck(search, moment)
            settle(position, setup, search.chance, search.weights)
            search.passes[action] = position.player != mover
        search.moment = _next_moment(search.moment, position.player != mover)

    @compiled
    def descend(
        search: Search, nodes: Records, edges: Records, work: Records, spare_words: Ints, setup: Any
    ) -> None:
        """Tries the next candidate, to the end or to a leaf, whose actions it leaves in the search."""
        position, edge = work[SIMULATED], search.cursor
        while edge != LEAF:
            play(search, position, setup, edges[edge].action)
            if position.player == TERMINAL:
                return
            work[SPARE] = position
            conceal(work[SPARE], setup, search.seat)
            search.offered = legal_actions(position, setup, search.actions)
            step, slot = search.depth, find(search, nodes, spare_words)
            edge = select(search, nodes[slot], edges) if nodes[slot].count and step + 1 < MAX_DEPTH else LEAF
            search.nodes[step], search.taken[step], search.movers[step] = slot, edge, position.player
            search.depth += 1

    @compiled
    def appraise(search: Search, position: Any, setup: Any) -> None:
        """Writes each seat's value: its lead over the mean other seat, plus its payoff at the end."""
        players, total = int(setup.players), 0
        for seat in range(players):
            search.values[seat] = 0
            total += score(position, setup, seat)
        if position.player == TERMINAL:
            pay(position, setup, search.values)
        scale = 1 / ((players - 1) * search.unit)
        for seat in range(players):
            search.values[seat] += (players * score(position, setup, seat) - total) * scale

    return Steps(play, descend, appraise)
