"""Super Hack Override's moves in words. `own 7` is in the mover's hand; `p2 7` is face-out before seat 2."""

from gamenight.envs.kit import CHANCE, ActionBlock

from . import actions as ids
from .cards import MARKED, Card, hack_of, is_face_in, owner_of
from .effects import shuffle
from .hacks import UNDRAWN, UNSEEN
from .handling import drawn, next_to_draw
from .options import SuperHackOverrideOptions
from .piles import Pile, hacks_in
from .position import Phase, Position, Setup
from .rules import next_dealt_to

_VERBS = {
    Phase.EXECUTE: "execute",
    Phase.ORDER_CARD: "name",
    Phase.SWAP_FIRST: "swap",
    Phase.SWAP_SECOND: "for",
    Phase.STEAL: "steal",
    Phase.FLIP_FIRST: "flip",
    Phase.FLIP_SECOND: "flip",
    Phase.PICK: "pick",
    Phase.SPY: "spy",
}
_WORDS = {
    ids.LEFT: "send left",
    ids.RIGHT: "send right",
    ids.PLAY_PUPPET: "puppet",
    ids.DECLINE: "decline",
    ids.PASS: "pass",
}


def describe(position: Position, setup: Setup, move: int) -> str:
    if position.player == CHANCE:
        return _outcome(position, setup, move)
    if move in _WORDS:
        return _WORDS[move]
    if move >= ids.SEAT:
        return f"order p{ids.seat_of(position, setup, move)}"
    return choice(position, ids.card_of(position, setup, move))


def choice(position: Position, card: Card) -> str:
    verb, owner, hack = _VERBS[Phase(position.phase)], f"p{owner_of(card)}", hack_of(card)
    if hack == UNDRAWN:
        return f"{verb} {owner} hand"
    return f"{verb} {'own' if is_face_in(card) else owner} {'?' if hack == UNSEEN else hack}"


def draw(card: Card) -> str:
    hack = "?" if hack_of(card) == UNSEEN else hack_of(card)
    return f"draw p{owner_of(card)} {'marked ' if card & MARKED else ''}{hack}"


def spelled(pile: Pile) -> str:
    return " ".join(map(str, hacks_in(pile))) or "nothing"


def _outcome(position: Position, setup: Setup, outcome: int) -> str:
    if position.phase == Phase.DISKETTE:
        return f"diskette p{outcome}"
    if position.phase == Phase.DEAL:
        return f"deal p{next_dealt_to(position, setup)} {outcome}"
    if position.phase == Phase.TORNADO:
        landed = position.copy()  # type: ignore[attr-defined]
        shuffle(landed, outcome)
        return "tornado " + " ".join(f"p{seat}" for seat in landed.receivers[: landed.picked])
    return draw(drawn(position, next_to_draw(position), outcome))


def actions(options: SuperHackOverrideOptions) -> list[ActionBlock]:
    return [
        ActionBlock(
            ids.TABLE - ids.OWN,
            "execute / swap / flip / pick own 1 ... own 10",
            "A hack in the mover's hand.",
        ),
        ActionBlock(
            ids.HAND - ids.TABLE,
            "execute / name / swap / for / steal / flip / pick p0 0 ... p5 10",
            "A face-out hack: 11 ids for each seat, clockwise from the mover's own.",
        ),
        ActionBlock(
            ids.SEAT - ids.HAND,
            "name / swap / for / flip / spy p0 hand ... p5 hand",
            "A random card of a hand, clockwise from the mover's own.",
        ),
        ActionBlock(
            ids.LEFT - ids.SEAT, "order p0 ... p5", "The target of Goggles, clockwise from the mover."
        ),
        ActionBlock(2, "send left / send right", "Monorail's direction; left is clockwise."),
        ActionBlock(2, "puppet / decline", "Whether a Socket Puppet goes in a card's place."),
        ActionBlock(1, "pass", "Only with nothing to execute."),
    ]
