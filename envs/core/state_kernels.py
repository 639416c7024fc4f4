"""The compiled entry points behind a single `State` or `View`. Records cross as arrays of length 1."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from gamenight.envs.compiler.jit import kernel
from gamenight.envs.core.definition import CHANCE, TERMINAL, Rules
from gamenight.envs.core.moves import flagger_of, moves_of
from gamenight.envs.core.streams import weighted
from gamenight.envs.support.arrays import Floats, Ints, Records

NO_ACTION = -1
MOST_DRAWS = 64  # in one call


class StateKernels(NamedTuple):
    begin: Callable[[Records, Records], int]
    choices: Callable[[Records, Records, Ints], int]
    play: Callable[[Records, Records, int], int]
    draw: Callable[[Records, Records, Records, Ints], int]
    move_on: Callable[[Records, Records, Records, int, Ints, Ints], tuple[int, int]]
    results: Callable[[Records, Records, Ints, Floats], bool]
    sample: Callable[[Records, Records, int, Records], None]


@cache
def state_kernels(rules: Rules) -> StateKernels:
    start, score, capped = rules.start, rules.score, rules.capped
    outcome_weights, apply_outcome = rules.outcome_weights, rules.apply_outcome
    legal_actions, apply_action = rules.legal_actions, rules.apply_action
    pay, redeal, flag_legal = moves_of(rules).pay, moves_of(rules).redeal, flagger_of(rules)

    @kernel
    def begin(position: Records, setup: Records) -> int:
        start(position[0], setup[0])
        return int(position[0].player)

    @kernel
    def choices(position: Records, setup: Records, out: Ints) -> int:
        """Writes the outcomes' weights or the legal actions, and returns how many."""
        if position[0].player == CHANCE:
            return outcome_weights(position[0], setup[0], out)
        return legal_actions(position[0], setup[0], out)

    @kernel
    def play(position: Records, setup: Records, move: int) -> int:
        """Plays a move that is known to be legal, and returns who is next."""
        if position[0].player == CHANCE:
            apply_outcome(position[0], setup[0], move)
        else:
            apply_action(position[0], setup[0], move)
        return int(position[0].player)

    @kernel
    def draw(position: Records, setup: Records, stream: Records, weights: Ints) -> int:
        return weighted(stream[0], weights, outcome_weights(position[0], setup[0], weights))

    @kernel
    def move_on(
        position: Records, setup: Records, stream: Records, action: int, room: Ints, mask: Ints
    ) -> tuple[int, int]:
        """Plays a legal action, or NO_ACTION, then up to MOST_DRAWS outcomes, which it lists in `room`.

        Returns who is next and how many outcomes there were. If that is a seat, it writes its mask.
        """
        if action != NO_ACTION:
            apply_action(position[0], setup[0], action)
        draws, rest = 0, room[MOST_DRAWS:]
        while position[0].player == CHANCE and draws < MOST_DRAWS:
            room[draws] = weighted(stream[0], rest, outcome_weights(position[0], setup[0], rest))
            apply_outcome(position[0], setup[0], room[draws])
            draws += 1
        if position[0].player >= 0:
            flag_legal(position[0], setup[0], rest, mask)
        return int(position[0].player), draws

    @kernel
    def results(position: Records, setup: Records, scores: Ints, payoffs: Floats) -> bool:
        """Writes the scores, and a finished game's payoffs; returns whether a cap ended it."""
        for seat in range(setup[0].players):
            scores[seat] = score(position[0], setup[0], seat)
        if position[0].player != TERMINAL:
            return False
        pay(position[0], setup[0], payoffs)
        return capped(position[0], setup[0])

    @kernel
    def sample(position: Records, setup: Records, seat: int, stream: Records) -> None:
        redeal(position[0], setup[0], seat, stream[0])

    return StateKernels(begin, choices, play, draw, move_on, results, sample)


def move_buffer(*shape: int) -> Ints:
    """Room for action ids or outcome weights. One integer type for both means one compiled copy of each."""
    return np.empty(shape, np.int32)
