"""The Gymnasium vector environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from gamenight.agents.one_seat.batch import NO_ENDING, TEXT_MODES, OneSeatBatch
from gamenight.agents.one_seat.observations import Observations, one_row
from gamenight.envs import Game, GamenightError
from gamenight.envs.adapters.rendering import FRAMES_A_SECOND
from gamenight.envs.core.streams import MAX_SEED, checked_seed
from gamenight.envs.support.arrays import Flags, Floats
from gamenight.envs.support.errors import one_of, whole_number

Infos = dict[str, Any]

_MODES = {mode.name.lower(): mode for mode in AutoresetMode}


class OneSeatVectorEnv(VectorEnv[Any, Any, Any]):
    """`num_envs` of `OneSeatEnv` on one `BatchEnv`. It takes the same `settings`, and `threads`.

    Given several games of one variant, environment i plays `game[i % len(game)]`.
    """

    def __init__(
        self,
        game: Game | str | Sequence[Game],
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **settings: Any,
    ) -> None:
        is_endless = max_episode_steps in (None, -1)  # as gymnasium.make reads it
        self._most_steps = (
            None if is_endless else whole_number("max_episode_steps", max_episode_steps, 1, 10**9)
        )
        self._mode = _checked_mode(autoreset_mode)
        self._batch = batch = OneSeatBatch(game, num_envs, **settings)
        self.metadata = {
            "render_modes": list(TEXT_MODES),
            "render_fps": FRAMES_A_SECOND,  # Gymnasium asks for one even where the frames are text
            "autoreset_mode": self._mode,
        }
        self.num_envs, self.render_mode = batch.count, batch.render_mode
        self._steps = np.zeros(self.num_envs, np.int64)
        self._truncated = np.zeros(self.num_envs, np.bool_)  # those games are still in play, until restarted
        self.single_observation_space = batch.observer.new_space()
        self.single_action_space = spaces.Discrete(batch.games[0].num_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def action_masks(self) -> Flags:
        """A row for each game. Where the next step only restarts a game, it accepts any action."""
        masks = self._batch.masks()
        if self._mode == AutoresetMode.NEXT_STEP:
            masks[self._batch.over] = True
        return masks

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        """Environment i gets `seed + i`, or `seed[i]`. `options["reset_mask"]` flags the games to restart."""
        where = (options or {}).get("reset_mask")
        if where is not None:
            where = np.asarray(where)
            if where.shape != (self.num_envs,) or where.dtype != np.bool_:
                raise GamenightError(
                    f"reset_mask must be {self.num_envs} booleans, not {where.dtype} {where.shape}"
                )
        seeds: list[int | None] = [None] * self.num_envs
        if isinstance(seed, list | tuple | np.ndarray):
            seeds = list(seed)
        elif seed is not None:
            super().reset(seed=(first := checked_seed(seed)))
            seeds = [(first + index) & MAX_SEED for index in range(self.num_envs)]
        self._batch.reset(seeds, where, options)
        nowhere = np.zeros(self.num_envs, np.bool_)
        no_ending = {key: np.full(self.num_envs, nothing) for key, nothing in NO_ENDING.items()}
        return self._present(~nowhere if where is None else where, _only(nowhere, no_ending))

    def step(self, actions: Any) -> tuple[Observations, Floats, Flags, Flags, Infos]:
        batch = self._batch
        batch.require_ready()
        begun = batch.over | self._truncated
        if self._mode == AutoresetMode.DISABLED and begun.any():
            raise GamenightError(
                f'game {begun.argmax()} is over: call reset(options={{"reset_mask": done}}) first'
            )
        outcome = batch.step(actions, where=~begun)
        self._steps += 1
        self._truncated = truncated = ~begun & (self._steps == self._most_steps)
        infos = _only(outcome.done, outcome.ending)
        if self._mode == AutoresetMode.SAME_STEP and (begun := outcome.done | truncated).any():
            infos = _only(np.zeros_like(begun), outcome.ending) | self._final_infos(begun, infos)
        if (begun & ~batch.over).any():
            batch.reset([None] * self.num_envs, begun)
        else:
            batch.restart(begun)
        observations, infos = self._present(begun, infos)
        return observations, outcome.reward, outcome.done, truncated, infos

    def _final_infos(self, ended: Flags, infos: Infos) -> Infos:
        batch, last = self._batch, np.full(self.num_envs, None)
        for game, observation in batch.last_observations().items():
            last[game] = observation
        if (cut := ended & ~batch.over).any():
            observations = batch.observe()
            for game in np.flatnonzero(cut).tolist():
                last[game] = one_row(observations, game)
        final = infos | _only(ended, {"seat": batch.seats, "action_mask": batch.masks().astype(np.int8)})
        final |= _only(np.zeros_like(ended), {"skipped_games": batch.skipped})
        return {
            "final_obs": last,
            "_final_obs": ended.copy(),
            "final_info": final,
            "_final_info": ended.copy(),
        }

    def render(self) -> Any:
        """Each position as the learner knows it."""
        return tuple(self._batch.render(index) for index in range(self.num_envs))

    def _present(self, begun: Flags, infos: Infos) -> tuple[Observations, Infos]:
        batch = self._batch
        self._steps[begun] = 0
        self._truncated = self._truncated & ~begun
        observations, masks = batch.observe(), self.action_masks().astype(np.int8)
        if isinstance(observations, dict):
            observations["action_mask"][:] = masks
        everywhere = _only(np.ones_like(begun), {"seat": batch.seats, "action_mask": masks})
        return observations, infos | everywhere | _only(begun, {"skipped_games": batch.skipped})


def _only(where: Flags, columns: dict[str, NDArray[Any]]) -> Infos:
    """Gymnasium's layout: each key's values, zero where they do not apply, and flags for where they do."""
    infos: Infos = {}
    for key, values in columns.items():
        infos[key], infos[f"_{key}"] = values.copy(), where.copy()
        infos[key][~where] = 0
    return infos


def _checked_mode(mode: object) -> AutoresetMode:
    for member in AutoresetMode:
        if mode in (member, member.value):
            return member
    return _MODES[one_of("autoreset_mode", mode, _MODES)]
