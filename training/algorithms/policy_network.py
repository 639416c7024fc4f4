"""What a torch network that scores legal actions is given, and what it must return."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gamenight.agents.networks.decisions import Decisions, EncodingNetwork, Forward, Network, OwnEncoder
from gamenight.agents.networks.recurrent import RecurrentNetwork
from gamenight.envs import GamenightError, Views
from gamenight.envs.core.encoder import BYTE_SCALE
from gamenight.envs.support.arrays import Floats
from gamenight.envs.support.errors import as_integer, quote
from gamenight.training.algorithms.torch_network import TorchNetwork


class Inputs(NamedTuple):
    """`Decisions` as tensors. `owners` gives each legal action's position."""

    observation: Tensor  # a row for each position
    action_features: Tensor  # a row for each legal action of them all
    legal_actions: Tensor  # its id
    owners: Tensor
    offsets: Tensor

    @classmethod
    def of(cls, decisions: Decisions, device: torch.device | str = "cpu") -> "Inputs":
        """On the CPU they share the arrays' memory. Observations in uint8 become floats from 0 to 1."""
        observation, rows, legal, offsets = decisions
        owners = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
        arrays = observation, rows, legal.astype(np.int64, copy=False), owners, offsets
        inputs = cls(*map(torch.from_numpy, arrays))
        if str(device) != "cpu":
            inputs = cls(*(tensor.to(device) for tensor in inputs))
        if observation.dtype == np.uint8:
            inputs = inputs._replace(observation=inputs.observation / BYTE_SCALE)
        return inputs

    def between(self, start: int, stop: int) -> "Inputs":
        """Those of the positions from `start` up to `stop`."""
        offsets = self.offsets[start : stop + 1]
        features, actions, owners = (part[offsets[0] : offsets[-1]] for part in self[1:4])
        return Inputs(self.observation[start:stop], features, actions, owners - start, offsets - offsets[0])

    def log_softmax(self, scores: Tensor) -> Tensor:
        """Over each position's own legal actions."""
        shifted = scores - self.max(scores.detach()).index_select(0, self.owners)
        return shifted - self.sum(shifted.exp()).log().index_select(0, self.owners)

    def max(self, scores: Tensor) -> Tensor:
        """The largest of each position's scores."""
        _require_shape("scores", scores, (len(self.owners),))
        blank = scores.new_zeros(len(self.observation))
        return blank.scatter_reduce(0, self.owners, scores, "amax", include_self=False)

    def sum(self, rows: Tensor) -> Tensor:
        """Of each position's numbers, or rows of numbers."""
        return rows.new_zeros(len(self.observation), *rows.shape[1:]).index_add(0, self.owners, rows)


class Memory(NamedTuple):
    """The state that each sequence begins with, and how many sequences have a first step, a second and so on.

    In play, every position is a sequence of one step.
    """

    state: Tensor
    batch_sizes: Sequence[int]

    def unroll(self, cell: Callable[[Tensor, Tensor], Tensor], features: Tensor) -> Tensor:
        """The state after each position, from `cell(features, state)`, such as an `nn.GRUCell`."""
        state, states = self.state, []
        for step in features.split(list(self.batch_sizes)):
            state = cell(step, state[: len(step)])
            states.append(state)
        return torch.cat(states)

    def steps(self) -> list[tuple[int, int]]:
        """Where each step's positions start and stop."""
        return list(pairwise([0, *np.cumsum(self.batch_sizes).tolist()]))


class Outputs(NamedTuple):
    scores: Tensor
    values: Tensor | None
    state: Tensor | None


class PolicyNetwork(TorchNetwork):
    """`forward(inputs)` returns a score for each legal action, or `(scores, values)`.

    With a `state_size` it is recurrent: `forward(inputs, memory)` returns `(scores, state)` or
    `(scores, values, state)`, with the state after each position.
    """

    state_size = 0

    def predict(self, decisions: Decisions, state: Floats | None = None) -> tuple[Floats, ...]:
        """One step, from arrays to arrays: scores, values or else zeros, and if recurrent the next state."""
        device, count = next(self.parameters()).device, len(decisions.observation)
        memory = None if state is None else Memory(torch.from_numpy(state).to(device), [count])
        with torch.no_grad():
            scores, values, after = self.outputs(Inputs.of(decisions, device), memory)
        found = (scores, torch.zeros(count) if values is None else values, after)
        return tuple(one.float().cpu().numpy() for one in found if one is not None)

    def complete(self, decisions: Decisions, views: Views) -> Decisions:
        """The decisions, with any action features that the network works out itself from their views."""
        return decisions

    def calibrate(self, inputs: Inputs) -> None:
        """Sees typical positions once, before training."""

    def outputs(self, inputs: Inputs, memory: Memory | None = None) -> Outputs:
        """What `forward` returns, checked. A recurrent network without `memory` starts from zeros."""
        count = len(inputs.observation)
        if self.state_size and memory is None:
            memory = Memory(inputs.observation.new_zeros(count, self.state_size), [count])
        result = self(inputs, memory) if self.state_size else self(inputs)
        return checked_outputs(result, (len(inputs.owners),), count, self.state_size)

    def player(self, encoder: OwnEncoder | str, predict: Forward | None = None) -> Network:
        """Its play from views, with its weights as they are at each move. `predict` may wrap its own."""
        predict = predict or self.predict
        if self.state_size:
            return RecurrentNetwork(predict, encoder, self.state_size, self.complete)
        return EncodingNetwork(predict, encoder, self.complete)


def require_state_size(network: object) -> None:
    size = getattr(network, "state_size", 0)
    if as_integer(size) is None or size < 0:
        raise GamenightError(
            f"a network's state_size must be one whole number, not {quote(size)}; "
            "join the parts of a state, such as an LSTM's two, with torch.cat"
        )


def checked_outputs(result: object, scores_shape: tuple[int, ...], count: int, state_size: int) -> Outputs:
    parts: list[Any] = list(result) if isinstance(result, tuple) else [result]
    state = parts.pop() if state_size and len(parts) > 1 else None
    if len(parts) not in (1, 2):
        raise GamenightError(
            "the network must return scores, or (scores, values); "
            "if it is recurrent, give it a state_size, and return its state last"
        )
    scores, values = parts[0], parts[1] if len(parts) > 1 else None
    _require_shape("scores", scores, scores_shape)
    if values is not None and not (isinstance(values, Tensor) and values.shape[:1] == (count,)):
        _require_shape("values", values, (count,))
    if state_size:
        _require_shape("state", state, (count, state_size))
    return Outputs(scores, values, state)


def _require_shape(what: str, tensor: object, wanted: tuple[int, ...]) -> None:
    if not isinstance(tensor, Tensor) or tensor.shape != wanted:
        found = f"shape {tuple(tensor.shape)}" if isinstance(tensor, Tensor) else f"a {type(tensor).__name__}"
        raise GamenightError(f"the network's {what} must be a tensor of shape {wanted}, not {found}")
