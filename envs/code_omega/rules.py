"""Code Omega's rounds: drawing boards, the race, the symbol dice, and the end."""

from gamenight.envs.kit import CHANCE, TERMINAL, Ints, Rules, compiled, highest, lowest, size

from .components import BOARDS, CODES, EMPTY, MAX_ROWS, MOST_DICE, NO_MOVE, TRACKS, UNSEEN, WILD
from .hidden import conceal, redeal
from .layouts import is_solved, piece_after, race_moves
from .position import ADVANCING, CODING, DRAWING, RACING, RANKING, ROLLING, Position, Racer, Setup

_FEWEST_DICE_IN_TIME, _DICE_WHEN_LATE = 2, 1


@compiled
def begin_round(position: Position, setup: Setup) -> None:
    if position.pile < setup.players:
        position.pile, position.drawn = BOARDS, 0
    position.phase, position.player = DRAWING, CHANCE
    position.turn = position.code = position.ticks = position.ranked = 0
    for seat in range(setup.players):
        racer = position.racers[seat]
        racer.board, racer.move, racer.rank = UNSEEN, NO_MOVE, 0
        for row in range(MAX_ROWS):
            racer.offsets[row], racer.strips[row], racer.laid[row] = 0, 0, EMPTY


@compiled
def outcome_weights(position: Position, setup: Setup, weights: Ints) -> int:
    if position.phase == DRAWING:
        count, possible = BOARDS, ~position.drawn
    elif position.phase == RANKING:
        count, possible = setup.players, position.tied
    else:
        count, possible = CODES if position.phase == CODING else TRACKS + 1, -1
    for outcome in range(count):
        weights[outcome] = possible >> outcome & 1
    return count


@compiled
def apply_outcome(position: Position, setup: Setup, outcome: int) -> None:
    if position.phase == DRAWING:
        _draw_board(position, setup, outcome)
    elif position.phase == CODING:
        _take_strips(position, setup, outcome)
    elif position.phase == ROLLING:
        _roll_symbol(position, setup, outcome)
    else:
        _rank(position, setup, outcome)
        _race_on(position, setup)


@compiled
def legal_actions(position: Position, setup: Setup, actions: Ints) -> int:
    racer = position.racers[position.player]
    if position.phase == RACING:
        count = race_moves(racer, setup)
        for action in range(count):
            actions[action] = action
        return count
    count = 0
    for track in range(TRACKS):
        if racer.markers[track] < setup.track_length:
            actions[count] = setup.done + 1 + track
            count += 1
    return count


@compiled
def track_of(setup: Setup, action: int) -> int:
    return action - int(setup.done) - 1


@compiled
def apply_action(position: Position, setup: Setup, action: int) -> None:
    racer = position.racers[position.player]
    if position.phase == ADVANCING:
        racer.markers[track_of(setup, action)] += 1
        position.wilds -= 1
        _roll_on(position, setup)
        return
    racer.move = action
    waiting = position.racing >> position.player + 1
    if waiting:
        position.player += 1 + lowest(waiting)
    else:
        _end_tick(position, setup)


@compiled
def _draw_board(position: Position, setup: Setup, board: int) -> None:
    racer = position.racers[position.turn]
    racer.board = board
    for row in range(setup.rows):
        racer.offsets[row] = setup.offsets[board, row]
    position.drawn |= 1 << board
    position.pile -= 1
    position.turn += 1
    if position.turn == setup.players:
        position.phase, position.turn = CODING, 0


@compiled
def _take_strips(position: Position, setup: Setup, code: int) -> None:
    for seat in range(setup.players):
        racer = position.racers[seat]
        for place in range(setup.rows):
            racer.strips[place] = setup.codes[racer.board, code, place]
    position.code, position.racing = code, (1 << setup.players) - 1
    position.phase, position.player = RACING, 0


@compiled
def _end_tick(position: Position, setup: Setup) -> None:
    for seat in range(setup.players):
        racer = position.racers[seat]
        if racer.move == setup.done:
            position.racing &= ~(1 << seat)
            position.tied |= is_solved(racer, setup) << seat
        for row in range(setup.rows):
            racer.laid[row] = piece_after(racer, setup, row, racer.move)
        racer.move = NO_MOVE
    position.ticks += 1
    _race_on(position, setup)


@compiled
def dice_for(setup: Setup, rank: int, tick: int) -> int:
    """The dice for finishing with this rank in this tick, both counted from 1."""
    return max(MOST_DICE + 1 - rank, _FEWEST_DICE_IN_TIME) if tick <= setup.timer else _DICE_WHEN_LATE


@compiled
def _rank(position: Position, setup: Setup, seat: int) -> None:
    position.tied &= ~(1 << seat)
    position.ranked += 1
    position.racers[seat].rank = position.ranked
    position.racers[seat].dice = dice_for(setup, position.ranked, position.ticks)


@compiled
def _race_on(position: Position, setup: Setup) -> None:
    if size(position.tied) == 1:
        _rank(position, setup, lowest(position.tied))
    if position.tied:
        position.phase, position.player = RANKING, CHANCE
    elif position.racing and position.ticks < 2 * setup.timer:  # our addition: the rulebook waits for ever
        position.phase, position.player = RACING, lowest(position.racing)
    else:
        position.racing = 0
        _next_roller(position, setup)


@compiled
def _next_roller(position: Position, setup: Setup) -> None:
    for rank in range(1, position.ranked + 1):
        for seat in range(setup.players):
            if position.racers[seat].rank == rank and position.racers[seat].dice:
                position.phase, position.player, position.turn = ROLLING, CHANCE, seat
                return
    position.rounds += 1
    if position.rounds == setup.most_rounds or (setup.is_open and _anyone_home(position, setup)):
        position.player = TERMINAL
    else:
        begin_round(position, setup)


@compiled
def _roll_symbol(position: Position, setup: Setup, face: int) -> None:
    racer = position.racers[position.turn]
    racer.dice -= 1
    if face == WILD:
        position.wilds += 1
    elif racer.markers[face] < setup.track_length:
        racer.markers[face] += 1
    if not racer.dice:
        _roll_on(position, setup)


@compiled
def _roll_on(position: Position, setup: Setup) -> None:
    """After a seat's last die. A "?" is lost if no marker can move."""
    steps = 0
    for track in range(TRACKS):
        steps += position.racers[position.turn].markers[track]
    if position.wilds and steps < TRACKS * setup.track_length:
        position.phase, position.player = ADVANCING, position.turn
    else:
        position.wilds = 0
        _next_roller(position, setup)


@compiled
def leading_markers(racer: Racer) -> tuple[int, int]:
    """The farthest marker and the second-best."""
    best = second = 0
    for track in range(TRACKS):
        second = max(second, min(best, int(racer.markers[track])))
        best = max(best, int(racer.markers[track]))
    return best, second


@compiled
def score(position: Position, setup: Setup, seat: int) -> int:
    return leading_markers(position.racers[seat])[0]


@compiled
def _anyone_home(position: Position, setup: Setup) -> bool:
    for seat in range(setup.players):
        if score(position, setup, seat) == setup.track_length:
            return True
    return False


@compiled
def _standing(position: Position, setup: Setup, seat: int) -> int:
    best, second = leading_markers(position.racers[seat])
    return best * (setup.track_length + 1) + second


@compiled
def _capped(position: Position, setup: Setup) -> bool:
    return setup.is_open and not _anyone_home(position, setup)


RULES = Rules(
    position=Position,
    setup=Setup,
    start=begin_round,
    outcome_weights=outcome_weights,
    apply_outcome=apply_outcome,
    legal_actions=legal_actions,
    apply_action=apply_action,
    score=score,
    winners=highest(_standing),
    capped=_capped,
    conceal=conceal,
    redeal=redeal,
)
