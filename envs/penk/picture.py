"""Penk! as a picture."""

from collections.abc import Sequence

from gamenight.envs.kit import TERMINAL, Box, Canvas, scenery, style

from .dice import HANDS
from .pointing import cell_target, column_target, die_target
from .position import DICE, JOLLY, MARKS_TO_SCORE, REROLLS, SIDE, Position, Setup, Sheet
from .render import status
from .sheets import COLUMNS, ROWS, cell_at, penks

_CELL, _LABELS, _BOXES, _DIE = 42, 28, 32, 44
_PIPS = (
    [(0, 0)],
    [(-1, 1), (1, -1)],
    [(-1, 1), (0, 0), (1, -1)],
    [(-1, -1), (-1, 1), (1, -1), (1, 1)],
    [(-1, -1), (-1, 1), (0, 0), (1, -1), (1, 1)],
)


def draw(position: Position, setup: Setup, seat: int | None, history: Sequence[str], narrow: bool) -> Canvas:
    players, width = int(setup.players), _LABELS + (SIDE + 1) * _CELL + 4
    across = 2 if players == 4 else players
    needs = width, _LABELS + SIDE * _CELL + _BOXES
    table = scenery.Table(players, across, needs, 96 if narrow else 68, narrow, seat)
    _tray(table, position)

    over, scores = position.player == TERMINAL, [int(sheet.points) for sheet in position.sheets[:players]]
    mover, winners = (-1, scenery.best_of(scores)) if over else (int(position.turn), [])
    move = next((line for line in reversed(history) if not line.startswith("die")), "")
    marks = _cells_marked_by(move)
    last_mover = int(position.turn) if move.startswith("keep") else _who_stopped(position, players)
    for owner, sheet in enumerate(position.sheets[:players]):
        room = table.panel(
            owner, scenery.seat_name(owner, seat), scenery.points(scores[owner]), mover, winners
        )
        x, y = room.centre[0] - width / 2 + _LABELS, room.y + _LABELS
        _sheet(table, x, y, sheet, setup, marks * (owner == last_mover))
        if owner == mover:
            _targets(table, x, y, setup)
    last_move = move if last_mover is None or not move else f"Seat {last_mover}: {move}"
    table.caption("Penk!", "", status(position), seat, last_move)
    return table


def _cells_marked_by(move: str) -> int:
    cells = [word.split("x") for word in move.split()[1:]] if move.startswith("mark") else []
    return sum(cell_at(int(count) - 1, int(face) - 1) for count, face in cells)


def _who_stopped(position: Position, players: int) -> int | None:
    """None if that seat's sheet has nothing clear, since play may then have passed over it."""
    seat = (int(position.turn) - (position.player != TERMINAL)) % players
    return seat if position.sheets[seat].clear else None


def _tray(table: scenery.Table, position: Position) -> None:
    middle, y = table.tray.centre[0], table.tray.y + 34
    x, hand = middle - (157 if table.narrow else 240), HANDS[position.hand]
    for place in range(DICE):
        box = Box(x + place * (_DIE + 10), y - _DIE / 2, _DIE, _DIE)
        if place < len(hand):
            _die(table, box, hand[place])
            table.target(die_target(hand[place]), box.inset(-4))
        else:
            table.box(box, style.SHADE, radius=9)
    x, y = (middle - 62, y + 43) if table.narrow else (x + DICE * (_DIE + 10) + 24, y)
    table.text(x, y, "Rerolls left", 14, style.MUTED)
    for reroll in range(REROLLS):
        left = reroll < position.rerolls_left
        table.disc(x + 94 + 22 * reroll, y, 8, style.INK if left else None, None if left else style.LINE, 2)


def _die(canvas: Canvas, box: Box, face: int) -> None:
    (x, y), side = box.centre, box.width
    canvas.box(box, style.INK, radius=side / 5)
    if face == JOLLY:
        scenery.star(canvas, x, y + 1, side * 0.43, style.GOLD)
        canvas.text(x, y + 1, "J", side * 0.32, align="centre", bold=True)
        return
    for across, down in _PIPS[face]:
        canvas.disc(x + across * side / 4, y + down * side / 4, side / 11, style.PAPER)


def _sheet(canvas: Canvas, x: float, y: float, sheet: Sheet, setup: Setup, newest: int) -> None:
    marked, end = int(sheet.marked), SIDE * _CELL
    in_penks = int(penks(marked))
    for line in range(SIDE):
        along = line * _CELL
        _die(canvas, Box(x + along + _CELL / 2 - 11, y - 26, 22, 22), line)
        canvas.text(x - 6, y + along + _CELL / 2, f"{line + 1}x", 14, align="right", bold=True)
        scenery.score_box(canvas, Box(x + end + 7, y + along + 8, 38, 26), _worth(marked & ROWS[line], setup))
        scenery.score_box(
            canvas, Box(x + along + 2, y + end + 6, 38, 26), _worth(marked & COLUMNS[line], setup)
        )
    for row in range(SIDE):
        for column in range(SIDE):
            cell, value = cell_at(row, column), str(setup.row_values[row])
            box = _cell_box(x, y, row, column)
            if marked & cell:
                hue = style.GREEN if in_penks & cell else style.BLUE
                canvas.box(box, hue.pale)
                canvas.disc(*box.centre, 15, hue.strong)
                canvas.text(*box.centre, value, 17, style.PAPER, align="centre", bold=True)
            elif sheet.clear & cell:
                canvas.box(box, style.SHADE)
                canvas.text(*box.centre, value, 17, style.MUTED, align="centre")
            else:
                canvas.box(box, None, style.LINE)
                scenery.cross(canvas, box.inset(12), style.MUTED, 2)
            if newest & cell:
                scenery.last_move_ring(canvas, box)


def _targets(canvas: Canvas, x: float, y: float, setup: Setup) -> None:
    for column in range(SIDE):
        canvas.target(
            column_target(column), Box(x + column * _CELL + 1, y - 30, _CELL - 2, SIDE * _CELL + 30)
        )
    for row in range(SIDE):
        for column in range(SIDE):
            name = cell_target(row, column)
            canvas.target(name, _cell_box(x, y, row, column), f"{name}, worth {setup.row_values[row]}")


def _cell_box(x: float, y: float, row: int, column: int) -> Box:
    return Box(x + column * _CELL, y + row * _CELL, _CELL, _CELL).inset(2)


def _worth(marks: int, setup: Setup) -> int | None:
    """What the marks of one line score, if they are enough to."""
    rows = [row for row in range(SIDE) for column in range(SIDE) if marks & cell_at(row, column)]
    return sum(int(setup.row_values[row]) for row in rows) if len(rows) >= MARKS_TO_SCORE else None
