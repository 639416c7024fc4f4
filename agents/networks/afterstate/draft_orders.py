"""Who gets which items of a draft, given what each set of them is worth."""

import numpy as np

from gamenight.envs.compiler.bits import lowest, nth, size
from gamenight.envs.compiler.jit import compiled
from gamenight.envs.support.arrays import Floats


@compiled
def add_up(table: Floats) -> None:
    """In a table by [set of items, seat], each set gets the sum of its single items' rows."""
    for held in range(1, len(table)):
        one = 1 << lowest(held)
        for seat in range(table.shape[1] if held != one else 0):
            table[held, seat] = table[one, seat] + table[held ^ one, seat]


@compiled
def _choose(options: Floats, picker: int, noise: float, out: Floats) -> None:
    """What each seat can expect from the picker's softmax over options by [choice, seat]. It spoils them."""
    best = 0
    for choice in range(1, len(options)):
        best = choice if options[choice, picker] > options[best, picker] else best
    top, total = options[best, picker], 1.0
    for choice in range(len(options) if noise else 0):
        if choice != best:
            weight = np.exp((options[choice, picker] - top) / noise)
            total += weight
            for seat in range(len(out)):
                options[best, seat] += weight * options[choice, seat]
    for seat in range(len(out)):
        out[seat] = options[best, seat] / total


@compiled
def draft_value(tables: Floats, pool: int, picks: int, first: int, rival_noise: float) -> float:
    """To the mover who takes the item `first`. Its later picks are the best, and its rivals' are noisy.

    `tables` is by [picker, set of items, seat]: what that picker's getting them brings that seat. Pickers
    and seats are counted from the mover. It lists every order of the picks, and works back from the last.
    """
    players, orders = len(tables), 1
    for pick in range(1, picks):
        orders *= size(pool) - pick
    values, held = np.zeros((orders, players)), np.empty(players, np.int64)
    for order in range(orders):
        for picker in range(players):
            held[picker] = (picker == 0) << first
        left, span = pool ^ 1 << first, orders
        for pick in range(1, picks):
            span //= size(left)
            item = nth(left, order // span % size(left))
            held[pick % players] |= 1 << item
            left ^= 1 << item
        for picker in range(min(picks, players)):
            for seat in range(players):
                values[order, seat] += tables[picker, held[picker], seat]
    for pick in range(picks - 1, 0, -1):
        picker, choices = pick % players, size(pool) - pick
        orders //= choices
        for order in range(orders):
            options = values[order * choices : (order + 1) * choices]
            _choose(options, picker, rival_noise if picker else 0.0, values[order])
    return float(values[0, 0])
