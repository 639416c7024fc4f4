"""Super Hack Override as a picture. Face-out cards are light, and those in a hand are dark."""

import re
from collections.abc import Sequence

from gamenight.envs.kit import TERMINAL, Box, Canvas, has, scenery, style

from .cards import NO_CARD, Card, face_in, face_out, hack_of, is_face_in, unmarked
from .hacks import GOVERNMENT, HACKS, NAMES, UNSEEN
from .legend import IN_BRIEF, explained
from .piles import Pile, cards_in, copies, cred_in, government_in, hacks_in
from .pointing import card_target, seat_target
from .position import Position, Setup
from .render import card_in_words, hand_as_known, out_of_sight, status

_CARD_WIDTH, _CARD_HEIGHT, _STEP, _BETWEEN = 68, 108, 74, 14
_METERS, _LABELS, _NOTES = 22, 20, 22
_LEAST_PANEL, _NARROW_CARDS, _CARD_ROW = 370, 5, _LABELS + _CARD_HEIGHT + 8
_UNSEEN_STEP, _UNSEEN_ROW, _NARROW_UNSEEN = 52, 28, 6
_EXECUTION = re.compile(r"p(\d): execute (?:own|p(\d)) (?:marked )?(\d+)")


def draw(position: Position, setup: Setup, seat: int | None, history: Sequence[str], narrow: bool) -> Canvas:
    players, cards = int(setup.players), int(setup.cards_each)
    in_a_row = min(cards, _NARROW_CARDS) if narrow else cards
    width = max(in_a_row * _STEP + _BETWEEN - 6, _LEAST_PANEL)
    needs = width, _METERS + _LABELS + _CARD_HEIGHT + (cards - 1) // in_a_row * _CARD_ROW + _NOTES
    table = scenery.Table(players, 1 if players < 4 else 2, needs, 64 + _UNSEEN_ROW * narrow, narrow, seat)
    _tray(table, position, setup, seat)

    moves = _last_turn(history)
    executed = _executed(moves[0]) if len(moves) == 1 or (moves and position.hack) else NO_CARD
    over = position.player == TERMINAL
    winners = [owner for owner in range(players) if over and has(position.winners, owner)]
    for owner in range(players):
        cred = "in jail" if has(position.jailed, owner) else f"{cred_in(position.table[owner])} cred"
        room = table.panel(owner, f"p{owner}{' (you)' * (owner == seat)}", cred, position.player, winners)
        if not has(position.jailed, owner):
            _meters(table, room, position.table[owner], setup)
        table.target(seat_target(owner), table.heading(owner))
        _cards(table, room, position, owner, seat, executed, in_a_row)
        notes = ". ".join(_notes(position, owner))
        table.text(room.x, room.y + needs[1] - 4, notes, 13, room=room.width)
    detail = f"turns played: {position.turns} of {setup.max_turns}"
    table.caption("Super Hack Override", detail, status(position, setup), seat, "; ".join(moves))
    return table


def _last_turn(history: Sequence[str]) -> list[str]:
    """The decisions since a hack was last executed, as the seat saw them."""
    moves: list[str] = []
    for line in reversed(history):
        if ": " in line:
            moves.insert(0, line)
        if ": execute" in line or line.endswith(": pass"):
            break
    return moves


def _executed(move: str) -> Card:
    """The card as it lies once executed."""
    if not (found := _EXECUTION.fullmatch(move)):
        return NO_CARD
    executor, owner, hack = found.groups()
    return face_out(int(executor), int(hack)) if owner is None else face_in(int(owner), int(hack))


def _tray(table: scenery.Table, position: Position, setup: Setup, seat: int | None) -> None:
    tray, pile = table.tray, out_of_sight(position, setup, seat)
    x, y = tray.x + 14, tray.y + 21
    table.text(x, y, "Undealt" if seat is None else "Unseen", 13, bold=True)
    x += 60
    for place, hack in enumerate(hack for hack in range(HACKS) if copies(pile, hack)):
        row, column = divmod(place, _NARROW_UNSEEN if table.narrow else HACKS)
        box = Box(x + column * _UNSEEN_STEP, y - 12 + row * _UNSEEN_ROW, 24, 24)
        hue = style.RED if hack >= GOVERNMENT else style.BLUE
        table.box(box, hue.pale, radius=5)
        table.text(*box.centre, str(hack), 14, hue.strong, align="centre", bold=True)
        table.text(box.right + 3, box.centre[1] + 1, f"x{copies(pile, hack)}", 12, style.MUTED)
    if not pile:
        table.text(x, y, "nothing", 13, style.MUTED)
    picks = "; ".join(card_in_words(card) for card in position.picks.tolist() if card != NO_CARD)
    y = tray.bottom - 17
    table.text(tray.x + 14, y, "Picked", 13, bold=True)
    table.text(x, y, picks or "nothing", 13, style.INK if picks else style.MUTED, room=tray.width - 88)


def _meters(canvas: Canvas, room: Box, pile: Pile, setup: Setup) -> None:
    """How near a seat is to winning, and to jail."""
    limit, y = int(setup.government_limit), room.y + 6
    x = room.right - 16 * limit + 4
    for place in range(limit):
        taken = place < government_in(pile)
        canvas.box(
            Box(x + 16 * place, y - 6, 12, 12), style.RED.strong if taken else None, style.RED.strong, 1.3, 3
        )
    x -= canvas.text(x - 6, y, "government", 12, style.MUTED, align="right") + 28
    x -= canvas.text(x, y, f"{setup.winning_cred} to win", 12, style.MUTED, align="right") + 6
    bar = Box(room.x, y - 4, x - room.x, 8)
    canvas.box(bar, style.SHADE, radius=4)
    if share := min(1, cred_in(pile) / int(setup.winning_cred)):
        canvas.box(bar._replace(width=max(8, bar.width * share)), style.GREEN.strong, radius=4)


def _cards(
    canvas: Canvas, room: Box, position: Position, owner: int, seat: int | None, newest: Card, in_a_row: int
) -> None:
    known = hand_as_known(position, owner, seat)
    hand = hacks_in(known) + [UNSEEN] * (int(position.held[owner]) - cards_in(known))
    groups = {
        "Face-out": [face_out(owner, hack) for hack in hacks_in(position.table[owner])],
        "In hand": [face_in(owner, hack) for hack in hand],
    }
    tags = [(unmarked(card), "picked") for card in position.picks.tolist()]
    tags += [(unmarked(card), "ordered") for card in position.order.tolist()]
    place = 0
    for label, cards in groups.items():
        first_row, first_column = divmod(place, in_a_row)
        for index, card in enumerate(cards):
            row, column = divmod(place + index, in_a_row)
            x = room.x + column * _STEP + _BETWEEN * (row == first_row and first_column > 0)
            box = Box(x, room.y + _METERS + _LABELS + row * _CARD_ROW, _CARD_WIDTH, _CARD_HEIGHT)
            canvas.text(box.x + 1, box.y - 14, label if not index or not column else "", 12, style.MUTED)
            _card(canvas, box, card)
            name = card_target(card, position.player)
            is_explained = hack_of(card) != UNSEEN and (owner == position.player or not is_face_in(card))
            canvas.target(
                name, box.inset(-2), f"{name}, {explained(hack_of(card))}" if is_explained else name
            )
            # Twins are alike, so the first stands for whichever is meant. An unseen card could be any.
            if card not in cards[:index] and hack_of(card) != UNSEEN:
                if card == newest:
                    scenery.last_move_ring(canvas, box.inset(-2.5))
                if words := [word for tagged, word in tags if tagged == card]:
                    tag = Box(box.x + 7, box.bottom - 9, box.width - 14, 16)
                    canvas.box(tag, style.GOLD, radius=8)
                    canvas.text(*tag.centre, words[0], 11, align="centre")
        place += len(cards)


def _card(canvas: Canvas, box: Box, card: Card) -> None:
    hack, middle = hack_of(card), box.centre[0]
    if hack == UNSEEN:
        canvas.box(box, style.SLATE)
        canvas.box(box.inset(5), None, style.LINE, radius=4)
        canvas.text(*box.centre, "?", 28, style.LINE, align="centre")
        return
    hue = style.RED if hack >= GOVERNMENT else style.BLUE
    canvas.box(box, style.SLATE if is_face_in(card) else hue.pale)
    number, name = (style.PAPER, style.PAPER) if is_face_in(card) else (hue.strong, style.INK)
    canvas.text(box.x + 6, box.y + 18, str(hack), 24, number, bold=True)
    if hack >= GOVERNMENT:
        badge = Box(box.right - 30, box.y + 6, 26, 14)
        canvas.box(badge, style.RED.strong, radius=4)
        canvas.text(*badge.centre, "GOV", 9.5, style.PAPER, align="centre")
    words = NAMES[hack].split()
    for line, word in enumerate(words):
        y = box.y + 56 + 14 * (line - (len(words) - 1) / 2)
        canvas.text(middle, y, word, 12, name, align="centre", room=box.width - 6)
    effect = style.GLOW if is_face_in(card) else hue.strong
    canvas.text(middle, box.y + 90, IN_BRIEF[hack], 11, effect, align="centre", room=box.width - 5)


def _notes(position: Position, owner: int) -> list[str]:
    if has(position.jailed, owner):
        return []
    notes = ["Behind a Screen Door"] if has(position.screened, owner) else []
    if position.order[owner] != NO_CARD:
        notes.append(f"Ordered to execute {card_in_words(position.order[owner])}")
    return notes
