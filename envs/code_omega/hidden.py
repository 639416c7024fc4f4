"""What a seat does not know: the others' moves in this tick, and the boards' numbers."""

from gamenight.envs.kit import Stream, below, compiled, has, lowest, size

from .components import BOARDS, NO_MOVE, UNSEEN
from .layouts import race_moves
from .position import CODING, DRAWING, RACING, Position, Setup


@compiled
def boards_dealt(position: Position, setup: Setup) -> int:
    """How many seats, from seat 0 on, have this round's board."""
    return position.turn if position.phase == DRAWING else setup.players


@compiled
def has_code(position: Position) -> bool:
    return position.phase != DRAWING and position.phase != CODING


@compiled
def has_moved(position: Position, seat: int) -> bool:
    """Whether a seat has chosen its move for the tick under way. Everyone knows this much."""
    return position.phase == RACING and has(position.racing, seat) and seat < position.player


@compiled
def conceal(position: Position, setup: Setup, seat: int) -> None:
    position.drawn = 0
    for other in range(setup.players):
        position.racers[other].board = UNSEEN
        if other != seat:
            position.racers[other].move = NO_MOVE


@compiled
def redeal(position: Position, setup: Setup, seat: int, stream: Stream) -> None:
    for other in range(setup.players):
        racer = position.racers[other]
        if other < boards_dealt(position, setup):
            racer.board = _draw(position, _lookalikes(position, setup, other), stream)
        if other != seat and has_moved(position, other):
            racer.move = below(stream, race_moves(racer, setup))
    while size(position.drawn) < BOARDS - position.pile:
        _draw(position, (1 << BOARDS) - 1, stream)


@compiled
def _lookalikes(position: Position, setup: Setup, seat: int) -> int:
    """The boards, as bits, that would show a seat the rows and the code that it has."""
    racer, boards = position.racers[seat], 0
    for board in range(BOARDS):
        alike = True
        for row in range(setup.rows):
            alike &= setup.offsets[board, row] == racer.offsets[row]
            alike &= not has_code(position) or setup.codes[board, position.code, row] == racer.strips[row]
        boards |= alike << board
    return boards


@compiled
def _draw(position: Position, boards: int, stream: Stream) -> int:
    """Takes one of these boards from the pile, at random."""
    boards &= ~position.drawn
    for _ in range(below(stream, size(boards))):
        boards &= boards - 1
    position.drawn |= 1 << lowest(boards)
    return lowest(boards)
