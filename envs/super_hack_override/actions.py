"""Action ids. Most point at a card, by its owner's place clockwise from the mover; the phase is the verb."""

from gamenight.envs.kit import Ints, compiled, has, seat_after, steps_to

from .cards import NO_CARD, Card, face_in, face_out, hack_of, is_face_in, is_face_out, owner_of
from .hacks import DISKETTE, HACKS, PUPPET, STOLEN_GOODS, UNDRAWN
from .piles import copies, one
from .position import MAX_PLAYERS, Position, Seats, Setup

# The first id of each block: a hack in the mover's hand, a face-out hack, a random card of a hand, a seat.
OWN = 0
TABLE = OWN + HACKS - 1
HAND = TABLE + MAX_PLAYERS * HACKS
SEAT = HAND + MAX_PLAYERS
LEFT, RIGHT, PLAY_PUPPET, DECLINE, PASS, ACTIONS = range(SEAT + MAX_PLAYERS, SEAT + MAX_PLAYERS + 6)

# Masks that keep some hacks of a face-out pile.
ANY = one(HACKS) - 1
FLIPPABLE = ANY - (one(DISKETTE + 1) - one(DISKETTE))
EXECUTABLE = FLIPPABLE - sum(one(hack + 1) - one(hack) for hack in (PUPPET, STOLEN_GOODS))


@compiled
def card_of(position: Position, setup: Setup, action: int) -> Card:
    """The card that an action below SEAT points at."""
    if action < TABLE:
        return face_in(position.player, action - OWN + 1)
    if action < HAND:
        owner = seat_after(position.player, (action - TABLE) // HACKS, setup.players)
        return face_out(owner, (action - TABLE) % HACKS)
    return face_in(seat_after(position.player, action - HAND, setup.players), UNDRAWN)


@compiled
def seat_of(position: Position, setup: Setup, action: int) -> int:
    return seat_after(position.player, action - SEAT, setup.players)


@compiled
def action_for(position: Position, setup: Setup, card: Card) -> int:
    """The id of a card in the mover's hand or on a table."""
    if is_face_in(card):
        return OWN + hack_of(card) - 1
    return TABLE + steps_to(position.player, owner_of(card), setup.players) * HACKS + hack_of(card)


@compiled
def offer_own(position: Position, actions: Ints) -> int:
    """Starts a list of actions with the mover's hand. Each `offer_` returns the list's new length."""
    count, hand = 0, position.hand[position.player]
    for hack in range(1, HACKS):
        actions[count] = OWN + hack - 1  # kept only if it is held; this avoids a branch
        count += copies(hand, hack) > 0
    return count


@compiled
def offer_tables(
    position: Position, setup: Setup, actions: Ints, count: int, owners: Seats, mask: int
) -> int:
    """Adds the owners' face-out hacks, less any that is picked already."""
    taken = position.picks[0] if position.picked == 1 and position.player == position.turn else NO_CARD
    for place in range(setup.players):
        owner = seat_after(position.player, place, setup.players)
        if has(owners, owner):
            pile = position.table[owner]
            if is_face_out(taken) and owner_of(taken) == owner:
                pile -= one(hack_of(taken))
            for hack in range(HACKS):
                actions[count] = TABLE + place * HACKS + hack
                count += copies(pile & mask, hack) > 0
    return count


@compiled
def offer_seats(position: Position, setup: Setup, actions: Ints, count: int, seats: Seats, block: int) -> int:
    """Adds an id of the HAND or SEAT block for each of the seats."""
    for place in range(setup.players):
        actions[count] = block + place
        count += has(seats, seat_after(position.player, place, setup.players))
    return count
