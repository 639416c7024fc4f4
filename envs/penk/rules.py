"""Penk!'s turns: rolling, rerolling, marking or striking, and the end."""

from gamenight.envs.kit import CHANCE, TERMINAL, Ints, Rules, compiled, highest, listed, seat_after

from .actions import ACTIONS, FIRST_MARK, FIRST_STRIKE, KEEPS_OF, MARKS_OF, MARKS_WITHIN, STRIKES_OF
from .dice import FIRST_ROLL, NO_DICE, WITH_DIE
from .marks import MARK_CELLS, MARKABLE
from .position import CLOSED_TO_END, FACES, REROLLS, SIDE, Position, Setup
from .sheets import ALL_CELLS, COLUMNS, closed_columns, in_column, penks, points_of


@compiled
def start(position: Position, setup: Setup) -> None:
    for seat in range(setup.players):
        position.sheets[seat].clear = ALL_CELLS
    position.player, position.rerolls_left = CHANCE, REROLLS


@compiled
def outcome_weights(position: Position, setup: Setup, weights: Ints) -> int:
    for face in range(FACES):
        weights[face] = 1
    return FACES


@compiled
def roll_die(position: Position, setup: Setup, face: int) -> None:
    position.hand = WITH_DIE[position.hand, face]
    if position.hand >= FIRST_ROLL:
        position.player = position.turn


@compiled
def legal_word(position: Position, setup: Setup, word: int) -> int:
    hand, clear = position.hand, position.sheets[position.turn].clear
    keeps = KEEPS_OF[hand, word] * (position.rerolls_left > 0)
    marks, open_columns = MARKS_OF[hand, word], 0
    for column in range(SIDE):
        marks &= MARKS_WITHIN[column, in_column(clear, column), word]
        open_columns |= (in_column(clear, column) != 0) << column
    must_strike = MARKABLE[hand] & clear == 0
    return int(keeps | marks | STRIKES_OF[open_columns * must_strike, word])


legal_actions = listed(legal_word, ACTIONS)


@compiled
def apply_action(position: Position, setup: Setup, action: int) -> None:
    if action < FIRST_MARK:
        position.player, position.hand = CHANCE, action
        position.rerolls_left -= 1
        return
    if action < FIRST_STRIKE:
        _mark(position, setup, MARK_CELLS[action - FIRST_MARK])
    else:
        position.sheets[position.turn].clear &= ~COLUMNS[action - FIRST_STRIKE]
    _end_turn(position, setup)


@compiled
def _mark(position: Position, setup: Setup, cells: int) -> None:
    sheet = position.sheets[position.turn]
    sheet.marked |= cells
    sheet.clear &= ~cells
    sheet.points = points_of(sheet.marked, setup)
    blocked = penks(sheet.marked)
    for seat in range(setup.players):
        position.sheets[seat].clear &= ~blocked


@compiled
def _end_turn(position: Position, setup: Setup) -> None:
    for seat in range(setup.players):  # a Penk can close a column of any sheet
        position.last_round |= closed_columns(position.sheets[seat].clear) >= CLOSED_TO_END
    position.hand = NO_DICE
    while not (position.last_round and position.turn == setup.players - 1):
        position.turn = seat_after(position.turn, 1, setup.players)
        if position.sheets[position.turn].clear:  # a player with no clear cell is skipped
            position.player, position.rerolls_left = CHANCE, REROLLS
            return
    position.player, position.rerolls_left = TERMINAL, 0


@compiled
def score(position: Position, setup: Setup, seat: int) -> int:
    return int(position.sheets[seat].points)


RULES = Rules(
    position=Position,
    setup=Setup,
    start=start,
    outcome_weights=outcome_weights,
    apply_outcome=roll_die,
    legal_actions=legal_actions,
    legal_word=legal_word,
    apply_action=apply_action,
    score=score,
    winners=highest(score),
)
