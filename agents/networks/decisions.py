"""What every network shares: its protocol and its encoded inputs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from gamenight.envs import GamenightError, View, Views
from gamenight.envs.support.arrays import Floats, Ints

# The two values for each seat: its final payoff, and its lead still to come in units of `score_unit`.
PAYOFF, MARGIN = 0, 1

OWN_ENCODERS_FLOATS = (
    "an encoder of your own gives float32, since its values may lie anywhere; leave dtype out"
)

# Gives a score for each legal action, and values by [view, PAYOFF or MARGIN, seat from the mover].
Network = Callable[[Views], tuple[Floats, Floats]]


class Decisions(NamedTuple):
    """Encoded positions, and their legal actions end to end, as in a `Step`."""

    observation: Floats
    action_features: Floats
    legal_actions: Ints
    offsets: Ints


# From decisions to scores and values. A recurrent one also takes a state for each, and gives the next.
Forward = Callable[..., tuple[Floats, ...]]
# Adds the action features that a network works out itself.
Complete = Callable[[Decisions, Views], Decisions]


class OwnEncoder(Protocol):
    """A user's encoder. Its views have histories only if it has `wants_history = True`."""

    size: int

    def encode(self, view: View) -> ArrayLike: ...


def reads_history(encoder: object) -> bool:
    return bool(getattr(encoder, "wants_history", False))


def encode_each(encoder: OwnEncoder, views: Iterable[View]) -> Floats:
    observations = [np.array(encoder.encode(view), np.float32) for view in views]  # it may reuse a buffer
    for observation in observations:
        if observation.shape != (encoder.size,) or not np.isfinite(observation).all():
            found = (
                "NaN or infinity" if observation.shape == (encoder.size,) else f"shape {observation.shape}"
            )
            raise GamenightError(
                f"{type(encoder).__name__}.encode must give {encoder.size} finite floats, not {found}"
            )
    return np.stack(observations)


def encoded(views: Views, encoder: OwnEncoder | str = "features", dtype: str = "float32") -> Decisions:
    """The views as a network reads them."""
    observation = (
        views.observations(encoder, dtype) if isinstance(encoder, str) else encode_each(encoder, views)
    )
    return Decisions(observation, views.action_features(), views.legal_actions, views.offsets)


def unchanged(decisions: Decisions, views: Views) -> Decisions:
    return decisions


@dataclass(frozen=True)
class EncodingNetwork:
    """The `Network` of a forward pass that reads observations and action features."""

    forward: Forward
    encoder: OwnEncoder | str
    complete: Complete = unchanged

    def __call__(self, views: Views) -> tuple[Floats, Floats]:
        scores, values = self.forward(self.complete(encoded(views, self.encoder), views))
        return scores, values
