"""Penk!'s moves in words."""

from gamenight.envs.kit import CHANCE, ActionBlock

from .actions import FIRST_MARK, FIRST_STRIKE
from .dice import HANDS
from .marks import MARKS
from .options import PenkOptions
from .position import SIDE, Position, Setup

FACE_NAMES = "12345J"


def spell_hand(hand: int) -> str:
    return " ".join(FACE_NAMES[face] for face in HANDS[hand]) or "none"


def _spell_action(action: int) -> str:
    if action < FIRST_MARK:
        return f"keep {spell_hand(action)}"
    if action < FIRST_STRIKE:
        return "mark " + " ".join(f"{row + 1}x{column + 1}" for row, column in MARKS[action - FIRST_MARK])
    return f"strike {action - FIRST_STRIKE + 1}"


def describe(position: Position, setup: Setup, move: int) -> str:
    return f"die {FACE_NAMES[move]}" if position.player == CHANCE else _spell_action(move)


def actions(options: PenkOptions) -> list[ActionBlock]:
    blocks = (
        (0, FIRST_MARK, "Keep these dice and reroll the rest. Fewer dice come first."),
        (FIRST_MARK, len(MARKS), "Stop, and mark these cells (count x face). Fewer cells come first."),
        (FIRST_STRIKE, SIDE, "Stop with no cell to mark, and cross out a column's clear cells."),
    )
    return [
        ActionBlock(ids, f"{_spell_action(first)} ... {_spell_action(first + ids - 1)}", meaning)
        for first, ids, meaning in blocks
    ]
