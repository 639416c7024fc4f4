"""The eleven hacks, and two things packed into integers: a pile of cards, and one card in its place."""

from gamenight.envs.kit import compiled

# A hack is known by its cred.
DISKETTE, PUPPET, SCREEN_DOOR, GOGGLES, STOLEN_GOODS, FIREWALL, SPOOF, NOAA, MONORAIL, CIA, MAINFRAME = range(
    11
)
HACKS = 11
NAMES = (
    "Diskette",
    "Socket Puppet",
    "Screen Door",
    "Computer Goggles",
    "Stolen Goods",
    "Firewall",
    "Proxy Spoof",
    "NOAA Weather Control",
    "Monorail Control",
    "CIA Satellite",
    "The Mainframe",
)
GOVERNMENT = NOAA  # the least cred of a government hack

# In place of a hack: a random card that chance has yet to draw, and a card that the observer has not seen.
UNDRAWN, UNSEEN = 14, 15

# A pile holds a count of each hack in five bits, so piles add and subtract like numbers.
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


# A card is a hack, its owner and its face. MARKED sets the copy that Goggles turned apart from its twins.
Card = int
NO_CARD = 0
_FACE_IN, _FACE_OUT, MARKED = 1 << 7, 1 << 8, 1 << 9


@compiled
def face_in(owner: int, hack: int) -> Card:
    return _FACE_IN | int(owner) << 4 | int(hack)


@compiled
def face_out(owner: int, hack: int) -> Card:
    return _FACE_OUT | int(owner) << 4 | int(hack)


@compiled
def is_face_in(card: Card) -> bool:
    return card & _FACE_IN != 0


@compiled
def is_face_out(card: Card) -> bool:
    return card & _FACE_OUT != 0


@compiled
def owner_of(card: Card) -> int:
    return int(card) >> 4 & 7


@compiled
def hack_of(card: Card) -> int:
    return int(card) & 15


@compiled
def unmarked(card: Card) -> Card:
    return card & ~MARKED
