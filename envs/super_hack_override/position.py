"""The records that hold a game of Super Hack Override, and plain questions about them."""

from enum import IntEnum

import numpy as np

from gamenight.envs.kit import CHANCE, BasePosition, BaseSetup, Floats, Ints, compiled, field

from .cards import NO_CARD, Card
from .hacks import HACKS
from .piles import Pile

MAX_PLAYERS = 6
Seats = int  # a set of seats, as bits


class Phase(IntEnum):
    """What is to be decided next."""

    DISKETTE = 0  # chance: who holds it
    DEAL = 1  # chance
    EXECUTE = 2
    ORDER_TARGET = 3
    ORDER_CARD = 4
    ORDER_DRAW = 5  # chance: the ordered card of a hand
    SWAP_FIRST = 6
    SWAP_SECOND = 7
    STEAL = 8
    PUPPET = 9
    FLIP_FIRST = 10
    FLIP_SECOND = 11
    DIRECTION = 12
    PICK = 13
    TORNADO = 14  # chance: where NOAA's cards land
    SPY = 15
    DRAW = 16  # chance: a random card for a swap, Firewall or CIA
    RESOLVED = 17  # the hack has had its effect; only a finished game rests here


PHASES = len(Phase)


class Position(BasePosition):
    phase: int = field(np.int8)
    turn: int = field(np.int8)  # the executor
    hack: int = field(np.int8)  # the one being resolved, else 0
    target: int = field(np.int8)  # of Goggles, until the order is given
    leftward: bool = field(np.bool_)  # Monorail's direction; left is clockwise
    jailed: Seats = field(np.int8)
    screened: Seats = field(np.int8)
    winners: Seats = field(np.int8)
    capped: bool = field(np.bool_)
    # The cards that the hack will act on, and where each goes. They stay in place until all are settled.
    picked: int = field(np.int8)
    picks: Ints = field(np.int16, MAX_PLAYERS)
    receivers: Ints = field(np.int8, MAX_PLAYERS)
    turns: int = field(np.int16)  # completed
    order: Ints = field(np.int16, MAX_PLAYERS)  # the card that each seat must execute
    held: Ints = field(np.int8, MAX_PLAYERS)  # hand sizes
    stock: Pile = field(np.int64)  # not yet dealt, or set aside
    table: Ints = field(np.int64, MAX_PLAYERS)  # face-out piles
    hand: Ints = field(np.int64, MAX_PLAYERS)
    # known[observer, holder]: the pile that an observer is sure of in a hand. The seats are followed by
    # an onlooker, who has no cards and so knows what everybody knows.
    known: Ints = field(np.int64, MAX_PLAYERS + 1, MAX_PLAYERS)


class Setup(BaseSetup):
    cards_each: int = field(np.int8)
    winning_cred: int = field(np.int8)
    government_limit: int = field(np.int8)
    jailed_cards_keep_orders: bool = field(np.bool_)  # when they are executed; not in v0
    max_turns: int = field(np.int16)
    deck: Pile = field(np.int64)  # with the Diskette, if it is in play
    per_copy: Floats = field(np.float32, HACKS)  # 1 / a hack's copies in the deck


@compiled
def ask(position: Position, seat: int, phase: int) -> None:
    position.player, position.phase = seat, phase


@compiled
def leave_to_chance(position: Position, phase: int) -> None:
    ask(position, CHANCE, phase)


@compiled
def add_pick(position: Position, card: Card) -> None:
    position.picks[position.picked] = card
    position.picked += 1


@compiled
def clear_picks(position: Position) -> None:
    position.picked = 0
    for index in range(MAX_PLAYERS):
        position.picks[index], position.receivers[index] = NO_CARD, 0
