"""Scenes about one sheet: seat 0 writes what the scene asks for, and the other three seats take the rest."""

from tests.scenes import offered, scene

COLOURS = {"R": "red", "O": "orange", "G": "green", "B": "blue", "P": "purple"}


def fill(*writes, **options):
    """`writes` are like "R4 r1c2", or "B4 r2c1 column" to score that line by choice.

    At a table of four, seat 0 has two pens from one roll only in its writes 1-2, 6-7, 11-12, and so on;
    those must differ in colour. Play stops once they are made, or at the end if they fill the sheet.
    """
    state, waiting = scene("pick_a_pen", players=4, **options), [write.split() for write in writes]
    fills_sheet = len(writes) == state.game.options["rows"] * state.game.options["columns"]
    while not state.is_terminal and (waiting or fills_sheet):
        if state.is_chance:
            from_this_roll = 2 if (len(writes) - len(waiting)) % 5 == 0 else 1
            wanted = {COLOURS[pen[0]]: pen[1] for pen, *_ in waiting[:from_this_roll]}
            for colour in COLOURS.values():
                state.apply(f"pen {colour} {wanted.get(colour, 1)}")
        elif state.player == 0:
            pen, cell, *choice = waiting.pop(0)
            state.apply(f"take {COLOURS[pen[0]]} {cell}")
            del wanted[COLOURS[pen[0]]]
            if choice or "score none" in offered(state):
                state.apply(f"score {choice[0] if choice else 'none'}")
        else:
            state.apply(next(move for move in offered(state) if move.split()[1] not in wanted))
    return state


def whole_sheet(*rows, **options):
    """Rows like "R1 O2 G3 B4", written in any order that the draft allows."""
    writes = [f"{pen} r{r}c{c}" for r, row in enumerate(rows, 1) for c, pen in enumerate(row.split(), 1)]
    for first in range(0, len(writes) - 1, 5):
        other = next(index for index in range(first + 1, len(writes)) if writes[index][0] != writes[first][0])
        writes[first + 1], writes[other] = writes[other], writes[first + 1]
    return fill(*writes, rows=len(rows), columns=len(rows[0].split()), **options)


def boxes(state):
    """Seat 0's score boxes as its sheet shows them: the rows', then the columns'."""
    sheet = state.view(0).text.split("\n\n")[1]
    return [box.split("]")[0] for box in sheet.split("[")[1:]]
