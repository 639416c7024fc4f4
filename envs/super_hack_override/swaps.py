"""Proxy swaps: the bonus swap, Stolen Goods and Proxy Spoof, their shields, and the Socket Puppet.

A swap is two picks. Two face-out cards or two face-in cards change places; a face-out card and then
a hand is the third kind, a card given for a random one.
"""

from gamenight.envs.kit import Ints, compiled, has, seat_after, size, steps_to

from . import knowledge
from .actions import ANY, DECLINE, HAND, PLAY_PUPPET, offer_own, offer_seats, offer_tables
from .cards import face_in, face_out, is_face_in, owner_of
from .hacks import FIREWALL, GOGGLES, PUPPET, SCREEN_DOOR, SPOOF
from .handling import deliver, flip, named
from .piles import copies
from .position import Phase, Position, Seats, Setup, add_pick, ask
from .seats import but, everyone, shielded_by, with_hands, with_tables


@compiled
def _parties(position: Position, setup: Setup) -> tuple[Seats, Seats]:
    """Whose face-out cards, and whose hands, the hack being resolved can swap."""
    if position.hack == SPOOF:
        return but(with_tables(position, setup), position.turn), 0
    shielded = but(position.screened, position.turn)
    if position.hack == SCREEN_DOOR:
        shielded |= shielded_by(position, setup, SPOOF)
    elif position.hack == GOGGLES:
        shielded |= shielded_by(position, setup, FIREWALL)
    exposed = everyone(setup) & ~shielded
    return with_tables(position, setup) & exposed, with_hands(position, setup) & exposed


@compiled
def begin_swap(position: Position, setup: Setup) -> None:
    """Any two parties have a swap of some kind, and it is compulsory."""
    tables, hands = _parties(position, setup)
    ask(position, position.turn, Phase.SWAP_FIRST if size(tables | hands) >= 2 else Phase.RESOLVED)


@compiled
def first_cards(position: Position, setup: Setup, actions: Ints) -> int:
    tables, hands = _parties(position, setup)
    others = but(hands, position.turn)
    count = offer_own(position, actions) if hands != others and others else 0
    count = offer_tables(position, setup, actions, count, tables, ANY)
    return offer_seats(position, setup, actions, count, others if size(others) >= 2 else 0, HAND)


@compiled
def second_cards(position: Position, setup: Setup, actions: Ints) -> int:
    tables, hands = _parties(position, setup)
    first = position.picks[0]
    if is_face_in(first):  # an executor who swaps face-in chooses a card, and does so first
        tables, hands = 0, but(hands, position.turn)
    count = offer_tables(position, setup, actions, 0, but(tables, owner_of(first)), ANY)
    return offer_seats(position, setup, actions, count, but(hands, owner_of(first)), HAND)


@compiled
def _victims(position: Position, setup: Setup) -> Seats:
    return but(_parties(position, setup)[0], position.turn)


@compiled
def begin_steal(position: Position, setup: Setup) -> None:
    """The executed card itself is swapped, and not a marked twin of it."""
    if _victims(position, setup):
        add_pick(position, face_out(position.turn, position.hack))
        position.phase = Phase.STEAL


@compiled
def loot(position: Position, setup: Setup, actions: Ints) -> int:
    return offer_tables(position, setup, actions, 0, _victims(position, setup), ANY)


@compiled
def may_interrupt(position: Position, seat: int) -> bool:
    """Whether a party is asked. Holding no Puppet makes no difference, or the turn order would tell."""
    return position.hack != SPOOF and seat != position.turn and position.held[seat] > 0


@compiled
def ask_or_swap(position: Position, setup: Setup, last_asked: int) -> None:
    """Both cards are settled. Asks the next party clockwise about a Puppet; with none left, swaps."""
    first, second = owner_of(position.picks[0]), owner_of(position.picks[1])
    for steps in range(steps_to(position.turn, last_asked, setup.players) + 1, setup.players):
        seat = seat_after(position.turn, steps, setup.players)
        if has(1 << first | 1 << second, seat) and may_interrupt(position, seat):
            ask(position, seat, Phase.PUPPET)
            return
    position.receivers[0], position.receivers[1] = second, first
    knowledge.watch_passes(position, setup)
    deliver(position, setup)
    position.phase = Phase.RESOLVED


@compiled
def answers(position: Position, actions: Ints) -> int:
    count = int(copies(position.hand[position.player], PUPPET) > 0)
    actions[0] = PLAY_PUPPET
    actions[count] = DECLINE
    return count + 1


@compiled
def play_puppet(position: Position, setup: Setup) -> None:
    seat = position.player
    flip(position, setup, named(position, setup, face_in(seat, PUPPET)))
    position.picks[0 if owner_of(position.picks[0]) == seat else 1] = face_out(seat, PUPPET)
