"""Code Omega's observations. Seats are listed clockwise from the observer; board numbers are left out."""

from gamenight.envs.kit import (
    TERMINAL,
    Encoding,
    Floats,
    Record,
    compiled,
    feature,
    has,
    seat_after,
    steps_to,
)

from .components import EMPTY, MAX_OFFSET, MAX_PLAYERS, MOST_DICE, SEGMENTS, TRACKS
from .hidden import boards_dealt, has_code
from .layouts import blacks_in, covered, longest_line, piece_after, segments_of
from .options import LONGEST_TIMER, LONGEST_TRACK, MOST_ROUNDS, CodeOmegaOptions
from .position import ADVANCING, PHASES, RACING, ROLLING, Position, Racer, Setup
from .rules import dice_for, leading_markers

_OTHERS = MAX_PLAYERS - 1


class Raw(Record):
    seated: Floats = feature("1 for each seat in play.", MAX_PLAYERS)
    turn: Floats = feature("Who is moving or rolling, one-hot.", MAX_PLAYERS)
    phase: Floats = feature("One-hot: board, code, race, tie, dice, `?`; none once the game is over.", PHASES)
    options: Floats = feature("`timer`, `track_length` and `rounds` (0 if unset), each / 100.", 3)
    rounds: float = feature("Rounds completed / the most there can be.")
    clock: float = feature("Ticks completed / twice the timer.")
    wilds: float = feature("Each `?` rolled and not yet placed / 4.")
    offsets: Floats = feature(
        "The column where each of the observer's rows begins, one-hot.", "rows", MAX_OFFSET + 1
    )
    strips: Floats = feature("1 for the black segments of each strip of its code.", "rows", SEGMENTS)
    laid: Floats = feature(
        "For each row, which strip lies there and whether turned, one-hot; with its own move of this tick.",
        "rows",
        "rows",
        2,
    )
    called: float = feature("1 if the observer has called done in this tick.")
    other_offsets: Floats = feature("The other seats' rows: (offset + 1) / 6.", _OTHERS, "rows")
    other_strips: Floats = feature("Their codes' strips: (each black segment + 1) / 12.", _OTHERS, "rows", 2)
    other_laid: Floats = feature(
        "What lies in their rows: (1 + the place of its one-hot in `laid`) / (2 rows).", _OTHERS, "rows"
    )
    racing: Floats = feature("1 for each seat still in the race.", MAX_PLAYERS)
    tied: Floats = feature("1 for each seat that has finished and awaits its rank.", MAX_PLAYERS)
    rank: Floats = feature("Each seat's finishing place / 6; 0 if it has none.", MAX_PLAYERS)
    dice: Floats = feature("Each seat's dice still to roll / 4.", MAX_PLAYERS)
    markers: Floats = feature("Each marker / the track's length.", MAX_PLAYERS, TRACKS)


class Features(Raw):
    black: Floats = feature(
        "The observer's layout: 1 where a row is black, in the 12 columns that can hold a line.",
        "rows",
        SEGMENTS,
    )
    covered: Floats = feature("The share of each seat's rows that are covered.", MAX_PLAYERS)
    line: Floats = feature("The most rows black in one column of each seat's layout / rows.", MAX_PLAYERS)
    whole: float = feature("1 if the observer is racing and a column of its layout is black in every row.")
    prize: float = feature("The dice for being next to finish, in this tick, / 4; 0 unless it is racing.")
    leading: Floats = feature(
        "Each seat's farthest and second-best marker / the track's length.", MAX_PLAYERS, 2
    )
    lead: float = feature("0.5 + the observer's score less the best other, / twice the track's length.")


@compiled
def _own_board(position: Position, setup: Setup, racer: Racer, out: Raw) -> None:
    out.called = racer.move == setup.done
    for row in range(len(out.offsets)):
        out.offsets[row, racer.offsets[row]] = 1
        if has_code(position):
            left, right = blacks_in(segments_of(racer, setup, 2 * row))
            out.strips[row, left] = out.strips[row, right] = 1
        piece = piece_after(racer, setup, row, racer.move)
        if piece != EMPTY:
            out.laid[row, piece >> 1, piece & 1] = 1


@compiled
def _other_board(position: Position, setup: Setup, racer: Racer, other: int, out: Raw) -> None:
    rows = len(out.offsets)
    for row in range(rows):
        out.other_offsets[other, row] = (racer.offsets[row] + 1) * (1 / (MAX_OFFSET + 1))
        out.other_laid[other, row] = (racer.laid[row] + 1) * (1 / (2 * rows))
        if has_code(position):
            left, right = blacks_in(segments_of(racer, setup, 2 * row))
            out.other_strips[other, row, 0] = (left + 1) * (1 / SEGMENTS)
            out.other_strips[other, row, 1] = (right + 1) * (1 / SEGMENTS)


@compiled
def _raw(position: Position, setup: Setup, seat: int, out: Raw) -> None:
    if position.player != TERMINAL:
        out.phase[position.phase] = 1
        if position.phase == RACING:
            out.turn[steps_to(seat, position.player, setup.players)] = 1
        elif position.phase == ROLLING or position.phase == ADVANCING:
            out.turn[steps_to(seat, position.turn, setup.players)] = 1
    out.options[0] = setup.timer * (1 / LONGEST_TIMER)
    out.options[1] = setup.track_length * (1 / LONGEST_TRACK)
    out.options[2] = 0 if setup.is_open else setup.most_rounds * (1 / MOST_ROUNDS)
    out.rounds = position.rounds / setup.most_rounds
    out.clock = position.ticks / (2 * setup.timer)
    out.wilds = position.wilds * (1 / MOST_DICE)
    step = 1 / setup.track_length
    for place in range(setup.players):
        owner = seat_after(seat, place, setup.players)
        racer = position.racers[owner]
        out.seated[place] = 1
        out.racing[place], out.tied[place] = has(position.racing, owner), has(position.tied, owner)
        out.rank[place], out.dice[place] = racer.rank * (1 / MAX_PLAYERS), racer.dice * (1 / MOST_DICE)
        for track in range(TRACKS):
            out.markers[place, track] = racer.markers[track] * step
        if owner >= boards_dealt(position, setup):
            continue
        if place == 0:
            _own_board(position, setup, racer, out)
        else:
            _other_board(position, setup, racer, place - 1, out)


@compiled
def _features(position: Position, setup: Setup, seat: int, out: Features) -> None:
    _raw(position, setup, seat, out)
    rows, own = len(out.black), position.racers[seat]
    for row in range(rows):
        piece = piece_after(own, setup, row, own.move)
        if piece != EMPTY:
            for segment in blacks_in(segments_of(own, setup, piece)):
                if segment + own.offsets[row] < SEGMENTS:
                    out.black[row, segment + own.offsets[row]] = 1
    step, rival = 1 / setup.track_length, 0
    for place in range(setup.players):
        racer = position.racers[seat_after(seat, place, setup.players)]
        out.covered[place] = covered(racer, setup, racer.move) * (1 / rows)
        out.line[place] = longest_line(racer, setup, racer.move) * (1 / rows)
        best, second = leading_markers(racer)
        out.leading[place, 0], out.leading[place, 1] = best * step, second * step
        rival = max(rival, best if place else 0)
    out.lead = (setup.track_length + leading_markers(own)[0] - rival) * step / 2
    if has(position.racing, seat):
        out.whole = out.line[0] == 1
        out.prize = dice_for(setup, position.ranked + 1, position.ticks + 1) * (1 / MOST_DICE)


def encoders(options: CodeOmegaOptions) -> dict[str, Encoding]:
    sizes = {"rows": options.rows}
    return {"features": Encoding(0, Features, _features, sizes), "raw": Encoding(0, Raw, _raw, sizes)}
