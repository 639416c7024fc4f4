"""Who wins or is jailed on an outlook as it stands, and who could be one turn later."""

from typing import NamedTuple

from gamenight.envs.kit import compiled, has

from ..cards import hack_of, is_face_in, is_face_out
from ..hacks import FIREWALL, GOGGLES, GOVERNMENT, HACKS, MONORAIL, SCREEN_DOOR, SPOOF, STOLEN_GOODS
from ..piles import Pile, copies, government_in, one
from ..position import Setup
from .outlook import Outlook, holds

_LARGEST_GAIN = FIREWALL + HACKS - 1  # in one turn


class Verdict(NamedTuple):
    """Chances for the outlook's seat, were the turn to end now."""

    win: float
    jail: float
    beaten: float  # by a rival's cred
    rivals_jailed: float  # the expected number
    top_rival: float  # cred


@compiled
def jail_chance(outlook: Outlook, setup: Setup, seat: int) -> float:
    short = setup.government_limit - outlook.government[seat]
    if short <= 0:
        return 1.0
    return float(outlook.one_more[seat] if short == 1 else outlook.two_more[seat] * (short == 2))


@compiled
def on_the_brink(outlook: Outlook, setup: Setup, seat: int) -> bool:
    """One government hack short of jail."""
    return has(outlook.free, seat) and outlook.government[seat] == setup.government_limit - 1


@compiled
def verdict(outlook: Outlook, setup: Setup) -> Verdict:
    own = outlook.cred[outlook.seat]
    alone, beaten, jailed, top = 1.0, 0.0, 0.0, 0.0
    for rival in range(setup.players):
        if rival != outlook.seat and has(outlook.free, rival):
            chance = jail_chance(outlook, setup, rival)
            alone *= chance
            jailed += chance
            top = max(top, outlook.cred[rival] * (chance < 1))
            if outlook.cred[rival] >= setup.winning_cred and outlook.cred[rival] > own:
                beaten = max(beaten, 1 - chance)
    jail = jail_chance(outlook, setup, outlook.seat)
    win = (1 - jail) * (1 - beaten if own >= setup.winning_cred else alone)
    return Verdict(win, jail, beaten, jailed, top)


@compiled
def _exposed(outlook: Outlook, seat: int, hack: int) -> bool:
    """Whether somebody else's Screen Door, Goggles or Stolen Goods can swap a seat's cards."""
    if not has(outlook.free, seat):
        return True
    shield = SPOOF if hack == SCREEN_DOOR else FIREWALL
    return not has(outlook.screened, seat) and (
        hack == STOLEN_GOODS or not copies(outlook.table[seat], shield)
    )


@compiled
def _within_reach(outlook: Outlook, setup: Setup, seat: int, hack: int) -> Pile:
    """The others' face-out cards that a seat could take with a hack."""
    pile = 0
    for owner in range(setup.players):
        if owner != seat and (hack == SPOOF or _exposed(outlook, owner, hack)):
            pile += outlook.table[owner]
    return pile


@compiled
def _offers(pile: Pile, least: float, ceiling: int) -> bool:
    """Whether a pile has a hack of at least some cred, and below the ceiling."""
    return least <= ceiling - 1 and pile & one(ceiling) - 1 >= one(int(max(least, 0) + 0.999))


@compiled
def threat(outlook: Outlook, setup: Setup, seat: int) -> float:
    """A rough chance that a free seat has the cards to reach the winning cred in one turn."""
    need = setup.winning_cred - outlook.cred[seat]
    if need > _LARGEST_GAIN or need <= 0:
        return 1.0 if need <= 0 else 0.0
    ceiling = GOVERNMENT if on_the_brink(outlook, setup, seat) else HACKS
    order, on_tables = outlook.order[seat], _within_reach(outlook, setup, seat, SPOOF)
    misses = no_partner = 1.0
    for hack in range(1, ceiling):
        enough = hack >= need
        if hack == SCREEN_DOOR or hack == GOGGLES:
            loot = _within_reach(outlook, setup, seat, hack)
            usable = (
                hack_of(order) == hack if is_face_out(order) else not order and copies(on_tables, hack) > 0
            )
            if usable and outlook.held[seat] and _offers(loot, need, ceiling):
                return 1.0
            enough |= _offers(loot, need - hack, ceiling)
        elif hack == STOLEN_GOODS or (hack == SPOOF and setup.players == 2):
            enough = _offers(_within_reach(outlook, setup, seat, hack), need, ceiling)
        misses *= 1 - holds(outlook, seat, hack) * enough
        no_partner *= 1 - holds(outlook, seat, hack) * (hack != FIREWALL and hack + FIREWALL >= need)
    chance = 1 - misses * (1 - holds(outlook, seat, FIREWALL) * (1 - no_partner))
    if is_face_in(order):
        return chance / max(1, int(outlook.held[seat]))
    return 0.0 if is_face_out(order) else chance


@compiled
def _rivals_can_execute(outlook: Outlook, setup: Setup, seat: int, hack: int) -> float:
    nobody = 1.0
    for rival in range(setup.players):
        if rival != seat and has(outlook.free, rival) and not outlook.order[rival]:
            nobody *= 1 - holds(outlook, rival, hack)
            for owner in range(setup.players):
                nobody *= owner == rival or not copies(outlook.table[owner], hack)
    return 1 - nobody


@compiled
def peril(outlook: Outlook, setup: Setup, seat: int) -> float:
    """A rough chance that some rival has the cards to jail a seat in one turn."""
    if not on_the_brink(outlook, setup, seat):
        return 0.0
    safe = 1 - _rivals_can_execute(outlook, setup, seat, MONORAIL) / 2  # the seat's own pick may save it
    if outlook.held[seat]:
        harmless = max(0.0, 1 - outlook.hand_government[seat] / outlook.held[seat])
        safe *= 1 - _rivals_can_execute(outlook, setup, seat, FIREWALL) * (1 - min(1.0, harmless) ** 2)
    if government_in(_within_reach(outlook, setup, seat, SPOOF)):
        for hack in (SCREEN_DOOR, GOGGLES, SPOOF):
            if setup.players > 2 if hack == SPOOF else _exposed(outlook, seat, hack):
                safe *= 1 - _rivals_can_execute(outlook, setup, seat, hack)
    return float(1 - safe)
