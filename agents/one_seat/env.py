"""The Gymnasium environment."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from gamenight.agents.one_seat.batch import NO_ENDING, OneSeatBatch
from gamenight.agents.one_seat.observations import one_row
from gamenight.envs import Game, IllegalMoveError, State
from gamenight.envs.adapters.rendering import FRAMES_A_SECOND, MODES, Renderer
from gamenight.envs.core.streams import checked_seed
from gamenight.envs.support.arrays import Flags
from gamenight.envs.support.errors import as_integer, is_move, quote


class OneSeatEnv(gymnasium.Env[Any, Any]):
    """A step is the learner's move, and everyone else's until it is to move again.

    `settings` are `opponents`, `seat`, `encoder`, `dtype`, `action_features`, `reward`, `on_illegal` and the
    game's own options.
    """

    metadata = {"render_modes": list(MODES), "render_fps": FRAMES_A_SECOND}

    def __init__(
        self,
        game: Game | str,
        *,
        render_mode: str | None = None,
        render_seat: int | str = "agent",
        **settings: Any,
    ) -> None:
        self._batch = batch = OneSeatBatch([game], 1, MODES, render_mode=render_mode, **settings)  # type: ignore[list-item]
        self.game = batch.games[0]
        self._renderer = Renderer(self.game, render_mode, render_seat)
        self.render_mode = self._renderer.mode
        self.observation_space = batch.observer.new_space()
        self.action_space = gymnasium.spaces.Discrete(self.game.num_actions)

    @property
    def seat(self) -> int:
        """The learner's, in the present game."""
        self._batch.require_ready()
        return int(self._batch.seats[0])

    @property
    def game_state(self) -> State:
        """A copy of the present position, secrets and all."""
        return self._batch.state(0)

    def action_masks(self) -> Flags:
        """Which actions are legal; none are once the game is over."""
        mask: Flags = self._batch.masks()[0]
        return mask

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=None if seed is None else checked_seed(seed))
        self._batch.reset([seed], options=options)
        if self.render_mode == "human":
            self.render()
        return one_row(self._batch.observe(), 0), self._info(NO_ENDING, int(self._batch.skipped[0]))

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """`action` is an id, or a move in notation."""
        outcome = self._batch.step([self._identify(action)])
        if self.render_mode == "human":
            self.render()
        done = bool(outcome.done[0])
        ending = {key: values[0].item() for key, values in outcome.ending.items()}
        observation = one_row(self._batch.observe(), 0)
        return observation, float(outcome.reward[0]), done, False, self._info(ending, 0)

    def render(self) -> Any:
        """The position as the learner knows it, unless `render_seat` says otherwise."""
        return self._renderer.render(self.game_state, self.seat)

    def close(self) -> None:
        self._renderer.close()

    def _identify(self, action: object) -> int:
        mask, number = self.action_masks(), as_integer(action)
        if number is not None and 0 <= number < len(mask) and mask[number]:
            return number
        if self._batch.over[0]:
            raise IllegalMoveError(f"cannot play {quote(action)}: the game is over; call reset()")
        try:
            return self.game_state.identify(action)
        except IllegalMoveError:
            if not (self._batch.forfeits and is_move(action)):
                raise
            return -1

    def _info(self, ending: Mapping[str, Any], skipped_games: int) -> dict[str, Any]:
        mask = self.action_masks().astype(np.int8)
        return {"seat": self.seat, "action_mask": mask, "skipped_games": skipped_games, **ending}
