"""Super Hack Override in plain text: the position, and a summary of the rules."""

from gamenight.envs.kit import TERMINAL, has

from .cards import MARKED, NO_CARD, Card, hack_of, is_face_in, owner_of
from .hacks import HACKS, NAMES, NOAA
from .knowledge import unseen_by
from .notation import spelled
from .options import SuperHackOverrideOptions
from .piles import Pile, cards_in, cred_in, government_in
from .position import Phase, Position, Setup

_EFFECTS = (
    "always face-out, and does nothing.",
    "when a bonus swap or Stolen Goods would take a card of yours, you may send this from your hand instead, "
    "face-out.",
    "until your next turn, others' bonus swaps and Stolen Goods cannot touch you. Then make a bonus swap.",
    "order a player to execute, on their next turn, a random card of their hand or a face-out card that you "
    "name; the order lapses if that card is disturbed. Then make a bonus swap.",
    "trade this for an opponent's face-out card.",
    "flip one card of yours, or two of opponents'. Face-out, it shields you from others' Computer Goggles.",
    "swap two opponents' face-out cards, whatever their shields; with two players, if played from your hand, "
    "trade it for a face-out card. Face-out, it shields you from others' Screen Door swaps.",
    "every free player secretly picks a card of their own; the cards are shuffled and dealt out again.",
    "name a direction; every free player secretly picks a card of their own and passes it that way.",
    "look at two random cards of an opponent's hand.",
    "does nothing.",
)
_DOING = {
    Phase.EXECUTE: "executes a hack",
    Phase.ORDER_TARGET: "chooses whom to order",
    Phase.ORDER_CARD: "names the card that p{target} must execute",
    Phase.SWAP_FIRST: "chooses the first card of a swap",
    Phase.SWAP_SECOND: "chooses what it is swapped for",
    Phase.STEAL: "chooses a card to steal",
    Phase.PUPPET: "may send a Socket Puppet instead",
    Phase.FLIP_FIRST: "chooses a card to flip",
    Phase.FLIP_SECOND: "chooses a second card to flip",
    Phase.DIRECTION: "chooses a direction",
    Phase.PICK: "secretly picks a card to send{direction}",
    Phase.SPY: "chooses a hand to look at",
}
_CHANCE = {
    Phase.DISKETTE: "The cards are being dealt.",
    Phase.DEAL: "The cards are being dealt.",
    Phase.ORDER_DRAW: "A random card is being drawn.",
    Phase.DRAW: "A random card is being drawn.",
    Phase.TORNADO: "The picks are being shuffled.",
}


def summary(options: SuperHackOverrideOptions) -> str:
    cards, cred, limit = options.table
    hacks = [
        f"{hack} {NAMES[hack]} ({count} in the deck): {_EFFECTS[hack]}"
        for hack, count in enumerate(options.copies)
        if count
    ]
    return (
        f"Each player has {cards} cards, called hacks, each either face-in (in hand, secret) or face-out (on "
        "the table). On your turn you execute one: flip a card of your hand face-out, or an opponent's "
        "face-out card (not a 0, 1 or 4) back into their hand. Either way its effect is yours. Your cred is "
        f"the sum of your face-out cards. After each turn, whoever has {limit} government hacks (7 to 10) "
        "face-out is jailed: they lose, and all their cards stay face-out for anyone to execute. Then the "
        f"last free player wins, or else the highest cred of {cred} or more. "
        f"After {options.turn_cap} turns the free players draw.\n\n"
        "A bonus swap is compulsory, between any two players: two face-out cards, two "
        "face-in cards (random, but you choose your own), or a face-out card given for a random face-in one. "
        "In moves, `own 7` is a card in your hand, `p2 7` is face-out in front of p2, and `p2 hand` is a "
        "random card of p2's hand.\n\n" + "\n".join(hacks)
    )


def text(position: Position, setup: Setup, seat: int | None = None) -> str:
    """With no seat, the position is whole, and every secret is shown."""
    lines = [
        f"Super Hack Override. {setup.winning_cred} cred wins; {setup.government_limit} government hacks "
        f"jail. Turns played: {position.turns} of {setup.max_turns}.",
        status(position, setup),
    ]
    if picks := [card_in_words(card) for card in position.picks.tolist() if card != NO_CARD]:
        lines.append(f"Picked: {'; '.join(picks)}")
    for owner in range(setup.players):
        lines += ["", *_hacker(position, owner, seat)]
    rest = f"{'Undealt' if seat is None else 'Unseen'}: {spelled(out_of_sight(position, setup, seat))}"
    return "\n".join([*lines, "", rest])


def out_of_sight(position: Position, setup: Setup, seat: int | None) -> Pile:
    return position.stock if seat is None else unseen_by(position, setup, seat)


def hand_as_known(position: Position, owner: int, seat: int | None) -> Pile:
    return int(position.hand[owner] if seat is None else position.known[seat, owner])


def status(position: Position, setup: Setup) -> str:
    if position.player == TERMINAL:
        winners = ", ".join(f"p{seat}" for seat in range(setup.players) if has(position.winners, seat))
        return f"The game is over: {'drawn at the turn cap by' if position.capped else 'won by'} {winners}."
    phase = Phase(position.phase)
    executed = f"p{position.turn} executed {NAMES[position.hack]}. " if position.hack else ""
    if phase in _CHANCE:
        return executed + _CHANCE[phase]
    direction = "" if position.hack == NOAA else " left" if position.leftward else " right"
    return (
        f"{executed}p{position.player} {_DOING[phase].format(target=position.target, direction=direction)}."
    )


def card_in_words(card: Card) -> str:
    owner, hack = f"p{owner_of(card)}", hack_of(card)
    if hack >= HACKS:
        return f"a card in {owner}'s hand"
    return f"{owner}'s {'marked ' if card & MARKED else ''}face-{'in' if is_face_in(card) else 'out'} {hack}"


def _hacker(position: Position, owner: int, seat: int | None) -> list[str]:
    name, table = f"p{owner}{' (you)' if owner == seat else ''}", position.table[owner]
    if has(position.jailed, owner):
        return [f"{name}: in jail", f"  Face-out: {spelled(table)}"]
    known = hand_as_known(position, owner, seat)
    hand = [spelled(known)] * bool(known) + ["?"] * (int(position.held[owner]) - cards_in(known))
    lines = [
        f"{name}: {cred_in(table)} cred, {government_in(table)} government",
        f"  Face-out: {spelled(table)}",
        f"  Hand: {' '.join(hand) or 'nothing'}",
    ]
    if has(position.screened, owner):
        lines.append("  Behind a Screen Door")
    if position.order[owner] != NO_CARD:
        lines.append(f"  Ordered to execute {card_in_words(position.order[owner])}")
    return lines
