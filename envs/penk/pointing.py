"""Penk!'s moves as pointing: the dice to keep, the cells to mark, or a column to strike."""

from gamenight.envs.kit import Gesture

from .actions import FIRST_MARK, FIRST_STRIKE
from .dice import HANDS
from .marks import MARKABLE, MARKS
from .notation import FACE_NAMES, describe, spell_hand
from .position import DICE, Position, Setup


def die_target(face: int) -> str:
    return f"die {FACE_NAMES[face]}"


def cell_target(row: int, column: int) -> str:
    return f"cell {row + 1}x{column + 1}"


def column_target(column: int) -> str:
    return f"column {column + 1}"


def gestures(position: Position, setup: Setup, action: int) -> list[Gesture]:
    if action < FIRST_MARK:
        targets = [die_target(face) for face in HANDS[action]]
        label = f"Keep {spell_hand(action)} and reroll {DICE - len(targets)}" if targets else "Reroll all"
        return [Gesture(targets, confirm=True, label=label)]
    if action < FIRST_STRIKE:
        targets = [cell_target(*cell) for cell in MARKS[action - FIRST_MARK]]
    else:
        targets = [column_target(action - FIRST_STRIKE)]
    return [Gesture(targets, confirm=True, label=describe(position, setup, action).capitalize())]


def instruction(position: Position, setup: Setup) -> str:
    can_mark = MARKABLE[position.hand] & position.sheets[position.turn].clear
    stop = "up to three cells to mark" if can_mark else "a column to strike"
    return f"Select dice to keep, or {stop}." if position.rerolls_left else f"Select {stop}."
