"""A trained policy as an agent."""

import numpy as np

from gamenight.agents.agent import BatchAgent
from gamenight.agents.checkpoint import CUSTOM, Checkpoint, check_fit
from gamenight.agents.networks import load_network
from gamenight.agents.networks.decisions import EncodingNetwork, Forward, OwnEncoder, reads_history
from gamenight.agents.networks.sampling import sample_rows
from gamenight.agents.tensor_files import require_finite_tensors
from gamenight.envs import Game, GamenightError, Views
from gamenight.envs.support.arrays import Floats, Ints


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
        reader = encoder or trained.encoder
        self._network = (
            EncodingNetwork(forward, reader) if forward else load_network(name, game, checkpoint, reader)
        )

    def made_of(self) -> list[object]:
        return [self.checkpoint, self._own_encoder]

    def appraise(self, views: Views) -> tuple[Floats, Floats]:
        """A score for each legal action, and values by [view, PAYOFF or MARGIN, seat from the mover]."""
        if views.game.spaces != self.game.spaces:
            raise GamenightError(
                f"{self.name} was loaded for {self.game!r}, whose shapes {views.game!r} lacks"
            )
        return self._network(views.untouched())

    def choose(self, views: Views) -> Ints:
        temperature = self.checkpoint.description.temperature
        scores, _ = self.appraise(views)
        rows, _ = sample_rows(scores, views.offsets, temperature, self.rng.random(len(views)))
        return np.asarray(views.legal_actions[rows], np.int64)
