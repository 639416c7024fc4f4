"""Sequential halving at the root: try all candidates in the same worlds, drop the worse half, and again."""

import numpy as np

from gamenight.agents.search.tree import Edge, Search
from gamenight.envs.compiler.jit import compiled
from gamenight.envs.support.arrays import Records


@compiled
def _rounds(candidates: int) -> int:
    rounds = 0
    while 1 << rounds < candidates:
        rounds += 1
    return rounds


@compiled
def begin_halving(search: Search, most: int) -> None:
    """Takes as many of the root's likeliest actions as the budget lets each round try in full."""
    search.candidates = min(search.edges, most)
    while search.candidates * _rounds(search.candidates) > search.left:
        search.candidates -= 1
    search.cursor = search.world = 0
    _plan_round(search)


@compiled
def _plan_round(search: Search) -> None:
    if search.candidates > 1:
        worlds = search.left // (search.candidates * _rounds(search.candidates))
        search.round_ends = search.world + max(1, worlds)


@compiled
def _standing(search: Search, edge: Edge) -> float:
    """The mean value counts for more as its standard error shrinks."""
    return float(edge.prior + search.trust * edge.total / np.sqrt(edge.tries))


@compiled
def credit(search: Search, edges: Records, value: float) -> None:
    """Ends a simulation. The search is over once one candidate is left, which is then `edges[0]`."""
    edges[search.cursor].tries += 1
    edges[search.cursor].total += value
    search.left -= 1
    search.cursor += 1
    if search.cursor < search.candidates:
        return
    search.cursor = 0
    search.world += 1
    if search.world < search.round_ends:
        return
    for last in range(1, search.candidates):
        while last and _standing(search, edges[last]) > _standing(search, edges[last - 1]):
            one, other = edges[last], edges[last - 1]  # they have had equally many tries
            one.action, other.action = other.action, one.action
            one.prior, other.prior = other.prior, one.prior
            one.total, other.total = other.total, one.total
            last -= 1
    search.candidates = (search.candidates + 1) // 2
    _plan_round(search)
