"""Erasing what a seat does not know from a position, and dealing it back in at random."""

import numpy as np

from gamenight.envs.kit import Ints, Stream, below, compiled, weighted

from .cards import NO_CARD, Card, face_in, face_out, hack_of, is_face_in, owner_of, unmarked
from .hacks import CIA, HACKS, UNDRAWN, UNSEEN
from .handling import THE_MARKED_ONE, draw_weights, drawn, named
from .knowledge import onlooker, unseen_by
from .piles import Pile, cards_in, copies, one
from .position import MAX_PLAYERS, Phase, Position, Setup
from .seats import next_free


@compiled
def picks_are_secret(position: Position) -> bool:
    return position.phase == Phase.PICK or position.phase == Phase.TORNADO


@compiled
def as_seen(position: Position, card: Card, seat: int) -> Card:
    """A pick as a seat sees it. A holder sees which card of theirs is going, but not what CIA looks at."""
    if picks_are_secret(position):
        return card if owner_of(card) == seat else NO_CARD
    if is_face_in(card) and hack_of(card) != UNDRAWN and (owner_of(card) != seat or position.hack == CIA):
        return face_in(owner_of(card), UNSEEN)
    return card


@compiled
def conceal(position: Position, setup: Setup, seat: int) -> None:
    position.stock = 0
    for other in range(setup.players):
        if other != seat:
            position.hand[other] = 0
            for holder in range(MAX_PLAYERS):
                position.known[other, holder] = 0
            if is_face_in(position.order[other]):
                position.order[other] = face_in(other, UNSEEN)
    for index in range(position.picked):
        position.picks[index] = as_seen(position, position.picks[index], seat)


@compiled
def redeal(position: Position, setup: Setup, seat: int, stream: Stream) -> None:
    """The other seats are left knowing their own hands and what everybody knows."""
    position.stock = unseen_by(position, setup, seat)
    for other in range(setup.players):
        if other != seat:
            position.hand[other] = position.known[seat, other]
            for _ in range(position.held[other] - cards_in(position.hand[other])):
                dealt = one(_any_of(position.stock, stream))
                position.stock -= dealt
                position.hand[other] += dealt
            for holder in range(setup.players):
                position.known[other, holder] = position.known[onlooker(setup), holder]
            position.known[other, other] = position.hand[other]
            if is_face_in(position.order[other]):
                position.order[other] = face_in(other, _any_of(position.hand[other], stream))
    if picks_are_secret(position):
        _pick_again(position, setup, seat, stream)
    elif position.picked:
        _draw_again(position, setup, stream, np.empty(THE_MARKED_ONE + 1, np.int32))


@compiled
def _any_of(pile: Pile, stream: Stream) -> int:
    ticket, passed = below(stream, cards_in(pile)), 0
    for hack in range(HACKS):
        ticket -= copies(pile, hack)
        passed += ticket >= 0
    return passed


@compiled
def _pick_again(position: Position, setup: Setup, seat: int, stream: Stream) -> None:
    picker = int(position.turn)
    for index in range(position.picked):
        if picker != seat:
            if below(stream, setup.cards_each) < position.held[picker]:
                card = face_in(picker, _any_of(position.hand[picker], stream))
            else:
                card = face_out(picker, _any_of(position.table[picker], stream))
            position.picks[index] = named(position, setup, card)
        picker = next_free(position, setup, picker, True)


@compiled
def _draw_again(position: Position, setup: Setup, stream: Stream, weights: Ints) -> None:
    for index in range(position.picked):
        if hack_of(position.picks[index]) == UNSEEN:
            card = drawn(position, index, weighted(stream, weights, draw_weights(position, index, weights)))
            chosen = index == 0 and owner_of(card) == position.turn
            position.picks[index] = named(position, setup, unmarked(card)) if chosen else card
