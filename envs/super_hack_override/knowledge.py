"""What each seat is sure of in the other hands, and how that changes as cards move.

Knowledge is a least count of each hack. It never rests on a guess about how somebody plays.
"""

from gamenight.envs.kit import compiled, has, size

from .cards import hack_of, is_face_in, owner_of
from .hacks import HACKS, UNSEEN
from .piles import Pile, copies, kinds_in, one, without
from .position import Position, Setup
from .seats import but


@compiled
def onlooker(setup: Setup) -> int:
    """The observer who knows just what everybody knows."""
    return setup.players


@compiled
def unseen_by(position: Position, setup: Setup, observer: int) -> Pile:
    """The cards whose place the observer is not sure of."""
    pile = setup.deck
    for seat in range(setup.players):
        pile -= position.table[seat] + position.known[observer, seat]
    return pile


@compiled
def all_see_enter(position: Position, setup: Setup, holder: int, hack: int) -> None:
    for observer in range(onlooker(setup) + 1):
        position.known[observer, holder] += one(hack)


@compiled
def all_see_leave(position: Position, setup: Setup, holder: int, hack: int) -> None:
    for observer in range(onlooker(setup) + 1):
        position.known[observer, holder] = without(position.known[observer, holder], hack)


@compiled
def all_see_emptied(position: Position, setup: Setup, holder: int) -> None:
    for observer in range(onlooker(setup) + 1):
        position.known[observer, holder] = 0


@compiled
def glimpse(position: Position, observer: int, holder: int, shown: Pile) -> None:
    """The cards shown may be the very ones that the observer knew of, so the counts do not add up."""
    for hack in range(1, HACKS):
        news = copies(shown, hack) - copies(position.known[observer, holder], hack)
        position.known[observer, holder] += max(news, 0) * one(hack)


@compiled
def _sole_hack(sure: Pile, cards: int) -> int:
    """The hack that all of some cards are known to be, else UNSEEN."""
    if sure == kinds_in(sure) * cards:
        for hack in range(1, HACKS):
            if sure == one(hack) * cards:
                return hack
    return UNSEEN


@compiled
def after_loss(sure: Pile, hack: int) -> Pile:
    """A card that leaves unseen could be any of those known."""
    return sure - kinds_in(sure) if hack == UNSEEN else without(sure, hack)


@compiled
def watch_passes(position: Position, setup: Setup) -> None:
    """The picks are about to go to their receivers, and everybody sees which goes to whom."""
    for observer in range(onlooker(setup) + 1):
        arriving = 0  # four bits a pick: a hand must lose its card before it gains one
        for index in range(position.picked):
            card, receiver = position.picks[index], position.receivers[index]
            if is_face_in(card):
                giver, hack = owner_of(card), hack_of(card)
                sure = position.known[observer, giver]
                if observer != giver and observer != receiver and not has(position.jailed, receiver):
                    hack = _sole_hack(sure, position.held[giver])
                position.known[observer, giver] = after_loss(sure, hack)
                if hack != UNSEEN and not has(position.jailed, receiver):
                    arriving |= hack << 4 * index
        for index in range(position.picked):
            hack = arriving >> 4 * index & 15
            if hack:
                position.known[observer, position.receivers[index]] += one(hack)


@compiled
def watch_tornado(position: Position, setup: Setup) -> None:
    """As `watch_passes`, but a face-in card cannot be followed through the shuffle."""
    for observer in range(onlooker(setup) + 1):
        givers = receivers = 0
        gave = got = UNSEEN
        for index in range(position.picked):
            card = position.picks[index]
            if is_face_in(card):
                givers |= 1 << owner_of(card)
                receivers |= 1 << position.receivers[index]
                gave = hack_of(card) if owner_of(card) == observer else gave
                got = hack_of(card) if position.receivers[index] == observer else got
        _follow_tornado(position, setup, observer, but(givers, observer), but(receivers, observer), gave, got)


@compiled
def _follow_tornado(
    position: Position, setup: Setup, observer: int, givers: int, receivers: int, gave: int, got: int
) -> None:
    """`givers` and `receivers` are the other seats with a face-in card in it."""
    if size(givers) == 1 and givers == receivers and gave == got:
        return  # the only other hand involved must have got back the hack that it put in
    aloft = 0
    if gave != UNSEEN:
        position.known[observer, observer] -= one(gave)
        aloft += one(gave)
    for giver in range(setup.players):
        if has(givers, giver):
            hack = _sole_hack(position.known[observer, giver], position.held[giver])
            if size(givers) == 1 and got != UNSEEN and got != gave:
                hack = got
            position.known[observer, giver] = after_loss(position.known[observer, giver], hack)
            aloft += one(hack) if hack != UNSEEN else 0
    if got != UNSEEN:
        position.known[observer, observer] += one(got)
        aloft = without(aloft, got)
    landed = _sole_hack(aloft, size(receivers))
    for receiver in range(setup.players):
        if has(receivers, receiver) and landed != UNSEEN:
            position.known[observer, receiver] += one(landed)
