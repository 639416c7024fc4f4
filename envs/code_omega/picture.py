"""Code Omega as a picture."""

import re
from collections.abc import Sequence

from gamenight.envs.kit import TERMINAL, Box, Canvas, scenery, style

from .components import EMPTY, MAX_OFFSET, NO_MOVE, SEGMENTS, STRIP_NAMES, SYMBOLS, TRACKS
from .hidden import boards_dealt, has_code
from .layouts import columns_of, segments_of
from .pointing import row_target, strip_target, track_target, turn_target
from .position import DRAWING, ROLLING, Position, Racer, Setup
from .render import progress, round_in_words, status
from .rules import leading_markers
from .symbols import HUES, symbol, symbol_die

_WIDTH, _PROGRESS, _ROW, _SPARES_LABELS, _TRACK = 324, 24, 28, 24, 24
_SEGMENT, _SPARE_SEGMENT, _DIE = 14, 11, 26
_COLUMNS = SEGMENTS + MAX_OFFSET
_DECISION = re.compile(r"(?:seat (\d): )?(lay . row (\d).*|done)|advance .*|seat \d has chosen")


def draw(position: Position, setup: Setup, seat: int | None, history: Sequence[str], narrow: bool) -> Canvas:
    players, board_height = int(setup.players), int(setup.rows) * _ROW
    above_tracks = 2 * board_height + _SPARES_LABELS + 8
    needs = _WIDTH, _PROGRESS + above_tracks + TRACKS * _TRACK
    table = scenery.Table(players, 2 if players in (2, 4) else 3, needs, 96 if narrow else 60, narrow, seat)
    _clock(table, position, setup)
    _dice(table, history)

    over, racers = position.player == TERMINAL, position.racers[:players]
    standings = [leading_markers(racer) for racer in racers]
    winners = scenery.best_of(standings) if over else []
    mover = position.turn if position.phase in (DRAWING, ROLLING) and not over else position.player
    newest_rows = _newest_rows(history, position, seat or 0)
    for owner, racer in enumerate(racers):
        farthest = f"step {standings[owner][0]} of {setup.track_length}"
        room = table.panel(owner, scenery.seat_name(owner, seat), farthest, mover, winners)
        x, y = room.centre[0] - _WIDTH / 2, room.y + _PROGRESS
        if owner < boards_dealt(position, setup):
            _board(table, x, y, racer, setup, newest_rows.get(owner))
        if has_code(position):
            table.text(room.x, room.y + 6, progress(position, setup, owner), 13, style.MUTED, room=room.width)
            _spare_strips(table, x, y + board_height + _SPARES_LABELS, racer, setup)
        _tracks(table, x, y + above_tracks, racer, setup)
        if owner == position.player:
            _targets(table, x, y, above_tracks, racer, setup)
    last_move = _last_move(history, seat or 0)
    table.caption("Code Omega", round_in_words(position, setup), status(position, setup), seat, last_move)
    return table


def _last_move(history: Sequence[str], own: int) -> str:
    for line in reversed(history):
        if found := _DECISION.fullmatch(line):
            return f"Seat {own}: {line}" if found[2] and not found[1] else line.replace("seat", "Seat")
    return ""


def _newest_rows(history: Sequence[str], position: Position, own: int) -> dict[int, int]:
    """The row in which each seat last laid a strip. The history is `own`'s, whose moves have no prefix."""
    rows: dict[int, int] = {}
    pending = position.racers[own].move != NO_MOVE
    for line in reversed(history):
        if "draws" in line:
            break
        if (found := _DECISION.fullmatch(line)) and found[2]:
            if pending and not found[1]:
                pending = False
            elif found[3]:
                rows.setdefault(int(found[1] or own), int(found[3]) - 1)
    return rows


def _clock(table: scenery.Table, position: Position, setup: Setup) -> None:
    x, y, timer = table.tray.x + 14, table.tray.y + 30, int(setup.timer)
    table.text(x, y, "Code", 13, bold=True)
    table.polygon([(x + 58, y - 20), (x + 78, y), (x + 58, y + 20), (x + 38, y)], style.INK)
    code = str(position.code + 1) if has_code(position) else ""
    table.text(x + 58, y, code, 18, style.PAPER, align="centre", bold=True)
    for half, (label, hue) in enumerate((("in time", style.GREEN), ("late", style.ORANGE))):
        bar = Box(x + 96 + half * 104, y + 3, 100, 10)
        spent = min(max(int(position.ticks) - half * timer, 0), timer)
        table.text(bar.x, y - 9, f"{label}: {timer - spent} left", 12, style.MUTED)
        table.box(bar, style.SHADE, radius=5)
        if spent < timer:
            left = max(10, bar.width * (1 - spent / timer))
            table.box(bar._replace(x=bar.right - left, width=left), hue.strong, radius=5)


def _dice(table: scenery.Table, history: Sequence[str]) -> None:
    """All the symbols of the last round in which any were rolled."""
    faces: list[str] = []
    for line in reversed(history):
        if line.startswith("symbol"):
            faces.insert(0, line.split()[1])
        elif faces and line.startswith("code"):
            break
    x, y = table.tray.x + (14 if table.narrow else 336), table.tray.bottom - (22 if table.narrow else 30)
    x += table.text(x, y, "Last dice", 13, bold=True) + 10
    table.text(x, y, "" if faces else "none seen", 13, style.MUTED)
    for index, face in enumerate(faces):
        side = min(_DIE, (table.tray.right - 8 - x) / len(faces) - 2)
        symbol_die(table, Box(x + index * (side + 2), y - side / 2, side, side), face)


def _board(canvas: Canvas, x: float, y: float, racer: Racer, setup: Setup, newest: int | None) -> None:
    rows, left, line = int(setup.rows), x + 18, (1 << _COLUMNS) - 1
    for row in range(rows):
        piece, top = int(racer.laid[row]), y + row * _ROW
        if row == newest:
            canvas.box(Box(x - 4, top, _WIDTH + 8, _ROW), style.GLOW, style.INK, 1.3)
        canvas.text(x + 6, top + _ROW / 2, str(row + 1), 12, style.MUTED, align="centre")
        slot = Box(left + int(racer.offsets[row]) * _SEGMENT, top + 4, SEGMENTS * _SEGMENT, _ROW - 8)
        _strip(canvas, slot, segments_of(racer, setup, piece))
        if piece != EMPTY:
            name_x = left + _COLUMNS * _SEGMENT + 8
            canvas.text(name_x, top + _ROW / 2, STRIP_NAMES[racer.strips[piece // 2]], 14, bold=True)
            canvas.text(name_x + 16, top + _ROW / 2, "turned" * (piece % 2), 12, style.MUTED)
        line &= columns_of(racer, setup, row, piece)
    for column in range(_COLUMNS):
        if line >> column & 1:
            solved = Box(left + column * _SEGMENT, y + 2, _SEGMENT, rows * _ROW - 4)
            canvas.box(solved.inset(-3), None, style.GREEN.strong, 2.5)


def _strip(canvas: Canvas, box: Box, blacks: int, faded: bool = False) -> None:
    """With no black segments, it is an empty row."""
    is_blue = blacks and not faded
    fill, edge = (style.BLUE.pale, style.BLUE.strong) if is_blue else (style.SHADE, style.LINE)
    canvas.box(box, fill, edge, radius=3)
    width = box.width / SEGMENTS
    for segment in range(SEGMENTS):
        left = box.x + segment * width
        if blacks >> segment & 1:
            canvas.box(Box(left, box.y, width, box.height), style.FAINT if faded else style.INK, radius=1)
        elif segment and not blacks >> segment - 1 & 1:
            canvas.box(
                Box(left - 0.5, box.y + 1, 1, box.height - 2), style.PAPER if blacks else style.LINE, radius=0
            )


def _spare_strips(canvas: Canvas, x: float, y: float, racer: Racer, setup: Setup) -> None:
    """The code's strips, both ways round. One that is on the board is faded."""
    laid = {piece // 2 for piece in racer.laid.tolist()}
    for turned, label in enumerate(("Strips", "Turned")):
        canvas.text(_spare_box(x, y, turned).x, y - 7, label, 12, style.MUTED)
    for place in range(setup.rows):
        name, spare = STRIP_NAMES[racer.strips[place]], place not in laid
        colour = style.INK if spare else style.MUTED
        canvas.text(x + 6, y + (place + 0.5) * _ROW, name, 13, colour, align="centre", bold=spare)
        for piece in (2 * place, 2 * place + 1):
            _strip(canvas, _spare_box(x, y, piece), segments_of(racer, setup, piece), faded=not spare)


def _spare_box(x: float, y: float, piece: int) -> Box:
    return Box(x + 18 + piece % 2 * 156, y + piece // 2 * _ROW + 5, SEGMENTS * _SPARE_SEGMENT, _ROW - 10)


def _targets(canvas: Canvas, x: float, y: float, above_tracks: int, racer: Racer, setup: Setup) -> None:
    rows, split = int(setup.rows), 22 + _COLUMNS * _SEGMENT
    for piece in range(2 * rows):
        box = _spare_box(x, y + rows * _ROW + _SPARES_LABELS, piece)
        canvas.target(strip_target(racer, piece), box.inset(-4))
    for row in range(rows):
        top = y + row * _ROW + 1
        canvas.target(row_target(row), Box(x - 3, top, split + 2, _ROW - 2))
        canvas.target(turn_target(row), Box(x + split, top, _WIDTH - split + 3, _ROW - 2))
    for track in range(TRACKS):
        canvas.target(track_target(track), Box(x - 3, y + above_tracks + track * _TRACK, _WIDTH + 6, _TRACK))


def _tracks(canvas: Canvas, x: float, top: float, racer: Racer, setup: Setup) -> None:
    length, start, span = int(setup.track_length), x + 72, _WIDTH - 82
    for track, name in enumerate(SYMBOLS):
        y, hue, step = top + (track + 0.5) * _TRACK, HUES[name], int(racer.markers[track])
        symbol(canvas, name, x + 8, y, 8)
        canvas.text(x + 22, y, name, 12, style.MUTED)
        canvas.box(Box(start, y - 1.5, span, 3), style.SHADE, radius=0)
        for space in range(length) if span / length >= 8 else ():
            canvas.disc(start + span * space / length, y, 2.5, style.LINE)
        canvas.disc(start + span, y, 6, style.PAPER, hue.strong, 1.5)
        reached = span * step / length
        canvas.box(Box(start - 3, y - 3, reached + 3, 6), hue.strong, radius=3)
        canvas.disc(start + reached, y, 9.5, hue.strong)
        canvas.text(start + reached, y, str(step), 12, style.PAPER, align="centre", bold=True, room=15)
