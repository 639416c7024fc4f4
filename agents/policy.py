"""A trained policy as an agent."""

import numpy as np

from gamenight.agents.analysis import Analysis, AnalyzingAgent, seat_shares, win_shares
from gamenight.agents.checkpoint import CUSTOM, Checkpoint, Description, check_fit, is_own_algo
from gamenight.agents.networks import stored_network
from gamenight.agents.networks.decisions import PAYOFF, Network, OwnEncoder, reads_history
from gamenight.agents.networks.recurrent import RecurrentNetwork
from gamenight.agents.networks.sampling import require_finite, sample, softmax
from gamenight.agents.tensor_files import require_finite_tensors
from gamenight.envs import Game, GamenightError, Views
from gamenight.envs.support.arrays import Floats, Ints


class PolicyAgent(AnalyzingAgent):
    stands_for: str | None = None  # such as pretrained-v1, if it was loaded as a bare `pretrained`

    def __init__(
        self,
        name: str,
        game: Game,
        seed: int | None,
        checkpoint: Checkpoint,
        network: Network | None = None,
        encoder: OwnEncoder | None = None,
    ) -> None:
        """`network` plays in place of the built-in one that the checkpoint names."""
        super().__init__(name, game, seed)
        self.checkpoint = checkpoint
        trained = checkpoint.description
        require_own_parts(name, trained, network, encoder)
        check_fit(name, trained, game)
        size = encoder.size if encoder else game.encoder(trained.encoder).size
        if (size, game.num_actions) != (trained.observation_size, trained.num_actions):
            raise GamenightError(
                f"{name} has other shapes: it reads {trained.observation_size} floats, not {size}, "
                f"or has {trained.num_actions} actions, not {game.num_actions}"
            )
        require_finite_tensors(name, checkpoint.weights)
        self.wants_history = reads_history(encoder) or reads_history(network)
        self._own_encoder = encoder
        self.network = network or stored_network(name, game, checkpoint, encoder or trained.encoder)
        self.memory = self.network if isinstance(self.network, RecurrentNetwork) else None
        if self.memory:
            self.on_game_end = self.memory.forget

    def made_of(self) -> list[object]:
        return [self.checkpoint, self._own_encoder]

    def appraise(self, views: Views) -> tuple[Floats, Floats]:
        """A score for each legal action, and values by [view, PAYOFF or MARGIN, seat from the mover]."""
        return self._outputs(self.network, views)

    def choose(self, views: Views) -> Ints:
        scores, _ = self._outputs(self.memory.advance if self.memory else self.network, views)
        rows, _ = sample(scores, views.offsets, self.rng, self.checkpoint.description.temperature)
        return np.asarray(views.legal_actions[rows], np.int64)

    def analysis_of(self, views: Views) -> Analysis:
        trained = self.checkpoint.description
        scores, values = self.appraise(views)
        probs = softmax(scores, views.offsets, trained.temperature)
        if looks_ahead := getattr(self.network, "payoffs", None):
            after_each, now = looks_ahead(views)
            players = np.repeat(views.positions.players, np.diff(views.offsets))
            return Analysis(probs, win_shares(after_each, players), seat_shares(now, views))
        if not trained.predicts_payoffs:
            return Analysis(probs, None, None)
        require_finite("the network's values", values)
        return Analysis(probs, None, seat_shares(values[:, PAYOFF], views))

    def _outputs(self, network: Network, views: Views) -> tuple[Floats, Floats]:
        if views.game.spaces != self.game.spaces:
            raise GamenightError(
                f"{self.name} was loaded for {self.game!r}, whose shapes {views.game!r} lacks"
            )
        outputs = network(views.untouched())
        if not (isinstance(outputs, tuple) and len(outputs) == 2):
            raise GamenightError(f"a policy must return (scores, values), not a {type(outputs).__name__}")
        return outputs


def require_own_parts(name: str, trained: Description, network: object, encoder: object) -> None:
    """A checkpoint holds no code, so its user must name any that it needs."""
    if network is None and trained.network.startswith(CUSTOM) and is_own_algo(trained.config.get("algo", "")):
        algo = trained.config["algo"].replace("__main__:", "MODULE:")
        raise GamenightError(
            f"{name} needs the code of its algorithm; if you trust that, name the agent {algo}:{name}"
        )
    for part, kind, given in (("network", trained.network, network), ("encoder", trained.encoder, encoder)):
        if kind.startswith(CUSTOM) and given is None:
            raise GamenightError(
                f"{name} was trained with your own {part} ({kind.removeprefix(CUSTOM)}); "
                f"load it with gamenight.training.load_policy(path, game, {part}=...)"
            )
    if encoder is not None and not trained.encoder.startswith(CUSTOM):
        raise GamenightError(f"{name} was trained with the encoder {trained.encoder}; leave yours out")
