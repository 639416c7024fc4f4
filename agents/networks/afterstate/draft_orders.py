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
def draft_value(tables: Floats, pool: int, picks: int, first: int) -> float:
    """To the mover who takes the item `first`, if each later pick is the best for its picker.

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
            best = order * choices
            for choice in range(best + 1, best + choices):
                best = choice if values[choice, picker] > values[best, picker] else best
            for seat in range(players):
                values[order, seat] = values[best, seat]
    return float(values[0, 0])
