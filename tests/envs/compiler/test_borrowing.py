"""Our changes to Numba's compiler may neither leak an array nor free one early."""

import sys

import numpy as np

from gamenight.envs.compiler.jit import compiled, kernel


@compiled
def tail(values):
    return values[1:]


@compiled
def either(values, fresh):
    chosen = values[::2]
    if fresh:
        chosen = np.ones(2)
    return chosen


@compiled
def total(pair, picks):
    found = 0.0
    for row in pair[0]:
        found += row[1:][0] + pair[1][picks][0]
    return found


@compiled
def factorial(number):
    return 1 if number < 2 else number * factorial(number - 1)


@kernel
def lend(table, values, picks):
    print("lent", factorial(4))
    return tail(values), either(values, False), tail(either(values, True)), total((table, values), picks)


def references(*arrays):
    return [sys.getrefcount(array) for array in arrays]


def test_arrays_live_just_as_long_as_they_are_held(capfd):
    table, values, picks = np.ones((3, 2)), np.arange(4.0), np.array([2])
    lend(table, values, picks)  # compiling may keep references of its own
    before = references(table, values, picks)
    view, stepped, fresh, found = lend(table, values, picks)
    assert (view.tolist(), stepped.tolist(), fresh.tolist(), found) == ([1, 2, 3], [0, 2], [1], 9)
    assert references(table, values, picks) == [before[0], before[1] + 1, before[2]]
    assert [view.base.refcount, fresh.base.refcount] == [2, 1]
    del view, stepped
    assert references(table, values, picks) == before
    assert capfd.readouterr().out == "lent 24\n" * 2
