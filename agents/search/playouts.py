"""The search without a network: short playouts value its leaves, and their policy is its prior."""

from collections.abc import Callable
from functools import cache

import numpy as np

from gamenight.agents.search.fitting import RolloutPolicy
from gamenight.agents.search.forest import Forest
from gamenight.agents.search.halving import begin_halving, credit
from gamenight.agents.search.rollout_policy import rater_of, shortlist
from gamenight.agents.search.stepping import SIMULATED, TURN, enter, steps_of
from gamenight.agents.search.tree import add_edges, back_up, expand
from gamenight.envs import Game
from gamenight.envs.compiler.jit import kernel
from gamenight.envs.core.definition import TERMINAL, Rules
from gamenight.envs.core.moves import moves_of
from gamenight.envs.support.arrays import Ints, Records

_VALUE_SCALE = 8.0
_EXPLORATION = 4.0
_LEADS_A_WIN = 2.0  # typical ones
_LONGEST_PLAYOUT = 200  # decisions, in case a turn never ends
_SIMULATIONS_A_CANDIDATE = 12
_FEWEST_CANDIDATES = 8


def search_by_playouts(
    game: Game, simulations: int, positions: Records, seeds: Ints, policy: RolloutPolicy
) -> Ints:
    """An action for each concealed position."""
    search, forest = _searching_kernel(game.definition.rules), Forest(game, simulations)
    room = (forest.searches, forest.nodes[0], forest.edges[0], forest.work, forest.spare_words)
    candidates = max(_FEWEST_CANDIDATES, simulations // _SIMULATIONS_A_CANDIDATE)
    chosen = np.empty(len(positions), np.int64)
    for row, seed in enumerate(seeds):
        forest.replant(seed, _LEADS_A_WIN * policy.unit, _VALUE_SCALE, _EXPLORATION)
        search(positions[row : row + 1], game.setup, *room, policy.priors, policy.horizon, candidates)
        chosen[row] = forest.chosen()[0]
    return chosen


@cache
def _searching_kernel(rules: Rules) -> Callable[..., None]:
    legal_actions, redeal, rate = rules.legal_actions, moves_of(rules).redeal, rater_of(rules)
    play, descend, appraise = steps_of(rules)

    @kernel
    def search_one(
        root: Records,
        setups: Records,
        searches: Records,
        nodes: Records,
        edges: Records,
        work: Records,
        spare_words: Ints,
        priors: Records,
        horizon: int,
        candidates: int,
    ) -> None:
        search, setup, seat, position = searches[0], setups[0], root[0].player, work[SIMULATED]
        work[SIMULATED], search.seat = root[0], seat
        enter(search, -1)
        redeal(position, setup, seat, search.chance)
        count = legal_actions(position, setup, search.actions)
        rate(search, work, setup, priors, count)
        add_edges(search, edges, count, count)
        begin_halving(search, candidates)
        while search.candidates > 1:
            work[SIMULATED] = root[0]
            enter(search, search.world)
            redeal(position, setup, seat, search.chance)
            descend(search, nodes, edges, work, spare_words, setup)
            for step in range(_LONGEST_PLAYOUT):
                if position.player == TERMINAL or search.moment >= horizon * TURN:
                    break
                count = legal_actions(position, setup, search.actions) if step else search.offered
                leaf = nodes[search.nodes[search.depth - 1]]
                # Rating every action costs as much as a playout, and most leaves are met only once.
                grows = step == 0 and leaf.visits > 0 and not leaf.count
                count = count if grows else shortlist(search, priors, count)
                action = search.actions[rate(search, work, setup, priors, count) if count > 1 else 0]
                if grows:
                    expand(search, leaf, edges, count, count)
                play(search, position, setup, action)
            appraise(search, position, setup)
            back_up(search, nodes, edges)
            credit(search, edges, search.values[seat])

    return search_one
