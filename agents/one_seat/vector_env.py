"""The Gymnasium vector environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from gamenight.agents.one_seat.observations import Observations
from gamenight.agents.one_seat.tables import TEXT_MODES, Tables
from gamenight.envs import Game, GamenightError
from gamenight.envs.adapters.rendering import FRAMES_A_SECOND
from gamenight.envs.core.errors import one_of
from gamenight.envs.core.fields import Flags, Floats
from gamenight.envs.core.streams import MAX_SEED, checked_seed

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
        **settings: Any,
    ) -> None:
        self._mode = _checked_mode(autoreset_mode)
        self._tables = tables = Tables(game, num_envs, **settings)
        self.metadata = {
            "render_modes": list(TEXT_MODES),
            "render_fps": FRAMES_A_SECOND,  # Gymnasium asks for one even where the frames are text
            "autoreset_mode": self._mode,
        }
        self.num_envs, self.render_mode = tables.count, tables.render_mode
        self.single_observation_space = tables.observer.new_space()
        self.single_action_space = spaces.Discrete(tables.games[0].num_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def action_masks(self) -> Flags:
        """A row for each game. Where the next step only restarts a game, it accepts any action."""
        masks = self._tables.masks()
        if self._mode == AutoresetMode.NEXT_STEP:
            masks[self._tables.over] = True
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
        self._tables.reset(seeds, where)
        return self._present(~self._tables.over if where is None else where, {})

    def step(self, actions: Any) -> tuple[Observations, Floats, Flags, Flags, Infos]:
        tables = self._tables
        tables.require_ready()
        begun = tables.over.copy()
        if self._mode == AutoresetMode.DISABLED and begun.any():
            raise GamenightError(
                f'game {begun.argmax()} is over: call reset(options={{"reset_mask": terminated}}) first'
            )
        outcome = tables.step(actions)
        done, infos = outcome.done, _only(outcome.done, outcome.ending)
        if self._mode == AutoresetMode.SAME_STEP and done.any():
            last = np.full(self.num_envs, None)
            for game, observation in tables.last_observations().items():
                last[game] = observation
            final = infos | _only(done, {"seat": tables.seats, "action_mask": tables.masks().astype(np.int8)})
            infos = {"final_obs": last, "_final_obs": done.copy()}
            infos |= {"final_info": final, "_final_info": done.copy()}
            begun = done
        tables.restart(begun)
        observations, infos = self._present(begun, infos)
        return observations, outcome.reward, done, np.zeros_like(done), infos

    def render(self) -> Any:
        """Each position as the learner knows it."""
        return tuple(self._tables.render(index) for index in range(self.num_envs))

    def _present(self, begun: Flags, infos: Infos) -> tuple[Observations, Infos]:
        tables = self._tables
        observations, masks = tables.observe(), self.action_masks().astype(np.int8)
        if isinstance(observations, dict):
            observations["action_mask"][:] = masks
        everywhere = _only(np.ones_like(begun), {"seat": tables.seats, "action_mask": masks})
        return observations, infos | everywhere | _only(begun, {"skipped_games": tables.skipped})


def _only(where: Flags, columns: dict[str, NDArray[Any]]) -> Infos:
    """Gymnasium's layout: each key's values, zero where a game lacks it, and flags for those that have it."""
    infos: Infos = {}
    for key, values in columns.items() if where.any() else ():
        infos[key], infos[f"_{key}"] = values.copy(), where.copy()
        infos[key][~where] = 0
    return infos


def _checked_mode(mode: object) -> AutoresetMode:
    for member in AutoresetMode:
        if mode in (member, member.value):
            return member
    return _MODES[one_of("autoreset_mode", mode, _MODES)]
