"""The action scorer's forward pass in NumPy, so that checkpoints play without torch."""

from dataclasses import dataclass

import numpy as np

from gamenight.agents.checkpoint import Checkpoint
from gamenight.agents.networks.afterstate.expectimax import SHARPNESS, Expectimax
from gamenight.agents.networks.decisions import (
    Complete,
    Decisions,
    EncodingNetwork,
    Network,
    OwnEncoder,
    unchanged,
)
from gamenight.agents.networks.recurrent import RecurrentNetwork
from gamenight.agents.networks.sampling import shortfalls
from gamenight.envs import Game, Views
from gamenight.envs.compiler.jit import kernel
from gamenight.envs.support.arrays import Floats, Ints, Tensors

NAME = "scorer-v0"
RECURRENT = "recurrent-scorer-v0"
AFTERSTATE, RECURRENT_AFTERSTATE = WITH_AFTERSTATES = (
    "afterstate-scorer-v0",
    "recurrent-afterstate-scorer-v0",
)
NAMES = (RECURRENT_AFTERSTATE, AFTERSTATE, RECURRENT, NAME)
WITH_MEMORY = (RECURRENT, RECURRENT_AFTERSTATE)

BREADTH = 3  # the picks of a draft that its afterstate value follows up

_VALUE = "afterstates."  # begins the names of the afterstate value's weights

_GRU_NAMES = {
    f"gru.{part}_{gates}": f"{gates}.{part}" for part in ("weight", "bias") for gates in ("ih", "hh")
}


@kernel
def _mean_of_each(rows: Floats, offsets: Ints, out: Floats) -> None:
    for owner in range(len(out)):
        for row in range(offsets[owner], offsets[owner + 1]):
            for unit in range(rows.shape[1]):
                out[owner, unit] += rows[row, unit]
        out[owner] /= max(1, offsets[owner + 1] - offsets[owner])


def _sigmoid(values: Floats) -> Floats:
    """By way of tanh, which cannot overflow."""
    gates: Floats = (1 + np.tanh(values / 2)) / 2
    return gates


class Scorer:
    """Mirrors `gamenight.training.algorithms.ppo.network.ActionScorer`, whose docstring draws the layers."""

    def __init__(self, weights: Tensors) -> None:
        weights = {
            _GRU_NAMES.get(name, name): array
            for name, array in weights.items()
            if not name.startswith(_VALUE)
        }
        self._sharpness = np.exp(weights["log_sharpness"]) if "log_sharpness" in weights else None
        names = [name.removesuffix(".weight") for name in weights if name.endswith(".weight")]
        self._weights = {n: np.ascontiguousarray(weights[f"{n}.weight"].T, np.float32) for n in names}
        self._biases = {n: weights[f"{n}.bias"].astype(np.float32) for n in names}
        self._trunk, self._head = (
            [f"{stack}.{i}" for i in range(sum(n.startswith(stack) for n in names))]
            for stack in ("trunk", "head")
        )

    def __call__(self, decisions: Decisions, state: Floats | None = None) -> tuple[Floats, ...]:
        rows = self._relu(self._linear("embed", decisions.action_features))
        pooled = np.zeros((len(decisions.observation), rows.shape[1]), np.float32)
        _mean_of_each(rows, decisions.offsets, pooled)
        position = self._relu(self._linear("observe", decisions.observation) + self._linear("pool", pooled))
        for name in self._trunk:
            position = position + self._relu(self._linear(name, position))
        if state is not None:
            state = self._gru(position, state)
            position = position + self._linear("recall", state)
        rows = self._linear("mix", rows)
        rows += np.repeat(self._linear("context", position), np.diff(decisions.offsets), axis=0)
        rows = self._relu(rows)
        for name in self._head:
            rows = rows + self._relu(self._linear(name, rows))
        values = self._linear("value", position)
        scores = self._linear("score", rows)[:, 0]
        if self._sharpness is not None:
            scores = scores + self._sharpness * decisions.action_features[:, -1]
        outputs = scores, values.reshape(len(values), 2, -1)
        return outputs if state is None else (*outputs, state)

    def _gru(self, position: Floats, state: Floats) -> Floats:
        """The gates are in the order of torch's `GRUCell`: reset, update and new."""
        of_input = np.split(self._linear("ih", position), 3, axis=1)
        of_state = np.split(self._linear("hh", state), 3, axis=1)
        reset = _sigmoid(of_input[0] + of_state[0])
        update = _sigmoid(of_input[1] + of_state[1])
        new = np.tanh(of_input[2] + reset * of_state[2])
        after: Floats = new + update * (state - new)
        return after

    def _linear(self, name: str, inputs: Floats) -> Floats:
        outputs = inputs @ self._weights[name]
        outputs += self._biases[name]
        return outputs

    @staticmethod
    def _relu(values: Floats) -> Floats:
        np.maximum(values, 0, out=values)
        return values


def sizes_of(weights: Tensors) -> dict[str, int]:
    """The config's keys that those weights were made with."""
    return {
        "position_width": len(weights["observe.bias"]),
        "position_layers": 1 + sum(name.startswith("trunk.") for name in weights) // 2,
        "action_width": len(weights["embed.bias"]),
        "action_layers": 2 + sum(name.startswith("head.") for name in weights) // 2,
    }


def with_shortfalls(decisions: Decisions, scores: Floats) -> Decisions:
    """With one more action feature, from an `Expectimax`'s scores: the payoff lost beside the best move."""
    lost = np.maximum(shortfalls(scores, decisions.offsets) / SHARPNESS, -1)
    return decisions._replace(action_features=np.column_stack([decisions.action_features, lost]))


@dataclass(frozen=True)
class Shortfalls:
    """A network's `Complete`, by its afterstate value."""

    value: Expectimax

    def __call__(self, decisions: Decisions, views: Views) -> Decisions:
        return with_shortfalls(decisions, self.value.rate_all(views)[0])


def afterstate_value_of(network: object) -> Expectimax | None:
    """The one that a stored network is, or that it reads."""
    if isinstance(network, EncodingNetwork) and isinstance(network.complete, Shortfalls):
        return network.complete.value
    return network if isinstance(network, Expectimax) else None


def load(name: str, game: Game, checkpoint: Checkpoint, encoder: OwnEncoder | str) -> Network:
    trained, weights = checkpoint
    complete: Complete = unchanged
    if trained.network in WITH_AFTERSTATES:
        own = {key.removeprefix(_VALUE): array for key, array in weights.items() if key.startswith(_VALUE)}
        complete = Shortfalls(Expectimax(name, game, own, trained.config, BREADTH))
    if trained.network in WITH_MEMORY:
        return RecurrentNetwork(Scorer(weights), encoder, len(weights["recall.bias"]), complete)
    return EncodingNetwork(Scorer(weights), encoder, complete)
