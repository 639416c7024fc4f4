"""Stable-Baselines3's kind of vector environment."""

from collections import ChainMap
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import Wrapper, spaces
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvObs, VecEnvStepReturn

from gamenight.agents.one_seat.batch import OneSeatBatch, Outcome
from gamenight.envs import Game, GamenightError
from gamenight.envs.support.arrays import Flags, Floats
from gamenight.envs.support.errors import quote

_ATTRIBUTES = ("action_masks", "game", "game_state", "render", "render_mode", "seat")


class OneSeatVecEnv(VecEnv):
    """`num_envs` of `OneSeatEnv` on one `BatchEnv`, for Stable-Baselines3, as `OneSeatVectorEnv` is made."""

    def __init__(self, game: Game | str | Sequence[Game], num_envs: int = 1, **settings: Any) -> None:
        self._wrap(OneSeatBatch(game, num_envs, **settings))

    def _wrap(self, batch: OneSeatBatch) -> None:
        self._batch = batch
        self._actions: NDArray[Any] = np.zeros(0, np.int64)
        actions = spaces.Discrete(batch.games[0].num_actions)
        super().__init__(batch.count, batch.observer.new_space(), actions)

    def reset(self) -> VecEnvObs:
        self._batch.reset(self._seeds, options=ChainMap(*self._options))
        self._reset_seeds()
        self._reset_options()
        self._note_starts(np.ones(self.num_envs, np.bool_))
        return self._batch.observe()

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        outcome = self._batch.step(self._actions)
        rewards, infos = self._report(outcome)
        self._batch.restart(outcome.done)
        self._note_starts(outcome.done)
        return self._batch.observe(), rewards.astype(np.float32), outcome.done, infos

    def _report(self, outcome: Outcome) -> tuple[Floats, list[dict[str, Any]]]:
        """The rewards and infos, while the games that ended are still in the batch."""
        columns = {"seat": self._batch.seats, **outcome.ending}
        rows = zip(*(values.tolist() for values in columns.values()), strict=True)
        infos = [{"TimeLimit.truncated": False, **dict(zip(columns, row, strict=True))} for row in rows]
        for game, observation in self._batch.last_observations().items():
            infos[game]["terminal_observation"] = observation
        return outcome.reward, infos

    def _note_starts(self, begun: Flags) -> None:
        seats, skipped = self._batch.seats, self._batch.skipped
        for game in np.flatnonzero(begun):
            self.reset_infos[game] = {"seat": int(seats[game]), "skipped_games": int(skipped[game])}

    def action_masks(self) -> Flags:
        """A row for each game, which matches the last observation: after an ending, the new game's."""
        return self._batch.masks()

    def render(self, mode: str | None = None) -> Any:
        """Every game's text. SB3's own would look for pictures to tile."""
        if self.render_mode is None or mode not in (None, self.render_mode):
            return super().render(mode)  # which warns
        return "\n\n".join(self.env_method("render"))

    def has_attr(self, attr_name: str) -> bool:
        return attr_name in _ATTRIBUTES

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """What each game would answer if it were a `OneSeatEnv`."""
        if not self.has_attr(attr_name):
            raise AttributeError(f"these games have no {quote(attr_name)}, only {', '.join(_ATTRIBUTES)}")
        return [self._attribute(attr_name, range(self.num_envs)[i]) for i in self._get_indices(indices)]

    def _attribute(self, name: str, index: int) -> Any:
        batch = self._batch
        if name == "game_state":
            return batch.state(index)
        return {
            "action_masks": lambda: batch.masks()[index],
            "game": batch.games[index % len(batch.games)],
            "render": lambda: batch.render(index),
            "render_mode": batch.render_mode,
            "seat": int(batch.seats[index]),
        }[name]

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **method_kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks":  # asked at every step, so it is done for all games at once
            masks = self.action_masks()
            return [masks[index] for index in self._get_indices(indices)]
        return [method(*method_args, **method_kwargs) for method in self.get_attr(method_name, indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise GamenightError(f"cannot set {quote(attr_name)}: make a new OneSeatVecEnv with other settings")

    def env_is_wrapped(
        self, wrapper_class: type[Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        """There is nothing to release."""
