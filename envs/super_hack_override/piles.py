"""A pile of cards as one integer, with five bits for each hack's count. So piles add and subtract."""

from gamenight.envs.kit import compiled

from .hacks import GOVERNMENT, HACKS

Pile = int
_WIDTH = 5
_FULL = (1 << _WIDTH) - 1
_ONE_OF_EACH = sum(1 << _WIDTH * hack for hack in range(HACKS))


@compiled
def one(hack: int) -> Pile:
    return 1 << _WIDTH * hack


@compiled
def copies(pile: Pile, hack: int) -> int:
    return int(pile) >> _WIDTH * hack & _FULL


@compiled
def cards_in(pile: Pile) -> int:
    return int(pile) % _FULL  # casting out nines, in base 32


@compiled
def government_in(pile: Pile) -> int:
    return cards_in(pile >> _WIDTH * GOVERNMENT)


@compiled
def cred_in(pile: Pile) -> int:
    cred = 0
    for hack in range(1, HACKS):
        cred += hack * copies(pile, hack)
    return cred


@compiled
def kinds_in(pile: Pile) -> Pile:
    """One of each hack in a pile of at most 16 cards."""
    return pile + 15 * _ONE_OF_EACH >> 4 & _ONE_OF_EACH


@compiled
def without(pile: Pile, hack: int) -> Pile:
    """The pile less one copy of the hack, if it has any."""
    return pile - one(hack) if copies(pile, hack) else pile


def hacks_in(pile: Pile) -> list[int]:
    return [hack for hack in range(HACKS) for _ in range(copies(pile, hack))]
