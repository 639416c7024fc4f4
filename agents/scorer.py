"""The built-in network's forward pass in NumPy, so that checkpoints play without torch."""

from typing import NamedTuple

import numpy as np

from gamenight.envs import GamenightError
from gamenight.envs.compiler.jit import kernel
from gamenight.envs.support.arrays import Floats, Ints, Tensors

NETWORK = "scorer-v0"
PAYOFF, MARGIN = 0, 1  # the two values that it gives for each seat


class Decisions(NamedTuple):
    """Positions, and their legal actions end to end: position i's lie from offsets[i] to offsets[i + 1]."""

    observation: Floats
    action_features: Floats
    legal_actions: Ints
    offsets: Ints


@kernel
def _mean_of_each(rows: Floats, offsets: Ints, out: Floats) -> None:
    for owner in range(len(out)):
        for row in range(offsets[owner], offsets[owner + 1]):
            for unit in range(rows.shape[1]):
                out[owner, unit] += rows[row, unit]
        out[owner] /= max(1, offsets[owner + 1] - offsets[owner])


class Scorer:
    """Mirrors `gamenight.training.networks.ActionScorer`, whose docstring draws the layers."""

    def __init__(self, weights: Tensors) -> None:
        names = [name.removesuffix(".weight") for name in weights if name.endswith(".weight")]
        self._layers = {
            name: (
                np.ascontiguousarray(weights[f"{name}.weight"].T, np.float32),
                weights[f"{name}.bias"].astype(np.float32),
            )
            for name in names
        }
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
        weight, bias = self._layers[name]
        outputs = inputs @ weight
        outputs += bias
        return outputs

    @staticmethod
    def _relu(values: Floats) -> Floats:
        np.maximum(values, 0, out=values)
        return values


def require_finite(what: str, *arrays: Floats) -> None:
    if not all(np.isfinite(array).all() for array in arrays):
        raise GamenightError(f"{what} are not finite: they hold NaN or infinity")


def draw_rows(scores: Floats, offsets: Ints, temperature: float, tickets: Floats) -> tuple[Ints, Floats]:
    """Draws a row for each position from the softmax of its scores, by a ticket in [0, 1).

    A temperature of 0 takes the best, with ties drawn evenly. Returns the rows and their log-probabilities.
    """
    scores = np.ascontiguousarray(scores, np.float32)
    require_finite("the network's scores", scores)
    rows, log_odds = np.empty(len(tickets), np.int64), np.empty(len(tickets), np.float32)
    _draw_rows(scores, offsets, float(temperature), tickets, rows, log_odds)
    return rows, log_odds


@kernel
def _draw_rows(
    scores: Floats, offsets: Ints, temperature: float, tickets: Floats, rows: Ints, log_odds: Floats
) -> None:
    weights = np.empty(len(scores))
    for owner in range(len(rows)):
        first, last = offsets[owner], offsets[owner + 1]
        best, total = scores[first:last].max(), 0.0
        for row in range(first, last):
            weights[row] = np.exp((scores[row] - best) / temperature) if temperature else scores[row] == best
            total += weights[row]
        chosen, passed = first, 0.0
        for row in range(first, last):
            if weights[row] > 0 and passed <= tickets[owner] * total:
                chosen = row
            passed += weights[row]
        rows[owner], log_odds[owner] = chosen, np.log(weights[chosen] / total)
