"""A trained policy as an agent."""

from collections.abc import Callable, Iterable
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from gamenight.agents.agent import BatchAgent
from gamenight.agents.boards import boards_of
from gamenight.agents.boards.value import BoardValue, network_name
from gamenight.agents.checkpoint import Checkpoint, check_fit
from gamenight.agents.lookahead.foresight import Foresight
from gamenight.agents.lookahead.network import NETWORK as LOOKAHEAD
from gamenight.agents.scorer import NETWORK, Decisions, Scorer, draw_rows
from gamenight.agents.tensor_files import require_finite_tensors
from gamenight.envs import Game, GamenightError, View, Views
from gamenight.envs.support.arrays import Floats, Ints

CUSTOM = "custom:"  # begins the stored name of a user's own network or encoder

Forward = Callable[[Decisions], tuple[Floats, Floats]]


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
                f"shape {observation.shape}" if observation.shape != (encoder.size,) else "NaN or infinity"
            )
            raise GamenightError(
                f"{type(encoder).__name__}.encode must give {encoder.size} finite floats, not {found}"
            )
    return np.stack(observations)


def _built_in_network(name: str, game: Game, checkpoint: Checkpoint) -> Forward | Foresight | BoardValue:
    trained, weights = checkpoint
    if trained.network == NETWORK:
        return Scorer(weights)
    if trained.network == LOOKAHEAD:
        return Foresight(name, game, weights, trained.config)
    if (boards := boards_of(game.name)) and trained.network == network_name(boards):
        return BoardValue(name, game, boards, weights, trained.config["score_unit"])
    raise GamenightError(f"{name} needs the network {trained.network}: upgrade gamenight")


class PolicyAgent(BatchAgent):
    def __init__(
        self,
        name: str,
        game: Game,
        seed: int | None,
        checkpoint: Checkpoint,
        forward: Forward | None = None,
        encoder: OwnEncoder | None = None,
    ) -> None:
        super().__init__(name, game, seed)
        self.checkpoint = checkpoint
        trained = checkpoint.description
        for part, kind, given in (
            ("network", trained.network, forward),
            ("encoder", trained.encoder, encoder),
        ):
            if kind.startswith(CUSTOM) and given is None:
                raise GamenightError(
                    f"{name} was trained with your own {part} ({kind.removeprefix(CUSTOM)}); "
                    f"load it with gamenight.training.load_policy(path, game, {part}=...)"
                )
        if encoder is not None and not trained.encoder.startswith(CUSTOM):
            raise GamenightError(f"{name} was trained with the encoder {trained.encoder}; leave yours out")
        check_fit(name, trained, game)
        size = encoder.size if encoder else game.encoder(trained.encoder).size
        if (size, game.num_actions) != (trained.observation_size, trained.num_actions):
            raise GamenightError(
                f"{name} has other shapes: it reads {trained.observation_size} floats, not {size}, "
                f"or has {trained.num_actions} actions, not {game.num_actions}"
            )
        require_finite_tensors(name, checkpoint.weights)
        self.wants_history = reads_history(encoder)
        self._own_encoder = encoder
        self._forward = forward or _built_in_network(name, game, checkpoint)

    def made_of(self) -> list[object]:
        return [self.checkpoint, self._own_encoder]

    def appraise(self, views: Views) -> tuple[Floats, Floats]:
        """A score for each legal action, and values by [view, PAYOFF or MARGIN, seat from the mover]."""
        trained, own = self.checkpoint.description, self._own_encoder
        if views.game._spaces != self.game._spaces:
            raise GamenightError(
                f"{self.name} was loaded for {self.game!r}, whose shapes {views.game!r} lacks"
            )
        views = views._untouched()
        if isinstance(self._forward, Foresight | BoardValue):
            return self._forward.appraise(views)
        observations = encode_each(own, views) if own else views.observations(trained.encoder)
        return self._forward(
            Decisions(observations, views.action_features(), views.legal_actions, views.offsets)
        )

    def _choose(self, views: Views) -> Ints:
        temperature = self.checkpoint.description.temperature
        rows, _ = draw_rows(self.appraise(views)[0], views.offsets, temperature, self._rng.random(len(views)))
        return np.asarray(views.legal_actions[rows], np.int64)
