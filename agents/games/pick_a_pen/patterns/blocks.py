"""The pattern ids that all levels share."""

from gamenight.envs.pick_a_pen.facts.layout import blocks
from gamenight.envs.pick_a_pen.position import MAX_PLAYERS, MAX_SIDE

SLOTS = 160  # above what any level needs on the largest sheet


# The player count; and, with the optional bonus, the empty cells of a line that has no point yet.
PLAYERS, SCORELESS, FIRST_OF_A_LEVEL = blocks(0, (MAX_PLAYERS + 1,), (MAX_SIDE + 1,))
