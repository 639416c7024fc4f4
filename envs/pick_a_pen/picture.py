"""Pick a Pen as a picture. Every colour also shows as its name or its initial."""

from collections.abc import Sequence

from gamenight.envs.kit import TERMINAL, Box, Canvas, scenery, style

from .pointing import COLUMN_BOX, ROW_BOX, cell_target, pen_target
from .position import COLOURS, FIRST_COLUMN, PENS, Position, Setup, Sheet
from .render import status
from .rules import score

_HUES = (style.RED, style.ORANGE, style.GREEN, style.BLUE, style.PURPLE)
_CELL, _LABELS, _BOXES, _TICKS = 46, 22, 32, 36
_LEAST_PANEL = 280
_PEN_ROOM, _PEN_ROW, _NARROW_PENS = 150, 42, 3


def draw(position: Position, setup: Setup, seat: int | None, history: Sequence[str], narrow: bool) -> Canvas:
    players, level = int(setup.players), int(setup.level)
    width = _LABELS + (int(setup.columns) + 1) * _CELL
    height = _LABELS + int(setup.rows) * _CELL + _BOXES * (level > 1) + _TICKS * (level == 2)
    across = 2 if players == 4 else players
    needs = max(width, _LEAST_PANEL), height
    table = scenery.Table(players, across, needs, 60 + _PEN_ROW * narrow, narrow, seat)
    _pens(table, position)

    over, moves = position.player == TERMINAL, _last_turn(history)
    writer = (int(position.turn) - (not position.scorable)) % players
    scores = [int(score(position, setup, owner)) for owner in range(players)]
    mover, winners = (-1, scenery.best_of(scores)) if over else (int(position.turn), [])
    for owner, sheet in enumerate(position.sheets[:players]):
        room = table.panel(
            owner, scenery.seat_name(owner, seat), scenery.points(scores[owner]), mover, winners
        )
        written = moves[0].split()[-1] if moves and owner == writer else ""
        x, y = room.centre[0] - width / 2 + _LABELS, room.y + _LABELS
        _sheet(table, x, y, sheet, setup, written)
        if owner == mover:
            _targets(table, x, y, position, setup)
        if level == 2:
            _ticks(table, room.centre[0], room.y + height - 12, sheet)
    last_move = f"Seat {writer}: {', '.join(moves)}" if moves else ""
    table.caption("Pick a Pen", f"level {level}", status(position), seat, last_move)
    return table


def _last_turn(history: Sequence[str]) -> list[str]:
    """The last pen taken, and any scoring after it."""
    moves = [line for line in history if not line.startswith("pen")]
    return moves[-2:] if moves and moves[-1].startswith("score") else moves[-1:]


def _pens(table: scenery.Table, position: Position) -> None:
    across = _NARROW_PENS if table.narrow else PENS
    step = min(_PEN_ROOM, (table.tray.width - 16) / across)
    for pen, number in enumerate(position.pens.tolist()):
        row, place = divmod(pen, across)
        x = table.tray.centre[0] + (place - min(across, PENS - row * across) / 2) * step + 5
        y = table.tray.y + 30 + row * _PEN_ROW
        length = step - 10
        table.target(pen_target(pen), Box(x - 3, y - 19, length + 6, 38), f"{pen_target(pen)}: {number}")
        strong, pale = _HUES[pen] if number else (style.SHADE, style.SHADE)
        neck, tip = x + length - 22, x + length
        table.polygon([(neck, y - 13), (tip, y), (neck, y + 13)], pale)
        table.polygon([(tip - 9, y - 5.3), (tip, y), (tip - 9, y + 5.3)], strong)
        table.box(Box(x, y - 15, length - 21, 30), strong, radius=5)
        table.text(x + 33, y, COLOURS[pen], 14, style.PAPER if number else style.FAINT, bold=bool(number))
        if number:
            table.disc(x + 16, y, 11.5, style.PAPER)
            table.text(x + 16, y, str(number), 17, strong, align="centre", bold=True)


def _sheet(canvas: Canvas, x: float, y: float, sheet: Sheet, setup: Setup, written: str) -> None:
    rows, columns = int(setup.rows), int(setup.columns)
    for column in range(columns):
        canvas.text(x + (column + 0.5) * _CELL, y - 11, f"c{column + 1}", 12, style.MUTED, align="centre")
        if setup.level > 1:
            _score_box(canvas, _column_box(x, y, setup, column), sheet, setup, FIRST_COLUMN + column)
    for row in range(rows):
        canvas.text(x - 5, y + (row + 0.5) * _CELL, f"r{row + 1}", 12, style.MUTED, align="right")
        _score_box(canvas, _row_box(x, y, setup, row), sheet, setup, row)
        for column in range(columns):
            cell = _cell_box(x, y, row, column)
            _cell(canvas, cell, sheet, row, column)
            if written == f"r{row + 1}c{column + 1}":
                scenery.last_move_ring(canvas, cell)


def _targets(canvas: Canvas, x: float, y: float, position: Position, setup: Setup) -> None:
    if position.scorable:
        canvas.target(ROW_BOX, _row_box(x, y, setup, int(position.row)).inset(-4))
        canvas.target(COLUMN_BOX, _column_box(x, y, setup, int(position.column)).inset(-4))
    for row in range(setup.rows):
        for column in range(setup.columns):
            canvas.target(cell_target(row, column), _cell_box(x, y, row, column))


def _cell_box(x: float, y: float, row: int, column: int) -> Box:
    return Box(x + column * _CELL, y + row * _CELL, _CELL, _CELL).inset(2)


def _row_box(x: float, y: float, setup: Setup, row: int) -> Box:
    return Box(x + int(setup.columns) * _CELL + 7, y + row * _CELL + 10, _CELL - 8, 26)


def _column_box(x: float, y: float, setup: Setup, column: int) -> Box:
    return Box(x + column * _CELL + 4, y + int(setup.rows) * _CELL + 6, _CELL - 8, 26)


def _cell(canvas: Canvas, cell: Box, sheet: Sheet, row: int, column: int) -> None:
    if not sheet.number[row, column]:
        canvas.box(cell, style.SHADE)
        return
    colour, crossed = sheet.colour[row, column], sheet.crossed[row, column]
    hue = _HUES[colour]
    canvas.box(cell, style.PAPER if crossed else hue.pale, style.LINE if crossed else None)
    if crossed:
        scenery.cross(canvas, cell.inset(11.5), style.FAINT, 2)
    canvas.text(cell.x + 4, cell.centre[1] + 13, COLOURS[colour][0].upper(), 10, hue.strong, bold=True)
    number = str(sheet.number[row, column])
    canvas.text(*cell.centre, number, 24, hue.strong, align="centre", bold=True)


def _score_box(canvas: Canvas, box: Box, sheet: Sheet, setup: Setup, line: int) -> None:
    value = int(sheet.box[line])
    scenery.score_box(canvas, box, None if setup.level == 2 and not value else value)
    if sheet.closed[line] and not value:
        x, y = box.centre
        scenery.cross(canvas, Box(x - 5, y - 5, 10, 10), style.INK, 2)


def _ticks(canvas: Canvas, middle: float, y: float, sheet: Sheet) -> None:
    for pen, (hue, name) in enumerate(zip(_HUES, COLOURS, strict=True)):
        box, ticked = Box(middle + (pen - PENS / 2) * 50 + 3, y - 12, 44, 24), sheet.ticked >> pen & 1
        canvas.box(box, hue.strong if ticked else None, hue.strong if ticked else hue.pale, 2)
        colour = style.PAPER if ticked else hue.strong
        canvas.text(box.x + 13, y, name[0].upper(), 13, colour, align="centre", bold=True)
        if ticked:
            canvas.line([(box.x + 25, y), (box.x + 29, y + 4), (box.x + 36, y - 5)], style.PAPER, 2.3)
