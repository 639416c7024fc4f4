"""Code Omega's moves as pointing: a strip and then a row, a laid strip's name to turn it, or a track."""

from gamenight.envs.kit import Gesture

from .components import STRIP_NAMES, SYMBOLS
from .layouts import split_lay
from .position import RACING, Position, Racer, Setup
from .rules import track_of


def strip_target(racer: Racer, piece: int) -> str:
    return f"strip {STRIP_NAMES[racer.strips[piece // 2]]}{' turned' * (piece % 2)}"


def row_target(row: int) -> str:
    return f"row {row + 1}"


def turn_target(row: int) -> str:
    return f"turn the strip in row {row + 1}"


def track_target(track: int) -> str:
    return f"{SYMBOLS[track]} track"


def gestures(position: Position, setup: Setup, action: int) -> list[Gesture]:
    if position.phase != RACING:
        return [Gesture([track_target(track_of(setup, action))])]
    if action == setup.done:
        return [Gesture(label="Call done")]
    racer = position.racers[position.player]
    row, piece = split_lay(setup, action)
    ways = [Gesture([strip_target(racer, piece), row_target(row)])]
    return [*ways, Gesture([turn_target(row)])] if racer.laid[row] == piece ^ 1 else ways


def instruction(position: Position, setup: Setup) -> str:
    if position.phase != RACING:
        return "You rolled a ?. Choose a track to advance on."
    return "Line up a black column: choose a strip, then a row. A laid strip's letter turns it."
