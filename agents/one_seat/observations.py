"""What the learner is shown: a flat array, or with action features the AEC environment's dict."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike, NDArray

from gamenight.agents.networks.decisions import (
    OWN_ENCODERS_FLOATS,
    Decisions,
    OwnEncoder,
    encode_each,
    reads_history,
)
from gamenight.envs import Game, GamenightError, Views
from gamenight.envs.adapters.aec import observation_box
from gamenight.envs.core.encoder import FLOAT32, observation_dtype
from gamenight.envs.support.arrays import Floats
from gamenight.envs.support.errors import flag

Observations = Floats | dict[str, NDArray[Any]]


class Observer:
    def __init__(
        self, game: Game, encoder: str | OwnEncoder, action_features: bool, dtype: DTypeLike = "float32"
    ) -> None:
        self._game = game
        self.with_features = flag("action_features", action_features)
        self.wants_history = reads_history(encoder)
        self._own = encoder if not isinstance(encoder, str) and hasattr(encoder, "encode") else None
        self._name = "" if self._own else game.encoder(encoder).name  # type: ignore[arg-type]
        self.size = self._own.size if self._own else game.encoder(self._name).size
        self.dtype = observation_dtype(dtype)
        if self._own and self.dtype != FLOAT32:
            raise GamenightError(OWN_ENCODERS_FLOATS)
        self.row_size = game.action_encoder.size if action_features else 0

    def new_space(self) -> "spaces.Space[Any]":
        size, actions = self.size, self._game.num_actions
        flat = (
            spaces.Box(-np.inf, np.inf, (size,), np.float32)
            if self._own
            else observation_box(size, self.dtype)
        )
        if not self.with_features:
            return flat
        mask = spaces.Box(0, 1, (actions,), np.int8)
        rows = spaces.Box(-1, 1, (actions, self.row_size), np.float32)
        return spaces.Dict([("observation", flat), ("action_mask", mask), ("action_features", rows)])

    def encode(self, views: Views) -> Floats:
        if not len(views):
            return np.empty((0, self.size), self.dtype)
        return encode_each(self._own, views) if self._own else views.observations(self._name, self.dtype)

    def decisions(self, views: Views) -> Decisions:
        wanted = self.with_features and len(views.legal_actions)
        rows = views.action_features() if wanted else np.empty((0, self.row_size), np.float32)
        return Decisions(self.encode(views), rows, views.legal_actions, views.offsets)

    def show(self, decisions: Decisions) -> Observations:
        """In new arrays, with a row for each position, and zeros for the actions that are not legal."""
        if not self.with_features:
            return decisions.observation
        shape = (len(decisions.observation), self._game.num_actions)
        mask, rows = np.zeros(shape, np.int8), np.zeros((*shape, self.row_size), np.float32)
        legal = np.repeat(np.arange(shape[0]), np.diff(decisions.offsets)), decisions.legal_actions
        mask[legal], rows[legal] = 1, decisions.action_features
        return {"observation": decisions.observation, "action_mask": mask, "action_features": rows}


def one_row(observations: Observations, index: int) -> Any:
    if isinstance(observations, dict):
        return {key: array[index] for key, array in observations.items()}
    return observations[index]
