"""Code Omega in plain text: the position, and a summary of the rules."""

from functools import cache

from gamenight.envs.kit import TERMINAL, has

from .components import EMPTY, MAX_OFFSET, NO_MOVE, SEGMENTS, STRIP_NAMES, SYMBOLS
from .hidden import boards_dealt, has_code, has_moved
from .notation import race_move
from .options import CodeOmegaOptions
from .position import CODING, DRAWING, RACING, RANKING, ROLLING, Position, Racer, Setup


def summary(options: CodeOmegaOptions) -> str:
    ending = (
        f"The game lasts {options.rounds} round{'s' * (options.rounds != 1)}"
        if options.rounds
        else f"The game ends with the round in which one gets there, or with round {options.most_rounds}"
    )
    return (
        f"Each round, every player gets a board of {options.rows} shifted rows and a code of {options.rows} "
        f"strips. A strip has {SEGMENTS} segments, two of them black (shown as #). Lay them, one to a row "
        "and either way round, so that one column is black in every row; exactly one layout does it.\n\n"
        "The race runs in ticks, in which all move at once. A move puts one strip in a row, from wherever it "
        "was and in place of any other, or calls done, once every row is covered. Within "
        f"{options.timer} ticks, the first to finish wins 4 symbol dice, the second 3 and the others 2; "
        "chance orders ties. A later finish wins 1. A wrong call wins none, nor does anyone unfinished after "
        f"{2 * options.timer} ticks.\n\n"
        f"A die moves the marker of its symbol ({', '.join(SYMBOLS)}) one step, and a ? moves one of your "
        f"choice. Markers stop at step {options.track_length}. {ending}. The farthest marker wins, then the "
        "second-best, and ties share the win."
    )


def text(position: Position, setup: Setup, seat: int | None = None) -> str:
    """With no seat, the position is whole, and every secret is shown."""
    lines = [f"Code Omega, {round_in_words(position, setup)}. {status(position, setup)}"]
    lines.append(f"Tracks end at {setup.track_length}. Boards in the pile: {position.pile}.")
    dealt, coded = boards_dealt(position, setup), has_code(position)
    for owner in range(setup.players):
        racer = position.racers[owner]
        markers = ", ".join(map("{} {}".format, SYMBOLS, racer.markers.tolist()))
        lines += ["", f"Seat {owner}{' (you)' * (owner == seat)}: {markers}"]
        if coded:
            lines.append(progress(position, setup, owner))
        if owner < dealt:
            lines += _board(racer, setup, coded)
    return "\n".join(line.rstrip() for line in lines)


def round_in_words(position: Position, setup: Setup) -> str:
    number = position.rounds + (position.player != TERMINAL)
    return f"round {number}" if setup.is_open else f"round {number} of {setup.most_rounds}"


def status(position: Position, setup: Setup) -> str:
    phase = position.phase
    if position.player == TERMINAL:
        return "The game is over."
    if phase == DRAWING:
        return f"Seat {position.turn} draws a board."
    if phase == CODING:
        return "The code is being rolled."
    if phase == RACING:
        clock = f"in time up to {setup.timer}, late up to {2 * setup.timer}"
        return f"Code {position.code + 1}, tick {position.ticks + 1} ({clock}). Seat {position.player} moves."
    if phase == RANKING:
        return f"Chance orders those who finished in tick {position.ticks}."
    doing = "is rolling" if phase == ROLLING else "advances a marker"
    return f"Seat {position.turn} {doing}, with {position.wilds} ? to place."


def progress(position: Position, setup: Setup, seat: int) -> str:
    racer = position.racers[seat]
    if racer.rank:
        return f"Finished in place {racer.rank}; dice to roll: {racer.dice}."
    if has(position.tied, seat):
        return "Finished, in a tie."
    if not has(position.racing, seat):
        return "Out of this round."
    if racer.move != NO_MOVE:
        return f"Racing; has chosen {race_move(racer, setup, racer.move)}."
    return "Racing; has chosen." if has_moved(position, seat) else "Racing."


@cache
def _picture(black: int) -> str:
    return "".join("#" if black >> segment & 1 else "." for segment in range(SEGMENTS))


def _board(racer: Racer, setup: Setup, coded: bool) -> list[str]:
    rows = int(setup.rows)
    strips = racer.strips[:rows].tolist()
    pictures = [_picture(black) for black in setup.blacks[strips].ravel().tolist()]  # by piece
    lines = []
    for row, (offset, piece) in enumerate(
        zip(racer.offsets[:rows].tolist(), racer.laid.tolist(), strict=False)
    ):
        shifted = " " * offset + ("_" * SEGMENTS if piece == EMPTY else pictures[piece])
        name = "" if piece == EMPTY else STRIP_NAMES[strips[piece // 2]] + " turned" * (piece % 2)
        lines.append(f"  row {row + 1}    {shifted:<{SEGMENTS + MAX_OFFSET}}  {name}")
    for place, strip in enumerate(strips if coded else []):
        lines.append(f"  strip {STRIP_NAMES[strip]}  {pictures[2 * place]}  turned {pictures[2 * place + 1]}")
    return lines
