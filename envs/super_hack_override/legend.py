"""The cards' names and what they do, in a few words, for a person."""

import re

from . import actions as ids
from .cards import hack_of
from .hacks import GOVERNMENT, HACKS, NAMES
from .piles import hacks_in
from .position import Position, Setup
from .render import hand_as_known

_EFFECTS = (
    "stays face-out",
    "can go in place of a card that is taken from you",
    "no swaps or thefts from you for a round; then swap",
    "order a player's next move; then swap",
    "trade it for an opponent's face-out card",
    "flip 1 of yours or 2 of others'; stops Goggles",
    "swap opponents' face-out cards; stops Screen Door",
    "everyone's picks are shuffled",
    "everyone passes a card on",
    "see two cards of a hand",
    "no effect",
)
# What fits on a card.
IN_BRIEF = (
    "no effect",
    "a decoy",
    "shield, swap",
    "order, swap",
    "trade it",
    "flip cards",
    "swap others'",
    "all shuffle",
    "all pass on",
    "see a hand",
    "no effect",
)
_CARD = re.compile(r"(?:own|p\d|marked|sent|up) (\d+)$")


def explained(hack: int) -> str:
    return f"{NAMES[hack]}{' (government)' * (hack >= GOVERNMENT)}: {_EFFECTS[hack]}"


def gloss(line: str, seat: int | None) -> str:
    """With the name of the card that it ends in."""
    found = _CARD.search(line)
    return f"{line} ({NAMES[int(found[1])]})" if found else line


def legend(position: Position, setup: Setup, seat: int | None) -> list[str]:
    """A line for each hack that is in sight."""
    seats = range(setup.players)
    piles = [
        *(position.table[owner] for owner in seats),
        *(hand_as_known(position, owner, seat) for owner in seats),
    ]
    in_sight = sorted({hack for pile in piles for hack in hacks_in(pile)})
    return [f"{hack:>2} {explained(hack)}" for hack in in_sight]


def remark(position: Position, setup: Setup, action: int) -> str:
    hack = hack_of(ids.card_of(position, setup, action)) if action < ids.SEAT else HACKS
    return NAMES[hack] if hack < HACKS else ""
