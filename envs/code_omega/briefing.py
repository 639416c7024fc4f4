"""What a language model is told of Code Omega beyond its rules. These words are part of `prompt-v1`."""

from gamenight.envs.kit import Briefing

from .components import SEGMENTS, STRIP_NAMES
from .layouts import segments_of
from .options import CodeOmegaOptions
from .position import RACING, Position, Setup


def _guide(options: CodeOmegaOptions) -> str:
    return (
        "You lay only your own strips, on your own board. Each row has its own first column, and a strip "
        "covers its row exactly. `_` is an empty row. The code's number and the pile of boards only decide "
        "what is dealt. A die shows each of the five symbols, or ?, with equal chances.\n"
        "- `lay A row 2` puts strip A in row 2, and `lay A row 2 turned` puts it there the other way round.\n"
        "- `done` ends your race, and is only offered once every row is covered. It is not checked for you.\n"
        "- `advance sun` uses a ? for that marker.\n"
        f"Each move of a race takes a tick, so the fastest finish is {options.rows} strips and then `done`. "
        "Work out the whole layout before you lay the first."
    )


def _notes(position: Position, setup: Setup, seat: int) -> str:
    """The drawing's facts as numbers, since a model cannot count columns of characters reliably."""
    if position.phase != RACING:
        return ""
    racer, rows = position.racers[seat], range(setup.rows)
    starts = ", ".join(f"row {row + 1} at column {racer.offsets[row]}" for row in rows)
    lines = [
        f"Your board in numbers, counted from 0. The rows start: {starts}.",
        "Segment s of a strip, in a row that starts at column c, lies in column c + s.",
    ]
    for place in rows:
        plain, turned = (_blacks(segments_of(racer, setup, 2 * place + way)) for way in (0, 1))
        lines.append(f"Strip {STRIP_NAMES[racer.strips[place]]} is black at {plain}; turned, at {turned}.")
    return "\n".join(lines)


def _blacks(segments: int) -> str:
    return " and ".join(str(segment) for segment in range(SEGMENTS) if segments >> segment & 1)


BRIEFING = Briefing(_guide, _notes, history_lines=0)
