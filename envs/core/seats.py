"""Seat arithmetic that the rules of several games need."""

from collections.abc import Callable
from typing import Any

from gamenight.envs.compiler.jit import compiled


@compiled
def seat_after(seat: int, steps: int, players: int) -> int:
    """The seat `steps` places clockwise, where `steps` is at most `players`."""
    return seat + steps - players if seat + steps >= players else seat + steps


@compiled
def steps_to(seat: int, other: int, players: int) -> int:
    """How many places clockwise from `seat` the `other` sits: its index in `seat`'s observation."""
    return other - seat if other >= seat else other - seat + players


def highest(rank: Callable[[Any, Any, int], int]) -> Callable[[Any, Any], int]:
    """`Rules.winners` for a game won by the highest `rank(position, setup, seat)`, with ties shared."""

    @compiled
    def winners(position: Any, setup: Any) -> int:
        best, seats = rank(position, setup, 0), 1
        for seat in range(1, setup.players):
            value = rank(position, setup, seat)
            if value > best:
                best, seats = value, 0
            if value == best:
                seats |= 1 << seat
        return seats

    return winners
