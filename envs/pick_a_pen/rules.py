"""Pick a Pen's turns: rolling the pens, drafting them, and the end."""

from gamenight.envs.kit import CHANCE, TERMINAL, Ints, Rules, compiled, highest, lowest, seat_after

from .grid import SCORING_CHOICES, cells, split_take, takes
from .position import NUMBERS, PENS, Position, Setup
from .sheets import empty_cells, optional_bonus, score_through, total, write


@compiled
def pens_left(position: Position) -> int:
    count = 0
    for pen in range(PENS):
        count += position.pens[pen] != 0
    return count


@compiled
def start(position: Position, setup: Setup) -> None:
    position.player = CHANCE


@compiled
def outcome_weights(position: Position, setup: Setup, weights: Ints) -> int:
    for face in range(NUMBERS):
        weights[face] = 1
    return NUMBERS


@compiled
def roll_pen(position: Position, setup: Setup, face: int) -> None:
    pen = pens_left(position)
    position.pens[pen] = face + 1
    if pen == PENS - 1:
        position.player = position.turn


@compiled
def legal_actions(position: Position, setup: Setup, actions: Ints) -> int:
    count = 0
    if position.scorable:
        for lines in range(SCORING_CHOICES):
            if lines & position.scorable == lines:
                actions[count] = takes(setup) + lines
                count += 1
        return count
    empty = empty_cells(position.sheets[position.turn], setup)
    on_table = 0
    for pen in range(PENS):
        on_table |= (position.pens[pen] != 0) << pen
    while on_table:
        first, left = lowest(on_table) * cells(setup), empty
        while left:
            actions[count] = first + lowest(left)
            count, left = count + 1, left & left - 1
        on_table &= on_table - 1
    return count


@compiled
def apply_action(position: Position, setup: Setup, action: int) -> None:
    if position.scorable:
        _score_by_choice(position, setup, action - takes(setup))
    else:
        _take(position, setup, action)
    if not position.scorable:
        _end_turn(position, setup)


@compiled
def _take(position: Position, setup: Setup, action: int) -> None:
    pen, row, column = split_take(setup, action)
    position.scorable = write(position.sheets[position.turn], setup, row, column, position.pens[pen], pen)
    position.pens[pen] = 0
    if position.scorable:
        position.row, position.column = row, column


@compiled
def _score_by_choice(position: Position, setup: Setup, lines: int) -> None:
    score_through(position.sheets[position.turn], setup, position.row, position.column, lines)
    position.scorable = position.row = position.column = 0


@compiled
def _end_turn(position: Position, setup: Setup) -> None:
    position.turn = seat_after(position.turn, 1, setup.players)
    if position.sheets[position.turn].filled == cells(setup):
        position.player = TERMINAL
    else:
        position.player = position.turn if pens_left(position) else CHANCE


@compiled
def score(position: Position, setup: Setup, seat: int) -> int:
    sheet = position.sheets[seat]
    return total(sheet) + (optional_bonus(sheet, setup) if setup.bonus and position.player == TERMINAL else 0)


RULES = Rules(
    position=Position,
    setup=Setup,
    start=start,
    outcome_weights=outcome_weights,
    apply_outcome=roll_pen,
    legal_actions=legal_actions,
    apply_action=apply_action,
    score=score,
    winners=highest(score),
)
