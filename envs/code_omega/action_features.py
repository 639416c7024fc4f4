"""What each Code Omega action would visibly do.

No feature says whether the other strips can complete a line. `fits` sets one strip against one row, as a
player holding it over the board does; sharing the strips out among the rows is left to the learner.
"""

from collections.abc import Sequence

from gamenight.envs.kit import Encoding, Floats, Ints, Record, compiled, feature, has

from .components import NO_MOVE, SEGMENTS
from .layouts import blacks_in, columns_of, covered, longest_line, piece_after, reach_of, split_lay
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


@compiled
def _black_segment(racer: Racer, setup: Setup, action: int, column: int, index: int, out: Row) -> None:
    target, piece = split_lay(setup, action)
    others = out.fits.shape[1]
    joined = 0
    for other in range(others):
        row = other + (other >= target)
        black = columns_of(racer, setup, row, piece_after(racer, setup, row, action))
        joined += has(black, column)
        for spare in range(others):
            strip = spare + (spare >= piece >> 1)
            out.fits[index, other, spare] = has(reach_of(racer, setup, row, strip), column)
    out.inside[index], out.joins[index] = 1, joined / others


@compiled
def _lay(racer: Racer, setup: Setup, action: int, first_shared: int, line_before: int, out: Row) -> None:
    row, piece = split_lay(setup, action)
    black, line = columns_of(racer, setup, row, piece), longest_line(racer, setup, action)
    out.lay = 1
    out.idle = black == columns_of(racer, setup, row, racer.laid[row])
    out.covers = covered(racer, setup, action) - covered(racer, setup, NO_MOVE)
    out.line, out.lengthens = line / setup.rows, max(line - line_before, -1)
    out.completes = line_before < line == setup.rows
    inner, outer = blacks_in(black)
    if inner + outer < first_shared + SEGMENTS - 1:
        inner, outer = outer, inner
    for index, column in enumerate((inner, outer)):
        if first_shared <= column < SEGMENTS:
            _black_segment(racer, setup, action, column, index, out)


@compiled
def _advance(racer: Racer, setup: Setup, action: int, out: Row) -> None:
    marker, best = racer.markers[track_of(setup, action)], leading_markers(racer)[0]
    out.marker, out.behind = (marker + 1) / setup.track_length, (best - marker) / setup.track_length
    out.scores, out.arrives = marker == best, marker + 1 == setup.track_length


@compiled
def _fill(position: Position, setup: Setup, actions: Ints, rows: Sequence[Row]) -> None:
    racer = position.racers[position.player]
    line, first_shared = longest_line(racer, setup, NO_MOVE), 0
    for row in range(setup.rows):
        first_shared = max(first_shared, racer.offsets[row])
    for index in range(len(actions)):
        if position.phase != RACING:
            _advance(racer, setup, actions[index], rows[index])
        elif actions[index] == setup.done:
            rows[index].call = 1 if line == setup.rows else -1
        else:
            _lay(racer, setup, actions[index], first_shared, line, rows[index])


def action_features(options: CodeOmegaOptions) -> Encoding:
    return Encoding(0, Row, _fill, {"others": options.rows - 1})
