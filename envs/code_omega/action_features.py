"""What each Code Omega action would visibly do.

No feature says whether the other strips can complete a line. `fits` sets one strip against one row, as a
player holding it over the board does; sharing the strips out among the rows is left to the learner.
"""

from collections.abc import Sequence

import numpy as np

from gamenight.envs.kit import (
    Encoding,
    Floats,
    Ints,
    Record,
    Records,
    compiled,
    dtype_of,
    feature,
    field,
    has,
)

from .components import EMPTY, MAX_OFFSET, MAX_ROWS, NO_MOVE, SEGMENTS
from .layouts import blacks_in, columns_of, longest_line, segments_of, split_lay
from .options import CodeOmegaOptions
from .position import RACING, Position, Racer, Setup
from .rules import leading_markers, track_of


class Row(Record):
    call: float = feature("For `done`: 1 if a column is black in every row, else -1.")
    lay: float = feature("1 for laying a strip.")
    idle: float = feature("1 if the row already looks like this, so that nothing changes.")
    covers: float = feature("The change in the number of covered rows.")
    line: float = feature("The most rows black in one column afterwards / rows.")
    lengthens: float = feature("1 if that number grows, -1 if it shrinks.")
    completes: float = feature("1 if it is the move that makes a column black in every row.")
    inside: Floats = feature(
        "For each black segment of the strip, the one nearer the board's middle first: 1 if every row has "
        "its column.",
        2,
    )
    joins: Floats = feature("The share of the other rows that are then black in that column.", 2)
    fits: Floats = feature(
        "For that column, if inside, each other row and each other strip: 1 if that strip alone could be "
        "black there.",
        2,
        "others",
        "others",
    )
    marker: float = feature("For `advance`: the marker afterwards / the track's length.")
    behind: float = feature("How far it lay behind the mover's farthest marker / the track's length.")
    scores: float = feature("1 if it becomes the mover's farthest marker, alone.")
    arrives: float = feature("1 if it reaches the last space.")


class Survey(Record):
    """What the rows of a race share."""

    black: Ints = field(np.int32, MAX_ROWS)  # each row's black columns, as bits
    row_of: Ints = field(np.int8, MAX_ROWS)  # where each strip lies, or EMPTY
    # By column, row and strip: 1 if that strip could be black there.
    fits: Floats = field(np.float32, SEGMENTS + MAX_OFFSET, MAX_ROWS, MAX_ROWS)


_SURVEY = dtype_of(Survey)


@compiled
def _survey(racer: Racer, setup: Setup, out: Survey) -> None:
    for strip in range(MAX_ROWS):
        out.row_of[strip] = EMPTY
    for row in range(setup.rows):
        out.black[row] = columns_of(racer, setup, row, racer.laid[row])
        if racer.laid[row] != EMPTY:
            out.row_of[racer.laid[row] >> 1] = row
    for piece in range(2 * setup.rows):
        for segment in blacks_in(segments_of(racer, setup, piece)):
            for row in range(setup.rows):
                out.fits[segment + racer.offsets[row], row, piece >> 1] = 1


@compiled
def _fill_fits(survey: Survey, target: int, strip: int, column: int, out: Floats) -> None:
    fits = survey.fits[np.uint8(column)]
    for other in range(len(out)):
        for spare in range(len(out)):
            out[other, spare] = fits[np.uint8(other + (other >= target)), np.uint8(spare + (spare >= strip))]


@compiled
def _lays(racer: Racer, setup: Setup, surveys: Records, line_before: int, rows: Sequence[Row]) -> None:
    """Every lay is legal, so its id is its row."""
    survey, first_shared = surveys[0], 0
    for row in range(setup.rows):
        first_shared = max(first_shared, racer.offsets[row])
    for action in range(setup.done):
        out = rows[action]
        others = out.fits.shape[1]
        target, piece = split_lay(setup, action)
        black, lifted = columns_of(racer, setup, target, piece), survey.row_of[piece >> 1]
        once = twice = thrice = 0  # the columns that are black in so many of the other rows
        for row in range(others + 1):
            stays = survey.black[row] * ((row != target) & (row != lifted))
            once, twice, thrice = once | stays, twice | once & stays, thrice | twice & stays
        line = 1 + ((twice | once & black) != 0) + ((thrice | twice & black) != 0) + ((thrice & black) != 0)
        out.lay, out.idle = 1, black == survey.black[target]
        out.covers = int(racer.laid[target] == EMPTY) - ((lifted != EMPTY) & (lifted != target))
        out.line, out.lengthens = line * (1 / (others + 1)), max(line - line_before, -1)
        out.completes = (line_before < line) & (line == others + 1)
        left, right = blacks_in(black)
        swap = (right - left) * (left + right < first_shared + SEGMENTS - 1)
        for index, column in enumerate((left + swap, right - swap)):
            if first_shared <= column < SEGMENTS:
                out.inside[index] = 1
                out.joins[index] = (has(once, column) + has(twice, column) + has(thrice, column)) * (
                    1 / others
                )
                _fill_fits(survey, target, piece >> 1, column, out.fits[index])


@compiled
def _advance(racer: Racer, setup: Setup, action: int, out: Row) -> None:
    marker, best = racer.markers[track_of(setup, action)], leading_markers(racer)[0]
    out.marker, out.behind = (marker + 1) / setup.track_length, (best - marker) / setup.track_length
    out.scores, out.arrives = marker == best, marker + 1 == setup.track_length


@compiled
def _fill(position: Position, setup: Setup, actions: Ints, rows: Sequence[Row]) -> None:
    racer = position.racers[position.player]
    if position.phase != RACING:
        for index in range(len(actions)):
            _advance(racer, setup, actions[index], rows[index])
        return
    line, surveys = longest_line(racer, setup, NO_MOVE), np.zeros(1, _SURVEY)
    _survey(racer, setup, surveys[0])
    _lays(racer, setup, surveys, line, rows)
    if len(actions) > setup.done:
        rows[setup.done].call = 1 if line == setup.rows else -1


def action_features(options: CodeOmegaOptions) -> Encoding:
    return Encoding(0, Row, _fill, {"others": options.rows - 1})
