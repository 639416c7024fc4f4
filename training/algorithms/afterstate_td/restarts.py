"""Beginning some games from recent afterstates, so that fewer steps go on openings and on settled games."""

import numpy as np

from gamenight.agents.networks.afterstate.playing import roll_each
from gamenight.agents.networks.decisions import PAYOFF
from gamenight.envs.core.positions import Positions
from gamenight.envs.core.streams import streams_from
from gamenight.training.algorithms.afterstate_td.rollout import Afterstates
from gamenight.training.algorithms.training_envs import TrainingEnvs

_CANDIDATES = 4096  # drawn for an iteration
_LEAST_WEIGHT = 1e-3


class Restarts:
    """For one iteration. An afterstate's weight is the chance that its favourite does not win."""

    def __init__(
        self, envs: TrainingEnvs, replay: Afterstates, share: float, rng: np.random.Generator
    ) -> None:
        self._envs = envs
        self._share = share
        self._rng = rng
        count = len(replay.movers)
        drawn = replay.take(rng.integers(count, size=min(count, _CANDIDATES)))
        starts = Positions(drawn.positions, envs.batch.positions.setups, drawn.setup_of)
        roll_each(envs.batch.games[0], starts, streams_from(rng.integers(2**63, size=len(drawn.movers))))
        goes_on = np.flatnonzero(starts.records["player"] >= 0)
        self._starts = starts.take(goes_on)
        self._weights = np.maximum(_LEAST_WEIGHT, 1 - drawn.targets[goes_on, PAYOFF].max(1).astype(float))

    def replace_new_games(self) -> None:
        """After a step. Each keeps its player count and options."""
        envs, rng = self._envs, self._rng
        now = envs.batch.positions
        records = now.records.copy()
        for game in np.flatnonzero(envs.step.done & (rng.random(len(records)) < self._share)):
            weights = self._weights * (self._starts.setup_of == now.setup_of[game])
            if weights.any():
                records[game] = rng.choice(self._starts.records, p=weights / weights.sum())
        envs.step = envs.batch.start_from(records)
