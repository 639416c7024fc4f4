"""What must hold in every position, as compiled code that reads the record for itself."""

import numpy as np

from gamenight.envs.compiler.jit import compiled, kernel
from gamenight.envs.core.definition import CHANCE, TERMINAL
from gamenight.envs.core.streams import below, weighted
from gamenight.envs.super_hack_override.cards import MARKED, hack_of, is_face_in, owner_of
from gamenight.envs.super_hack_override.concealment import conceal, redeal
from gamenight.envs.super_hack_override.hacks import UNDRAWN
from gamenight.envs.super_hack_override.piles import cards_in, copies, government_in, one
from gamenight.envs.super_hack_override.position import Phase
from gamenight.envs.super_hack_override.rules import (
    apply_action,
    apply_outcome,
    legal_actions,
    outcome_weights,
    start,
)

FAULTS = (
    None,
    "cards are not conserved",
    "a player's count of cards has changed",
    "a seat is sure of something false",
    "a seat does not know its hand, or what everybody knows",
    "nobody is free",
    "jail is wrong",
    "an order is on a card that its target cannot execute",
    "a pick is not where it was",
    "a live position has no legal move",
    "a redeal changes the view",
)
CONSERVED, COUNT, SURE, KNOWS, FREE, JAIL, ORDER, PICK, LEGAL, REDEAL = range(1, 11)
_CARRIES = 16 * sum(one(hack) for hack in range(11))


@compiled
def _within(part, pile):
    return part & _CARRIES == 0 and (pile + _CARRIES - part) & _CARRIES == _CARRIES


@compiled
def _pile_of(position, card):
    return position.hand[owner_of(card)] if is_face_in(card) else position.table[owner_of(card)]


@compiled
def _seat_fault(position, setup, seat):
    hand, table, order = position.hand[seat], position.table[seat], position.order[seat]
    if position.held[seat] != cards_in(hand) or (hand | table) & _CARRIES:
        return COUNT
    if position.phase > Phase.DEAL and cards_in(hand + table) != setup.cards_each:
        return COUNT
    for observer in range(setup.players):
        if not _within(position.known[observer, seat], hand):
            return SURE
        if not _within(position.known[setup.players, seat], position.known[observer, seat]):
            return KNOWS
    if position.known[seat, seat] != hand:
        return KNOWS
    if position.jailed >> seat & 1:
        if hand or order or position.screened >> seat & 1 or position.player == seat:
            return JAIL
    elif position.phase == Phase.EXECUTE and government_in(table) >= setup.government_limit:
        return JAIL
    if order and (
        is_face_in(order) != (owner_of(order) == seat)
        or not copies(_pile_of(position, order), hack_of(order))
    ):
        return ORDER
    return 0


@compiled
def _fault(position, setup):
    cards = position.stock
    for seat in range(setup.players):
        cards += position.hand[seat] + position.table[seat]
    if cards != setup.deck or position.stock < 0:
        return CONSERVED
    for seat in range(setup.players):
        found = _seat_fault(position, setup, seat)
        if found:
            return found
    if position.jailed == (1 << setup.players) - 1 or position.winners & position.jailed:
        return FREE
    for index in range(position.picked):
        card = position.picks[index]
        if not card or (hack_of(card) != UNDRAWN and not copies(_pile_of(position, card), hack_of(card))):
            return PICK
        if is_face_in(card) and card & MARKED and position.order[owner_of(card)] != card - MARKED:
            return PICK
    return 0


@kernel
def fault_in(positions, setups):
    return _fault(positions[0], setups[0])


@compiled
def _redeal_in_place(positions, raw, setup, stream):
    seat = below(stream, setup.players)
    conceal(positions[0], setup, seat)
    positions[1] = positions[0]
    redeal(positions[0], setup, seat, stream)
    positions[2] = positions[0]
    conceal(positions[2], setup, seat)
    for index in range(raw.shape[1]):
        if raw[1, index] != raw[2, index]:
            return REDEAL
    return 0


@kernel
def random_games(positions, raw, setups, streams, games, redeal_one_in):
    """Returns a fault and the moves checked. `positions` is room for four, and `raw` is its bytes."""
    moves, checked = np.empty(720, np.int32), 0
    position, stream = positions[0], streams[0]
    for game in range(games):
        setup = setups[game % len(setups)]
        positions[0] = positions[3]
        start(position, setup)
        while position.player != TERMINAL:
            if position.player == CHANCE:
                outcome = weighted(stream, moves, outcome_weights(position, setup, moves))
                apply_outcome(position, setup, outcome)
            else:
                count = legal_actions(position, setup, moves)
                if not count:
                    return LEGAL, checked
                apply_action(position, setup, moves[below(stream, count)])
            checked += 1
            found = _fault(position, setup)
            if not found and redeal_one_in and below(stream, redeal_one_in) == 0:
                found = _redeal_in_place(positions, raw, setup, stream) or _fault(position, setup)
            if found:
                return found, checked
    return 0, checked
