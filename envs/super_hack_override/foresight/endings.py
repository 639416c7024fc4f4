"""The ways in which the mover could finish the effect that an action begins or continues."""

from typing import NamedTuple

import numpy as np

from gamenight.envs.kit import Ints, Record, Records, compiled, dtype_of, field, has, size

from .. import effects, swaps
from ..actions import ACTIONS, LEFT, PASS, PLAY_PUPPET, card_of, seat_of
from ..cards import NO_CARD, Card, face_in, face_out, hack_of, is_face_in, is_face_out, owner_of
from ..hacks import NOAA, PUPPET, SCREEN_DOOR
from ..piles import cards_in
from ..position import Phase, Position, Setup, add_pick, clear_picks
from ..seats import keeps_orders, next_free
from .outlook import Outlook, add_risk, lift, shift, turn_over

NOTHING, SWAP, FLIP, ORDER, SEND, SCATTER = range(6)
_MOST_ENDINGS = 32 * 32  # 25 cards and 6 hands, in pairs


class Ending(Record):
    kind: int = field(np.int16)
    first: Card = field(np.int16)
    second: Card = field(np.int16)
    to_seat: int = field(np.int8)  # who gets an order, or the mover's card by Monorail
    from_seat: int = field(np.int8)  # whose card Monorail brings


class Workspace(NamedTuple):
    positions: Records
    firsts: Ints
    seconds: Ints
    endings: Records


_POSITION, _ENDING = dtype_of(Position), dtype_of(Ending)


@compiled
def workspace() -> Workspace:
    firsts, seconds = np.empty(ACTIONS, np.int32), np.empty(ACTIONS, np.int32)
    return Workspace(np.empty(1, _POSITION), firsts, seconds, np.empty(_MOST_ENDINGS, _ENDING))


@compiled
def begin(position: Position, setup: Setup, action: int, outlook: Outlook) -> None:
    """Applies the flip that comes before any ending: of the executed card, or of a Puppet."""
    if action == PLAY_PUPPET:
        turn_over(outlook, face_in(outlook.seat, PUPPET))
    elif position.phase == Phase.EXECUTE and action != PASS:
        card = card_of(position, setup, action)
        if keeps_orders(position, setup, owner_of(card)):
            outlook.order[outlook.seat] = NO_CARD
        else:
            turn_over(outlook, card)
        outlook.screened |= (hack_of(card) == SCREEN_DOOR) << outlook.seat


@compiled
def _note(ending: Ending, kind: int, first: Card, second: Card) -> int:
    ending.kind, ending.first, ending.second = kind, first, second
    return 1


@compiled
def list_endings(position: Position, setup: Setup, action: int, room: Workspace) -> int:
    """Writes at least one ending into the workspace, and returns how many."""
    room.positions[0] = position
    trial, phase, endings = room.positions[0], position.phase, room.endings
    count = 0
    if phase == Phase.EXECUTE and action != PASS:
        effects.execute(trial, setup, card_of(position, setup, action))
        count = _after_executing(trial, setup, room)
    elif phase == Phase.SWAP_FIRST or phase == Phase.FLIP_FIRST:
        count = _pairs(trial, setup, card_of(position, setup, action), 0, room.seconds, endings)
    elif phase == Phase.SWAP_SECOND or phase == Phase.STEAL or phase == Phase.FLIP_SECOND:
        kind = FLIP if phase == Phase.FLIP_SECOND else SWAP
        count = _note(endings[0], kind, position.picks[0], card_of(position, setup, action))
    elif phase == Phase.PUPPET:
        own = 0 if owner_of(position.picks[0]) == position.player else 1
        going = face_out(position.player, PUPPET) if action == PLAY_PUPPET else position.picks[own]
        count = _note(endings[0], SWAP, position.picks[1 - own], going)
    elif phase == Phase.ORDER_TARGET:
        trial.target = seat_of(position, setup, action)
        for index in range(effects.order_cards(trial, setup, room.firsts)):
            count += _order(trial, card_of(trial, setup, room.firsts[index]), endings[count])
    elif phase == Phase.ORDER_CARD:
        count = _order(trial, card_of(position, setup, action), endings[0])
    elif phase == Phase.DIRECTION:
        trial.leftward = action == LEFT
        count = _sendings(trial, setup, room.firsts, endings)
    elif phase == Phase.PICK:
        count = _sending(trial, setup, card_of(position, setup, action), endings[0])
    return count if count else _note(endings[0], NOTHING, NO_CARD, NO_CARD)


@compiled
def _after_executing(trial: Position, setup: Setup, room: Workspace) -> int:
    """For Goggles these are the swaps, whatever the order."""
    firsts, endings, count = room.firsts, room.endings, 0
    if trial.phase == Phase.ORDER_TARGET:
        swaps.begin_swap(trial, setup)
    if trial.phase == Phase.SWAP_FIRST or trial.phase == Phase.FLIP_FIRST:
        swapping = trial.phase == Phase.SWAP_FIRST
        cards = (
            swaps.first_cards(trial, setup, firsts) if swapping else effects.flippable(trial, setup, firsts)
        )
        for index in range(cards):
            first = card_of(trial, setup, firsts[index])
            count += _pairs(trial, setup, first, firsts[index], room.seconds, endings[count:])
    elif trial.phase == Phase.STEAL:
        for index in range(swaps.loot(trial, setup, firsts)):
            count += _note(endings[count], SWAP, trial.picks[0], card_of(trial, setup, firsts[index]))
    elif trial.phase == Phase.PICK or trial.phase == Phase.DIRECTION:
        count = _sendings(trial, setup, firsts, endings)
        if trial.phase == Phase.DIRECTION and size(trial.jailed) < setup.players - 2:
            trial.leftward = True
            count += _sendings(trial, setup, firsts, endings[count:])
    return count


@compiled
def _pairs(trial: Position, setup: Setup, first: Card, least: int, seconds: Ints, endings: Records) -> int:
    """A first card with each second whose action is at least `least`, which keeps out mirror images."""
    kind = FLIP if trial.phase == Phase.FLIP_FIRST else SWAP
    if kind == FLIP and owner_of(first) == trial.turn:
        return _note(endings[0], FLIP, first, NO_CARD)
    add_pick(trial, first)
    cards = (
        effects.flippable(trial, setup, seconds)
        if kind == FLIP
        else swaps.second_cards(trial, setup, seconds)
    )
    clear_picks(trial)
    count = 0
    for index in range(cards):
        if seconds[index] >= least:
            count += _note(endings[count], kind, first, card_of(trial, setup, seconds[index]))
    return count


@compiled
def _order(trial: Position, card: Card, ending: Ending) -> int:
    ending.to_seat = trial.target
    return _note(ending, ORDER, card, NO_CARD)


@compiled
def _sending(trial: Position, setup: Setup, card: Card, ending: Ending) -> int:
    ending.to_seat = next_free(trial, setup, trial.player, trial.leftward)
    ending.from_seat = next_free(trial, setup, trial.player, not trial.leftward)
    return _note(ending, SCATTER if trial.hack == NOAA else SEND, card, NO_CARD)


@compiled
def _sendings(trial: Position, setup: Setup, cards: Ints, endings: Records) -> int:
    count = effects.own_cards(trial, setup, cards)
    for index in range(count):
        _sending(trial, setup, card_of(trial, setup, cards[index]), endings[index])
    return count


@compiled
def swap(outlook: Outlook, first: Card, second: Card) -> None:
    shift(outlook, second, owner_of(first), is_face_in(second))
    shift(outlook, first, owner_of(second), is_face_in(first))


@compiled
def finish(outlook: Outlook, setup: Setup, ending: Ending) -> None:
    first, second = ending.first, ending.second
    if ending.kind == SWAP:
        swap(outlook, first, second)
    elif ending.kind == FLIP:
        if is_face_in(second):  # it is drawn before the first can join that hand
            first, second = second, first
        turn_over(outlook, first)
        if second != NO_CARD:
            turn_over(outlook, second)
    elif ending.kind == ORDER:
        # What obeying would do is counted at once, but for the cred of a hand card.
        owner = owner_of(first)
        if is_face_out(first):
            turn_over(outlook, first)
        else:
            add_risk(outlook, owner, min(1.0, outlook.hand_government[owner] / outlook.held[owner]))
        outlook.order[ending.to_seat] = first
    elif ending.kind != NOTHING:
        _send(outlook, setup, ending)


@compiled
def _government_share(outlook: Outlook, seat: int) -> float:
    return float(outlook.government[seat] / max(1, cards_in(outlook.table[seat])))


@compiled
def _send(outlook: Outlook, setup: Setup, ending: Ending) -> None:
    """The others' picks are secret, so each is taken to send a random face-out card, of no cred."""
    cred, government = lift(outlook, ending.first)
    outlook.held[outlook.seat] += is_face_in(ending.first)
    shown, coming = is_face_out(ending.first), 0.0
    for seat in range(setup.players):
        if has(outlook.free, seat):
            gets, gives = 1.0 * (seat == ending.to_seat), 1.0 * (seat == ending.from_seat)
            if ending.kind == SCATTER:
                gets = gives = 1 / size(outlook.free)
            outlook.cred[seat] += gets * cred * shown
            if seat == outlook.seat:
                coming += gets * government * shown
            else:
                share = _government_share(outlook, seat)
                coming += gives * share
                add_risk(outlook, seat, gets * government * shown * (1 - share))
    add_risk(outlook, outlook.seat, coming)
