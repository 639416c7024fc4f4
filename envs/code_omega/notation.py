"""Code Omega's moves in words, and what each seat sees of them."""

from gamenight.envs.kit import ActionBlock

from .components import NO_MOVE, STRIP_NAMES, SYMBOLS, TRACKS
from .options import CodeOmegaOptions
from .position import ADVANCING, CODING, DRAWING, RACING, RANKING, ROLLING, Position, Racer, Setup
from .rules import track_of

_FACES = (*SYMBOLS, "?")


def describe(position: Position, setup: Setup, move: int) -> str:
    phase = position.phase
    if phase == RACING:
        return race_move(position.racers[position.player], setup, move)
    if phase == ADVANCING:
        return f"advance {SYMBOLS[track_of(setup, move)]}"
    if phase == ROLLING:
        return f"symbol {_FACES[move]}"
    if phase == RANKING:
        return f"next {move}"
    return f"{'board' if phase == DRAWING else 'code'} {move + 1}"


def race_move(racer: Racer, setup: Setup, move: int) -> str:
    if move == setup.done:
        return "done"
    row, piece = setup.lays[move].tolist()
    return f"lay {STRIP_NAMES[racer.strips[piece // 2]]} row {row + 1}{' turned' * (piece % 2)}"


def recount(before: Position, setup: Setup, move: int, after: Position, seat: int) -> list[str]:
    phase, rows = before.phase, setup.rows
    if phase == RACING:
        return _recount_race(before, setup, move, seat)
    if phase == DRAWING:
        return [f"seat {before.turn} draws offsets {' '.join(map(str, setup.offsets[move, :rows]))}"]
    lines = [describe(before, setup, move)]
    if phase == CODING:
        for owner in range(setup.players):
            names = (STRIP_NAMES[strip] for strip in after.racers[owner].strips[:rows])
            lines.append(f"seat {owner} takes {' '.join(names)}")
    return lines


def _recount_race(before: Position, setup: Setup, move: int, seat: int) -> list[str]:
    mover = int(before.player)
    lines = [describe(before, setup, move)] if mover == seat else []
    if int(before.racing) >> mover + 1:
        return lines or [f"seat {mover} has chosen"]
    for other in range(mover + 1):
        racer = before.racers[other]
        shown = move if other == mover else racer.move
        if other != seat and shown != NO_MOVE:
            lines.append(f"seat {other}: {race_move(racer, setup, shown)}")
    return lines


def gloss(line: str, seat: int | None) -> str:
    """A seat's own race moves are the only ones that its history does not credit."""
    if line.endswith("has chosen"):
        return ""
    return f"seat {seat}: {line}" if line.startswith(("lay", "done")) else line


def actions(options: CodeOmegaOptions) -> list[ActionBlock]:
    meaning = "Each of the code's strips in alphabetical order, as named and then turned."
    lays = [f"lay C row {row + 1} [turned]" for row in range(options.rows)]
    return [
        *(ActionBlock(2 * options.rows, lay, meaning) for lay in lays),
        ActionBlock(1, "done", "Call done. Every row must be covered, rightly or not."),
        ActionBlock(TRACKS, "advance " + " / ".join(SYMBOLS), "Put a `?` on a marker that can still move."),
    ]
