"""Super Hack Override's moves as pointing: at a card or a player. The rest are buttons."""

from gamenight.envs.kit import Gesture

from . import actions as ids
from .cards import Card, hack_of, is_face_in, owner_of
from .hacks import NAMES, NOAA, UNDRAWN
from .position import Phase, Position, Setup

_BUTTONS = {
    ids.LEFT: "Send left, to the next seat",
    ids.RIGHT: "Send right, to the seat before",
    ids.PLAY_PUPPET: "Send a Socket Puppet",
    ids.DECLINE: "Let the card go",
    ids.PASS: "Pass",
}
_INSTRUCTIONS = {
    Phase.EXECUTE: "Execute a card: one in your hand, or an opponent's that is face-out.",
    Phase.ORDER_TARGET: "{hack}: choose the player to order.",
    Phase.ORDER_CARD: "{hack}: choose the card that p{target} must execute.",
    Phase.SWAP_FIRST: "{hack}: choose the first card of a swap.",
    Phase.SWAP_SECOND: "{hack}: choose the card to swap it for.",
    Phase.STEAL: "{hack}: choose a card to take.",
    Phase.PUPPET: "A card of yours is being taken. A Socket Puppet in your hand can go instead.",
    Phase.FLIP_FIRST: "{hack}: flip one card of yours, or two of opponents'.",
    Phase.FLIP_SECOND: "{hack}: choose the second card to flip.",
    Phase.DIRECTION: "{hack}: choose the way that everyone passes a card.",
    Phase.PICK: "{hack}: choose a card of yours to {fate}.",
    Phase.SPY: "{hack}: choose a hand to look at.",
}


def card_target(card: Card, mover: int) -> str:
    """Any card of another seat's hand stands for a random one, even if it is known."""
    owner, hack = owner_of(card), hack_of(card)
    if not is_face_in(card):
        return f"p{owner}'s face-out {hack}"
    return f"your {hack}" if owner == mover and hack < UNDRAWN else f"a random card of p{owner}'s hand"


def seat_target(seat: int) -> str:
    return f"player p{seat}"


def gestures(position: Position, setup: Setup, action: int) -> list[Gesture]:
    if action in _BUTTONS:
        return [Gesture(label=_BUTTONS[action])]
    if action >= ids.SEAT:
        return [Gesture([seat_target(ids.seat_of(position, setup, action))])]
    card = ids.card_of(position, setup, action)
    if hack_of(card) == UNDRAWN and owner_of(card) == position.player:
        return [Gesture(label="A random card of your hand")]
    return [Gesture([card_target(card, position.player)])]


def instruction(position: Position, setup: Setup) -> str:
    fate = "be shuffled" if position.hack == NOAA else f"pass {'left' if position.leftward else 'right'}"
    words = _INSTRUCTIONS[Phase(position.phase)]
    return words.format(hack=NAMES[position.hack], target=position.target, fate=fate)
