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
from gamenight.envs import Game, GamenightError, View, Views
from gamenight.envs.core.fields import Floats, Ints

CUSTOM = "custom:"  # begins the stored name of a user's own network or encoder

Forward = Callable[[Decisions], tuple[Floats, Floats]]


class OwnEncoder(Protocol):
    """A user's encoder. Views in a batch carry no history."""

    size: int

    def encode(self, view: View) -> ArrayLike: ...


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
        fits = trained.variant == game.variant and encoder is None
        size = game.encoder(trained.encoder).size if fits else encoder.size if encoder else 0
        check_fit(name, trained, game, size)
        self._own_encoder = encoder
        self._forward = forward or _built_in_network(name, game, checkpoint)

    def appraise(self, views: Views) -> tuple[Floats, Floats]:
        """A score for each legal action, and values by [view, PAYOFF or MARGIN, seat from the mover]."""
        trained, own = self.checkpoint.description, self._own_encoder
        size = own.size if own else views.game.encoder(trained.encoder).size
        if (size, views.game.num_actions) != (trained.observation_size, trained.num_actions):
            raise GamenightError(
                f"{self.name} was loaded for {self.game!r}, whose shapes {views.game!r} lacks"
            )
        if isinstance(self._forward, Foresight | BoardValue):
            return self._forward.appraise(views)
        observations = encode_each(own, views) if own else views.observations(trained.encoder)
        return self._forward(
            Decisions(observations, views.action_features(), views.legal_actions, views.offsets)
        )

    def _choose(self, views: Views) -> Ints:
        rows, temperature = np.empty(len(views), np.int64), self.checkpoint.description.temperature
        scores = np.ascontiguousarray(self.appraise(views)[0], np.float32)
        draw_rows(
            scores,
            views.offsets,
            temperature,
            self._rng.random(len(views)),
            rows,
            np.empty(len(views), np.float32),
        )
        return np.asarray(views.legal_actions[rows], np.int64)
