"""What each hack does when it is executed. An effect ends by reaching `Phase.RESOLVED`."""

import numpy as np

from gamenight.envs.kit import Ints, compiled, has

from . import knowledge, swaps
from .actions import ANY, EXECUTABLE, FLIPPABLE, HAND, SEAT, offer_own, offer_seats, offer_tables
from .cards import NO_CARD, Card, hack_of, is_face_in, owner_of, unmarked
from .hacks import CIA, FIREWALL, GOGGLES, MONORAIL, NOAA, SCREEN_DOOR, SPOOF, STOLEN_GOODS
from .handling import deliver, disturb, flip, next_to_draw
from .piles import one
from .position import MAX_PLAYERS, Phase, Position, Setup, add_pick, clear_picks, leave_to_chance
from .seats import but, everyone, free, keeps_orders, next_free, shielded_by, with_hands

FACTORIALS = np.cumprod([1, *range(1, MAX_PLAYERS + 1)])


@compiled
def execute(position: Position, setup: Setup, card: Card) -> None:
    """The card flips first, unless its owner is in jail; then its effect begins."""
    executor, hack = position.turn, hack_of(card)
    if keeps_orders(position, setup, owner_of(card)):
        position.order[executor] = NO_CARD
    elif has(position.jailed, owner_of(card)):
        disturb(position, setup, card)
    else:
        flip(position, setup, card)
    position.hack, position.phase = hack, Phase.RESOLVED
    if hack == SCREEN_DOOR:
        position.screened |= 1 << executor
        swaps.begin_swap(position, setup)
    elif hack == GOGGLES:
        position.phase = Phase.ORDER_TARGET
    elif hack == STOLEN_GOODS or (hack == SPOOF and setup.players == 2 and is_face_in(card)):
        swaps.begin_steal(position, setup)
    elif hack == FIREWALL:
        position.phase = Phase.FLIP_FIRST
    elif hack == SPOOF:
        swaps.begin_swap(position, setup)
    elif hack == NOAA:
        position.phase = Phase.PICK
    elif hack == MONORAIL:
        position.phase = Phase.DIRECTION
    elif hack == CIA and but(with_hands(position, setup), executor):
        position.phase = Phase.SPY


@compiled
def draw_or_resolve(position: Position, setup: Setup) -> None:
    """The picks of a swap, Firewall or CIA are named. Chance draws the random ones before anything moves."""
    if next_to_draw(position) >= 0:
        leave_to_chance(position, Phase.DRAW)
    elif position.hack == FIREWALL:
        _flip_picks(position, setup)
    elif position.hack == CIA:
        _show_picks(position)
    else:
        swaps.ask_or_swap(position, setup, position.turn)


# Computer Goggles


@compiled
def order_targets(position: Position, setup: Setup, actions: Ints) -> int:
    """The free and unshielded seats that have something to execute.

    There is always one: an opponent could execute these Goggles, or else the executor that one's Firewall.
    """
    offering = 0
    for seat in range(setup.players):
        offering |= (position.table[seat] & EXECUTABLE != 0) << seat
    able = 0
    for seat in range(setup.players):
        able |= (position.held[seat] > 0 or but(offering, seat) != 0) << seat
    targets = able & free(position, setup) & ~shielded_by(position, setup, FIREWALL)
    return offer_seats(position, setup, actions, 0, targets, SEAT)


@compiled
def order_cards(position: Position, setup: Setup, actions: Ints) -> int:
    count = offer_tables(position, setup, actions, 0, but(everyone(setup), position.target), EXECUTABLE)
    return offer_seats(
        position, setup, actions, count, with_hands(position, setup) & 1 << position.target, HAND
    )


@compiled
def name_order(position: Position, setup: Setup, card: Card) -> None:
    position.order[position.target] = NO_CARD
    if is_face_in(card):
        add_pick(position, card)
        leave_to_chance(position, Phase.ORDER_DRAW)
    else:
        give_order(position, setup, card)


@compiled
def give_order(position: Position, setup: Setup, card: Card) -> None:
    position.order[position.target] = unmarked(card)
    position.target = 0
    clear_picks(position)
    swaps.begin_swap(position, setup)


# Firewall


@compiled
def flippable(position: Position, setup: Setup, actions: Ints) -> int:
    """Any free seat's card at first; after an opponent's, a different one of an opponent's."""
    owners, hands = free(position, setup), but(with_hands(position, setup), position.turn)
    count = 0
    if position.picked:
        first = position.picks[0]
        owners = but(owners, position.turn)
        if is_face_in(first) and position.held[owner_of(first)] == 1:
            hands = but(hands, owner_of(first))
    else:
        count = offer_own(position, actions)
    count = offer_tables(position, setup, actions, count, owners, FLIPPABLE)
    return offer_seats(position, setup, actions, count, hands, HAND)


@compiled
def _flip_picks(position: Position, setup: Setup) -> None:
    # Hands are shown first, so that a card flipped into one is not mistaken for a twin that came out.
    for from_hand in (True, False):
        for index in range(position.picked):
            if is_face_in(position.picks[index]) == from_hand:
                flip(position, setup, position.picks[index])
    position.phase = Phase.RESOLVED


# NOAA Weather Control and Monorail Control


@compiled
def own_cards(position: Position, setup: Setup, actions: Ints) -> int:
    return offer_tables(position, setup, actions, offer_own(position, actions), 1 << position.player, ANY)


@compiled
def pick(position: Position, setup: Setup, card: Card) -> None:
    add_pick(position, card)
    position.player = next_free(position, setup, position.player, True)
    if position.player != position.turn:
        return
    if position.hack == NOAA:
        leave_to_chance(position, Phase.TORNADO)
        return
    for index in range(position.picked):
        position.receivers[index] = next_free(
            position, setup, owner_of(position.picks[index]), position.leftward
        )
    knowledge.watch_passes(position, setup)
    deliver(position, setup)
    position.phase = Phase.RESOLVED


@compiled
def shuffle(position: Position, outcome: int) -> None:
    """Sets the receivers to one of the arrangements of the pickers; outcome 0 deals every card back."""
    for index in range(position.picked):
        other = index - outcome % (index + 1)
        outcome //= index + 1
        position.receivers[index] = position.receivers[other]
        position.receivers[other] = owner_of(position.picks[index])


@compiled
def tornado(position: Position, setup: Setup, outcome: int) -> None:
    shuffle(position, outcome)
    knowledge.watch_tornado(position, setup)
    deliver(position, setup)
    position.phase = Phase.RESOLVED


# CIA Satellite


@compiled
def hands_to_spy_on(position: Position, setup: Setup, actions: Ints) -> int:
    return offer_seats(position, setup, actions, 0, but(with_hands(position, setup), position.turn), HAND)


@compiled
def _show_picks(position: Position) -> None:
    shown = 0
    for index in range(position.picked):
        shown += one(hack_of(position.picks[index]))
    knowledge.glimpse(position, position.turn, owner_of(position.picks[0]), shown)
    position.phase = Phase.RESOLVED
