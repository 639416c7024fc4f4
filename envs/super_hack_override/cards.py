"""One card in its place, packed into an integer."""

from gamenight.envs.kit import compiled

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
