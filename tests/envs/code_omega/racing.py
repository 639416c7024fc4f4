"""Playing Code Omega scenes. Puzzles are read from what a seat is told, and solved by brute force."""

from tests.envs.code_omega.solver import solutions
from tests.scenes import offered, play, scene

# Symmetric strips, and strips with both black segments at one end, unlike any of the assumed ones.
OWN_STRIPS = [[0, 11], [2, 9], [0, 1], [1, 3], [2, 5], [4, 3], [0, 4], [1, 10]]
OWN_STRIPS += [[0, 8], [1, 6], [2, 7], [3, 6], [4, 6], [5, 11], [1, 9]]


def puzzle(state, seat):
    """A seat's offsets and strips in this round."""
    history = state.view(seat).history[::-1]
    offsets, names = (
        next(line.removeprefix(start).split() for line in history if line.startswith(start))
        for start in (f"seat {seat} draws offsets", f"seat {seat} takes")
    )
    return tuple(map(int, offsets)), tuple(names)


def solution(state, seat):
    (only,) = solutions(*puzzle(state, seat))
    return only


def turned(move):
    return move.removesuffix(" turned") if move.endswith(" turned") else f"{move} turned"


def right(state, seat, tick=4):
    """Moves that lay the solution, mark time, and call done in this tick."""
    moves = solution(state, seat)
    return [*moves, *moves[:1] * (tick - 1 - len(moves)), "done"]


def wrong(state, seat):
    first, *others = solution(state, seat)
    return [turned(first), *others, "done"]


def deal(state, code=1):
    for _ in range(state.game.players):
        state.apply(offered(state)[0])
    return play(state, f"code {code}")


def dealt(**options):
    return deal(scene("code_omega", **options))


def race(state, *scripts):
    """Plays each seat's moves, tick by tick, up to the next chance move or the end of a script."""
    scripts = [list(script) for script in scripts]
    while state.player >= 0 and scripts[state.player]:
        state.apply(scripts[state.player].pop(0))
    return state


def roll(state, symbols):
    """Symbols are rolled; a word such as `>star` then puts a `?` on that marker."""
    moves = [f"advance {word[1:]}" if word[0] == ">" else f"symbol {word}" for word in symbols.split()]
    return play(state, *moves)


def round_of(state, *rolls):
    """A whole round, in which the seats given rolls finish in seat order and the others call wrongly."""
    deal(state)
    seats = range(state.game.players)
    race(state, *(right(state, s, 4 + s) if s < len(rolls) else wrong(state, s) for s in seats))
    return roll(state, " ".join(rolls))


def seen(state, name, seat=0):
    return state.game.encoder().unpack(state.view(seat).observation)[name]


def markers(state, seat):
    return (seen(state, "markers", seat)[0] * state.game.options["track_length"]).round().tolist()


def dice(state):
    return (seen(state, "dice") * 4).round().tolist()[: state.game.players]


def layout(state, seat):
    """What the text shows in each of a seat's rows."""
    block = state.view(seat).text.split("\n\n")[1 + seat]
    return [" ".join(line.split()[3:]) for line in block.splitlines() if line.startswith("  row")]
