"""Checks that every legal move can be made by pointing at the board, and that no two are made alike."""

from collections import Counter

from gamenight.envs.contract.playing import positions, require
from gamenight.envs.core.definition import Board, Gesture
from gamenight.envs.core.game import Game
from gamenight.envs.core.state import State


def every_move_can_be_pointed_at(game: Game) -> None:
    if board := game.definition.board:
        for index, state in enumerate(positions(game)):
            if state.player >= 0:
                _check(board, state, narrow=bool(index % 2))


def _check(board: Board, state: State, narrow: bool) -> None:
    seat, setup = state.player, state.game.setup[0]
    position = state.known_position(seat)
    canvas = board.draw(position, setup, seat, state.known_history(seat), narrow)
    board.instruction(position, setup)
    for name, box, _ in canvas.targets:
        is_inside = min(box) >= 0 and box.right <= canvas.width and box.bottom <= canvas.height
        require(is_inside, f"the target {name} is not within the board", state)
    drawn = Counter(target.name for target in canvas.targets)
    gestures: list[Gesture] = []
    for action in state.legal_actions():
        ways = board.gestures(position, setup, action)
        is_drawn = ways and all(Counter(way.targets) <= drawn for way in ways)
        require(is_drawn, f"{state.notation(action)} has no gesture, or one with a missing target", state)
        gestures += ways
    # Moves that end in a button may share their targets, since the player chooses among the buttons.
    at_once = Counter(tuple(way.targets) for way in gestures if way.targets and not way.confirm)
    beginnings = {targets[:length] for targets in at_once for length in range(1, len(targets))}
    for targets, count in at_once.items():
        require(count == 1 and targets not in beginnings, f"{', '.join(targets)} could be two moves", state)


CHECKS = (every_move_can_be_pointed_at,)
