"""What a batch hands back."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

from gamenight.envs.support.arrays import Flags, Floats, Ints


class _Deferred:
    """`final_observation` is as large as `observation`, and seldom read, so the first read makes it."""

    __slots__ = ("_encode_final",)

    def _defer_final_observation(self, encode: Callable[[], Floats]) -> None:
        delattr(self, "final_observation")
        self._encode_final = encode

    if not TYPE_CHECKING:  # or mypy would accept any attribute

        def __getattr__(self, name: str) -> Any:
            if name != "final_observation":
                raise AttributeError(f"a Step has no {name}")
            self.final_observation = self._encode_final()
            return self.final_observation

        @property
        def __dict__(self) -> dict[str, Any]:
            return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(slots=True)
class Step(_Deferred):
    """A row for each game. Seats are absolute, and columns beyond a game's player count are zero."""

    observation: Floats  # of the seat to move; after an ending, in the new game
    action_mask: Ints
    player: Ints
    rewards: Floats
    done: Flags
    # These are zero unless `done`.
    capped: Flags
    final_scores: Ints
    final_payoffs: Floats
    final_observation: Floats  # of the seat that made the last move
    # These are empty unless the batch has `action_features=True`.
    legal_actions: Ints  # of all the games, end to end
    action_features: Floats  # a row for each of them
    offsets: Ints  # game i's lie from offsets[i] up to offsets[i + 1]
