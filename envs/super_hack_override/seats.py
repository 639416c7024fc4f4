"""Sets of seats, as bits: who is free, who has cards, and who is shielded."""

from gamenight.envs.kit import compiled, has, seat_after

from .piles import copies
from .position import Position, Seats, Setup


@compiled
def everyone(setup: Setup) -> Seats:
    return (1 << int(setup.players)) - 1


@compiled
def free(position: Position, setup: Setup) -> Seats:
    return everyone(setup) & ~int(position.jailed)


@compiled
def but(seats: Seats, seat: int) -> Seats:
    return seats & ~(1 << seat)


@compiled
def keeps_orders(position: Position, setup: Setup, owner: int) -> bool:
    """Whether other seats' orders for a card of this owner's stand when it is executed."""
    return setup.jailed_cards_keep_orders and has(position.jailed, owner)


@compiled
def next_free(position: Position, setup: Setup, seat: int, leftward: bool) -> int:
    steps = 1 if leftward else setup.players - 1
    seat = seat_after(seat, steps, setup.players)
    while has(position.jailed, seat):
        seat = seat_after(seat, steps, setup.players)
    return seat


@compiled
def with_hands(position: Position, setup: Setup) -> Seats:
    seats = 0
    for seat in range(setup.players):
        seats |= (position.held[seat] > 0) << seat
    return seats


@compiled
def with_tables(position: Position, setup: Setup) -> Seats:
    seats = 0
    for seat in range(setup.players):
        seats |= (position.table[seat] != 0) << seat
    return seats


@compiled
def shielded_by(position: Position, setup: Setup, shield: int) -> Seats:
    """The seats that a face-out Firewall or Proxy Spoof protects from the executor."""
    seats = 0
    for seat in range(setup.players):
        seats |= (copies(position.table[seat], shield) > 0) << seat
    return but(seats & free(position, setup), position.turn)
