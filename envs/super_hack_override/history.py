"""What each seat sees of a move: the move, with `?` for a hidden card, and then what it brought to light."""

from collections.abc import Iterator

from gamenight.envs.kit import CHANCE, has

from . import notation
from .actions import SEAT, card_of
from .cards import NO_CARD, Card, hack_of, is_face_in, owner_of
from .concealment import as_seen, picks_are_secret
from .hacks import CIA, FIREWALL
from .handling import drawn, next_to_draw
from .piles import one
from .position import Phase, Position, Setup
from .rules import next_dealt_to


def recount(before: Position, setup: Setup, move: int, after: Position, seat: int) -> list[str]:
    phase = Phase(before.phase)
    lines = [_move(before, setup, move, seat, phase)]
    if phase not in (Phase.DISKETTE, Phase.DEAL):
        if after.turns > before.turns:
            lines += _disclosures(before, setup, move, seat, phase)
        lines += _changes(before, setup, after, seat, phase)
    return lines


def _move(before: Position, setup: Setup, move: int, seat: int, phase: Phase) -> str:
    mover = int(before.player)
    if phase == Phase.DEAL and (holder := next_dealt_to(before, setup)) != seat:
        return f"deal p{holder} ?"
    if phase in (Phase.DRAW, Phase.ORDER_DRAW):
        return notation.draw(as_seen(before, drawn(before, next_to_draw(before), move), seat))
    if phase == Phase.TORNADO:
        return "tornado"
    if phase == Phase.PICK and mover != seat:
        return f"p{mover}: pick ?"
    if phase == Phase.SWAP_FIRST and move < SEAT:
        return f"p{mover}: {notation.choice(before, as_seen(before, card_of(before, setup, move), seat))}"
    return ("" if mover == CHANCE else f"p{mover}: ") + notation.describe(before, setup, move)


def _disclosures(before: Position, setup: Setup, move: int, seat: int, phase: Phase) -> Iterator[str]:
    """What the last move of a turn shows of its picks."""
    picks: list[Card] = before.picks[: before.picked].tolist()
    if picks_are_secret(before):
        for card in picks + ([card_of(before, setup, move)] if phase == Phase.PICK else []):
            yield f"p{owner_of(card)} sent {'a face-in card' if is_face_in(card) else hack_of(card)}"
    elif phase == Phase.DRAW:
        picks[next_to_draw(before)] = drawn(before, next_to_draw(before), move)
        if before.hack == FIREWALL:
            yield from (f"p{owner_of(card)} turns up {hack_of(card)}" for card in picks if is_face_in(card))
        elif before.hack == CIA and seat == before.turn:
            shown = sum(one(hack_of(card)) for card in picks)
            yield f"you see {notation.spelled(shown)} in p{owner_of(picks[0])}'s hand"


def _changes(before: Position, setup: Setup, after: Position, seat: int, phase: Phase) -> Iterator[str]:
    evident = phase == Phase.EXECUTE  # the move itself says which card flips
    jailed = int(after.jailed) & ~int(before.jailed)
    tables, old_tables = after.table.tolist(), before.table.tolist()
    orders, old_orders = after.order.tolist(), before.order.tolist()
    for owner in range(setup.players):
        if has(jailed, owner):
            yield f"p{owner} is jailed with {notation.spelled(tables[owner])}"
            continue
        if tables[owner] != old_tables[owner] and not evident:
            yield f"p{owner} shows {notation.spelled(tables[owner])}"
        if old_orders[owner] != NO_CARD and orders[owner] == NO_CARD:
            obeyed_or_replaced = owner == before.turn if evident else phase == Phase.ORDER_CARD
            if not obeyed_or_replaced:
                yield f"p{owner}'s order lapses"
    if not evident and after.hand[seat] != before.hand[seat]:
        yield f"you hold {notation.spelled(after.hand[seat])}"
