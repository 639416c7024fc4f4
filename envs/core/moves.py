"""Compiled steps that every loop over a game needs, specialised to that game's rules."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gamenight.envs.compiler.bits import WORD, lowest, size
from gamenight.envs.compiler.jit import compiled, disjoint
from gamenight.envs.core.definition import CHANCE, Facts, Rules
from gamenight.envs.core.streams import Stream, weighted
from gamenight.envs.support.arrays import Floats, Ints, Records


class Moves(NamedTuple):
    # settle(position, setup, stream, weights): plays chance until a seat is to decide or the game is over.
    settle: Callable[[Any, Any, Stream, Ints], None]
    # pay(position, setup, payoffs): the zero-sum payoffs of a finished game.
    pay: Callable[[Any, Any, Floats], None]
    # seen(positions, index, setup, seat, scratch): that position as the seat knows it. Only for reading.
    seen: Callable[[Records, int, Any, int, Records], Any]
    # Those of the rules, or ones that do nothing in a game without secrets.
    conceal: Callable[[Any, Any, int], None]
    redeal: Callable[[Any, Any, int, Stream], None]


@compiled
def share_out(winners: int, players: int, payoffs: Floats) -> None:
    """A seat with win share w gets (N w - 1) / (N - 1): 1 for a sole win, and 0 in all."""
    joint = 0
    for seat in range(players):
        joint += winners >> seat & 1
    for seat in range(players):
        payoffs[seat] = (players * (winners >> seat & 1) - joint) / (joint * (players - 1))


@compiled
def zero(values: Floats | Ints) -> None:
    """Quicker than `values[:] = 0`, to compile and to run."""
    for index in range(len(values)):
        values[index] = 0


@compiled
def _conceal_nothing(position: Any, setup: Any, seat: int) -> None:
    pass


@compiled
def _redeal_nothing(position: Any, setup: Any, seat: int, stream: Stream) -> None:
    pass


@cache
def moves_of(rules: Rules) -> Moves:
    outcome_weights, apply_outcome, winners = rules.outcome_weights, rules.apply_outcome, rules.winners
    conceal = rules.conceal or _conceal_nothing
    has_secrets = rules.conceal is not None

    @disjoint
    def settle(position: Any, setup: Any, stream: Stream, weights: Ints) -> None:
        while position.player == CHANCE:
            count = outcome_weights(position, setup, weights)
            apply_outcome(position, setup, weighted(stream, weights, count))

    @compiled
    def pay(position: Any, setup: Any, payoffs: Floats) -> None:
        share_out(winners(position, setup), setup.players, payoffs)

    @compiled
    def seen(positions: Records, index: int, setup: Any, seat: int, scratch: Records) -> Any:
        if not has_secrets:
            return positions[index]
        scratch[0] = positions[index]
        conceal(scratch[0], setup, seat)
        return scratch[0]

    return Moves(settle, pay, seen, conceal, rules.redeal or _redeal_nothing)


@cache
def mover_describer(facts: Facts) -> Callable[[Any, Any, int, Ints, Floats], None]:
    """Its `describe_mover`, or else one that describes every seat."""
    describe = facts.describe

    @compiled
    def describe_all(position: Any, setup: Any, seat: int, ids: Ints, amounts: Floats) -> None:
        describe(position, setup, ids, amounts)

    return facts.describe_mover or describe_all


def listed(legal_word: Callable[[Any, Any, int], int], ids: int) -> Callable[[Any, Any, Ints], int]:
    """`Rules.legal_actions` for a game with so many action ids, from its `legal_word`."""
    words = -(-ids // WORD)

    @compiled
    def legal_actions(position: Any, setup: Any, actions: Ints) -> int:
        count = 0
        for word in range(words):
            count = add_members(legal_word(position, setup, word), WORD * word, actions, count)
        return count

    return legal_actions


@compiled
def add_members(bits: int, first: int, out: Ints, count: int) -> int:
    """Lists each plus `first`, after the first `count` of `out`. Returns the new count."""
    for _ in range(size(bits)):
        out[np.uint64(count)] = first + lowest(bits)
        bits &= bits - 1
        count += 1
    return count


@cache
def flagger_of(rules: Rules) -> Callable[[Any, Any, Ints, Ints], int]:
    legal_actions = rules.legal_actions

    @disjoint
    def flag_legal(position: Any, setup: Any, listed: Ints, mask: Ints) -> int:
        """Lists the legal actions, writes their mask, and returns their count."""
        zero(mask)
        count = legal_actions(position, setup, listed)
        for index in range(count):
            mask[np.uint32(listed[index])] = 1  # unsigned, so that Numba does not test for a negative index
        return count

    return flag_legal
