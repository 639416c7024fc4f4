"""Super Hack Override's observations. Seats are listed clockwise from the observer's own."""

import numpy as np

from gamenight.envs.kit import (
    TERMINAL,
    Encoding,
    Floats,
    Record,
    Records,
    compiled,
    feature,
    has,
    seat_after,
    steps_to,
)

from .cards import MARKED, NO_CARD, hack_of, is_face_in, owner_of
from .foresight.dangers import on_the_brink, peril, threat, verdict
from .foresight.outlook import OUTLOOK, survey
from .hacks import FIREWALL, HACKS, SPOOF, UNDRAWN
from .knowledge import onlooker, unseen_by
from .options import SuperHackOverrideOptions
from .piles import copies
from .position import MAX_PLAYERS, PHASES, Phase, Position, Setup

_PICKS = 2  # a seat never sees more at once


class Raw(Record):
    seated: Floats = feature("1 for each seat in play.", MAX_PLAYERS)
    jailed: Floats = feature("1 for each seat in jail.", MAX_PLAYERS)
    screened: Floats = feature("1 for each seat behind a Screen Door.", MAX_PLAYERS)
    held: Floats = feature("Each hand's size / the cards that a player has.", MAX_PLAYERS)
    table: Floats = feature(
        "Face-out copies of hacks 0 to 10 / their copies in the deck.", MAX_PLAYERS, HACKS
    )
    hand: Floats = feature(
        "Likewise hacks 1 to 10 in hands: the observer's own, then those that it is sure of.",
        MAX_PLAYERS,
        HACKS - 1,
    )
    exposed: Floats = feature(
        "Likewise the part of the observer's hand that everybody is sure of.", HACKS - 1
    )
    order: Floats = feature(
        "Each seat's order: 1 if any, the hack / 10 if seen, and the owner's place from that seat / 5.",
        MAX_PLAYERS,
        3,
    )
    executor: Floats = feature("Whose turn it is, one-hot.", MAX_PLAYERS)
    mover: Floats = feature("Who is to decide, one-hot.", MAX_PLAYERS)
    phase: Floats = feature("What is being decided, one-hot.", PHASES)
    hack: Floats = feature("The hack being resolved, one-hot from 1.", HACKS - 1)
    target: Floats = feature("The seat about to get an order, one-hot.", MAX_PLAYERS)
    leftward: float = feature("1 while Monorail's cards are to go left.")
    pick_owner: Floats = feature("The owner of each picked card in sight, one-hot.", _PICKS, MAX_PLAYERS)
    pick: Floats = feature(
        "Each such card: its hack / 10 if seen, and 1 if face-in, drawn, marked.", _PICKS, 4
    )
    turns: float = feature("Turns played / `max_turns`.")
    deck: Floats = feature("The deck's copies of hacks 1 to 10 / 24.", HACKS - 1)


class Standing(Record):
    cred: Floats = feature("Each free seat's cred / the winning cred, at most 1.", MAX_PLAYERS)
    government: Floats = feature("Each free seat's government hacks / the limit, at most 1.", MAX_PLAYERS)
    brink: Floats = feature("1 for each seat one government hack short of jail.", MAX_PLAYERS)
    shields: Floats = feature("1 for a free seat's face-out Firewall, and Proxy Spoof.", MAX_PLAYERS, 2)
    hand_cred: Floats = feature("Each hand's expected cred / the winning cred, at most 1.", MAX_PLAYERS)
    threat: Floats = feature("A rough chance that each seat has the cards to win in one turn.", MAX_PLAYERS)
    peril: Floats = feature("A rough chance that its rivals have the cards to jail each seat.", MAX_PLAYERS)
    lead: float = feature("0.5 + the observer's lead over its best rival / twice the winning cred, clipped.")
    unseen: Floats = feature(
        "Copies of hacks 1 to 10 that the observer cannot place / all copies.", HACKS - 1
    )


class Features(Raw, Standing):
    """`Raw` comes last in the buffer: Numba would take a record that begins with it for a `Raw`."""


@compiled
def _raw(position: Position, setup: Setup, seat: int, out: Raw) -> None:
    for place in range(setup.players):
        owner = seat_after(seat, place, setup.players)
        out.seated[place] = 1
        out.jailed[place], out.screened[place] = has(position.jailed, owner), has(position.screened, owner)
        out.held[place] = position.held[owner] / setup.cards_each
        table, hand = position.table[owner], position.known[seat, owner]
        for hack in range(HACKS):
            out.table[place, hack] = _share(setup, table, hack)
        for hack in range(1, HACKS):
            out.hand[place, hack - 1] = _share(setup, hand, hack)
        order = position.order[owner]
        if order != NO_CARD:
            out.order[place, 0], out.order[place, 1] = 1, seen_cred(order)
            out.order[place, 2] = steps_to(owner, owner_of(order), setup.players) / (MAX_PLAYERS - 1)
    for hack in range(1, HACKS):
        out.exposed[hack - 1] = _share(setup, position.known[onlooker(setup), seat], hack)
        out.deck[hack - 1] = copies(setup.deck, hack) * (1 / 24)
    out.turns = position.turns / setup.max_turns
    if position.player != TERMINAL:
        _turn_in_progress(position, setup, seat, out)


@compiled
def _share(setup: Setup, pile: int, hack: int) -> float:
    return float(np.float32(copies(pile, hack)) * setup.per_copy[hack])


@compiled
def seen_cred(card: int) -> float:
    return hack_of(card) * (0.1 if hack_of(card) < HACKS else 0.0)


@compiled
def _turn_in_progress(position: Position, setup: Setup, seat: int, out: Raw) -> None:
    out.executor[steps_to(seat, position.turn, setup.players)] = 1
    out.phase[position.phase], out.leftward = 1, position.leftward
    if position.player >= 0:
        out.mover[steps_to(seat, position.player, setup.players)] = 1
    if position.hack:
        out.hack[position.hack - 1] = 1
    if position.phase == Phase.ORDER_CARD or position.phase == Phase.ORDER_DRAW:
        out.target[steps_to(seat, position.target, setup.players)] = 1
    slot = 0
    for index in range(position.picked):
        card = position.picks[index]
        if card != NO_CARD:
            out.pick_owner[slot, steps_to(seat, owner_of(card), setup.players)] = 1
            out.pick[slot, 0], out.pick[slot, 1] = seen_cred(card), is_face_in(card)
            out.pick[slot, 2], out.pick[slot, 3] = hack_of(card) != UNDRAWN, card & MARKED != 0
            slot += 1


@compiled
def _features(position: Position, setup: Setup, seat: int, out: Features) -> None:
    _raw(position, setup, seat, out)
    _standing(position, setup, seat, np.zeros(1, OUTLOOK), out)


@compiled
def _standing(position: Position, setup: Setup, seat: int, outlooks: Records, out: Standing) -> None:
    outlook, per_cred = outlooks[0], 1 / setup.winning_cred
    survey(position, setup, seat, outlook)
    for place in range(setup.players):
        owner = seat_after(seat, place, setup.players)
        if has(outlook.free, owner):
            out.cred[place] = min(1.0, outlook.cred[owner] * per_cred)
            out.government[place] = min(1.0, outlook.government[owner] / setup.government_limit)
            out.brink[place] = on_the_brink(outlook, setup, owner)
            out.shields[place, 0] = copies(position.table[owner], FIREWALL) > 0
            out.shields[place, 1] = copies(position.table[owner], SPOOF) > 0
            out.hand_cred[place] = min(1.0, outlook.hand_cred[owner] * per_cred)
            out.threat[place], out.peril[place] = threat(outlook, setup, owner), peril(outlook, setup, owner)
    out.lead = min(1.0, max(0.0, 0.5 + (out.cred[0] - verdict(outlook, setup).top_rival * per_cred) / 2))
    unseen = unseen_by(position, setup, seat)
    for hack in range(1, HACKS):
        out.unseen[hack - 1] = _share(setup, unseen, hack)


def encoders(options: SuperHackOverrideOptions) -> dict[str, Encoding]:
    return {"features": Encoding(0, Features, _features), "raw": Encoding(0, Raw, _raw)}
