"""Handling cards: naming one, drawing one at random, flipping it and passing it on."""

from gamenight.envs.kit import Ints, compiled, has

from . import knowledge
from .cards import MARKED, NO_CARD, Card, face_in, hack_of, is_face_in, owner_of, unmarked
from .hacks import HACKS, UNDRAWN
from .piles import copies, one
from .position import Position, Setup

# The outcome of a draw is a hack, or this for the copy that its holder is ordered to execute.
THE_MARKED_ONE = HACKS


@compiled
def named(position: Position, setup: Setup, card: Card) -> Card:
    """Naming a hack takes a marked copy first."""
    for seat in range(setup.players):
        if position.order[seat] == card:
            return card | MARKED
    return card


@compiled
def next_to_draw(position: Position) -> int:
    """The index of the first random pick that is not drawn yet, or -1."""
    for index in range(position.picked):
        if hack_of(position.picks[index]) == UNDRAWN:
            return index
    return -1


@compiled
def draw_weights(position: Position, index: int, weights: Ints) -> int:
    """Every card of the hand is as likely, but for one that the first pick has drawn."""
    owner = owner_of(position.picks[index])
    pile, order = position.hand[owner], position.order[owner]
    marked = is_face_in(order)
    if index == 1 and is_face_in(position.picks[0]) and owner_of(position.picks[0]) == owner:
        pile -= one(hack_of(position.picks[0]))
        marked = marked and not position.picks[0] & MARKED
    if marked:
        pile -= one(hack_of(order))
    for hack in range(HACKS):
        weights[hack] = copies(pile, hack)
    weights[THE_MARKED_ONE] = marked
    return THE_MARKED_ONE + 1


@compiled
def drawn(position: Position, index: int, outcome: int) -> Card:
    owner = owner_of(position.picks[index])
    return int(position.order[owner]) | MARKED if outcome == THE_MARKED_ONE else face_in(owner, outcome)


@compiled
def disturb(position: Position, setup: Setup, card: Card) -> None:
    """Orders on a card lapse when it is moved or flipped."""
    if card & MARKED:
        for seat in range(setup.players):
            if position.order[seat] == unmarked(card):
                position.order[seat] = NO_CARD


@compiled
def _lift(position: Position, setup: Setup, card: Card) -> None:
    disturb(position, setup, card)
    owner = owner_of(card)
    if is_face_in(card):
        position.hand[owner] -= one(hack_of(card))
        position.held[owner] -= 1
    else:
        position.table[owner] -= one(hack_of(card))


@compiled
def put(position: Position, owner: int, hack: int, in_hand: bool) -> None:
    if in_hand:
        position.hand[owner] += one(hack)
        position.held[owner] += 1
    else:
        position.table[owner] += one(hack)


@compiled
def flip(position: Position, setup: Setup, card: Card) -> None:
    owner, hack = owner_of(card), hack_of(card)
    _lift(position, setup, card)
    put(position, owner, hack, not is_face_in(card))
    if is_face_in(card):
        knowledge.all_see_leave(position, setup, owner, hack)
    else:
        knowledge.all_see_enter(position, setup, owner, hack)


@compiled
def deliver(position: Position, setup: Setup) -> None:
    """Each pick goes to its receiver and keeps its face, except that the jailed hold nothing face-in."""
    for index in range(position.picked):
        card, receiver = position.picks[index], position.receivers[index]
        _lift(position, setup, card)
        put(position, receiver, hack_of(card), is_face_in(card) and not has(position.jailed, receiver))
