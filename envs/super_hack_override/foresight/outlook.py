"""A sketch of the table from one seat, on which moves can be tried. Unseen cards count at their average."""

import numpy as np

from gamenight.envs.kit import Floats, Ints, Record, compiled, dtype_of, field, has

from ..cards import NO_CARD, Card, hack_of, is_face_in, owner_of, unmarked
from ..hacks import GOVERNMENT, HACKS
from ..knowledge import unseen_by
from ..piles import cards_in, copies, cred_in, government_in, one, without
from ..position import MAX_PLAYERS, Position, Seats, Setup
from ..seats import free


class Outlook(Record):
    seat: int = field(np.int8)
    free: Seats = field(np.int8)
    screened: Seats = field(np.int8)
    held: Ints = field(np.int8, MAX_PLAYERS)
    government: Ints = field(np.int8, MAX_PLAYERS)
    order: Ints = field(np.int16, MAX_PLAYERS)
    table: Ints = field(np.int64, MAX_PLAYERS)
    hand: Ints = field(np.int64, MAX_PLAYERS)  # the cards known
    cred: Floats = field(np.float32, MAX_PLAYERS)
    hand_cred: Floats = field(np.float32, MAX_PLAYERS)
    hand_government: Floats = field(np.float32, MAX_PLAYERS)
    # The chances that unseen cards put at least one, and at least two, more government hacks on a table.
    one_more: Floats = field(np.float32, MAX_PLAYERS)
    two_more: Floats = field(np.float32, MAX_PLAYERS)
    hidden: Floats = field(np.float32, MAX_PLAYERS, HACKS)  # the chance of an unseen copy in a hand


OUTLOOK = dtype_of(Outlook)


@compiled
def survey(position: Position, setup: Setup, seat: int, outlook: Outlook) -> None:
    """Fills a zeroed outlook, taking every deal of the unseen cards to be as likely."""
    outlook.seat, outlook.free, outlook.screened = seat, free(position, setup), position.screened
    unseen = unseen_by(position, setup, seat)
    pool = cards_in(unseen)
    for owner in range(setup.players):
        table, hand = position.table[owner], position.known[seat, owner]
        outlook.table[owner], outlook.hand[owner] = table, hand
        outlook.held[owner], outlook.order[owner] = position.held[owner], position.order[owner]
        outlook.cred[owner], outlook.government[owner] = cred_in(table), government_in(table)
        outlook.hand_cred[owner], outlook.hand_government[owner] = cred_in(hand), government_in(hand)
        unknown = position.held[owner] - cards_in(hand)
        if unknown:
            outlook.hand_cred[owner] += cred_in(unseen) * unknown / pool
            outlook.hand_government[owner] += government_in(unseen) * unknown / pool
            for hack in range(1, HACKS):
                outlook.hidden[owner, hack] = 1 - _ALL_ELSEWHERE[pool, unknown, copies(unseen, hack)]


def _all_elsewhere() -> Floats:
    """[pool, hand, copies]: the chance that a hand dealt from the pool has none of the copies."""
    pool, hand, placed = np.ogrid[:26, :11, :25]
    next_misses = np.clip((pool - hand - placed) / np.maximum(pool - placed, 1), 0, 1)
    return np.cumprod(np.insert(next_misses, 0, 1, axis=2), axis=2).astype(np.float32)


_ALL_ELSEWHERE = _all_elsewhere()


@compiled
def holds(outlook: Outlook, owner: int, hack: int) -> float:
    """The chance that a hand has the hack."""
    if not outlook.held[owner]:
        return 0.0
    return 1.0 if copies(outlook.hand[owner], hack) else float(outlook.hidden[owner, hack])


@compiled
def add_risk(outlook: Outlook, owner: int, chance: float) -> None:
    outlook.two_more[owner] += (outlook.one_more[owner] - outlook.two_more[owner]) * chance
    outlook.one_more[owner] += (1 - outlook.one_more[owner]) * chance


@compiled
def lift(outlook: Outlook, card: Card) -> tuple[float, float]:
    """Takes a card from its place. Returns its cred and the chance that it is a government hack."""
    owner, hack = owner_of(card), hack_of(card)
    cred, government = float(hack), 1.0 * (hack >= GOVERNMENT)
    if hack >= HACKS:
        cred = outlook.hand_cred[owner] / outlook.held[owner]
        government = min(1.0, outlook.hand_government[owner] / outlook.held[owner])
    else:
        for seat in range(MAX_PLAYERS):
            outlook.order[seat] = NO_CARD if outlook.order[seat] == unmarked(card) else outlook.order[seat]
    if is_face_in(card):
        outlook.held[owner] -= 1
        outlook.hand_cred[owner] -= cred
        outlook.hand_government[owner] -= government
        if hack < HACKS:
            outlook.hand[owner] = without(outlook.hand[owner], hack)
    else:
        outlook.table[owner] -= one(hack)
        outlook.cred[owner] -= hack
        outlook.government[owner] -= hack >= GOVERNMENT
    return cred, government


@compiled
def shift(outlook: Outlook, card: Card, receiver: int, to_hand: bool) -> None:
    hack = hack_of(card)
    cred, government = lift(outlook, card)
    if to_hand and has(outlook.free, receiver):
        outlook.held[receiver] += 1
        outlook.hand_cred[receiver] += cred
        outlook.hand_government[receiver] += government
        outlook.hand[receiver] += one(hack) if hack < HACKS else 0
        return
    outlook.cred[receiver] += cred
    if hack < HACKS:
        outlook.table[receiver] += one(hack)
        outlook.government[receiver] += hack >= GOVERNMENT
    else:
        add_risk(outlook, receiver, government)


@compiled
def turn_over(outlook: Outlook, card: Card) -> None:
    shift(outlook, card, owner_of(card), not is_face_in(card))
