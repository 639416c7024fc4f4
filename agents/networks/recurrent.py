"""Playing a recurrent network, which has a state for each seat of each game."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gamenight.agents.networks.decisions import Complete, Forward, OwnEncoder, encoded, unchanged
from gamenight.envs import View, Views
from gamenight.envs.core.game_ids import reserve
from gamenight.envs.support.arrays import Floats, Ints

# A caller may never say that its games have ended, so the states that have waited longest are dropped.
_KEPT = 2**16
_KEPT_A_VIEW = 16  # of the largest batch, if that is more


class RecurrentNetwork:
    """A state starts as zeros. Calling the network leaves the states alone, and `advance` moves them on."""

    def __init__(
        self, forward: Forward, encoder: OwnEncoder | str, state_size: int, complete: Complete = unchanged
    ) -> None:
        self._complete = complete
        self._forward = forward
        self._encoder = encoder
        self._blank = bytes(4 * state_size)
        self._states: dict[tuple[int, int], bytes] = {}  # by game id and seat, with the latest last
        self._most = _KEPT

    def __call__(self, views: Views) -> tuple[Floats, Floats]:
        scores, values, _ = self._step(views)
        return scores, values

    def advance(self, views: Views) -> tuple[Floats, Floats]:
        scores, values, states = self._step(views)
        self.write(views.game_ids, views.seats, states)
        return scores, values

    def forget(self, view: View, payoff: float) -> None:
        self._states.pop((view.game_id, view.seat), None)

    def read(self, game_ids: Ints, seats: Ints) -> Floats:
        states = bytearray().join(self._states.get(key, self._blank) for key in _keys(game_ids, seats))
        return np.frombuffer(states, np.float32).reshape(len(seats), len(self._blank) // 4)

    def write(self, game_ids: Ints, seats: Ints, states: Floats) -> None:
        for key, state in zip(_keys(game_ids, seats), states.astype(np.float32), strict=True):
            self._states.pop(key, None)
            self._states[key] = state.tobytes()
        self._most = max(self._most, _KEPT_A_VIEW * len(seats))
        if len(self._states) > 2 * self._most:
            self._states = dict(list(self._states.items())[-self._most :])

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        reserve(max((game_id for game_id, _ in self._states), default=0))

    def _step(self, views: Views) -> tuple[Floats, ...]:
        decisions = self._complete(encoded(views, self._encoder), views)
        return self._forward(decisions, self.read(views.game_ids, views.seats))


def _keys(game_ids: Ints, seats: Ints) -> Iterable[tuple[int, int]]:
    return zip(game_ids.tolist(), seats.tolist(), strict=True)
