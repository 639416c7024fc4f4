"""The compiled loops over many games. Each works on the games listed in its first argument."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from gamenight.envs.core.definition import TERMINAL, Rules
from gamenight.envs.core.fields import Flags, Floats, Ints, Records, dtype_of
from gamenight.envs.core.jit import kernel
from gamenight.envs.core.moves import moves_of
from gamenight.envs.core.streams import below

# In place of an action: abandon the game and begin another, or only list its legal actions.
RESTART, STAY = -1, -2


class BatchKernels(NamedTuple):
    advance: Callable[..., None]
    snapshot: Callable[[Ints, Records, Records, Ints, Ints, Records], None]


@cache
def batch_kernels(rules: Rules) -> BatchKernels:
    start, score, was_capped = rules.start, rules.score, rules.capped
    legal_actions, apply_action = rules.legal_actions, rules.apply_action
    settle, pay, _, conceal, _ = moves_of(rules)
    position_dtype = dtype_of(rules.position)

    @kernel
    def advance(
        games: Ints,
        actions: Ints,
        positions: Records,
        setups: Records,
        setup_of: Ints,
        streams: Records,
        legal: Ints,
        legal_count: Ints,
        mask: Ints,
        player: Ints,
        rewards: Floats,
        done: Flags,
        capped: Flags,
        final_positions: Records,
        final_player: Ints,
        final_scores: Ints,
        final_payoffs: Floats,
        pays_score: bool,
        num_outcomes: int,
    ) -> None:
        """Plays an action in each game and chance after it, and restarts those that end."""
        weights = np.empty(num_outcomes, np.int32)
        blank = np.zeros(1, position_dtype)
        for game in games:
            position, setup, stream = positions[game], setups[setup_of[game]], streams[game]
            if actions[game] >= 0:
                if pays_score:
                    for seat in range(setup.players):
                        rewards[game, seat] = -score(position, setup, seat)
                apply_action(position, setup, actions[game])
                settle(position, setup, stream, weights)
                if pays_score:
                    for seat in range(setup.players):
                        rewards[game, seat] += score(position, setup, seat)
                if position.player == TERMINAL:
                    done[game] = True
                    capped[game] = was_capped(position, setup)
                    final_positions[game] = position
                    final_player[game] = player[game]
                    pay(position, setup, final_payoffs[game])
                    for seat in range(setup.players):
                        final_scores[game, seat] = score(position, setup, seat)
                        if not pays_score:
                            rewards[game, seat] = final_payoffs[game, seat]
            if actions[game] == RESTART or position.player == TERMINAL:
                positions[game] = blank[0]
                start(position, setup)
                settle(position, setup, stream, weights)
            player[game] = position.player
            count = legal_actions(position, setup, legal[game])
            legal_count[game] = count
            for action in range(mask.shape[1]):
                mask[game, action] = 0
            for index in range(count):
                mask[game, legal[game, index]] = 1

    @kernel
    def snapshot(
        games: Ints, positions: Records, setups: Records, setup_of: Ints, seats: Ints, out: Records
    ) -> None:
        """Copies the games to the front of `out`, each concealed for its seat."""
        for row in range(len(games)):
            out[row] = positions[games[row]]
            conceal(out[row], setups[setup_of[games[row]]], seats[games[row]])

    return BatchKernels(advance, snapshot)


@kernel
def first_illegal(games: Ints, actions: Ints, legal: Ints, legal_count: Ints) -> int:
    """The first game whose action is not legal, or -1."""
    for game in games:
        matches = 0
        for index in range(legal_count[game]):
            matches += legal[game, index] == actions[game]
        if matches == 0:
            return int(game)
    return -1


@kernel
def pick_at_random(streams: Records, legal: Ints, legal_count: Ints, actions: Ints) -> None:
    for game in range(len(actions)):
        actions[game] = legal[game, below(streams[game], legal_count[game])]


@kernel
def pack(games: Ints, legal: Ints, offsets: Ints, packed: Ints) -> None:
    """Lays the games' legal actions end to end; those of `games[row]` begin at `offsets[row]`."""
    for row in range(len(games)):
        for index in range(offsets[row + 1] - offsets[row]):
            packed[offsets[row] + index] = legal[games[row], index]
