"""The layout of an action's row. Stops and keeps share the slices that mean alike for both."""

from gamenight.envs.kit import Floats, Record, compiled, feature

from ..position import FACES, SIDE, Setup


class Row(Record):
    keep: float = feature("1 for a keep.")
    strike: float = feature("1 for a strike.")
    rerolls: float = feature("Rerolls left before this action / 2.")
    dice: Floats = feature(
        "Dice kept by face, or that a mark needs by column / 6; then the jollies among them. A strike's "
        "column has 1.",
        FACES,
    )
    spare: float = feature("Dice rerolled, or left unused by a stop with a reroll left / 6.")
    rows: Floats = feature(
        "A mark's cells in each row / 2, clipped. For a keep, the best chance of a clear cell there.", SIDE
    )
    value: float = feature(
        "The value marked, each cell counted once for each of its lines that can score / 2 top cells, "
        "clipped. For a keep, the most that the kept dice already can mark."
    )
    points: float = feature("Points gained / 4 top cells, clipped. For a keep, the most that is certain.")
    blocks: float = feature(
        "How far the other sheets' ceilings fall, on average / 4 top cells, clipped. For a keep, the largest "
        "such fall for one cell times its chance."
    )
    closes: float = feature("Own columns closed / 2, clipped. For a keep, half the best chance of one.")
    ends: float = feature(
        "1 if this starts the last round. For a keep, the best chance of a single cell that would."
    )
    lead: float = feature("The mover's lead afterwards / 5 top cells, clipped.")
    result: float = feature(
        "In the last round, 1 if the mover then leads alone and -1 if another is ahead. Stops only."
    )
    one_short: float = feature("The change in the observation's `one_short` / 2 top cells, clipped.")
    two_short: float = feature("The change in `two_short`, likewise.")
    unlocked: float = feature("The change in `unlocked` / 4 top cells, clipped.")
    forfeits: float = feature("How far a strike lowers the mover's ceiling / 4 top cells, clipped.")
    threat: float = feature(
        "The change in what the other sheets have clear, on average, in lines where the mover lacks one mark "
        "for a Penk, plus half of that where two / 2 top cells, clipped."
    )
    to_close: float = feature("The change in the clear cells of the mover's two fullest columns / 5.")
    fails: float = feature("The chance that a keep's next roll can mark nothing.")
    value_odds: Floats = feature(
        "For a keep's two best columns, the expected `value` of the best single cell in reach.", 2
    )
    points_odds: Floats = feature("The same for `points`.", 2)
    idle: float = feature("Kept dice beyond all that their column's clear cells need / 6.")


@compiled
def per_value(setup: Setup) -> float:
    return 1 / (2 * setup.top_value)


@compiled
def per_point(setup: Setup) -> float:
    return 1 / (4 * setup.top_value)
