"""The action scorer's forward pass in NumPy, so that checkpoints play without torch."""

import numpy as np

from gamenight.agents.checkpoint import Checkpoint
from gamenight.agents.networks.decisions import Decisions, EncodingNetwork, Network, OwnEncoder
from gamenight.envs import Game
from gamenight.envs.compiler.jit import kernel
from gamenight.envs.support.arrays import Floats, Ints, Tensors

NAME = "scorer-v0"


@kernel
def _mean_of_each(rows: Floats, offsets: Ints, out: Floats) -> None:
    for owner in range(len(out)):
        for row in range(offsets[owner], offsets[owner + 1]):
            for unit in range(rows.shape[1]):
                out[owner, unit] += rows[row, unit]
        out[owner] /= max(1, offsets[owner + 1] - offsets[owner])


class Scorer:
    """Mirrors `gamenight.training.algorithms.ppo.network.ActionScorer`, whose docstring draws the layers."""

    def __init__(self, weights: Tensors) -> None:
        names = [name.removesuffix(".weight") for name in weights if name.endswith(".weight")]
        self._weights = {n: np.ascontiguousarray(weights[f"{n}.weight"].T, np.float32) for n in names}
        self._biases = {n: weights[f"{n}.bias"].astype(np.float32) for n in names}
        self._trunk, self._head = (
            [f"{stack}.{i}" for i in range(sum(n.startswith(stack) for n in names))]
            for stack in ("trunk", "head")
        )

    def __call__(self, decisions: Decisions) -> tuple[Floats, Floats]:
        """A score for each legal action, and values by [position, PAYOFF or MARGIN, seat from the mover]."""
        rows = self._relu(self._linear("embed", decisions.action_features))
        pooled = np.zeros((len(decisions.observation), rows.shape[1]), np.float32)
        _mean_of_each(rows, decisions.offsets, pooled)
        position = self._relu(self._linear("observe", decisions.observation) + self._linear("pool", pooled))
        for name in self._trunk:
            position = position + self._relu(self._linear(name, position))
        rows = self._linear("mix", rows)
        rows += np.repeat(self._linear("context", position), np.diff(decisions.offsets), axis=0)
        rows = self._relu(rows)
        for name in self._head:
            rows = rows + self._relu(self._linear(name, rows))
        values = self._linear("value", position)
        return self._linear("score", rows)[:, 0], values.reshape(len(values), 2, -1)

    def _linear(self, name: str, inputs: Floats) -> Floats:
        outputs = inputs @ self._weights[name]
        outputs += self._biases[name]
        return outputs

    @staticmethod
    def _relu(values: Floats) -> Floats:
        np.maximum(values, 0, out=values)
        return values


def load(name: str, game: Game, checkpoint: Checkpoint, encoder: OwnEncoder | str) -> Network:
    return EncodingNetwork(Scorer(checkpoint.weights), encoder)
