"""OpenSpiel's state and observer, over ours."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import pyspiel

from gamenight.envs.core.definition import CHANCE, TERMINAL
from gamenight.envs.core.game import Game
from gamenight.envs.core.state import State
from gamenight.envs.core.view import View
from gamenight.envs.support.arrays import Floats
from gamenight.envs.support.errors import IllegalMoveError, whole_number

_PLAYER_IDS = {CHANCE: int(pyspiel.PlayerId.CHANCE), TERMINAL: int(pyspiel.PlayerId.TERMINAL)}


def _present(state: State, seat: int) -> View:
    """A view that is spared working out the history."""
    seat = whole_number("the seat", seat, 0, state.game.players - 1)
    return _view_of(state.game, state.position.tobytes(), seat)


@lru_cache(64)  # a view keeps its text, which OpenSpiel asks for again and again, of clones too
def _view_of(game: Game, position: bytes, seat: int) -> View:
    return View(game, np.frombuffer(bytearray(position), game.position_dtype), seat)


class SpielState(pyspiel.State):  # type: ignore[misc]
    """OpenSpiel clones a state by a deep copy of its attributes, so `game_state` is the only one."""

    def __init__(self, game: Any, state: State) -> None:
        super().__init__(game)
        self.game_state = state

    def current_player(self) -> int:
        player = self.game_state.player
        return _PLAYER_IDS.get(player, player)

    def is_terminal(self) -> bool:
        return self.game_state.is_terminal

    def returns(self) -> list[float]:
        return self.game_state.payoffs()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return self.game_state.chance_outcomes()

    def _legal_actions(self, player: int) -> list[int]:
        return self.game_state.legal_actions()

    def _apply_action(self, action: int) -> None:
        self.game_state.apply(action)

    def _action_to_string(self, player: int, action: int) -> str:
        """Notation belongs to a position, so a move that cannot be made here has only its number."""
        try:
            return self.game_state.describe(action) if player == self.current_player() else f"move {action}"
        except IllegalMoveError:
            return f"move {action}"

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> Any:
        if not self.game_state.game.has_secrets:
            return self.clone()
        rng = np.random.default_rng(int(sampler() * 2**53))
        return SpielState(self.get_game(), self.game_state.view(player).sample(rng))

    def __str__(self) -> str:
        game = self.game_state.game
        seats = range(game.players if game.has_secrets else 1)
        return "\n\n".join(_present(self.game_state, seat).text for seat in seats)

    def __deepcopy__(self, memo: object) -> Any:
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.get_game(), self.serialize())


def _restore(game: Any, serialized: str) -> Any:
    return game.deserialize_state(serialized)


class PositionObserver:
    """What a seat knows now: an encoder's observation, with its named slices, and the position's text."""

    def __init__(self, game: Game, encoder: str) -> None:
        layout = game.encoder(encoder)
        self._encoder = layout.name
        self.tensor = np.zeros(layout.size, np.float32)
        self.dict = {
            name: self.tensor[part.start : part.stop].reshape(part.shape or (1,))
            for name, part in layout.slices.items()
        }

    def set_from(self, state: SpielState, player: int) -> None:
        self.tensor[:] = _present(state.game_state, player).encode(self._encoder)

    def string_from(self, state: SpielState, player: int) -> str:
        return _present(state.game_state, player).text


class HistoryObserver:
    """All that a seat has ever seen. No tensor of a useful size could hold it, so there is only a string."""

    def __init__(self) -> None:
        self.tensor = None
        self.dict: dict[str, Floats] = {}

    def set_from(self, state: SpielState, player: int) -> None:
        """There is no tensor to fill."""

    def string_from(self, state: SpielState, player: int) -> str:
        # The history implies the position, except in a resampled state, where the other seats' begin empty.
        history = state.game_state.known_history(_present(state.game_state, player).seat)
        return "\n".join((f"seat {player}", *history, "", _present(state.game_state, player).text))
