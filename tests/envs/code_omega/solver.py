"""A brute-force solver on pictures of strips, written from the rulebook. It shares no code with the game."""

from itertools import combinations, permutations, product

ASSUMED = dict(zip("ABCDEFGHIJKLMNO", [(a, 11 - b) for a, b in combinations(range(6), 2)], strict=True))


def picture(blacks):
    return "".join("#" if segment in blacks else "." for segment in range(12))


def black_columns(offset, drawn):
    return {offset + segment for segment, mark in enumerate(drawn) if mark == "#"}


def solutions(offsets, names, strips=ASSUMED):
    """Every layout with a column that is black in all rows, as the moves that lay it."""
    looks = {name: {picture(strips[name])[::-1]: " turned", picture(strips[name]): ""} for name in names}
    choices = [
        {
            name: [
                (black_columns(offset, drawn), f"lay {name} row {row}{how}") for drawn, how in ways.items()
            ]
            for name, ways in looks.items()
        }
        for row, offset in enumerate(offsets, 1)
    ]
    return [
        [move for _, move in layout]
        for order in permutations(names)
        for layout in product(*(row[name] for row, name in zip(choices, order, strict=True)))
        if set.intersection(*(columns for columns, _ in layout))
    ]
